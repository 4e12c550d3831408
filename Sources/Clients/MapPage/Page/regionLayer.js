// Paints regions in the colour of their state.

import { addCanvasTiles, colour, TILE } from "./canvasTiles.js";
import { observeRegions, shapes, toneOf } from "./regions.js";

// In pixels. A smaller region is a dot, and only a larger one is named.
const [DOT, NAMED] = [5, 44];
// In pixels. The outline of a larger region is never dashed.
const LARGEST_DASHED = 5000;
// In pixels. A dot, an outline or the place of a name lies at most this far beyond its region.
const MARGIN = 20;
// In characters.
const LONGEST_NAME = 24;
const TONES = ["inside", "outside", "unknown", "danger"];

/** @type {Shape | undefined} Painted in place of the stored region of that name. */
let highlighted;

/**
 * @param {Tile} tile
 * @param {Iterable<Shape>} all
 * @param {Shape} [omitted]
 * @returns {Label[]}
 */
function paint({ left: tileLeft, top, scale, context: open }, all, omitted) {
  /** @type {Record<string, string>} */
  const colours = Object.fromEntries(TONES.map((tone) => [tone, colour(tone)]));
  /** @type {Label[]} */
  const labels = [];

  /**
   * @param {Shape} shape
   * @param {number} left
   */
  function paintOne(shape, left) {
    const [width, height] = [(shape.east - shape.west) * scale, (shape.south - shape.north) * scale];
    const [x, y] = [shape.west * scale - left + width / 2, shape.north * scale - top + height / 2];
    const size = Math.max(width, height);
    const reach = TILE / 2 + MARGIN;
    if (Math.abs(x - TILE / 2) > reach + width / 2 || Math.abs(y - TILE / 2) > reach + height / 2) return;
    const { state = "unknown", identifier } = shape.region;
    const context = open();
    context.fillStyle = colours[toneOf(shape.region)];
    if (size < DOT) {
      context.fillRect(x - 1.5, y - 1.5, 3, 3);
      return;
    }
    Object.assign(context, { strokeStyle: context.fillStyle, lineJoin: "round" });
    context.lineWidth = shape === highlighted ? 3 : size < NAMED ? 1 : 2;
    context.setLineDash(state === "unknown" && size >= NAMED && size < LARGEST_DASHED ? [7, 5] : []);
    for (const rings of shape.parts ?? [[]]) {
      context.beginPath();
      if (!shape.parts) context.ellipse(x, y, width / 2, height / 2, 0, 0, 2 * Math.PI);
      for (const ring of rings) {
        context.moveTo(ring[0][0] * scale - left, ring[0][1] * scale - top);
        for (const point of ring) context.lineTo(point[0] * scale - left, point[1] * scale - top);
        context.closePath();
      }
      context.globalAlpha = 0.15;
      context.fill("evenodd");
      context.globalAlpha = 1;
      context.stroke();
    }
    if (size < NAMED) return;
    const text = identifier.length > LONGEST_NAME ? `${identifier.slice(0, LONGEST_NAME - 1)}…` : identifier;
    // Above the middle, where the position or a handle often is.
    const above = Math.max(height / 4, MARGIN);
    labels.push({ x, y: y - above, text, rank: size, kind: "region", tone: toneOf(shape.region) });
  }

  const [north, south] = [(top - MARGIN) / scale, (top + TILE + MARGIN) / scale];
  for (const shape of all) {
    if (shape.south < north || shape.north > south || shape === omitted) continue;
    paintOne(shape, tileLeft);
    if (shape.east > 1) paintOne(shape, tileLeft + scale);
    if (shape.west < 0) paintOne(shape, tileLeft - scale);
  }
  return labels;
}

const repaintAll = addCanvasTiles("regions", (tile) =>
  paint(tile, shapes.values(), highlighted && shapes.get(highlighted.region.identifier)),
);
// A layer of its own, so that dragging one region does not paint thousands.
const repaintHighlighted = addCanvasTiles("regions", (tile) =>
  highlighted ? paint(tile, [highlighted]) : [],
);

/** @param {Shape} [shape] */
export function highlight(shape) {
  if (shape?.region.identifier !== highlighted?.region.identifier) repaintAll();
  highlighted = shape;
  repaintHighlighted();
}

observeRegions(repaintAll);
