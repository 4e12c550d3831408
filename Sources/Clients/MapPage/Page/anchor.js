// The anchor watch: dropping the anchor, how it holds, and raising it.

import { loss } from "./alarms.js";
import { anchor, proximity } from "./anchorState.js";
import { frame, isInSight, mode } from "./camera.js";
import { byId, field, setFigure, setText } from "./dom.js";
import { reveal } from "./editor.js";
import { fix, health, observeFix } from "./fix.js";
import { ANCHOR, direction, metres } from "./format.js";
import { cornersOf, toLatLng } from "./geometry.js";
import { map } from "./map.js";
import { dismiss, notify, reportFailure } from "./notices.js";
import { inView } from "./position.js";
import { recall, remember } from "./preferences.js";
import { isTaken, observeRegions, remove, save, shapes } from "./regions.js";
import { ask, on } from "./server.js";
import { silence } from "./sound.js";
import { swing } from "./swing.js";

// In metres.
const USUAL_RADIUS = 40;
// In seconds.
const FIX_TIMEOUT = 3;
const NOTICE_SECONDS = 15;
const QUESTION_SECONDS = 10;
const CLOSEST_ZOOM = 20;

const rode = L.polyline([], { className: "rode", interactive: false }).addTo(map);
const mark = L.circleMarker({ lat: 0, lng: 0 }, { radius: 4, className: "anchor-mark", interactive: false });
let isShown = false;
let questionTimer = 0;
/** @type {Fix | undefined} */
let lastFix;

function frameAnchor() {
  const shape = shapes.get(ANCHOR);
  if (shape) frame([...cornersOf(shape), ...(fix ? [toLatLng(fix)] : [])], CLOSEST_ZOOM);
}

async function drop() {
  // The daemon's fix, since the one on the page may be stale.
  /** @type {{location: Fix}} */
  const { location } = await ask("locationd", { op: "getLocation", timeout: FIX_TIMEOUT });
  const { latitude, longitude, horizontalAccuracy = 0 } = location;
  // Moving the circle to a boat that drags would end its alarm.
  if (await isTaken(ANCHOR)) throw new Error("one is down already; raise that first");
  const radius = Number(recall("radius")) || USUAL_RADIUS;
  await save({ identifier: ANCHOR, latitude, longitude, radius, alarm: "outside" });
  const isCoarse = horizontalAccuracy > radius / 2;
  const warning = isCoarse ? ` The fix is only good to ±${metres(horizontalAccuracy)}.` : "";
  notify("action", `Anchor dropped, with a radius of ${metres(radius)}.${warning}`, { seconds: NOTICE_SECONDS });
}

/**
 * @param {Region} region
 * @returns {[string, string]} A tone, and the words.
 */
function verdict(region) {
  const { isLive, reason } = health();
  const { state = region.state, margin, reason: blindness = region.blindness } = proximity() ?? {};
  if (loss() !== undefined) return ["danger", "Not watched: this page is out of touch"];
  if (state === "outside") return ["danger", "Dragging: the boat is outside the circle"];
  if (region.alarm !== "outside") return ["danger", "Not armed: this region has no alarm for leaving it"];
  if (!isLive || blindness) return ["danger", `Not watched: ${isLive ? blindness : reason ?? "waiting for a fix"}`];
  if (state !== "inside") return ["unknown", "Not armed yet: waiting for fixes"];
  if (silence) return ["unknown", "Armed, but this page cannot sound"];
  const limit = region.radius && margin !== undefined ? `: sounds beyond about ${metres(region.radius + margin)}` : "";
  return ["inside", `Armed${limit}`];
}

/** @param {boolean} isAsking */
function askToRaise(isAsking) {
  byId("anchor-question").hidden = !isAsking;
  byId("anchor-actions").hidden = isAsking;
  clearTimeout(questionTimer);
  if (isAsking) questionTimer = setTimeout(askToRaise, QUESTION_SECONDS * 1000, false);
}

function update() {
  const region = anchor();
  byId("anchor").hidden = Boolean(region);
  byId("watch").hidden = !region;
  if (isShown !== Boolean(region)) {
    isShown = Boolean(region);
    askToRaise(false);
    map.invalidateSize();
    // A view that the user chose stays.
    if (mode === "follow") frameAnchor();
  }
  const centre = region?.radius ? inView(region) : undefined;
  rode.setLatLngs(centre && fix ? [[centre, inView(fix)]] : []);
  if (centre) mark.setLatLng(centre).addTo(map);
  else mark.remove();
  if (!region) return;

  const { distance, bearing } = proximity() ?? {};
  const [tone, words] = verdict(region);
  byId("watch").dataset.tone = tone;
  setText("anchor-verdict", words);
  setFigure("anchor-distance", distance, metres);
  setFigure("anchor-bearing", bearing, direction);
  setFigure("anchor-radius", region.radius, metres);
  setFigure("anchor-furthest", swing.furthest, metres);
  setText("anchor-note", swing.trouble && health().isLive ? `The swing cannot be shown: ${swing.trouble}` : "");
  byId("anchor-arm").hidden = region.alarm === "outside";
}

/**
 * Only another attempt on the anchor takes the notice of a failure away.
 * @param {Promise<unknown>} change
 * @param {string} failure
 */
const attempt = (change, failure) => change.then(() => dismiss("anchor"), reportFailure(failure, "anchor"));

byId("anchor").onclick = async () => {
  field("anchor").disabled = true;
  await attempt(drop(), "The anchor is not set");
  field("anchor").disabled = false;
};
byId("anchor-arm").onclick = () => {
  const region = anchor();
  if (region) attempt(save({ ...region, alarm: "outside" }), "Not armed");
};
byId("anchor-adjust").onclick = () => reveal(ANCHOR);
byId("anchor-raise").onclick = () => askToRaise(true);
byId("anchor-keep").onclick = () => askToRaise(false);
byId("anchor-end").onclick = () => attempt(remove(ANCHOR).then(() => dismiss("action")), "Not raised");

on("location", (next) => {
  const isDragging = anchor()?.state === "outside";
  const leavesSight = lastFix && isInSight(inView(lastFix)) && !isInSight(inView(next));
  lastFix = next;
  if (isDragging && leavesSight && mode === "free") frameAnchor();
});
on("region", ({ identifier, event }) => identifier === ANCHOR && event === "exit" && mode === "free" && frameAnchor());
observeRegions(() => {
  const radius = anchor()?.radius;
  if (radius) remember("radius", String(radius));
  update();
});
observeFix(update);
