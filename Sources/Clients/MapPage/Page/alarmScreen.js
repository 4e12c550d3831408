// An alarm fills the page and sounds.

import { acknowledge, isWatching, observeAlarms, unheard } from "./alarms.js";
import { wayToAnchor } from "./anchorState.js";
import { byId, element, field, setText } from "./dom.js";
import { observeFix } from "./fix.js";
import { alarmTitle, ANCHOR, count } from "./format.js";
import { dismiss, notify, reasonOf } from "./notices.js";
import { setSound, silence } from "./sound.js";

const MOST_LISTED = 4;
// In milliseconds.
const TEST_LENGTH = 3000;
// A second tap that was meant for Acknowledge must not press what lies under it.
const DEAF_TIME = 1000;

/** @type {Alarm[]} */
let shown = [];
let testEnd = 0;
let deafTimer = 0;
/** @type {Promise<{release: () => void} | undefined> | undefined} */
let screenLock;

/**
 * Browsers offer this only with TLS or on loopback, and end it when the page is hidden.
 * @param {boolean} isWanted
 */
function keepScreenOn(isWanted) {
  if (isWanted && !document.hidden) {
    screenLock = screenLock ?? navigator.wakeLock?.request("screen").catch(() => undefined);
  } else {
    screenLock?.then((lock) => lock?.release());
    screenLock = undefined;
  }
}

/** @param {Alarm} alarm */
function describe(alarm) {
  const since = alarm.timestamp && `Raised at ${new Date(alarm.timestamp).toLocaleTimeString()}`;
  const lines = [alarm.reason, since].flatMap((line) => (line ? [element("p", {}, line)] : []));
  return element("div", {}, element("h2", {}, alarmTitle(alarm)), ...lines);
}

/** @param {Alarm[]} due */
function fill(due) {
  const [wasShown, isShown] = [shown.length > 0, due.length > 0];
  shown = due;
  const rest = due.length > MOST_LISTED ? [element("p", {}, count(due.length - MOST_LISTED, "more alarm"))] : [];
  byId("alarm-list").replaceChildren(...due.slice(0, MOST_LISTED).map(describe), ...rest);
  byId("alarm").hidden = !isShown;
  const setInert = () => ["stage", "panel"].forEach((id) => byId(id).toggleAttribute("inert", isShown));
  clearTimeout(deafTimer);
  deafTimer = setTimeout(setInert, isShown ? 0 : DEAF_TIME);
  setText("alarm-failure", "");
  // Not its button, which a key that was meant for something else would press.
  if (isShown && !wasShown) byId("alarm").focus();
}

function update() {
  const due = unheard();
  if (JSON.stringify(due) !== JSON.stringify(shown)) fill(due);
  setText("alarm-way", due.some(({ identifier }) => identifier === ANCHOR) ? wayToAnchor() ?? "" : "");
  const watches = isWatching();
  setSound(due.length > 0 || performance.now() < testEnd ? "alarm" : watches ? "standby" : undefined);
  keepScreenOn(watches);
  setText("alarm-silence", silence ?? "");
  if (silence) notify("sound", `No sound! ${silence}`, { isAlarm: true, isStanding: true });
  else dismiss("sound");
}

byId("acknowledge").onclick = async () => {
  field("acknowledge").disabled = true;
  await acknowledge(shown).catch((error) => setText("alarm-failure", `Not acknowledged: ${reasonOf(error)}`));
  field("acknowledge").disabled = false;
  update();
};
byId("anchor-test").onclick = () => {
  testEnd = performance.now() + TEST_LENGTH;
  update();
};
// The map's keys rest meanwhile.
byId("alarm").onkeydown = (event) => event.stopPropagation();
document.addEventListener("visibilitychange", update);
observeAlarms(update);
observeFix(update);
