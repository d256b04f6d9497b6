// The result of POST /v1/compare, as a table.
import { bar, byId, chip, duration, make, shorten } from "./dom.js";

/** @type {(comparison: Comparison, choose: (algorithm: string) => void) => void} */
export function showComparison(
  { results, baseline, majority_class, scoring, n_folds, test },
  choose,
) {
  const ends = results.flatMap(({ mean, std }) => (mean === null ? [] : [mean - std, mean + std]));
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  /** @param {number} score */
  const place = (score) => (score - low) / (high - low || 1);
  const rows = results.map(({ algorithm, mean, std, fit_seconds, within_noise, error }) => {
    const button = chip("Try", () => choose(algorithm));
    button.ariaLabel = `Try ${algorithm}`;
    const cells =
      mean === null
        ? [algorithm, make("span", { title: error?.detail }, "failed"), "", "", button]
        : [
            algorithm,
            `${mean.toFixed(3)} ± ${std.toFixed(3)}`,
            bar(place(mean - std), place(mean + std)),
            duration(fit_seconds),
            button,
          ];
    return make(
      "tr",
      { className: within_noise ? "best" : "" },
      ...cells.map((cell) => make("td", {}, cell)),
    );
  });
  const titles = ["Algorithm", scoring, "Spread", "One fit", ""].map((text) =>
    make("th", {}, text),
  );
  byId("standings").replaceChildren(
    make("table", {}, make("thead", {}, make("tr", {}, ...titles)), make("tbody", {}, ...rows)),
  );
  byId("comparison-help").textContent =
    `Each at its defaults, over ${n_folds} folds. Those in bold are within noise of the best. ` +
    `Always answering ${shorten(majority_class)} scores ${baseline.toFixed(3)}.` +
    (test ? ` The winner scored ${test.metrics[scoring]?.toFixed(3)} on the rows kept back.` : "");
  byId("welcome").hidden = true;
  byId("comparison").hidden = false;
  byId("comparison").scrollIntoView({ block: "nearest" });
}
