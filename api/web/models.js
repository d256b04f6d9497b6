// The models that the daemon holds, and their versions.
import { fetchJson, modelPath, send } from "./api.js";
import { showCommand } from "./curl.js";
import { passingId } from "./data.js";
import { byId, chip, counted, make } from "./dom.js";
import { hideModel, showModel, shown } from "./model.js";
import { Notices } from "./notices.js";

const notices = new Notices("models-notices", "models");
/** @type {Model[]} */
let models = [];
/** The model whose versions are listed. */
let unfolded = "";

/** @param {string} name */
export const isTaken = (name) => models.some(({ model }) => model === name);

/** @type {(call: Call, then: (response: Response) => Promise<unknown>) => Promise<void>} */
async function act(call, then) {
  try {
    const response = await send(call);
    notices.clear();
    showCommand(call);
    await then(response);
  } catch (problem) {
    notices.fail(problem);
  }
}

/** @type {(model: Model, rest?: string) => Call} */
const versionCall = ({ model, version }, rest) => ({
  path: modelPath(model, rest),
  query: { version: String(version) },
});

/** @param {Model} model */
const open = (model) =>
  act(versionCall(model), async (response) => {
    await showModel(await response.json());
    byId("model").scrollIntoView({ block: "nearest" });
  });

/** @param {Model} model */
const serve = (model) => act({ ...versionCall(model, "/rollback"), method: "POST" }, listModels);

/** @param {string} name */
function remove(name) {
  if (confirm(`Delete ${name} and all its versions? This cannot be undone.`)) {
    act({ method: "DELETE", path: modelPath(name) }, () => {
      if (shown?.model === name) {
        hideModel();
      }
      return listModels();
    });
  }
}

/** @param {Model} model */
function summary({ version, algorithm, n_samples, created }) {
  const when = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return make(
    "span",
    { className: "muted" },
    `version ${version} · ${algorithm} · ${counted(n_samples, "row")} · ${when}`,
  );
}

/** @param {Model} model */
const versionItem = (model) =>
  make(
    "li",
    { className: "row" },
    summary(model),
    model.serving ? make("strong", {}, "serving") : chip("Serve", () => serve(model)),
    chip("Show", () => open(model)),
  );

/** @type {(model: Model, versions?: Model[]) => HTMLElement} */
function modelItem(model, versions) {
  const name = model.model;
  const toggle = chip("Versions", () => {
    unfolded = unfolded === name ? "" : name;
    showCommand({ path: modelPath(name, "/versions") });
    listModels();
  });
  Object.assign(toggle, { id: `versions-of-${name}`, ariaExpanded: String(Boolean(versions)) });
  return make(
    "li",
    {},
    make(
      "div",
      { className: "row" },
      make("button", { type: "button", className: "name", onclick: () => open(model) }, name),
      summary(model),
      toggle,
      chip("Delete", () => remove(name)),
    ),
    ...(versions ? [make("ul", {}, ...versions.map(versionItem).reverse())] : []),
  );
}

export async function listModels() {
  try {
    models = (await fetchJson({ path: "v1/models" })).models;
    const history =
      isTaken(unfolded) && (await fetchJson({ path: modelPath(unfolded, "/versions") }));
    const items = models
      .filter(({ model }) => model !== `preview-${passingId}`)
      .map((model) =>
        modelItem(model, model.model === history.model ? history.versions : undefined),
      );
    const list = byId("model-list");
    const focused = list.contains(document.activeElement) && document.activeElement;
    list.replaceChildren(
      ...(items.length ? items : [make("li", { className: "muted" }, "None yet.")]),
    );
    if (focused) {
      document.getElementById(focused.id || `versions-of-${unfolded}`)?.focus();
    }
  } catch (problem) {
    notices.fail(problem);
  }
}
