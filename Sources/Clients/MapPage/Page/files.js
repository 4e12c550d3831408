// Draws the user's files, and lists them.

import { openCallout } from "./callout.js";
import { frame } from "./camera.js";
import { byId, element, row, withoutMarkup } from "./dom.js";
import { tool } from "./drawing.js";
import { count } from "./format.js";
import { unwrap } from "./geometry.js";
import { map } from "./map.js";
import { dismiss, notify } from "./notices.js";
import { addPins, removePins } from "./pins.js";
import { passingPin } from "./savedPins.js";

const USUAL_COLOUR = "#e8590c";
const renderer = L.canvas({ pane: "files", tolerance: 6 });

/** @type {Set<L.LatLng[]>} For each file, its points and the corners of its lines and areas. */
const extents = new Set();

export const fileCorners = () => [...extents].flat();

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
 * @returns {{paths: L.Polyline[], specs: PinSpec[]}}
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
  for (const path of paths) path.on("click", ({ latlng }) => tool || openCallout(latlng, caption)).addTo(map);
  const colour = colourOf(properties, "marker-color") ?? USUAL_COLOUR;
  return { paths, specs: points.map((point) => passingPin(place(point), caption, colour)) };
}

/** @param {ShownFile} file */
function showFile({ name, features }) {
  const drawn = features.map((feature) => draw(feature, name));
  const [paths, pins] = [drawn.flatMap((part) => part.paths), addPins(drawn.flatMap((part) => part.specs))];
  const corners = [
    ...paths.flatMap((path) => [path.getBounds().getNorthWest(), path.getBounds().getSouthEast()]),
    ...pins.map(({ marker }) => marker.getLatLng()),
  ];
  if (corners.length === 0) return corners;
  const item = row({ title: name, aside: "file", onclick: () => frame(corners) });
  const onclick = () => {
    for (const path of paths) path.remove();
    removePins(pins);
    extents.delete(corners);
    item.remove();
  };
  item.append(element("button", { className: "close", title: "Close", ariaLabel: `Close ${name}`, onclick }));
  byId("file-list").append(item);
  extents.add(corners);
  return corners;
}

/**
 * @param {ShownFile[]} files
 * @returns {L.LatLng[]} Points that span what was drawn.
 */
export function showFiles(files) {
  const corners = files.flatMap(showFile);
  const problems = files.flatMap(({ name, features }) => {
    if (features.length === 0) return `${name}, which has no points, lines or areas`;
    return features.flatMap(({ problem }) => (problem ? `${name}, ${problem}` : []));
  });
  const rest = problems.length > 1 ? ` (and ${count(problems.length - 1, "other")})` : "";
  const cure = "The map draws GeoJSON, GPX, KML, KMZ and CSV. Mend the file, and open it again.";
  if (problems.length > 0) notify("files", `Not drawn: ${problems[0]}${rest}`, { cure });
  else dismiss("files");
  return corners;
}
