// The bubble over a pin or a point.

import { setMode } from "./camera.js";
import { routeFrom, routeTo } from "./directions.js";
import { buttons, element } from "./dom.js";
import { coordinates } from "./format.js";
import { toCoordinate } from "./geometry.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { ask } from "./server.js";

/**
 * Why a place's point may be far from what was asked for.
 * @param {Placemark} placemark
 */
const caveatOf = ({ unmatched, largestTown }) =>
  unmatched ? `The town's centre: “${unmatched}” was not matched` : largestTown && `Shown at ${largestTown}`;

/** @param {Placemark} placemark */
export const captionOf = (placemark) => ({
  title: placemark.name ?? placemark.formattedAddress ?? coordinates(placemark),
  subtitle: [caveatOf(placemark), placemark.formattedAddress].filter(Boolean).join(". "),
  credit: placemark.attribution,
});

/**
 * @param {L.LatLng} point
 * @returns {Promise<Caption>}
 */
export async function addressAt(point) {
  try {
    /** @type {{placemarks: Placemark[]}} */
    const { placemarks: [found] } = await ask("places", { op: "reverseGeocode", ...toCoordinate(point) });
    if (!found) return { title: "No address is known here" };
    // The gazetteer knows only towns, and the nearest may be far off.
    const distance = (found.locality && found.distance) || 0;
    const away = distance >= 1000 ? `${Math.round(distance / 1000)} km from ` : "";
    return { ...captionOf(found), title: away + captionOf(found).title };
  } catch (error) {
    return { title: "No address", subtitle: reasonOf(error) };
  }
}

/**
 * @param {L.LatLng} point
 * @param {Caption} caption
 * @param {Action[]} actions
 */
function content(point, { title, subtitle, credit }, actions) {
  const place = { ...toCoordinate(point), title };
  /** @type {Action[]} */
  const all = [["Directions", () => routeTo(place)], ["From here", () => routeFrom(place)], ...actions];
  return element(
    "div",
    { className: "callout" },
    element("strong", {}, title),
    element("span", {}, subtitle === title ? "" : subtitle ?? ""),
    element("small", {}, coordinates(place)),
    element("small", {}, credit ?? ""),
    element("div", {}, ...buttons(all.map(([label, act]) => [label, () => (map.closePopup(), act())]))),
  );
}

/**
 * @param {L.LatLng} point
 * @param {Caption} caption
 * @param {{actions?: Action[], lift?: number}} options `lift` is the pin's height in pixels.
 * @returns {(caption: Caption) => void} Replaces the words.
 */
export function openCallout(point, caption, { actions = [], lift = 0 } = {}) {
  setMode("free");
  const size = { minWidth: 250, maxWidth: 270, autoPanPadding: [12, 68] };
  const popup = L.popup({ ...size, offset: [0, 7 - lift], closeOnClick: false }).setLatLng(point);
  /** @param {Caption} words */
  const show = (words) => {
    const node = content(point, words, actions);
    const isKeyboard = map.getContainer().matches(":focus-visible, :has(:focus-visible)");
    popup.setContent(node);
    if (words === caption) popup.openOn(map);
    if (isKeyboard) node.querySelector("button")?.focus({ preventScroll: true });
  };
  show(caption);
  return show;
}
