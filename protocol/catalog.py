"""Tools, resources and prompts from typed functions.

A documented method is the whole declaration: its signature gives the schemas, and its docstring
the description. A parameter named `caller` receives whoever the transport authenticated.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, Literal, TypeVar, cast, get_type_hints

from protocol.schema import Shape, record

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

# What a call does: it reads; or an agent may do it; or only a person may; or it answers a
# decision, which is a person's too. The guard enforces these. Clients get them as hints.
Effect = Literal["read", "propose", "settle", "answer"]
Guard = Callable[[Any, str, Effect, Callable[[], Any]], Any]


class ToolError(Exception):
    """A failure that the model can act on. `fields` join the message in `structuredContent`."""

    def __init__(self, message: str, **fields: object) -> None:
        super().__init__(message)
        self.fields = fields


class Unchanging(dict[str, Any]):
    """A result that is returned again and again, so it is encoded only once."""

    encoded = ""


def unchanging(result: T) -> T:
    return cast(T, Unchanging(cast(Mapping[str, Any], result)))


def tool(
    effect: Effect,
    *,
    card: str | None = None,
    destructive: bool = False,
    idempotent: bool = False,
    open_world: bool = False,
) -> Callable[[F], F]:
    """Declare a tool. It returns a TypedDict whose `summary` is one or two speakable sentences."""
    hints = {"readOnlyHint": effect == "read", "openWorldHint": open_world}
    if effect != "read":
        hints |= {"destructiveHint": destructive, "idempotentHint": idempotent}
    return _declaring("tools", effect, annotations=hints, card=card)


def resource(uri: str, mime_type: str = "application/json") -> Callable[[F], F]:
    """Declare a resource. It returns its text."""
    return _declaring("resources", "read", uri=uri, mime_type=mime_type)


def prompt() -> Callable[[F], F]:
    """Declare a prompt. It returns the text of the user's message."""
    return _declaring("prompts", "read")


def _declaring(sort: str, effect: Effect, **options: Any) -> Callable[[F], F]:
    def declare(function: F) -> F:
        function.declared = (sort, effect, options)  # type: ignore[attr-defined]
        return function

    return declare


class Offer:
    """One tool, resource or prompt. Its types are read at first use, which keeps start-up quick."""

    def __init__(self, function: Any, group: str, guard: Guard) -> None:
        self.function, self.group, self._guard = function, group, guard
        self.sort, self.effect, self.options = function.declared
        self.name: str = function.__name__
        self.description = " ".join((function.__doc__ or "").split())

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def arguments(self) -> Shape:
        given = dict(inspect.signature(self.function).parameters)
        given.pop("caller", None)
        required = [name for name, each in given.items() if each.default is each.empty]
        return record({name: self.hints[name] for name in given}, required)

    def run(self, caller: Any, arguments: object) -> Any:
        return self._guard(caller, self.group, self.effect, partial(self._call, caller, arguments))

    def _call(self, caller: Any, arguments: object) -> Any:
        parsed = self.arguments.parse(arguments, "")
        if "caller" in self.hints:
            parsed["caller"] = caller
        return self.function(**parsed)


class Catalog:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self.offers: dict[str, dict[str, Offer]] = {"tools": {}, "resources": {}, "prompts": {}}

    def add(self, holder: object, group: str) -> None:
        """Offer each declared method of `holder`, in the order written."""
        for name, member in vars(type(holder)).items():
            if hasattr(member, "declared"):
                offer = Offer(getattr(holder, name), group, self._guard)
                key = offer.options.get("uri", name)
                if self.offers[offer.sort].setdefault(key, offer) is not offer:
                    raise ValueError(f"{key} is offered twice")
