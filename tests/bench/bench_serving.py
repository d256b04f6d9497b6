"""The daemon itself: one-row predictions alone and beside fits, uploads, saving, cancelling."""

import json
import re
import subprocess
import tempfile
import time
from types import SimpleNamespace

from daemon import Daemon
from frame import at_least, header, megabytes, row, timed
from reference import arrays, csv_bytes
from serving import (ENDLESS, ENDLESS_BODY, exchange, head, job, metrics, start_endless, tagged,
                     wait_for_state, wait_until)

SECONDS = 3
UNITS = {"us": 1e-3, "ms": 1, "s": 1e3}


def load(daemon, connections):
    """One-row predictions from wrk, with the request log on."""
    body = json.dumps({"X": arrays("breast_cancer")[0][:1].tolist()})
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        print(f"wrk.method = 'POST'; wrk.body = '{body}'", file=script, flush=True)
        report = subprocess.run(["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}", "--latency",
                                 "-s", script.name, f"{daemon.url}/v1/models/m/predict"],
                                check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    p50, p99 = (float(number) * UNITS[unit]
                for number, unit in re.findall(r"(?:50|99)%\s+([\d.]+)(\w+)", report))
    return SimpleNamespace(rate=float(re.search(r"Requests/sec:\s+(\S+)", report)[1]), p50=p50,
                           p99=p99, memory=daemon.memory())


def at_most(what, figure, target):
    line = f"{what}: {figure:.3g}, against a limit of {target:g}"
    print(line, flush=True)
    return [] if figure <= target else [line]


def predictions(daemon):
    def measure(case, connections):
        figures = load(daemon, connections)
        row(case, connections, f"{figures.rate:,.0f}", figures.p50, figures.p99,
            megabytes(figures.memory))
        return figures

    daemon.fit("m", csv_bytes("breast_cancer"))
    header("one-row predictions", "connections", "a second", "median, ms", "p99, ms", "memory")
    alone = measure("alone", 32)
    measure("alone", 1)
    threads = int(re.search(r"threads=(\d+)", daemon.log)[1])
    jobs = [start_endless(daemon) for _ in range(threads)]
    wait_until(lambda: metrics(daemon)["hinged_jobs_running"] == threads)
    beside = max(measure("every core fitting", connections).p99 for connections in (32, 1))
    for job_id in jobs:
        assert job(daemon, job_id)["state"] == "running"
        daemon.delete(f"/v1/jobs/{job_id}")
    print()
    return (at_least("predictions a second", alone.rate, 20_000)
            + at_most("memory, MB", alone.memory / 1e6, 30)
            + at_most("p99 with every core fitting, ms", beside, 5))


def overheads(daemon):
    # A probe takes a body like any other route, and does nothing with it.
    upload = head("GET", "/healthz", 60_000_000) + bytes(60_000_000)
    header("overhead", "ms")
    row("receiving 60 MB", 1e3 * timed(lambda: exchange(daemon, upload).ok(), 9)[0])
    row("fitting and storing 4 rows", 1e3 * timed(lambda: daemon.fit("t", tagged("t")), 99)[0])
    row("from a timeout to its 504", 1e3 * (timed(
        lambda: daemon.post("/v1/models/t/fit", ENDLESS_BODY, timeout=0.2, **ENDLESS))[0] - 0.2))
    job_id = start_endless(daemon)
    time.sleep(0.5)
    cancel, _ = timed(lambda: (daemon.delete(f"/v1/jobs/{job_id}"),
                               wait_for_state(daemon, job_id, "cancelled")), 1)
    print()
    return at_most("seconds to cancel a fit", cancel, 1)


def run(chosen):
    missed = []
    for part in predictions, overheads:
        if not chosen or part.__name__ in chosen:
            with Daemon() as daemon:
                missed += part(daemon)
    return missed
