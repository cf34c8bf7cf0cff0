"""One request, and what is known of the client that sent it.

There are two eras. In the modern one, each request carries its own version and capabilities. In
the legacy one, `initialize` agrees on them and a session remembers. Past this file, few care which.
"""

from collections.abc import Generator, Mapping
from typing import Any, NamedTuple, TypeAlias

from protocol import headers
from protocol.messages import (
    INVALID_PARAMS,
    MISSING_CAPABILITY,
    UNSUPPORTED_VERSION,
    Json,
    ProtocolError,
    notification,
)
from protocol.sessions import Session

MODERN = "2026-07-28"
LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26")
VERSIONS = (MODERN, *LEGACY)
META = "io.modelcontextprotocol/"
VERSION, CAPABILITIES = META + "protocolVersion", META + "clientCapabilities"
LOG_LEVEL = META + "logLevel"
LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")


class Questions(NamedTuple):
    """Returned instead of a result. The call is made again, with the answers and this state."""

    requests: Mapping[str, Json]
    state: Any = None


# What a method gives: a result's encoded members; or questions; or a stream, which yields messages
# to send first ("" while it has none) and returns one of the three.
Outcome: TypeAlias = "str | Questions | Stream"
Stream: TypeAlias = Generator[str, None, Outcome]


class Peer(NamedTuple):
    """What the transport knows of a request."""

    caller: Any
    credential: str
    headers: Mapping[str, str]  # names in lower case
    session: Session | None = None


class Exchange:
    version = LEGACY[-1]  # a request that names none is from before the header existed
    modern = False
    capabilities: Mapping[str, Any] = {}
    log_level: str | None = None
    answers: Mapping[str, Json] = {}  # to the last round's questions
    state: Any = None
    result_type = "complete"
    result_meta = ""  # encoded members for the result's `_meta`
    cancelled = False

    def __init__(self, id: str | int, method: str, params: Json, peer: Peer) -> None:
        self.id, self.method, self.params, self.peer = id, method, params, peer
        self.caller, self.meta = peer.caller, params.get("_meta") or {}

    def identify(self) -> None:
        """Settle the era, and check what it demands in the order that the spec's errors need."""
        if type(self.meta) is not dict:
            raise ProtocolError(INVALID_PARAMS, "_meta must be an object.")
        named, session = self.peer.headers.get("mcp-protocol-version"), self.peer.session
        if VERSION in self.meta or (named is not None and named not in LEGACY):
            self._identify_modern()
        elif session:
            self.version, self.capabilities = session.version, session.capabilities
            self.log_level = session.log_level
        elif named:
            self.version = named

    def _identify_modern(self) -> None:
        self.modern, self.version = True, MODERN
        version, capabilities = self.meta.get(VERSION), self.meta.get(CAPABILITIES)
        if type(version) is not str or type(capabilities) is not dict:
            needs = f"params._meta needs {VERSION} and {CAPABILITIES}"
            raise ProtocolError(INVALID_PARAMS, f"{needs}, except in {', '.join(LEGACY)}.")
        headers.check(self.peer.headers, version, self.method, self.params)
        if version != MODERN:
            supported = {"supported": VERSIONS, "requested": version}
            words = f"Only {MODERN} goes in _meta; the older revisions start with initialize."
            raise ProtocolError(UNSUPPORTED_VERSION, words, supported)
        self.capabilities = capabilities
        if LOG_LEVEL in self.meta:
            self.log_level = self.level(self.meta[LOG_LEVEL])

    @property
    def streams(self) -> bool:
        """Whether the client takes other messages before the reply."""
        return "text/event-stream" in self.peer.headers.get("accept", "")

    def declares(self, *path: str) -> bool:
        """Whether the client has a capability, such as `("elicitation", "url")`."""
        found: Any = self.capabilities if self.modern or self.streams else None
        for name in path:
            if path == ("elicitation", "form") and name == "form" and found == {}:
                return True  # from before there were modes
            found = found.get(name) if type(found) is dict else None
        return found is not None

    def require(self, *path: str) -> None:
        if not self.declares(*path):
            needed: Json = {}
            for name in reversed(path):
                needed = {name: needed}
            words = f"That needs the client capability {'.'.join(path)}."
            code = MISSING_CAPABILITY if self.modern else INVALID_PARAMS
            raise ProtocolError(code, words, {"requiredCapabilities": needed})

    def text(self, name: str) -> str:
        if type(value := self.params.get(name)) is not str:
            raise ProtocolError(INVALID_PARAMS, f"params.{name} must be text.")
        return value

    def mapping(self, name: str) -> Json:
        value = self.params.get(name)
        if value is not None and type(value) is not dict:
            raise ProtocolError(INVALID_PARAMS, f"params.{name} must be an object.")
        return value or {}

    def level(self, name: object) -> str:
        if name not in LEVELS:
            raise ProtocolError(INVALID_PARAMS, f"The log levels are {', '.join(LEVELS)}.")
        return str(name)

    @property
    def wants_progress(self) -> bool:
        return self.streams and type(self.meta.get("progressToken")) in (str, int)

    def progress(self, done: float, total: float, message: str = "") -> str:
        """A message to yield, which is empty if the client did not ask. `done` always rises."""
        if not self.wants_progress:
            return ""
        params = {"progressToken": self.meta["progressToken"], "progress": done, "total": total}
        return notification("notifications/progress", params | {"message": message})

    def log(self, level: str, message: str) -> str:
        if self.log_level is None or LEVELS.index(level) < LEVELS.index(self.log_level):
            return ""
        return notification("notifications/message", {"level": level, "data": message})
