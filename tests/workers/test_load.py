"""The queue, the workers and their failures. A stopped worker stands for a slow one."""

import base64
import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
from PIL import Image

from gaussianface.imaging.decode import MAX_FILE_BYTES
from photos import ONE, STRANGER, TWO, blank, encoded, two_people
from servers import bearer, eventually, problem, serving

PAIR = {"image_a": ONE.read_bytes(), "image_b": TWO.read_bytes()}
CAPACITY = 3


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Requests carry the key `flood` unless they say otherwise."""
    with serving(
        tmp_path_factory.mktemp("small"),
        wrapper=["env", "WEB_CONCURRENCY=2"],  # As some hosts set. It must change nothing.
        queue_per_worker=CAPACITY - 1,
        api_keys="flood,front:door",
    ) as server:
        server.headers.update(bearer("flood"))
        yield server


@contextmanager
def stalled(server, requests, files=PAIR):
    """Stop the one worker, and fill the queue with this many requests."""
    eventually(server.ready)
    (worker,) = server.workers()
    worker.suspend()
    with ThreadPoolExecutor(requests) as pool:
        try:
            replies = [pool.submit(server.post, "/v1/verify", files=files) for _ in range(requests)]
            eventually(lambda: server.metric("queue_accepted") == requests)
            eventually(lambda: server.metric("queue_waiting") == requests - 1)
            yield worker, replies
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.resume()


def head(length, key=b"flood"):
    return (
        b"POST /v1/detect HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
        b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % (key, length)
    )


def test_beyond_its_capacity_the_service_says_busy_and_stays_alive(server):
    with stalled(server, CAPACITY) as (_, accepted):
        for _ in range(10 * CAPACITY):
            assert problem(reply := server.post("/v1/verify", files=PAIR))[:2] == (503, "busy")
            assert reply.headers["retry-after"] == "1"
        assert server.get("/healthz").is_success
    assert all(reply.result().json()["match"] for reply in accepted)


def at_the_door(server):
    headers = bearer("front") | {"X-Request-ID": "door"}
    return server.post("/v1/verify", files=PAIR, headers=headers)


def test_one_keys_flood_neither_shuts_out_nor_delays_another_key(server):
    def replies_in_order():
        lines = [line for line in server.log_lines()[logged:] if line["route"] == "/v1/verify"]
        return [(line["status"], line["request_id"] == "door") for line in lines]

    with ThreadPoolExecutor(1) as pool, stalled(server, CAPACITY) as (_, flood):
        logged = len(server.log_lines())
        door = pool.submit(at_the_door, server)
        (displaced,) = eventually(lambda: [each.result() for each in flood if each.done()])
        assert problem(displaced)[:2] == (503, "busy")
        assert problem(server.post("/v1/verify", files=PAIR))[:2] == (503, "busy")
    assert door.result().json()["match"]
    eventually(lambda: len(replies_in_order()) == 5)
    # The door came last, and waited only for the job that was running.
    assert replies_in_order()[2:] == [(200, False), (200, True), (200, False)]


def test_one_keys_queued_photos_leave_another_key_room_to_upload(server):
    heavy = {name: content.ljust(MAX_FILE_BYTES - 1000, b"\0") for name, content in PAIR.items()}
    with ThreadPoolExecutor(1) as pool, stalled(server, 2, heavy) as (_, flood):
        assert problem(server.post("/v1/verify", files=PAIR))[:2] == (503, "busy")
        door = pool.submit(at_the_door, server)
        eventually(lambda: door.done() or server.metric("queue_accepted") == 3)
    assert all(reply.result().json()["match"] for reply in (door, *flood))


def test_a_flood_of_uploads_drops_its_own_and_not_an_older_one_of_another_key(server):
    photo = json.dumps({"image": base64.b64encode(ONE.read_bytes()).decode()}).encode()
    body = bytes(30 * 2**20)
    with ExitStack() as slow:
        door = slow.enter_context(server.raw(head(len(photo), b"front") + photo[:100]))
        eventually(lambda: server.metric("upload_bytes") == 100)
        oldest, *_ = [slow.enter_context(server.raw(head(len(body) + 1) + body)) for _ in range(4)]
        assert oldest.recv(12) == b"HTTP/1.1 503"
        door.sendall(photo[100:])
        assert door.recv(12) == b"HTTP/1.1 200"
    eventually(lambda: server.metric("upload_bytes") == 0)


def test_process_figures_cover_the_workers(server):
    processes = [psutil.Process(server.process.pid), *server.workers()]
    seconds = sum(each.cpu_times().user for each in processes)
    assert server.metric("process_cpu_seconds_total") >= seconds
    resident = sum(each.memory_info().rss for each in processes)
    assert server.metric("process_resident_memory_bytes") == pytest.approx(resident, rel=0.1)


def test_a_killed_worker_costs_one_request_and_is_replaced(server):
    with stalled(server, 2) as (worker, replies):
        worker.kill()
    served, lost = sorted((reply.result() for reply in replies), key=lambda r: r.status_code)
    assert problem(lost)[:2] == (503, "unavailable")
    assert served.json()["match"]

    replaced, seconds = map(server.metric, ("workers_replaced_total", "process_cpu_seconds_total"))
    server.workers()[0].kill()
    eventually(lambda: server.metric("workers_replaced_total") == replaced + 1)
    assert "# TYPE gaussianface_workers_replaced_total counter" in server.get("/metrics").text
    assert server.metric("process_cpu_seconds_total") >= seconds
    assert server.post("/v1/verify", files=PAIR).json()["match"]


def test_slow_callers_take_no_place_in_the_queue(server):
    with ExitStack() as slow:
        for _ in range(5 * CAPACITY):
            slow.enter_context(server.raw(head(1000) + b"{"))
        assert server.post("/v1/verify", files=PAIR).json()["match"]
    eventually(lambda: server.metric("upload_bytes") == 0)


def test_stalled_uploads_make_way_for_new_ones(server):
    body = bytes(30 * 2**20)
    with ExitStack() as slow:
        oldest, *_ = [slow.enter_context(server.raw(head(len(body) + 1) + body)) for _ in range(5)]
        assert oldest.recv(12) == b"HTTP/1.1 503"
        assert server.metric("upload_bytes") <= 100 * 2**20
        assert server.post("/v1/verify", files=PAIR).json()["match"]


def test_no_work_is_done_for_a_caller_who_has_gone(server):
    decoded = server.metric("stage_seconds_count", stage="decode")
    with stalled(server, 1), server.raw(head(17) + b'{"image": "AAAA"}') as connection:
        eventually(lambda: server.metric("queue_waiting") == 1)
        connection.close()
        server.get("/healthz")
    eventually(lambda: server.metric("queue_accepted") == 0)
    assert server.metric("stage_seconds_count", stage="decode") == decoded + 1


def test_time_limits_end_a_stalled_upload_and_a_stuck_worker(tmp_path):
    with serving(tmp_path, upload_seconds=1, work_seconds=1) as server:
        with server.raw(head(1000)) as connection:
            assert connection.recv(12) == b"HTTP/1.1 422"
        (worker,) = server.workers()
        worker.suspend()
        assert problem(server.post("/v1/verify", files=PAIR))[1] == "unavailable"
        assert not worker.is_running()


def test_sigterm_finishes_what_was_accepted(tmp_path):
    with serving(tmp_path) as server:
        with stalled(server, 3) as (worker, replies):
            for process in (server.process, worker):
                process.send_signal(signal.SIGTERM)
            eventually(lambda: "Shutting down" in server.log.read_text())
        assert all(reply.result().json()["match"] for reply in replies)
        assert server.process.wait() == 0
        assert not worker.is_running()


def test_two_workers_answer_as_one_does_and_are_counted_together(tmp_path):
    photos = [TWO.read_bytes(), STRANGER.read_bytes(), two_people(), blank()]
    with serving(tmp_path, "--workers", 2) as server:

        def verify(photo):
            return server.post("/v1/verify", files=PAIR | {"image_b": photo}).json()

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(verify, photos * 4)) == list(map(verify, photos)) * 4
        workers = server.workers()
        assert server.metric("workers_ready") == len(workers) == 2
        assert server.metric("decisions_total", decision="match") == 5
        assert server.metric("errors_total", code="no_face") == 5
        assert server.metric("stage_seconds_count", stage="detect") == 20
        server.process.kill()
    for worker in workers:  # No orphan stays behind.
        with suppress(psutil.NoSuchProcess):
            eventually(lambda: worker.status() == psutil.STATUS_ZOMBIE)  # noqa: B023


def test_each_request_has_one_json_line_with_its_id(server):
    reply = server.post("/v1/verify?fmr=7", files=PAIR, headers={"X-Request-ID": "door-3.17"})
    assert reply.headers["x-request-id"] == "door-3.17"
    (line,) = eventually(lambda: [n for n in server.log_lines() if "door-3.17" in n.values()])
    assert (line["route"], line["status"], line["code"]) == ("/v1/verify", 422, "invalid_request")
    forged = server.get("/nothing", headers={"X-Request-ID": 'a", "level": "error'})
    assert forged.headers["x-request-id"].isalnum()


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs prlimit")
def test_limits_hold_under_a_cap_on_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # The cap counts each thread's reserve too.
    as_json = {"Content-Type": "application/json"}
    as_form = {"Content-Type": "multipart/form-data; boundary=x"}
    part = b'--x\r\nContent-Disposition: form-data; name="image"\r\n\r\n'

    allowed_but_for_the_cap = encoded(Image.new("1", (10_000, 10_000)))

    def endless(start):
        yield start
        yield from (b"A" * 2**20 for _ in range(700))

    with serving(tmp_path, wrapper=["prlimit", f"--data={550 * 2**20}"]) as server:
        for request in (
            {"content": endless(b'{"image": "'), "headers": as_json},
            {"content": endless(part), "headers": as_form},
            {"json": {"image": "AAAA" * (MAX_FILE_BYTES // 3 + 1)}},
            {"files": {"image": encoded(Image.new("1", (10_001, 10_000)))}},
            {"files": {"image": allowed_but_for_the_cap}},
        ):
            assert problem(server.post("/v1/detect", **request))[:2] == (413, "too_large")
        crowded = server.post("/v1/detect", content=b"[" + b"{}," * 10**7, headers=as_json)
        assert problem(crowded)[1] == "invalid_request"
        assert server.post("/v1/verify", files=PAIR).json()["match"]
