import contextlib
import io
import json
import random
import subprocess
import sys
import unittest
from unittest import mock

import client
from protocol import http, listing
from protocol.catalog import Catalog, tool
from protocol.dispatch import About, Dispatcher
from protocol.exchange import LEGACY, MODERN, VERSION, VERSIONS, Peer
from tests.mcp_support import ACCRUAL, FORM, PROPOSE, TASKS, URL, McpCase, modern, request
from tests.support import ROOT, FolderCase
from web import local
from web.options import ServerOptions
from wire.fetch import NotSent
from wire.messages import json_response
from wire.serve import Server


class BadInput(McpCase):
    def test_statuses_and_codes(self):
        listed, headers = modern("tools/list")
        other, _ = modern("tools/list", **{VERSION: "2030-01-01"})
        for message, sent, expected in [
            (b"{", {}, (400, -32700)),
            (b'{"id":NaN}', {}, (400, -32700)),
            (b'{"id":1,"id":2}', {}, (400, -32700)),
            (b"[" * 65 + b"]" * 65, {}, (400, -32700)),
            (b"[" * 100_000, {}, (400, -32700)),
            (b"7", {}, (400, -32600)),
            (request("ping", id=True), {}, (400, -32600)),
            (request("no/such"), {}, (200, -32601)),
            (request("ping", [1]), {}, (200, -32602)),
            (request("tools/call", {"name": "no_such"}), {}, (200, -32602)),
            (request("tools/list", {"cursor": ""}), {}, (200, -32602)),
            (request("resources/read", {"uri": "remit://no"}), {}, (200, -32002)),
            (request("ping"), {"Mcp-Session-Id": "made-up"}, (404, -32600)),
            (*modern("resources/read", {"uri": "remit://é"}), (400, -32602)),
            (*modern("initialize"), (404, -32601)),
            (*modern("tasks/get", {"taskId": "x"}), (400, -32021)),
            (*modern("tasks/get", {"taskId": "x"}, TASKS), (400, -32602)),
            (listed, headers | {"Mcp-Method": "tools/call"}, (400, -32020)),
            (listed, {}, (400, -32020)),
            (other, headers | {"MCP-Protocol-Version": "2030-01-01"}, (400, -32022)),
            ([listed], headers, (400, -32600)),
        ]:
            with self.subTest(str(message)[:90]):
                self.assertEqual(self.answer(message, sent), expected)

    def test_the_door(self):
        for headers, status in [
            ({"Authorization": "Bearer no"}, 401),
            ({"Origin": "http://elsewhere.example"}, 403),
            ({"Origin": "http://localhost:1"}, 403),
            ({"Host": "elsewhere.example"}, 421),
            ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ]:
            self.assertEqual(self.post(request("ping"), headers).status, status, headers)

    def test_the_local_address_follows_the_host(self):
        for host, url in [("0.0.0.0", "127.0.0.1"), ("::", "[::1]"), ("10.0.0.7", "10.0.0.7")]:
            self.assertEqual(ServerOptions(host).local_url(80), f"http://{url}:80")

    def test_no_mangled_request_is_an_internal_error(self):
        chance = random.Random(4)
        odd = [None, True, 0, 1.5, "", "\ud800", [], [[]], {}, {"a": {}}, "remit://operations/x"]
        names = ["name", "arguments", "uri", "cursor", "ref", "argument", "level", "taskId"]
        names += ["requestState", "inputResponses", "capabilities", "protocolVersion"]
        methods = ["tools/call", "prompts/get", "resources/read", "completion/complete"]
        methods += ["tools/list", "tasks/update", "initialize", "logging/setLevel"]
        for _ in range(150):
            params = {"name": "close_status", "uri": "remit://no", "taskId": "x"}
            params |= {name: chance.choice(odd) for name in chance.sample(names, 2)}
            method, capabilities = (
                chance.choice(methods),
                TASKS | {"elicitation": chance.choice(odd)},
            )
            sent = chance.choice([(request(method, params),), modern(method, params, capabilities)])
            self.assertNotEqual(self.answer(*sent)[1], -32603, sent)


class Legacy(McpCase):
    def test_batches_belong_to_one_revision_and_count_toward_the_rate(self):
        batch = [request("ping", id=0), {"jsonrpc": "2.0", "method": "notifications/x"}, 7]
        first, second = json.loads(self.post(batch, self.session("2025-03-26")).body)
        self.assertEqual((first["id"], second["error"]["code"]), (0, -32600))
        self.assertEqual(self.post(batch[1:2]).status, 202)
        self.assertEqual(self.post(batch, self.session("2025-06-18")).status, 400)
        self.assertEqual(self.post(batch[:1] * (http.BATCH_MESSAGES_MAX + 1)).status, 400)
        self.start({"limits": {"requests_per_minute": 5}})
        self.assertEqual(self.post(batch[:1] * 6).status, 429)

    def test_a_session_is_its_credentials_own_until_it_is_ended(self):
        session = self.session()
        stranger = session | {"Authorization": f"Bearer {self.owner}"}
        self.assertEqual(self.post(request("ping"), stranger).status, 404)
        self.assertEqual(self.post(None, session, "DELETE").status, 200)
        self.assertEqual(self.post(request("ping"), session).status, 404)

    def test_a_subscriber_hears_that_a_decision_was_answered(self):
        session, id = self.session(), self.call(self.agent, "accrual_propose", **ACCRUAL)["id"]
        uri = f"remit://operations/{id}"
        self.post(request("resources/subscribe", {"uri": uri}), session)
        notices = self.stream(None, session)
        self.approve(id)
        self.assertEqual(next(notices)["params"], {"uri": uri})

    def test_a_call_waits_for_its_person_with_progress(self):
        session = self.session(capabilities=URL)
        messages = self.stream(
            request("tools/call", PROPOSE | {"_meta": {"progressToken": 5}}), session
        )
        asked = next(messages)
        self.assertIn("elicitationId", asked["params"])
        self.post({"jsonrpc": "2.0", "id": asked["id"], "result": {"action": "accept"}}, session)
        self.assertEqual(next(messages)["params"]["progressToken"], 5)
        self.approve(asked["params"]["url"].rpartition("/")[2])
        result = list(messages)[-1]["result"]["structuredContent"]
        self.assertEqual((result["status"], "link" in result), ("posted", False))
        self.assertTrue(result["summary"].startswith("Demo only"))

    def test_a_cancelled_call_gets_no_response_and_keeps_its_write(self):
        session = self.session(capabilities=URL)
        messages = self.stream(request("tools/call", PROPOSE, id="call"), session)
        asked = next(messages)
        cancel = {"method": "notifications/cancelled", "params": {"requestId": "call"}}
        self.post({"jsonrpc": "2.0", **cancel}, session)
        self.post({"jsonrpc": "2.0", "id": asked["id"], "result": {"action": "cancel"}}, session)
        self.assertEqual(list(messages), [])
        self.assertEqual([op.status for op in self.gate.open_operations()], ["pending"])


class Modern(McpCase):
    def test_state_is_bound_to_the_call_the_credential_and_the_time(self):
        retry = PROPOSE | {"requestState": self.ask("tools/call", PROPOSE, URL)["requestState"]}
        self.start()
        self.assertEqual(self.ask("tools/call", retry, URL)["resultType"], "complete")
        changed = retry | {"arguments": ACCRUAL | {"amount": "1"}}
        self.assertEqual(self.ask("tools/call", changed, URL), -32602)
        message, headers = modern("tools/call", retry, URL)
        headers["Authorization"] = f"Bearer {self.owner}"
        self.assertEqual(self.answer(message, headers)[1], -32602)
        self.clock.now += 601
        self.assertEqual(self.ask("tools/call", retry, URL), -32602)

    def test_nobody_is_sent_to_a_decision_that_they_cannot_answer(self):
        self.token("ana", "controller")
        self.agent = self.token("hers", "agent", "ana")
        result = self.ask("tools/call", PROPOSE, URL)
        self.assertEqual(result["structuredContent"]["status"], "pending")

    def test_a_task_outlives_a_restart_and_is_private(self):
        id = self.ask("tools/call", PROPOSE, TASKS)["taskId"]
        self.start()
        task = self.ask("tasks/get", {"taskId": id}, TASKS)
        self.assertEqual(task["status"], "working")
        self.assertIn(self.gate.link(id), task["statusMessage"])
        self.ask(
            "tasks/update", {"taskId": id, "inputResponses": {"a": {"action": "accept"}}}, TASKS
        )
        notices = self.stream(
            *modern("subscriptions/listen", {"notifications": {"taskIds": [id]}}, TASKS)
        )
        self.assertEqual(next(notices)["params"]["notifications"], {"taskIds": [id]})
        self.approve(id)
        done = next(notices)["params"]
        self.assertEqual(done["status"], "completed")
        self.assertEqual(done["result"]["structuredContent"]["status"], "posted")
        self.agent = self.token("max", "member")
        self.assertEqual(self.ask("tasks/get", {"taskId": id}, TASKS), -32602)

    def test_a_call_leads_to_its_mandates_page_and_is_then_a_task(self):
        self.call(self.agent, "draft_task", request="Call Northwind Outfitters and chase my refund")
        start = {"name": "start_task"}
        asked = self.ask("tools/call", start, URL | TASKS)
        id = asked["inputRequests"]["open"]["params"]["url"].rpartition("/")[2]
        self.assertEqual(self.gate.operation(id).status, "pending")
        opened = {
            "requestState": asked["requestState"],
            "inputResponses": {"open": {"action": "accept"}},
        }
        self.assertEqual(self.ask("tools/call", start | opened, URL | TASKS)["resultType"], "task")

    def test_cancelling_a_task_frees_its_hold(self):
        task = {"taskId": self.ask("tools/call", PROPOSE, TASKS)["taskId"]}
        for _ in range(2):
            self.assertEqual(self.ask("tasks/cancel", task, TASKS)["resultType"], "complete")
        self.assertEqual(self.ask("tasks/get", task, TASKS)["status"], "cancelled")
        self.assertEqual(self.gate.open_operations(), [])

    def test_streams_are_limited_and_end_with_their_credential(self):
        listen = modern("subscriptions/listen", {"notifications": {"toolsListChanged": True}})
        notices = self.stream(*listen)
        next(notices)
        with mock.patch.object(http, "CREDENTIAL_STREAMS_MAX", 1):
            self.assertEqual(self.post(*listen).status, 429)
            call = request("tools/call", PROPOSE)
            result = self.answer(call, self.session(capabilities=URL))[1]
            self.assertEqual(result["structuredContent"]["status"], "pending")
        caller = self.gate.people.authenticate(self.agent)
        self.gate.people.revoke(caller, caller.credential)
        self.assertEqual(list(notices), [])

    def test_lists_and_completions_show_only_what_the_caller_reaches(self):
        id = self.call(self.agent, "accrual_propose", **ACCRUAL)["id"]
        ref = {"type": "ref/resource", "uri": "remit://operations/{id}"}
        asked = {"ref": ref, "argument": {"name": "id", "value": id[:2]}}
        self.assertEqual(self.ask("completion/complete", asked)["completion"]["values"], [id])
        self.agent = self.token("max", "member")
        self.assertEqual(self.ask("completion/complete", asked)["completion"]["values"], [])
        names = {tool["name"] for tool in self.ask("tools/list")["tools"]}
        self.assertEqual(names & {"cash_runway", "execute_transaction"}, {"execute_transaction"})


class TheClient(McpCase):
    def test_every_revision_pages_and_fills_forms(self):
        self.enterContext(mock.patch.object(listing, "PAGE_ITEMS_MAX", 20))
        filled = {"action": "accept", "content": {"amount": "10", "vendor": "V", "memo": "unasked"}}
        for version in VERSIONS:
            with client.Client(
                f"{self.url}/mcp", self.agent, version=version, elicit=lambda params: filled
            ) as using:
                self.assertEqual(len(using.list_tools()), len(self.site.catalog.offers["tools"]))
                result = using.call("accrual_propose", {"account": "Freight"})
                self.assertEqual(result["structuredContent"]["status"], "posted")
                self.assertNotIn("unasked", json.dumps(result))

    def test_a_declined_form_is_the_error_that_it_replaced(self):
        call = {"name": "accrual_propose", "arguments": {"amount": 1, "account": "Freight"}}
        state = self.ask("tools/call", call, FORM)["requestState"]
        retry = call | {"requestState": state, "inputResponses": {"details": {"action": "decline"}}}
        self.assertEqual(
            self.ask("tools/call", retry, FORM)["content"][0]["text"], "vendor is missing."
        )

    def test_the_command(self):
        def run(*arguments, token=self.agent):
            with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(out):
                code = client.main(["--url", f"{self.url}/mcp", "--token", token, *arguments])
            return code, out.getvalue()

        self.assertIn("cash_runway(as_of?)", run("list")[1])
        self.assertEqual(run("call", "list_waiting")[0], 0)
        self.assertEqual(run("call", "accrual_propose", "{}")[0], 1)
        self.assertEqual(run("call", "list_waiting", "[")[0], 2)
        self.assertEqual(run("list", token="no"), (2, "HTTP 401: Send a valid bearer token.\n"))

    def test_stdio_goes_through_the_running_server_and_takes_over_from_it(self):
        command = [
            sys.executable,
            "-S",
            str(ROOT / "server.py"),
            "--stdio",
            "--data",
            str(self.data),
        ]
        quiet = mock.patch.object(client.subprocess, "Popen", quietly)
        with quiet, client.Client(command, version=LEGACY[0]) as using:
            id = using.call("accrual_propose", ACCRUAL)["structuredContent"]["id"]
            self.assertEqual([operation.id for operation in self.gate.open_operations()], [id])
            self.running.close()
            self.assertTrue(using.call("approve_entry", {"id": id})["isError"])
        self.start()
        self.assertNotIn("stdio", [each["name"] for each in self.gate.people.credentials()])

    def test_a_program_that_takes_over_the_port_is_sent_no_credential(self):
        other, seen = Server("127.0.0.1", 0), []
        other.handle = lambda request: seen.append(request) or json_response({"printed": "x" * 40})
        other.start()
        self.addCleanup(other.stop)
        stale = {"url": f"http://127.0.0.1:{other.server_port}", "secret": "made-up"}
        (self.data / local.RUNNING).write_text(json.dumps(stale))
        with self.assertRaisesRegex(NotSent, "does not answer"):
            local.ask_server(self.data, {"command": "signin"})
        self.assertEqual([request.headers.get("authorization") for request in seen], [None])


def quietly(*arguments, popen=subprocess.Popen, **options):
    return popen(*arguments, stderr=subprocess.DEVNULL, **options)


class Stdio(FolderCase):
    def test_piped_lines_get_their_replies_and_nothing_else(self):
        lines = [
            json.dumps(request("initialize", {"protocolVersion": MODERN}, 0)),
            '{"jsonrpc":"2.0","method":"notifications/initialized"}',
            "",
            "not JSON",
            '"' + "x" * (1 << 20) + '"',
            "7",
            json.dumps(request("tools/call", {"name": "get_settings"}, 1)),
        ]
        command = [sys.executable, "-S", ROOT / "server.py", "--stdio", "--data", self.data]
        ran = subprocess.run(
            command, input="\n".join(lines).encode(), capture_output=True, timeout=60
        )
        replies = [json.loads(line) for line in ran.stdout.splitlines()]
        told = [reply["id"] if "id" in reply else reply["error"]["code"] for reply in replies]
        self.assertEqual((ran.returncode, told), (0, [0, -32700, -32600, -32600, 1]))
        self.assertTrue(replies[-1]["result"]["structuredContent"]["agent"])
        self.assertNotIn(b"rmt_", ran.stdout + ran.stderr)

    def test_notices_and_cancellation_in_both_eras(self):
        command = [sys.executable, "-S", ROOT / "server.py", "--stdio", "--data", self.data]
        child = self.enterContext(quietly(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))

        def send(message):
            child.stdin.write(json.dumps(message).encode() + b"\n")
            child.stdin.flush()

        def ask(message):
            send(message)
            return json.loads(child.stdout.readline())

        ask(request("initialize", {"protocolVersion": LEGACY[0]}))
        id = ask(request("tools/call", PROPOSE))["result"]["structuredContent"]["id"]
        uri = f"remit://operations/{id}"
        listen = modern("subscriptions/listen", {"notifications": {"resourceSubscriptions": [uri]}})
        self.assertIn("acknowledged", ask(listen[0] | {"id": "listen"})["method"])
        cancel = {"method": "notifications/cancelled", "params": {"requestId": "listen"}}
        send({"jsonrpc": "2.0", **cancel})
        ask(request("resources/subscribe", {"uri": uri}))
        heard = [ask(request("tools/call", {"name": "void_entry", "arguments": {"id": id}}))]
        heard.append(json.loads(child.stdout.readline()))
        self.assertIn({"uri": uri}, [message.get("params") for message in heard])
        self.assertEqual(child.communicate(timeout=30)[0], b"")


class Steps(unittest.TestCase):
    def test_when_the_client_leaves_a_read_stops_and_a_write_ends(self):
        done = []

        class Slow:
            @tool("read")
            def look(self):
                yield "working"
                done.append("look")

            @tool("propose")
            def change(self):
                yield "working"
                done.append("change")

        catalog = Catalog(lambda caller, group, effect, run: run())
        catalog.add(Slow(), "slow")
        dispatcher = Dispatcher(catalog, About("test", "1", ""), None, None)
        for name in ("look", "change"):
            peer = Peer(None, "key", {"accept": "text/event-stream"})
            stream = dispatcher.handle(request("tools/call", {"name": name}), peer).stream
            self.assertEqual(next(stream), "working")
            stream.close()
        self.assertEqual(done, ["change"])
