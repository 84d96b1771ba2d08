"""Hand a new key to a tablet by a short code.

Until the code is used, the key's row holds the code's hash in place of a secret's. No request can
bear a code as its key, since it lacks the keys' prefix. There are 2^40 codes, so 2,000 guesses a
second would find one in time about once in a million.
"""

import re
import secrets

import sqlalchemy as sa

from gaussianface.access.named_keys import PREFIX, digest_of
from gaussianface.errors import NotFoundError
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import keys

PAIRING_SECONDS = 600
ALPHABET, LENGTH = "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 8  # Crockford's, with no look-alikes.
MISREAD = str.maketrans("OIL", "011")
NO_SUCH_CODE = "This code is wrong, used, or over ten minutes old. Ask an admin for a new one."

_ALL_KEYS = of_all_collections(keys)


def replace_secret_by_code(database: Database, key_id: str) -> str:
    """Call it for a key that was made just now. Returns the code, as in 7K2M-Q9XD."""
    code = "".join(secrets.choice(ALPHABET) for _ in range(LENGTH))
    with database.writing() as connection:
        this = _ALL_KEYS.c.id == key_id
        connection.execute(_ALL_KEYS.update().where(this).values(digest=digest_of(f"code/{code}")))
    return f"{code[:4]}-{code[4:]}"


def redeem(database: Database, typed: str) -> tuple[str, str]:
    """The key's name, and the secret that it has from now on."""
    code = re.sub(r"[^0-9A-Z]", "", typed.upper()).translate(MISREAD)
    secret = PREFIX + secrets.token_urlsafe(32)
    waiting = (_ALL_KEYS.c.digest == digest_of(f"code/{code}")) & _ALL_KEYS.c.revoked_at.is_(None)
    with database.reading() as connection:  # So that wrong guesses hold up no door.
        waiting &= _ALL_KEYS.c.created_at > now_in(connection) - PAIRING_SECONDS
        name: str | None = connection.scalar(sa.select(_ALL_KEYS.c.name).where(waiting))
    if name is not None:
        with database.writing() as connection:
            taken = _ALL_KEYS.update().where(waiting).values(digest=digest_of(secret))
            if connection.execute(taken).rowcount:
                return name, secret
    raise NotFoundError(NO_SUCH_CODE, "code")
