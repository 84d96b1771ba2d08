"""Answer a query: the database narrows it down, and the library judges each resource."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeAlias

import scim2_models as scim
import sqlalchemy as sa
from scim2_models.path import (
    CompareOperator,
    Comparison,
    FilterNode,
    LogicalExpr,
    LogicalOperator,
    ValuePath,
)

from gaussianface.directory.schema import MOST_RESULTS

MOST_JUDGED = 10_000

Narrowing: TypeAlias = Callable[[str, str], sa.ColumnElement[bool] | None]
"""Takes an attribute's path, in lower case, and a text. Gives a condition that holds for every row
whose attribute equals the text, or None if there is no such condition."""


def condition_for(
    node: FilterNode, narrowing: Narrowing, within: str = ""
) -> sa.ColumnElement[bool]:
    """True of every row that the filter may match."""
    match node:
        case LogicalExpr():
            combine = sa.and_ if node.op == LogicalOperator.and_ else sa.or_
            return combine(*(condition_for(term, narrowing, within) for term in node.terms))
        case ValuePath():
            return condition_for(node.val_filter, narrowing, f"{node.attr_path.attr}.")
        case Comparison(op=CompareOperator.eq, value=str()):
            if re.search("[\0\ud800-\udfff]", node.value):  # No database takes these.
                raise scim.InvalidFilterException(detail="A text in the filter is not Unicode.")
            path = within + ".".join(filter(None, [node.attr_path.attr, node.attr_path.sub_attr]))
            condition = narrowing(path.lower().removesuffix(".value"), node.value)
            return sa.true() if condition is None else condition
    return sa.true()


def page_of(
    connection: sa.Connection,
    query: sa.Select[Any],
    request: scim.SearchRequest[Any],
    narrowing: Narrowing,
    resource_of: Callable[[Any], scim.Resource[Any]],
) -> tuple[list[Any], int]:
    """The rows of the page that is asked for, and how many match. `query` gives their order."""
    if request.filter:
        query = query.where(condition_for(request.filter.ast, narrowing))
    counting = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
    total = connection.execute(counting).scalar_one()
    start = min(request.start_index_0 or 0, total)
    size = MOST_RESULTS if request.count is None else min(request.count, MOST_RESULTS)
    if not request.filter:
        return list(connection.execute(query.offset(start).limit(size))), total
    if total > MOST_JUDGED:
        raise scim.TooManyException(
            detail=f"Among over {MOST_JUDGED:,} resources, a filter must use eq on id, userName, "
            "externalId, emails, badges or displayName."
        )
    rows = connection.execute(query).all() if total else []
    found = [row for row in rows if request.filter.match(resource_of(row))]
    return found[start : start + size], len(found)
