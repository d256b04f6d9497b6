"""The daemon itself: one-row predictions beside a peer and beside fits, and its fixed costs.

The peer, fastapi_peer.py, serves the same model with FastAPI and ONNX Runtime. Each server answers
on one thread, which leaves a core for wrk.
"""

import contextlib
import http.client
import json
import re
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np

from daemon import Daemon, Reply, memory_of
from frame import HERE, REPEATS, at_least, at_most, environment, header, megabytes, row, timed
from reference import arrays, csv_bytes
from serving import (ENDLESS, ENDLESS_BODY, exchange, head, job, metrics, start_endless, tagged,
                     wait_for_state, wait_until)

SECONDS = 3
UNITS = {"us": 1e-3, "ms": 1, "s": 1e3}
PEER_PACKAGES = ["fastapi", "uvicorn", "uvloop", "httptools", "onnxruntime=*=*cpu*", "skl2onnx",
                 "scikit-learn"]
X, Y = arrays("breast_cancer")


def serve_ours(daemon):
    """The request log stays on."""
    daemon.fit("m", csv_bytes("breast_cancer"))
    return SimpleNamespace(url=f"{daemon.url}/v1/models/m/predict", pid=daemon.process.pid)


@contextlib.contextmanager
def serve_peer():
    peer = [environment("fastapi", PEER_PACKAGES), "-W", "ignore::FutureWarning",
            HERE / "fastapi_peer.py"]
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as port:
        data, model = Path(folder, "data.npz"), Path(folder, "model.onnx")
        np.savez(data, X=X, y=Y.astype(str))
        subprocess.run([*peer, "convert", data, model], check=True)
        with subprocess.Popen([*peer, "serve", model, str(port.fileno())],
                              pass_fds=[port.fileno()]) as process:
            try:
                yield SimpleNamespace(url=f"http://127.0.0.1:{port.getsockname()[1]}/predict",
                                      pid=process.pid)
            finally:
                process.terminate()


def answers(server):
    url = urlsplit(server.url)
    with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=60)) as connection:
        connection.request("POST", url.path, json.dumps({"X": X.tolist()}),
                           {"Content-Type": "application/json"})
        return Reply(connection.getresponse()).ok()["predictions"]


def load(server, connections):
    """One-row predictions from wrk."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        print("wrk.method = 'POST'; wrk.headers['Content-Type'] = 'application/json'",
              f"wrk.body = '{json.dumps({'X': X[:1].tolist()})}'", file=script, flush=True)
        report = subprocess.run(["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}", "--latency",
                                 "-s", script.name, server.url],
                                check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    p50, p99 = (float(number) * UNITS[unit]
                for number, unit in re.findall(r"(?:50|99)%\s+([\d.]+)(\w+)", report))
    return SimpleNamespace(rate=float(re.search(r"Requests/sec:\s+(\S+)", report)[1]), p50=p50,
                           p99=p99, memory=memory_of(server.pid), connections=connections)


def median_run(runs):
    middle = statistics.median_low(run.rate for run in runs)
    return next(run for run in runs if run.rate == middle)


def begin_table():
    header("one-row predictions", "connections", "a second", "median, ms", "p99, ms", "memory")


def report(case, run):
    row(case, run.connections, f"{run.rate:,.0f}", run.p50, run.p99, megabytes(run.memory))
    return run


def predictions(daemon):
    ours = serve_ours(daemon)
    with serve_peer() as peer:
        assert answers(ours) == answers(peer), "the two servers disagree"
        # In turns, so that a change in the machine's speed falls on both.
        runs = [(load(ours, 32), load(peer, 32)) for _ in range(REPEATS)]
    begin_table()
    our_run, peer_run = (report(name, median_run(each)) for name, each
                         in zip(["hinged", "FastAPI with ONNX Runtime"], zip(*runs)))
    report("hinged", load(ours, 1))
    print()
    return (at_least("times FastAPI with ONNX Runtime", our_run.rate / peer_run.rate, 5)
            + at_most("memory, MB", our_run.memory / 1e6, 30))


def beside_fits(daemon):
    ours = serve_ours(daemon)
    threads = int(re.search(r"threads=(\d+)", daemon.log)[1])
    jobs = [start_endless(daemon) for _ in range(threads)]
    wait_until(lambda: metrics(daemon)["hinged_jobs_running"] == threads)
    begin_table()
    p99 = max(report("every core fitting", load(ours, each)).p99 for each in (32, 1))
    for job_id in jobs:
        assert job(daemon, job_id)["state"] == "running"
        daemon.delete(f"/v1/jobs/{job_id}")
    print()
    return at_most("p99 with every core fitting, ms", p99, 5)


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
    for part in predictions, beside_fits, overheads:
        if not chosen or part.__name__ in chosen:
            with Daemon() as daemon:
                missed += part(daemon)
    return missed
