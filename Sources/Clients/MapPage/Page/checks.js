// Checks what an embedding page passes in. An error names the cause.

import { isColour } from "./dom.js";

/**
 * @param {any} object
 * @param {string | number} name
 * @param {number} least
 * @param {number} most
 * @param {string} [label]
 * @returns {number}
 */
export function checkedNumber(object, name, least, most, label = String(name)) {
  const value = object?.[name];
  if (Number.isFinite(value) && value >= least && value <= most) return value;
  const range = (Number.isFinite(least) ? ` from ${least}` : "") + (Number.isFinite(most) ? ` to ${most}` : "");
  throw new Error(`${label} must be a number${range}, not ${JSON.stringify(value)}`);
}

/**
 * @param {any} object
 * @returns {Coordinate}
 */
export const checkedCoordinate = (object) => ({
  latitude: checkedNumber(object, "latitude", -90, 90),
  longitude: checkedNumber(object, "longitude", -180, 180),
});

/**
 * @param {any} object
 * @param {string} name
 * @returns {string | undefined}
 */
export function optionalText(object, name) {
  const value = object[name] ?? undefined;
  if (value === undefined || typeof value === "string") return value;
  throw new Error(`${name} must be a string`);
}

/** @param {any} object */
export function optionalColour(object) {
  const text = optionalText(object, "color");
  if (text === undefined || isColour(text)) return text;
  throw new Error(`color must be a CSS colour, not ${JSON.stringify(text)}`);
}

/** @param {unknown} ids */
export function checkedIds(ids) {
  if (Array.isArray(ids) && ids.every((id) => typeof id === "string")) return /** @type {string[]} */ (ids);
  throw new Error("give an array of ids, which are strings");
}

/**
 * Checks a whole list before any of it is used. Of two items with one id, the later counts.
 * @template Item
 * @param {unknown} list
 * @param {string[]} fields Others are refused, so that a later release can give them a meaning.
 * @param {(item: any) => Item} check
 * @param {Map<string, unknown>} present
 * @param {number} most With those that are present.
 */
export function checkedItems(list, fields, check, present, most) {
  if (!Array.isArray(list)) throw new Error("give an array");
  const total = present.size + new Set(list.map((item) => item?.id).filter((id) => !present.has(id))).size;
  if (total > most) throw new Error(`that would make ${total}, and a map takes ${most}; remove some`);
  return new Map(Array.from(list, (item, index) => {
    if (typeof item?.id !== "string") throw new Error(`item ${index} needs an id, which is a string`);
    try {
      const unknown = Object.keys(item).find((name) => name !== "id" && !fields.includes(name));
      if (unknown) throw new Error(`${JSON.stringify(unknown)} is none of the fields: id, ${fields.join(", ")}`);
      return [/** @type {string} */ (item.id), check(item)];
    } catch (error) {
      throw new Error(`${JSON.stringify(item.id)}: ${/** @type {Error} */ (error).message}`);
    }
  }));
}
