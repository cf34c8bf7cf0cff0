"""Ways in which real clients have broken against other servers. Schema rules cover every tool."""

import http.client
import json
import re
from concurrent.futures import ThreadPoolExecutor

from protocol.exchange import LEGACY, MODERN
from tests.mcp_support import ACCRUAL, FORM, PROPOSE, URL, McpCase, modern, request

LISTS = ("tools/list", "resources/list", "resources/templates/list", "prompts/list")
OPTIONAL_ARGUMENTS_MAX = 24  # of a strict request to Bedrock
TYPES = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int}
TYPES["null"] = type(None)


def walk(value):
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from walk(item)


def misfits(value, schema, name):
    """Where a value departs from a schema, in the keywords that Remit's schemas use."""
    named = schema.get("type", "any")
    kinds = tuple(TYPES.get(each, object) for each in ([named] if type(named) is str else named))
    if not isinstance(value, kinds):
        yield f"{name} is not of type {schema['type']}"
    elif value not in schema.get("enum", [value]):
        yield f"{name} is not among {schema['enum']}"
    elif isinstance(value, list):
        for item in value:
            yield from misfits(item, schema.get("items", {}), name)
    elif isinstance(value, dict):
        yield from (f"{name} lacks {k}" for k in schema.get("required", ()) if k not in value)
        for key, item in value.items():
            inner = schema.get("properties", {}).get(key, schema.get("additionalProperties", {}))
            if inner is False:
                yield f"{name}.{key} is not in the schema"
            elif inner is not True:
                yield from misfits(item, inner, f"{name}.{key}")


class Handshakes(McpCase):
    def test_no_notification_gets_a_reply(self):
        for method in ("notifications/initialized", "no/such", "tools/call"):
            for params in ({}, [1], {"requestId": []}):
                reply = self.post({"jsonrpc": "2.0", "method": method, "params": params})
                self.assertEqual((reply.status, reply.body), (202, b""))

    def test_a_chunked_body_is_read(self):
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"))
        self.addCleanup(connection.close)
        body = json.dumps(request("initialize", {"protocolVersion": LEGACY[0]})).encode()
        connection.request("POST", "/mcp", iter([body[:9], body[9:]]), self.headers({}))
        self.assertEqual(
            json.load(connection.getresponse())["result"]["serverInfo"]["name"], "remit"
        )

    def test_every_modern_result_has_a_type_and_initialize_is_never_modern(self):
        calls = [(method, {}) for method in (*LISTS, "server/discover")]
        calls += [("tools/call", {"name": name}) for name in ("get_settings", "accrual_propose")]
        for method, params in calls:
            self.assertEqual(self.ask(method, params)["resultType"], "complete")
        for asked, agreed in (
            (MODERN, LEGACY[0]),
            ("1999", LEGACY[0]),
            *zip(LEGACY, LEGACY, strict=True),
        ):
            result = self.answer(request("initialize", {"protocolVersion": asked}, "text id"))[1]
            self.assertEqual(result["protocolVersion"], agreed)

    def test_a_modern_header_without_meta_fails_as_modern(self):
        headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/list"}
        self.assertEqual(self.answer(request("tools/list"), headers), (400, -32602))

    def test_get_gives_a_stream_or_405(self):
        self.assertEqual(self.post(None, method="GET").status, 405)
        self.assertEqual(self.post(None, {"Accept": "*/*", **self.session()}, "GET").status, 405)
        self.stream(None, self.session())

    def test_calls_work_without_a_session_and_across_a_restart(self):
        session = self.session()
        self.start()
        for headers in ({}, session):
            self.assertEqual(self.answer(request("ping"), headers), (200, {}))

    def test_no_message_has_a_null_id(self):
        for body in (b"{", b"[]", b'{"jsonrpc":"2.0","id":null,"method":"ping"}'):
            self.assertNotIn("id", json.loads(self.post(body).body))


class EveryTool(McpCase):
    def test_lists_have_no_nulls(self):
        for method in LISTS:
            self.assertNotIn(None, list(walk(self.answer(request(method))[1])), method)

    def test_definitions_suit_every_client(self):
        for tool in self.ask("tools/list")["tools"]:
            with self.subTest(tool["name"]):
                self.assertTrue(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]))
                self.assertTrue(tool["description"])
                for schema in (tool["inputSchema"], tool["outputSchema"]):
                    self.assertEqual(schema["type"], "object")
                    self.assertFalse(schema.keys() & {"anyOf", "allOf"})
                    for node in (node for node in walk(schema) if isinstance(node, dict)):
                        self.assertNotIn("oneOf", node)
                        self.assertTrue(node.get("type") != "array" or "items" in node)
                takes = tool["inputSchema"]
                optional = len(takes["properties"]) - len(takes.get("required", ()))
                self.assertLessEqual(optional, OPTIONAL_ARGUMENTS_MAX)

    def test_each_half_of_a_result_stands_alone_and_fits_the_schema(self):
        tools = {tool["name"]: tool for tool in self.ask("tools/list")["tools"]}
        for name, arguments in [("accrual_propose", ACCRUAL), *((name, {}) for name in tools)]:
            with self.subTest(name):
                result = self.result(self.agent, name, **arguments)
                speech, whole = (block["text"] for block in result["content"])
                self.assertTrue(speech)
                self.assertEqual(json.loads(whole), result["structuredContent"])
                schema = tools[name]["outputSchema"]
                self.assertEqual(list(misfits(result["structuredContent"], schema, name)), [])

    def test_every_card_is_served_and_sets_its_own_height(self):
        for offer in self.site.catalog.offers["tools"].values():
            if card := offer.options["card"]:
                (item,) = self.ask("resources/read", {"uri": f"ui://remit/{card}.html"})["contents"]
                self.assertEqual(item["mimeType"], "text/html;profile=mcp-app")
                self.assertIn("ui/notifications/size-changed", item["text"])
                self.assertIn("documentElement.style.height", item["text"])
        shown = self.result(self.agent, "close_status")["_meta"]["ui"]
        listed = next(t for t in self.ask("tools/list")["tools"] if t["name"] == "close_status")
        self.assertEqual(shown, listed["_meta"]["ui"])


class Writes(McpCase):
    def test_two_identical_writes_at_once_have_one_effect(self):
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(self.ask, ["tools/call"] * 2, [PROPOSE] * 2))
        self.assertEqual(len({result["structuredContent"]["id"] for result in results}), 1)
        self.assertEqual(len(self.gate.open_operations()), 1)

    def test_no_elicitation_reply_approves_and_a_decline_leaves_the_link(self):
        state = self.ask("tools/call", PROPOSE, URL)["requestState"]
        for action in ("accept", "decline", "cancel"):
            answers = {"open": {"action": action, "content": {"approve": True}}}
            retry = PROPOSE | {"requestState": state, "inputResponses": answers}
            result = self.ask("tools/call", retry, URL)["structuredContent"]
            self.assertEqual(result["status"], "pending")
            self.assertEqual(result["link"], self.gate.link(result["id"]))
        message, headers = modern(
            "tools/call", {"name": "answer_decision", "arguments": {"id": result["id"]}}, FORM
        )
        as_person = headers | {"Authorization": f"Bearer {self.owner}"}
        self.assertTrue(self.answer(message, as_person)[1]["isError"])
