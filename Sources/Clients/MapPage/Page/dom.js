// Builds elements. Text only ever becomes text nodes, so nothing that a user wrote is read as markup.

/** As in phone.css. */
export const phone = matchMedia("(max-width: 640px) and (max-aspect-ratio: 3/2)");

/** @param {string} text */
export const isColour = (text) => !text.includes("var(") && CSS.supports("color", text);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {Action[]} actions */
export const buttons = (actions) => actions.map(([label, onclick]) => element("button", { onclick }, label));

/**
 * @param {() => void} onclick
 * @param {string} ariaLabel
 */
export const closeButton = (onclick, ariaLabel = "Close") =>
  element("button", { className: "close", title: "Close", ariaLabel, onclick });

/**
 * An item of a list.
 * @param {{title: string, subtitle?: string, aside?: string, tone?: string, onclick: () => void}} parts
 */
export function row({ title, subtitle = "", aside = "", tone, onclick }) {
  const words = element("div", {}, element("span", {}, title), element("small", {}, subtitle));
  const button = element("button", { className: "row", onclick }, words, element("small", {}, aside));
  if (tone) button.dataset.tone = tone;
  return element("li", {}, button);
}

/**
 * Leaves equal text alone, which keeps a selection in it and a screen reader quiet.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * @param {string} id
 * @param {number | undefined} value
 * @param {(value: number) => string} words
 */
export const setFigure = (id, value, words) => setText(id, value === undefined ? "–" : words(value));

/**
 * @param {string} id
 * @param {boolean} isPressed
 */
export const setPressed = (id, isPressed) => byId(id).setAttribute("aria-pressed", String(isPressed));

/**
 * The text of a piece of HTML from a user's file. The parser, which reads its entities, runs and loads nothing.
 * @param {string} html
 */
export function withoutMarkup(html) {
  const bare = html
    .replace(/<(style|script)\b[^]*?(<\/\1\s*>|$)/gi, "")
    .replace(/<(br|\/p|\/t[dh]|\/li|\/h\d|\/div)\b/gi, " $&")
    .replace(/<\/?[a-z][^<>]*>/gi, "");
  return (new DOMParser().parseFromString(bare, "text/html").body.textContent ?? "").trim();
}
