// Draws the files given with --show.

import { openCallout } from "./callout.js";
import { withoutMarkup } from "./dom.js";
import { tool } from "./drawing.js";
import { count } from "./format.js";
import { unwrap } from "./geometry.js";
import { map } from "./map.js";
import { notify } from "./notices.js";
import { addPins } from "./pins.js";

const USUAL_COLOUR = "#e8590c";
const renderer = L.canvas({ pane: "files", tolerance: 6 });

/** @type {L.LatLng[]} The corners of every line and area. */
export const extents = [];

/** @param {Position} position */
const place = ([lng, lat]) => ({ lat, lng });

/** @param {Position[]} path */
const trace = (path) => unwrap(path).map(place);

/**
 * @param {Map<string, string>} properties
 * @param {string[]} names
 */
function colourOf(properties, ...names) {
  return [...names, "color", "colour"]
    .map((name) => (properties.get(name) ?? "").trim().replace(/^([\da-f]{3}){1,2}$/i, "#$&"))
    .find((text) => !text.includes("var(") && CSS.supports("color", text));
}

/**
 * @param {Feature} feature
 * @param {string} fileName
 * @returns {PinSpec[]}
 */
function draw({ name, properties: pairs = [], points = [], lines = [], polygons = [] }, fileName) {
  const properties = new Map(pairs);
  const text = ["subtitle", "description", "desc", "cmt", "address"].map((key) => properties.get(key)).find(Boolean);
  // Google Earth writes descriptions in HTML.
  const subtitle = text && /\.km[lz]$/i.test(fileName) ? withoutMarkup(text) : text;
  const caption = { title: properties.get("title") || name || fileName, subtitle };
  const color = colourOf(properties, "stroke", "fill") ?? USUAL_COLOUR;
  const style = { renderer, color, fillColor: colourOf(properties, "fill") ?? color, bubblingMouseEvents: false };
  const paths = [
    ...lines.filter(({ length }) => length > 0).map((line) => L.polyline(trace(line), { ...style, weight: 4 })),
    ...polygons.map((rings) => L.polygon(rings.map(trace), { ...style, weight: 2 })),
  ];
  for (const path of paths) {
    path.on("click", ({ latlng }) => tool || openCallout(latlng, caption)).addTo(map);
    extents.push(path.getBounds().getNorthWest(), path.getBounds().getSouthEast());
  }
  return points.map((point) => ({ point: place(point), caption, colour: colourOf(properties, "marker-color") }));
}

/** @param {Setup["files"]} files */
export function showFiles(files) {
  addPins(files.flatMap(({ name, features }) => features.flatMap((feature) => draw(feature, name))));
  const problems = files.flatMap(({ name, features }) => {
    if (features.length === 0) return `${name}, which has no points, lines or areas`;
    return features.flatMap(({ problem }) => (problem ? `${name}, ${problem}` : []));
  });
  if (problems.length === 0) return;
  const rest = problems.length > 1 ? ` (and ${count(problems.length - 1, "other")})` : "";
  notify("files", `Not drawn: ${problems[0]}${rest}`, { actions: [["OK", () => {}]] });
}
