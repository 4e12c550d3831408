// Messages over the map, one for each subject.

import { buttons, byId, element } from "./dom.js";

/** @type {Map<string, {text: string, node: HTMLElement, timer?: number}>} */
const shown = new Map();

/** @param {string} subject */
export function dismiss(subject) {
  clearTimeout(shown.get(subject)?.timer);
  shown.get(subject)?.node.remove();
  shown.delete(subject);
}

/**
 * @param {string} subject
 * @param {string} text
 * @param {{actions?: Action[], isAlarm?: boolean, seconds?: number}} options
 */
export function notify(subject, text, { actions = [], isAlarm = false, seconds } = {}) {
  if (shown.get(subject)?.text === text && !actions.length && !seconds) return;
  dismiss(subject);
  /** @type {Action[]} */
  const closing = actions.map(([label, act]) => [label, () => (dismiss(subject), act())]);
  const className = `notice floating${isAlarm ? " alarm" : ""}`;
  const node = element("div", { id: `notice-${subject}`, className }, element("span", {}, text), ...buttons(closing));
  byId("notices").append(node);
  shown.set(subject, { text, node, timer: seconds && setTimeout(dismiss, seconds * 1000, subject) });
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * For `catch`. It stays until it is dismissed, since the user may believe that an alarm is set.
 * @param {string} what
 * @param {string} subject
 */
export const reportFailure = (what, subject = "action") => (/** @type {unknown} */ error) =>
  notify(subject, `${what}: ${reasonOf(error)}`, { isAlarm: true, actions: [["OK", () => {}]] });
