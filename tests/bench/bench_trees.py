"""Trees, forests and boosting beside scikit-learn and oneDAL, each on every core."""

import statistics

import frame
from daemon import Daemon

PEERS = {
    "decision_tree": ("tree.DecisionTreeClassifier", {}, ["sklearn"]),
    "random_forest": ("ensemble.RandomForestClassifier", {"n_jobs": -1}, ["sklearn", "onedal"]),
    "adaboost": ("ensemble.AdaBoostClassifier", {}, ["sklearn"]),
    "gradient_boosting": ("ensemble.HistGradientBoostingClassifier", {}, ["sklearn"]),
}
# Boosting runs all its rounds, so that both sides do the same work.
OPTIONS = {"gradient_boosting": {"early_stopping": False}}
JOBS = [
    "random_forest/letter",
    "random_forest/fashion10k",
    "decision_tree/synth32k",
    "adaboost/synth32k",
    "gradient_boosting/synth256k",
]


def run(chosen):
    """A workload is ALGORITHM/DATA."""
    missed, ratios = [], []
    frame.header("job", "fit, s", "faster peer, s", "ratio", "predict, s", "faster peer, s",
                 "accuracy", "peer's", "peak memory", "peer's")
    for job in chosen or JOBS:
        algorithm, data = job.split("/")
        estimator, peer_options, names = PEERS[algorithm]
        options = {"random_state": 0, **OPTIONS.get(algorithm, {})}
        peers = {name: frame.peer(name, data, estimator, {**options, **peer_options})
                 for name in names}
        name = min(peers, key=lambda name: peers[name].fit)
        peer = peers[name]
        with Daemon() as daemon:
            ours = frame.ours(daemon, data, {"algorithm": algorithm, **options},
                              stored=data == "synth256k")
        ratios.append(peer.fit / ours.fit)
        frame.row(job, ours.fit, f"{peer.fit:.3g} ({name})", ratios[-1], ours.predict,
                  min(other.predict for other in peers.values()), f"{ours.accuracy:.4f}",
                  f"{peer.accuracy:.4f}", frame.megabytes(ours.peak), frame.megabytes(peer.peak))
        if ours.accuracy < peer.accuracy - 0.01:
            missed.append(f"{job}: accuracy {ours.accuracy:.4f} against {peer.accuracy:.4f}")
    print()
    missed += frame.at_least("trees, lowest ratio of fit times", min(ratios), 1)
    missed += frame.at_least("trees, geometric mean", statistics.geometric_mean(ratios), 2)
    return missed
