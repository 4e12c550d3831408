// The grips by which a region is moved and reshaped, with mouse, touch or arrow keys.

import { cornersOf, near, polygonsOf, shapeOf, toCoordinate, toPosition, travel } from "./geometry.js";
import { map } from "./map.js";
import { TARGET } from "./pinIcon.js";
import { inView } from "./position.js";

export const MOST_CORNERS = 200;
/** @type {Record<string, [number, number]>} In pixels. */
const NUDGES = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };

/**
 * @typedef {object} Grip
 * @property {string} kind
 * @property {string} title
 * @property {L.LatLng} at
 * @property {(to: L.LatLng) => Region} moved The region once the grip is there.
 * @property {() => Region} [without] The region once the grip is removed, if it can be.
 */

const group = L.layerGroup().addTo(map);

/** @param {Position} position */
const place = ([longitude, latitude]) => inView({ latitude, longitude });

/**
 * @param {L.LatLng} centre
 * @param {L.LatLng} rim
 */
export const radiusBetween = (centre, rim) => Math.max(1, Math.round(map.distance(centre, rim)));

/**
 * @param {CircleRegion} region
 * @returns {Grip[]}
 */
const circleGrips = (region) => [
  { kind: "move", title: "Move", at: inView(region), moved: (to) => ({ ...region, ...toCoordinate(to) }) },
  {
    kind: "resize",
    title: "Resize",
    at: place(travel(region, region.radius, 90)),
    moved: (to) => ({ ...region, radius: radiusBetween(inView(region), to) }),
  },
];

/**
 * @param {PolygonRegion} region
 * @returns {Grip[]}
 */
function polygonGrips(region) {
  const polygons = polygonsOf(region.geometry);
  /** @type {(change: (ring: Position[]) => Position[]) => Region} */
  const withRings = (change) => ({
    ...region,
    geometry: { type: "MultiPolygon", coordinates: polygons.map((rings) => rings.map(change)) },
  });
  const [northWest, southEast] = cornersOf(shapeOf(region));
  const middle = place([(northWest.lng + southEast.lng) / 2, (northWest.lat + southEast.lat) / 2]);
  /** @param {L.LatLng} to */
  const moved = ({ lng, lat }) =>
    withRings((ring) => ring.map(([x, y]) => toPosition({ lng: x + lng - middle.lng, lat: y + lat - middle.lat })));
  /** @type {Grip[]} */
  const grips = [{ kind: "move", title: "Move", at: middle, moved }];
  if (polygons.flat(2).length > MOST_CORNERS) return grips;

  for (const ring of polygons.flat()) {
    /** @type {(index: number, removed: number, ...added: Position[]) => Region} */
    const spliced = (index, removed, ...added) => {
      const corners = ring.slice(0, -1);
      corners.splice(index, removed, ...added);
      return withRings((other) => (other === ring ? [...corners, corners[0]] : other));
    };
    for (const [index, [x, y]] of ring.slice(0, -1).entries()) {
      const [nextX, nextY] = ring[index + 1];
      const without = ring.length > 4 ? () => spliced(index, 1) : undefined;
      const [at, halfway] = [place([x, y]), place([(x + near(nextX, x)) / 2, (y + nextY) / 2])];
      grips.push(
        { kind: "corner", title: "Corner", at, moved: (to) => spliced(index, 1, toPosition(to)), without },
        { kind: "insert", title: "New corner", at: halfway, moved: (to) => spliced(index + 1, 0, toPosition(to)) },
      );
    }
  }
  return grips;
}

export const hideHandles = () => group.clearLayers();

/**
 * @param {Region} region
 * @param {(draft: Region) => void} preview
 * @param {(changed: Region) => void} commit
 */
export function showHandles(region, preview, commit) {
  const focused = group.getLayers().findIndex((marker) => marker.getElement() === document.activeElement);
  hideHandles();
  for (const { kind, title, at, moved, without } of region.geometry ? polygonGrips(region) : circleGrips(region)) {
    const icon = L.divIcon({ className: `handle ${kind}`, iconSize: [TARGET, TARGET] });
    const marker = L.marker(at, { icon, title, draggable: true, zIndexOffset: kind === "insert" ? 2000 : 3000 });
    marker.on("drag", () => preview(moved(marker.getLatLng())));
    marker.on("dragend", () => commit(moved(marker.getLatLng())));
    marker.on("dblclick", () => without && commit(without()));
    // A listener keeps the click from reaching the map.
    marker.on("click", () => {});
    const node = marker.addTo(group).getElement();
    node.onkeydown = (event) => {
      if (event.key in NUDGES) {
        const pixel = map.latLngToContainerPoint(marker.getLatLng()).add(NUDGES[event.key]);
        marker.setLatLng(map.containerPointToLatLng(pixel));
        preview(moved(marker.getLatLng()));
      } else if (event.key === "Delete" && without) {
        commit(without());
      } else {
        return;
      }
      event.stopPropagation();
    };
    node.onkeyup = ({ key }) => key in NUDGES && commit(moved(marker.getLatLng()));
  }
  group.getLayers()[focused]?.getElement().focus({ preventScroll: true });
}
