// The map repeats to the east and west, but Leaflet draws each thing once. This keeps it on the copy in view.

import { near } from "./geometry.js";
import { map } from "./map.js";

/** @type {Set<L.Polyline | L.Placed>} */
const layers = new Set();

/**
 * @param {any} points A point, or lists of them to any depth.
 * @param {number} degrees
 * @returns {any}
 */
const shifted = (points, degrees) =>
  Array.isArray(points) ? points.map((part) => shifted(part, degrees)) : { ...points, lng: points.lng + degrees };

/**
 * @param {L.Polyline | L.Placed} layer
 * @param {number} middle The view's longitude.
 */
function align(layer, middle) {
  const isPath = "getLatLngs" in layer;
  if (isPath && layer.isEmpty()) return;
  const { lng } = isPath ? layer.getBounds().getCenter() : layer.getLatLng();
  const degrees = near(lng, middle) - lng;
  if (degrees === 0) return;
  if (isPath) layer.setLatLngs(shifted(layer.getLatLngs(), degrees));
  else layer.setLatLng(shifted(layer.getLatLng(), degrees));
}

/**
 * From now until it is taken off the map.
 * @template {L.Polyline | L.Placed} Layer
 * @param {Layer} layer
 */
export function keepInView(layer) {
  layers.add(layer);
  align(layer, map.getCenter().lng);
  return layer;
}

map.on("layerremove", ({ layer }) => layers.delete(layer));
map.on("moveend", () => {
  const middle = map.getCenter().lng;
  for (const layer of layers) align(layer, middle);
});
