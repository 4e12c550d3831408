// The user's own page: the map with its panel.

import "./alarmScreen.js";
import "./anchor.js";
import "./blindness.js";
import "./events.js";
import "./history.js";
import "./input.js";
import "./readout.js";
import "./sky.js";
import { restoreView } from "./address.js";
import { frame, setMode } from "./camera.js";
import { planRoute } from "./directions.js";
import { byId } from "./dom.js";
import { fileCorners, showFiles } from "./files.js";
import { fix } from "./fix.js";
import { cornersOf, toLatLng } from "./geometry.js";
import { setUpLayers } from "./layers.js";
import { offerKinds } from "./nearby.js";
import { acceptFiles } from "./openFiles.js";
import { pins } from "./pins.js";
import { shapes } from "./regions.js";
import { markPlace, visit } from "./search.js";
import { listen } from "./server.js";
import { coverage } from "./tiles.js";

/** @param {Setup} setup */
function chooseFirstView({ place, start: from, travelMode, tiles }) {
  const pin = place && markPlace(place, place);
  const isRestored = restoreView();
  if (pin && !isRestored) {
    visit(pin, place.radius);
  } else if (!isRestored) {
    const points = fileCorners();
    frame(points.length > 0 ? points : coverage(tiles[0]));
    if (points.length === 0) setMode("follow");
  }
  if (place && travelMode) planRoute({ start: from, end: place }, travelMode);
}

/** @param {Setup} setup */
export function start(setup) {
  showFiles(setup.files);
  acceptFiles(setup.largestFile);
  offerKinds(setup.kinds);
  chooseFirstView(setup);
  setUpLayers(setup);
}

byId("fit").onclick = () =>
  frame([
    ...fileCorners(),
    ...[...pins].map(({ marker }) => marker.getLatLng()),
    ...[...shapes.values()].flatMap(cornersOf),
    ...(fix ? [toLatLng(fix)] : []),
  ]);
// Until this script has come, a button would look pressed and do nothing.
byId("panel").removeAttribute("inert");
listen();
