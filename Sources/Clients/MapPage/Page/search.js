// Finds regions and pins as one types, and places on Enter: Nominatim's policy forbids asking for each letter.

import { captionOf } from "./callout.js";
import { frame } from "./camera.js";
import { byId, element, field, row } from "./dom.js";
import { toCoordinate, toLatLng } from "./geometry.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { addPins, pins, removePin } from "./pins.js";
import { regionRow } from "./regionList.js";
import { shapes } from "./regions.js";
import { ask } from "./server.js";

const MOST_ROWS = 8;
// In metres.
const TOWN_RADIUS = 3000;
const METRES_PER_DEGREE = 111e3;
const results = byId("results");
const query = () => field("query").value.trim();

/** @type {import("./pins.js").Pin | undefined} */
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
 * @param {import("./pins.js").Pin} pin
 * @param {number} [radius]
 */
function visit(pin, radius = 0) {
  const point = pin.marker.getLatLng();
  const reach = radius / METRES_PER_DEGREE;
  frame([{ ...point, lat: point.lat - reach }, { ...point, lat: point.lat + reach }]);
  pin.open();
}

/**
 * @param {Coordinate} place
 * @param {Caption} caption
 * @param {number} [radius]
 */
function placeRow(place, caption, radius) {
  const onclick = () => {
    if (foundPin) removePin(foundPin);
    [foundPin] = addPins([{ point: toLatLng(place), caption, isAddress: true }]);
    visit(foundPin, radius);
  };
  return row({ ...caption, onclick });
}

function ownRows() {
  const text = fold(query());
  if (!text) return [];
  const regions = [...shapes.values()].filter(({ region }) => fold(region.identifier).includes(text));
  const matching = [...pins].filter((pin) => pin !== foundPin && fold(pin.caption.title).includes(text));
  return [
    ...regions.slice(0, MOST_ROWS).map(({ region }) => regionRow(region)),
    ...matching.slice(0, MOST_ROWS).map((pin) => row({ ...pin.caption, aside: "pin", onclick: () => visit(pin) })),
  ];
}

/** @param {string} text */
async function placeRows(text) {
  try {
    const near = toCoordinate(map.getCenter());
    /** @type {{placemarks: Placemark[], warning?: string}} */
    const { placemarks, warning } = await ask("places", { op: "geocode", query: text, near });
    const rows = placemarks.map((found) =>
      placeRow(found, captionOf(found), found.region?.radius ?? (found.name ? TOWN_RADIUS : 0)),
    );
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
