// The panel's pages.

import { byId, setPressed } from "./dom.js";

const NAMES = ["regions", "events", "sky", "route"];
const phone = matchMedia("(max-width: 720px)");

/** @param {string} [name] Without one, the map gets all the room. */
export function openTab(name) {
  for (const other of NAMES) {
    byId(other).hidden = other !== name;
    setPressed(`tab-${other}`, other === name);
  }
  byId("pages").scrollTop = 0;
}

for (const name of NAMES) {
  byId(`tab-${name}`).onclick = () => openTab(phone.matches && !byId(name).hidden ? undefined : name);
}
openTab(phone.matches ? undefined : "regions");
