"""What a request does to a group, worked out without reading the group's members."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import scim2_models as scim
from scim2_models import PatchOperation
from scim2_models.path import CompareOperator, Comparison, FilterNode, LogicalExpr, LogicalOperator

from gaussianface.directory.schema import POLICY, Group
from gaussianface.errors import InvalidRequestError
from gaussianface.ids import LONGEST_ID, clean_groups, clean_name

Op = PatchOperation.Op


@dataclass
class GroupChange:
    name: str
    external_id: str | None
    members: dict[str, bool] = field(default_factory=dict)
    """By uid, whether the directory wants the person in the group."""
    removes_others: bool = False
    """Whether everybody whom `members` does not name is to leave."""

    @classmethod
    def to(cls, group: Group) -> Self:
        """Members who are not listed leave, unless there is no list at all."""
        members = dict.fromkeys(_uids([each.value for each in group.members or []]), True)
        name, external_id = _group_name(group), clean_name(group.external_id or "", "externalId")
        return cls(name, external_id or None, members, group.members is not None)

    @classmethod
    def by(cls, patch: scim.PatchOp[Any], group: Group) -> Self:
        """`group` has no members, and is changed."""
        members: dict[str, bool] = {}
        removes_others, others = False, []
        for operation in patch.operations or []:
            if _empties_members(operation):
                members, removes_others = {}, True
            if _is_on_members(operation):
                members |= dict.fromkeys(_named_by(operation), operation.op != Op.remove)
            else:
                others.append(operation)
        if others:
            patch.model_copy(update={"operations": others}).patch(group, POLICY)
        change = cls.to(group)
        change.members, change.removes_others = members, removes_others
        return change


def _group_name(group: Group) -> str:
    try:
        (name,) = clean_groups([group.display_name or ""])
    except InvalidRequestError:
        raise scim.InvalidValueException(
            detail=f"The group's name {(group.display_name or '')[:LONGEST_ID]!r} cannot be used. "
            f"Doors' keys name groups by it, so it needs 1 to {LONGEST_ID} printable characters, "
            "with no slash, no comma and no space at either end. Rename the group in the "
            "directory, or map displayName to a name without them."
        ) from None
    return name


def _is_on_members(operation: PatchOperation[Any]) -> bool:
    binding = operation.path.resolve(scim.Group) if operation.path else None
    return binding is not None and binding.field_name == "members"


def _empties_members(operation: PatchOperation[Any]) -> bool:
    if not operation.path:  # `parsing` leaves a null without a path.
        names = operation.value if isinstance(operation.value, dict) else {}
        return operation.op == Op.replace_ and "members" in map(str.lower, names)
    if not _is_on_members(operation) or operation.path.value_filter:
        return False
    return operation.op == Op.replace_ or (operation.op == Op.remove and operation.value is None)


def _named_by(operation: PatchOperation[Any]) -> list[str]:
    path: Any = operation.path
    if path.resolve(scim.Group).sub_field_name or (path.value_filter and operation.op != Op.remove):
        raise scim.MutabilityException(detail="A member can be added or removed, but not changed.")
    if path.value_filter:
        return list(_picked(path.value_filter))
    given = [] if operation.value is None else operation.value
    entries = given if isinstance(given, list) else [given]
    return _uids([_value_in(entry) for entry in entries])


def _value_in(entry: Any) -> Any:
    fields = entry.items() if isinstance(entry, dict) else ()
    return next((value for name, value in fields if name.lower() == "value"), None)


def _picked(node: FilterNode) -> Iterator[str]:
    match node:
        case LogicalExpr(op=LogicalOperator.or_):
            for term in node.terms:
                yield from _picked(term)
        case Comparison(op=CompareOperator.eq, value=str()) if (
            str(node.attr_path).lower() == "value"
        ):
            yield from _uids([node.value])
        case _:
            raise scim.InvalidFilterException(detail='Pick members as members[value eq "ID"].')


def _uids(values: list[Any]) -> list[str]:
    if not all(isinstance(value, str) and value and value.isprintable() for value in values):
        raise scim.InvalidValueException(detail='Give each member as {"value": "ID"}.')
    return values
