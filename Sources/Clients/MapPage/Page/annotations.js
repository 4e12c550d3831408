// The pins and images of an embedding page.

import { setMode } from "./camera.js";
import { checkedCoordinate, checkedIds, checkedItems, optionalColour, optionalText } from "./checks.js";
import { element } from "./dom.js";
import { map } from "./map.js";
import { onPress, PIN_HEIGHT, pinIcon, TARGET } from "./pinIcon.js";
import { inView } from "./position.js";

const MOST_ANNOTATIONS = 2000;

/** @typedef {Coordinate & {title?: string, subtitle?: string, image?: string, colour?: string}} Annotation */

/** @type {Map<string, {annotation: Annotation, marker: L.Marker}>} */
const shown = new Map();
/** @type {{id: string, popup: L.Popup} | undefined} */
let selected;
/** @type {(id: string) => void} */
let observer = () => {};

/** @param {(id: string) => void} listener */
export const onSelect = (listener) => (observer = listener);

/** @param {Annotation} annotation */
const words = ({ title = "", subtitle = "" }) =>
  element("div", { className: "callout" }, element("strong", {}, title), element("span", {}, subtitle));

/** @param {string} id */
function select(id) {
  const annotation = shown.get(id)?.annotation;
  map.closePopup();
  if (annotation?.title || annotation?.subtitle) {
    setMode("free");
    const offset = [0, 7 - (annotation.image ? TARGET / 2 : PIN_HEIGHT)];
    const popup = L.popup({ offset, minWidth: 120, maxWidth: 240, autoPanPadding: [12, 12] });
    selected = { id, popup: popup.setLatLng(inView(annotation)).setContent(words(annotation)).openOn(map) };
  }
  observer(id);
}

/**
 * @param {string} id
 * @param {Annotation} annotation
 */
function makeMarker(id, annotation) {
  const { title = "", image, colour } = annotation;
  // An image that fails must not hide its place.
  const html = image ? element("img", { src: image, alt: "", onerror: () => marker.setIcon(pinIcon(colour)) }) : null;
  const icon = html ? L.divIcon({ className: "annotation", iconSize: [TARGET, TARGET], html }) : pinIcon(colour);
  /** @type {L.Marker} */
  const marker = L.marker(inView(annotation), { icon, title });
  onPress(marker, () => select(id));
  return marker.addTo(map);
}

/**
 * @param {unknown} list
 * @param {(address: string) => string} locateImage
 */
export function addAnnotations(list, locateImage) {
  /** @type {(item: any) => Annotation} */
  const check = (item) => {
    const [title, subtitle, image] = ["title", "subtitle", "image"].map((name) => optionalText(item, name));
    const colour = optionalColour(item);
    return { ...checkedCoordinate(item), title, subtitle, colour, image: image && locateImage(image) };
  };
  for (const [id, annotation] of checkedItems(list, check, shown, MOST_ANNOTATIONS)) {
    const old = shown.get(id);
    const looks = (/** @type {Annotation} */ { title, image, colour }) => JSON.stringify([title, image, colour]);
    // One that only moves keeps its image and the focus.
    const isKept = old && looks(old.annotation) === looks(annotation);
    if (!isKept) old?.marker.remove();
    const marker = isKept ? old.marker.setLatLng(inView(annotation)) : makeMarker(id, annotation);
    shown.set(id, { annotation, marker });
    if (selected?.id !== id) continue;
    selected.popup.options.autoPan = false;
    selected.popup.setLatLng(inView(annotation)).setContent(words(annotation));
  }
}

/** @param {unknown} ids */
export function removeAnnotations(ids) {
  for (const id of checkedIds(ids)) {
    shown.get(id)?.marker.remove();
    shown.delete(id);
    if (selected?.id === id) map.closePopup();
  }
}

map.on("popupclose", () => (selected = undefined));
// The map repeats to the east and west.
map.on("moveend", () => {
  for (const { annotation, marker } of shown.values()) {
    if (inView(annotation).lng !== marker.getLatLng().lng) marker.setLatLng(inView(annotation));
  }
});
