// Notices for as long as regions are not watched.

import { health, observeFix } from "./fix.js";
import { dismiss, notify } from "./notices.js";
import { shapes } from "./regions.js";
import { on } from "./server.js";

/** @type {NoticeOptions} */
const WARNING = { isAlarm: true, isStanding: true, cure: "Give the antenna a clear view of the sky." };

/** @type {string | undefined} */
let blindness;
/** @type {Map<string, string>} The regions that are degraded, and why. */
const degraded = new Map();

function showDegraded() {
  const [first] = degraded;
  if (!first) return dismiss("degraded");
  const subject = degraded.size > 1 ? `${first[0]} and ${degraded.size - 1} more are` : `${first[0]} is`;
  const cure = "Give the antenna a clear view of the sky, or make the region ask for less accuracy.";
  return notify("degraded", `${subject} not watched: ${first[1]}`, { ...WARNING, cure });
}

on("monitoring", ({ event, identifier = "", reason = "" }) => {
  if (event === "blind" || event === "resumed") blindness = event === "blind" ? reason : undefined;
  else if (event === "degraded") degraded.set(identifier, reason);
  else if (event === "restored") degraded.delete(identifier);
  showDegraded();
});

// The daemon greets a new subscriber with `blind` and each `degraded` that still stands.
on("connection", () => {
  blindness = undefined;
  degraded.clear();
  showDegraded();
});

on("error", ({ code, message }) => {
  if (code === "regionMonitoringFailure") notify("storage", message, { isAlarm: true });
});

// A fix can be fresh and still too poor to decide on. Without a fresh one, an alarm is up already.
observeFix(() => {
  if (blindness !== undefined && shapes.size > 0 && health().isLive) {
    notify("blind", `Regions are not watched: ${blindness}`, WARNING);
  } else {
    dismiss("blind");
  }
});
