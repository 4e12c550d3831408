// The last events of regions and alarms, newest first: the journal's, and then those that come.

import { byId, row, setText } from "./dom.js";
import { reveal } from "./editor.js";
import { alarmTitle } from "./format.js";
import { notify, reasonOf } from "./notices.js";
import { shapes } from "./regions.js";
import { ask, on } from "./server.js";
import { isOpen } from "./tabs.js";

const MOST_ROWS = 200;
const NOTICE_SECONDS = 8;
/** @type {Record<string, string>} */
const VERBS = { enter: "Entered", exit: "Left", dwell: "Staying in" };

/** @type {Map<string, HTMLElement>} Oldest first. An event may come both live and from the journal. */
let rows = new Map();

/**
 * @param {JournalEvent} message
 * @returns {{title: string, tone: string, subtitle?: string} | undefined}
 */
function wordsFor({ type, event, identifier = "", cause = "", reason, initial }) {
  if (type === "region" && event in VERBS) {
    const verb = initial ? "Inside" : VERBS[event];
    return { title: `${verb} ${identifier}`, tone: event === "exit" ? "outside" : "inside" };
  }
  /** @type {Record<string, [string, string] | undefined>} */
  const words = {
    raised: [`Alarm: ${alarmTitle({ identifier, cause })}`, "danger"],
    acknowledged: [`Alarm of ${identifier} acknowledged`, "unknown"],
    cleared: [`Alarm of ${identifier} is over`, "inside"],
    blind: ["Regions are not watched", "danger"],
    resumed: ["Regions are watched again", "inside"],
    degraded: [`${identifier} is not watched`, "danger"],
    // With a reason, it is that of a region that was removed.
    restored: reason ? undefined : [`${identifier} is watched again`, "inside"],
  };
  const [title, tone = ""] = words[event] ?? [];
  return title ? { title, tone, subtitle: tone === "danger" ? reason : undefined } : undefined;
}

/** @param {string} timestamp */
function timeOf(timestamp) {
  const time = new Date(timestamp);
  const isToday = time.toDateString() === new Date().toDateString();
  const day = isToday ? "" : `${time.toLocaleDateString([], { month: "short", day: "numeric" })}, `;
  return day + time.toLocaleTimeString();
}

/** @param {JournalEvent} message */
function add(message) {
  const { type, event, identifier = "", timestamp } = message;
  const [words, key] = [wordsFor(message), JSON.stringify([type, event, identifier, timestamp])];
  if (!words || rows.has(key)) return undefined;
  rows.set(key, row({ ...words, aside: timeOf(timestamp), onclick: () => reveal(identifier) }));
  return words;
}

function show() {
  rows = new Map([...rows].slice(-MOST_ROWS));
  const [list, nodes] = [byId("event-list"), [...rows.values()].reverse()];
  // Leaving the others alone keeps the focus, and a screen reader quiet.
  if (nodes[1] === list.children[0] && nodes[0]) list.prepend(nodes[0]);
  else list.replaceChildren(...nodes);
  list.children[MOST_ROWS]?.remove();
}

async function loadJournal() {
  const before = new Set(rows.keys());
  /** @type {JournalEvent[]} */
  const stored = await ask("journal");
  const meanwhile = [...rows].filter(([key]) => !before.has(key));
  rows = new Map();
  stored.forEach(add);
  rows = new Map([...rows, ...meanwhile]);
  show();
}

on("region", (message) => {
  const words = add(message);
  if (!words) return;
  show();
  if (!isOpen("events") && !message.initial) notify("event", words.title, { seconds: NOTICE_SECONDS });
});
// The greeting of a new subscriber has no sequence, and the journal has what it repeats.
on("alarm", (message) => (message.sequence || message.durable === false) && add(message) && show());
on("monitoring", (message) => (message.sequence || shapes.size > 0) && add(message) && show());

on("connection", async ({ event }) => {
  if (event !== "connected") return;
  const trouble = await loadJournal().then(() => "", reasonOf);
  setText("event-note", trouble && `Earlier events cannot be shown: ${trouble}`);
});
