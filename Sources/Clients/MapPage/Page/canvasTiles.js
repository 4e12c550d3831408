// A layer that paints its own tiles, so that panning paints only what comes into view.

import { element } from "./dom.js";
import { addLabels } from "./labels.js";
import { map } from "./map.js";

export const TILE = 256;

/** @param {string} name One of page.css's colours. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @param {Label} label */
const isWithinTile = ({ x, y }) => Math.min(x, y) >= 0 && Math.max(x, y) < TILE;

/**
 * @param {string} pane
 * @param {(tile: Tile) => Label[] | undefined} paint Gives the labels within the tile, or nothing until it can paint.
 * @returns {() => void} Paints the tiles again, before the next frame.
 */
export function addCanvasTiles(pane, paint) {
  /** @type {Map<HTMLElement, {repaint: () => void, labels: Label[], place?: L.TilePlace}>} */
  const tiles = new Map();
  const layer = L.gridLayer({ pane, zIndex: 0, updateWhenIdle: false, updateWhenZooming: false, keepBuffer: 1 });
  layer.createTile = ({ x, y, z }, done) => {
    const canvas = element("canvas", { width: 0, height: 0 });
    const isGone = () => !tiles.has(canvas);
    /** Most of a tile's cost is its memory, which an empty one does without. */
    const context = () => {
      const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      if (canvas.width > 0) return pen;
      canvas.width = canvas.height = Math.round(TILE * devicePixelRatio);
      pen.scale(canvas.width / TILE, canvas.width / TILE);
      return pen;
    };
    let isReady = false;
    const repaint = () => {
      if (isGone()) return;
      canvas.width = 0;
      const labels = paint({ left: x * TILE, top: y * TILE, scale: TILE * 2 ** z, context, repaint, isGone });
      if (!labels) return;
      if (labels.length + tile.labels.length > 0) placeLabels();
      tile.labels = labels.filter(isWithinTile);
      // Until then, Leaflet keeps the tiles of the last zoom in its place.
      if (!isReady) queueMicrotask(() => isGone() || done(null, canvas));
      isReady = true;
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
