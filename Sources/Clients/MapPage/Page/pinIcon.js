// The look of a pin.

import { element } from "./dom.js";

// In pixels: what a finger can hit, and how high the pin in it is drawn.
export const [TARGET, PIN_HEIGHT] = [44, 34];

/** @param {string} colour */
export function pinIcon(colour = "") {
  const head = element("div", {});
  head.style.color = colour;
  return L.divIcon({ className: "pin", iconSize: [TARGET, TARGET], iconAnchor: [TARGET / 2, TARGET - 5], html: head });
}

/**
 * @param {L.Marker} marker
 * @param {() => void} action For a tap, or Enter.
 */
export function onPress(marker, action) {
  marker.on("click", action);
  marker.on("keypress", ({ originalEvent }) => {
    if (originalEvent.key !== "Enter") return;
    // The key would go on to press the callout's first button.
    originalEvent.preventDefault();
    action();
  });
}
