// Calls to the daemon, with the token if it wants one.
import { byId } from "./dom.js";

const TOKEN_KEY = "hinged-token";

export class Problem extends Error {
  /** @param {ProblemJson} json */
  constructor({ detail, code, option, column }) {
    super(detail);
    this.code = code;
    this.option = option;
    this.column = column;
  }
}

const unreachable = () =>
  new Problem({ code: "unreachable", detail: "The daemon did not answer. Is it still running?" });

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** @type {Promise<boolean> | null} */
let asking = null;

/** Calls that are refused together share one question. Resolves to whether it was answered. */
function askForToken() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("token-dialog", HTMLDialogElement);
    const input = byId("token", HTMLInputElement);
    byId("token-problem").hidden = !hasToken();
    dialog.returnValue = input.value = "";
    dialog.onclose = () => {
      if (dialog.returnValue) {
        sessionStorage.setItem(TOKEN_KEY, input.value.trim());
      }
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

/** Relative to the page, which may be behind a proxy's prefix. @param {Call} call */
export function urlOf({ path, query = {} }) {
  const url = new URL(path, document.baseURI);
  url.search = String(new URLSearchParams(query));
  return url.href;
}

/** @type {(name: string, rest?: string) => string} */
export const modelPath = (name, rest = "") => `v1/models/${encodeURIComponent(name)}${rest}`;

/** @type {(call: Call, extra?: RequestInit) => Promise<Response>} */
export async function send(call, extra = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(urlOf(call), {
    method: call.method,
    headers: { Accept: call.accept ?? "*/*", ...(token && { Authorization: `Bearer ${token}` }) },
    body: call.json ? JSON.stringify(call.json) : call.body,
    ...extra,
  }).catch(() => Promise.reject(unreachable()));
  if (response.ok) {
    return response;
  }
  const otherwise = { code: "http", detail: `The reply was ${response.status}, with no reason.` };
  const problem = new Problem(await response.json().catch(() => otherwise));
  const outdated = token !== sessionStorage.getItem(TOKEN_KEY);
  if (response.status === 401 && (outdated || (await askForToken()))) {
    return send(call, extra);
  }
  throw problem;
}

/** A label with more digits than a double holds is kept as its text. @param {string} text */
function parse(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" && /^-?\d{16,}$/.test(context?.source ?? "")
      ? context?.source
      : value;
  return JSON.parse(text, keepDigits);
}

/** @type {(call: Call) => Promise<any>} */
export const fetchJson = async (call) => parse(await (await send(call)).text());

/** @param {Response} response */
async function* linesOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  while (reader) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) {
      return;
    }
    const lines = (pending + value).split("\n");
    pending = lines.pop() ?? "";
    yield* lines.filter(Boolean);
  }
}

/**
 * Runs long work to its result. Aborting `signal` cancels the job, which may yet have finished.
 * @type {(call: Call, report: (line: Progress) => void, signal: AbortSignal) => Promise<any>}
 */
export async function runJob(call, report, signal) {
  const response = await send({ ...call, query: { ...call.query, progress: "true" } });
  const path = `.${response.headers.get("Location")}`;
  const cancel = () => send({ method: "DELETE", path }).catch(() => {});
  signal.onabort = cancel;
  if (signal.aborted) {
    cancel();
  }
  for await (const text of linesOf(response)) {
    const line = parse(text);
    if (line.error) {
      throw new Problem(line.error);
    }
    if (line.result) {
      return line.result;
    }
    report(line);
  }
  throw unreachable();
}
