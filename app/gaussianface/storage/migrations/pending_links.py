"""For migration 0005: turn the links to enrol that are still waiting into invitations.

A link for a new id now has a person, who gets the link's details. A link that could let the wrong
person in is deleted.
"""

import hmac
import json
import uuid
from typing import Any

import sqlalchemy as sa

from gaussianface.ids import clean_groups, clean_name
from gaussianface.storage.database import now_in, zone_in
from gaussianface.storage.search_text import search_text
from gaussianface.times import parse_time

LONGEST_WAIT = 7 * 86_400

_LINKS = sa.text("""
    SELECT challenges.*, collections.secret, keys.groups AS key_groups
    FROM challenges JOIN collections ON collections.number = challenges.collection
    LEFT JOIN keys ON keys.id = challenges.key
    WHERE purpose = 'enrol' AND outcome IS NULL ORDER BY expires_at
""")
_COUNTER = sa.text("SELECT counter FROM state")
_STOPPED = sa.text("""
    SELECT 1 FROM subjects WHERE number = :number
        AND (suspended OR withdrawn_at IS NOT NULL OR valid_until < :now)
""")
_HAS_BEEN_USED = sa.text("""
    SELECT 1 FROM subjects WHERE collection = :collection AND id = :id
    UNION SELECT 1 FROM former_ids WHERE collection = :collection AND id = :id AND until > :since
    UNION SELECT 1 FROM ledger WHERE id_hash = :id_hash AND time > :since
""")
_CREATE = sa.text("""
    INSERT INTO subjects (
        number, changed, id, uid, collection, created_at, active_at, failures, failed_at,
        name, search_text, groups, valid_from, valid_until
    ) VALUES (
        :number, :number, :id, :uid, :collection, :now, :now, 0, 0,
        :name, :search_text, :groups, :valid_from, :valid_until
    )
""")
_KEEP = sa.text("""
    UPDATE challenges SET subject = :subject, number = :number, open_until = expires_at
    WHERE id = :id
""")
_DELETE = sa.text("DELETE FROM challenges WHERE id = :id")


def convert_links(connection: sa.Connection) -> None:
    if not (links := connection.execute(_LINKS).all()):
        return
    now, first = now_in(connection), connection.execute(_COUNTER).scalar_one() + 1
    connection.execute(sa.text("UPDATE state SET counter = :last"), {"last": first + len(links)})
    created: dict[tuple[int, str], int] = {}
    for number, link in enumerate(links, first):
        subject, place = link.subject, (link.collection, link.new_id)
        if link.due_at <= now:
            subject = None
        elif subject is None:
            if place not in created and not _has_been_used(connection, link):
                _create(connection, link, created.setdefault(place, number), now)
            subject = created.get(place)
        elif connection.scalar(_STOPPED, {"number": subject, "now": now}):
            subject = None
        values = {"id": link.id, "subject": subject, "number": number}
        connection.execute(_DELETE if subject is None else _KEEP, values)


def _has_been_used(connection: sa.Connection, link: Any) -> bool:
    """Whether somebody may have had the link's id since the link was made."""
    id_hash = hmac.digest(link.secret.encode(), link.new_id.encode(), "sha256").hex()[:32]
    values = {"collection": link.collection, "id": link.new_id, "id_hash": id_hash}
    since = link.expires_at - LONGEST_WAIT
    return bool(connection.scalar(_HAS_BEEN_USED, values | {"since": since}))


def _create(connection: sa.Connection, link: Any, number: int, now: float) -> None:
    details = json.loads(link.terms).get("details", {})
    name = clean_name(details.get("name") or "") or None
    groups = clean_groups(details.get("groups") or [])
    of_key = link.key_groups if (link.key_groups or "").count("/") == 2 else "/"  # Its only one.
    row = {
        "number": number,
        "id": link.new_id,
        "uid": str(uuid.uuid4()),
        "collection": link.collection,
        "now": now,
        "name": name,
        "search_text": search_text(link.new_id, name),
        "groups": "/".join(["", *groups, ""]) if groups else of_key,
    }
    for field in ("valid_from", "valid_until"):
        text, is_end = details.get(field), field == "valid_until"
        row[field] = parse_time(text, zone_in(connection), field, end=is_end) if text else None
    connection.execute(_CREATE, row)
