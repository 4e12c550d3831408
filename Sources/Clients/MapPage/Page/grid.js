// Labelled meridians and parallels.

import { colour, TILE } from "./canvasTiles.js";
import { degrees, degreesAndMinutes, roundStep } from "./format.js";
import { near, project, unproject } from "./geometry.js";
import { showsMinutes } from "./units.js";

// In pixels.
const WIDEST_CELL = 480;

/** @param {number} step */
const decimalsOf = (step) => Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));

/**
 * @param {number} from
 * @param {number} to
 * @param {number} widest
 * @param {"NS" | "EW"} sides
 */
function lines(from, to, widest, sides) {
  const parts = showsMinutes && widest < 1 ? 60 : 1;
  const step = [90, 30].find((round) => round <= widest * parts) ?? roundStep(Math.min(widest * parts, 10));
  const [first, last] = [Math.ceil((from * parts) / step), Math.floor((to * parts) / step)];
  return Array.from({ length: last - first + 1 }, (_, index) => {
    const value = ((first + index) * step) / parts;
    return { value, text: (parts > 1 ? degreesAndMinutes : degrees)(near(value, 0), sides, decimalsOf(step)) };
  });
}

/**
 * @param {Tile} tile
 * @returns {Label[]}
 */
export function paintGrid({ left, top, scale, context: open }) {
  const from = unproject([(left - 1) / scale, (top + TILE + 1) / scale]);
  const to = unproject([(left + TILE + 1) / scale, (top - 1) / scale]);
  const widest = (WIDEST_CELL * 360) / scale;
  // Parallels spread towards the poles. In a wide view, tiles must agree on one step all the same.
  const spread = widest > 2 ? 1 : Math.cos((Math.min(Math.round(Math.abs(from.lat) / 20) * 20, 80) * Math.PI) / 180);
  const meridians = lines(from.lng, to.lng, widest, "EW").map(({ value, text }) => ({
    x: Math.round(project([value, 0])[0] * scale - left),
    text,
  }));
  const parallels = lines(from.lat, to.lat, widest * spread, "NS").map(({ value, text }) => ({
    y: Math.round(project([0, value])[1] * scale - top),
    text,
  }));
  const context = open();
  context.fillStyle = colour("grid");
  for (const { x } of meridians) context.fillRect(x, 0, 1, TILE);
  for (const { y } of parallels) context.fillRect(0, y, TILE, 1);
  return meridians.flatMap(({ x, text: east }) =>
    parallels.map(({ y, text: north }) => ({ x, y, text: `${north}\n${east}`, rank: -1, kind: "crossing" })),
  );
}
