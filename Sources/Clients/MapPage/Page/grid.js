// Labelled meridians and parallels. They lie under the tiles, and so show wherever one is missing.

import { addCanvasTiles, colour, TILE } from "./canvasTiles.js";
import { degrees, roundStep } from "./format.js";
import { near, project, unproject } from "./geometry.js";

// In pixels, as is LABEL.
const WIDEST_CELL = 320;
// A label reaches this far from its crossing, perhaps into the next tile.
const LABEL = 90;

/**
 * @param {number} from
 * @param {number} to
 * @param {number} widest
 */
function lines(from, to, widest) {
  const step = [90, 30].find((round) => round <= widest) ?? roundStep(Math.min(widest, 10));
  const first = Math.ceil(from / step);
  const values = Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
  return { values, decimals: Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)) };
}

addCanvasTiles("tilePane", (context, { left, top, scale }) => {
  const from = unproject([(left - LABEL) / scale, (top + TILE + LABEL) / scale]);
  const to = unproject([(left + TILE) / scale, (top - LABEL) / scale]);
  const widest = (WIDEST_CELL * 360) / scale;
  // Parallels spread towards the poles. In a wide view, tiles must agree on one step all the same.
  const spread = widest > 2 ? 1 : Math.cos((Math.min(Math.round(Math.abs(from.lat) / 20) * 20, 80) * Math.PI) / 180);
  const [meridians, parallels] = [lines(from.lng, to.lng, widest), lines(from.lat, to.lat, widest * spread)];
  const xs = meridians.values.map((longitude) => Math.round(project([longitude, 0])[0] * scale - left));
  const ys = parallels.values.map((latitude) => Math.round(project([0, latitude])[1] * scale - top));

  context.fillStyle = colour("grid");
  for (const x of xs) context.fillRect(x, 0, 1, TILE);
  for (const y of ys) context.fillRect(0, y, TILE, 1);
  context.fillStyle = colour("muted");
  context.font = "10px Inter, system-ui, sans-serif";
  for (const [column, x] of xs.entries()) {
    for (const [line, y] of ys.entries()) {
      context.fillText(degrees(parallels.values[line], "NS", parallels.decimals), x + 5, y - 5);
      context.fillText(degrees(near(meridians.values[column], 0), "EW", meridians.decimals), x + 5, y + 13);
    }
  }
});
