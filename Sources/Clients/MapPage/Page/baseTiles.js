// Fetches and keeps the offline map's data.

import { dismiss, notify, reasonOf } from "./notices.js";
import { ask, Refusal } from "./server.js";

// As in TileFrame.swift.
export const [DEEPEST_ZOOM, UNITS_ACROSS] = [10, 8192];
const UNITS_IN_A_PIXEL = 16;
// A browser has six connections to a server, and alarms must find one free.
const MOST_REQUESTS = 2;
const MOST_KEPT = 128;
// In milliseconds.
const ANSWER_TIME = 20000;
const RETRY = 5000;

/** @typedef {{land: Path2D, shores: Path2D, borders: Path2D, tolerance: number, towns: Town[]}} BaseTile */

/** @type {Map<string, BaseTile>} The one used last is last. */
const kept = new Map();
/** @type {Map<string, Map<() => void, Tile>>} The tiles that wait for each, once, by their `repaint`. */
const waiting = new Map();
/** @type {Set<string>} */
const underWay = new Set();
let hasFailed = false;

/**
 * Leaves out the corners that a screen cannot show, which in a wide view are most.
 * @param {number[][]} lines Each has x and y in turn.
 * @param {number} finest In the data's units.
 */
function toPath(lines, finest) {
  const path = new Path2D();
  for (const line of lines) {
    let drawn = 0;
    /** @type {(one: number, other: number) => boolean} */
    const isNear = (one, other) => Math.hypot(line[one] - line[other], line[one + 1] - line[other + 1]) < finest;
    path.moveTo(line[0], line[1]);
    for (let index = 2; index < line.length; index += 2) {
      // A long edge, such as that of GSHHG's squares, must start exactly, or a seam would show.
      if (index + 2 < line.length && isNear(index, drawn) && isNear(index, index + 2)) continue;
      path.lineTo(line[index], line[index + 1]);
      drawn = index;
    }
  }
  return path;
}

/** @param {string} name */
async function load(name) {
  underWay.add(name);
  try {
    const { land, shores, borders, tolerance, towns } = await ask(`tiles/base/${name}`, undefined, ANSWER_TIME);
    // The deepest tiles are enlarged.
    const finest = parseInt(name) < DEEPEST_ZOOM ? UNITS_IN_A_PIXEL : 0;
    const paths = { land: toPath(land, finest), shores: toPath(shores, finest), borders: toPath(borders, finest) };
    kept.set(name, { ...paths, tolerance, towns });
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
    dismiss("base");
    hasFailed = false;
    const tiles = waiting.get(name)?.values() ?? [];
    waiting.delete(name);
    for (const tile of tiles) tile.repaint();
  } catch (error) {
    // The loss of the server has a notice of its own.
    if (error instanceof Refusal && error.code === "unreadable") {
      notify("base", `The offline map cannot be drawn: ${reasonOf(error)}`, { isStanding: true });
    }
    hasFailed = true;
    for (const tile of [...waiting.values()].flatMap((tiles) => [...tiles.values()])) tile.repaint();
    await new Promise((done) => setTimeout(done, RETRY));
  }
  underWay.delete(name);
  loadMore();
}

function loadMore() {
  for (const [name, tiles] of waiting) {
    if ([...tiles.values()].every((tile) => tile.isGone())) waiting.delete(name);
    else if (underWay.size < MOST_REQUESTS && !underWay.has(name)) load(name);
  }
}

/**
 * If the data is not here, the tile is painted again once it is.
 * @param {string} name ZOOM/X/Y
 * @param {Tile} tile
 */
export function baseTile(name, tile) {
  const data = kept.get(name);
  if (data) {
    kept.delete(name);
    kept.set(name, data);
  } else {
    waiting.set(name, (waiting.get(name) ?? new Map()).set(tile.repaint, tile));
    // The first view is usually replaced at once.
    setTimeout(loadMore);
  }
  return data ?? (hasFailed ? "failed" : "loading");
}

/** For the benchmark, which waits for it. */
export const isLoading = () => waiting.size > 0;
