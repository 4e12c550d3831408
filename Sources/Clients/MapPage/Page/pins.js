// Pins on the map: the user's own, those of files and those of a search.

import { openCallout } from "./callout.js";
import { setMode } from "./camera.js";
import { element } from "./dom.js";
import { near, worldWidth } from "./geometry.js";
import { map } from "./map.js";
import { onPress, PIN_HEIGHT, pinIcon, TARGET } from "./pinIcon.js";
import { inSlices } from "./slices.js";

/** @type {Set<Pin>} */
export const pins = new Set();

/** In degrees of longitude. */
const viewNow = () => ({ middle: map.getCenter().lng, width: (map.getSize().x * 360) / worldWidth(map.getZoom()) });
let view = viewNow();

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

/**
 * The map repeats to the east and west. A pin changes to another copy only if it is near the view there, since
 * clustering anew is slow.
 * @param {L.LatLng} point
 */
function inSight(point) {
  const lng = near(point.lng, view.middle);
  return lng !== point.lng && Math.abs(lng - view.middle) <= view.width ? { lat: point.lat, lng } : point;
}

/** @param {PinSpec} spec */
function makePin({ point, caption, colour, actions, onDrop }) {
  const marker = L.marker(inSight(point), { icon: pinIcon(colour), title: caption.title, draggable: true });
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

map.on("moveend", () => {
  view = viewNow();
  const astray = [...pins].filter(({ marker }) => inSight(marker.getLatLng()) !== marker.getLatLng());
  inSlices(astray, (some) => {
    const markers = some.filter((pin) => pins.has(pin)).map(({ marker }) => marker);
    clusters.removeLayers(markers);
    clusters.addLayers(markers.map((marker) => marker.setLatLng(inSight(marker.getLatLng()))));
  });
});
