"""The Compose file's broker starts as it is written, here with this machine's Mosquitto."""

import getpass
import os
import re
from contextlib import closing

import pytest
import yaml

from brokers import Daemon, program
from gaussianface.door.broker import BrokerError, Connection
from gaussianface.door.settings import SiteSettings
from photos import ROOT
from servers import free_port

FOLDER = ROOT / "deploy/door"


def test_the_broker_takes_the_doors_password_and_nobody_without_one(tmp_path):
    broker = yaml.safe_load((FOLDER / "compose.yaml").read_text())["services"]["broker"]
    port = free_port()

    def here(text):
        text = text.replace("/tmp/", f"{tmp_path}/").replace("/mosquitto/config", str(tmp_path))
        return text.replace("listener 1883", f"user {getpass.getuser()}\nlistener {port} 127.0.0.1")

    for name in ("mosquitto.conf", "access-rules"):
        (tmp_path / name).write_text(here((FOLDER / name).read_text()))
    command = [here(each).replace("$$", "$") for each in broker["entrypoint"]]
    variables = {
        "PASSWORDS": re.sub(
            r"\$\{(\w+):\?.*\}|\$\{.*\}", r"\1", broker["environment"]["PASSWORDS"]
        ),
        "PATH": f"{os.path.dirname(program('mosquitto'))}:{os.environ['PATH']}",
    }
    mqtt = f"mqtt://door:MQTT_DOOR_PASSWORD@127.0.0.1:{port}"
    site = SiteSettings.model_validate({"mqtt": mqtt, "doors": {"lobby": {"camera": 0}}})
    with Daemon(command, port, tmp_path, env=variables):
        with closing(Connection(site)) as door:
            door.store("gaussianface/lobby/status", "online")
        with pytest.raises(BrokerError, match="Not authorized"):
            Connection(site, anonymous=True)
