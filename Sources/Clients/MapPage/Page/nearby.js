// Places of a kind around the middle of the map, as pins.

import { credit } from "./attribution.js";
import { captionOf } from "./callout.js";
import { frame, viewRadius } from "./camera.js";
import { byId, element, field, row, setText } from "./dom.js";
import { metres } from "./format.js";
import { toCoordinate, toLatLng } from "./geometry.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { addPins, removePins } from "./pins.js";
import { passingPin } from "./savedPins.js";
import { ask } from "./server.js";
import { openTab } from "./tabs.js";

// In metres. Between these, the search reaches as far as the view.
const [LEAST_RADIUS, LARGEST_RADIUS] = [5000, 200000];
const MOST_PLACES = 40;
// In characters.
const SHORTEST_QUERY = 3;

/** @type {string[]} */
let kinds = [];
/** @type {Pin[]} */
let found = [];
let latest = 0;

/** @param {string} kind */
const labelOf = (kind) => (kind === "atm" ? "ATM" : kind[0].toUpperCase() + kind.slice(1));

/**
 * @param {Placemark[]} places
 * @param {string} note
 */
function show(places, note) {
  removePins(found);
  found = addPins(places.map((place) => passingPin(toLatLng(place), captionOf(place))));
  const rows = found.map((pin, index) => {
    const onclick = () => (frame([pin.marker.getLatLng()]), pin.open());
    return row({ ...pin.caption, aside: metres(places[index].distance ?? 0), onclick });
  });
  byId("nearby-list").replaceChildren(...rows);
  setText("nearby-note", note);
  credit("nearby", places.slice(0, 1).map(({ attribution }) => attribution));
}

/** @param {string} kind Empty for none. */
async function search(kind) {
  const turn = ++latest;
  field("nearby-kind").value = kind;
  show([], kind && "Searching…");
  if (!kind) return;
  const [centre, radius] = [map.getCenter(), Math.min(Math.max(viewRadius(), LEAST_RADIUS), LARGEST_RADIUS)];
  try {
    const request = { op: "searchNearby", kind, near: toCoordinate(centre), radius, limit: MOST_PLACES };
    /** @type {{placemarks: Placemark[], warning?: string}} */
    const { placemarks, warning } = await ask("places", request);
    if (turn !== latest) return;
    const none = `None is known within ${metres(radius)} of the map's middle. Move the map, or zoom out.`;
    show(placemarks, warning ?? (placemarks.length > 0 ? "" : none));
    if (placemarks.length > 0) frame([centre, ...placemarks.map(toLatLng)]);
  } catch (error) {
    if (turn === latest) show([], `Nearby places cannot be found: ${reasonOf(error)}`);
  }
}

/**
 * For the search field.
 * @param {string} text In lower case.
 */
export const kindRows = (text) =>
  kinds
    .filter((kind) => text.length >= SHORTEST_QUERY && `${kind}s`.startsWith(text))
    .map((kind) => row({ title: `${labelOf(kind)} nearby`, onclick: () => (openTab("pins"), search(kind)) }));

/** @param {string[]} known */
export function offerKinds(known) {
  kinds = known;
  byId("nearby-kind").append(...known.map((value) => element("option", { value }, labelOf(value))));
}

byId("nearby-kind").onchange = () => search(field("nearby-kind").value);
