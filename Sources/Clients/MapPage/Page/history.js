// A day of the daemon's history, with a slider to go through it.

import { frame, isInSight, setMode } from "./camera.js";
import { byId, element, field, setText } from "./dom.js";
import { toCoordinate } from "./geometry.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { historyPages } from "./server.js";
import { placeAt, stretchesOf, trackOf } from "./track.js";
import { coordinates, observeUnits, speed } from "./units.js";
import { keepInView } from "./worldCopies.js";

const NOTHING = "Nothing is recorded on this day. If the history is off, start it with: sudo locationctl history on";
const [day, slider] = [field("history-day"), field("history-slider")];
const line = L.polyline([], { className: "past", smoothFactor: 0.5, interactive: false }).addTo(map);
const tag = element("span", {});
const icon = L.divIcon({ className: "past-position", iconSize: [18, 18], html: element("div", {}, tag) });
const mark = L.marker({ lat: 0, lng: 0 }, { icon, interactive: false, keyboard: false, zIndexOffset: 900 });

/** @type {import("./track.js").TrackPoint[]} */
let track = [];
let latest = 0;

/** @param {number} time */
const clock = (time) => new Date(time).toLocaleTimeString();

function showMoment() {
  if (track.length === 0) return;
  const time = Math.min(slider.valueAsNumber * 1000, track[track.length - 1].time);
  const { point, speed: pace, gap } = placeAt(track, time);
  keepInView(mark.setLatLng(point)).addTo(map);
  tag.textContent = clock(gap?.[0] ?? time);
  setText("history-time", [clock(time), ...(pace === undefined ? [] : [speed(pace)])].join(" · "));
  slider.ariaValueText = clock(time);
  const none = gap && `Nothing is recorded from ${clock(gap[0])} to ${clock(gap[1])}.`;
  setText("history-note", none ?? coordinates(toCoordinate(point)));
}

/**
 * @param {Fix[]} fixes
 * @param {string} note For when there are none.
 */
function show(fixes, note) {
  track = trackOf(fixes);
  keepInView(line.setLatLngs(stretchesOf(track)));
  mark.remove();
  slider.hidden = track.length === 0;
  setText("history-time", "");
  setText("history-note", note);
  if (track.length === 0) return;
  slider.min = String(Math.floor(track[0].time / 1000));
  slider.value = slider.max = String(Math.ceil(track[track.length - 1].time / 1000));
  showMoment();
  frame(track.map(({ point }) => point));
}

/**
 * When a day begins in the browser's zone. Some days have 23 or 25 hours.
 * @param {number} later Days after the chosen one.
 */
function midnight(later) {
  const date = day.value ? new Date(`${day.value}T00:00`) : new Date();
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + later);
}

async function load() {
  const turn = ++latest;
  show([], day.value ? "Loading…" : "Choose a day.");
  if (!day.value) return;
  try {
    const period = { from: midnight(0).toISOString(), to: new Date(midnight(1).getTime() - 1).toISOString() };
    const fixes = [];
    for await (const page of historyPages(period)) {
      if (turn !== latest) return;
      fixes.push(...page);
      if (page.length > 0) setText("history-note", `Loading… ${clock(Date.parse(page[0].timestamp))}`);
    }
    show(fixes, NOTHING);
  } catch (error) {
    if (turn === latest) show([], `The history cannot be shown: ${reasonOf(error)}`);
  }
}

/** @param {number} days */
function step(days) {
  const date = midnight(days);
  day.valueAsNumber = Date.UTC(date.getFullYear(), date.getMonth(), date.getDate());
  load();
}

slider.oninput = () => {
  setMode("free");
  showMoment();
  if (!isInSight(mark.getLatLng())) map.setView(mark.getLatLng(), map.getZoom(), { animate: false });
};
day.onchange = load;
byId("history-earlier").onclick = () => step(-1);
byId("history-later").onclick = () => step(1);
byId("history-clear").onclick = () => ((day.value = ""), load());
byId("history").addEventListener("open", () => track.length > 0 || step(0));
observeUnits(showMoment);
