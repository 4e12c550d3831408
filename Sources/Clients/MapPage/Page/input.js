// What a tap on the map, or a key, means.

import { addressAt, openCallout } from "./callout.js";
import { byId } from "./dom.js";
import { addPoint, setTool, tool } from "./drawing.js";
import { deleteSelected, deselect, regionAt, select } from "./editor.js";
import { worldWidth } from "./geometry.js";
import { map } from "./map.js";
import { edit as editPin, savePin } from "./savedPins.js";
import { closeResults } from "./search.js";
import { onTap } from "./taps.js";

/** @type {Record<string, string>} The button that each key presses. The anchor has none, lest a slip move it. */
const SHORTCUTS = { f: "follow", h: "compass", z: "fit", c: "draw-circle", p: "draw-polygon" };
const container = map.getContainer();

let hasCallout = false;

/** @param {L.LatLng} point */
async function showAddress(point) {
  /** @type {Caption & {isFound?: boolean}} */
  let caption = { title: "Looking up…" };
  const region = regionAt(point)?.region;
  /** @type {Action[]} */
  const actions = [["Pin", () => savePin(point, caption.isFound ? caption.title : "")]];
  if (region) actions.push(["Edit region", () => select(region.identifier)]);
  const update = openCallout(point, caption, { actions });
  caption = await addressAt(point);
  update(caption);
}

/** @param {L.LatLng} point */
function tap(point) {
  closeResults();
  const shape = regionAt(point);
  // Inside a region that fills the view, a tap is more likely meant for the address.
  const fitsView = shape && (shape.east - shape.west) * worldWidth(map.getZoom()) < map.getSize().x;
  if (hasCallout) map.closePopup();
  else if (fitsView) select(shape.region.identifier);
  else if (!deselect()) showAddress(point);
}

map.on("popupopen popupclose", ({ type }) => (hasCallout = type === "popupopen"));
onTap(tap, (point) => {
  const isDrawing = Boolean(tool);
  if (isDrawing) addPoint(point);
  return isDrawing;
});

// Leaflet starts to heed keys on focus, and keeps Escape to itself; so this listens on the way down.
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  setTool(undefined);
  deselect();
  editPin();
  closeResults();
  map.closePopup();
  container.focus();
}, true);

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  if (event.key === "Enter" && event.target === container) (tool ? addPoint : tap)(map.getCenter());
  else if (event.key === "Delete") deleteSelected();
  else if (event.key === "/") byId("query").focus();
  else if (event.key.toLowerCase() in SHORTCUTS) byId(SHORTCUTS[event.key.toLowerCase()]).click();
  else return;
  event.preventDefault();
});
