// The circles, lines and areas of an embedding page.

import { checkedCoordinate, checkedIds, checkedItems, checkedNumber, optionalColour } from "./checks.js";
import { near, toLatLng, travel, unwrap } from "./geometry.js";
import { map, USUAL_COLOUR } from "./map.js";
import { keepInView } from "./worldCopies.js";

const MOST_OVERLAYS = 2000;
const FIELDS = ["latitude", "longitude", "radius", "geometry", "color"];
// In metres.
const LARGEST_RADIUS = 1e6;
// In degrees, between the corners of a circle.
const RIM_STEP = 2;
const renderer = L.canvas({ pane: "files" });

/** @typedef {{paths: Position[][], isArea: boolean, color: string}} Overlay */

/** @type {Map<string, L.Polyline>} */
const shown = new Map();

/**
 * @param {unknown} path
 * @param {number} least
 */
function checkedPath(path, least) {
  if (!Array.isArray(path) || path.length < least) throw new Error(`a line or ring needs ${least} or more positions`);
  return unwrap(Array.from(path, (position) => [
    checkedNumber(position, 0, -180, 180, "the longitude, which comes first in a position,"),
    checkedNumber(position, 1, -90, 90, "the latitude, which comes second in a position,"),
  ]));
}

/**
 * @param {any} item
 * @returns {Overlay}
 */
function check(item) {
  const [{ geometry }, color] = [item, optionalColour(item) ?? USUAL_COLOUR];
  if (!geometry) {
    const [centre, radius] = [checkedCoordinate(item), checkedNumber(item, "radius", 0, LARGEST_RADIUS)];
    const pole = { lat: centre.latitude < 0 ? -90 : 90, lng: 0 };
    if (map.distance(toLatLng(centre), pole) <= radius) throw new Error("the map cannot draw a circle round a pole");
    const rim = Array.from({ length: 360 / RIM_STEP }, (_, step) => travel(centre, radius, step * RIM_STEP));
    return { paths: [unwrap(rim)], isArea: true, color };
  }
  const { type, coordinates } = geometry;
  if (type === "LineString") return { paths: [checkedPath(coordinates, 2)], isArea: false, color };
  if (type !== "Polygon" || !Array.isArray(coordinates) || coordinates.length === 0) {
    throw new Error("geometry must be a GeoJSON LineString or Polygon");
  }
  return { paths: Array.from(coordinates, (ring) => checkedPath(ring, 3)), isArea: true, color };
}

/** @param {Overlay} overlay */
function draw({ paths, isArea, color }) {
  // A hole may be written on the other side of the antimeridian.
  const rings = paths.map((path) => {
    const offset = near(path[0][0], paths[0][0][0]) - path[0][0];
    return path.map(([longitude, latitude]) => toLatLng({ latitude, longitude: longitude + offset }));
  });
  const style = { renderer, color, weight: isArea ? 2 : 4, interactive: false };
  return keepInView(isArea ? L.polygon(rings, style) : L.polyline(rings[0], style)).addTo(map);
}

/** @param {unknown} list */
export function addOverlays(list) {
  for (const [id, overlay] of checkedItems(list, FIELDS, check, shown, MOST_OVERLAYS)) {
    shown.get(id)?.remove();
    shown.set(id, draw(overlay));
  }
}

/** @param {unknown} ids */
export function removeOverlays(ids) {
  for (const id of checkedIds(ids)) {
    shown.get(id)?.remove();
    shown.delete(id);
  }
}
