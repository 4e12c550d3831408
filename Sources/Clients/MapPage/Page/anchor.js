// "Drop anchor here".

import { byId, field } from "./dom.js";
import { select } from "./editor.js";
import { metres } from "./format.js";
import { reportFailure, notify } from "./notices.js";
import { isTaken, remove, save, shapes } from "./regions.js";
import { ask } from "./server.js";

const NAME = "anchor";
// In metres.
const USUAL_RADIUS = 40;
// In seconds.
const FIX_TIMEOUT = 3;
const UNDO_SECONDS = 15;

async function drop() {
  // The daemon's fix, since the one on the page may be stale.
  /** @type {{location: Fix}} */
  const { location } = await ask("locationd", { op: "getLocation", timeout: FIX_TIMEOUT });
  const { latitude, longitude, horizontalAccuracy = 0 } = location;
  const before = shapes.get(NAME)?.region;
  if (!before && (await isTaken(NAME))) throw new Error("the regions are still loading; try again");
  const radius = before?.radius ?? USUAL_RADIUS;
  // Options of the old region, such as not reporting exits, could silence the alarm.
  await save({ identifier: NAME, latitude, longitude, radius });

  const undo = () => (before ? save(before) : remove(NAME)).catch(reportFailure("Not undone"));
  const isCoarse = horizontalAccuracy > radius / 2;
  const warning = isCoarse ? ` The fix is only good to ±${metres(horizontalAccuracy)}.` : "";
  notify("action", `Anchor dropped, with a radius of ${metres(radius)}.${warning}`, {
    actions: [["Adjust", () => select(NAME)], ["Undo", undo]],
    seconds: UNDO_SECONDS,
  });
}

byId("anchor").onclick = async () => {
  field("anchor").disabled = true;
  await drop().catch(reportFailure("The anchor is not set"));
  field("anchor").disabled = false;
};
