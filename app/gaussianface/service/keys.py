"""Configured API keys: from the settings, from a file that may change, or made at start-up."""

import hashlib
import hmac
import os
import re
import secrets
import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast

from pydantic import SecretStr

from gaussianface.access import accounts
from gaussianface.errors import SettingsError
from gaussianface.results.collections import DEFAULT_COLLECTION
from gaussianface.results.keys import NamedKey, Role
from gaussianface.workers.fair_queue import Share

# By the harm that each can do.
ROLES: tuple[Role, ...] = ("door", "viewer", "enrol", "directory", "admin")
KEY_ENTRY = re.compile(rf"(?P<key>[!-9;-~]+)(:(?P<role>{'|'.join(ROLES)}))?")


class Caller(NamedTuple):
    """Who sent a request, and what their key allows."""

    role: Role
    name: str
    """The key's id: unique to it, shown in the audit trail, and no clue to its secret."""
    key_name: str | None = None
    """What an admin called a named key."""
    max_fmr: float | None = None
    require_liveness: bool = False
    collection: str | None = None
    """The id of the collection that the key is bound to."""
    collection_number: int = 0
    """Of the collection that a request is in if it names none."""
    groups: tuple[str, ...] | None = None
    expires_at: float | None = None
    badge_only: bool = False
    challenge_only: bool = False

    @classmethod
    def of(cls, key: NamedKey, collection_number: int) -> "Caller":
        same = {"role", "max_fmr", "require_liveness", "collection", "badge_only", "challenge_only"}
        return cls(
            name=key.key_id,
            key_name=key.name,
            collection_number=collection_number,
            groups=None if key.groups is None else tuple(key.groups),
            expires_at=key.expires_at.timestamp() if key.expires_at else None,
            **key.model_dump(include=same),
        )

    @classmethod
    def of_self(cls, collection_id: str, number: int) -> "Caller":
        """A person who acts on their own record in this collection."""
        return cls("enrol", accounts.SELF, collection=collection_id, collection_number=number)

    def has_expired(self, now: float) -> bool:
        return self.expires_at is not None and self.expires_at < now

    def share(self, collection_id: str | None = None) -> Share:
        """Whom a request that names this collection counts against, if the key may use it."""
        named = collection_id if self.reaches_all_collections else None
        return Share(named or self.collection or DEFAULT_COLLECTION, self.name)

    @property
    def reaches_all_collections(self) -> bool:
        """Any other unbound key stays in `default`, so no new collection is opened to old doors."""
        return (self.role == "admin" or self.is_account) and self.collection is None

    @property
    def is_account(self) -> bool:
        return self.name.startswith(accounts.PREFIX)

    @property
    def door_name(self) -> str | None:
        """An account has none, since people can often choose their own name."""
        return None if self.is_account else self.key_name


class Key(NamedTuple):
    digest: bytes
    caller: Caller
    secret: SecretStr
    """For checking signatures, which its hash cannot do."""


def bearer_of(token: str, keys: tuple[Key, ...]) -> Caller | None:
    """The caller whose key is `token`. All digests are compared, so timing tells nothing."""
    digest = hashlib.sha256(token.encode()).digest()
    callers = [key.caller for key in keys if hmac.compare_digest(digest, key.digest)]
    # A key that is listed twice gets the lesser role.
    return min(callers, key=lambda caller: ROLES.index(caller.role), default=None)


@lru_cache(4)
def parse_keys(text: str, setting: str) -> tuple[Key, ...]:
    entries = [entry.strip() for entry in re.split(r"[,\r\n]", text)]
    matches = [KEY_ENTRY.fullmatch(entry) for entry in entries if entry]
    if not matches or not all(matches):
        raise SettingsError(
            "Write KEY[:role],... with the role admin, viewer, enrol, door or directory, and keys "
            "in ASCII without spaces, commas or colons.",
            setting,
        )
    return tuple(_key(m["key"], cast(Role, m["role"] or "admin")) for m in matches if m)


def read_keys(path: Path) -> tuple[Key, ...]:
    setting = "GAUSSIANFACE_API_KEYS_FILE"
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.", setting) from error
    except UnicodeError as error:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.", setting) from error
    # A remark must not pass for a key that anyone could guess.
    return parse_keys(re.sub(r"(?m)^\s*#.*$", "", text), setting)


def generated_key(path: Path) -> tuple[Key, ...]:
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            key = secrets.token_urlsafe(32)
            with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(key + "\n")
            print(f"Made an API key, shown only now and kept in {path}: {key}", file=sys.stderr)
        key = path.read_text().strip()
    except OSError as error:
        raise SettingsError(
            f"Cannot keep an API key in {path} ({error.strerror}). "
            "Set GAUSSIANFACE_API_KEYS, or point GAUSSIANFACE_DATA_DIR at a writable folder."
        ) from error
    if not key:
        raise SettingsError(f"{path} is empty. Delete it to get a new API key.")
    return (_key(key, "admin"),)


def _key(key: str, role: Role) -> Key:
    # A slow hash, since the trail outlives the key and a short key could be guessed from it.
    fingerprint = hashlib.pbkdf2_hmac("sha256", key.encode(), b"gaussianface", 10_000).hex()[:12]
    caller = Caller(role, f"{role}-{fingerprint}")
    return Key(hashlib.sha256(key.encode()).digest(), caller, SecretStr(key))
