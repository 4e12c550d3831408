// The scale bar.

import { byId, setText } from "./dom.js";
import { roundStep } from "./format.js";
import { metresPerPixel } from "./geometry.js";
import { map } from "./map.js";

// In pixels.
const WIDEST = 100;

function update() {
  const perPixel = metresPerPixel(map.getCenter().lat, map.getZoom());
  const length = roundStep(WIDEST * perPixel);
  byId("scale").style.width = `${Math.round(length / perPixel)}px`;
  setText("scale", length < 1000 ? `${length} m` : `${length / 1000} km`);
}

map.on("moveend", update);
update();
