// Draws the user's files, and lists them.

import { openCallout } from "./callout.js";
import { frame } from "./camera.js";
import { byId, closeButton, isColour, row, withoutMarkup } from "./dom.js";
import { tool } from "./drawing.js";
import { count } from "./format.js";
import { boxOf, cornersOf, project, unwrap } from "./geometry.js";
import { map, USUAL_COLOUR } from "./map.js";
import { dismiss, notify } from "./notices.js";
import { addPins, removePins } from "./pins.js";
import { passingPin } from "./savedPins.js";
import { inSlices } from "./slices.js";
import { keepInView } from "./worldCopies.js";

const renderer = L.canvas({ pane: "files", tolerance: 6 });

/** @typedef {{caption: Caption, colour: string, fill?: string, point?: Position, rings?: Position[][]}} Part */

/** @type {Set<{corners: L.LatLng[], size: number}>} `corners` span its points, lines and areas. */
const shown = new Set();

export const fileCorners = () => [...shown].flatMap(({ corners }) => corners);

/** @param {Feature} feature */
const partCount = ({ points = [], lines = [], polygons = [] }) => points.length + lines.length + polygons.length;

/**
 * In points, lines and areas.
 * @param {ShownFile} file
 */
export const sizeOf = ({ features }) => features.reduce((sum, feature) => sum + partCount(feature), 0);

export const shownSize = () => [...shown].reduce((sum, { size }) => sum + size, 0);

/** @param {Position} position */
const place = ([lng, lat]) => ({ lat, lng });

/**
 * @param {Map<string, string>} properties
 * @param {string[]} names
 */
function colourOf(properties, ...names) {
  return [...names, "color", "colour"]
    .map((name) => (properties.get(name) ?? "").trim().replace(/^([\da-f]{3}){1,2}$/i, "#$&"))
    .find((text) => text && isColour(text));
}

/**
 * @param {Feature} feature
 * @param {string} fileName
 * @returns {Part[]}
 */
function partsOf({ name, properties: pairs = [], points = [], lines = [], polygons = [] }, fileName) {
  const properties = new Map(pairs);
  const text = ["subtitle", "description", "desc", "cmt", "address"].map((key) => properties.get(key)).find(Boolean);
  // Google Earth writes descriptions in HTML.
  const subtitle = text && /\.km[lz]$/i.test(fileName) ? withoutMarkup(text) : text;
  const caption = { title: properties.get("title") || name || fileName, subtitle };
  const colour = colourOf(properties, "stroke", "fill") ?? USUAL_COLOUR;
  const [pinColour, fill] = [colourOf(properties, "marker-color") ?? USUAL_COLOUR, colourOf(properties, "fill")];
  return [
    ...points.map((point) => ({ caption, colour: pinColour, point })),
    ...lines.filter(({ length }) => length > 0).map((line) => ({ caption, colour, rings: [line] })),
    ...polygons.map((rings) => ({ caption, colour, fill: fill ?? colour, rings })),
  ];
}

/** @param {Part} part */
function drawPath({ caption, colour: color, fill: fillColor, rings = [] }) {
  const paths = rings.map((ring) => unwrap(ring).map(place));
  const style = { renderer, color, fillColor, weight: fillColor ? 2 : 4, bubblingMouseEvents: false };
  const path = fillColor ? L.polygon(paths, style) : L.polyline(paths[0], style);
  return keepInView(path).on("click", ({ latlng }) => tool || openCallout(latlng, caption)).addTo(map);
}

/** @param {Part} part */
const pinsOf = ({ point, caption, colour }) => (point ? [passingPin(place(point), caption, colour)] : []);

/** @param {Feature} feature */
const spanOf = ({ points = [], lines = [], polygons = [] }) => [
  ...points.map(place),
  ...[...lines, ...polygons.flat()].flatMap((path) => (path.length ? cornersOf(boxOf(unwrap(path).map(project))) : [])),
];

/** @param {ShownFile} file */
function showFile({ name, features }) {
  const corners = features.flatMap(spanOf);
  if (corners.length === 0) return corners;
  const entry = { corners, size: sizeOf({ name, features }) };
  shown.add(entry);
  /** @type {[L.Polyline[], Pin[]]} */
  const [paths, pins] = [[], []];
  const item = row({ title: name, aside: "drawing…", onclick: () => frame(corners) });

  async function draw() {
    /** @type {Part[][]} */
    const parts = [];
    await inSlices(features, (some) => parts.push(some.flatMap((feature) => partsOf(feature, name))));
    await inSlices(parts.flat(), (some) => {
      if (!shown.has(entry)) return;
      paths.push(...some.filter(({ rings }) => rings).map(drawPath));
      pins.push(...addPins(some.flatMap(pinsOf)));
    });
    item.querySelector(".row > small")?.replaceChildren("file");
  }

  const onclick = () => {
    shown.delete(entry);
    item.remove();
    inSlices(paths, (some) => some.forEach((path) => path.remove()));
    inSlices(pins, removePins);
  };
  item.append(closeButton(onclick, `Close ${name}`));
  byId("file-list").append(item);
  draw();
  return corners;
}

/**
 * @param {ShownFile[]} files
 * @returns {L.LatLng[]} Points that span what is being drawn.
 */
export function showFiles(files) {
  const problems = files.flatMap(({ name, features }) => {
    if (features.length === 0) return `${name}, which has no points, lines or areas`;
    return features.flatMap(({ problem }) => (problem ? `${name}, ${problem}` : []));
  });
  const rest = problems.length > 1 ? ` (and ${count(problems.length - 1, "other")})` : "";
  const cure = "The map draws GeoJSON, GPX, KML, KMZ and CSV. Mend the file, and open it again.";
  if (problems.length > 0) notify("files", `Not drawn: ${problems[0]}${rest}`, { cure });
  else dismiss("files");
  return files.flatMap(showFile);
}
