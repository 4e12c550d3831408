// The satellites in view, with the zenith in the middle and the horizon at the rim.

import { byId, setText } from "./dom.js";
import { count } from "./format.js";
import { on } from "./server.js";

const HORIZON = 96;
// In milliseconds. Satellites are cleared after this long without a new list.
const SKY_LIFETIME = 30000;
// In dB-Hz; an open sky gives about this much.
const FULL_SIGNAL = 50;
/** @type {Record<string, string>} As in RINEX. */
const LETTERS = { gps: "G", sbas: "S", glonass: "R", galileo: "E", beidou: "C", qzss: "J", navic: "I" };
let expiry = 0;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function figure(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {Satellite} satellite */
function mark({ system, id, elevation, azimuth, snr, used }) {
  if (elevation === undefined || azimuth === undefined) return [];
  const [distance, angle] = [HORIZON * (1 - Math.max(elevation, 0) / 90), (azimuth * Math.PI) / 180];
  const transform = `translate(${distance * Math.sin(angle)} ${-distance * Math.cos(angle)})`;
  return figure(
    "g",
    { transform, class: used ? "used" : "" },
    figure("title", {}, `${system} ${id}: ${snr ? `${snr} dB-Hz` : "no signal"}`),
    figure("circle", { r: 7.5 + Math.min(snr ?? 0, FULL_SIGNAL) / 14 }),
    figure("text", {}, `${LETTERS[system] ?? ""}${id}`),
  );
}

/** @param {Satellite[]} satellites */
function show(satellites) {
  byId("satellites").replaceChildren(...satellites.flatMap(mark));
  const inUse = satellites.filter(({ used }) => used);
  const summary = `${count(satellites.length, "satellite")} in view, ${inUse.length} used`;
  setText("sky-summary", satellites.length ? summary : "No satellites are reported.");
}

on("satellites", ({ satellites }) => {
  show(satellites);
  clearTimeout(expiry);
  expiry = setTimeout(show, SKY_LIFETIME, []);
});
