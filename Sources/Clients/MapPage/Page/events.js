// The list of region events since the page was opened, newest first.

import { byId, row } from "./dom.js";
import { reveal } from "./editor.js";
import { health, observeFix } from "./fix.js";
import { dismiss, notify } from "./notices.js";
import { shapes } from "./regions.js";
import { on } from "./server.js";
import { isOpen } from "./tabs.js";

const MOST_ROWS = 200;
const NOTICE_SECONDS = 8;
/** @type {Record<string, string>} */
const VERBS = { enter: "Entered", exit: "Left", dwell: "Staying in" };

/** @type {string[]} An event that the disk was late to store comes twice. */
const keys = [];
/** @type {string | undefined} */
let blindness;
let listsBlindness = false;
/** @type {Map<string, string>} The regions that are degraded, and why. */
const degraded = new Map();

/**
 * @param {string} timestamp
 * @param {Parameters<typeof row>[0]} parts
 */
function add(timestamp, parts) {
  if (keys.includes(timestamp + parts.title)) return;
  keys.unshift(timestamp + parts.title);
  const list = byId("event-list");
  list.prepend(row({ ...parts, aside: new Date(timestamp).toLocaleTimeString() }));
  keys.splice(MOST_ROWS);
  list.children[MOST_ROWS]?.remove();
}

on("region", ({ event, identifier, timestamp, initial }) => {
  if (!(event in VERBS)) return;
  const title = `${initial ? "Inside" : VERBS[event]} ${identifier}`;
  add(timestamp, { title, tone: event === "exit" ? "outside" : "inside", onclick: () => reveal(identifier) });
  if (!isOpen("events") && !initial) notify("event", title, { seconds: NOTICE_SECONDS });
});

function showDegraded() {
  const [first] = degraded;
  if (!first) return dismiss("degraded");
  const subject = degraded.size > 1 ? `${first[0]} and ${degraded.size - 1} more are` : `${first[0]} is`;
  return notify("degraded", `${subject} not watched: ${first[1]}`, { isAlarm: true });
}

on("monitoring", ({ event, identifier = "", reason = "", timestamp }) => {
  if (event !== "degraded" && event !== "restored") return;
  const isDegraded = event === "degraded";
  if (isDegraded) degraded.set(identifier, reason);
  else degraded.delete(identifier);
  showDegraded();
  // A `restored` with a reason is that of a region that was removed.
  if (!isDegraded && reason) return;
  const title = `${identifier} is ${isDegraded ? "not watched" : "watched again"}`;
  const tone = isDegraded ? "danger" : "inside";
  add(timestamp, { title, subtitle: reason, tone, onclick: () => reveal(identifier) });
});

on("monitoring", ({ event, reason = "", timestamp }) => {
  if (event !== "blind" && event !== "resumed") return;
  const isBlind = event === "blind";
  blindness = isBlind ? reason : undefined;
  const title = isBlind ? "Regions are not watched" : "Regions are watched again";
  const tone = isBlind ? "danger" : "inside";
  if (isBlind ? shapes.size > 0 : listsBlindness) add(timestamp, { title, subtitle: reason, tone, onclick: () => {} });
  listsBlindness = isBlind && shapes.size > 0;
});

// The daemon greets a new subscriber with `blind` and each `degraded` that still stands.
on("connection", () => {
  blindness = undefined;
  degraded.clear();
  showDegraded();
});

on("error", ({ code, message }) => {
  if (code === "regionMonitoringFailure") notify("storage", message, { isAlarm: true, actions: [["OK", () => {}]] });
});

// A fix can be fresh and still too poor to decide on. Without a fresh one, an alarm is up already.
observeFix(() => {
  if (blindness !== undefined && shapes.size > 0 && health().isLive) {
    notify("blind", `Regions are not watched: ${blindness}`, { isAlarm: true });
  } else {
    dismiss("blind");
  }
});
