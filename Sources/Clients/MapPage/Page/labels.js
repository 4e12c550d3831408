// Names on the map. They stay upright as it turns, and none covers another of its layer.

import { turn } from "./camera.js";
import { element } from "./dom.js";
import { map } from "./map.js";

// In pixels, with room to spare.
const [LETTER_WIDTH, LINE_HEIGHT, GAP] = [7, 15, 12];
// In degrees. After turning this far, other labels may be in one another's way.
const TURN_STEP = 10;

/**
 * @param {Label[]} labels
 * @param {number} degrees By which the map is turned.
 */
function withoutOverlaps(labels, degrees) {
  const [sine, cosine] = [Math.sin((degrees * Math.PI) / 180), Math.cos((degrees * Math.PI) / 180)];
  /** @type {{x: number, y: number, width: number, height: number}[]} */
  const taken = [];
  return labels.sort((one, other) => other.rank - one.rank).filter(({ x: east, y: south, text }) => {
    const lines = text.split("\n");
    const [x, y] = [east * cosine - south * sine, east * sine + south * cosine];
    const width = Math.max(...lines.map(({ length }) => length)) * LETTER_WIDTH + GAP;
    const height = lines.length * LINE_HEIGHT + GAP;
    const isFree = taken.every(
      (box) => 2 * Math.abs(box.x - x) >= box.width + width || 2 * Math.abs(box.y - y) >= box.height + height,
    );
    if (isFree) taken.push({ x, y, width, height });
    return isFree;
  });
}

/**
 * @param {string} pane
 * @param {() => Label[]} gather In pixels of the world at the map's zoom.
 * @returns {() => void} Places them anew, before the next frame.
 */
export function addLabels(pane, gather) {
  const container = element("div", { className: "labels", ariaHidden: "true" });
  let [frame, placedTurn, isZooming] = [0, 0, false];

  function place() {
    [frame, placedTurn] = [0, turn];
    const origin = map.getPixelOrigin();
    const nodes = withoutOverlaps(isZooming ? [] : gather(), turn).map(({ x, y, text, kind, tone }) => {
      const node = element("div", { className: `label ${kind}` }, element("span", {}, text));
      Object.assign(node.style, { left: `${Math.round(x - origin.x)}px`, top: `${Math.round(y - origin.y)}px` });
      if (tone) node.dataset.tone = tone;
      return node;
    });
    container.replaceChildren(...nodes);
    // After the layer's own tiles, and so above them.
    if (!container.isConnected) map.getPane(pane).append(container);
  }

  const placeSoon = () => void (frame = frame || requestAnimationFrame(place));
  map.on("zoomstart zoomend", ({ type }) => (isZooming = type === "zoomstart"));
  map.on("zoomstart zoomend viewreset", placeSoon);
  map.on("turn", () => Math.abs(turn - placedTurn) >= TURN_STEP && placeSoon());
  return placeSoon;
}
