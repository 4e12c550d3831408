// What the daemon says of the anchor.

import { health } from "./fix.js";
import { ANCHOR, direction, metres } from "./format.js";
import { observeRegions, shapes } from "./regions.js";
import { ask, on } from "./server.js";

// In milliseconds. A fast receiver is not followed fix by fix.
const SHORTEST_PERIOD = 500;
const ANSWER_TIME = 3000;

/** @type {Proximity | undefined} */
let latest;
let isAsking = false;
let isDue = false;

export const anchor = () => shapes.get(ANCHOR)?.region;

/** Only while it can be believed. */
export const proximity = () => (anchor() && health().isLive ? latest : undefined);

export function wayToAnchor() {
  const { distance, bearing } = proximity() ?? {};
  if (distance === undefined) return undefined;
  return `The anchor is ${metres(distance)} away${bearing === undefined ? "" : `, at ${direction(bearing)}`}`;
}

async function refresh() {
  isDue = true;
  if (isAsking) return;
  isAsking = true;
  while (isDue) {
    isDue = false;
    const request = { op: "getRegionState", identifier: ANCHOR };
    latest = anchor() && (await ask("locationd", request, ANSWER_TIME).catch(() => undefined));
    await new Promise((done) => setTimeout(done, SHORTEST_PERIOD));
  }
  isAsking = false;
}

on("location", refresh);
on("monitoring", refresh);
observeRegions(refresh);
