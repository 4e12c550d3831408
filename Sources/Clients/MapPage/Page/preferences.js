// Choices that outlast the page. They are cookies, since other storage is lost whenever the port changes.

/** @param {string} name */
const key = (name) => `locationd-${encodeURIComponent(name)}=`;

/** @param {string} name */
export const recall = (name) =>
  document.cookie.split("; ").find((pair) => pair.startsWith(key(name)))?.slice(key(name).length);

/**
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  document.cookie = `${key(name)}${value}; Max-Age=${365 * 86400}; Path=/; SameSite=Strict`;
}
