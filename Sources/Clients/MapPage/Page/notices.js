// Messages over the map, one for each subject.

import { buttons, byId, closeButton, element, setText } from "./dom.js";
import { count } from "./format.js";

const UNDO_SECONDS = 15;

/** @type {Map<string, {node: HTMLElement, words: string, timer?: number}>} */
const shown = new Map();

/**
 * What follows the colon is a cause, whose figures may change all the time.
 * @param {string} words
 */
const gistOf = (words) => words.split(": ")[0];

/** A warning that was closed still holds, so a small sign of it stays. */
function countClosedWarnings() {
  const closed = byId("notices").querySelectorAll(".alarm[hidden]").length;
  byId("warnings").hidden = closed === 0;
  setText("warnings", count(closed, "warning"));
}

/** @param {string} subject */
export function dismiss(subject) {
  if (!shown.has(subject)) return;
  clearTimeout(shown.get(subject)?.timer);
  shown.get(subject)?.node.remove();
  shown.delete(subject);
  countClosedWarnings();
}

/**
 * @param {string} subject
 * @param {string} text
 * @param {NoticeOptions} options
 */
export function notify(subject, text, options = {}) {
  const { cure = "", actions = [], isAlarm = false, isStanding = false, seconds, onClose } = options;
  const [before, words] = [shown.get(subject), text + cure];
  if (isStanding && before?.words === words) return;
  const hidden = Boolean(isStanding && before?.node.hidden && gistOf(before.words) === gistOf(words));
  dismiss(subject);
  const close = () => {
    if (isStanding) node.hidden = true;
    else dismiss(subject);
    countClosedWarnings();
  };
  const onclick = () => (close(), onClose?.());
  /** @type {Action[]} */
  const closing = actions.map(([label, act]) => [label, () => (dismiss(subject), act())]);
  const sentences = element("span", {}, text, element("small", {}, cure));
  const node = element(
    "div",
    { id: `notice-${subject}`, className: `notice floating${isAlarm ? " alarm" : ""}`, hidden },
    element("div", {}, sentences, ...buttons(closing)),
    closeButton(onclick),
  );
  byId("notices").append(node);
  shown.set(subject, { node, words, timer: seconds && setTimeout(close, seconds * 1000) });
  countClosedWarnings();
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * For `catch`. It stays until it is closed, since the user may believe that an alarm is set.
 * @param {string} what
 * @param {string} subject
 */
export const reportFailure = (what, subject = "failure") => (/** @type {unknown} */ error) =>
  notify(subject, `${what}: ${reasonOf(error)}`, { isAlarm: true });

/**
 * @param {string} text What was done.
 * @param {() => Promise<unknown>} undo
 * @param {string} subject
 */
export function offerUndo(text, undo, subject = "action") {
  const act = () => undo().catch(reportFailure("Not undone"));
  notify(subject, text, { actions: [["Undo", act]], seconds: UNDO_SECONDS });
}

byId("warnings").onclick = () => {
  for (const { node } of shown.values()) if (node.matches(".alarm")) node.hidden = false;
  countClosedWarnings();
};
