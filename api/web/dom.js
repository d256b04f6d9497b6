// Building the page. Text goes in only as text nodes, so no name or label can become markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) {
    throw new Error(`The page has no #${id}.`);
  }
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/** @type {(label: string, onclick: () => void) => HTMLButtonElement} */
export const chip = (label, onclick) =>
  make("button", { type: "button", className: "chip", onclick }, label);

/**
 * A bar over part of a track, both ends given from 0 to 1.
 * @type {(from: number, to: number) => Node}
 */
export function bar(from, to) {
  const filled = make("span");
  filled.style.left = `${100 * from}%`;
  filled.style.width = `${100 * (to - from)}%`;
  return make("span", { className: "track", ariaHidden: "true" }, filled);
}

/** @param {unknown} text */
export function shorten(text) {
  const letters = [...String(text)];
  return letters.length > 80 ? `${letters.slice(0, 79).join("")}…` : String(text);
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

/** @param {number} seconds */
export const duration = (seconds) =>
  seconds < 1 ? `${Number((1000 * seconds).toPrecision(2))} ms` : `${seconds.toFixed(1)} s`;
