"""Running Remit as a service: settings, health, metrics, logs and notifications."""

import json
import logging
import queue

import config
from protocol.schema import Invalid
from tests.support import ServerCase, listening
from wire.fetch import fetch
from wire.messages import Response

ACCRUAL = {"amount": 9000, "account": "Rent", "vendor": "Quayside", "memo": "December"}


class Service(ServerCase):
    def test_a_mistyped_setting_is_refused_with_the_nearest_name(self):
        (self.folder / "remit.toml").write_text("[limts]\n")
        with self.assertRaisesRegex(Invalid, "Did you mean limits"):
            config.read(self.folder / "remit.toml", self.data, (), ())
        for sections, nearest in (
            ({"server": {"prot": 1}}, "port"),
            ({"settings": {"self_aproval": True}}, "self_approval"),
            ({"notify": {"knd": "ntfy"}}, "kind"),
        ):
            with self.subTest(sections), self.assertRaisesRegex(Invalid, f"Did you mean {nearest}"):
                self.start(sections)

    def test_a_webhook_gets_the_link_and_nothing_private(self):
        told = queue.SimpleQueue()
        url = self.enterContext(listening(lambda r: told.put(r.body) or Response(200))).url
        for kind, read in (
            ("ntfy", bytes.decode),
            ("slack", lambda body: json.loads(body)["text"]),
        ):
            self.start({"notify": {"kind": kind}}, environment={"REMIT_NOTIFY_URL": url})
            link = self.call(self.token(kind, "controller"), "accrual_propose", **ACCRUAL)["link"]
            self.assertEqual(read(told.get(timeout=10)), f"A decision is waiting in Remit: {link}")

    def test_health_and_metrics_follow_the_log(self):
        self.start()
        token = self.token("prometheus", "agent")
        self.call(token, "accrual_propose", **ACCRUAL)
        metrics = fetch("GET", f"{self.url}/metrics", {"Authorization": f"Bearer {token}"}).body
        self.assertIn(b'remit_open_operations{kind="accrual",status="pending"} 1\n', metrics)
        self.assertIn(b'remit_requests_total{status="200"} 1\n', metrics)

        def statuses():
            paths = ("/healthz", "/readyz")
            return [fetch("GET", self.url + path, {"Host": "balancer"}).status for path in paths]

        self.assertEqual(statuses(), [200, 200])
        self.gate.log.close()
        self.assertEqual(statuses(), [200, 503])

    def test_a_json_log_line_holds_no_key(self):
        record = logging.makeLogRecord({"msg": "sent\nhunter2hunter2", "levelname": "ERROR"})
        line = config.Formatter(True, {"VTPASS_API_KEY": "hunter2hunter2"}).format(record)
        self.assertEqual((json.loads(line)["message"], "\n" in line), ("sent\n[removed]", False))

    def test_a_preview_decides_the_past_again_and_changes_nothing(self):
        self.start()
        token = self.token("bot", "agent")
        ids = [
            self.call(token, "accrual_propose", **ACCRUAL | {"amount": n})["id"] for n in (60, 70)
        ]
        head = self.gate.log.state.head
        found = self.call(token, "preview_settings", limits={"books.vendor-approval": 100})
        changes = [(each["id"], each["before"], each["after"]) for each in found["differences"]]
        self.assertEqual((changes, self.gate.log.state.head), ([(ids[1], "allow", "ask")], head))
