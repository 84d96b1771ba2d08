"""What 59e0d2f stored beside its subjects: the ledger, challenges, webhooks and doors' scores."""

import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from calls import listed, verify
from clocks import clock
from databases import KINDS, execute
from heads import sweep
from servers import bearer, run, serving


def settings_for(release):
    return {
        "api_keys": "chief",
        "audit_retention_days": 100_000,
        "model": release.folder / "shipped",
    }


def test_the_frozen_database_uses_every_table(third_release):
    with closing(sqlite3.connect(third_release.folder / "plain.sqlite")) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        assert len(tables) == 18
        assert all(database.execute(f'SELECT * FROM "{name}"').fetchone() for (name,) in tables)


def test_its_ledger_holds_when_an_earlier_export_is_restored(third_release, url, tmp_path):
    folder, keys = third_release.folder, third_release.expected["databases"]["plain"]["keys"]
    settings = settings_for(third_release) | {"database_url": url, "data_dir": tmp_path / "data"}
    arguments = folder / "plain.earlier.export", "--ledger", folder / "plain.ledger"
    assert (imported := run("import", *arguments, **settings)).returncode == 0, imported.stderr
    with serving(tmp_path, **settings) as server:
        server.headers.update(bearer("chief"))
        assert not {"leaver", "deleted", "reused"} & {*listed(server)}
        assert server.get("/v1/audit?subject_id=leaver").json()["entries"] == []
        assert listed(server, status="suspended") == ["suspended"]
        faces = {n: server.get(f"/v1/subjects/{n}").json()["faces"] for n in ("Åsa", "withdrawn")}
        assert (len(faces["Åsa"]), faces["withdrawn"]) == (1, [])
        assert server.get("/v1/collections/closing").status_code == 404
        assert server.get("/v1/whoami", headers=bearer(keys["Revoked"])).status_code == 401
        assert verify(server, "1042", third_release.photo("two.jpg")).json()["match"]


@pytest.mark.parametrize("kind", KINDS)
def test_its_link_outcome_webhook_and_doors_scores_go_on(third_release, kind, tmp_path):
    recorded = third_release.expected["databases"]["plain"]
    link, passed = (recorded["challenges"][name] for name in ("link", "passed"))
    with third_release.database("plain", kind, tmp_path) as url:
        ((frozen_at,),) = execute(url, "SELECT max(time) FROM audit")
        clock.advance(frozen_at - time.time())
        execute(url, "UPDATE webhooks SET busy_until = 1e11")  # Nobody listens at its address.
        with serving(tmp_path, database_url=url, **settings_for(third_release)) as server:
            server.headers.update(bearer("chief"))
            outcome = server.get(f"/v1/challenges/{passed['challenge_id']}").json()
            assert (outcome["passed"], outcome["subject_id"]) == (True, "1042")

            path = f"/v1/challenges/{link['challenge_id']}"
            headers = bearer(link["token"]) | {"Content-Type": "image/jpeg"}
            for frame in sweep():
                clock.advance(0.25)
                server.post(f"{path}/frames", content=frame, headers=headers).raise_for_status()
            joiner = server.get("/v1/subjects/joiner").json()
            assert (joiner["name"], joiner["groups"]) == ("Joiner", ["staff"])

            (webhook,) = server.get("/v1/webhooks").json()["webhooks"]
            assert (webhook["url"], webhook["waiting"]) == (recorded["webhook"]["url"], 2)

            def lobby():
                doors = server.get("/v1/rates").json()["keys"]
                return next(each["people"] for each in doors if each["key_name"] == "Lobby")

            before = lobby()
            server.headers.update(bearer(recorded["keys"]["Lobby"]))
            assert verify(server, "1042", third_release.photo("two.jpg")).json()["match"]
            server.headers.update(bearer("chief"))
            assert lobby() == before == 9


@pytest.mark.parametrize("kind", KINDS)
def test_a_door_keeps_its_margin_when_its_subjects_move(third_release, verifier, kind, tmp_path):
    def lobby(**settings):
        with serving(tmp_path, database_url=url, api_keys="chief", **settings) as server:
            doors = server.get("/v1/rates", headers=bearer("chief")).json()["keys"]
        (door,) = (each for each in doors if each["key_name"] == "Lobby")
        return door

    with third_release.database("plain", kind, tmp_path) as url:
        for key, scores in execute(url, "SELECT key, scores FROM site_scores WHERE collection = 0"):
            worse = (np.frombuffer(scores, "<f2") + 4.5).tobytes()  # As at a steep camera.
            execute(url, "UPDATE site_scores SET scores = :s WHERE key = :key", s=worse, key=key)
        before, after = lobby(model=third_release.folder / "shipped"), lobby()
    assert (after["model"], after["people"]) == (verifier.card.id, before["people"])
    assert 1 < before["margin"] < 3
    assert after["margin"] == pytest.approx(before["margin"], abs=0.5)
