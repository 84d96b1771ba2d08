"""The token, the limits on frames, and what is stored."""

import base64
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from PIL import Image

from calls import enrol, trail
from challenging import Challenge, turning
from databases import execute
from gaussianface.challenges.rules import LEAST_FRAME_SECONDS
from heads import head_frame, sweep
from photos import ONE, TWO, blank, encoded
from servers import bearer, eventually, problem, run, serving


def stored(server, challenge, column):
    query = f"SELECT {column} FROM challenges WHERE id = :id"
    rows = execute(server.database, query, id=challenge.made["challenge_id"])
    return rows[0][0] if rows else "no row"


def test_the_token_opens_only_its_own_frames_and_reaches_no_log(server):
    mine, other = (
        Challenge(server, "front", liveness_only=True),
        Challenge(server, "front", liveness_only=True),
    )
    token, frame = bearer(mine.token), {"image": head_frame(0)}
    for path in (mine.path, "/v1/whoami", "/v1/subjects", f"{other.path}/instructions"):
        assert server.get(path, headers=token).status_code == 401
    assert server.post("/v1/challenges", headers=token).status_code == 401
    assert server.post(f"{other.path}/frames", files=frame, headers=token).status_code == 401
    assert server.post(f"{mine.path}/frames", files=frame).status_code == 401  # An admin's key.
    assert server.get(mine.path, headers=bearer("back")).status_code == 404
    assert mine.send(head_frame(0)).json().keys() == {"state", "prompt", "hint", "progress"}
    assert mine.token not in server.log.read_text() + str(stored(server, mine, "digest"))


def test_a_token_is_no_admin_where_no_key_is_needed(client):
    challenge = Challenge(client, liveness_only=True)
    assert client.get(challenge.path, headers=bearer(challenge.token)).status_code == 401
    assert challenge.look_both_ways()["state"] != "waiting"


def test_bad_frames_are_refused_and_the_challenge_goes_on(server):
    challenge = turning(server, liveness_only=True)
    assert problem(challenge.send(b"no image"))[:2] == (422, "unreadable_image")
    assert problem(challenge.send(bytes(5 * 2**20 + 1)))[:2] == (413, "too_large")
    assert problem(challenge.send(encoded(Image.new("1", (4000, 3000)))))[:2] == (413, "too_large")
    as_json = {"image": base64.b64encode(blank()).decode()}
    reply = server.post(f"{challenge.path}/frames", json=as_json, headers=bearer(challenge.token))
    assert (reply.json()["state"], reply.json()["hint"]) == ("running", "no_face")
    assert challenge.look_both_ways()["passed"]


def test_frames_are_read_no_faster_than_the_stated_rate(server):
    challenge, tiny, started = (
        turning(server, liveness_only=True),
        encoded(Image.new("L", (8, 8))),
        time.time(),
    )
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(challenge.send_at_once, [tiny] * 60)
        assert {reply.status_code for reply in replies} == {200}
    assert stored(server, challenge, "frames") <= 1 + (time.time() - started) / LEAST_FRAME_SECONDS


def test_two_replicas_share_a_challenge_and_parallel_frames_make_one_try(server, tmp_path):
    enrol(server, "ada", TWO)
    keys = "chief,front:door"
    with (
        serving(tmp_path, database_url=server.database, api_keys=keys) as second,
        ThreadPoolExecutor(4) as pool,
    ):
        in_turn, at_once = (turning(server, key="front", subject_id="ada") for _ in range(2))
        for frame, replica in zip(sweep(), cycle([server, second])):
            in_turn.send(frame, replica).raise_for_status()
        for frame in sweep():
            replies = pool.map(at_once.send, [frame] * 4, [server, second] * 2)
            assert {reply.status_code for reply in replies} == {200}
    assert [each.outcome()["passed"] for each in (in_turn, at_once)] == [True, True]
    assert trail(server)[1:] == [("verify", "ada", "match")] * 2


def test_templates_are_encrypted_left_out_of_backups_and_removed(server, tmp_path):
    challenge = turning(server, files={"reference": ONE.read_bytes()})
    challenge.until_prompted()
    evidence = bytes(stored(server, challenge, "evidence"))
    assert b"embedding" not in evidence
    assert b"JFIF" not in evidence
    assert run("export", tmp_path / "backup", database_url=server.database).returncode == 0
    assert execute(f"sqlite:///{tmp_path}/backup", "SELECT id FROM challenges") == []
    execute(server.database, "UPDATE challenges SET due_at = 0")
    eventually(lambda: stored(server, challenge, "evidence") is None)
    execute(server.database, "UPDATE challenges SET due_at = 0")
    eventually(lambda: stored(server, challenge, "id") == "no row")


def test_evidence_that_was_moved_from_another_challenge_is_refused(server):
    owner, other = turning(server, liveness_only=True), turning(server, liveness_only=True)
    owner.until_prompted()
    moved = {"content": stored(server, owner, "evidence"), "id": other.made["challenge_id"]}
    execute(server.database, "UPDATE challenges SET evidence = :content WHERE id = :id", **moved)
    assert problem(other.send(head_frame(0)))[1] == "unavailable"
