// The panel's pages.

import { byId, phone, setPressed } from "./dom.js";

const TABS = ["regions", "pins", "events", "history", "sky", "route"];
/** The callout's page on a phone, which has no tab. */
const PLACE = "place";

/** @param {string} name */
export const isOpen = (name) => !byId(name).classList.contains("closed");

/** @param {string} [name] Without one, the map gets all the room. The page hears `open`. */
export function openTab(name) {
  for (const other of [...TABS, PLACE]) byId(other).classList.toggle("closed", other !== name);
  for (const other of TABS) setPressed(`tab-${other}`, other === name);
  if (!name) return;
  byId(name).scrollTop = 0;
  byId(name).dispatchEvent(new Event("open"));
}

openTab(phone.matches ? undefined : "regions");
for (const name of TABS) {
  byId(`tab-${name}`).onclick = () => openTab(phone.matches && isOpen(name) ? undefined : name);
  // On a phone that lies on its side, the page may be below the edge.
  byId(name).addEventListener("open", () => byId(name).scrollIntoView({ block: "nearest" }));
}
