// The dot with its accuracy circle and heading cone, and the trail behind it.

import { element } from "./dom.js";
import { fix, heading, observeFix } from "./fix.js";
import { near } from "./geometry.js";
import { map } from "./map.js";
import { on } from "./server.js";

// In points.
const LONGEST_TRAIL = 5000;
// In metres. Shorter steps are left out, or the jitter of a receiver at rest would fill the trail.
const SHORTEST_STEP = 1;
// In milliseconds. Fixes further apart are not joined by a line.
const LONGEST_GAP = 30000;

const origin = { lat: 0, lng: 0 };
const cone = element("i", { id: "cone" });
const icon = L.divIcon({ className: "position", iconSize: [22, 22], html: element("div", {}, cone, element("b", {})) });
const dot = L.marker(origin, { icon, interactive: false, keyboard: false, zIndexOffset: 1000 });
const circle = L.circle(origin, { radius: 0, className: "accuracy", interactive: false });
const trail = L.polyline([], { className: "trail", smoothFactor: 0.5, interactive: false }).addTo(map);

/** @type {L.LatLng[][]} */
const stretches = [];
let lastTime = NaN;

/**
 * The map repeats to the east and west, and this is on the copy in view.
 * @param {Coordinate} point
 */
export const inView = (point) => ({ lat: point.latitude, lng: near(point.longitude, map.getCenter().lng) });

on("location", (location) => {
  const point = inView(location);
  dot.setLatLng(point).addTo(map);
  circle.setLatLng(point).setRadius(location.horizontalAccuracy ?? 0).addTo(map);

  const gap = Date.parse(location.timestamp) - lastTime;
  lastTime = Date.parse(location.timestamp);
  const stretch = stretches[stretches.length - 1];
  const last = stretch?.[stretch.length - 1];
  if (!(gap >= 0 && gap <= LONGEST_GAP) || Math.abs(last.lng - point.lng) > 180) stretches.push([point]);
  else if (map.distance(last, point) >= SHORTEST_STEP) stretch.push(point);
  else return;
  if (stretches.reduce((sum, { length }) => sum + length, 0) > LONGEST_TRAIL) stretches[0].shift();
  if (stretches[0].length === 0) stretches.shift();
  trail.setLatLngs(stretches);
});

map.on("moveend", () => {
  if (fix && inView(fix).lng !== dot.getLatLng().lng) for (const layer of [dot, circle]) layer.setLatLng(inView(fix));
});

observeFix(() => {
  const direction = heading();
  cone.hidden = direction === undefined;
  cone.style.rotate = `${direction ?? 0}deg`;
});
