// Pins: the user's own, those of files and those of a search.

import { addressAt, openCallout } from "./callout.js";
import { setMode } from "./camera.js";
import { element } from "./dom.js";
import { map } from "./map.js";

const HEIGHT = 34;

/** @typedef {{marker: L.Marker, caption: Caption, open: () => void}} Pin */

/** @type {Set<Pin>} */
export const pins = new Set();

const clusters = L.markerClusterGroup({
  maxClusterRadius: 44,
  showCoverageOnHover: false,
  iconCreateFunction: (/** @type {{getChildCount(): number}} */ cluster) =>
    L.divIcon({ className: "cluster", iconSize: [36, 36], html: element("div", {}, String(cluster.getChildCount())) }),
}).addTo(map);
clusters.on("clusterclick", () => setMode("free"));

/** @param {Pin} pin */
export function removePin(pin) {
  clusters.removeLayer(pin.marker);
  pins.delete(pin);
}

/** @param {PinSpec} spec */
function makePin({ point, caption, colour = "", isAddress = false }) {
  const head = element("div", {});
  head.style.color = colour;
  const icon = L.divIcon({ className: "pin", iconSize: [28, HEIGHT], iconAnchor: [14, HEIGHT], html: head });
  const marker = L.marker(point, { icon, title: caption.title, draggable: true });
  const open = () =>
    openCallout(marker.getLatLng(), pin.caption, { actions: [["Remove", () => removePin(pin)]], lift: HEIGHT });
  /** @type {Pin} */
  const pin = { marker, caption, open };
  marker.on("click", open);
  marker.on("keypress", ({ originalEvent }) => {
    if (originalEvent.key !== "Enter") return;
    // The key would go on to press the callout's first button.
    originalEvent.preventDefault();
    open();
  });
  marker.on("dragstart", () => (setMode("free"), map.closePopup()));
  marker.on("dragend", async () => {
    if (!isAddress) return;
    pin.caption = { title: "Pin" };
    const update = open();
    pin.caption = await addressAt(marker.getLatLng());
    update(pin.caption);
  });
  pins.add(pin);
  return pin;
}

/** @param {PinSpec[]} specs */
export function addPins(specs) {
  const made = specs.map(makePin);
  clusters.addLayers(made.map(({ marker }) => marker));
  return made;
}
