"""Runs benchmarks: run.py [TOPIC[:PART,...]]...

A topic is a file bench_TOPIC.py with a function run(chosen), which prints its figures and returns
the targets that it missed. `chosen` lists the parts asked for, and is empty for all of them.
"""

import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "http"))


def main(requests):
    topics = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    requests = [request.partition(":") for request in requests or topics]
    for topic, _, _ in requests:
        if topic not in topics:
            sys.exit(f"There is no benchmark {topic}. Choose from: {', '.join(topics)}")
    missed = []
    for topic, _, chosen in requests:
        print(f"\n## {topic}\n", flush=True)
        module = importlib.import_module(f"bench_{topic}")
        missed += module.run(chosen.split(",") if chosen else [])
    print("\nMissed:" if missed else "\nNo target was missed.", *missed, sep="\n- ")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
