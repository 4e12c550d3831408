// The map inside another page: it answers mapView.js.

import { addAnnotations, onSelect, removeAnnotations } from "./annotations.js";
import { frame, isDrag, mode, setMode, showCircle, toScreen, viewRadius } from "./camera.js";
import { checkedCoordinate, checkedNumber } from "./checks.js";
import { toCoordinate, toLatLng } from "./geometry.js";
import { setUpLayers } from "./layers.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { addOverlays, removeOverlays } from "./overlays.js";
import { inView } from "./position.js";
import { listen } from "./server.js";
import { coverage } from "./tiles.js";

/** @type {Record<Mode, string>} */
const TRACKING_MODES = { free: "none", follow: "follow", heading: "followWithHeading" };
// In milliseconds. The first half of a double click is no tap.
const DOUBLE_CLICK = 250;

const getRegion = () => ({ ...toCoordinate(map.getCenter()), radius: viewRadius() });

/** @param {any} region */
function setRegion(region) {
  const [centre, radius] = [checkedCoordinate(region), checkedNumber(region, "radius", 0, Infinity)];
  if (innerWidth * innerHeight === 0) throw new Error("the map has no size; show its element, and give it a height");
  showCircle(toLatLng(centre), radius);
}

/** @param {unknown} name */
function setTrackingMode(name) {
  const found = Object.entries(TRACKING_MODES).find(([, other]) => other === name);
  if (!found) throw new Error(`the mode must be one of ${Object.values(TRACKING_MODES).join(", ")}`);
  setMode(/** @type {Mode} */ (found[0]));
}

/** @param {any} pixel */
function coordinateAt(pixel) {
  const [clientX, clientY] = ["x", "y"].map((name) => checkedNumber(pixel, name, -Infinity, Infinity));
  return toCoordinate(map.mouseEventToLatLng({ clientX, clientY }));
}

/**
 * @param {MessagePort} port
 * @param {(address: string) => string} locateImage
 */
function serve(port, locateImage) {
  /** @type {Record<string, (argument: any) => unknown>} */
  const calls = {
    setRegion, getRegion, setTrackingMode, removeAnnotations, addOverlays, removeOverlays,
    addAnnotations: (list) => addAnnotations(list, locateImage),
    toPixel: (coordinate) => toScreen(inView(checkedCoordinate(coordinate))),
    toCoordinate: coordinateAt,
  };
  port.onmessage = ({ data: { name, argument } }) => {
    try {
      // The element may have changed its size a moment ago.
      map.invalidateSize();
      port.postMessage({ value: calls[name](argument) });
    } catch (error) {
      port.postMessage({ error: `${name}: ${reasonOf(error)}` });
    }
  };

  /** @type {(event: string, detail: object) => void} */
  const tell = (event, detail) => port.postMessage({ event, detail });
  let pendingTap = 0;
  map.on("click dblclick", ({ type, latlng }) => {
    clearTimeout(pendingTap);
    if (type === "dblclick" || isDrag) return;
    pendingTap = setTimeout(tell, DOUBLE_CLICK, "tap", { ...toCoordinate(latlng), ...toScreen(latlng) });
  });
  map.on("moveend turn", () => tell("move", getRegion()));
  map.on("modechange", () => tell("trackingMode", { mode: TRACKING_MODES[mode] }));
  onSelect((id) => tell("select", { id }));
}

/** @param {EmbeddedSetup} setup */
export function start(setup) {
  frame(coverage(setup.tiles[0]));
  setUpLayers(setup);
  listen();
  addEventListener("message", function accept({ source, origin, data, ports: [port] }) {
    if (source !== parent || !setup.origins.includes(origin) || !port) return;
    removeEventListener("message", accept);
    serve(port, (address) => {
      const url = new URL(address, data.base);
      if (url.href.startsWith("data:image/") || (url.protocol !== "blob:" && setup.origins.includes(url.origin))) {
        return url.href;
      }
      throw new Error("image must be on an --embed-origin, or a data: address");
    });
  });
  // This tells nothing, and the browser lets only the allowed origins hold the frame.
  parent.postMessage("locationd map", "*");
}
