// The pins that last, which `locationctl map` stores.

import { frame } from "./camera.js";
import { byId, field, row, setText } from "./dom.js";
import { reveal } from "./editor.js";
import { ANCHOR, count } from "./format.js";
import { toCoordinate, toLatLng } from "./geometry.js";
import { dismiss, offerUndo, reasonOf, reportFailure } from "./notices.js";
import { addPins, removePins } from "./pins.js";
import { isTaken, save as saveRegion } from "./regions.js";
import { ask } from "./server.js";
import { openTab } from "./tabs.js";
import { coordinates, observeUnits } from "./units.js";

const MOST_ROWS = 100;
// In characters. The server takes 256 bytes.
const LONGEST_FIRST_NAME = 60;
// In metres.
const FIRST_RADIUS = 50;
// In milliseconds.
const ANSWER_TIME = 10000;
const SHORTEST_POLL = 5000;
const POLL_PER_PIN = 10;
const PASSING_COLOUR = "#0b8ca3";

/** @type {Map<number, {stored: StoredPin, pin: Pin}>} Oldest first. */
const saved = new Map();
/** @type {number | undefined} */
let editedId;
let timer = 0;

const edited = () => (editedId === undefined ? undefined : saved.get(editedId)?.stored);

/** @param {number} [id] Without one, the form closes. */
export function edit(id) {
  editedId = id;
  byId("pin-editor").hidden = !edited();
  field("pin-name").value = edited()?.name ?? "";
}

function showList() {
  const newest = [...saved.values()].slice(-MOST_ROWS).reverse();
  const rows = newest.map(({ stored }) => {
    const onclick = () => (edit(stored.id), openTab("pins"), frame([toLatLng(stored)]));
    return row({ title: stored.name, subtitle: coordinates(stored), onclick });
  });
  byId("pin-list").replaceChildren(...rows);
  showSummary();
}

function showSummary() {
  const many = saved.size > MOST_ROWS ? `${count(saved.size, "pin")}. Search finds the older ones.` : "";
  setText("pin-summary", saved.size > 0 ? many : "No pins yet. Tap the map, and then Pin.");
}

/**
 * Another page may have changed the pin, so this starts from how it is now.
 * @param {number} id
 */
async function current(id) {
  await send({});
  const stored = saved.get(id)?.stored;
  if (!stored) throw new Error("the pin was removed on another page");
  return stored;
}

/**
 * @param {number} id
 * @param {Partial<StoredPin>} fields
 */
async function change(id, fields) {
  const before = await current(id);
  await send({ save: { ...before, ...fields } });
  return before;
}

/**
 * @param {StoredPin} stored
 * @param {Pin} pin
 */
async function move(stored, pin) {
  try {
    const { name, latitude, longitude } = await change(stored.id, toCoordinate(pin.marker.getLatLng()));
    offerUndo(`Moved ${name}.`, () => change(stored.id, { latitude, longitude }), "pin");
  } catch (error) {
    pin.marker.setLatLng(toLatLng(stored));
    reportFailure("Not moved")(error);
  }
}

/**
 * @param {StoredPin} stored
 * @returns {PinSpec}
 */
const specOf = (stored) => ({
  point: toLatLng(stored),
  caption: { title: stored.name },
  actions: () => [["Edit pin", () => (edit(stored.id), openTab("pins"))]],
  onDrop: (pin) => move(stored, pin),
});

/** @param {StoredPin[]} all */
function show(all) {
  const listed = new Set(all.map((stored) => JSON.stringify(stored)));
  const outdated = [...saved.values()].filter(({ stored }) => !listed.has(JSON.stringify(stored)));
  removePins(outdated.map(({ pin }) => pin));
  for (const { stored } of outdated) saved.delete(stored.id);
  const fresh = all.filter(({ id }) => !saved.has(id));
  addPins(fresh.map(specOf)).forEach((pin, index) => saved.set(fresh[index].id, { stored: fresh[index], pin }));
  if (!edited()) edit();
  // Left alone, the list keeps the focus.
  if (outdated.length + fresh.length > 0) showList();
}

/** @param {{save?: Omit<StoredPin, "id">, remove?: number}} request */
async function send(request) {
  /** @type {{saved?: number, pins: StoredPin[]}} */
  const reply = await ask("pins", request, ANSWER_TIME);
  show(reply.pins);
  return reply.saved;
}

/** Polls, since another page may change them. */
async function refresh() {
  clearTimeout(timer);
  timer = setTimeout(() => document.hidden || refresh(), SHORTEST_POLL + POLL_PER_PIN * saved.size);
  await send({}).then(showSummary, (error) => setText("pin-summary", `Pins cannot be listed: ${reasonOf(error)}`));
}

/**
 * @param {L.LatLng} point
 * @param {string} title
 * @returns {Promise<boolean>} Whether it is stored.
 */
export async function savePin(point, title) {
  const name = [...title.trim()].slice(0, LONGEST_FIRST_NAME).join("") || "Pin";
  const id = await send({ save: { name, ...toCoordinate(point) } }).catch(reportFailure("The pin is not saved"));
  if (id) saved.get(id)?.pin.open();
  return Boolean(id);
}

/**
 * A pin from a file or a search, which is gone with the page unless it is kept.
 * @param {L.LatLng} point
 * @param {Caption} caption
 * @param {string} colour
 * @returns {PinSpec}
 */
export const passingPin = (point, caption, colour = PASSING_COLOUR) => ({
  point,
  caption,
  colour,
  actions: (pin) => [
    ["Keep", async () => (await savePin(pin.marker.getLatLng(), pin.caption.title)) && removePins([pin])],
    ["Remove", () => removePins([pin])],
  ],
});

/** @param {StoredPin} pin */
async function makeRegion({ id }) {
  const identifier = field("pin-name").value.trim();
  const { latitude, longitude } = await current(id);
  if (identifier === ANCHOR) throw new Error("that name is the anchor watch's; give the pin another");
  if (await isTaken(identifier)) throw new Error("a region has that name; give the pin another");
  await saveRegion({ identifier, latitude, longitude, radius: FIRST_RADIUS });
  reveal(identifier);
  await send({ remove: id }).catch(reportFailure("The region is added, but its pin stays", "pin"));
}

/** @param {StoredPin} pin */
async function remove({ id }) {
  const stored = await current(id);
  await send({ remove: id });
  offerUndo(`Removed ${stored.name}.`, () => send({ save: stored }), "pin");
}

/** @param {StoredPin} pin */
async function rename({ id }) {
  await change(id, { name: field("pin-name").value.trim() });
  edit();
}

/**
 * @param {(stored: StoredPin) => Promise<void>} action
 * @param {string} failure
 */
const onEdited = (action, failure) => (/** @type {Event} */ event) => {
  event.preventDefault();
  const stored = edited();
  if (stored) action(stored).then(() => dismiss("pin-form"), reportFailure(failure, "pin-form"));
};

byId("pin-editor").onsubmit = onEdited(rename, "Not renamed");
byId("pin-region").onclick = onEdited(makeRegion, "No region is added");
byId("pin-remove").onclick = onEdited(remove, "Not removed");
byId("pins").addEventListener("open", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
observeUnits(showList);
refresh();
