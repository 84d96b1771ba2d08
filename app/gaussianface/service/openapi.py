"""The OpenAPI document, in the forms from which generators make a working client.

The changes apply to the whole document, so a new route needs no care of its own.
"""

from collections.abc import Iterator
from typing import Any

from fastapi import FastAPI

Node = dict[str, Any]


def describe_for_generators(app: FastAPI) -> None:
    """Have `app.openapi()`, and so `/openapi.json`, give the changed document."""
    build = app.openapi

    def openapi() -> Node:
        if app.openapi_schema is None:
            _adapt(build())  # FastAPI keeps what it builds, so this changes it for later calls.
        return build()

    app.openapi = openapi  # type: ignore[method-assign]


def _adapt(document: Node) -> None:
    for node in _nodes(document):
        if body := node.get("requestBody"):
            _drop_defaults(body)
        # Generators know no tuples. Each of ours has one type, and keeps its minItems and maxItems.
        if items := node.pop("prefixItems", None):
            node["items"] = items[0]
        # Nor can they make a value of several types, so it is described as any value.
        if len([each for each in node.get("anyOf", []) if each != {"type": "null"}]) > 1:
            del node["anyOf"]
        # Java would get a BigDecimal, and a Double is what JSON's numbers are here.
        if node.get("type") == "number":
            node.setdefault("format", "double")
    _name_inline_objects(document)


def _drop_defaults(body: Node) -> None:
    """A Java client sends each default, so changing a subject's name would lift a suspension."""
    for node in _nodes(body):
        for field in node.get("properties", {}).values():
            field.pop("default", None)


def _name_inline_objects(document: Node) -> None:
    """Move each titled object, such as `Problem`, to the components, so that it makes one class."""
    named = document["components"]["schemas"]
    for node in list(_nodes(document["paths"])):
        if node.get("type") == "object" and "title" in node and "properties" in node:
            title = node["title"]
            named.setdefault(title, dict(node))
            node.clear()
            node["$ref"] = f"#/components/schemas/{title}"


def _nodes(value: Any) -> Iterator[Node]:
    """Every JSON object in the value, each before those that it holds."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _nodes(each)
