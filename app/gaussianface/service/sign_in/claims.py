"""Read who somebody is from the claims that the provider has vouched for."""

from typing import Any

from gaussianface.access.sessions import Identity
from gaussianface.errors import InvalidRequestError
from gaussianface.ids import LONGEST_NAME
from gaussianface.settings import Settings

LONGEST_ID = 255  # OpenID Connect's limit for `sub`.


def is_thin(claims: dict[str, Any], settings: Settings) -> bool:
    """Whether the ID token leaves something to the provider's userinfo, as Okta's may."""
    wanted = {"name", _id_claim(claims, settings)}
    if settings.oidc_roles:
        wanted.add(settings.oidc_groups_claim)
    return not wanted <= claims.keys()


def identity_of(claims: dict[str, Any], settings: Settings) -> Identity:
    external_id = claims.get(claim := _id_claim(claims, settings))
    if type(external_id) is int:  # Such as a staff number.
        external_id = str(external_id)
    if not external_id or external_id != _text(external_id) or len(external_id) > LONGEST_ID:
        raise InvalidRequestError(f"The provider sent no usable claim {claim}. Tell an admin.")
    groups = claims.get(settings.oidc_groups_claim)
    # People can often change their own name, so the trail also shows the one that they log in with.
    name, login = (_text(claims.get(each)) for each in ("name", "preferred_username"))
    both = f"{name[: LONGEST_NAME // 2]} ({login})" if name and login not in ("", name) else ""
    elsewhere = claims.get("_claim_names")
    return Identity(
        external_id,
        (both or name or login or external_id)[:LONGEST_NAME],
        [g for g in (groups if isinstance(groups, list) else [groups]) if isinstance(g, str)],
        isinstance(elsewhere, dict) and settings.oidc_groups_claim in elsewhere,
    )


def _id_claim(claims: dict[str, Any], settings: Settings) -> str:
    """Entra ID's `sub` differs for each application, so its SCIM can carry only `oid`."""
    return settings.oidc_id_claim or ("oid" if "oid" in claims else "sub")


def _text(value: object) -> str:
    """On one line, and without the characters that would scramble a listing."""
    words = value.split() if isinstance(value, str) else []
    return "".join(filter(str.isprintable, " ".join(words)))
