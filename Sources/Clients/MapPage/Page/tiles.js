// The standard, satellite and hybrid layers, and the question before any tile leaves this machine.

import { credit } from "./attribution.js";
import { byId, element, setPressed, withoutMarkup } from "./dom.js";
import { map } from "./map.js";
import { dismiss, notify } from "./notices.js";
import { recall, remember } from "./preferences.js";

const OPEN_STREET_MAP = "https://tile.openstreetmap.org";
const DEEPEST_ONLINE_ZOOM = 19;
// In milliseconds.
const RETRY = 60000;
const NOTICE_SECONDS = 10;

/** @type {Record<string, (TileSource | undefined)[]>} */
let choices = {};
/** @type {string | undefined} */
let ownCredit;
/** @type {{source: TileSource, layer: L.GridLayer, failed: Set<HTMLElement>}[]} */
let shown = [];
let retry = 0;

/** @param {TileSource} source */
const hostOf = (source) => source.origin?.replace(/^.*\/\/(\*\.)?/, "");

/** @param {TileSource} source */
const consentName = (source) => `tiles-${source.origin}`;

/** @param {TileSource} source */
function creditOf(source) {
  if (source.origin === OPEN_STREET_MAP) {
    const link = { href: "https://www.openstreetmap.org/copyright", target: "_blank" };
    return element("a", link, "© OpenStreetMap contributors");
  }
  const credits = [ownCredit, withoutMarkup(source.attribution ?? "")].filter(Boolean);
  return credits.join(", ") || `Tiles: ${hostOf(source) ?? "your file"}`;
}

/**
 * Leaflet asks for no tile beyond a file's zooms, so no error tells of that.
 * @param {TileSource} source
 */
const isTooFarOut = (source) => map.getZoom() < (source.minZoom ?? 0);

function report() {
  clearTimeout(retry);
  const lacking = shown.find(({ source, failed }) => failed.size > 0 || isTooFarOut(source));
  if (!lacking) {
    dismiss("tiles");
  } else if (lacking.source.origin) {
    notify("tiles", `Tiles from ${hostOf(lacking.source)} did not load.`);
    retry = setTimeout(() => {
      for (const tile of lacking.failed) tile.setAttribute("src", tile.getAttribute("src") ?? "");
    }, RETRY);
  } else {
    const part = isTooFarOut(lacking.source) ? "this zoom" : "part of this view";
    notify("tiles", `The tile file lacks ${part}.`);
  }
}

/**
 * @param {TileSource} source
 * @param {number} index
 */
function add(source, index) {
  const isStandard = source.layer === "standard";
  const layer = L.tileLayer(source.template, {
    zIndex: index + 1,
    minZoom: source.minZoom ?? 0,
    maxZoom: map.getMaxZoom(),
    maxNativeZoom: source.maxZoom ?? DEEPEST_ONLINE_ZOOM,
    opacity: isStandard && index > 0 ? 0.7 : 1,
    className: !isStandard ? "" : index > 0 ? "tiles-blended" : source.origin ? "tiles-streets" : "tiles-chart",
  });
  /** @type {Set<HTMLElement>} */
  const failed = new Set();
  layer.on("tileerror", ({ tile }) => {
    tile.style.visibility = "hidden";
    if (tile.isConnected) failed.add(tile);
    report();
  });
  layer.on("tileload tileunload", ({ tile }) => {
    tile.style.visibility = "";
    if (failed.delete(tile)) report();
  });
  return { source, layer: layer.addTo(map), failed };
}

/**
 * @param {string} name
 * @param {TileSource[]} sources
 */
function show(name, sources) {
  for (const { layer } of shown) layer.remove();
  shown = sources.map(add);
  for (const other of Object.keys(choices)) setPressed(`layer-${other}`, other === name);
  credit("tiles", sources.map(creditOf));
  report();
}

/** @param {string} name */
function choose(name) {
  const sources = choices[name].flatMap((source) => source ?? []);
  dismiss("consent");
  if (sources.length < choices[name].length) {
    const text = "There are no satellite tiles. Start locationctl map with --satellite-tiles and an address or a file.";
    notify("consent", text, { seconds: NOTICE_SECONDS });
    return;
  }
  const unasked = sources.filter((source) => source.origin && !recall(consentName(source)));
  if (unasked.length === 0) {
    remember("layer", name);
    show(name, sources);
    return;
  }
  const hosts = [...new Set(unasked.map(hostOf))].join(" and ");
  const allow = () => {
    for (const source of unasked) remember(consentName(source), "yes");
    choose(name);
  };
  notify("consent", `Load tiles from ${hosts}? That tells the server which area you are looking at.`, {
    actions: [["Load tiles", allow], ["Use the grid", () => choose("grid")]],
  });
}

/**
 * Two corners of what a file covers, if it says.
 * @param {TileSource} source
 */
export function coverage({ bounds = "" }) {
  const [west, south, east, north] = bounds.split(",").map(parseFloat);
  return Number.isFinite(west + south + east + north) ? [{ lat: south, lng: west }, { lat: north, lng: east }] : [];
}

/** @param {Setup} setup */
export function setUpTiles({ tiles, attribution }) {
  const [standard, satellite, labels] = ["standard", "satellite", "labels"].map((name) =>
    tiles.find(({ layer }) => layer === name),
  );
  choices = { standard: [standard], satellite: [satellite], hybrid: [satellite, labels ?? standard], grid: [] };
  ownCredit = attribution;
  for (const name of Object.keys(choices)) byId(`layer-${name}`).onclick = () => choose(name);
  map.on("zoomend", report);
  show("grid", []);
  const last = recall("layer") ?? "";
  // Whoever refused a server's tiles still wants to see a file's.
  const applies = choices[last]?.every(Boolean) && (last !== "grid" || standard?.origin);
  choose(applies ? last : "standard");
}
