// The alarms that stand, and whether the page is still in touch with them.

import { reasonOf } from "./notices.js";
import { shapes } from "./regions.js";
import { ask, on } from "./server.js";

// In milliseconds. Asking shows that the whole way to the daemon works, which a quiet stream does not.
const POLL_PERIOD = 2000;
const ANSWER_TIME = 4000;
// A restart of either program, or a hiccup of the Wi-Fi, is over sooner.
const LOSS_DELAY = 5000;
// As the daemon does by default.
const LOSS_SNOOZE = 300000;

/** @type {Alarm[]} */
export let alarms = [];
/** @type {{since: number, reason: string, silencedUntil: number} | undefined} */
let failure;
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
  failure = answer.alarms ? undefined : { since: start, silencedUntil: 0, ...failure, reason: answer.reason ?? "" };
  timer = setTimeout(poll, POLL_PERIOD);
  for (const observer of observers) observer();
}

/** Whether an alarm could come, as far as the page last knew. */
export const isWatching = () => alarms.length > 0 || [...shapes.values()].some(({ region }) => region.alarm);

/** Why the page would not learn of an alarm, once that has lasted. */
export const loss = () =>
  failure && isWatching() && performance.now() - failure.since >= LOSS_DELAY ? failure.reason : undefined;

/** @returns {Alarm[]} Those that a person has yet to hear. */
export function unheard() {
  if (failure && performance.now() < failure.silencedUntil) return [];
  const reason = loss();
  const raised = alarms.filter(({ state }) => state === "raised");
  return reason === undefined ? raised : [{ identifier: "", cause: "lost", state: "raised", reason }, ...raised];
}

/**
 * Without the server it can only silence this page, for a while.
 * @param {Alarm[]} heard
 */
export async function acknowledge(heard) {
  if (failure) {
    failure.silencedUntil = performance.now() + LOSS_SNOOZE;
    return;
  }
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

on("alarm", () => {
  // Many events may come at once.
  clearTimeout(timer);
  timer = setTimeout(poll);
});
poll();
