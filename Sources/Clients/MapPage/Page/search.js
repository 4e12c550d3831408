// Finds regions and pins as one types, and places on Enter: Nominatim's policy forbids asking for each letter.

import { addressAt, captionOf } from "./callout.js";
import { frame } from "./camera.js";
import { byId, element, field, row } from "./dom.js";
import { toCoordinate, toLatLng } from "./geometry.js";
import { map } from "./map.js";
import { kindRows } from "./nearby.js";
import { reasonOf } from "./notices.js";
import { addPins, pins, removePins } from "./pins.js";
import { regionRow } from "./regionList.js";
import { shapes } from "./regions.js";
import { passingPin } from "./savedPins.js";
import { ask } from "./server.js";

const MOST_ROWS = 8;
// In metres.
const TOWN_RADIUS = 3000;
const METRES_PER_DEGREE = 111e3;
const results = byId("results");
const query = () => field("query").value.trim();

/** @type {Pin | undefined} */
let foundPin;

/** @param {string} text */
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** @param {string} text */
const remark = (text) => element("li", { className: "row" }, element("small", {}, text));

/** @param {HTMLElement[]} rows */
function show(rows) {
  results.replaceChildren(...rows);
  results.hidden = rows.length === 0;
}

export const closeResults = () => show([]);

/**
 * @param {Pin} pin
 * @param {number} [radius]
 */
export function visit(pin, radius = 0) {
  const point = pin.marker.getLatLng();
  const reach = radius / METRES_PER_DEGREE;
  frame([{ ...point, lat: point.lat - reach }, { ...point, lat: point.lat + reach }]);
  pin.open();
}

/** @param {Pin} pin */
async function lookUpAgain(pin) {
  pin.caption = { title: "Pin" };
  const update = pin.open();
  pin.caption = await addressAt(pin.marker.getLatLng());
  update(pin.caption);
}

/**
 * In place of the one that was found before.
 * @param {Coordinate} place
 * @param {Caption} caption
 */
export function markPlace(place, caption) {
  if (foundPin) removePins([foundPin]);
  [foundPin] = addPins([{ ...passingPin(toLatLng(place), caption), onDrop: lookUpAgain }]);
  return foundPin;
}

/** @param {Placemark} place */
function placeRow(place) {
  const radius = place.region?.radius ?? (place.name ? TOWN_RADIUS : 0);
  return row({ ...captionOf(place), onclick: () => visit(markPlace(place, captionOf(place)), radius) });
}

function ownRows() {
  const text = fold(query());
  if (!text) return [];
  const regions = [...shapes.values()].filter(({ region }) => fold(region.identifier).includes(text));
  const matching = [...pins].filter((pin) => pin !== foundPin && fold(pin.caption.title).includes(text));
  return [
    ...regions.slice(0, MOST_ROWS).map(({ region }) => regionRow(region)),
    ...matching.slice(0, MOST_ROWS).map((pin) => row({ ...pin.caption, aside: "pin", onclick: () => visit(pin) })),
    ...kindRows(text),
  ];
}

/** @param {string} text */
async function placeRows(text) {
  try {
    const near = toCoordinate(map.getCenter());
    /** @type {{placemarks: Placemark[], warning?: string}} */
    const { placemarks, warning } = await ask("places", { op: "geocode", query: text, near });
    const rows = placemarks.map(placeRow);
    const notes = [warning, placemarks[0]?.attribution ?? (warning ? "" : "No place has that name.")];
    return [...rows, ...notes.flatMap((note) => (note ? remark(note) : []))];
  } catch (error) {
    return [remark(`Places cannot be searched: ${reasonOf(error)}`)];
  }
}

byId("query").oninput = () => show(ownRows());
byId("search").onsubmit = async (event) => {
  event.preventDefault();
  const text = query();
  if (!text) return;
  show([...ownRows(), remark("Searching…")]);
  const rows = await placeRows(text);
  if (text === query() && !results.hidden) show([...ownRows(), ...rows]);
};
results.onclick = closeResults;
byId("top").onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [byId("query"), ...results.querySelectorAll("button")];
  stops[stops.findIndex((stop) => stop === document.activeElement) + step]?.focus();
};
