// Keeps the view in the page's address, as #ZOOM/LATITUDE/LONGITUDE, and the token out of it.

import { mode, setMode } from "./camera.js";
import { near } from "./geometry.js";
import { map } from "./map.js";

// In milliseconds. Browsers limit how often the address may change.
const STORE_DELAY = 400;

// What was last read or written. The browser tells of another one only later, and it must not be lost meanwhile.
let knownHash = location.hash;

/** Says whether the address names a view. */
export function restoreView() {
  knownHash = location.hash;
  const [zoom, lat, lng] = location.hash.slice(1).split("/").map(parseFloat);
  if (!(zoom >= 0 && Math.abs(lat) <= 90 && Math.abs(lng) <= 180)) return false;
  map.setView({ lat, lng }, Math.min(Math.round(zoom), map.getMaxZoom()), { animate: false });
  // A reload keeps its mode. A link has no stored mode, and so stays at the view that it names.
  setMode(history.state?.mode ?? "free");
  return true;
}

let timer = 0;

function store() {
  timer = 0;
  if (location.hash !== knownHash) return;
  const { lat, lng } = map.getCenter();
  history.replaceState({ mode }, "", `#${map.getZoom()}/${lat.toFixed(6)}/${near(lng, 0).toFixed(6)}`);
  knownHash = location.hash;
}

history.replaceState(history.state, "", location.pathname + location.hash);
map.on("moveend modechange", () => (timer = timer || setTimeout(store, STORE_DELAY)));
addEventListener("hashchange", restoreView);
