// What is known of the position, and whether it can still be believed.

import { listen, on } from "./server.js";

// Below this, in m/s, the course is noise.
const SLOWEST_COURSE = 0.5;

/** @type {Fix | undefined} */
export let fix;
/** @type {Status | undefined} */
let status;
/** @type {number | undefined} */
let compassHeading;
/** @type {{label: string, reason: string} | undefined} */
let outage;
/** @type {string | undefined} */
let complaint;
// One clock stops while the machine sleeps, and the other can be set back.
let arrival = { wall: 0, steady: 0 };
let gaps = [1, 1];
/** @type {(() => void)[]} */
const observers = [];

/** @param {() => void} observer Called on all news, and as the fix ages. */
export const observeFix = (observer) => observers.push(observer);

const announce = () => observers.forEach((observer) => observer());

/** In seconds. */
export const age = () => Math.max(Date.now() - arrival.wall, performance.now() - arrival.steady) / 1000;

/** @returns {{label: string, isLive: boolean, reason?: string}} */
export function health() {
  if (outage) return { ...outage, isLive: false };
  const patience = status?.approximate ? 1000 : Math.max(3, 2.5 * Math.min(...gaps, 30));
  const isLive = Boolean(fix) && !complaint && age() <= patience;
  if (isLive) return { label: status?.approximate ? "Approximate" : "Live", isLive };
  const cause = complaint ?? status?.sources?.find((source) => source.reason)?.reason;
  if (fix) return { label: "Stale", isLive, reason: `This position is old: ${cause ?? "no newer fix has come"}` };
  return { label: cause ? "No fix" : "Waiting", isLive, reason: cause && `No position yet: ${cause}` };
}

/** Degrees from true north, by the compass or else by the course. */
export function heading() {
  if (!health().isLive) return undefined;
  return compassHeading ?? ((fix?.speed ?? 0) >= SLOWEST_COURSE ? fix?.course : undefined);
}

on("location", (location) => {
  if (fix && !location.cached) gaps = [gaps[1], age()];
  const before = (location.age ?? 0) * 1000;
  arrival = { wall: Date.now() - before, steady: performance.now() - before };
  fix = location;
  complaint = undefined;
  announce();
});

on("heading", ({ trueHeading, source }) => {
  compassHeading = source === "course" ? undefined : trueHeading;
  announce();
});

on("status", (next) => {
  // Which topics a subscription has is settled when it starts.
  if (status && (status.authorization !== next.authorization || status.approximate !== next.approximate)) listen();
  status = next;
  announce();
});

on("connection", ({ event, message }) => {
  outage = event === "connected" ? undefined : { label: "Disconnected", reason: message };
  compassHeading = undefined;
  announce();
});

on("error", ({ code, topic, message }) => {
  if (topic === "heading") compassHeading = undefined;
  else if (code === "denied" && (topic ?? "location") === "location") outage = { label: "Denied", reason: message };
  else if (topic === "location") complaint = message;
  announce();
});

setInterval(announce, 500);
