// The API's errors and warnings, shown beside what caused them.
import { Problem } from "./api.js";
import { byId, make } from "./dom.js";

/** Errors that name no option, but have one cause. @type {Record<string, string>} */
const OPTION_AT_FAULT = { invalid_name: "name", invalid_labels: "target", invalid_grid: "grid" };

export class Notices {
  /** @type {Element[]} */
  #added = [];
  /** @type {Element | null} */
  #invalid = null;
  #box;
  #scope;

  /**
   * @param {string} box the id of where they go when no field is at fault
   * @param {string} scope the id of what holds the fields that could be
   */
  constructor(box, scope) {
    this.#box = byId(box);
    this.#scope = byId(scope);
  }

  clear() {
    this.#added.splice(0).forEach((notice) => notice.remove());
    this.#invalid?.removeAttribute("aria-invalid");
    this.#invalid?.removeAttribute("aria-errormessage");
  }

  /** @param {Warning[]} [warnings] */
  warn(warnings = []) {
    this.clear();
    this.#added = warnings.map(({ detail }) => make("p", { className: "warning" }, detail));
    this.#box.append(...this.#added);
  }

  /** Anything but a Problem is the page's own fault, and is thrown on. @param {unknown} problem */
  fail(problem) {
    if (!(problem instanceof Problem)) {
      throw problem;
    }
    this.clear();
    const id = `${this.#box.id}-problem`;
    const notice = make("p", { className: "problem", role: "alert", id }, problem.message);
    const field =
      this.#field("option", OPTION_AT_FAULT[problem.code] ?? problem.option) ??
      this.#field("column", problem.column);
    (field ?? this.#box).append(notice);
    field?.closest("details")?.setAttribute("open", "");
    this.#added = [notice];
    this.#invalid = field?.querySelector("select, input:not([type=range])") ?? null;
    this.#invalid?.setAttribute("aria-invalid", "true");
    this.#invalid?.setAttribute("aria-errormessage", id);
    notice.scrollIntoView({ block: "nearest" });
  }

  /** @type {(kind: string, name?: string) => Element | null} */
  #field(kind, name) {
    return name ? this.#scope.querySelector(`[data-${kind}="${CSS.escape(name)}"]`) : null;
  }
}
