// Pins on the map: the user's own, those of files and those of a search.

import { openCallout } from "./callout.js";
import { setMode } from "./camera.js";
import { element } from "./dom.js";
import { map } from "./map.js";
import { onPress, PIN_HEIGHT, pinIcon, TARGET } from "./pinIcon.js";

/** @type {Set<Pin>} */
export const pins = new Set();

const clusters = L.markerClusterGroup({
  maxClusterRadius: TARGET,
  showCoverageOnHover: false,
  iconCreateFunction: (/** @type {{getChildCount(): number}} */ cluster) => {
    const html = element("div", {}, String(cluster.getChildCount()));
    return L.divIcon({ className: "cluster", iconSize: [TARGET, TARGET], html });
  },
}).addTo(map);
clusters.on("clusterclick", () => setMode("free"));

/** @param {Pin[]} some */
export function removePins(some) {
  clusters.removeLayers(some.filter((pin) => pins.delete(pin)).map(({ marker }) => marker));
}

/** @param {PinSpec} spec */
function makePin({ point, caption, colour, actions, onDrop }) {
  const marker = L.marker(point, { icon: pinIcon(colour), title: caption.title, draggable: true });
  const open = () => openCallout(marker.getLatLng(), pin.caption, { actions: actions(pin), lift: PIN_HEIGHT });
  /** @type {Pin} */
  const pin = { marker, caption, open };
  onPress(marker, open);
  marker.on("dragstart", () => (setMode("free"), map.closePopup()));
  marker.on("dragend", () => onDrop?.(pin));
  pins.add(pin);
  return pin;
}

/** @param {PinSpec[]} specs */
export function addPins(specs) {
  const made = specs.map(makePin);
  clusters.addLayers(made.map(({ marker }) => marker));
  return made;
}
