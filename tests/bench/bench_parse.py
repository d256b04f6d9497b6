"""How fast bodies are read, and in how much memory.

The time is a whole HTTP round trip, upload included, in which the body becomes a frame and no
algorithm runs: every label is the same, which is the last thing that is checked before a fit.
"""

import json

import numpy as np

from daemon import Daemon, npy
from frame import at_least, header, megabytes, row, timed

ROWS = 200_000
COLUMNS = 20
TARGETS = {"json": 250, "csv": 100}
NUMBERS = {
    "17 digits": lambda values: values,
    "4 decimals": lambda values: values.round(4),
    "integers": lambda values: (values * 300).astype(int),
}


def as_json(table):
    return json.dumps({"X": table.tolist(), "y": [0] * len(table)}).encode()


def as_csv(table):
    names = ",".join(f"f{column}" for column in range(COLUMNS))
    lines = (",".join(map(repr, values)) + ",0\n" for values in table.tolist())
    return (names + ",label\n" + "".join(lines)).encode()


def as_libsvm(table):
    pairs = " ".join(f"{column + 1}:{{!r}}" for column in range(COLUMNS))
    return "".join("0 " + pairs.format(*values) + "\n" for values in table.tolist()).encode()


def as_npy(table):
    return npy(np.column_stack([table, np.zeros(len(table), table.dtype)]))


WRITERS = {"json": as_json, "csv": as_csv, "libsvm": as_libsvm, "npy": as_npy}


def read(daemon, body):
    daemon.post("/v1/models/parse/fit", body).problem(400, "invalid_labels", "only one class")


def measure(name, numbers):
    table = NUMBERS[numbers](np.random.default_rng(0).normal(size=(ROWS, COLUMNS)))
    body, tenth = WRITERS[name](table), WRITERS[name](table[: ROWS // 10])
    with Daemon() as daemon:
        idle = daemon.memory()
        read(daemon, body)
        peak = daemon.memory("VmHWM") - idle
        seconds, _ = timed(lambda: read(daemon, body), 5)
        seconds_for_tenth, _ = timed(lambda: read(daemon, tenth), 5)
    allowed = len(body) + 2 * 8 * ROWS * COLUMNS
    speed, growth = len(body) / seconds / 1e6, seconds / seconds_for_tenth
    row(name, numbers, megabytes(len(body)), f"{speed:.0f}", megabytes(peak), megabytes(allowed),
        growth)
    return speed, allowed / peak, growth


def run(chosen):
    print(f"{ROWS:,} rows of {COLUMNS} numbers.\n")
    header("format", "numbers", "body", "MB/s", "peak memory", "body + 2 matrices",
           "time for 10 times the rows")
    figures = {name: np.array([measure(name, numbers) for numbers in NUMBERS])
               for name in chosen or WRITERS}
    print()
    missed = []
    for name in TARGETS.keys() & figures.keys():
        speeds, headrooms, growths = figures[name].T
        missed += at_least(f"{name}, slowest MB/s", speeds.min(), TARGETS[name])
        missed += at_least(f"{name}, memory allowed over memory used", headrooms.min(), 1)
        missed += at_least(f"{name}, 10 over the growth in time", 10 / growths.max(), 0.67)
    return missed
