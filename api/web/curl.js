// The command that does what the page just did.
import { hasToken, urlOf } from "./api.js";
import { byId } from "./dom.js";

/** For a POSIX shell. @param {string} text */
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * A call that names the page's passing data set is shown with the file in its place.
 * @param {Call} call
 * @param {Source} [source] where that data came from
 */
export function showCommand(call, source) {
  const query = { ...call.query };
  delete query.dataset;
  const words = [`curl ${quote(urlOf({ ...call, query }))}`];
  if (call.method && (call.method !== "POST" || !(source || call.json))) {
    words.push(`-X ${call.method}`);
  }
  if (hasToken()) {
    words.push('-H "Authorization: Bearer $HINGED_TOKEN"');
  }
  if (call.accept) {
    words.push(`-H ${quote(`Accept: ${call.accept}`)}`);
  }
  if (call.json) {
    words.push(`-d ${quote(JSON.stringify(call.json))}`);
  } else if (source) {
    words.push(`--data-binary ${source.url ? "@-" : quote(`@${source.fileName}`)}`);
  }
  if (call.saveAs) {
    words.push(`-o ${quote(call.saveAs)}`);
  }
  const feed = source?.url ? `curl -s ${quote(source.url)} |\n` : "";
  byId("curl").textContent = feed + words.join(" \\\n  ");
  byId("copy").textContent = "Copy";
  byId("command").hidden = false;
}

byId("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText(byId("curl").textContent ?? "");
    byId("copy").textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages on plain HTTP, other than on localhost.
    getSelection()?.selectAllChildren(byId("curl"));
    byId("copy").textContent = "Selected: copy it by hand";
  }
};
