"""HTTP itself: the ways in which libmicrohttpd can go wrong, and the limits on connections."""

import json
import resource
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from daemon import npy
from serving import (ASK, descriptors, exchange, head, is_closed, memory_in_use, metrics, receive,
                     send, send_endless, tagged, wait_until)

HEALTH = head("GET", "/healthz")
FIT = "/v1/models/m/fit"
CHUNKED = "Transfer-Encoding: chunked"


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def test_one_connection_serves_every_kind_of_request_and_refusal(hinged):
    fit, ask = json.dumps(tagged("t")).encode(), json.dumps(ASK).encode()
    with send(hinged) as client:
        for request, status in [
            (HEALTH, 200),
            (head("POST", "/v1/models/alive/fit", len(fit)) + fit, 200),
            (head("POST", "/v1/models/alive/predict", len(ask)) + ask, 200),
            (head("POST", "/v1/nothing", len(ask)) + ask, 404),
            (head("PATCH", "/healthz"), 405),
            (head("DELETE", "/v1/models/alive"), 204),
            (HEALTH, 200),
        ]:
            client.sendall(request)
            assert receive(client).status == status


def test_pipelined_requests_are_answered_in_order(hinged):
    last = head("GET", "/readyz", None, "Connection: close")
    with send(hinged, head("GET", "/v1/jobs/0") + head("GET", "/v1/datasets") + last) as client:
        text = client.makefile("rb").read()
    assert text.index(b"job_not_found") < text.index(b'"datasets"') < text.index(b'"ready"')


def test_a_client_that_closes_its_sending_half_still_gets_a_short_answer(hinged):
    with send(hinged, head("GET", "/v1/models/absent")) as client:
        client.shutdown(socket.SHUT_WR)
        receive(client).problem(404, "model_not_found")


def test_head_has_no_body(hinged):
    with send(hinged, head("HEAD", "/healthz", None, "Connection: close")) as client:
        text = client.makefile("rb").read()
    assert text.startswith(b"HTTP/1.1 200") and text.endswith(b"\r\n\r\n")


def test_work_on_a_thread_is_answered_with_no_other_traffic_to_wake_the_loop(hinged):
    """Were each to wait for the daemon's quarter-second tick, these would not finish."""
    deadline = time.monotonic() + 30
    with send(hinged) as client:
        for _ in range(200):
            client.sendall(head("GET", "/v1/datasets"))
            assert receive(client).status == 200 and time.monotonic() < deadline


def test_jobs_finish_while_the_loop_is_kept_busy(hinged):
    def chatter():
        with send(hinged) as client:
            while not fit.done():
                client.sendall(HEALTH)
                assert receive(client).status == 200

    with ThreadPoolExecutor() as pool:
        fit = pool.submit(hinged.fit, "amid_chatter", tagged("t"))
        for task in [pool.submit(chatter) for _ in range(3)]:
            task.result(timeout=60)
    assert fit.result()["version"] == 1


def test_exactly_128_sockets_ready_at_once(start_daemon):
    daemon = start_daemon()
    clients = [send(daemon) for _ in range(128)]
    wait_until(lambda: metrics(daemon)["hinged_connections"] == 129)
    daemon.process.send_signal(signal.SIGSTOP)
    for client in clients:
        client.sendall(HEALTH)
    daemon.process.send_signal(signal.SIGCONT)
    assert [receive(client).status for client in clients] == [200] * 128


def test_more_than_a_thousand_idle_connections_do_not_stop_service(start_daemon):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < 4096:
        pytest.skip("too few open files are allowed")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    daemon = start_daemon()
    before = descriptors(daemon)
    clients = [send(daemon) for _ in range(1100)]
    daemon.fit("m", tagged("t"))
    assert daemon.predict("m", ASK) == ["t"]
    for client in clients:
        client.sendall(HEALTH)
        assert receive(client).status == 200
        client.close()
    wait_until(lambda: descriptors(daemon) <= before)


def test_it_listens_again_after_the_connection_limit(start_daemon):
    daemon = start_daemon("--max-connections", 2)
    held = [send(daemon, head("POST", FIT, 10, "Expect: 100-continue")) for _ in range(2)]
    assert all(b"100 Continue" in client.recv(100) for client in held)
    with send(daemon, HEALTH) as waiting:
        waiting.settimeout(0.3)
        with pytest.raises(TimeoutError):
            waiting.recv(1)
        held.pop().close()
        waiting.settimeout(30)
        assert receive(waiting).status == 200
    held.pop().close()


def test_idle_connections_give_way_at_the_limit(start_daemon):
    daemon = start_daemon("--max-connections", 2)
    with send(daemon) as oldest, send(daemon):
        assert exchange(daemon, HEALTH).status == 200
        assert is_closed(oldest)


def test_silent_and_slow_clients_are_cut_off_but_not_one_that_waits_for_a_job(start_daemon):
    daemon = start_daemon("--idle-timeout", 0.6, "--upload-timeout", 1.2)
    at_rest = memory_in_use(daemon)
    silent = send(daemon)
    stalled = send(daemon, head("POST", FIT, 1_000_000) + b"1,2\n" * 50_000)
    slow_head = send(daemon, b"GET /healthz HTTP/1.1\r\nX-Slow: ")
    slow_body = send(daemon, head("POST", FIT, 1000))
    patient = send_endless(daemon, timeout=2.1)  # longer than the library's own timeout, too

    def trickle(client):
        client.settimeout(0.05)
        for _ in range(600):
            try:
                client.sendall(b"a")
                return client.recv(4096)
            except TimeoutError:
                continue
            except ConnectionError:
                return b""
        pytest.fail("it was never cut off")

    with ThreadPoolExecutor() as pool:
        to_head, to_body = pool.map(trickle, [slow_head, slow_body])
    assert to_head == b""
    assert to_body.startswith(b"HTTP/1.1 408") and b"--upload-timeout" in to_body
    assert is_closed(silent)
    receive(stalled).problem(408, "upload_timeout", "200000 bytes", "--idle-timeout")
    receive(patient).problem(504)
    wait_until(lambda: memory_in_use(daemon) == at_rest)


def test_an_abandoned_upload_is_freed_without_waiting_for_a_timeout(start_daemon):
    daemon = start_daemon("--idle-timeout", 1000)
    at_rest = memory_in_use(daemon)
    daemon.process.send_signal(signal.SIGSTOP)  # so that the data and its end come together
    send(daemon, head("POST", FIT, 1_000_000) + b"1,2\n" * 1000).close()
    daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: "status=499" in daemon.log)
    assert memory_in_use(daemon) == at_rest


def test_a_claimed_length_takes_no_memory(start_daemon):
    daemon = start_daemon("--memory-limit", "100M")
    claims = [send(daemon, head("POST", FIT, 90 << 20) + b"1,2\n") for _ in range(20)]
    daemon.fit("m", tagged("t"))
    assert memory_in_use(daemon) < 10 << 20
    for client in claims:
        client.close()


def test_a_body_past_the_limit_gets_its_413_however_it_is_sent(start_daemon):
    daemon = start_daemon("--max-body", "100K")
    limit, large = 100 << 10, b"1,2\n" * 5_000_000
    for request in [
        head("POST", FIT, limit + 1, "Expect: 100-continue"),
        head("POST", FIT, 1 << 60),
        head("POST", FIT, limit + 1) + large[:limit + 1],
        head("POST", FIT, len(large)) + large,
        head("POST", FIT, None, CHUNKED) + chunk(large) + chunk(b""),
        head("POST", FIT, None, CHUNKED) + chunk(large[:limit + 1]),
        head("POST", FIT, 10, CHUNKED) + chunk(large[:limit + 1]) + chunk(b""),
    ]:
        exchange(daemon, request).problem(413, "body_too_large", str(limit), "--max-body")
    daemon.fit("m", json.dumps(tagged("t")).ljust(limit))


def test_a_refusal_reaches_a_client_that_is_still_sending(hinged):
    hinged.post("/v1/modles/m/fit", b"0" * 20_000_000).problem(404, "not_found")


def test_a_body_arrives_whole_in_chunks_or_after_100_continue(hinged):
    hinged.fit("whole", tagged("t"))
    rows = np.tile([[0.5], [10.5], [10.5]], (200_000, 1))
    body, path = npy(rows), "/v1/models/whole/predict"
    pieces = b"".join(chunk(body[at:at + 70_001]) for at in range(0, len(body), 70_001))
    chunked = exchange(hinged, head("POST", path, None, CHUNKED) + pieces + chunk(b""))
    with send(hinged, head("POST", path, len(body), "Expect: 100-continue")) as client:
        assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(body)
        continued = receive(client)
    for reply in chunked, continued:
        assert reply.ok()["predictions"] == ["other", "t", "t"] * 200_000


def test_query_names_keep_their_case_and_every_repeat_is_seen(hinged):
    assert hinged.post(f"{FIT}?c=1", tagged("t")).problem(400, "unknown_option")["option"] == "c"
    assert hinged.post(f"{FIT}?C=1&C=2", tagged("t")).problem(400)["option"] == "C"


def test_a_query_is_decoded_as_a_form_is(hinged):
    body = "x,a b&c=é\n0,no\n1,no\n10,yes\n11,yes\n"
    model = hinged.post("/v1/models/decoded/fit?target=a+b%26c%3D%C3%A9&&", body).ok()
    assert model["target"] == "a b&c=é"
    hinged.post(f"{FIT}?target=x%00y", body).problem(400, "bad_request", "%00")


@pytest.mark.parametrize("name", ["a%2Fb", "escaped%00x", "..%2Fescaped", "escaped%2Fversions"])
def test_escapes_in_a_path_neither_split_nor_cut_it(hinged, name):
    hinged.fit("escaped", tagged("t"))
    hinged.get(f"/v1/models/{name}").problem(400, "invalid_name")
    assert hinged.get("/v1/models/%65scaped").ok()["model"] == "escaped"


@pytest.mark.parametrize("count", [65, 600, 5000])
def test_a_query_with_very_many_parameters_gets_a_reply(hinged, count):
    request = head("GET", "/v1/models?" + "&".join(["a"] * count))
    exchange(hinged, request).problem(413, "limit_exceeded", "64")


@pytest.mark.parametrize("request_bytes, status", [
    (head("GET", "/healthz", None, "X-Long: " + "x" * 100_000), 431),
    (head("GET", "/" + "x" * 100_000), 414),
    (head("POST", FIT, "many"), 400),
    (head("POST", FIT, None, CHUNKED) + b"zz\r\n", 400),
], ids=["header", "target", "length", "chunk"])
def test_what_is_not_http_is_refused_and_leaves_nothing_behind(start_daemon, request_bytes, status):
    daemon = start_daemon()
    at_rest = memory_in_use(daemon)
    assert exchange(daemon, request_bytes).status == status
    wait_until(lambda: memory_in_use(daemon) == at_rest)


def test_a_client_that_resets_during_a_large_reply(start_daemon):
    daemon = start_daemon()
    at_rest = memory_in_use(daemon)
    body = npy(np.random.default_rng(0).normal(size=(700, 2)))
    with send(daemon, head("POST", "/v1/gram", len(body)) + body) as client:
        assert client.recv(12) == b"HTTP/1.1 200"
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes([1] + [0] * 7))
    wait_until(lambda: memory_in_use(daemon) == at_rest)
