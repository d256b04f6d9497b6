// Starts the page, once the other modules have wired up their own controls.
import { fetchJson } from "./api.js";
import { listModels } from "./models.js";
import { Notices } from "./notices.js";
import { offerAlgorithms } from "./options.js";
import "./training.js";

// Leaving the page deletes its data set and its preview, so coming back starts afresh.
addEventListener("pageshow", (event) => event.persisted && location.reload());

try {
  offerAlgorithms((await fetchJson({ path: "v1/algorithms" })).algorithms);
  await listModels();
} catch (problem) {
  new Notices("training-notices", "training").fail(problem);
}
