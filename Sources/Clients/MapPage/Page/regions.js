// The page's copy of the daemon's regions, and changes to them.

import { shapeOf } from "./geometry.js";
import { reasonOf } from "./notices.js";
import { ask, on, Refusal } from "./server.js";

// In milliseconds. The longer the list of regions, the less often it is read.
const SHORTEST_POLL = 2000;
const POLL_PER_REGION = 2;
const LONGEST_POLL = 30000;
const ANSWER_TIME = 20000;

/** @type {Map<string, Shape>} */
export const shapes = new Map();
/** @type {string | undefined} Why the regions cannot be listed. */
export let trouble;

export let hasListed = false;

/** @type {(() => void)[]} */
const observers = [];
/** @type {Set<string>} Changed since the listing under way began, which may therefore be out of date on them. */
const touched = new Set();
let timer = 0;
let isListing = false;

/** @param {() => void} observer */
export const observeRegions = (observer) => observers.push(observer);

let announcement = 0;
function announce() {
  clearTimeout(announcement);
  announcement = setTimeout(() => observers.forEach((observer) => observer()));
}

/**
 * The name of a region's colour.
 * @param {Region} region
 */
export const toneOf = ({ state = "unknown", alarm }) => (state === alarm ? "danger" : state);

/** @param {Region} region */
function keep(region) {
  if (JSON.stringify(shapes.get(region.identifier)?.region) === JSON.stringify(region)) return;
  shapes.set(region.identifier, shapeOf(region));
  announce();
}

/**
 * @param {string} identifier
 * @param {Region["state"]} state
 */
function setState(identifier, state) {
  const region = shapes.get(identifier)?.region;
  if (!region) return;
  touched.add(identifier);
  keep({ ...region, state });
}

async function list() {
  const gone = new Set(shapes.keys());
  touched.clear();
  /** @type {string | undefined} */
  let after;
  do {
    /** @type {{regions: Region[], next?: string}} */
    const page = await ask("locationd", { op: "listRegions", after }, ANSWER_TIME);
    for (const region of page.regions) {
      gone.delete(region.identifier);
      if (!touched.has(region.identifier)) keep(region);
    }
    after = page.next;
  } while (after !== undefined);
  for (const identifier of gone) if (!touched.has(identifier) && shapes.delete(identifier)) announce();
}

/** Polls, since no event tells of other programs' changes, or of a first state of outside. */
async function refresh() {
  if (isListing) return;
  isListing = true;
  clearTimeout(timer);
  const before = trouble;
  trouble = await list().then(() => undefined, reasonOf);
  if (trouble !== before || !hasListed) announce();
  hasListed = hasListed || trouble === undefined;
  isListing = false;
  timer = setTimeout(refresh, Math.min(LONGEST_POLL, SHORTEST_POLL + POLL_PER_REGION * shapes.size));
}

/** @param {string} identifier */
const stateOf = async (identifier) => (await ask("locationd", { op: "getRegionState", identifier })).state;

/**
 * Asks the daemon, since adding under a name that another program has just taken would replace its region.
 * @param {string} identifier
 */
export const isTaken = (identifier) =>
  stateOf(identifier).then(
    () => true,
    (error) => (error instanceof Refusal && error.code === "notFound" ? false : Promise.reject(error)),
  );

/** @param {Region} region */
export async function save(region) {
  await ask("locationd", { ...region, op: "addRegion", state: undefined, blindness: undefined });
  const state = await stateOf(region.identifier);
  touched.add(region.identifier);
  keep({ ...region, state, blindness: undefined });
}

/** @param {string} identifier */
export async function remove(identifier) {
  await ask("locationd", { op: "removeRegion", identifier });
  touched.add(identifier);
  shapes.delete(identifier);
  announce();
}

on("region", ({ identifier, event }) => setState(identifier, event === "exit" ? "outside" : "inside"));
on("connection", ({ event }) => event === "connected" && refresh());
refresh();
