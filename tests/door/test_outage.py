"""What counts as an outage, and what the service hears from a door."""

import threading
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from calls import make_key, put, update
from gaussianface.client import Client, ServiceError
from gaussianface.door import door as door_module
from gaussianface.door import reports, service_watch, spool
from gaussianface.door.badges import Badges, Read
from gaussianface.door.cards import Card
from gaussianface.door.events import Event
from gaussianface.door.outputs import Outputs
from gaussianface.door.settings import DoorSettings
from gaussianface.door.spool import Spool
from proxies import proxying
from servers import PATIENCE, eventually

CARD = Card(b"\x86\x02\x09\x40", 26)
LINES = {"reader": "loop://", "panel": "loop://?b", "secure_channel": False}


def settings(when_down="badge"):
    return DoorSettings.model_validate({"camera": 0, "osdp": LINES, "when_down": when_down})


def error(code, status=None):
    (error := ServiceError(code, "")).status = status
    return error


SILENCE, REVOKED = error("unreachable"), error("unauthorized", 401)


@pytest.fixture
def watching(tmp_path, monkeypatch):
    """Starts a door's watch, which gets these answers five seconds apart. None is a good one."""
    monkeypatch.setattr(service_watch, "CONFIRM_SECONDS", PATIENCE)
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(service_watch, "time", clock)

    def watching(*answers, at_the_card=SILENCE):
        def ask():
            if callable(answer):
                answer()
            elif answer:
                raise answer
            return SimpleNamespace(max_fmr=None)

        watch = service_watch.ServiceWatch(settings(), Spool(tmp_path), ask)
        for answer in answers:  # noqa: B007
            clock.now += 5
            watch.check_if_due()
        answer = at_the_card
        return watch

    return watching


@pytest.mark.parametrize("answer", [SILENCE, error("bad_reply", 502), error("unavailable", 503)])
def test_an_outage_is_a_silence_that_has_lasted_and_goes_on(watching, answer):
    assert watching(None, answer, answer, at_the_card=answer).confirms_outage()
    assert not watching(None, answer, at_the_card=answer).confirms_outage()
    assert not watching(answer, answer, None, answer, at_the_card=answer).confirms_outage()
    assert not watching(answer, answer, at_the_card=None).confirms_outage()


@pytest.mark.parametrize(
    "answer",
    [
        *(REVOKED, error("forbidden", 403), error("locked", 429), error("busy", 503)),
        *(error("internal", 500), error("bad_reply", 200), error("bad_reply", 404)),
    ],
)
def test_no_other_answer_is_one(watching, answer):
    assert not watching(None, answer, answer, answer, at_the_card=answer).confirms_outage()


def test_a_card_does_not_wait_for_a_check_that_hangs(watching, monkeypatch):
    monkeypatch.setattr(service_watch, "CONFIRM_SECONDS", 0.01)
    released = threading.Event()
    assert watching(None, SILENCE, SILENCE, at_the_card=released.wait).confirms_outage()
    released.set()


def test_no_number_of_failed_visits_is_an_outage(watching):
    watch = watching(None)
    for _ in range(100):
        watch.note("service_down")
    assert (watch.fault, watch.confirms_outage()) == ("service_down", False)


def test_a_key_that_was_refused_gets_no_outage_even_after_a_restart(watching):
    assert not watching(None, REVOKED, SILENCE, SILENCE).confirms_outage()
    assert not watching(SILENCE, SILENCE).confirms_outage()
    watching(None)
    assert watching(SILENCE, SILENCE).confirms_outage()


def test_nor_does_a_door_that_has_never_reached_its_service(watching, tmp_path):
    assert not watching(SILENCE, SILENCE).confirms_outage()
    watching(None)
    assert not Spool(tmp_path, "http://mistyped").key_accepted


def test_the_spool_skips_a_damaged_file_and_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "MOST_WAITING", 2)
    visits, first = (
        [Event(reason="no_face", door="a").as_visit() for _ in range(3)],
        Spool(tmp_path),
    )
    for visit in visits:
        first.add(visit)
    (tmp_path / "damaged.json").write_bytes(b"\0" * 50)
    assert first.oldest(9) == Spool(tmp_path).oldest(9) == visits[:2]
    assert "no more fit" in first.problem


@pytest.fixture(scope="module")
def proxy(service):
    with proxying(service) as proxy:
        yield proxy


@pytest.fixture
def start(service, proxy, tmp_path, monkeypatch, request):
    """Runs a door of its own name, whose camera is covered and whose panel takes any card."""
    monkeypatch.setattr(service_watch, "ASK_AGAIN_SECONDS", 0.03)
    monkeypatch.setattr(service_watch, "ASK_SECONDS", 0.03)
    monkeypatch.setattr(service_watch, "OUTAGE_SECONDS", 0.01)
    monkeypatch.setattr(reports, "RETRY_SECONDS", 0.03)
    monkeypatch.setattr(reports, "SETTLE_SECONDS", 0)
    for name in ("CONTACT_SECONDS", "PAUSE_WHILE_DOWN"):
        monkeypatch.setattr(door_module, name, 0.01)
    name = request.node.name[-40:]
    key = make_key(service, name).json()["key"]

    def entries():
        found = service.get("/v1/audit", params={"limit": 1000}).json()["entries"]
        ours = [each for each in reversed(found) if each["key_name"] == name]
        return [(each["subject_id"], each["decision"], each["reason"]) for each in ours]

    @contextmanager
    def start(when_down="badge", folder=tmp_path):
        def ignore(*_, **__):
            return None

        camera = SimpleNamespace(ended=False, fault="camera_down", problem="No frame came.")
        camera.start = camera.close = camera.next_frame = ignore
        bridge = SimpleNamespace(has_panel=True, fault=None, problem=None, tampered=False, cards=[])
        bridge.start = bridge.close = bridge.prompt = bridge.show = bridge.pass_on_keys = ignore
        bridge.pass_on = lambda card, _: not bridge.cards.append(card)
        events = []
        publisher = SimpleNamespace(connected=True, event=lambda event, _: not events.append(event))
        publisher.start = publisher.close = publisher.tell = publisher.status = ignore
        outputs, badges = Outputs("a", settings(when_down), publisher, bridge), Badges("a")

        client = Client(proxy.url, key, timeout=PATIENCE, retries=0)

        def show(badge):
            before = len(events)
            badges.add(Read(badge, time.monotonic(), CARD))
            eventually(lambda: events[before:] and badges.are_all_answered)
            return events[-1].open, events[-1].reason

        def cut_off():
            eventually(lambda: door._service.fault or door._spool.key_accepted)
            proxy.fail("", "refuse")
            asked = proxy.count("GET /v1/whoami")
            eventually(lambda: proxy.count("GET /v1/whoami") > asked + 2)

        door = door_module.Door(
            "a", settings(when_down), client, camera, badges, outputs, Spool(folder)
        )
        (thread := threading.Thread(target=door.run)).start()
        with ExitStack() as stack:
            stack.callback(thread.join)
            stack.callback(door.stop)
            yield SimpleNamespace(
                show=show, cut_off=cut_off, bridge=bridge, camera=camera, entries=entries
            )

    yield start
    proxy.mend()


def test_an_outages_visits_reach_the_trail_once_across_restarts_and_lost_receipts(
    start, proxy, tmp_path
):
    with start() as door:
        door.cut_off()
        assert (door.show("1042"), door.bridge.cards) == ((True, "service_down"), [CARD])
        door.bridge.pass_on = lambda *_: False
        assert door.show("77") == (False, "panel_down")
    with start("deny") as door:
        door.cut_off()
        assert (door.show("1042"), door.bridge.cards) == ((False, "service_down"), [])
    proxy.mend()
    proxy.fail("POST /v1/doors/reports", "cut")
    sent = proxy.count("POST /v1/doors/reports")
    with start() as door:
        eventually(lambda: proxy.count("POST /v1/doors/reports") > sent + 2)
    proxy.mend()
    with start() as door:
        eventually(lambda: not [*tmp_path.glob("*.json")])
    assert door.entries() == [
        ("1042", "door_opened", "service_down"),
        ("77", "door_refused", "panel_down"),
        ("1042", "door_refused", "service_down"),
    ]


def test_no_card_passes_that_cannot_be_recorded(start, tmp_path):
    (tmp_path / "file").touch()
    with start(folder=tmp_path / "file/a") as door:
        door.cut_off()
        assert (door.show("1042"), door.bridge.cards) == ((False, "service_down"), [])


def test_a_dead_camera_and_failing_visits_pass_no_card(start, proxy):
    with start() as door:
        assert door.show("1042") == (False, "camera_down")
        assert door.show("unknown") == (False, "not_found")
        proxy.fail("POST /v1/(challenges|doors/badge|detect)", "refuse")
        assert {door.show("1042") for _ in range(5)} == {(False, "service_down")}
        eventually(lambda: len(door.entries()) == 7)
    assert door.bridge.cards == []
    assert door.entries().count(("1042", "door_refused", "camera_down")) == 1


def test_a_badge_alone_needs_no_camera_until_its_holder_is_suspended(start, service):
    put(service, "guard", badges=["5", "6", "7"], badge_alone=True).raise_for_status()
    with start("deny") as door:
        assert door.show("5") == (True, "badge_alone")
        door.bridge.fault = "panel_down"
        assert door.show("6") == (False, "panel_down")
        door.bridge.fault = None
        update(service, "guard", suspended=True).raise_for_status()
        assert door.show("7") == (False, "inactive")
        eventually(lambda: len(door.entries()) == 3)
    assert door.bridge.cards == [CARD]


def test_the_service_hears_of_the_worst_that_is_wrong(start, monkeypatch):
    heard, report = [], Client.report_door

    def report_door(client, status, **more):
        report(client, status, **more)
        heard.append((status, more["problem"]))

    monkeypatch.setattr(Client, "report_door", report_door)
    with start() as door:
        eventually(lambda: heard[-1:] == [("camera_down", "No frame came.")])
        door.bridge.problem, door.bridge.fault = "It is silent.", "reader_down"
        eventually(lambda: heard[-1] == ("reader_down", "It is silent."))
        door.bridge.tampered, door.bridge.fault, door.camera.fault = True, None, None
        eventually(lambda: heard[-1] == ("reader_tamper", None))
        door.bridge.tampered = False
        eventually(lambda: heard[-1] == ("room_unknown", None))
    assert heard[-1] == ("offline", None)
