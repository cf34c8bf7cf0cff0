"""The door: every HTTP request passes the Host and Origin checks, then shows its credential."""

from functools import partial
from urllib.parse import urlsplit

from gate.callers import Caller
from gate.desk import Config, OpenRoute, Route
from gate.road import Gate
from gate.tools import guard
from protocol.catalog import Catalog, ToolError
from web.options import Limits
from web.rate import Rate
from wire.messages import HttpError, Request, Response
from wire.routes import Routes

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


class Site:
    def __init__(self, gate: Gate, config: Config, limits: Limits, port: int) -> None:
        self.gate, self.config = gate, config
        self.local_url = f"http://127.0.0.1:{port}"
        self.routes = Routes()
        self.catalog = Catalog(partial(guard, gate))
        self.uploads: dict[str, int] = {}  # paths that take a larger body, and its limit in bytes
        # A browser sends a cookie to every port of a host, so each server names its own.
        self.cookie_name = f"remit_{gate.log.record(1)[0].hash[:8]}"
        self._rate = Rate(limits.requests_per_minute)
        local = [f"{name}:{port}" for name in LOOPBACK_NAMES]
        self._hosts = {*local, *LOOPBACK_NAMES, urlsplit(gate.url).netloc.lower()}
        self._origins = {*(f"http://{host}" for host in local), gate.url.lower()}

    def __call__(self, request: Request) -> Response:
        if request.headers.get("host", "").lower() not in self._hosts:
            raise HttpError(421, "Remit does not answer to that Host. Set server.public_url.")
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in self._origins:
            raise HttpError(403, "Requests from that Origin are not allowed.")
        self.gate.log.catch_up()
        return self.routes(request)

    def add(self, desk: str, route: Route | OpenRoute) -> None:
        if isinstance(route, OpenRoute):
            return self.routes.add(route.method, route.path, route.handle)

        def guarded(request: Request) -> Response:
            caller = self.caller(request)
            try:
                self.gate.admit(caller, desk, route.effect)
            except ToolError as error:
                raise HttpError(403, str(error)) from None
            try:
                handle = partial(route.handle, request, caller)
                return guard(self.gate, caller, desk, route.effect, handle)
            except ToolError as error:
                raise HttpError(400, str(error)) from None

        self.routes.add(route.method, route.path, guarded)
        if route.body_bytes_max:
            self.uploads[route.path] = route.body_bytes_max

    def upload_bytes_max(self, request: Request) -> int | None:
        """A large body is read only from someone who has shown a credential."""
        if request.path in self.uploads:
            self.caller(request)
        return self.uploads.get(request.path)

    def caller(self, request: Request) -> Caller:
        signed = "authorization" in request.headers
        return self.bearer(request) if signed else self.signed_in(request)

    def bearer(self, request: Request) -> Caller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        caller = scheme.lower() == "bearer" and self.gate.people.authenticate(token.strip())
        if not caller:
            raise HttpError(401, "Send a valid bearer token.", (("WWW-Authenticate", "Bearer"),))
        self._rate.spend(caller.credential)
        return caller

    def signed_in(self, request: Request) -> Caller:
        caller = self.gate.people.authenticate(self.cookie(request), "cookie")
        if not caller:
            raise HttpError(401, "Sign in first.")
        # Browsers name the Origin of every such request, and `__call__` has checked it.
        if request.method not in ("GET", "HEAD") and "origin" not in request.headers:
            raise HttpError(403, "A signed-in request must name its Origin.")
        self._rate.spend(caller.credential)
        return caller

    def cookie(self, request: Request) -> str:
        pairs = (
            pair.strip().partition("=") for pair in request.headers.get("cookie", "").split(";")
        )
        return next((value for name, _, value in pairs if name == self.cookie_name), "")
