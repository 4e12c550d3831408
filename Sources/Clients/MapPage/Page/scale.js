// The scale bar.

import { byId, setText } from "./dom.js";
import { roundStep } from "./format.js";
import { map } from "./map.js";

// In pixels.
const WIDEST = 100;
const EQUATOR_METRES = 40075017;

function update() {
  const perPixel = (EQUATOR_METRES * Math.cos((map.getCenter().lat * Math.PI) / 180)) / (256 * 2 ** map.getZoom());
  const length = roundStep(WIDEST * perPixel);
  byId("scale").style.width = `${Math.round(length / perPixel)}px`;
  setText("scale", length < 1000 ? `${length} m` : `${length / 1000} km`);
}

map.on("moveend", update);
update();
