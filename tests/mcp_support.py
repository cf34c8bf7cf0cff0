"""Raw MCP over HTTP in either era, and a person's browser, for tests of the protocol and OAuth."""

import http.client
import json
from urllib.parse import urlsplit

from protocol import headers as repeated
from protocol.exchange import CAPABILITIES, MODERN, VERSION
from tests.support import ServerCase
from web import signin
from web.site import cookie_for
from wire.fetch import fetch

BOTH = {"Accept": "application/json, text/event-stream"}
URL, FORM = {"elicitation": {"url": {}}}, {"elicitation": {}}
TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
ACCRUAL = {"amount": "12000", "account": "Freight", "vendor": "Test Haulage"}
PROPOSE = {"name": "accrual_propose", "arguments": ACCRUAL}


def request(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}


def modern(method, params=None, capabilities=None, **meta):
    """A modern request and its headers."""
    meta = {VERSION: MODERN, CAPABILITIES: capabilities or {}, **meta}
    params = {**(params or {}), "_meta": meta}
    return request(method, params), repeated.repeating(MODERN, method, params)


def browser(gate, site, person="owner"):
    key = signin.new_browser(gate, person)
    return {"Cookie": f"{site.cookie_name}={cookie_for(key)}", "Remit-Key": key}


class McpCase(ServerCase):
    SECTIONS = None

    def setUp(self):
        super().setUp()
        self.start(self.SECTIONS)
        self.agent, self.owner = self.token("helper", "agent"), self.token("owner", "owner")

    def headers(self, headers):
        return {"Authorization": f"Bearer {self.agent}", **BOTH, **(headers or {})}

    def post(self, message, headers=None, method="POST"):
        body = message if isinstance(message, bytes | None) else json.dumps(message).encode()
        return fetch(method, f"{self.url}/mcp", self.headers(headers), body)

    def answer(self, message, headers=None):
        """The status, and the error's code or else the result."""
        reply = self.post(message, headers)
        body = json.loads(reply.body)
        return reply.status, body["error"]["code"] if "error" in body else body["result"]

    def ask(self, *arguments, **meta):
        return self.answer(*modern(*arguments, **meta))[1]

    def session(self, version="2025-11-25", capabilities=None):
        params = {"protocolVersion": version, "capabilities": capabilities or {}}
        id = self.post(request("initialize", params)).headers["mcp-session-id"]
        return {"Mcp-Session-Id": id}

    def stream(self, message, headers=None):
        """The messages of an SSE reply, as they come."""
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=10)
        self.addCleanup(connection.close)
        body = message and json.dumps(message).encode()
        connection.request("POST" if message else "GET", "/mcp", body, self.headers(headers))
        reply = self.enterContext(connection.getresponse())
        self.assertEqual(reply.getheader("Content-Type"), "text/event-stream")
        self.assertIsNone(reply.getheader("Content-Length"))
        return (json.loads(line[5:]) for line in reply if line.startswith(b"data:"))

    def approve(self, id):
        cfo = self.token("cleo", "cfo")
        return self.call(cfo, "answer_decision", id=id, answer="accept")
