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

on("monitoring", ({ event, reason = "", timestamp }) => {
  const isBlind = event === "blind";
  blindness = isBlind ? reason : undefined;
  const title = isBlind ? "Regions are not watched" : "Regions are watched again";
  const tone = isBlind ? "danger" : "inside";
  if (isBlind ? shapes.size > 0 : listsBlindness) add(timestamp, { title, subtitle: reason, tone, onclick: () => {} });
  listsBlindness = isBlind && shapes.size > 0;
});

// The daemon greets a new subscriber with `blind` if it still is.
on("connection", () => (blindness = undefined));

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
