// The position in figures, and a word on whether all is well.

import { alarms } from "./alarms.js";
import { anchor } from "./anchorState.js";
import { byId, setFigure, setText } from "./dom.js";
import { age, fix, health, observeFix } from "./fix.js";
import { direction, duration, metres } from "./format.js";
import { changeNotation, changeSpeedUnit, coordinates, observeUnits, speed } from "./units.js";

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
  document.title = isLive && !warning ? "locationd" : `${label} – locationd`;
  if (!fix) return;

  setText("coordinates", coordinates(fix));
  setFigure("speed", fix.speed, speed);
  setFigure("course", fix.course, direction);
  setFigure("altitude", fix.altitude, (altitude) => `${Math.round(altitude)} m`);
  setFigure("accuracy", fix.horizontalAccuracy, (bound) =>
    bound < 0.95 ? `±${Math.round(bound * 100)} cm` : `±${metres(bound)}`,
  );
  setFigure("age", age(), (seconds) => duration(seconds).split(" ", 2).join(" "));
}

byId("speed").onclick = changeSpeedUnit;
byId("coordinates").onclick = changeNotation;
observeUnits(update);
observeFix(update);
