// The list of regions.

import { byId, row, setText } from "./dom.js";
import { reveal } from "./editor.js";
import { count, metres } from "./format.js";
import { polygonsOf } from "./geometry.js";
import { observeRegions, shapes, toneOf, trouble } from "./regions.js";

const MOST_ROWS = 100;

/** @param {Region} region */
export function regionRow(region) {
  const corners = region.geometry && polygonsOf(region.geometry).flat().reduce((sum, ring) => sum + ring.length - 1, 0);
  const outline = region.geometry ? `Polygon, ${corners} corners` : `Circle, radius ${metres(region.radius)}`;
  const { identifier, state, alarm } = region;
  const subtitle = alarm ? `${outline}, alarm when ${alarm}` : outline;
  return row({ title: identifier, subtitle, aside: state, tone: toneOf(region), onclick: () => reveal(identifier) });
}

function update() {
  const regions = [...shapes.values()].map(({ region }) => region);
  const inside = regions.filter(({ state }) => state === "inside");
  const listed = [...inside, ...regions.filter(({ state }) => state !== "inside")].slice(0, MOST_ROWS);
  const list = byId("region-list");
  const focused = [...list.children].findIndex((item) => item.contains(document.activeElement));
  list.replaceChildren(...listed.map(regionRow));
  list.children[focused]?.querySelector("button")?.focus();

  const rest = regions.length > MOST_ROWS ? ` Search finds those beyond the first ${MOST_ROWS}.` : "";
  const summary = regions.length
    ? `${count(regions.length, "region")}, ${inside.length} inside.${rest}`
    : "No regions yet. Drop the anchor, or draw a circle or a polygon.";
  setText("region-summary", trouble ? `Regions cannot be listed: ${trouble}` : summary);
}

observeRegions(update);
update();
