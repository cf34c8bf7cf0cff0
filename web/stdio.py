"""`--stdio`: the owner's agent, on stdin and stdout.

It goes through the data folder's running server. If there is none, or that one stops, it starts its
own, so the console is there for the person to answer decisions.
"""

import contextlib
import http.client
import signal
import sys
import threading

from gate.desk import Config
from gate.people import credential_id
from protocol.catalog import ToolError
from protocol.stdio import Relay
from web import local
from wire.fetch import NotSent

SILENT_SECONDS_MAX = 300


def serve(config: Config, port: int | None, serving: local.Serving) -> int:
    if port is None and not config.sections.get("server", {}).keys() & {"port", "public_url"}:
        port = 0
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    output = sys.stdout.buffer
    with (
        contextlib.suppress(KeyboardInterrupt),
        contextlib.redirect_stdout(sys.stderr),
        contextlib.ExitStack() as stack,
    ):
        Relay(Upstream(config, port, serving, stack).connect, "/mcp", output).run(sys.stdin.buffer)
    return 0


class Upstream:
    def __init__(
        self, config: Config, port: int | None, serving: local.Serving, stack: contextlib.ExitStack
    ) -> None:
        self._config, self._port, self._serving, self._stack = config, port, serving, stack
        self._lock = threading.Lock()
        self._token = self._attach()  # the first is kept: it is in the log, and sessions name it
        stack.callback(self._give_back, self._token)

    def connect(self) -> tuple[http.client.HTTPConnection, str]:
        with self._lock:
            try:
                return local.reach_server(self._config.data, SILENT_SECONDS_MAX)[0], self._token
            except NotSent:
                self._give_back(self._attach())
                self._stack.callback(self._give_back, self._token)
                return local.reach_server(self._config.data, SILENT_SECONDS_MAX)[0], self._token

    def _attach(self) -> str:
        attached = local.attached(self._config, self._port, self._serving, {"command": "stdio"})
        token, data = self._stack.enter_context(attached), self._config.data
        print(
            f"Remit's console is at {local.server_url(data)}. For a sign-in link, run: "
            f'python server.py signin --data "{data}"',
            file=sys.stderr,
        )
        return token

    def _give_back(self, token: str) -> None:
        with contextlib.suppress(OSError, ValueError, ToolError):
            local.ask_server(self._config.data, {"command": "revoke", "name": credential_id(token)})
