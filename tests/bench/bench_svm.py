"""svc beside scikit-learn and oneDAL: make bench BENCH=svm, or BENCH=svm:letter,shapes.

Besides the five workloads, which may be named singly, its parts are `probability` (what calibration
costs), `shapes` (other kinds of data and kernel), `gram` (the kernel against the processor's peak)
and, only on request, `large`.
"""

import platform
import subprocess
from pathlib import Path
from statistics import geometric_mean

from daemon import BINARY, ROOT, Daemon
from frame import at_least, header, megabytes, ours, peer, row, workload

COSTS = {"letter": 10, "shuttle": 10, "satellite": 10, "synth32k": 1, "fashion10k": 10}
SHAPES = [
    ("pima", {}),
    ("pima", {"kernel": "linear", "C": 1000}),
    ("vehicle", {"kernel": "linear", "C": 1000}),
    ("vehicle", {"C": 1000}),
    ("sonar", {}),
    ("dna", {}),
    ("dna", {"kernel": "linear", "C": 100}),
    ("satellite", {"kernel": "poly", "C": 10}),
    ("credit", {}),
    ("credit", {"kernel": "linear", "C": 100}),
    ("myoblasts", {"C": 10}),
    ("myoblasts", {"kernel": "linear", "C": 1000}),
    ("reuters", {"C": 10}),
    ("reuters", {"kernel": "linear", "C": 1000}),
    ("fortunes", {"C": 10}),
    ("fortunes", {"kernel": "linear", "C": 1000}),
]
ACCURACY_SLACK = 0.002


def measure(daemon, name, options, peers):
    """Prints a row. Returns our figures, with the speed-ups over the faster peer and any miss."""
    us = ours(daemon, name, {"probability": False, "break_ties": False, **options})
    them = [peer(each, name, "svm.SVC", {"cache_size": 1024, **options}) for each in peers]
    us.fit_ratio = min(each.fit for each in them) / us.fit
    us.predict_ratio = min(each.predict for each in them) / us.predict
    everyone = [us, *them]
    row(" ".join([name, *(f"{key}={value}" for key, value in options.items())]),
        " / ".join(f"{each.fit:.3g}" for each in everyone), us.fit_ratio,
        " / ".join(f"{each.predict:.3g}" for each in everyone), us.predict_ratio,
        " / ".join(f"{each.accuracy:.4f}" for each in everyone),
        " / ".join(megabytes(each.peak) for each in everyone))
    right = us.model["converged"] and us.accuracy >= them[0].accuracy - ACCURACY_SLACK
    us.missed = [] if right else [f"{name}: not converged, or less accurate than {peers[0]}"]
    return us


def table(daemon, jobs, peers):
    print(f"\nEach cell is {' / '.join(['hinged', *peers])}.\n")
    header("workload", "fit, s", "speed-up", "predict, s", "speed-up", "accuracy", "peak memory")
    results = [measure(daemon, name, options, peers) for name, options in jobs]
    print()
    return results, [line for result in results for line in result.missed]


def workloads(daemon, names):
    results, missed = table(daemon, [(name, {"C": COSTS[name]}) for name in names],
                            ["sklearn", "onedal"])
    fits = [result.fit_ratio for result in results]
    predictions = [result.predict_ratio for result in results]
    missed += at_least("fit speed-up, least", min(fits), 2.5)
    if len(names) == len(COSTS):
        missed += at_least("fit speed-up, geometric mean", geometric_mean(fits), 12)
        missed += at_least("predict speed-up, geometric mean", geometric_mean(predictions), 5)
    return missed


def probability(daemon):
    print()
    header("workload", "fit, s", "with probabilities, s", "ratio")
    missed = []
    for name, cost in COSTS.items():
        plain, full = (ours(daemon, name, {"C": cost, "probability": wanted}).fit
                       for wanted in (False, True))
        row(name, plain, full, full / plain)
        if full > 3 * plain:
            missed.append(f"{name}: probabilities cost {full / plain:.3g} times a fit, not 3")
    return missed


def shapes(daemon):
    results, missed = table(daemon, SHAPES, ["sklearn"])
    return missed + at_least("fit speed-up, least", min(each.fit_ratio for each in results), 1)


def gram(_):
    build = Path(BINARY).parent
    objects = [path for folder in ("base", "simd") for path in build.glob(f"core/{folder}/*.o")]
    objects += [build / f"core/{name}.c.o" for name in (
        "algorithm/options", "data/matrix", "svm/kernel", "svm/kernel_options", "svm/space")]
    tuning = ["-mavx2", "-mfma"] if platform.machine() == "x86_64" else []
    subprocess.run(["cc", "-O2", *tuning, "-I", ROOT, ROOT / "tests/bench/gram_avx2.c", *objects,
                    "-o", build / "gram", "-pthread", "-lm", "-lstdc++"], check=True)
    X = workload("fashion10k").X
    figures = subprocess.run([build / "gram", *map(str, X.shape)], input=X.tobytes(), check=True,
                             stdout=subprocess.PIPE).stdout
    rate, peak = map(float, figures.split())
    print(f"\nThe kernel on fashion10k, one thread: {rate:.3g} of {peak:.3g} GFLOP/s")
    return at_least("share of the peak", rate / peak, 0.7)


def large(daemon):
    (result,), missed = table(daemon, [("synth256k", {"C": 1})], ["onedal"])
    if result.peak >= 2 << 30:
        missed.append(f"synth256k: {megabytes(result.peak)} of memory, not under 2 GiB")
    return missed + at_least("synth256k fit speed-up", result.fit_ratio, 8)


def run(chosen):
    chosen = chosen or [*COSTS, "probability", "shapes", "gram"]
    names = [name for name in COSTS if name in chosen]
    with Daemon() as daemon:
        missed = workloads(daemon, names) if names else []
        for part in probability, shapes, gram, large:
            if part.__name__ in chosen:
                missed += part(daemon)
    return missed
