"""What a company's directory can do with a collection's people and groups."""

from collections.abc import Callable, Mapping

from gaussianface.directory.endpoint import KINDS, Endpoint, Reply
from gaussianface.service.context import Context


async def perform(
    context: Context,
    kind: str,
    base: str,
    options: Mapping[str, str],
    call: Callable[[Endpoint], Reply],
) -> Reply:
    """`kind` is "Users" or "Groups", and `base` is the address of /scim/v2."""
    resources = KINDS[kind](context.collection.store, context.caller.name, base)
    return await context.service.in_admin_thread(call, Endpoint(resources, options))
