// The selected region: its form, and what its handles do.

import { frame, setMode } from "./camera.js";
import { byId, field, setText } from "./dom.js";
import { ANCHOR } from "./format.js";
import { contains, cornersOf, polygonsOf, project, shapeOf, worldWidth } from "./geometry.js";
import { hideHandles, MOST_CORNERS, showHandles } from "./handles.js";
import { map } from "./map.js";
import { dismiss, offerUndo, reportFailure } from "./notices.js";
import { highlight } from "./regionLayer.js";
import { isTaken, observeRegions, remove, save, shapes } from "./regions.js";
import { openTab } from "./tabs.js";

// A selected region is not shown closer than this.
const CLOSEST_ZOOM = 19;
// In pixels. A tap this near a region selects it.
const TAP_REACH = 8;

/** @type {Region | undefined} */
let selected;
/** While a change is being made or stored, news from the daemon must not take the handles away. */
let isBusy = false;

/** @param {Region} region */
const isAnchorWatch = (region) => region.identifier === ANCHOR && Boolean(region.alarm);

/** @param {Region} region */
function noteOn(region) {
  if (region.configured) return "This region is set in the daemon's configuration.";
  if (!region.geometry) return "Drag the middle to move it, and the rim to resize it.";
  if (polygonsOf(region.geometry).flat(2).length > MOST_CORNERS) return "With so many corners, it can only be moved.";
  return "Drag the middle or a corner. Double-click a corner to remove it.";
}

/** @param {Region} draft */
function preview(draft) {
  isBusy = true;
  highlight(shapeOf(draft));
  if (!draft.geometry) field("region-radius").value = String(draft.radius);
}

/** @param {string} [identifier] */
function load(identifier) {
  const shape = identifier === undefined ? undefined : shapes.get(identifier);
  selected = shape?.region;
  isBusy = false;
  highlight(shape);
  byId("editor").hidden = !selected;
  if (selected && !selected.configured) showHandles(selected, preview, commit);
  else hideHandles();
  if (!selected) return;
  field("region-name").value = selected.identifier;
  field("region-radius").value = selected.geometry ? "" : String(selected.radius);
  byId("radius-field").hidden = Boolean(selected.geometry);
  const isFixed = Boolean(selected.configured);
  for (const part of ["radius", "save", "delete"]) field(`region-${part}`).disabled = isFixed;
  // Under another name it would leave room for a new anchor.
  field("region-name").disabled = isFixed || isAnchorWatch(selected);
  setText("region-note", noteOn(selected));
}

/** @param {Region} changed */
async function commit(changed) {
  if (!selected) return;
  const [old, before] = [selected, selected.identifier];
  let after = before;
  isBusy = true;
  try {
    const isRenamed = changed.identifier !== before;
    if (isRenamed && (await isTaken(changed.identifier))) throw new Error("another region has that name");
    // The new name is added before the old is removed, so a failure in between leaves the place watched.
    await save(changed);
    after = changed.identifier;
    if (isRenamed) await remove(before);
    dismiss("change");
    // A slip of the finger must not move an alarm for good, or unnoticed.
    if (old.alarm && !isRenamed) offerUndo(`Changed ${before}.`, () => save(old));
  } catch (error) {
    reportFailure("Not changed", "change")(error);
  }
  if (selected?.identifier === before) load(after);
}

/** @param {string} identifier */
export function select(identifier) {
  setMode("free");
  map.closePopup();
  openTab("regions");
  load(identifier);
}

/** @param {string} identifier */
export function reveal(identifier) {
  const shape = shapes.get(identifier);
  if (!shape) return;
  openTab("regions");
  frame(cornersOf(shape), CLOSEST_ZOOM);
  select(identifier);
}

/** Says whether a region was selected. */
export function deselect() {
  const had = Boolean(selected);
  load();
  return had;
}

/**
 * The smallest region at a point.
 * @param {L.LatLng} point
 */
export function regionAt(point) {
  const [position, reach] = [project([point.lng, point.lat]), TAP_REACH / worldWidth(map.getZoom())];
  const hits = [...shapes.values()].filter((shape) => contains(shape, position, reach));
  return hits.sort((one, other) => one.east - one.west - (other.east - other.west))[0];
}

export async function deleteSelected() {
  const region = selected;
  if (!region || region.configured) return;
  if (isAnchorWatch(region)) {
    deselect();
    byId("anchor-raise").click();
    return;
  }
  const tell = () => offerUndo(`Deleted ${region.identifier}.`, () => save(region));
  await remove(region.identifier).then(tell, reportFailure("Not deleted"));
}

byId("editor").onsubmit = (event) => {
  event.preventDefault();
  if (!selected) return;
  const [identifier, radius] = [field("region-name").value, field("region-radius").valueAsNumber];
  commit(selected.geometry ? { ...selected, identifier } : { ...selected, identifier, radius });
};
byId("region-close").onclick = deselect;
byId("region-delete").onclick = deleteSelected;

/** @param {Region} [region] */
const outline = (region) => JSON.stringify(region?.geometry ?? [region?.latitude, region?.longitude, region?.radius]);

observeRegions(() => {
  if (!selected || isBusy) return;
  const shape = shapes.get(selected.identifier);
  // A new state alone must not undo what is being typed.
  if (shape && outline(shape.region) === outline(selected)) {
    selected = shape.region;
    highlight(shape);
  } else {
    load(selected.identifier);
  }
});
