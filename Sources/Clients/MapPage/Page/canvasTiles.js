// A layer that paints its own tiles, so that panning paints only what comes into view.

import { addLabels } from "./labels.js";
import { map } from "./map.js";

export const TILE = 256;

/** @param {string} name One of page.css's colours. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @param {Label} label */
const isWithinTile = ({ x, y }) => Math.min(x, y) >= 0 && Math.max(x, y) < TILE;

/**
 * @param {string} pane
 * @param {(context: CanvasRenderingContext2D, tile: Tile) => Label[]} paint Its labels are placed within the tile.
 * @returns {() => void} Paints the tiles again, before the next frame.
 */
export function addCanvasTiles(pane, paint) {
  /** @type {Map<HTMLElement, {repaint: () => void, labels: Label[], place?: L.TilePlace}>} */
  const tiles = new Map();
  const layer = L.gridLayer({ pane, zIndex: 0, updateWhenIdle: false, updateWhenZooming: false, keepBuffer: 1 });
  layer.createTile = ({ x, y, z }) => {
    const canvas = document.createElement("canvas");
    const isGone = () => !tiles.has(canvas);
    const repaint = () => {
      if (isGone()) return;
      canvas.width = canvas.height = Math.round(TILE * devicePixelRatio);
      const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      context.scale(canvas.width / TILE, canvas.width / TILE);
      const labels = paint(context, { left: x * TILE, top: y * TILE, scale: TILE * 2 ** z, repaint, isGone });
      if (labels.length + tile.labels.length > 0) placeLabels();
      tile.labels = labels.filter(isWithinTile);
    };
    const tile = { repaint, labels: /** @type {Label[]} */ ([]) };
    tiles.set(canvas, tile);
    repaint();
    return canvas;
  };
  // Only this tells on which copy of the world a tile lies.
  layer.on("tileloadstart", ({ tile, coords }) => Object.assign(tiles.get(tile) ?? {}, { place: coords }));
  layer.on("tileunload", ({ tile }) => {
    if (tiles.get(tile)?.labels.length) placeLabels();
    tiles.delete(tile);
  });
  const placeLabels = addLabels(pane, () =>
    [...tiles.values()].flatMap(({ labels, place }) =>
      place?.z === map.getZoom()
        ? labels.map((label) => ({ ...label, x: label.x + place.x * TILE, y: label.y + place.y * TILE }))
        : [],
    ),
  );
  layer.addTo(map);

  let frame = 0;
  const repaintAll = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => tiles.forEach(({ repaint }) => repaint()));
  };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintAll);
  return repaintAll;
}
