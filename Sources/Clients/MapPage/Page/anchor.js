// "Drop anchor here".

import { byId, field } from "./dom.js";
import { select } from "./editor.js";
import { metres } from "./format.js";
import { complain, notify } from "./notices.js";
import { isTaken, remove, save, shapes } from "./regions.js";
import { ask } from "./server.js";

const NAME = "anchor";
const USUAL_RADIUS = 40;

async function drop() {
  // The daemon's fix, since the one on the page may be stale.
  /** @type {{location: Fix}} */
  const { location } = await ask("locationd", { op: "getLocation", timeout: 3 });
  const { latitude, longitude, horizontalAccuracy = 0 } = location;
  const before = shapes.get(NAME)?.region;
  if (!before && (await isTaken(NAME))) throw new Error("the regions are still loading; try again");
  const radius = before?.radius ?? USUAL_RADIUS;
  // Options of the old region, such as not reporting exits, could silence the alarm.
  await save({ identifier: NAME, latitude, longitude, radius });

  const undo = () => (before ? save(before) : remove(NAME)).catch(complain("Not undone"));
  const doubt = horizontalAccuracy > radius / 2 ? ` The fix is only good to ±${metres(horizontalAccuracy)}.` : "";
  notify("action", `Anchor dropped, with a radius of ${metres(radius)}.${doubt}`, {
    actions: [["Adjust", () => select(NAME)], ["Undo", undo]],
    seconds: 15,
  });
}

byId("anchor").onclick = async () => {
  field("anchor").disabled = true;
  await drop().catch(complain("The anchor is not set"));
  field("anchor").disabled = false;
};
