// Choices that outlast the page. They are cookies, since other storage is lost whenever the port changes.

import { isEmbedded } from "./server.js";

/** @type {Map<string, string>} In case the browser keeps nothing. */
const ofThisPage = new Map();

/** @param {string} name */
const key = (name) => `locationd-${encodeURIComponent(name)}=`;

/** A frame in another site has no cookies, and may be refused storage too. */
function frameStorage() {
  try {
    return isEmbedded ? localStorage : undefined;
  } catch {
    return undefined;
  }
}

/** @param {string} name */
export const recall = (name) =>
  frameStorage()?.getItem(key(name)) ??
  document.cookie.split("; ").find((pair) => pair.startsWith(key(name)))?.slice(key(name).length) ??
  ofThisPage.get(name);

/**
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  ofThisPage.set(name, value);
  if (isEmbedded) frameStorage()?.setItem(key(name), value);
  else document.cookie = `${key(name)}${value}; Max-Age=${365 * 86400}; Path=/; SameSite=Strict`;
}
