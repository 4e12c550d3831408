// What is known of the position, and whether it can still be believed.

import { listen, on } from "./server.js";

// Below this, in m/s, the course is noise.
const SLOWEST_COURSE = 0.5;
// A fix is stale after this many of the receiver's periods.
const PERIODS_TO_STALE = 2.5;
// In seconds. An approximate fix comes only every 15 minutes.
const LONGEST_PERIOD = 30;
const SHORTEST_LIFETIME = 3;
const APPROXIMATE_LIFETIME = 1000;
// In milliseconds. How often the fix's age is shown anew.
const REFRESH = 500;

/** @type {Fix | undefined} */
export let fix;
/** @type {Status | undefined} */
let status;
/** @type {number | undefined} */
let compassHeading;
/** @type {{label: string, reason: string} | undefined} */
let outage;
/** @type {string | undefined} */
let lastReportedProblem;
// By two clocks, since the steady one stops while the machine sleeps, and the wall clock can be set back.
let arrival = { wall: 0, steady: 0 };
let gaps = [1, 1];
/** @type {(() => void)[]} */
const observers = [];

/** @param {() => void} observer Called on all news, and as the fix ages. */
export const observeFix = (observer) => observers.push(observer);

const announce = () => observers.forEach((observer) => observer());

/** In seconds. */
export const age = () => Math.max(Date.now() - arrival.wall, performance.now() - arrival.steady) / 1000;

/** @returns {{label: string, isLive: boolean, reason?: string, cure?: string}} */
export function health() {
  if (outage) return { ...outage, isLive: false };
  const period = Math.min(...gaps, LONGEST_PERIOD);
  const exactLifetime = Math.max(SHORTEST_LIFETIME, PERIODS_TO_STALE * period);
  const staleAfter = status?.approximate ? APPROXIMATE_LIFETIME : exactLifetime;
  const isLive = Boolean(fix) && !lastReportedProblem && age() <= staleAfter;
  if (isLive) return { label: status?.approximate ? "Approximate" : "Live", isLive };
  const cause = lastReportedProblem ?? status?.sources?.find((source) => source.reason)?.reason;
  // The daemon gives a cure of its own after a semicolon.
  const cure = cause?.includes(";") ? "" : "Check the receiver and its view of the sky. locationctl status tells more.";
  if (fix) return { label: "Stale", isLive, reason: `This position is old: ${cause ?? "no newer fix has come"}`, cure };
  return { label: cause ? "No fix" : "Waiting", isLive, reason: cause && `No position yet: ${cause}`, cure };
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
  lastReportedProblem = undefined;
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
  else if (topic === "location") lastReportedProblem = message;
  announce();
});

setInterval(announce, REFRESH);
