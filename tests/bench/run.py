"""Runs benchmarks: run.py [TOPIC[:WORKLOAD,...]]...

A topic is a file bench_TOPIC.py with a function run(chosen), which prints its figures and returns
the targets that it missed. `chosen` lists the workloads asked for, and is empty for its usual ones.
"""

import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "http"))


def main(requests):
    topics = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    missed = []
    for request in requests or topics:
        topic, _, chosen = request.partition(":")
        if topic not in topics:
            sys.exit(f"There is no benchmark {topic}. Choose from: {', '.join(topics)}")
        print(f"\n## {topic}\n", flush=True)
        module = importlib.import_module(f"bench_{topic}")
        missed += module.run(chosen.split(",") if chosen else [])
    print("\nMissed:" if missed else "\nEvery target was met.", *missed, sep="\n- ")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
