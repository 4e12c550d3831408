// The alarms that stand, and whether the page is still in touch with them.

import { reasonOf } from "./notices.js";
import { recall, remember } from "./preferences.js";
import { hasListed, observeRegions, shapes } from "./regions.js";
import { ask, on } from "./server.js";

// In milliseconds. Asking shows that the whole way to the daemon works, which a quiet stream does not.
const POLL_PERIOD = 2000;
const ANSWER_TIME = 4000;
// A restart of either program, or a hiccup of the Wi-Fi, is over sooner.
const LOSS_DELAY = 5000;
// As the daemon does by default.
const LOSS_SNOOZE = 300000;
// So many losses of the daemon in this time mean that it keeps crashing, until it has stayed for a while.
const CRASH_LOOP = { losses: 3, within: 45000, stay: 15000 };
// Cookies are shared among ports.
const WATCH_MEMORY = `watching-${location.port}`;

/** @type {Alarm[]} */
export let alarms = [];
/** @type {{since: number, reason: string} | undefined} */
let failure;
/** @type {number[]} */
let daemonLosses = [];
let isDaemonThere = false;
let silencedUntil = 0;
let timer = 0;
let lastRequest = 0;
/** @type {(() => void)[]} */
const observers = [];

/** @param {() => void} observer */
export const observeAlarms = (observer) => observers.push(observer);

async function poll() {
  clearTimeout(timer);
  const [request, start] = [++lastRequest, performance.now()];
  /** @type {{alarms?: Alarm[], reason?: string}} */
  const answer = await ask("locationd", { op: "listAlarms" }, ANSWER_TIME).catch((error) => ({
    reason: reasonOf(error),
  }));
  if (request !== lastRequest) return;
  alarms = answer.alarms ?? alarms;
  failure = answer.alarms ? undefined : { since: failure?.since ?? start, reason: answer.reason ?? "" };
  if (!failure && !isCrashing()) silencedUntil = 0;
  timer = setTimeout(poll, POLL_PERIOD);
  for (const observer of observers) observer();
}

/** A page that is loaded while the daemon is down goes by what the last one knew. */
let hasAlarmRegion = recall(WATCH_MEMORY) === "true";

/** Whether an alarm could come. */
export const isWatching = () => alarms.length > 0 || hasAlarmRegion;

const isCrashing = () =>
  daemonLosses.length >= CRASH_LOOP.losses && performance.now() - Math.max(...daemonLosses) < CRASH_LOOP.stay;

/** Why the page would not learn of an alarm, once that has lasted. */
export function loss() {
  if (!isWatching()) return undefined;
  if (isCrashing()) return "locationd is lost again and again. See its log.";
  return failure && performance.now() - failure.since >= LOSS_DELAY ? failure.reason : undefined;
}

/** @returns {Alarm[]} Those that a person has yet to hear. */
export function unheard() {
  const raised = alarms.filter(({ state }) => state === "raised");
  if (performance.now() < silencedUntil) return failure ? [] : raised;
  const reason = loss();
  return reason === undefined ? raised : [{ identifier: "", cause: "lost", state: "raised", reason }, ...raised];
}

/**
 * Without the server it can only silence this page, for a while.
 * @param {Alarm[]} heard
 */
export async function acknowledge(heard) {
  if (failure || isCrashing()) silencedUntil = performance.now() + LOSS_SNOOZE;
  if (failure) return;
  try {
    for (const { identifier, cause } of heard) {
      if (cause === "lost") continue;
      await ask("locationd", { op: "acknowledgeAlarm", identifier }, ANSWER_TIME).catch((error) => {
        // Somebody else was quicker.
        if (error.code !== "notFound") throw error;
      });
    }
  } finally {
    await poll();
  }
}

observeRegions(() => {
  if (!hasListed) return;
  hasAlarmRegion = [...shapes.values()].some(({ region }) => region.alarm);
  remember(WATCH_MEMORY, String(hasAlarmRegion));
});
on("connection", ({ event, isOfPage }) => {
  if (event !== "connected" && isDaemonThere && !isOfPage) {
    daemonLosses = [...daemonLosses.filter((time) => performance.now() - time < CRASH_LOOP.within), performance.now()];
  }
  isDaemonThere = event === "connected";
});
on("alarm", ({ event, sequence }) => {
  if (event === "raised" && sequence && failure) silencedUntil = 0;
  // Many events may come at once.
  clearTimeout(timer);
  timer = setTimeout(poll);
});
poll();
