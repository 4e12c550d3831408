// Fetches and keeps the offline map's data.

import { dismiss, notify, reasonOf } from "./notices.js";
import { ask, Refusal } from "./server.js";

// A browser has six connections to a server, and alarms must find one free.
const MOST_REQUESTS = 2;
const MOST_KEPT = 128;
// In milliseconds.
const ANSWER_TIME = 20000;
const RETRY = 5000;

/** @typedef {{land: Path2D, shores: Path2D, borders: Path2D, tolerance: number, towns: Town[]}} BaseTile */

/** @type {Map<string, BaseTile>} The one used last is last. */
const kept = new Map();
/** @type {Map<string, Set<Tile>>} Who waits for each. */
const waiting = new Map();
/** @type {Set<string>} */
const underWay = new Set();

/** @param {number[][]} lines Each has x and y in turn. */
function toPath(lines) {
  const path = new Path2D();
  for (const line of lines) {
    path.moveTo(line[0], line[1]);
    for (let index = 2; index < line.length; index += 2) path.lineTo(line[index], line[index + 1]);
  }
  return path;
}

/** @param {string} name */
async function load(name) {
  underWay.add(name);
  try {
    const { land, shores, borders, tolerance, towns } = await ask(`tiles/base/${name}`, undefined, ANSWER_TIME);
    kept.set(name, { land: toPath(land), shores: toPath(shores), borders: toPath(borders), tolerance, towns });
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
    dismiss("base");
    const tiles = waiting.get(name) ?? [];
    waiting.delete(name);
    for (const tile of tiles) tile.repaint();
  } catch (error) {
    // The loss of the server has a notice of its own.
    if (error instanceof Refusal && error.code === "unreadable") {
      notify("base", `The offline map cannot be drawn: ${reasonOf(error)}`, { isStanding: true });
    }
    await new Promise((done) => setTimeout(done, RETRY));
  }
  underWay.delete(name);
  loadMore();
}

function loadMore() {
  for (const [name, tiles] of waiting) {
    if ([...tiles].every((tile) => tile.isGone())) waiting.delete(name);
    else if (underWay.size < MOST_REQUESTS && !underWay.has(name)) load(name);
  }
}

/**
 * If the data is not here yet, the tile is painted again once it is.
 * @param {string} name ZOOM/X/Y
 * @param {Tile} tile
 */
export function baseTile(name, tile) {
  const data = kept.get(name);
  if (data) {
    kept.delete(name);
    kept.set(name, data);
  } else {
    waiting.set(name, (waiting.get(name) ?? new Set()).add(tile));
    // The first view is usually replaced at once.
    setTimeout(loadMore);
  }
  return data;
}

/** For the benchmark, which waits for it. */
export const isLoading = () => waiting.size > 0;
