// A route with its steps and time.

import { credit } from "./attribution.js";
import { frame } from "./camera.js";
import { byId, element, field, row, setPressed, setText } from "./dom.js";
import { direction, duration, metres } from "./format.js";
import { toLatLng, unwrap } from "./geometry.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { ask } from "./server.js";
import { openTab } from "./tabs.js";
import { keepInView } from "./worldCopies.js";

/** @typedef {Coordinate & {title: string}} Stop */

const MODES = ["driving", "walking", "cycling", "transit", "direct"];
const STEP_ZOOM = 18;
// In seconds. For the fix at which a route starts.
const START_FIX = { maximumAge: 10, timeout: 3 };
const drawn = L.layerGroup().addTo(map);

/** @type {{start?: Stop, end?: Stop}} Without a start, the route starts at the position. */
let stops = {};
let mode = MODES[0];
let latest = 0;

/** @param {Coordinate} point */
const bare = ({ latitude, longitude }) => ({ latitude, longitude });

/** @param {string} note */
function reset(note) {
  drawn.clearLayers();
  credit("route", []);
  byId("route-steps").replaceChildren();
  setText("route-summary", "");
  setText("route-note", note);
  for (const other of MODES) setPressed(`mode-${other}`, other === mode);
  byId("route-leaving").hidden = mode !== "transit";
}

/** @param {Route} route */
function summary({ bearing, distance, expectedTravelTime, steps }) {
  if (bearing !== undefined) return `${metres(distance)} · ${direction(bearing)}`;
  const lines = steps.flatMap(({ transit }) => (transit?.line ? `line ${transit.line}` : []));
  return [duration(expectedTravelTime), metres(distance), ...lines].join(" · ");
}

/** @param {Route} route */
function draw(route) {
  const path = unwrap(route.geometry.coordinates).map(([lng, lat]) => ({ lat, lng }));
  for (const className of ["route-casing", "route"]) L.polyline(path, { className, interactive: false }).addTo(drawn);
  const ring = { className: "route", radius: 6, fillColor: "#fff", fillOpacity: 1, interactive: false };
  for (const end of [path[0], path[path.length - 1]]) L.circleMarker(end, ring).addTo(drawn);
  for (const stop of route.steps.flatMap(({ transit }) => transit?.stops ?? [])) {
    const marker = L.circleMarker(toLatLng(stop), { ...ring, className: "route stop", radius: 4, interactive: true });
    marker.bindTooltip(element("span", {}, stop.name)).addTo(drawn);
  }
  drawn.getLayers().forEach(keepInView);
  setText("route-summary", summary(route));
  const steps = route.steps.map(({ instruction, distance, transit, ...point }) =>
    row({
      title: instruction,
      subtitle: transit?.stops.map(({ name }) => name).join(" › "),
      aside: distance ? metres(distance) : "",
      onclick: () => frame([toLatLng(point)], STEP_ZOOM),
    }),
  );
  byId("route-steps").replaceChildren(...steps);
  credit("route", [route.attribution]);
  frame(path);
}

/**
 * @param {Coordinate} from
 * @param {Coordinate} to
 * @param {string} way
 * @returns {Promise<Route | undefined>}
 */
async function find(from, to, way) {
  const leaving = way === "transit" && field("route-departure").value;
  const departure = leaving ? new Date(leaving).toISOString() : undefined;
  return (await ask("places", { op: "directions", from: bare(from), to: bare(to), mode: way, departure })).routes[0];
}

/**
 * A line that is drawn unasked could be taken for a road, so the direct one is only offered.
 * @param {string} note
 * @param {Route | undefined} direct
 */
function offer(note, direct) {
  reset(note);
  const onclick = () => choose("direct");
  if (direct) byId("route-steps").append(row({ title: "Show the direct line", aside: summary(direct), onclick }));
}

async function update() {
  const turn = ++latest;
  const { start, end } = stops;
  if (!end) {
    reset(`${start ? `From ${start.title}. ` : ""}Choose a pin or a point on the map, and then Directions.`);
    return;
  }
  reset("Finding the way…");
  try {
    const from = start ?? (await ask("locationd", { op: "getLocation", ...START_FIX })).location;
    let note = mode === "transit" ? "Nothing runs then, or walking is quicker." : "No road joins these two places.";
    const route = await find(from, end, mode).catch((error) => void (note = `No directions: ${reasonOf(error)}`));
    const direct = route ? undefined : await find(from, end, "direct");
    if (turn !== latest) return;
    offer(route ? `From ${start?.title ?? "here"} to ${end.title}` : note, direct);
    if (route) draw(route);
  } catch (error) {
    if (turn === latest) reset(`No directions: ${reasonOf(error)}`);
  }
}

/** @param {typeof stops} next */
function plan(next) {
  stops = next;
  openTab("route");
  update();
}

/**
 * @param {typeof stops} next
 * @param {string} way
 */
export function planRoute(next, way) {
  mode = way;
  map.closePopup();
  plan(next);
}

/** @param {Stop} end */
export const routeTo = (end) => plan({ ...stops, end });

/** @param {Stop} start */
export const routeFrom = (start) => plan({ ...stops, start });

/** @param {string} next */
function choose(next) {
  mode = next;
  update();
}

for (const name of MODES) byId(`mode-${name}`).onclick = () => choose(name);
byId("route-departure").onchange = update;
byId("route-clear").onclick = () => plan({});
update();
