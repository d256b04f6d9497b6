"""The other algorithms beside scikit-learn and oneDAL, and all of them at the extremes of shape.

A workload is ALGORITHM/DATA, or `extremes`.
"""

from statistics import geometric_mean

import numpy as np

from daemon import Daemon, npy
from frame import at_least, header, megabytes, ours, peer, row, timed

BOTH = ["sklearn", "onedal"]
# Each algorithm's estimator, the options of both sides, those of the peers alone, and the peers.
PEERS = {
    "random_forest": ("ensemble.RandomForestClassifier", {"random_state": 0}, {"n_jobs": -1}, BOTH),
    "knn": ("neighbors.KNeighborsClassifier", {}, {"n_jobs": -1}, BOTH),
    "decision_tree": ("tree.DecisionTreeClassifier", {"random_state": 0}, {}, ["sklearn"]),
    "adaboost": ("ensemble.AdaBoostClassifier", {"random_state": 0}, {}, ["sklearn"]),
    "gradient_boosting": ("ensemble.HistGradientBoostingClassifier", {"early_stopping": False}, {},
                          ["sklearn"]),
    "linear_svc": ("svm.LinearSVC", {}, {}, ["sklearn"]),
    "logistic_regression": ("linear_model.LogisticRegression", {}, {}, BOTH),
}
JOBS = ["random_forest/letter", "random_forest/fashion10k", "knn/fashion10k",
        "decision_tree/synth32k", "adaboost/synth32k", "gradient_boosting/synth256k",
        "linear_svc/synth256k", "logistic_regression/synth256k"]
LINEAR = ["linear_svc", "sgd", "logistic_regression"]


def beside_peers(jobs):
    header("job", "hinged, s", "faster peer, s", "speed-up", "accuracy", "peak memory")
    ratios, missed = [], []
    for job in jobs:
        algorithm, data = job.split("/")
        estimator, options, theirs, names = PEERS[algorithm]
        step = "predict" if algorithm == "knn" else "fit"
        name, them = min(((name, peer(name, data, estimator, {**options, **theirs}))
                          for name in names), key=lambda named: getattr(named[1], step))
        own = {"probability": False} if algorithm == "linear_svc" else {}
        with Daemon() as daemon:
            us = ours(daemon, data, {"algorithm": algorithm, **options, **own},
                      stored=data == "synth256k")
        ratios.append(getattr(them, step) / getattr(us, step))
        row(f"{algorithm} {step}, {data}", getattr(us, step), f"{getattr(them, step):.3g} ({name})",
            ratios[-1], f"{us.accuracy:.4f} / {them.accuracy:.4f}",
            f"{megabytes(us.peak)} / {megabytes(them.peak)}")
        if us.accuracy < them.accuracy - (0.002 if algorithm == "linear_svc" else 0.01):
            missed.append(f"{job}: accuracy {us.accuracy:.4f} against {them.accuracy:.4f}")
    print()
    return (missed + at_least("speed-up, least", min(ratios), 1)
            + at_least("speed-up, geometric mean", geometric_mean(ratios), 2))


def extremes():
    """At the defaults, probabilities included."""
    long = [{"algorithm": name, "feature_map": kind} for kind in (None, "nystroem")
            for name in LINEAR] + [{"algorithm": "gradient_boosting"}]
    wide = [{"algorithm": name} for name in ("svc", "kernel_logistic_regression")]
    print()
    header("rows × features", "options", "fit, s", "peak beyond the body")
    missed = []
    for shape, settings in ((1_000_000, 20), long), ((150, 50_000), wide):
        random = np.random.default_rng(0)
        X = random.normal(size=shape)
        body = npy(np.c_[X, X[:, 0] + X[:, 1] ** 2 + random.normal(0, 0.5, len(X)) > 1])
        for options in settings:
            with Daemon() as daemon:
                seconds, _ = timed(lambda: daemon.fit("bench", body, **options), 1)
                peak = daemon.memory("VmHWM") - len(body)
            label = " + ".join(filter(None, options.values()))
            row(f"{shape[0]:,} × {shape[1]:,}", label, seconds, megabytes(peak))
            missed += [f"{label} took over 1 GiB"] if peak > 1 << 30 else []
    return missed


def run(chosen):
    chosen = chosen or [*JOBS, "extremes"]
    jobs = [job for job in chosen if job != "extremes"]
    return (beside_peers(jobs) if jobs else []) + (extremes() if "extremes" in chosen else [])
