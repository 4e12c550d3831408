// Where the map looks: free, following, or following with the heading up.

import { byId, setPressed } from "./dom.js";
import { fix, heading, observeFix } from "./fix.js";
import { gathered, metresPerPixel } from "./geometry.js";
import { map } from "./map.js";
import { inView } from "./position.js";

const STREET_ZOOM = 17;
const TOWN_ZOOM = 12;
// Starting to follow from a wider view than this also zooms in.
const WIDE_ZOOM = 10;
// In metres. A worse fix is shown at TOWN_ZOOM.
const COARSE_ACCURACY = 500;
// In pixels: how far the fix moves before the map follows, and the pointer before a tap becomes a drag.
const LEAST_PAN = 1.5;
const LONGEST_TAP = 8;
// In pixels, across and down. A small map has less.
const FRAME_PADDING = [60, 70];
// In pixels. Nearer to the edge of the map, a point is about to be lost from view.
const EDGE = 56;
const stage = byId("stage");
const container = map.getContainer();

/** @type {Mode} */
export let mode = "free";
/** Degrees by which the map is turned, clockwise. */
export let turn = 0;
let isZooming = false;
let needsZoom = false;

/** @param {number} degrees */
function setTurn(degrees) {
  const hasTurned = degrees !== turn;
  turn = degrees;
  stage.style.setProperty("--turn", `${degrees}deg`);
  if (hasTurned) map.fire("turn");
}

function follow() {
  if (mode === "heading") setTurn(-(heading() ?? -turn));
  if (mode === "free" || !fix || isZooming) return;
  const zoom = needsZoom ? ((fix.horizontalAccuracy ?? 0) > COARSE_ACCURACY ? TOWN_ZOOM : STREET_ZOOM) : map.getZoom();
  const offset = map.latLngToContainerPoint(inView(fix)).distanceTo(map.getSize().divideBy(2));
  if (needsZoom || offset >= LEAST_PAN) map.setView(inView(fix), zoom, { animate: false });
  needsZoom = false;
}

/** @param {Mode} next */
export function setMode(next) {
  if (next === mode) return;
  needsZoom = mode === "free" && next !== "free" && map.getZoom() < WIDE_ZOOM;
  if ((mode === "heading") !== (next === "heading")) {
    // A callout would turn with the map.
    map.closePopup();
    // Leaflet knows nothing of the rotation, and would drag the wrong way.
    map.dragging[next === "heading" ? "disable" : "enable"]();
    container.classList.toggle("turned", next === "heading");
    map.invalidateSize();
    setTurn(0);
  }
  mode = next;
  const around = mode === "free" || "center";
  Object.assign(map.options, { scrollWheelZoom: around, doubleClickZoom: around, touchZoom: around });
  setPressed("follow", mode !== "free");
  setPressed("compass", mode === "heading");
  map.fire("modechange");
  follow();
}

/**
 * Leaflet ignores a new view while it zooms.
 * @returns {Promise<unknown>}
 */
export const whenStill = () => new Promise((done) => (isZooming ? map.once("zoomend", done) : done(undefined)));

/**
 * @param {L.LatLng[]} points
 * @param {number} maxZoom
 * @returns {void}
 */
export function frame(points, maxZoom = STREET_ZOOM) {
  if (points.length === 0) return;
  if (isZooming) return void whenStill().then(() => frame(points, maxZoom));
  setMode("free");
  // A panel may just have opened.
  map.invalidateSize();
  const padding = FRAME_PADDING.map((most) => Math.min(most, halfView() / 2));
  map.fitBounds(L.latLngBounds(gathered(points)), { padding, maxZoom, animate: false });
}

const halfView = () => Math.min(stage.clientWidth, stage.clientHeight) / 2;

/** Metres from the middle to the nearest edge. */
export const viewRadius = () => halfView() * metresPerPixel(map.getCenter().lat, map.getZoom());

/**
 * Goes as close as still shows all of it.
 * @param {L.LatLng} centre
 * @param {number} radius
 */
export function showCircle(centre, radius) {
  // The allowance keeps the zoom for the radius that viewRadius gave.
  const zoom = Math.floor(Math.log2((halfView() * metresPerPixel(centre.lat, 0)) / radius) + 1e-3);
  setMode("free");
  map.setView(centre, Math.min(Math.max(zoom, map.getMinZoom()), map.getMaxZoom()), { animate: false });
}

/**
 * Where a point is in the window, however the map is turned.
 * @param {L.LatLng} point
 */
export function toScreen(point) {
  const [box, { x, y }] = [container.getBoundingClientRect(), map.latLngToContainerPoint(point)];
  const offset = new DOMPoint(x - container.clientWidth / 2, y - container.clientHeight / 2);
  const turned = new DOMMatrix().rotate(turn).transformPoint(offset);
  return { x: turned.x + box.left + box.width / 2, y: turned.y + box.top + box.height / 2 };
}

/** @param {L.LatLng} point */
export function isInSight(point) {
  const [{ x, y }, size] = [map.latLngToContainerPoint(point), map.getSize()];
  return Math.min(x, y, size.x - x, size.y - y) >= EDGE;
}

map.mouseEventToContainerPoint = ({ clientX, clientY }) => {
  const box = container.getBoundingClientRect();
  const offset = new DOMPoint(clientX - box.left - box.width / 2, clientY - box.top - box.height / 2);
  const { x, y } = new DOMMatrix().rotate(-turn).transformPoint(offset);
  return L.point(x + container.clientWidth / 2, y + container.clientHeight / 2);
};

let pressed = L.point(0, 0);
let hasSecondFinger = false;
/** Whether the pointer has travelled since it was last pressed. */
export let isDrag = false;
container.addEventListener("pointerdown", ({ clientX, clientY, isPrimary }) => {
  pressed = L.point(clientX, clientY);
  hasSecondFinger = !isPrimary;
  isDrag = false;
}, true);
container.addEventListener("pointermove", ({ clientX, clientY, buttons }) => {
  if (!buttons || hasSecondFinger || pressed.distanceTo(L.point(clientX, clientY)) <= LONGEST_TAP) return;
  isDrag = true;
  if (mode === "heading") setMode("free");
});
container.addEventListener("keydown", ({ key }) => key.startsWith("Arrow") && setMode("free"));
map.on("dragstart boxzoomstart popupopen", () => setMode("free"));
map.on("zoomstart", () => (isZooming = true));
map.on("zoomend", () => (isZooming = false));

new ResizeObserver(() => {
  stage.style.setProperty("--diagonal", `${Math.ceil(Math.hypot(stage.clientWidth, stage.clientHeight))}px`);
  map.invalidateSize();
}).observe(stage);

byId("follow").onclick = () => setMode(mode === "free" ? "follow" : "free");
byId("compass").onclick = () => setMode(mode === "heading" ? "follow" : "heading");
setTurn(0);
observeFix(follow);
