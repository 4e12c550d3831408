// Speeds and coordinates, as the user chose to read them.

import { degrees, degreesAndMinutes } from "./format.js";
import { recall, remember } from "./preferences.js";

/** @type {[string, number][]} */
const SPEED_UNITS = [["km/h", 3.6], ["kn", 3600 / 1852], ["mph", 3600 / 1609.344], ["m/s", 1]];

let speedUnit = Math.max(0, SPEED_UNITS.findIndex(([name]) => name === recall("speed")));
export let showsMinutes = recall("coordinates") === "minutes";
/** @type {(() => void)[]} */
const observers = [];

/** @param {() => void} observer */
export const observeUnits = (observer) => observers.push(observer);

/** @param {number} metresPerSecond */
export function speed(metresPerSecond) {
  const [name, factor] = SPEED_UNITS[speedUnit];
  return `${(metresPerSecond * factor).toFixed(metresPerSecond * factor < 99.95 ? 1 : 0)} ${name}`;
}

/** @param {Coordinate} point */
export function coordinates({ latitude, longitude }) {
  const [write, decimals] = showsMinutes ? [degreesAndMinutes, 3] : [degrees, 5];
  return `${write(latitude, "NS", decimals)}, ${write(longitude, "EW", decimals)}`;
}

export function changeSpeedUnit() {
  speedUnit = (speedUnit + 1) % SPEED_UNITS.length;
  remember("speed", SPEED_UNITS[speedUnit][0]);
  for (const observer of observers) observer();
}

export function changeNotation() {
  showsMinutes = !showsMinutes;
  remember("coordinates", showsMinutes ? "minutes" : "degrees");
  for (const observer of observers) observer();
}
