"""Two ways to reach the simulated vendors: over loopback, or by a plain call with no socket."""

import threading
from collections.abc import Mapping
from urllib.parse import urlsplit

from payments.simulated import apis
from payments.simulated.ledger import Ledger, Silence
from wire.fetch import Fetched, NoReply, NotSent
from wire.messages import HttpError, Request, Response
from wire.serve import Server

SILENCE_SECONDS = 60


class Loopback:
    def __init__(self, ledger: Ledger) -> None:
        self._routes, self._woken = apis.routes(ledger), threading.Event()
        self._server = Server("127.0.0.1", 0)
        self._server.handle = self._handle
        self._server.start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self.wake()
        self._server.stop()

    def _handle(self, request: Request) -> Response:
        try:
            return self._routes(request)
        except Silence:
            self._woken.wait(SILENCE_SECONDS)
            return Response(504)


class Direct:
    """A `fetch` for tests, in which a lost reply takes no time."""

    def __init__(self, ledger: Ledger) -> None:
        self._routes = apis.routes(ledger)
        self.down: set[str] = set()  # vendors that take no connection

    def __call__(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, seconds: float
    ) -> Fetched:
        parts, named = urlsplit(url), {name.lower(): value for name, value in headers.items()}
        if parts.path.split("/")[1] in self.down:
            raise NotSent("the connection was refused")
        try:
            response = self._routes(Request(method, parts.path, parts.query, named, body or b""))
        except HttpError as error:
            response = error.response
        except Silence:
            raise NoReply("the reply was lost") from None
        return Fetched(response.status, {}, response.body)
