"""Tries and enrolments while subjects are on an earlier bundle, or are moving to the served one."""

import asyncio
from types import SimpleNamespace

import pytest
from PIL import Image

from calls import enrol, make_key, path_of, verify
from challenging import turning
from gaussianface import Verifier
from gaussianface.errors import ModelMismatchError
from gaussianface.people.maintenance import take_over
from gaussianface.service.actions.recognition import identify_with, verify_with
from photos import STRANGER, encoded
from servers import bearer, problem, serving
from stores import site_at


def sideways_in_a_wide_frame(photo):
    (frame := Image.new("RGB", (3000, 1000), "grey")).paste(
        Image.open(photo).rotate(90), (300, 100)
    )
    return encoded(frame)


def test_a_stranger_whom_the_old_detector_misses_cannot_take_over(release, tmp_path):
    stranger = sideways_in_a_wide_frame(STRANGER)
    assert Verifier(release.bundle).detect(stranger) == []
    with (
        release.database("plain", "sqlite", tmp_path) as url,
        serving(tmp_path, database_url=url) as server,
    ):
        office = bearer(make_key(server, "Office", "enrol").json()["key"])
        refused = server.post(f"{path_of('Zoë')}/faces", files={"image": stranger}, headers=office)
        assert problem(refused)[:2] == (409, "unlike_other_faces")
        assert "could not be compared" in refused.json()["detail"]
        assert not verify(server, "Zoë", STRANGER).json()["match"]
        assert verify(server, "Zoë", release.photo("two.jpg")).json()["match"]

        link = turning(server, subject_id="Zoë", enrol=True).look_both_ways(STRANGER)
        assert (link["passed"], link["reason"]) == (False, "unlike_other_faces")
        assert enrol(server, "Zoë", release.photo("two.jpg")).status_code == 201


def context_of(site):
    """A request's context without workers or threads."""

    async def in_database(call, *arguments):
        return call(*arguments)

    service = SimpleNamespace(in_database=in_database, count=lambda *_: None)
    return SimpleNamespace(service=service, caller=SimpleNamespace(name="door"), collection=site)


@pytest.mark.parametrize("search", [False, True])
def test_a_try_gets_a_verdict_though_its_subject_moves_meanwhile(
    second_release, verifier, search, tmp_path
):
    probe, read_with = verifier.read(second_release.photo("two.jpg")), []
    with (
        second_release.database("plain", "sqlite", tmp_path) as url,
        site_at(url, tmp_path) as site,
    ):

        async def read(model):
            read_with.append(model.id)
            take_over(site.whole)
            return [probe]

        async def read_for_search(models):
            return [{model.id: (await read(model))[0] for model in models}]

        context = context_of(site)
        steps = (
            identify_with(context, 1e-3, read_for_search)
            if search
            else verify_with(context, "1042", 1e-3, read)
        )
        ((_, verdict, _),) = asyncio.run(steps)[-1]
        assert read_with == [second_release.bundle.id, verifier.card.id]
        assert (verdict.match, verdict.subject_id) == (True, "1042")


def test_a_search_that_no_subjects_bundle_could_read_gives_a_reason(release, verifier, tmp_path):
    with release.database("plain", "sqlite", tmp_path) as url, site_at(url, tmp_path) as site:
        models = site.identification.prepare("door", 1e-3)
        assert [model.id for model in models] == [release.bundle.id]
        with pytest.raises(ModelMismatchError, match="were not searched"):
            site.identification.identify(
                "door", 1e-3, models, [{verifier.card.id: verifier.read(STRANGER)}]
            )
