// A layer that paints its own tiles, so that panning paints only what comes into view.

import { map } from "./map.js";

export const TILE = 256;

/** @param {string} name One of page.css's colours. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * @param {string} pane
 * @param {(context: CanvasRenderingContext2D, tile: Tile) => void} paint
 * @returns {() => void} Paints the tiles again, before the next frame.
 */
export function addCanvasTiles(pane, paint) {
  /** @type {Map<HTMLElement, () => void>} */
  const painters = new Map();
  const layer = L.gridLayer({ pane, zIndex: 0, updateWhenIdle: false, updateWhenZooming: false, keepBuffer: 1 });
  layer.createTile = ({ x, y, z }) => {
    const canvas = document.createElement("canvas");
    const painter = () => {
      canvas.width = canvas.height = Math.round(TILE * devicePixelRatio);
      const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      context.scale(canvas.width / TILE, canvas.width / TILE);
      paint(context, { left: x * TILE, top: y * TILE, scale: TILE * 2 ** z });
    };
    painters.set(canvas, painter);
    painter();
    return canvas;
  };
  layer.on("tileunload", ({ tile }) => painters.delete(tile)).addTo(map);

  let frame = 0;
  const repaint = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => painters.forEach((painter) => painter()));
  };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  return repaint;
}
