// The credits for what is on the map.

import { byId } from "./dom.js";

/** @type {Map<string, (Node | string)[]>} */
const credits = new Map();

/**
 * Replaces one part's credits.
 * @param {string} part
 * @param {(Node | string)[]} lines
 */
export function credit(part, lines) {
  credits.set(part, lines);
  const all = [...new Set([...credits.values()].flat())];
  byId("attribution").replaceChildren(...all.flatMap((line) => [" · ", line]).slice(1));
  byId("attribution").hidden = all.length === 0;
}
