// The way to `locationctl map`, and through it to the two daemons.

const LOST = "locationctl map does not answer. Check the network, and that it still runs.";
const LATE = "There is no answer. Check the network, and that locationctl map and locationd still work.";
// In milliseconds. After this the server counts as lost: it sends a heartbeat after 2 s without news.
const SILENCE = 7000;
const RECONNECT_PAUSE = 1000;
const ANSWER_TIME = 4000;
const HISTORY_ANSWER_TIME = 20000;
// In points.
const HISTORY_PAGE = 2000;

/** Whether this is a frame in another page, which gets only the map and the position. */
export const isEmbedded = location.pathname.startsWith("/embed/");

export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} route
 * @param {object} [request]
 * @param {number} [timeout] In milliseconds.
 * @returns {Promise<any>}
 */
export async function ask(route, request, timeout) {
  const limit = new AbortController();
  const timer = timeout && setTimeout(() => limit.abort(), timeout);
  const post = request && { method: "POST", body: request instanceof Blob ? request : JSON.stringify(request) };
  const reply = await fetch(route, { ...post, signal: limit.signal })
    .then((response) => response.json())
    .catch(() => ({ type: "error", code: "unreachable", message: limit.signal.aborted ? LATE : LOST }));
  clearTimeout(timer);
  if (reply.type === "error") throw new Refusal(reply);
  return reply;
}

/**
 * @param {{from?: string, to?: string, identifier?: string}} period
 * @returns {AsyncGenerator<Fix[]>}
 */
export async function* historyPages(period) {
  /** @type {string | undefined} */
  let after;
  do {
    const request = { op: "getHistory", ...period, limit: HISTORY_PAGE, after };
    /** @type {{locations: Fix[], next?: string}} */
    const page = await ask("locationd", request, HISTORY_ANSWER_TIME);
    yield page.locations;
    after = page.next;
  } while (after !== undefined);
}

/** @type {Map<string, ((message: any) => void)[]>} */
const listeners = new Map();
/** @type {EventSource | undefined} */
let source;
let watchdog = 0;
let lossReason = LOST;

/**
 * @template {keyof Messages} Type
 * @param {Type} type
 * @param {(message: Messages[Type]) => void} listener
 */
export function on(type, listener) {
  listeners.set(type, [...(listeners.get(type) ?? []), listener]);
}

/** @param {{type: string, [member: string]: unknown}} message */
function deliver(message) {
  for (const listener of listeners.get(message.type) ?? []) listener(message);
}

/**
 * @param {() => void} next
 * @param {number} delay
 */
function schedule(next, delay) {
  clearTimeout(watchdog);
  watchdog = setTimeout(next, delay);
}

function lose() {
  source?.close();
  deliver({ type: "connection", event: "disconnected", message: lossReason, isOfPage: true });
  // A stream does not tell why it was refused, as it is for a token that no longer holds.
  ask("ping", undefined, ANSWER_TIME).then(() => (lossReason = LOST), ({ message }) => (lossReason = message));
  schedule(listen, RECONNECT_PAUSE);
}

/** Starts the stream of messages, or starts it afresh. */
export function listen() {
  if (isEmbedded && document.hidden) return;
  source?.close();
  source = new EventSource("events");
  source.onerror = lose;
  source.onmessage = ({ data }) => {
    schedule(lose, SILENCE);
    deliver(JSON.parse(data));
  };
  schedule(lose, SILENCE);
  if (!document.hidden && !isEmbedded) tabs.postMessage("in view");
}

// A browser has only six connections to a server. Tabs behind the one in use give up their streams, and still ask for
// alarms. An embedded map has no alarms, and gives its stream up whenever it is hidden.
const tabs = new BroadcastChannel("locationd");

function pause() {
  source?.close();
  source = undefined;
  clearTimeout(watchdog);
}

tabs.onmessage = () => document.hidden && pause();
document.addEventListener("visibilitychange", () => (document.hidden ? isEmbedded && pause() : source || listen()));
