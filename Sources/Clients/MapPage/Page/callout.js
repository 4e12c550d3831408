// The bubble over a pin or a point. A phone has no room for it on the map, and shows it in the panel.

import { isInSight, setMode } from "./camera.js";
import { routeFrom, routeTo } from "./directions.js";
import { buttons, byId, element, phone } from "./dom.js";
import { toCoordinate } from "./geometry.js";
import { map } from "./map.js";
import { reasonOf } from "./notices.js";
import { ask } from "./server.js";
import { isOpen, openTab } from "./tabs.js";
import { coordinates } from "./units.js";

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
 * @returns {Promise<Caption & {isFound?: boolean}>}
 */
export async function addressAt(point) {
  try {
    /** @type {{placemarks: Placemark[]}} */
    const { placemarks: [found] } = await ask("places", { op: "reverseGeocode", ...toCoordinate(point) });
    if (!found) return { title: "No address is known here" };
    // The gazetteer knows only towns, and the nearest may be far off.
    const distance = (found.locality && found.distance) || 0;
    const away = distance >= 1000 ? `${Math.round(distance / 1000)} km from ` : "";
    return { ...captionOf(found), title: away + captionOf(found).title, isFound: true };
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
  map.closePopup();
  const isInPanel = phone.matches;
  const look = isInPanel
    ? { className: "spot", offset: [0, 0], closeButton: false, autoPan: false }
    : { minWidth: 250, maxWidth: 300, autoPanPadding: [68, 68], offset: [0, 7 - lift] };
  const popup = L.popup({ ...look, closeOnClick: false }).setLatLng(point).setContent(element("span", {}));
  /** @param {Caption} words */
  const show = (words) => {
    if (words !== caption && !popup.isOpen()) return;
    const node = content(point, words, actions);
    const isKeyboard = map.getContainer().matches(":focus-visible, :has(:focus-visible)");
    if (isInPanel) byId("place-words").replaceChildren(node);
    else popup.setContent(node);
    if (!popup.isOpen()) popup.openOn(map);
    if (isInPanel) showInPanel(point);
    if (isKeyboard) node.querySelector("button")?.focus({ preventScroll: true });
  };
  show(caption);
  return show;
}

/** @param {L.LatLng} point */
function showInPanel(point) {
  openTab("place");
  map.invalidateSize();
  if (!isInSight(point)) map.setView(point, map.getZoom(), { animate: false });
}

map.on("popupclose", () => isOpen("place") && openTab(phone.matches ? undefined : "regions"));
// Another page of the panel ends it.
byId("pages").addEventListener("open", () => phone.matches && !isOpen("place") && map.closePopup(), true);
byId("place-close").onclick = () => map.closePopup();
