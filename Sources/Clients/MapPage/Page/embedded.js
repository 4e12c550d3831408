// The map inside another page: it answers mapView.js.

import { addAnnotations, observeSelection, removeAnnotations, selectAnnotation } from "./annotations.js";
import { frame, mode, setMode, showCircle, toScreen, viewRadius, whenStill } from "./camera.js";
import { checkedCoordinate, checkedNumber } from "./checks.js";
import { fix, health, observeFix } from "./fix.js";
import { toCoordinate, toLatLng } from "./geometry.js";
import { setUpLayers } from "./layers.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { addOverlays, removeOverlays } from "./overlays.js";
import { inView } from "./position.js";
import { listen } from "./server.js";
import { onTap } from "./taps.js";
import { coverage } from "./tiles.js";

/** @type {Record<Mode, string>} */
const TRACKING_MODES = { free: "none", follow: "follow", heading: "followWithHeading" };
// In degrees. There the map ends.
const HIGHEST_LATITUDE = 85;

const getRegion = () => ({ ...toCoordinate(map.getCenter()), radius: viewRadius() });

/** @param {any} region */
function setRegion(region) {
  const [centre, radius] = [checkedCoordinate(region), checkedNumber(region, "radius", 0, Infinity)];
  checkedNumber(region, "latitude", -HIGHEST_LATITUDE, HIGHEST_LATITUDE);
  if (innerWidth * innerHeight === 0) throw new Error("the map has no size; show its element, and give it a height");
  showCircle(toLatLng(centre), radius);
}

/** @param {unknown} name */
function setTrackingMode(name) {
  const found = Object.entries(TRACKING_MODES).find(([, other]) => other === name);
  if (!found) throw new Error(`the mode must be one of ${Object.values(TRACKING_MODES).join(", ")}`);
  setMode(/** @type {Mode} */ (found[0]));
}

function position() {
  const { isLive, reason = "there is no fix yet" } = health();
  if (!isLive || !fix) return { problem: reason };
  const { latitude, longitude, horizontalAccuracy, timestamp } = fix;
  return { latitude, longitude, horizontalAccuracy, timestamp };
}

/** @param {any} pixel */
function coordinateAt(pixel) {
  const [clientX, clientY] = ["x", "y"].map((name) => checkedNumber(pixel, name, -Infinity, Infinity));
  return toCoordinate(map.mouseEventToLatLng({ clientX, clientY }));
}

/**
 * @param {string} address
 * @param {string} base The embedding page's.
 * @param {string[]} origins
 */
function imageAddress(address, base, origins) {
  try {
    const { href, protocol, origin } = new URL(address, base);
    if (href.startsWith("data:image/") || (protocol !== "blob:" && origins.includes(origin))) return href;
  } catch {
    // The same cure applies.
  }
  throw new Error("image must be an address on an --embed-origin, or a data: address");
}

/**
 * @param {MessagePort} port
 * @param {(address: string) => string} locateImage
 */
function serve(port, locateImage) {
  /** @type {Record<string, (argument: any) => unknown>} */
  const calls = {
    setRegion, getRegion, setTrackingMode, removeAnnotations, selectAnnotation, addOverlays, removeOverlays,
    addAnnotations: (list) => addAnnotations(list, locateImage),
    toPixel: (coordinate) => toScreen(inView(checkedCoordinate(coordinate))),
    toCoordinate: coordinateAt,
  };
  let queue = Promise.resolve();
  port.onmessage = ({ data: { name, argument } }) => {
    queue = queue.then(whenStill).then(() => {
      // The element may have changed its size a moment ago.
      map.invalidateSize();
      port.postMessage({ value: calls[name](argument) });
    }).catch((error) => port.postMessage({ error: `${name}: ${reasonOf(error)}` }));
  };

  /** @type {(event: string, detail: object) => void} */
  const tell = (event, detail) => port.postMessage({ event, detail });
  onTap((point) => {
    selectAnnotation(null);
    tell("tap", { ...toCoordinate(point), ...toScreen(point) });
  });
  map.on("moveend turn", () => tell("move", getRegion()));
  map.on("modechange", () => tell("trackingMode", { mode: TRACKING_MODES[mode] }));
  observeSelection((event, id) => tell(event, { id }));
  // It is repeated, so that a listener that comes late hears it too.
  observeFix(() => tell("position", position()));
}

/** @param {EmbeddedSetup} setup */
export function start(setup) {
  frame(coverage(setup.tiles[0]));
  setUpLayers(setup);
  listen();
  addEventListener("message", function accept({ source, origin, data, ports: [port] }) {
    if (source !== parent || !setup.origins.includes(origin) || !port) return;
    removeEventListener("message", accept);
    serve(port, (address) => imageAddress(address, data.base, setup.origins));
  });
  // This tells nothing, and the browser lets only the allowed origins hold the frame.
  parent.postMessage("locationd map", "*");
}
