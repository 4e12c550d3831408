// The position in figures, and the alarm when it cannot be believed.

import { alarms } from "./alarms.js";
import { anchor } from "./anchorState.js";
import { byId, setFigure, setText } from "./dom.js";
import { age, fix, health, observeFix } from "./fix.js";
import { coordinates, direction, duration, metres } from "./format.js";
import { dismiss, notify } from "./notices.js";
import { recall, remember } from "./preferences.js";

/** @type {[string, number][]} */
const SPEED_UNITS = [["km/h", 3.6], ["kn", 3600 / 1852], ["mph", 3600 / 1609.344], ["m/s", 1]];
let unit = Math.max(0, SPEED_UNITS.findIndex(([name]) => name === recall("speed")));

/** What is wrong although the fix is fresh. */
function concern() {
  if (anchor()?.state === "outside") return "Dragging";
  if (alarms.length > 0) return "Alarm";
  return anchor()?.blindness && "Not watched";
}

function update() {
  const { label: fixLabel, isLive, reason } = health();
  const warning = isLive ? concern() : undefined;
  const label = warning ?? fixLabel;
  setText("health", label);
  byId("health").dataset.tone = warning || reason ? "danger" : isLive ? "inside" : "unknown";
  document.body.classList.toggle("stale", !isLive);
  document.title = isLive && !warning ? "locationd" : `${label} – locationd`;
  if (reason) notify("health", reason, { isAlarm: true });
  else dismiss("health");
  if (!fix) return;

  const [name, factor] = SPEED_UNITS[unit];
  setText("coordinates", coordinates(fix));
  setFigure("speed", fix.speed, (speed) => `${(speed * factor).toFixed(speed * factor < 99.95 ? 1 : 0)} ${name}`);
  setFigure("course", fix.course, direction);
  setFigure("altitude", fix.altitude, (altitude) => `${Math.round(altitude)} m`);
  setFigure("accuracy", fix.horizontalAccuracy, (bound) =>
    bound < 0.95 ? `±${Math.round(bound * 100)} cm` : `±${metres(bound)}`,
  );
  setFigure("age", age(), (seconds) => duration(seconds).split(" ", 2).join(" "));
}

byId("speed").onclick = () => {
  unit = (unit + 1) % SPEED_UNITS.length;
  remember("speed", SPEED_UNITS[unit][0]);
  update();
};
observeFix(update);
