"""Makes one workload: workloads.py NAME FILE. Runs in the scikit-learn peer's environment.

The public data sets come out of Debian's packages, which are unpacked and not installed.
"""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyreadr
from sklearn.datasets import make_classification
from sklearn.preprocessing import StandardScaler

# R's name for the table, its label column, and how many of its last rows are the test set.
MLBENCH = {
    "letter": ("LetterRecognition", "lettr", 4000),
    "shuttle": ("Shuttle", "Class", 14500),
    "satellite": ("Satellite", "classes", 2000),
    "dna": ("DNA", "Class", 1186),
    "sonar": ("Sonar", "Class", 0),
    "vehicle": ("Vehicle", "Class", 0),
    "pima": ("PimaIndiansDiabetes", "diabetes", 0),
}


def package_file(folder, package, name):
    unpacked = folder / package
    if not unpacked.exists():
        subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
        archive = next(folder.glob(f"{package}_*.deb"))
        subprocess.run(["dpkg-deb", "-x", archive, unpacked], check=True)
        archive.unlink()
    return next(unpacked.rglob(name))


def standardised(X, y, n_test):
    scaled = np.ascontiguousarray(StandardScaler().fit(X[:-n_test]).transform(X))
    return scaled[:-n_test], y[:-n_test], scaled[-n_test:], y[-n_test:]


def mlbench(folder, table, label, n_test):
    frame = pyreadr.read_r(package_file(folder, "r-cran-mlbench", f"{table}.rda"))[table]
    if not n_test:  # no customary split, and perhaps sorted by class
        frame, n_test = frame.sample(frac=1, random_state=0), len(frame) // 4
    y = np.unique(frame[label].astype(str), return_inverse=True)[1]
    return standardised(frame.drop(columns=label).to_numpy(float), y, n_test)


def fashion(folder, n_train):
    def read(name, header, width, count):
        packed = package_file(folder, "dataset-fashion-mnist", f"{name}-*.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, count * width, header)

    return (read("train-images", 16, 784, n_train).reshape(-1, 784) / 255,
            read("train-labels", 8, 1, n_train).astype(int),
            read("t10k-images", 16, 784, 2000).reshape(-1, 784) / 255,
            read("t10k-labels", 8, 1, 2000).astype(int))


def make(name, folder):
    if name in MLBENCH:
        return mlbench(folder, *MLBENCH[name])
    kind, thousands = re.fullmatch(r"(synth|fashion)(\d+)k", name).groups()
    rows = int(thousands) * 1000
    if kind == "fashion":
        return fashion(folder, rows)
    X, y = make_classification(rows + 8000, 20, n_informative=10, flip_y=0.05, random_state=0)
    return standardised(X, y, 8000)


if __name__ == "__main__":
    path = Path(sys.argv[2])
    np.savez(path, **dict(zip(["X", "y", "X_test", "y_test"], make(sys.argv[1], path.parent))))
