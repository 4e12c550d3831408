// Where the boat has been since the anchor was dropped, from the daemon's history.

import { anchor } from "./anchorState.js";
import { fix as latest } from "./fix.js";
import { toLatLng } from "./geometry.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { inView } from "./position.js";
import { observeRegions } from "./regions.js";
import { historyPages } from "./server.js";

// In milliseconds. Fixes further apart than the gap are not joined by a line.
const POLL_PERIOD = 3000;
const LONGEST_GAP = 60000;
// In points.
const MOST_POINTS = 20000;
// In metres. Shorter steps are left out, and a long stay makes this longer.
const SHORTEST_STEP = 1;
// A fix that is further from the last than these metres and metres a second allow is a wild one.
const [SPARE_DISTANCE, SPARE_SPEED] = [50, 15];

const line = L.polyline([], { className: "swing", smoothFactor: 0.5, interactive: false }).addTo(map);

const empty = () => ({
  /** @type {L.LatLng[][]} */
  stretches: [],
  step: SHORTEST_STEP,
  /** @type {Fix | undefined} */
  last: undefined,
  /** @type {number | undefined} Metres from the anchor. */
  furthest: undefined,
  /** @type {string | undefined} */
  trouble: undefined,
});

export let swing = empty();
let place = "";
let timer = 0;

/**
 * @param {L.LatLng[]} stretch
 * @param {L.LatLng} point
 */
function extend(stretch, point) {
  if (stretch.length === 0 || map.distance(stretch[stretch.length - 1], point) >= swing.step) stretch.push(point);
  return stretch;
}

/** @param {Fix[]} fixes */
function add(fixes) {
  const centre = anchor();
  for (const fix of fixes) {
    const gap = swing.last ? Date.parse(fix.timestamp) - Date.parse(swing.last.timestamp) : Infinity;
    const reach = SPARE_DISTANCE + ((SPARE_SPEED + (fix.speed ?? 0)) * gap) / 1000;
    if (swing.last && map.distance(toLatLng(swing.last), toLatLng(fix)) > reach) continue;
    if (gap > LONGEST_GAP) swing.stretches.push([]);
    swing.last = fix;
    extend(swing.stretches[swing.stretches.length - 1], inView(fix));
    if (centre?.radius) swing.furthest = Math.max(swing.furthest ?? 0, map.distance(toLatLng(centre), toLatLng(fix)));
  }
  if (swing.stretches.reduce((sum, { length }) => sum + length - 1, 0) > MOST_POINTS) {
    swing.step *= 2;
    swing.stretches = swing.stretches.map((stretch) => stretch.reduce(extend, []));
  }
  line.setLatLngs(swing.stretches);
}

async function load() {
  // Fixes with a date that was wrong for a while lie ahead of all that come now.
  const to = latest?.timestamp;
  if (to && swing.last && swing.last.timestamp > to) swing = empty();
  const [mine, region] = [swing, anchor()];
  if (!region?.alarm) return;
  try {
    for await (const fixes of historyPages({ identifier: region.identifier, from: swing.last?.timestamp, to })) {
      if (mine !== swing) return;
      add(fixes);
    }
    mine.trouble = undefined;
  } catch (error) {
    mine.trouble = reasonOf(error);
  }
  if (mine === swing) timer = setTimeout(load, POLL_PERIOD);
}

// Only the daemon knows whether an anchor in another place was moved or dropped anew.
observeRegions(() => {
  const region = anchor();
  const now = JSON.stringify([region?.latitude, region?.longitude, region?.alarm]);
  if (now === place) return;
  place = now;
  swing = empty();
  line.setLatLngs([]);
  clearTimeout(timer);
  load();
});
