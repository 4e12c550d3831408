// A route with its steps and time.

import { credit } from "./attribution.js";
import { frame } from "./camera.js";
import { byId, row, setPressed, setText } from "./dom.js";
import { duration, metres } from "./format.js";
import { toLatLng, unwrap } from "./geometry.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { ask } from "./server.js";
import { openTab } from "./tabs.js";

/** @typedef {Coordinate & {title: string}} Stop */

const MODES = ["driving", "walking", "cycling"];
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
}

/** @param {Route} route */
function draw(route) {
  const path = unwrap(route.geometry.coordinates).map(([lng, lat]) => ({ lat, lng }));
  for (const className of ["route-casing", "route"]) L.polyline(path, { className, interactive: false }).addTo(drawn);
  const ring = { className: "route", radius: 6, fillColor: "#fff", fillOpacity: 1, interactive: false };
  for (const end of [path[0], path[path.length - 1]]) L.circleMarker(end, ring).addTo(drawn);
  setText("route-summary", `${duration(route.expectedTravelTime)} · ${metres(route.distance)}`);
  const steps = route.steps.map(({ instruction, distance, ...point }) =>
    row({
      title: instruction,
      aside: distance ? metres(distance) : "",
      onclick: () => frame([toLatLng(point)], STEP_ZOOM),
    }),
  );
  byId("route-steps").replaceChildren(...steps);
  credit("route", [route.attribution]);
  map.invalidateSize();
  frame(path);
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
    /** @type {{routes: Route[]}} */
    const { routes: [route] } = await ask("places", { op: "directions", from: bare(from), to: bare(end), mode });
    if (turn !== latest) return;
    reset(route ? `From ${start?.title ?? "here"} to ${end.title}` : "No road joins these two places.");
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

/** @param {Stop} end */
export const routeTo = (end) => plan({ ...stops, end });

/** @param {Stop} start */
export const routeFrom = (start) => plan({ ...stops, start });

for (const name of MODES) {
  byId(`mode-${name}`).onclick = () => {
    mode = name;
    update();
  };
}
byId("route-clear").onclick = () => plan({});
update();
