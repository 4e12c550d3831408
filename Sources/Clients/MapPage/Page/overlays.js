// The circles, lines and areas of an embedding page.

import { checkedCoordinate, checkedIds, checkedItems, checkedNumber, optionalColour } from "./checks.js";
import { near, toLatLng, travel, unwrap } from "./geometry.js";
import { map } from "./map.js";

const MOST_OVERLAYS = 2000;
const USUAL_COLOUR = "#e8590c";
// In metres.
const LARGEST_RADIUS = 1e6;
// In degrees, between the corners of a circle.
const RIM_STEP = 2;
const renderer = L.canvas({ pane: "files" });

/** @typedef {{paths: Position[][], isArea: boolean, color: string}} Overlay */

/** @type {Map<string, {overlay: Overlay, layer: L.Polyline, shift: number}>} */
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

/**
 * Degrees to the copy of the world that is in view.
 * @param {Position[]} path
 */
const shiftOf = ([[longitude]]) => near(longitude, map.getCenter().lng) - longitude;

/**
 * @param {string} id
 * @param {Overlay} overlay
 */
function draw(id, overlay) {
  const { paths, isArea, color } = overlay;
  const shift = shiftOf(paths[0]);
  // A hole may be written on the other side of the antimeridian.
  const rings = paths.map((path) => {
    const offset = shift + near(path[0][0], paths[0][0][0]) - path[0][0];
    return path.map(([longitude, latitude]) => toLatLng({ latitude, longitude: longitude + offset }));
  });
  const style = { renderer, color, interactive: false };
  const layer = isArea ? L.polygon(rings, { ...style, weight: 2 }) : L.polyline(rings[0], { ...style, weight: 4 });
  shown.get(id)?.layer.remove();
  shown.set(id, { overlay, layer: layer.addTo(map), shift });
}

/** @param {unknown} list */
export function addOverlays(list) {
  for (const [id, overlay] of checkedItems(list, check, shown, MOST_OVERLAYS)) draw(id, overlay);
}

/** @param {unknown} ids */
export function removeOverlays(ids) {
  for (const id of checkedIds(ids)) {
    shown.get(id)?.layer.remove();
    shown.delete(id);
  }
}

map.on("moveend", () => {
  for (const [id, { overlay, shift }] of shown) if (shiftOf(overlay.paths[0]) !== shift) draw(id, overlay);
});
