// Starts the page.

import "./alarmScreen.js";
import "./anchor.js";
import "./blindness.js";
import "./events.js";
import "./grid.js";
import "./input.js";
import "./readout.js";
import "./scale.js";
import "./sky.js";
import { restoreView } from "./address.js";
import { frame, setMode } from "./camera.js";
import { byId } from "./dom.js";
import { extents, showFiles } from "./files.js";
import { fix } from "./fix.js";
import { cornersOf, toLatLng } from "./geometry.js";
import { reportFailure } from "./notices.js";
import { pins } from "./pins.js";
import { shapes } from "./regions.js";
import { ask, listen } from "./server.js";
import { coverage, setUpTiles } from "./tiles.js";

const ownPoints = () => [...extents, ...[...pins].map(({ marker }) => marker.getLatLng())];

/** @param {Setup} setup */
function start(setup) {
  showFiles(setup.files);
  if (!restoreView()) {
    const points = ownPoints();
    frame(points.length > 0 ? points : coverage(setup.tiles[0]));
    if (points.length === 0) setMode("follow");
  }
  setUpTiles(setup);
}

byId("fit").onclick = () =>
  frame([...ownPoints(), ...[...shapes.values()].flatMap(cornersOf), ...(fix ? [toLatLng(fix)] : [])]);
listen();
ask("setup").then(start).catch(reportFailure("The map could not start"));
