"""Linear SVC and logistic regression beside their peers, and the memory that a million rows take.

Choose workloads by name, or `memory` for the second part alone.
"""

import numpy as np

import frame
from daemon import Daemon, npy

JOBS = [
    ("linear_svc", {"probability": False}, "svm.LinearSVC", ["sklearn"]),
    ("logistic_regression", {}, "linear_model.LogisticRegression", ["sklearn", "onedal"]),
]
GIBIBYTE = 1 << 30


def speed(daemon, names):
    frame.header("job", "data", "fit, s", "faster peer, s", "ratio", "accuracy", "peer's", "peak")
    ratios, missed = {}, []
    for name in names:
        for algorithm, options, estimator, peers in JOBS:
            ours = frame.ours(daemon, name, {"algorithm": algorithm, **options}, stored=True)
            best = min((frame.peer(peer, name, estimator, {}) for peer in peers),
                       key=lambda figures: figures.fit)
            ratios[f"{algorithm} on {name}"] = ratio = best.fit / ours.fit
            frame.row(algorithm, name, ours.fit, best.fit, ratio, f"{ours.accuracy:.4f}",
                      f"{best.accuracy:.4f}", frame.megabytes(ours.peak))
            if ours.accuracy < best.accuracy - (0.002 if algorithm == "linear_svc" else 0.01):
                missed.append(f"{algorithm} on {name} is less accurate than its peer")
    print()
    for job, ratio in ratios.items():
        missed += frame.at_least(f"{job}, times as fast as its faster peer", ratio, 1)
    return missed


def memory(daemon):
    random = np.random.default_rng(0)
    X = random.normal(size=(1_000_000, 20))
    body = npy(np.c_[X, X[:, 0] + X[:, 1] ** 2 + random.normal(0, 0.5, len(X)) > 1])
    print()
    frame.header("1,000,000 rows by 20, at the defaults", "map", "fit, s", "peak beyond the body")
    missed = []
    for feature_map in (None, "nystroem"):
        for algorithm in ("linear_svc", "sgd", "logistic_regression"):
            daemon.reset_peak_memory()
            seconds, _ = frame.timed(
                lambda: daemon.fit("bench", body, algorithm=algorithm, feature_map=feature_map), 1)
            peak = daemon.memory("VmHWM") - len(body)
            frame.row(algorithm, feature_map or "none", seconds, frame.megabytes(peak))
            if peak > GIBIBYTE:
                missed.append(f"{algorithm} with map {feature_map} took over 1 GiB")
    return missed


def run(chosen):
    chosen = chosen or ["synth256k", "memory"]
    names = [name for name in chosen if name != "memory"]
    with Daemon() as daemon:
        missed = speed(daemon, names) if names else []
        return missed + (memory(daemon) if "memory" in chosen else [])
