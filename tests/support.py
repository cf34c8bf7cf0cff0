"""A whole Remit on loopback, with a clock that the test moves."""

import contextlib
import json
import tempfile
import unittest
from pathlib import Path

import server
from gate.desk import Config
from web import local
from wire.fetch import fetch
from wire.serve import Server

ROOT = Path(__file__).parent.parent


class Clock:
    def __init__(self, now=1_798_884_000):  # 2027-01-02 10:00 UTC
        self.now = now

    def __call__(self):
        return self.now


@contextlib.contextmanager
def listening(handle=None):
    with Server("127.0.0.1", 0) as listener:
        listener.handle, listener.url = handle, f"http://127.0.0.1:{listener.server_port}"
        listener.start()
        try:
            yield listener
        finally:
            listener.stop()


class FolderCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.data = self.folder / "data"
        self.clock = Clock()


class ServerCase(FolderCase):
    """`start` serves; calling it again restarts on the same folder."""

    def setUp(self):
        super().setUp()
        self.running = self.enterContext(contextlib.ExitStack())

    def start(self, sections=None, books=(), environment=None):
        self.running.close()
        sections = {"limits": {"requests_per_minute": 0}, **(sections or {})}
        config = Config(sections, environment or {}, self.folder, books, self.data)
        self.gate, self.site = self.running.enter_context(server.serving(config, 0, self.clock))
        self.url = self.site.local_url

    def token(self, name, role, person=None):
        errand = {"command": "token", "name": name, "role": role, "person": person}
        return local.perform(self.gate, errand)

    def rpc(self, token, method, params=None):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        return json.loads(
            fetch("POST", f"{self.url}/mcp", headers, json.dumps(message).encode()).body
        )

    def result(self, token, tool, /, **arguments):
        return self.rpc(token, "tools/call", {"name": tool, "arguments": arguments})["result"]

    def call(self, token, tool, /, **arguments):
        """The structured result of a call that must succeed."""
        result = self.result(token, tool, **arguments)
        self.assertFalse(result.get("isError"), result["content"][0]["text"])
        return result["structuredContent"]

    def error(self, token, tool, /, **arguments):
        """The message of a call that must fail."""
        result = self.result(token, tool, **arguments)
        self.assertTrue(result.get("isError"), result)
        return result["content"][0]["text"]
