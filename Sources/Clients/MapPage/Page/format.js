// Values in words.

/** @param {number} value */
export function metres(value) {
  if (value < 999.5) return `${value.toFixed(value < 9.95 ? 1 : 0)} m`;
  return `${(value / 1000).toFixed(value < 99950 ? 1 : 0)} km`;
}

/** @param {number} value In degrees. */
export const direction = (value) => `${Math.round(value) % 360}°`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/**
 * @param {number} value
 * @param {"NS" | "EW"} sides
 * @param {number} decimals
 */
export const degrees = (value, sides, decimals) => `${Math.abs(value).toFixed(decimals)}° ${sides[value < 0 ? 1 : 0]}`;

/**
 * @param {number} value
 * @param {"NS" | "EW"} sides
 * @param {number} decimals Of a minute.
 */
export function degreesAndMinutes(value, sides, decimals) {
  // Rounded first, so that there are never 60 minutes.
  const all = Number((Math.abs(value) * 60).toFixed(decimals));
  const minutes = (all % 60).toFixed(decimals).replace(/^\d(?!\d)/, "0$&");
  return `${Math.floor(all / 60)}°${minutes}' ${sides[value < 0 ? 1 : 0]}`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/**
 * The largest of 1, 2 and 5 times a power of ten that is not above the limit.
 * @param {number} limit
 */
export function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((factor) => factor * power <= limit) ?? 1);
}

/** The region that the anchor is, here and in `locationctl anchor`. */
export const ANCHOR = "anchor";

/** @param {{identifier: string, cause: string}} alarm */
export function alarmTitle({ identifier, cause }) {
  if (cause === "lost") return "This page has lost the watch";
  if (cause === "blind") return identifier === ANCHOR ? "The anchor watch is blind" : `${identifier} is not watched`;
  if (cause === "inside") return `Inside ${identifier}`;
  return identifier === ANCHOR ? "The anchor is dragging" : `Outside ${identifier}`;
}
