"""What a desk hands to the server, and what it is given.

A desk is a folder with a `desk.py` that has three functions:

    is_real(gate, config) -> bool        is it set up for real use, rather than the demo?
    open_desk(gate, config, demo) -> Desk
    check(config) -> Iterable[Finding]   try its services without spending anything
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from gate.callers import Caller, Role
from gate.operations import Lifecycle
from policy import Rule
from protocol.catalog import Effect
from wire.messages import Request, Response


class Config(NamedTuple):
    sections: Mapping[str, Any]  # the settings file; each part checks its own with `schema.parse`
    environment: Mapping[str, str]  # where keys come from
    folder: Path = Path()  # paths in the settings file are relative to this
    books: Sequence[Path] = ()
    data: Path = Path()
    has_file: bool = True  # with none, what a file said before stays in force


class Finding(NamedTuple):
    service: str
    well: bool
    words: str


class Setting(NamedTuple):
    name: str
    type: Any
    default: object
    words: str
    # The owner sets it for everyone; or each person for themselves; or their agent may too.
    set_by: Literal["owner", "person", "agent"] = "owner"
    private: bool = False  # a personal detail: kept in the private store, and shown to no agent
    check: Callable[[Any], object] = lambda value: None  # raises `Invalid` for a bad value


class Notice(TypedDict):
    """Something besides a decision that needs a person: an incoming call, an unknown payment."""

    kind: str
    id: str
    words: str
    tool: NotRequired[str]  # tells more when given the `id`


class Route(NamedTuple):
    """An HTTP route for a caller who may use the desk in this way. `path` may have `{names}`."""

    method: str
    path: str
    effect: Effect
    handle: Callable[[Request, Caller], Response]
    body_bytes_max: int = 0  # for an upload that may pass the usual limit


class OpenRoute(NamedTuple):
    """An HTTP route that takes no credential, so it proves its own requests: a webhook."""

    method: str
    path: str
    handle: Callable[[Request], Response]


class Desk(NamedTuple):
    name: str
    roles: frozenset[Role]  # who may use it
    shared: bool = False  # whether they see each other's operations and records
    demo: bool = False
    offers: Sequence[object] = ()  # objects with @tool, @resource and @prompt methods
    lifecycles: Sequence[Lifecycle] = ()
    rules: Sequence[Rule] = ()  # the defaults
    settings: Sequence[Setting] = ()
    routes: Sequence[Route | OpenRoute] = ()
    notices: Callable[[Caller], Iterable[Notice]] = lambda caller: ()
    timers: Sequence[Callable[[], None]] = ()  # run each second on one thread, so each is quick
    closers: Sequence[Callable[[], None]] = ()
