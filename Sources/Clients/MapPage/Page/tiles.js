// Shows tiles from servers and files, and says where they are missing.

import { setBaseMapVisible } from "./baseMap.js";
import { frame } from "./camera.js";
import { byId, element, phone } from "./dom.js";
import { cornersOf, project } from "./geometry.js";
import { map } from "./map.js";
import { dismiss, notify } from "./notices.js";
import { on } from "./server.js";

const DEEPEST_ONLINE_ZOOM = 19;
// In milliseconds.
const RETRY = 60000;
// On a phone a notice hides much of the map, and the caveat still tells that the tiles are missing.
const PHONE_NOTICE_SECONDS = 8;
// In pixels. A tile is shrunk to this to see whether it is opaque.
const PROBE = 16;

/** @typedef {"loading" | "failed" | "opaque" | "clear"} TileState */
/** @typedef {{source: TileSource, layer: L.GridLayer, tiles: Map<HTMLElement, TileState>}} Shown */

/** @type {Shown[]} From the bottom up. */
let shown = [];
let retryTimer = 0;
let reportTimer = 0;
let isServerLost = false;
const probe = /** @type {CanvasRenderingContext2D} */ (
  element("canvas", { width: PROBE, height: PROBE }).getContext("2d", { willReadFrequently: true })
);

/** @param {TileSource} source */
export const hostOf = (source) => source.origin?.replace(/^.*\/\/(\*\.)?/, "");

/**
 * The corners of what a file covers, if it says.
 * @param {TileSource | undefined} source
 */
export function coverage(source) {
  const [west, south, east, north] = (source?.bounds ?? "").split(",").map(parseFloat);
  if (!Number.isFinite(west + south + east + north)) return [];
  const [[left, top], [right, bottom]] = [project([west, north]), project([east < west ? east + 360 : east, south])];
  return cornersOf({ west: left, north: top, east: right, south: bottom });
}

/**
 * Leaflet asks for no tile beyond a file's zooms, so no error tells of that.
 * @param {TileSource} source
 */
const isTooFarOut = (source) => map.getZoom() < (source.minZoom ?? 0);

/**
 * An overlay may well have no tiles where it has nothing to show.
 * @param {Shown} layer
 */
function isLacking({ source, tiles }) {
  const failed = [...tiles.values()].filter((state) => state === "failed").length;
  return isTooFarOut(source) || (failed > 0 && (!source.name || failed === tiles.size));
}

function retry() {
  for (const [tile, state] of shown.flatMap(({ tiles }) => [...tiles])) {
    if (state === "failed") tile.setAttribute("src", tile.getAttribute("src") ?? "");
  }
}

/**
 * @param {TileSource} source
 * @returns {[string, NoticeOptions]}
 */
function complaint(source) {
  if (source.origin) {
    /** @type {Action[]} */
    const leave = source.name ? [] : [["Go offline", () => byId("layer-grid").click()]];
    return [`Tiles from ${hostOf(source)} did not load.`, { actions: [["Try again", retry], ...leave] }];
  }
  const lacks = source.name ? `${source.name} has nothing for` : "The tile file lacks";
  const zoomIn = () => isTooFarOut(source) && map.setView(map.getCenter(), source.minZoom ?? 0, { animate: false });
  if (isTooFarOut(source)) return [`${lacks} this zoom.`, { actions: [["Zoom in", zoomIn]] }];
  const text = `${lacks} ${source.name ? "" : "part of "}this view.`;
  if (coverage(source).length === 0) return [text, { cure: "Use a file that covers this area." }];
  return [text, { actions: [["Show its area", () => (frame(coverage(source)), zoomIn())]] }];
}

/**
 * Each overlay has a notice of its own, and the layers under them share one.
 * @param {TileSource} source
 */
const subjectOf = (source) => (source.name ? source.layer : "tiles");

function report() {
  clearTimeout(retryTimer);
  const bottom = shown.find(({ source }) => !source.name);
  const states = [...(bottom?.tiles.values() ?? [])];
  setBaseMapVisible(states.length === 0 || states.some((state) => state !== "opaque"));
  const lacking = shown.filter((layer) => isLacking(layer) && (layer.source.origin || !isServerLost));
  for (const { source } of shown) {
    const subject = subjectOf(source);
    const first = lacking.find((other) => subjectOf(other.source) === subject);
    if (!first) {
      dismiss(subject);
    } else {
      const [text, options] = complaint(first.source);
      const seconds = phone.matches && !source.name ? PHONE_NOTICE_SECONDS : undefined;
      notify(subject, text, { ...options, isStanding: true, seconds });
    }
  }
  // A file's tile can fail on the way too.
  if (lacking.length > 0) retryTimer = setTimeout(retry, RETRY);
}

function reportSoon() {
  clearTimeout(reportTimer);
  reportTimer = setTimeout(report);
}

/**
 * A server's tile cannot be read, so map.css gives it a backing.
 * @param {HTMLElement} tile
 * @param {TileSource} source
 */
function isOpaque(tile, source) {
  if (source.origin) return true;
  probe.clearRect(0, 0, PROBE, PROBE);
  probe.drawImage(/** @type {HTMLImageElement} */ (tile), 0, 0, PROBE, PROBE);
  return probe.getImageData(0, 0, PROBE, PROBE).data.every((value, index) => index % 4 < 3 || value === 255);
}

/**
 * @param {TileSource} source
 * @param {number} index
 * @returns {Shown}
 */
function add(source, index) {
  const isBottom = index === 0 && !source.name;
  const isBlended = source.layer === "standard" && !isBottom;
  const look = source.layer !== "standard" ? "" : isBlended ? "blended" : source.origin ? "streets" : "chart";
  const layer = L.tileLayer(source.template, {
    zIndex: index + 1,
    minZoom: source.minZoom ?? 0,
    maxZoom: map.getMaxZoom(),
    maxNativeZoom: source.maxZoom ?? DEEPEST_ONLINE_ZOOM,
    opacity: isBlended ? 0.7 : 1,
    className: `tiles-${look || "plain"}${isBottom && source.origin ? " tiles-backed" : ""}`,
  });
  /** @type {Shown["tiles"]} */
  const tiles = new Map();
  layer.on("tileloadstart tileload tileerror tileunload", ({ type, tile }) => {
    tile.style.visibility = type === "tileerror" ? "hidden" : "";
    if (type === "tileloadstart") tiles.set(tile, "loading");
    else if (type === "tileunload") tiles.delete(tile);
    else if (type === "tileerror") tiles.set(tile, "failed");
    else tiles.set(tile, isBottom && isOpaque(tile, source) ? "opaque" : "clear");
    // Leaflet drops a tile that is still loading without a word.
    for (const other of tiles.keys()) if (!other.isConnected) tiles.delete(other);
    reportSoon();
  });
  return { source, layer: layer.addTo(map), tiles };
}

/** @param {TileSource[]} sources From the bottom up. */
export function showTiles(sources) {
  for (const { source, layer } of shown) {
    layer.remove();
    dismiss(subjectOf(source));
  }
  shown = sources.map(add);
  report();
}

map.on("zoomend", reportSoon);
on("connection", ({ isOfPage = false }) => {
  if (isServerLost && !isOfPage) retry();
  if (isServerLost !== isOfPage) reportSoon();
  isServerLost = isOfPage;
});
