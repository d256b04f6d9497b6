"""Fitting, predicting and describing, and the errors of each."""

import json

import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from daemon import npy, warning_codes
from reference import EXPECTED, arrays, csv_bytes

XOR = {"X": [[0, 0], [1, 1], [0, 1], [1, 0]], "y": ["a", "a", "b", "b"], "C": 10}
LINE = {"X": [[0], [1], [4], [5]], "y": [0, 0, 1, 1], "kernel": "linear", "scaler": "none"}


def overlapping(share=0.5, rows=400, seed=0):
    random = np.random.default_rng(seed)
    y = (random.random(rows) < share).astype(int)
    return {"X": random.normal(size=(rows, 2)) + y[:, None], "y": y}


def test_a_model_is_described_listed_replaced_and_deleted(hinged):
    first = hinged.fit("life", csv_bytes("wine"))
    assert (first["algorithm"], first["n_samples"], first["n_features"]) == ("svc", 178, 13)
    assert first["classes"] == ["class_0", "class_1", "class_2"]
    assert first["features"][0] == {"name": "alcohol", "kind": "number"}
    assert (first["target"], first["dropped"], first["converged"]) == ("label", [], True)
    assert first["options"]["gamma"] == pytest.approx(1 / 13)
    assert first["options"]["scaler"] == "standard"
    assert first["options"]["max_iter"] == 10_000_000
    assert hinged.get("/v1/models/life").ok() == first
    assert first in hinged.get("/v1/models").ok()["models"]

    assert hinged.fit("life", XOR)["version"] == first["version"] + 1
    assert hinged.predict("life", XOR["X"]) == XOR["y"]
    hinged.delete("/v1/models/life").ok(204)
    hinged.get("/v1/models/life").problem(404, "model_not_found", "life")


def test_a_failed_refit_leaves_the_old_model(hinged):
    version = hinged.fit("survivor", XOR)["version"]
    hinged.post("/v1/models/survivor/fit", {"X": [[0], [1]], "y": [1, 1]}).problem(400)
    overflowing = {"X": [[1e200], [-1e200]], "y": [0, 1], "kernel": "poly", "gamma": 1}
    reply = hinged.post("/v1/models/survivor/fit", overflowing, scaler="none")
    reply.problem(400, "numeric_overflow")
    reply = hinged.post("/v1/models/survivor/predict", XOR["X"]).ok()
    assert (reply["version"], reply["predictions"]) == (version, XOR["y"])


def test_resolved_options_fit_the_same_model_again(hinged):
    X, y = arrays("iris")
    options = hinged.fit("first", {"X": X, "y": y}, class_weight={"setosa": 2})["options"]
    hinged.fit("again", {"X": X, "y": y, **options})
    assert np.array_equal(hinged.scores("first", X), hinged.scores("again", X))


@pytest.mark.parametrize("case", EXPECTED["holdout"], ids=lambda case: case["data"])
def test_holdout_scores_and_probabilities(hinged, case):
    X, y = arrays(case["data"])
    train, test = case["train"], case["test"]
    model = hinged.fit("holdout", {"X": X[train], "y": y[train], "tol": 1e-4, **case["options"]})
    assert model["classes"] == case["classes"]
    assert model["n_support"] == pytest.approx(case["n_support"], rel=0.02)
    np.testing.assert_allclose(hinged.scores("holdout", X[test]), case["decision_function"],
                               atol=0.01)
    assert hinged.predict("holdout", X[test]) == case["predictions"]
    probabilities = hinged.probabilities("holdout", X[test])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert log_loss(y[test], probabilities) < case["log_loss"] + 0.015


def test_coupled_probabilities_are_near_libsvms(hinged):
    X, y = arrays("digits")
    hinged.fit("coupled", {"X": X[:1200], "y": y[:1200]}, scaler="none")
    peer = SVC(probability=True, random_state=0).fit(X[:1200], y[:1200]).predict_proba(X[1200:])
    ours = hinged.probabilities("coupled", X[1200:])
    assert np.abs(ours - peer).mean() < 0.002
    assert log_loss(y[1200:], ours) < log_loss(y[1200:], peer) * 1.05


def test_pair_scores_are_scikit_learns(hinged):
    X, y = arrays("iris")
    hinged.fit("pairs", {"X": X, "y": y}, scaler="none", tol=1e-5)
    peer = SVC(tol=1e-5, decision_function_shape="ovo").fit(X, y)
    ours = hinged.scores("pairs", X, decision_function_shape="ovo")
    np.testing.assert_allclose(ours, peer.decision_function(X), atol=1e-3)

    hinged.fit("pairs", {"X": X, "y": y}, multiclass="ovr")
    reply = hinged.post("/v1/models/pairs/decision_function", X, decision_function_shape="ovo")
    reply.problem(409, "not_supported", "one-vs-one")


def test_tied_votes(hinged):
    data = {"X": [[5, 3], [4, 0], [1, 3], [5, 0]], "y": ["a", "b", "c", "c"], "C": 100,
            "kernel": "linear", "scaler": "none"}
    hinged.fit("ties", data)
    np.testing.assert_allclose(hinged.scores("ties", [[-3, 5]]), [[0.828, 1.172, 1]], atol=1e-3)
    assert hinged.predict("ties", [[-3, 5]]) == ["b"]
    hinged.fit("ties", data, break_ties=False)
    assert hinged.predict("ties", [[-3, 5]]) == ["a"]


@pytest.mark.parametrize("class_weight", [{0: 1, 1: 5}, "balanced"])
def test_class_and_sample_weights_are_scikit_learns(hinged, class_weight):
    data = overlapping(share=0.2)
    weights = np.random.default_rng(1).uniform(0.5, 2, 400)
    hinged.fit("weighted", {**data, "sample_weight": weights, "class_weight": class_weight},
               scaler="none", tol=1e-5)
    peer = SVC(class_weight=class_weight, tol=1e-5).fit(data["X"], data["y"], weights)
    np.testing.assert_allclose(hinged.scores("weighted", data["X"]),
                               peer.decision_function(data["X"]), atol=2e-3)


@pytest.mark.parametrize("weightless", [{"sample_weight": [0, 0, 1, 1, 1, 1]},
                                        {"class_weight": {"a": 0}}])
def test_a_class_of_weight_zero_is_absent(hinged, weightless):
    data = {**LINE, "X": [[0], [1], [4], [5], [8], [9]], "y": list("aabbcc"), **weightless}
    assert hinged.fit("absent", data)["classes"] == ["b", "c"]
    assert hinged.predict("absent", [[4], [9]]) == ["b", "c"]
    assert hinged.get("/v1/models/absent/support_vectors").ok()["indices"] == [3, 4]


def test_class_weights_move_scores_but_not_the_meaning_of_probabilities(hinged):
    data = overlapping(share=0.15, rows=1500)
    hinged.fit("rare", data, class_weight="balanced", kernel="linear")
    assert np.mean(hinged.predict("rare", data["X"])) > 0.25
    assert hinged.probabilities("rare", data["X"])[:, 1].mean() == pytest.approx(0.15, abs=0.025)


def test_too_few_rows_to_calibrate(hinged):
    model = hinged.fit("tiny", {"X": [[0], [10]], "y": [0, 1]})
    assert "weak_calibration" in warning_codes(model)
    low, high = hinged.probabilities("tiny", [[0], [10]])[:, 1]
    assert high > low


@pytest.mark.parametrize("seed", range(6))
def test_probability_never_falls_as_the_score_rises(hinged, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(30, 2))
    hinged.fit("noise", {"X": X, "y": np.arange(30) % 2})
    order = np.argsort(hinged.scores("noise", X))
    assert np.all(np.diff(hinged.probabilities("noise", X)[order, 1]) >= 0)


def test_without_calibration_there_are_no_probabilities(hinged):
    hinged.fit("bare", XOR, probability=False)
    for route, options in [("probability", {}), ("predict", {"threshold": 0.5}),
                           ("predict", {"include": "probabilities"})]:
        reply = hinged.post(f"/v1/models/bare/{route}", [[0, 0]], **options)
        reply.problem(409, "not_supported", "probability=true")


def test_include_and_threshold(hinged):
    data = overlapping(share=0.7)
    hinged.fit("cut", data)
    reply = hinged.post("/v1/models/cut/predict", {"X": data["X"], "threshold": 0.9},
                        include=["probabilities", "scores"]).ok()
    probabilities = np.array(reply["probabilities"])
    assert np.array_equal(probabilities, hinged.probabilities("cut", data["X"]))
    assert np.array_equal(reply["scores"], hinged.scores("cut", data["X"]))
    assert np.array_equal(reply["predictions"], probabilities[:, 1] >= 0.9)
    assert (reply["pos_label"], reply["threshold"]) == (1, 0.9)
    assert warning_codes(reply) == ["majority_pos_label"]

    reply = hinged.post("/v1/models/cut/predict", data["X"], threshold=0.2, pos_label=0).ok()
    assert np.array_equal(reply["predictions"], probabilities[:, 0] < 0.2)
    assert (reply["pos_label"], warning_codes(reply)) == (0, [])

    hinged.post("/v1/models/cut/predict", [[0, 0]], threshold=0.5, pos_label=7).problem(
        400, "invalid_option", '"0" or "1"')
    hinged.fit("cut", csv_bytes("iris"))
    hinged.post("/v1/models/cut/predict", [[1, 1, 1, 1]], threshold=0.5).problem(
        400, "invalid_option", "two classes")


def test_one_row_and_no_rows(hinged):
    hinged.fit("few", XOR)
    assert hinged.predict("few", {"X": [0, 1]}) == ["b"]
    assert hinged.predict("few", {"X": []}) == []
    assert hinged.scores("few", {"X": []}).size == 0
    assert hinged.probabilities("few", {"X": []}).size == 0


def test_doubles_come_back_exactly(hinged):
    X = [[0.1 + 0.2], [1 / 3], [5e-324], [123456789.12345679]]
    hinged.fit("exact", {"X": X, "y": [0, 0, 1, 1], "scaler": "none", "C": 0.1 + 0.2, "gamma": 1})
    assert hinged.get("/v1/models/exact/support_vectors").ok()["vectors"] == X
    assert hinged.get("/v1/models/exact").ok()["options"]["C"] == 0.30000000000000004


def test_csv_columns_are_named(hinged):
    hinged.fit("named", csv_bytes("iris"))
    accept = {"Accept": "text/csv"}

    def header(route, **options):
        reply = hinged.post(f"/v1/models/named/{route}", [[5, 3, 1, 0]], headers=accept, **options)
        return reply.text.splitlines()[0].split(",")

    assert header("predict") == ["prediction"]
    assert header("probability")[0] == "probability_setosa"
    assert header("decision_function")[2] == "score_virginica"
    assert header("decision_function", decision_function_shape="ovo") == [
        "score_setosa_vs_versicolor", "score_setosa_vs_virginica", "score_versicolor_vs_virginica"]


@pytest.mark.parametrize("options, code, words", [
    ({"c": 1}, "unknown_option", 'Did you mean "C"'),
    ({"gama": 1}, "unknown_option", 'Did you mean "gamma"'),
    ({"kernal": "rbf"}, "unknown_option", 'Did you mean "kernel"'),
    ({"svc__gamma": 1}, "unknown_option", 'Did you mean "gamma"'),
    ({"n_neighbors": 3}, "unknown_option", "unlike knn"),
    ({"C": 0}, "invalid_option", "above 0"),
    ({"C": "big"}, "invalid_option", '"big"'),
    ({"C": [1, 2]}, "invalid_option", "/tune"),
    ({"kernel": "RBF"}, "invalid_option", "rbf or linear"),
    ({"degree": 2.5}, "invalid_option", "whole number"),
    ({"probability": "maybe"}, "invalid_option", "true or false"),
    ({"algorithm": "svm"}, "invalid_option", "svc or"),
    ({"class_weight": {"z": 2}}, "invalid_option", '"z"'),
    ({"class_weight": {"0": -1}}, "invalid_option", "from 0"),
])
@pytest.mark.parametrize("where", ["body", "query"])
def test_bad_options_are_named(hinged, options, code, words, where):
    data = {"X": LINE["X"], "y": LINE["y"]}
    body, query = ({**data, **options}, {}) if where == "body" else (data, options)
    problem = hinged.post("/v1/models/refused/fit", body, **query).problem(400, code, words)
    assert problem["option"] == next(iter(options))
    hinged.get("/v1/models/refused").problem(404)


def test_an_option_is_given_once(hinged):
    hinged.post("/v1/models/refused/fit", XOR, C=1).problem(400, "invalid_option", "both")
    hinged.post("/v1/models/refused/fit?tol=1&tol=2", XOR).problem(400, "invalid_option", "twice")


def test_queries_as_python_writes_them(hinged):
    options = hinged.post("/v1/models/py/fit?probability=False&class_weight=None&C=1e-05",
                          csv_bytes("moons")).ok()["options"]
    assert (options["probability"], options["class_weight"], options["C"]) == (False, None, 1e-5)


def test_routes_and_names(hinged):
    hinged.post("/v1/models/m/predcit").problem(404, "not_found", "/v1/models/{name}/predict")
    reply = hinged.get("/v1/models/m/fit")
    reply.problem(405, "method_not_allowed")
    assert reply.headers["Allow"] == "POST"
    for name in ["-m", ".m", "a%2Fb", "a%00b", "a%20b", "%FF", "n" * 129]:
        hinged.post(f"/v1/models/{name}/fit", XOR).problem(400, "invalid_name")
    assert hinged.fit("n" * 128, XOR)["model"] == "n" * 128


def test_a_view_that_the_model_lacks(hinged):
    hinged.fit("view", csv_bytes("moons"), algorithm="knn")
    hinged.get("/v1/models/view/support_vectors").problem(409, "not_supported", "svc")


@pytest.mark.parametrize("gamma, values", [(0.1, [0.905, 0.407]), (0.5, [0.607, 0.011]),
                                           (2, [0.135, 0])])
def test_rbf_values(hinged, gamma, values):
    reply = hinged.post("/v1/gram", {"X": [[0]], "Y": [[1], [3]], "gamma": gamma}).ok()
    np.testing.assert_allclose(reply["gram"], [values], atol=5e-4)


def test_a_gram_matrix_feeds_a_precomputed_kernel(hinged):
    X, y = arrays("iris")
    train, test = X[::2], X[1::2]
    gram = hinged.post("/v1/gram", npy(train)).ok()
    assert gram["gamma"] == pytest.approx(1 / (4 * train.var()))
    hinged.fit("direct", {"X": train, "y": y[::2]}, scaler="none", tol=1e-6)
    hinged.fit("given", {"X": gram["gram"], "y": y[::2]}, kernel="precomputed", tol=1e-6)
    against = hinged.post("/v1/gram", {"X": test, "Y": train}).ok()["gram"]
    np.testing.assert_allclose(hinged.scores("given", against), hinged.scores("direct", test),
                               atol=1e-4)


def test_a_gram_matrix_has_a_limit(hinged):
    hinged.post("/v1/gram", npy(np.ones((8000, 1)))).problem(413, "limit_exceeded", "in parts")


def test_short_integers_in_json_are_read_strictly(hinged):
    row = "[0, -0, 7,-7, 10, -123456,1234567, 99999999, 3.5, 1e2, 42, 5]"
    gram = hinged.post("/v1/gram", f'{{"X": [{row}, {row}], "Y": {np.eye(12).tolist()}}}',
                       kernel="linear").ok()["gram"]
    assert gram == [json.loads(row)] * 2
    for bad in ["01", "-", "", "--1", "1-", "1 2", "+1", "- 1", "1:", "1/"]:
        reply = hinged.post("/v1/gram", f'{{"X": [[1, 2, 3, 4, 5], [1, {bad}, 3, 4, 5]], "Y": []}}')
        reply.problem(400, "invalid_json")


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000"])
def test_any_kind_of_space_is_a_space_in_names_and_categories(hinged, space):
    table = "home town,y\nSan Jose,a\nSan Jose,a\nOslo,b\nOslo,b\n"
    hinged.fit("spaces", table)
    expected = hinged.scores("spaces", table)
    hinged.fit("spaces", table.replace("n J", f"n{space}J", 1))
    assert np.array_equal(hinged.scores("spaces", table.replace(" ", space)), expected)
