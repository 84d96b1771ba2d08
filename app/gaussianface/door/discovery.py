"""The retained messages from which Home Assistant makes a device for each door."""

import json

from gaussianface import __version__
from gaussianface.door.broker import topic

AS_EVENT = (
    "{{ dict(value_json, event_type='open' if value_json.open is true else 'refused') | to_json }}"
)


def announcements(prefix: str, door: str) -> dict[str, str]:
    """Payloads by topic. There are none if `prefix` is empty."""
    device_id, status = f"gaussianface_{door}", topic(door, "status")
    device = {
        "identifiers": [device_id],
        "name": door,
        "manufacturer": "GaussianFace",
        "model": "Door",
        "sw_version": __version__,
    }
    while_running = {
        "availability_topic": status,
        "availability_template": "{{ 'offline' if value == 'offline' else 'online' }}",
    }
    entities: dict[tuple[str, str], dict[str, object]] = {
        ("event", "visit"): {
            "state_topic": topic(door, "event"),
            "event_types": ["open", "refused"],
            "value_template": AS_EVENT,
            "icon": "mdi:face-recognition",
            **while_running,
        },
        ("sensor", "prompt"): {"state_topic": topic(door, "prompt"), **while_running},
        ("sensor", "status"): {"state_topic": status, "entity_category": "diagnostic"},
    }
    return {
        f"{prefix}/{platform}/{device_id}/{name}/config": json.dumps(
            {"name": name.title(), "unique_id": f"{device_id}_{name}", "device": device, **entity}
        )
        for (platform, name), entity in entities.items()
        if prefix
    }
