"""Tools, resources and prompts from typed functions.

A documented method is the whole declaration: its signature gives the schemas, and its docstring
the description. A parameter named `caller` receives whoever the transport authenticated, and one
named `exchange` the request itself.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any, Literal, TypeVar, cast, get_type_hints

from protocol.schema import Shape, record
from wire.routes import parts_of

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

# What a call does: it reads; or an agent may do it; or only a person may; or it answers a
# decision, which is a person's too. The guard enforces these. Clients get them as hints.
Effect = Literal["read", "propose", "settle", "answer"]
Guard = Callable[[Any, str, Effect, Callable[[], Any]], Any]
Suggest = Callable[[Any, Any, str], Iterable[str]]  # a method of the caller and an argument's name
SORTS = ("tools", "resources", "templates", "prompts")


class ToolError(Exception):
    """A failure that the model can act on. `fields` join the message in `structuredContent`.

    The field `missing` names an argument to ask the person for, and `choices` may list its values.
    """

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
    """Declare a tool. It returns a TypedDict whose `summary` is one or two speakable sentences.

    It may instead return a list of content blocks, or `Questions`; and as a generator it may first
    yield `exchange.progress(...)`.
    """
    hints = {"readOnlyHint": effect == "read", "openWorldHint": open_world}
    if effect != "read":
        hints |= {"destructiveHint": destructive, "idempotentHint": idempotent}
    return _declaring("tools", effect, annotations=hints, card=card)


def resource(
    uri: str, mime_type: str = "application/json", suggest: Suggest | None = None
) -> Callable[[F], F]:
    """Declare a resource. It returns text or bytes. `{names}` in the URI are its arguments."""
    sort = "templates" if "{" in uri else "resources"
    return _declaring(sort, "read", uri=uri, mime_type=mime_type, suggest=suggest)


def prompt(suggest: Suggest | None = None) -> Callable[[F], F]:
    """Declare a prompt. It returns the user's message: text, or a list of content blocks."""
    return _declaring("prompts", "read", suggest=suggest)


def _declaring(sort: str, effect: Effect, **options: Any) -> Callable[[F], F]:
    def declare(function: F) -> F:
        function.declared = (sort, effect, options)  # type: ignore[attr-defined]
        return function

    return declare


class Offer:
    """One tool, resource or prompt. Its types are read at first use, which keeps start-up quick."""

    def __init__(self, function: Any, group: str, guard: Guard) -> None:
        self.function, self.group = function, group
        self.sort, self.effect, self.options = function.declared
        self.name: str = function.__name__
        self.description = " ".join((function.__doc__ or "").split())
        self._guard = guard

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def arguments(self) -> Shape:
        parameters = inspect.signature(self.function).parameters.items()
        given = {name: each for name, each in parameters if name not in ("caller", "exchange")}
        required = [name for name, each in given.items() if each.default is each.empty]
        return record({name: self.hints[name] for name in given}, required)

    @cached_property
    def mirrored(self) -> dict[str, str]:
        """The arguments that a client copies into headers, and each header's name."""
        fields = self.arguments.schema["properties"].items()
        return {name: each["x-mcp-header"] for name, each in fields if "x-mcp-header" in each}

    def run(self, caller: Any, arguments: object, exchange: object = None) -> Any:
        call = partial(self._call, caller, arguments, exchange)
        return self._guard(caller, self.group, self.effect, call)

    def guarded(self, caller: Any, step: Callable[[], T]) -> T:
        return cast(T, self._guard(caller, self.group, self.effect, step))

    def _call(self, caller: Any, arguments: object, exchange: object) -> Any:
        parsed = self.arguments.parse(arguments, "")
        if "caller" in self.hints:
            parsed["caller"] = caller
        if "exchange" in self.hints:
            parsed["exchange"] = exchange
        return self.function(**parsed)


class Catalog:
    """`guard` stands before every call. `lists` only says which offers a caller is shown."""

    def __init__(
        self, guard: Guard, lists: Callable[[Any, str, Effect], bool] = lambda *_: True
    ) -> None:
        self._guard, self.lists = guard, lists
        self.offers: dict[str, dict[str, Offer]] = {sort: {} for sort in SORTS}

    def add(self, holder: object, group: str) -> None:
        """Offer each declared method of `holder`, in the order written."""
        for name, member in vars(type(holder)).items():
            if hasattr(member, "declared"):
                self.put(Offer(getattr(holder, name), group, self._guard))

    def put(self, offer: Offer) -> None:
        key = offer.options.get("uri", offer.name)
        if self.offers[offer.sort].setdefault(key, offer) is not offer:
            raise ValueError(f"{key} is offered twice")

    def resource_at(self, uri: str) -> tuple[Offer, dict[str, str]] | None:
        """The resource with this URI, and the arguments that the URI gives it."""
        if uri in self.offers["resources"]:
            return self.offers["resources"][uri], {}
        for template, offer in self.offers["templates"].items():
            if parts := parts_of(uri, template):
                return offer, parts
        return None
