// Tells a tap on the map from a drag and from the first half of a double click.

import { isDrag } from "./camera.js";
import { map } from "./map.js";

// In milliseconds.
const DOUBLE_CLICK = 250;

/**
 * @param {(point: L.LatLng) => void} listener
 * @param {(point: L.LatLng) => boolean} takesAtOnce Says whether it has dealt with a click that cannot wait.
 */
export function onTap(listener, takesAtOnce = () => false) {
  let timer = 0;
  map.on("click dblclick", ({ type, latlng }) => {
    clearTimeout(timer);
    // Letting go of a handle, or of a turned map, also clicks.
    if (type === "click" && !isDrag && !takesAtOnce(latlng)) timer = setTimeout(listener, DOUBLE_CLICK, latlng);
  });
}
