"""Faults that were reported against other payment systems, judged by the vendors' ledger."""

import contextlib
import errno
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import audit
from client import Client
from gate.desk import Config
from payments import desk
from payments.simulated.ledger import Ledger
from payments.simulated.network import Loopback
from protocol.catalog import ToolError
from storage.logfile import LogFile
from tests.payments_support import AGENT, KEYS, OWNER, PHONE, PaymentsCase, await_sent
from tests.support import ServerCase

ONCE = [("vtpass", PHONE, 50_000)]
AIRTIME = {"capability": "airtime", "recipient": PHONE, "amount": 500}


class Cases(PaymentsCase):
    def fill_disk(self):
        full = OSError(errno.ENOSPC, "No space left on device")
        self.opened.enter_context(mock.patch.object(LogFile, "_write", side_effect=full))
        self.opened.enter_context(mock.patch("storage.logfile.log"))

    def test_nothing_is_sent_when_the_confirmation_cannot_be_recorded(self):
        payment = self.ask()
        self.fill_disk()
        error = self.error("answer_decision", OWNER, id=payment["id"], answer="accept")
        self.assertIn("not recorded", str(error))
        self.assertEqual(self.requests, [])

    def test_nothing_is_sent_when_the_attempt_cannot_be_recorded(self):
        self.queued = []
        payment = self.pay()
        self.fill_disk()
        self.queued.pop()()
        self.queued = None
        self.open()
        self.wait(3)
        self.assertEqual((self.status(payment), self.requests), ("failed", []))

    def test_a_send_whose_answer_cannot_be_recorded_is_unknown_after_a_restart(self):
        self.ledger.fault = lambda vendor, number: self.fill_disk() or ""
        self.queued = []
        payment = self.pay()
        self.queued.pop()()
        self.queued = None
        self.open()
        self.assertEqual(self.ask()["status"], "unknown")
        self.wait(3)
        self.assertEqual((self.status(payment), self.paid()), ("succeeded", ONCE))

    def test_a_code_that_nobody_has_seen_is_unknown(self):
        self.faults["vtpass"] = "nonsense"
        self.assertEqual((self.pay()["status"], self.paid()), ("unknown", ONCE))

    def test_asking_again_after_a_lost_reply_points_to_the_open_payment(self):
        self.faults["vtpass"] = "lose_paid"
        first = self.pay()
        again = self.ask(by=AGENT._replace(credential="key-other"))
        self.assertEqual((again["id"], again["status"]), (first["id"], "unknown"))
        self.assertIn("nothing new happened", again["summary"])
        self.wait(10)
        self.assertEqual(self.paid(), ONCE)

    def test_another_spelling_of_the_phone_is_the_same_purchase(self):
        first = self.pay()
        again = self.ask("500.00", "+234 803 123 4567", network="MTN")
        self.assertEqual((again["id"], again["repeated"], self.paid()), (first["id"], True, ONCE))

    def test_ten_retries_in_parallel_are_one_payment(self):
        def accept(payment):
            with contextlib.suppress(ToolError):
                return self.confirm(payment)

        with ThreadPoolExecutor(10) as pool:
            asked = list(pool.map(lambda _: self.ask(), range(10)))
            accepted = list(filter(None, pool.map(accept, asked)))
        self.assertEqual((len({each["id"] for each in asked}), len(accepted)), (1, 1))
        self.assertEqual(self.paid(), ONCE)

    def test_a_vendor_that_commits_and_hangs_keeps_the_hold(self):
        self.faults["vtpass"] = "lose_paid"
        payment = self.pay()
        self.assertEqual((payment["status"], self.used()), ("unknown", "500.00"))
        self.wait(8)
        self.assertEqual((self.status(payment), self.paid()), ("succeeded", ONCE))
        self.assertFalse([path for path in self.requests if "reloadly" in path])

    def test_thirty_days_without_an_answer_is_still_unknown(self):
        self.faults["vtpass"] = "lose_paid"
        payment = self.pay()
        self.network.down.add("vtpass")
        self.wait(30 * 86_400, step=4 * 3600)
        told = self.told(payment)
        self.assertEqual((told["status"], told["needs_person"]), ("unknown", True))
        self.assertEqual((self.used(), self.paid()), ("500.00", ONCE))
        self.assertEqual(self.call("list_waiting")["notices"][0]["id"], payment["id"])
        self.assertLess(len(told["timeline"]), 8)

    def test_an_approval_cannot_be_invented_or_borrowed(self):
        for invented in ({"approved": True}, {"token": "ok"}, {"vendor": "reloadly"}):
            self.assertIn(
                "not known", str(self.error("execute_transaction", **AIRTIME, **invented))
            )
        one, other = self.ask(), self.ask(600)
        accept = {"id": one["id"], "answer": "accept"}
        self.assertIn("Only a person", str(self.error("answer_decision", **accept)))
        self.error("answer_decision", OWNER, **accept, digest=other["digest"])
        self.assertEqual(self.requests, [])

    def test_an_approval_covers_its_own_terms_once(self):
        small = self.ask()
        self.assertEqual((small["status"], self.paid()), ("pending", []))
        self.confirm(small)
        self.assertEqual(self.ask(5000)["status"], "pending")
        self.error("answer_decision", OWNER, id=small["id"], answer="accept")
        self.assertEqual(self.paid(), ONCE)

    def test_replaying_everything_after_a_restart_pays_once(self):
        first = self.pay()
        self.open()
        self.assertEqual(self.ask()["id"], first["id"])
        self.error("answer_decision", OWNER, id=first["id"], answer="accept")
        self.assertEqual((self.paid(), self.used()), (ONCE, "500.00"))

    def test_small_payments_meet_the_rolling_cap_across_midnight_and_restarts(self):
        self.call("update_settings", limits={"payments.day": 5000})
        self.clock.now += 13 * 3600 + 55 * 60  # five to midnight
        self.pay(4999)
        for turn in range(9):
            self.clock.now += 2 * 3600
            self.assertEqual(self.ask(4999, f"0803123400{turn}")["rules"], ["payments.day"])
        self.open()
        self.assertEqual(self.ask(4999, "08039999999")["status"], "refused")
        self.clock.now += 6 * 3600
        self.assertEqual(
            (self.ask(4999, "08039999999")["status"], len(self.paid())), ("pending", 1)
        )

    def test_a_threshold_asks_from_the_second_small_payment(self):
        rule = {"id": "payments.confirm", "kind": "payment", "verdict": "ask", "over": 5000}
        rules = [
            rule | {"per": ["person"], "hours": 24},
            {"id": "small", "kind": "payment", "verdict": "allow"},
        ]
        self.assertIn("Only a person", str(self.error("update_settings", rules=rules)))
        self.call("update_settings", OWNER, rules=rules)
        asked = [self.ask(4999, f"0803123400{turn}")["status"] for turn in range(10)]
        self.assertEqual((asked[1:], len(self.paid())), (["pending"] * 9, 1))

    def test_a_log_that_was_cut_and_continued_fails_an_earlier_receipt(self):
        receipt, path = self.pay()["receipt"], self.data / "audit.jsonl"
        self.opened.close()
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-3]))
        self.open()
        for amount in (100, 200, 300):
            self.ask(amount)
        lines = path.read_bytes().splitlines(keepends=True)
        self.assertTrue(list(audit.verify(lines)))
        with self.assertRaises(audit.Damaged):
            list(audit.verify(lines, [audit.receipt(receipt)]))


class OverTheNetwork(ServerCase):
    def setUp(self):
        super().setUp()
        self.ledger = Ledger(self.clock)
        self.vendors = self.enterContext(contextlib.closing(Loopback(self.ledger)))
        self.vendor = {"kind": "vtpass", "url": f"{self.vendors.url}/vtpass"}
        self.start({"payments": {"vendors": {"main": self.vendor}}}, environment=KEYS)
        self.addCleanup(self.running.close)
        self.person = self.token("owner", "owner")

    def settled(self, id):
        await_sent(self.gate, id)
        return self.call(self.person, "get_transaction_status", id=id)

    def test_two_clients_racing_for_the_last_of_a_limit_get_one_payment(self):
        self.call(self.person, "update_settings", limits={"payments.day": 1000})
        clients = [
            self.enterContext(Client(f"{self.url}/mcp", self.token(name, "agent")))
            for name in ("one", "two")
        ]

        def ask(turn):
            arguments = AIRTIME | {"amount": 600, "recipient": f"080312340{turn:02}"}
            return clients[turn % 2].call("execute_transaction", arguments)["structuredContent"]

        with ThreadPoolExecutor(20) as pool:
            (admitted,) = [each for each in pool.map(ask, range(20)) if each["status"] != "refused"]
        self.call(self.person, "answer_decision", id=admitted["id"], answer="accept")
        told = self.settled(admitted["id"])
        self.assertEqual((told["status"], told["demo"]), ("succeeded", False))
        self.assertEqual([entry.kobo for entry in self.ledger.entries], [60_000])

    def test_the_check_tries_each_vendor_and_spends_nothing(self):
        kinds = ("vtpass", "reloadly", "paystack")
        vendors = {kind: {"kind": kind, "url": f"{self.vendors.url}/{kind}"} for kind in kinds}
        vendors["lost"] = {"kind": "vtpass", "url": f"{self.vendors.url}/nothing"}
        findings = desk.check(Config({"payments": {"vendors": vendors}}, KEYS))
        self.assertEqual([finding.well for finding in findings], [True, True, True, False])
        self.assertEqual(self.ledger.entries, [])

    def test_a_hung_vendor_delays_no_other_payment(self):
        self.ledger.fault = lambda vendor, number: "lose_paid" if number == PHONE else ""
        ids = []
        for recipient in (PHONE, "08051234567"):
            asked = self.call(
                self.person, "execute_transaction", **AIRTIME | {"recipient": recipient}
            )
            answer = self.call(self.person, "answer_decision", id=asked["id"], answer="accept")
            self.assertEqual(answer["status"], "sending")
            ids.append(asked["id"])
        self.assertEqual(self.settled(ids[1])["status"], "succeeded")
        self.assertEqual(self.gate.operation(ids[0]).status, "sending")
        self.vendors.wake()
        self.assertEqual(self.settled(ids[0])["status"], "unknown")
