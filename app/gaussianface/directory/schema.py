"""The attributes that the service keeps of SCIM's resources, and what it tells clients of itself.

A directory sends much that a door does not need, such as addresses and managers. None is stored.
"""

from typing import Annotated, Any

import scim2_models as scim
from pydantic import Field, field_validator
from scim2_models import CaseExact, Mutability, Required, ScimPolicy, Uniqueness

MOST_RESULTS = 200  # On one page.


class Email(scim.ComplexAttribute):
    value: str | None = None  # The library's type refuses private domains such as corp.local.
    display: str | None = None
    type: str | None = Field(None, examples=["work", "home", "other"])
    primary: bool | None = None


class Access(scim.Extension):
    """What a person shows at a door."""

    __schema__ = scim.URN("urn:ietf:params:scim:schemas:extension:gaussianface:2.0:User")

    # One text and not a list, since directories map one attribute to it. Entra ID may then send a
    # new value with `add`, which on a list would leave the old badge working.
    badges: Annotated[str | None, CaseExact.true] = None
    """Card numbers, with commas between them. Each has one holder."""

    @field_validator("badges", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        """The directory's attribute may be a number or a list."""
        items = given if isinstance(given, list) else [given]
        is_plain = all(type(item) in (str, int) for item in items)
        return ",".join(map(str, items)) if is_plain else given


class CoreUser(scim.Resource[scim.AnyExtension]):
    """A person."""

    __schema__ = scim.User.__schema__

    user_name: Annotated[str | None, Uniqueness.server, Required.true] = None
    """The subject's id."""
    name: scim.Name | None = None
    display_name: str | None = None
    emails: list[Email] | None = None
    active: bool | None = None
    """False shuts every door."""


class Member(scim.ComplexAttribute):
    value: Annotated[str | None, Mutability.immutable, CaseExact.true] = None
    """A user's id."""
    ref: Annotated[scim.Reference["User"] | None, Mutability.immutable] = Field(
        None, serialization_alias="$ref", validation_alias="$ref"
    )


class Group(scim.Resource[Any]):
    """The people whom a door's key admits, if the key names this group."""

    __schema__ = scim.Group.__schema__

    display_name: Annotated[str | None, Uniqueness.server, Required.true] = None
    members: list[Member] | None = None


User = CoreUser[Access]

# These are the habits of Entra ID: `remove` with a value, and a filter for an entry that is new.
POLICY = ScimPolicy(
    unknown=ScimPolicy.Unknown.ignore,
    remove_value_as_filter=ScimPolicy.RemoveValue.apply,
    unmatched_path_filter=ScimPolicy.UnmatchedPathFilter.create,
)
CONFIG = scim.ServiceProviderConfig(
    patch=scim.Patch(supported=True),
    bulk=scim.Bulk(supported=False, max_operations=0, max_payload_size=0),
    filter=scim.Filter(supported=True, max_results=MOST_RESULTS),
    change_password=scim.ChangePassword(supported=False),
    sort=scim.Sort(supported=False),
    etag=scim.ETag(supported=False),
    authentication_schemes=[
        scim.AuthenticationScheme(
            type=scim.AuthenticationScheme.Type.oauthbearertoken,
            name="Bearer token",
            description="A key with the role directory.",
            primary=True,
        )
    ],
)
RESOURCE_TYPES = [scim.ResourceType.from_resource(model) for model in (User, Group)]
SCHEMAS = [
    CoreUser.to_schema().model_copy(update={"name": "User"}),
    Access.to_schema(),
    Group.to_schema(),
]
