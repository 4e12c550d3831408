// The Leaflet map that everything is drawn on.

import { byId } from "./dom.js";

const isAnimated = !matchMedia("(prefers-reduced-motion: reduce)").matches;

export const map = L.map("map", {
  center: { lat: 20, lng: 0 },
  zoom: 2,
  minZoom: 1,
  maxZoom: 21,
  worldCopyJump: true,
  zoomControl: false,
  attributionControl: false,
  zoomAnimation: isAnimated,
  // Fading paints every tile a dozen times.
  fadeAnimation: false,
  // Leaflet's own tap handler clicks twice in current browsers.
  tap: false,
});

/** Of what a file or an embedding page draws without naming one. */
export const USUAL_COLOUR = "#e8590c";

/** For the user's own lines and areas, which may be many. They lie under the regions. */
map.createPane("files").style.zIndex = "300";
map.createPane("regions").style.zIndex = "350";

byId("zoom-in").onclick = () => map.zoomIn();
byId("zoom-out").onclick = () => map.zoomOut();
