// The pins and images of an embedding page.

import { setMode } from "./camera.js";
import { checkedCoordinate, checkedIds, checkedItems, optionalColour, optionalText } from "./checks.js";
import { element } from "./dom.js";
import { map } from "./map.js";
import { onPress, PIN_HEIGHT, pinIcon, TARGET } from "./pinIcon.js";
import { inView } from "./position.js";
import { keepInView } from "./worldCopies.js";

const MOST_ANNOTATIONS = 2000;
const FIELDS = ["latitude", "longitude", "title", "subtitle", "color", "image"];

/** @typedef {Coordinate & {title?: string, subtitle?: string, image?: string, colour?: string}} Annotation */

/** @type {Map<string, {annotation: Annotation, marker: L.Marker}>} */
const shown = new Map();
/** @type {string | undefined} */
let selected;
/** @type {L.Popup | undefined} */
let callout;
/** @type {(event: "select" | "deselect", id: string) => void} */
let observer = () => {};

/** @param {typeof observer} listener */
export const observeSelection = (listener) => (observer = listener);

/** @param {Annotation | undefined} annotation The selected one. */
function showCallout(annotation) {
  const { title = "", subtitle = "", image } = annotation ?? {};
  const old = callout;
  if (!annotation || !(title || subtitle)) {
    callout = undefined;
    old?.remove();
    return;
  }
  const words = element("div", { className: "callout" }, element("strong", {}, title), element("span", {}, subtitle));
  const offset = [0, 7 - (image ? TARGET / 2 : PIN_HEIGHT)];
  callout = old ?? L.popup({ offset, minWidth: 120, maxWidth: 240, autoPanPadding: [12, 12], closeOnClick: false });
  // The map does not chase one that moves.
  callout.options.autoPan = !old;
  callout.setLatLng(inView(annotation)).setContent(words);
  if (old) return;
  setMode("free");
  callout.openOn(map);
}

/** @param {unknown} id Null for none. */
export function selectAnnotation(id) {
  const [before, next] = [selected, typeof id === "string" ? id : undefined];
  if (id !== null && !(next !== undefined && shown.has(next))) throw new Error("give the id of an annotation, or null");
  if (next === before) return;
  selected = next;
  showCallout(undefined);
  if (before !== undefined) observer("deselect", before);
  if (next === undefined) return;
  showCallout(shown.get(next)?.annotation);
  observer("select", next);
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
  const marker = keepInView(L.marker(inView(annotation), { icon, title }));
  onPress(marker, () => selectAnnotation(id));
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
  for (const [id, annotation] of checkedItems(list, FIELDS, check, shown, MOST_ANNOTATIONS)) {
    const old = shown.get(id);
    const looks = (/** @type {Annotation} */ { title, image, colour }) => JSON.stringify([title, image, colour]);
    // One that only moves keeps its image and the focus.
    const isKept = old && looks(old.annotation) === looks(annotation);
    if (!isKept) old?.marker.remove();
    const marker = isKept ? old.marker.setLatLng(inView(annotation)) : makeMarker(id, annotation);
    shown.set(id, { annotation, marker });
    if (selected === id) showCallout(annotation);
  }
}

/** @param {unknown} ids */
export function removeAnnotations(ids) {
  for (const id of checkedIds(ids)) {
    shown.get(id)?.marker.remove();
    shown.delete(id);
    if (selected === id) selectAnnotation(null);
  }
}

map.on("popupclose", ({ popup }) => popup === callout && selectAnnotation(null));
