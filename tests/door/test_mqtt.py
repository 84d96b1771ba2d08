"""The door's connection to a real Mosquitto."""

import json
import signal
import ssl
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

from brokers import PASSWORDS, listening, mosquitto, program
from gaussianface.door.badges import Badges
from gaussianface.door.broker import BrokerError, Connection
from gaussianface.door.events import Event
from gaussianface.door.mqtt import MqttPublisher
from gaussianface.door.settings import SiteSettings
from gaussianface.door.tls import trusting
from servers import eventually


@pytest.fixture
def broker(tmp_path):
    with mosquitto(tmp_path) as broker:
        yield broker


def site_for(broker, scheme="mqtt", host="127.0.0.1", **more):
    settings = {"mqtt": f"{scheme}://door@{host}:{broker.port}", "mqtt_password": PASSWORDS["door"]}
    return SiteSettings.model_validate(settings | more | {"doors": {"lobby": {"camera": 0}}})


@contextmanager
def publishing(broker):
    with closing(MqttPublisher(site_for(broker), "lobby", badges := Badges("lobby"))) as publisher:
        publisher.start()
        publisher.status("online")
        eventually(lambda: publisher.connected)
        yield publisher, badges


def send(publisher, reason, **fields):
    return publisher.event(Event(reason=reason, door="lobby", **fields), time.monotonic() + 3)


def test_only_the_status_and_discovery_are_retained(broker):
    with publishing(broker) as (publisher, _):
        eventually(lambda: send(publisher, "match", open=True))
        publisher.tell("prompt", "turn_left")
        with listening(broker) as late:
            eventually(lambda: send(publisher, "last"))
            eventually(lambda: late.events("lobby"))
            assert [event["reason"] for event in late.events("lobby")] == ["last"]
            assert (late.last("lobby", "status"), late.last("lobby", "prompt")) == ("online", None)
            found = {m.topic: json.loads(m.payload) for m in late.messages if "config" in m.topic}
            visit = found["homeassistant/event/gaussianface_lobby/visit/config"]
            assert (len(found), visit["state_topic"]) == (3, "gaussianface/lobby/event")
    with listening(broker) as later:
        eventually(lambda: later.last("lobby", "status") == "offline")


def test_a_retained_badge_is_ignored_whenever_it_was_published(broker, caplog):
    with listening(broker, "reader") as reader:
        reader.badge("lobby", "before", retain=True)
        with publishing(broker) as (_, badges):
            reader.badge("lobby", "during", retain=True)
            eventually(lambda: caplog.text.count("It was retained") >= 2)
            assert badges.take(0) is None
            assert (
                eventually(lambda: reader.badge("lobby", "1042") or badges.take(1)).badge == "1042"
            )


def test_nothing_passes_late_through_a_broker_that_stalled(broker):
    with (
        listening(broker) as lock,
        listening(broker, "reader") as reader,
        publishing(broker) as (publisher, badges),
    ):
        broker.process.send_signal(signal.SIGSTOP)
        reader.client.publish("gaussianface/lobby/badge", "1042")
        assert not send(publisher, "match", open=True)
        broker.process.send_signal(signal.SIGCONT)
        assert badges.take(1) is None
        eventually(lambda: send(publisher, "last"))
        assert [event["reason"] for event in eventually(lambda: lock.events("lobby"))] == ["last"]


def test_an_open_is_dropped_while_the_broker_is_down(broker):
    with listening(broker) as lock, publishing(broker) as (publisher, _):
        broker.kill()
        assert not send(publisher, "match", open=True)
        publisher.status("camera_down")
        broker.start()
        eventually(lambda: lock.last("lobby", "status") == "camera_down")
        eventually(lambda: send(publisher, "last"))
        assert [event["reason"] for event in eventually(lambda: lock.events("lobby"))] == ["last"]


@pytest.mark.parametrize("user", ["reader", "homeassistant", "devices"])
def test_the_shipped_rules_let_only_the_door_publish_events(broker, user):
    site = site_for(broker, mqtt_username=user, mqtt_password=PASSWORDS[user])
    with closing(Connection(site)) as other, pytest.raises(BrokerError, match="Not authorized"):
        other.store("gaussianface/lobby/event", '{"open": true}', retain=False)


def test_the_shipped_rules_let_home_assistant_work_its_other_devices(broker):
    with listening(broker, "devices") as device, listening(broker) as home:
        for name in (
            "zigbee2mqtt/lock/set",
            "cmnd/relay/POWER",
            "lobby/lock/strike/command",
            "lock/lobby/set",
        ):
            for sender, receiver, topic in ((home, device, name), (device, home, f"{name}/state")):
                sender.client.publish(topic, "1")
                eventually(lambda r=receiver, t=topic: t in [each.topic for each in r.messages])


def test_a_wrong_password_is_named(broker):
    with pytest.raises(BrokerError, match="mqtt_password"):
        Connection(site_for(broker, mqtt_password="wrong"))


def test_tls_checks_the_brokers_certificate_and_shows_the_doors(tmp_path):
    pem = str(tmp_path / "both.pem")
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=broker"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run([program("openssl"), *request.split(), *options], check=True)
    files = [f"{name} {pem}" for name in ("cafile", "certfile", "keyfile")]
    with mosquitto(tmp_path, *files, "require_certificate true") as broker:
        with closing(
            Connection(site_for(broker, "mqtts", mqtt_ca=pem, mqtt_certificate=pem))
        ) as ok:
            ok.store("gaussianface/lobby/status", "online")
        for site, advice in [
            (site_for(broker, "mqtts", mqtt_certificate=pem), "`mqtt_ca`"),
            (site_for(broker, "mqtts", "localhost", mqtt_ca=pem), "subjectAltName"),
            (site_for(broker, "mqtts", mqtt_ca=pem), "mqtts://"),
            (site_for(broker), "mqtts://"),
        ]:
            with pytest.raises(BrokerError, match=advice):
                Connection(site)


def test_an_authority_that_is_named_need_not_meet_the_strict_rules_of_python_3_13(
    certificates, monkeypatch
):
    strict = ssl.create_default_context()
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    monkeypatch.setattr(ssl, "create_default_context", lambda cafile: strict)
    assert not trusting(certificates / "ca.crt").verify_flags & ssl.VERIFY_X509_STRICT
    # The guide's recipe meets them, for the lock's and the readers' sake.
    command = [program("openssl"), "verify", "-x509_strict", "-CAfile", "ca.crt", "broker.crt"]
    subprocess.run(command, cwd=certificates, check=True)
