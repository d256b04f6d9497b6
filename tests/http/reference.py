"""The data sets in tests/data, and scikit-learn's results for them."""

import functools
import json

import pandas as pd

from daemon import DATA

EXPECTED = json.loads((DATA / "expected.json").read_text())


def csv_bytes(name):
    return (DATA / f"{name}.csv").read_bytes()


def folds(name):
    return json.loads((DATA / f"{name}.folds.json").read_text())


@functools.cache
def arrays(name):
    """X and y."""
    frame = pd.read_csv(DATA / f"{name}.csv", float_precision="round_trip")
    return frame.drop(columns="label").to_numpy(), frame["label"].to_numpy()
