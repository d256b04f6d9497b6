"""The metrics and the log."""

import json
import os
import re
import shutil
import subprocess

import pytest

from daemon import BINARY, ROOT, Daemon
from serving import ASK, exchange, head, metrics, receive, send, tagged, wait_until

PREDICT = 'method="POST",route="/v1/models/{name}/predict"'


@pytest.fixture(scope="module")
def used():
    with Daemon() as daemon:
        for tag in "ab":
            daemon.fit("m", tagged(tag))
        for _ in range(3):
            daemon.predict("m", ASK)
        daemon.post("/v1/models/m/predict", {"X": [[1, 2, 3]]}).problem(400)
        daemon.post("/v1/models/absent/predict", ASK).problem(404)
        exchange(daemon, head('ODD"', '/no"where')).problem(404)
        yield daemon


def test_metrics_count_what_happened(used):
    samples = metrics(used)
    expected = {
        f'hinged_requests_total{{{PREDICT},status="200"}}': 3,
        f'hinged_requests_total{{{PREDICT},status="400"}}': 1,
        f'hinged_requests_total{{{PREDICT},status="404"}}': 1,
        'hinged_requests_total{method="other",route="other",status="404"}': 1,
        f'hinged_request_duration_seconds_bucket{{{PREDICT},le="+Inf"}}': 5,
        f'hinged_request_duration_seconds_count{{{PREDICT}}}': 5,
        'hinged_jobs_total{state="succeeded"}': 2,
        "hinged_jobs_running": 0,
        "hinged_models": 1,
        'hinged_model_version{model="m"}': 2,
        'hinged_model_requests_total{model="m"}': 4,
        'hinged_model_failures_total{model="m"}': 1,
    }
    assert {name: samples.get(name) for name in expected} == expected
    buckets = [value for name, value in samples.items() if "_bucket{" + PREDICT in name]
    assert buckets == sorted(buckets) and buckets[-2] == 5
    assert 0 < samples['hinged_model_memory_bytes{model="m"}'] < samples["hinged_memory_used_bytes"]
    assert samples["process_resident_memory_bytes"] == pytest.approx(used.memory(), rel=0.2)
    assert not any("absent" in name or "where" in name for name in samples)


def test_promtool_accepts_the_metrics(used):
    promtool = shutil.which("promtool", path=f"{ROOT / 'build'}{os.pathsep}{os.environ['PATH']}")
    if not promtool:
        pytest.skip("`make promtool` fetches it")
    run = subprocess.run([promtool, "check", "metrics"], input=used.get("/metrics").text,
                         capture_output=True, text=True)
    assert (run.returncode, run.stdout + run.stderr) == (0, "")


def test_the_manual_lists_every_metric(used):
    manual = (ROOT / "docs" / "operating.md").read_text()
    families = re.findall(r"# TYPE (\S+)", used.get("/metrics").text)
    assert families and [name for name in families if f"`{name}`" not in manual] == []


def logged(daemon, request_id):
    (line,) = wait_until(lambda: [line for line in daemon.log.splitlines() if request_id in line])
    return line


def test_each_request_has_an_id_and_one_line(used):
    reply = used.post("/v1/models/absent/predict", b"12345", private="value")
    assert re.fullmatch(
        r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z info request id=[0-9a-f]{16} client=127.0.0.1 "
        rf"method=POST path=/v1/models/absent/predict status=404 ms=[\d.]+ received=5 "
        rf"sent={len(reply.body)} code=model_not_found",
        logged(used, reply.headers["X-Request-Id"]))


@pytest.mark.parametrize("given, kept", [("edge-7.a_b:c", True), ("a b", False), ("x" * 65, False)])
def test_a_plain_id_from_a_proxy_is_kept(used, given, kept):
    reply = used.get("/healthz", headers={"X-Request-Id": given})
    assert (reply.headers["X-Request-Id"] == given) == kept


ODD_PATH = '/a"b\\c=\x1b[2J\xff\xc3\xa9\xe2\x80\xa8%0a'


def test_a_path_stays_text_in_the_log(used):
    line = logged(used, exchange(used, head("GET", ODD_PATH)).headers["X-Request-Id"])
    assert r' path="/a\"b\\c=\u001b[2J\ufffdé\u2028%0a" status=404 ' in line


def test_json_lines(start_daemon):
    daemon = start_daemon("--log-format", "json")
    odd = exchange(daemon, head("GET", ODD_PATH)).headers["X-Request-Id"]
    exchange(daemon, head("GET", "/" + "\x01" * 3000))
    job_id = daemon.post("/v1/models/m/fit", tagged("t"), async_=True).ok(202)["id"]
    daemon.stop()
    lines = [json.loads(line) for line in daemon.log.splitlines()]
    assert [line["path"] for line in lines if line.get("id") == odd] == [
        '/a"b\\c=\x1b[2J\ufffdé\u2028%0a']
    assert {line["message"] for line in lines if line.get("job") == job_id} == {"request", "job"}


def test_a_quieter_level_still_says_where_it_listens(start_daemon):
    daemon = start_daemon("--log-level", "warning")
    daemon.get("/healthz").ok()
    daemon.stop()
    assert "request" not in daemon.log


def test_a_log_that_nobody_reads_does_not_stop_service(tmp_path):
    class Piped:
        process = subprocess.Popen([BINARY, "--port", "0", "--data-dir", tmp_path],
                                   stderr=subprocess.PIPE, text=True)
        port = int(next(line for line in process.stderr if "listening" in line).rsplit(":", 1)[1])

    try:
        with send(Piped) as client:
            for _ in range(1000):
                client.sendall(head("GET", "/" + "\x01" * 250))
                assert receive(client).status == 404
            client.sendall(head("GET", "/metrics"))
            assert re.search(r"\nhinged_log_lines_dropped_total [1-9]", receive(client).text)
        Piped.process.stderr.close()
        Piped.process.terminate()
        assert Piped.process.wait(timeout=30) == 0
    finally:
        Piped.process.kill()
