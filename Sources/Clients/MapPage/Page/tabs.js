// The panel's pages.

import { byId, setPressed } from "./dom.js";

const NAMES = ["regions", "events", "sky", "route"];
const phone = matchMedia("(max-width: 720px)");

/** @param {string} name */
export const isOpen = (name) => !byId(name).classList.contains("closed");

/** @param {string} [name] Without one, the map gets all the room. */
export function openTab(name) {
  for (const other of NAMES) {
    byId(other).classList.toggle("closed", other !== name);
    setPressed(`tab-${other}`, other === name);
  }
  if (name) byId(name).scrollTop = 0;
}

for (const name of NAMES) {
  byId(`tab-${name}`).onclick = () => openTab(phone.matches && isOpen(name) ? undefined : name);
}
openTab(phone.matches ? undefined : "regions");
