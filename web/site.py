"""The door: every HTTP request passes the Host and Origin checks, then shows its credential."""

import hashlib
from functools import lru_cache, partial
from urllib.parse import urlencode, urlsplit

from gate.callers import Caller
from gate.desk import Config, OpenRoute, Route
from gate.road import Gate
from gate.tools import catalog_of, guard
from protocol.catalog import ToolError
from web.options import Limits, ServerOptions
from web.rate import Rate
from wire.messages import HttpError, Request, Response
from wire.routes import Routes

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
KEY_HEADER = "remit-key"
CREDENTIAL_HEADERS = ("authorization", KEY_HEADER)


class Site:
    def __init__(self, gate: Gate, config: Config, limits: Limits, port: int) -> None:
        self.gate, self.config = gate, config
        self.options = ServerOptions.of(config)
        self.local_url = self.options.local_url(port)
        self.routes = Routes()
        self.catalog = catalog_of(gate)
        self.uploads: dict[str, int] = {}  # paths that take a larger body, and its limit in bytes
        # Several servers on one host each name their own.
        self.cookie_name = f"remit_{gate.log.record(1)[0].hash[:8]}"
        self.rate = Rate(limits.requests_per_minute)
        loopback = (f"http://{name}:{port}" for name in LOOPBACK_NAMES)
        self.origins = {*loopback, self.local_url.lower(), gate.url.lower()}
        self._names = {_without_port(urlsplit(origin).netloc) for origin in self.origins}
        for desk in gate.desks.values():
            for route in desk.routes:
                self._add(desk.name, route)

    def __call__(self, request: Request) -> Response:
        host = request.headers.get("host", "").lower()
        name = _without_port(host)  # a container or a tunnel may publish any port
        if name not in self._names:
            raise HttpError(421, "Remit does not answer to that Host. Set server.public_url.")
        origin = request.headers.get("origin")
        own = origin is None or (name in LOOPBACK_NAMES and origin.lower() == f"http://{host}")
        if not own and str(origin).lower() not in self.origins:
            raise HttpError(403, "Requests from that Origin are not allowed.")
        self.gate.log.catch_up()
        return self.routes(request)

    def _add(self, desk: str, route: Route | OpenRoute) -> None:
        if isinstance(route, OpenRoute):
            return self.routes.add(route.method, route.path, route.handle)

        def guarded(request: Request) -> Response:
            if route.method == "GET" and request.headers.keys().isdisjoint(CREDENTIAL_HEADERS):
                self._leave_to_the_console(request)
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
        caller = self.gate.people.authenticate(bearer_token(request))
        if not caller:
            raise HttpError(401, "Send a valid bearer token.", (("WWW-Authenticate", "Bearer"),))
        self.rate.spend(caller.credential)
        return caller

    def signed_in(self, request: Request, counted: bool = True) -> Caller:
        caller = self.visitor(request)
        if not (caller and self.proves(request.headers.get(KEY_HEADER, ""), request)):
            raise HttpError(401, "Sign in first.")
        if counted:
            self.rate.spend(caller.credential)
        return caller

    def visitor(self, request: Request) -> Caller | None:
        """Whose cookie this is. That is enough to be sent a page, and not to read or to act."""
        return self.gate.people.authenticate(self.cookie(request), "cookie")

    def proves(self, key: str, request: Request) -> bool:
        """A browser sends its cookie to every port of a host, so any other server there may have
        it. The key is kept where only this site's own pages can read it."""
        return cookie_for(key) == self.cookie(request)

    def cookie(self, request: Request) -> str:
        pairs = (
            pair.strip().partition("=") for pair in request.headers.get("cookie", "").split(";")
        )
        return next((value for name, _, value in pairs if name == self.cookie_name), "")

    def _leave_to_the_console(self, request: Request) -> None:
        """A link that a browser opens comes with no key. The console's script adds it."""
        if "text/html" in request.headers.get("accept", "") or self.visitor(request):
            wanted = urlencode({"download": f"{request.path}?{request.query}"})
            raise HttpError(303, "Open this in the console.", (("Location", f"/?{wanted}"),))


def cookie_for(key: str) -> str:
    """A sign-in's cookie is the hash of its key, so it checks the key and cannot give it away."""
    return f"rmt_{hashlib.sha256(key.encode()).hexdigest()}"


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


@lru_cache(maxsize=16)
def _without_port(host: str) -> str:
    name, _, port = host.rpartition(":")
    return name if port.isascii() and port.isdecimal() else host
