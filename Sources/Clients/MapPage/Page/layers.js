// The choice of a layer and of overlays, and the question before any tile leaves this machine.

import { credit } from "./attribution.js";
import { byId, element, setPressed, withoutMarkup } from "./dom.js";
import { dismiss, notify } from "./notices.js";
import { recall, remember } from "./preferences.js";
import { hostOf, showTiles } from "./tiles.js";

const OPEN_STREET_MAP = "https://tile.openstreetmap.org";
/** The offline map's name among the stored preferences. */
const OFFLINE = "grid";

/** @typedef {{layer: string, overlays: TileSource[]}} Choice */

/** @type {Map<string, TileSource[]>} Those that are configured. */
const layers = new Map();
/** @type {TileSource[]} */
let overlays = [];
/** @type {string | undefined} */
let ownCredit;
/** @type {Choice} */
let chosen = { layer: OFFLINE, overlays };

/** @param {TileSource} source */
const consentName = (source) => `tiles-${source.origin}`;

/** @param {TileSource} source */
const overlayName = (source) => `overlay-${source.name}`;

/** @param {TileSource} source */
const needsConsent = (source) => Boolean(source.origin) && !recall(consentName(source));

/** @param {TileSource} source */
function creditOf(source) {
  if (source.origin === OPEN_STREET_MAP) {
    const link = { href: "https://www.openstreetmap.org/copyright", target: "_blank" };
    return element("a", link, "© OpenStreetMap contributors");
  }
  const credits = [ownCredit, withoutMarkup(source.attribution ?? "")].filter(Boolean);
  return credits.join(", ") || `Tiles: ${hostOf(source) ?? "your file"}`;
}

/** @param {Choice} choice */
const sourcesOf = (choice) => [...(layers.get(choice.layer) ?? []), ...choice.overlays];

/** @param {Choice} choice */
function show(choice) {
  chosen = choice;
  for (const name of layers.keys()) setPressed(`layer-${name}`, name === choice.layer);
  for (const overlay of overlays) setPressed(`layer-${overlay.layer}`, choice.overlays.includes(overlay));
  credit("tiles", sourcesOf(choice).map(creditOf));
  showTiles(sourcesOf(choice));
}

/** @param {Choice} choice */
function store(choice) {
  // With `--tiles none`, being offline is not the page's choice, and must not last.
  if (layers.has("standard") || choice.layer !== OFFLINE) remember("layer", choice.layer);
  for (const overlay of overlays) remember(overlayName(overlay), choice.overlays.includes(overlay) ? "on" : "off");
}

/** @param {Choice} wish */
function choose(wish) {
  dismiss("consent");
  const allowed = {
    layer: layers.get(wish.layer)?.some(needsConsent) ? chosen.layer : wish.layer,
    overlays: wish.overlays.filter((source) => !needsConsent(source)),
  };
  show(allowed);
  const unasked = sourcesOf(wish).filter(needsConsent);
  if (unasked.length === 0) return store(wish);
  const hosts = [...new Set(unasked.map(hostOf))].join(" and ");
  const allow = () => {
    for (const source of unasked) remember(consentName(source), "yes");
    choose(wish);
  };
  return notify("consent", `Load tiles from ${hosts}? That tells the server which area you are looking at.`, {
    actions: [["Load tiles", allow], ["Do not load", () => store(allowed)]],
  });
}

/**
 * @param {string} name
 * @param {string} label
 * @param {() => Choice} choice
 */
const addButton = (name, label, choice) =>
  byId("layers").appendChild(element("button", { id: `layer-${name}`, onclick: () => choose(choice()) }, label));

/** @param {TileSource} overlay */
const toggled = (overlay) => overlays.filter((other) => chosen.overlays.includes(other) !== (other === overlay));

/** @param {TileSetup} setup */
export function setUpLayers({ tiles, attribution }) {
  const [standard, satellite, labels] = ["standard", "satellite", "labels"].map((name) =>
    tiles.find(({ layer }) => layer === name),
  );
  /** @type {[string, string, (TileSource | undefined)[]][]} */
  const known = [
    ["standard", "Standard", [standard]],
    ["satellite", "Satellite", [satellite]],
    ["hybrid", "Hybrid", [satellite, labels ?? standard]],
    [OFFLINE, "Offline", []],
  ];
  for (const [layer, label, sources] of known.filter(([, , needed]) => needed.every(Boolean))) {
    layers.set(layer, /** @type {TileSource[]} */ (sources));
    addButton(layer, label, () => ({ ...chosen, layer }));
  }
  overlays = tiles.filter(({ name }) => name);
  for (const overlay of overlays) {
    const button = addButton(overlay.layer, overlay.name ?? "", () => ({ ...chosen, overlays: toggled(overlay) }));
    button.className = "toggle";
  }
  byId("layers").hidden = layers.size + overlays.length === 1;
  ownCredit = attribution;
  const last = recall("layer") ?? "";
  // Whoever refused a server's tiles still wants to see a file's.
  const applies = layers.has(last) && (last !== OFFLINE || standard?.origin);
  choose({
    layer: applies ? last : standard ? "standard" : OFFLINE,
    overlays: overlays.filter((overlay) => recall(overlayName(overlay)) !== "off"),
  });
}
