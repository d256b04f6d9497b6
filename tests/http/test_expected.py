"""Cross-validated accuracy beside scikit-learn's, for every row of expected.json."""

import pytest

from reference import EXPECTED, csv_bytes, folds


def label(case):
    return "-".join([case["data"], *map(str, case["options"].values())])


@pytest.mark.parametrize("case", EXPECTED["published"] + EXPECTED["defaults"], ids=label)
def test_accuracy(hinged, case):
    reply = hinged.post("/v1/cross_validate", csv_bytes(case["data"]), folds=folds(case["data"]),
                        **case["options"]).ok()
    if "lowest_of_5_seeds" in case:
        assert reply["mean"] >= case["lowest_of_5_seeds"] - 0.02
    elif case["options"]["algorithm"] == "svc" and "published" in case:
        assert reply["mean"] == pytest.approx(case["published"], abs=0.001)
    else:
        assert reply["mean"] == pytest.approx(case["accuracy"], abs=0.01)
