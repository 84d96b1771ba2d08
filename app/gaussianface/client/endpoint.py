"""`@Endpoint`, which makes one function a method of both the blocking and the async client."""

import inspect
from collections.abc import Callable, Coroutine
from functools import update_wrapper
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, Self, TypeVar, get_args, overload

from gaussianface.client.transport import Call, Reply

Arguments = ParamSpec("Arguments")
Kind = TypeVar("Kind", bound=type)


class Blocking(Protocol):
    def _send(self, call: Call[Reply]) -> Reply: ...


class Awaited(Protocol):
    async def _send(self, call: Call[Reply]) -> Reply: ...


class Endpoint(Generic[Arguments, Reply]):
    """A function that returns a `Call[T]`. As a method it returns T, or a coroutine of T."""

    def __init__(self, describe: Callable[Concatenate[Any, Arguments], Call[Reply]]) -> None:
        self._describe = describe

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[Arguments, Reply]: ...
    @overload
    def __get__(
        self, client: Awaited, owner: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Reply]]: ...
    def __get__(self, client: object, owner: type) -> object:
        """For type checkers. `with_methods` puts a real method in the endpoint's place."""
        return self

    def method(self, awaited: bool) -> object:
        def blocking(client: Blocking, /, *args: Any, **kwargs: Any) -> Reply:
            return client._send(self._describe(client, *args, **kwargs))

        async def coroutine(client: Awaited, /, *args: Any, **kwargs: Any) -> Reply:
            return await client._send(self._describe(client, *args, **kwargs))

        method: Any = update_wrapper(coroutine if awaited else blocking, self._describe)
        signature = inspect.signature(self._describe)
        (reply,) = get_args(signature.return_annotation)
        method.__signature__ = signature.replace(return_annotation=reply)
        method.__annotations__ = {**method.__annotations__, "return": reply}
        return method


def with_methods(client: Kind) -> Kind:
    """Give the class plain functions, which `help` and `mock.create_autospec` understand."""
    awaited = inspect.iscoroutinefunction(vars(client)["_send"])
    for name, found in inspect.getmembers(client, lambda each: isinstance(each, Endpoint)):
        setattr(client, name, found.method(awaited))
    return client
