// The table to learn from: uploading it, and what the user says of its columns.
import { fetchJson, send, urlOf } from "./api.js";
import { showCommand } from "./curl.js";
import { byId, counted, make, shorten } from "./dom.js";
import { Notices } from "./notices.js";

const MOST_COLUMNS_LISTED = 300;
const notices = new Notices("data-notices", "data");
const target = byId("target", HTMLSelectElement);

/** Sets apart what this tab stores in passing from everything else on the daemon. */
export const passingId = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
const dataset = `page-${passingId}`;

/** @type {Source | undefined} */
export let source;
/** @type {{column: Column, use: HTMLInputElement, kind: HTMLSelectElement}[]} */
let rows = [];
/** Uploads take turns, so that the last one chosen is the one that is stored. */
let uploads = Promise.resolve();

/** The options that say which data to use, and how. @returns {Query} */
export function dataQuery() {
  const features = rows.filter(({ column }) => column.name !== target.value);
  const lists = Object.entries({
    drop: features.filter(({ use }) => !use.checked),
    categorical: features.filter(
      ({ column, use, kind }) => use.checked && kind.value !== column.kind,
    ),
  }).filter(([, chosen]) => chosen.length > 0);
  const names = lists.map(([option, chosen]) => [
    option,
    JSON.stringify(chosen.map(({ column }) => column.name)),
  ]);
  return { dataset, ...(target.value && { target: target.value }), ...Object.fromEntries(names) };
}

function markTarget() {
  for (const { column, use, kind } of rows) {
    use.disabled = column.name === target.value;
    kind.disabled = use.disabled || column.kind !== "number";
  }
}

/** @param {Column} column */
function columnRow(column) {
  const use = make("input", { type: "checkbox", checked: true, ariaLabel: `Use ${column.name}` });
  const kinds = column.kind === "number" ? ["number", "category"] : [column.kind];
  const kind = make(
    "select",
    { ariaLabel: `Read ${column.name} as` },
    ...kinds.map((name) => new Option(name)),
  );
  rows.push({ column, use, kind });
  const cells = [use, shorten(column.name), kind, String(column.missing)];
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

/** @param {Dataset} table */
function showTable({ n_rows, n_columns, columns, lists, target: named }) {
  const half = MOST_COLUMNS_LISTED / 2;
  const listed = columns.filter((_, at) => at < half || at >= columns.length - half);
  rows = [];
  byId("column-rows").replaceChildren(...listed.map(columnRow));
  byId("shape").textContent =
    `${counted(n_rows, "row")}, ${counted(n_columns, "column")}` +
    (listed.length < n_columns ? ` (${listed.length} listed)` : "");
  const choices = listed.map(({ name }) => new Option(shorten(name) || "(no name)", name));
  target.replaceChildren(...(lists.includes("y") ? [new Option("its own labels", "")] : choices));
  target.selectedIndex = named ? listed.findIndex(({ name }) => name === named) : target.length - 1;
  markTarget();
  byId("table").hidden = false;
}

/** @type {(from: Omit<Source, "size">, read: () => Promise<Blob>) => Promise<void>} */
async function upload(from, read) {
  const before = [...byId("file-name").childNodes];
  byId("file-name").textContent = `Reading ${shorten(from.fileName)}…`;
  try {
    const body = await read();
    // With no type, so that the daemon goes by the bytes and not by the system's guess.
    const table = await fetchJson({
      method: "PUT",
      path: `v1/datasets/${dataset}`,
      body: body.slice(),
    });
    source = { ...from, size: body.size };
    byId("file-name").replaceChildren(
      make("strong", {}, shorten(from.fileName)),
      " · choose another",
    );
    byId("columns", HTMLDetailsElement).open = !from.url;
    showTable(table);
    notices.warn(table.warnings);
    showCommand({ method: "PUT", path: "v1/datasets/table" }, source);
    document.dispatchEvent(new Event("data-loaded"));
  } catch (problem) {
    byId("file-name").replaceChildren(...before);
    notices.fail(problem);
  }
}

/** @param {File} [file] */
function useFile(file) {
  if (file) {
    uploads = uploads.then(() => upload({ fileName: file.name }, async () => file));
  }
}

for (const button of byId("samples").querySelectorAll("button")) {
  const call = { path: `page/${button.value}.csv` };
  const from = { fileName: `${button.value}.csv`, url: urlOf(call) };
  button.onclick = () => {
    uploads = uploads.then(() => upload(from, async () => (await send(call)).blob()));
  };
}

const picker = byId("file", HTMLInputElement);
picker.onchange = () => {
  useFile(picker.files?.[0]);
  picker.value = "";
};

for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    if (event.dataTransfer?.types.includes("Files")) {
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      useFile(type === "drop" ? event.dataTransfer.files[0] : undefined);
    }
  });
}

byId("table").onchange = () => {
  markTarget();
  document.dispatchEvent(new Event("choices-changed"));
};

addEventListener("pagehide", () => {
  if (source) {
    send({ method: "DELETE", path: `v1/datasets/${dataset}` }, { keepalive: true }).catch(() => {});
  }
});
