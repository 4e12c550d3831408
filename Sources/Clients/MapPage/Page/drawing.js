// Draws a new circle or polygon.

import { setMode } from "./camera.js";
import { byId, element, field, phone, setPressed } from "./dom.js";
import { deselect, select } from "./editor.js";
import { metres } from "./format.js";
import { toCoordinate, toPosition } from "./geometry.js";
import { radiusBetween } from "./handles.js";
import { map } from "./map.js";
import { dismiss, notify, reportFailure } from "./notices.js";
import { isTaken, save, shapes } from "./regions.js";
import { openTab } from "./tabs.js";

// In pixels. Points nearer than this are the same point.
const REACH = 12;
// In milliseconds. How long after drawing a double click still does not zoom.
const DOUBLE_CLICK_GUARD = 300;
const container = map.getContainer();
const sketch = L.layerGroup().addTo(map);
const style = { className: "sketch", interactive: false };

/** @typedef {"circle" | "polygon" | undefined} Tool */

/** @type {Tool} */
export let tool;
/** @type {L.LatLng[]} */
let points = [];

/** @type {(one: L.LatLng, other: L.LatLng) => boolean} */
const coincide = (one, other) => map.latLngToContainerPoint(one).distanceTo(map.latLngToContainerPoint(other)) < REACH;

/** @param {Tool} next */
export function setTool(next) {
  if (next) {
    setMode("free");
    deselect();
    map.closePopup();
    if (phone.matches) openTab();
    container.focus();
  } else if (!tool) {
    return;
  }
  tool = next;
  points = [];
  sketch.clearLayers();
  map.dragging[tool === "circle" ? "disable" : "enable"]();
  if (tool) map.doubleClickZoom.disable();
  // A double click that has finished a polygon must not zoom as well.
  else setTimeout(() => tool || map.doubleClickZoom.enable(), DOUBLE_CLICK_GUARD);
  container.classList.toggle("drawing", Boolean(tool));
  for (const name of ["circle", "polygon"]) setPressed(`draw-${name}`, name === tool);
  prompt();
}

function prompt() {
  const onClose = () => setTool(undefined);
  /** @type {(text: string, ...actions: Action[]) => void} */
  const say = (text, ...actions) => notify("drawing", text, { actions: [...actions, ["Cancel", onClose]], onClose });
  if (!tool) dismiss("drawing");
  else if (tool === "circle") say("Drag from the centre to the rim, or tap each.");
  else if (points.length < 3) say("Tap each corner.");
  else say("Tap a corner again to finish.", ["Finish", finishPolygon]);
}

/** @param {L.LatLng} cursor */
function drawSketch(cursor) {
  if (points.length === 0) return;
  sketch.clearLayers();
  if (tool === "circle") {
    const radius = radiusBetween(points[0], cursor);
    L.circle(points[0], { ...style, radius }).addTo(sketch);
    L.tooltip({ direction: "top" }).setLatLng(points[0]).setContent(element("span", {}, metres(radius))).addTo(sketch);
  } else {
    L.polygon([...points, cursor], style).addTo(sketch);
  }
  const dot = { ...style, radius: 4, fillOpacity: 1, stroke: false };
  for (const point of points) L.circleMarker(point, dot).addTo(sketch);
}

/** @param {Omit<CircleRegion, "identifier"> | Omit<PolygonRegion, "identifier">} outline */
async function finish(outline) {
  setTool(undefined);
  try {
    let number = 1;
    while (shapes.has(`Region ${number}`) || (await isTaken(`Region ${number}`))) number++;
    await save({ identifier: `Region ${number}`, ...outline });
    select(`Region ${number}`);
    // On a phone this would bring up a keyboard over the new region.
    if (matchMedia("(pointer: coarse)").matches) return;
    field("region-name").focus();
    field("region-name").select();
  } catch (error) {
    reportFailure("Not added")(error);
  }
}

function finishPolygon() {
  finish({ geometry: { type: "Polygon", coordinates: [[...points, points[0]].map(toPosition)] } });
}

/** @param {L.LatLng} point */
export function addPoint(point) {
  if (points.some((other) => coincide(other, point))) {
    if (points.length >= 3) finishPolygon();
  } else if (tool === "circle" && points.length > 0) {
    finish({ ...toCoordinate(points[0]), radius: radiusBetween(points[0], point) });
  } else {
    points.push(point);
    drawSketch(point);
    prompt();
  }
}

// A circle starts on pressing and ends on releasing elsewhere, which serves for one drag and for two taps.
let endedCircle = false;
container.addEventListener("pointerdown", (event) => {
  endedCircle = false;
  if (tool !== "circle" || event.button !== 0 || !event.isPrimary) return;
  container.setPointerCapture(event.pointerId);
  if (points.length === 0) addPoint(map.mouseEventToLatLng(event));
});
container.addEventListener("pointerup", (event) => {
  if (tool !== "circle" || event.button !== 0 || !event.isPrimary) return;
  endedCircle = true;
  addPoint(map.mouseEventToLatLng(event));
});
container.addEventListener("click", (event) => endedCircle && event.stopImmediatePropagation(), true);
container.addEventListener("pointermove", (event) => drawSketch(map.mouseEventToLatLng(event)));
map.on("move", () => container.matches(":focus-visible") && drawSketch(map.getCenter()));
map.on("modechange", () => setTool(undefined));

byId("draw-circle").onclick = () => setTool(tool === "circle" ? undefined : "circle");
byId("draw-polygon").onclick = () => setTool(tool === "polygon" ? undefined : "polygon");
