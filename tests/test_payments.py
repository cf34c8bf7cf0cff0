"""Asking, confirming, routing, reconciling and telling."""

import csv
import hmac
import json
from unittest import mock

from gate.desk import Config
from payments import desk, reconciler
from payments.payment import MOVES
from payments.telling import SENTENCES, STEPS
from protocol.schema import Invalid
from storage import Unwritable
from tests.payments_support import (
    ACCOUNT,
    AGENT,
    BOLA,
    KEYS,
    METER,
    OWNER,
    PHONE,
    PaymentsCase,
    await_sent,
)
from tests.support import ServerCase
from wire.fetch import fetch
from wire.messages import HttpError, Request

TRANSFER = {"recipient": ACCOUNT, "capability": "transfer", "bank": "First Bank"}
LIGHT = {"recipient": METER, "capability": "bill", "biller": "IKEDC"}


class Asking(PaymentsCase):
    def test_each_capability_reaches_its_vendor_with_the_confirmed_amount(self):
        self.pay(1000, capability="data")
        self.pay(None, capability="data", plan="5 gig")
        self.pay(2000, **LIGHT)
        self.pay(19_000, "7012345678", "bill", biller="dstv")
        self.pay(None, "7012345679", "bill", biller="DStv", plan="compact")
        self.pay("2k5", **TRANSFER)
        self.assertEqual(
            [(entry.service, entry.kobo // 100) for entry in self.ledger.delivered()],
            [
                ("mtn-data mtn-data-1000", 1000),
                ("mtn-data mtn-data-3500", 3500),
                ("ikeja-electric prepaid", 2000),
                ("dstv", 19_000),
                ("dstv dstv-19000", 19_000),
                ("011", 2500),
            ],
        )

    def test_a_refused_request_reaches_no_vendor(self):
        for details in ({}, TRANSFER, LIGHT, {"capability": "data"}):
            self.assertEqual(self.ask(50_001, **details)["rules"], ["payments.each"])
        self.assertEqual(self.requests, [])

    def test_a_bad_request_names_what_to_ask_and_holds_nothing(self):
        for missing, details in (
            ("recipient", {"recipient": "0803123456"}),
            ("recipient", {"recipient": "mum"}),
            ("recipient", TRANSFER | {"recipient": "1234560000"}),
            ("recipient", LIGHT | {"recipient": "45012340000"}),
            ("network", {"recipient": "09141234567"}),
            ("network", {"network": "vodafone"}),
            ("amount", {"amount": 10}),
            ("amount", {"amount": None}),
            ("amount", {"capability": "data", "amount": 777}),
            ("amount", {"capability": "data", "plan": "1GB"}),
            ("amount", {"capability": "bill", "biller": "gotv"}),
            ("plan", {"capability": "data", "amount": None}),
            ("bank", TRANSFER | {"bank": None}),
            ("biller", LIGHT | {"biller": None}),
        ):
            arguments = {"capability": "airtime", "recipient": PHONE, "amount": 500} | details
            with self.subTest(details):
                error = self.error("execute_transaction", **arguments)
                self.assertEqual(error.fields["missing"], missing)
        self.assertEqual((self.call("list_transactions")["payments"], self.paid()), ([], []))

    def test_the_person_sees_the_whole_number_the_name_and_the_fee(self):
        payment = self.ask(20_000, **TRANSFER, memo="Rent for Chidi")
        rows = dict(self.call("list_waiting", OWNER)["decisions"][0]["rows"])
        self.assertEqual((rows["Account"], rows["Fee"]), (ACCOUNT, "₦75.00"))
        self.assertEqual((rows["Total"], self.used()), ("₦20,075.00", "20000.00"))
        self.confirm(payment)
        for secret in (ACCOUNT, rows["Name"], "Chidi"):
            self.assertNotIn(secret, (self.data / "audit.jsonl").read_text())
            self.assertNotIn(secret, json.dumps([payment, self.told(payment, AGENT)]))
        self.assertIn("Only a person", str(self.error("get_transaction_status", reveal=True)))

    def test_a_name_that_cannot_be_had_is_a_warning(self):
        self.network.down.add("paystack")
        warnings = self.ask(**TRANSFER | {"recipient": "0000014578"})["warnings"]
        self.assertEqual([("confirmed" in warnings[0]), ("check digit" in warnings[1])], [True] * 2)

    @mock.patch("payments.teller.PATIENCE_SECONDS", 0)
    def test_a_name_that_comes_late_is_added_or_stops_the_payment(self):
        self.queued = []
        good, bad = self.ask(**TRANSFER), self.ask(**TRANSFER | {"recipient": "1234560000"})
        self.assertNotIn("name", good)
        for work in self.queued:
            work()
        self.assertEqual((self.told(good)["warnings"], self.status(bad)), ([], "failed"))
        self.assertIn("does not know that number", self.told(bad)["summary"])

    def test_a_plan_whose_price_has_changed_is_not_bought(self):
        payment = self.ask(1000, capability="data")
        dearer = [("mtn-data-1000", "1GB", 1500)]
        with mock.patch("payments.simulated.apis._plans", return_value=dearer):
            self.assertEqual((self.confirm(payment)["status"], self.paid()), ("failed", []))

    def test_a_repeated_plan_is_known_even_when_the_limit_is_used_up(self):
        self.call("update_settings", limits={"payments.day": 1000})
        first = self.ask(1000, capability="data")
        self.open()
        self.assertEqual(self.ask(1000, capability="data")["id"], first["id"])

    def test_repeat_of_pays_again_but_never_past_an_unknown(self):
        first = self.pay()
        self.faults["vtpass"] = "lose_paid"
        second = self.pay(repeat_of=first["id"])
        for change in ({"repeat_of": second["id"]}, {"memo": "again"}, {"network": "glo"}):
            self.assertEqual(self.ask(**change)["status"], "refused")
        self.assertEqual(len(self.ledger.entries), 2)

    def test_cancelling_and_expiry_free_the_hold(self):
        self.ask()
        self.assertEqual(self.call("cancel_transaction")["status"], "declined")
        payment = self.ask(700)
        self.clock.now += 900
        self.assertEqual((self.told(payment)["status"], self.used()), ("expired", "0.00"))
        self.assertIn(
            "cannot be cancelled", str(self.error("cancel_transaction", id=self.pay()["id"]))
        )

    def test_rules_can_limit_by_recipient_and_capability(self):
        deny = {"kind": "payment", "verdict": "deny"}
        rules = [
            deny | {"id": "each-recipient", "over": 800, "per": ["counterparty"], "hours": 24},
            deny | {"id": "no-transfers", "when": {"capability": ["transfer"]}},
        ]
        self.call("update_settings", rules=rules)
        self.ask()
        self.assertEqual(self.ask(400, "2348031234567", network="glo")["rules"], ["each-recipient"])
        self.assertEqual(self.ask(400, "08031234568")["status"], "pending")
        self.assertEqual(self.ask(**TRANSFER)["rules"], ["no-transfers"])

    def test_one_recipient_is_limited_or_blocked_by_its_counterparty(self):
        saved = self.call("save_recipient", name="Landlord", **TRANSFER)["recipients"][0]
        rule = {"id": "landlord", "kind": "payment", "verdict": "deny"}
        rule["when"] = {"counterparty": [saved["counterparty"]]}
        self.call("update_settings", rules=[rule | {"over": 3000, "per": [], "hours": 720}])
        asked = [self.ask(amount, **TRANSFER)["status"] for amount in (2000, 1500)]
        self.assertEqual(asked, ["pending", "refused"])
        self.call("update_settings", OWNER, rules=[rule])
        self.assertEqual(self.ask(100, **TRANSFER)["rules"], ["landlord"])
        self.assertEqual(self.ask(4000)["status"], "pending")

    def test_one_person_sees_nothing_of_another(self):
        self.call("save_recipient", name="Mum", capability="airtime", recipient=PHONE)
        payment = self.ask()
        self.error("get_transaction_status", BOLA, id=payment["id"])
        self.error("cancel_transaction", BOLA, id=payment["id"])
        for tool, field in (
            ("list_transactions", "payments"),
            ("list_recipients", "recipients"),
            ("payment_statement", "rows"),
        ):
            self.assertEqual(self.call(tool, BOLA)[field], [])
        used = [limit.get("used") for limit in self.call("get_spending", BOLA)["limits"]]
        self.assertEqual(used, [None, "0.00"])

    def test_a_saved_recipient_is_changed_only_by_a_person(self):
        mum = {"name": "Mum", "capability": "airtime"}
        self.call("save_recipient", **mum, recipient=PHONE, network="glo")
        self.assertEqual(self.ask(500, "my  MUM")["id"], self.ask(network="glo")["id"])
        self.error("save_recipient", **mum, recipient="08059999999")
        self.error("forget_recipient", name="mum")
        self.error("execute_transaction", **TRANSFER | {"recipient": "mum"}, amount=500)
        self.assertNotIn("Mum", (self.data / "audit.jsonl").read_text())
        self.assertEqual(self.call("forget_recipient", OWNER, name="mum")["recipients"], [])

    def test_a_meter_token_is_stored_privately_before_success(self):
        payment = self.ask(2000, **LIGHT)
        with mock.patch.object(self.gate.items, "put", side_effect=Unwritable("full")):
            self.assertEqual(self.confirm(payment)["status"], "unknown")
        self.wait(3)
        self.open()
        token = self.told(payment)["meter_token"]
        self.assertRegex(token, r"^\d{20}$")
        self.assertNotIn(token, (self.data / "audit.jsonl").read_text())
        self.assertNotIn(token, json.dumps(self.told(payment, AGENT)))

    def test_erasing_leaves_the_totals_and_no_number(self):
        payment = self.ask(2000, **LIGHT)
        self.error("erase_transaction", OWNER, id=payment["id"])
        self.confirm(payment)
        self.error("erase_transaction", id=payment["id"])
        self.assertNotIn("meter_token", self.call("erase_transaction", OWNER, id=payment["id"]))
        self.wait(60)
        self.assertEqual((self.status(payment), self.used()), ("succeeded", "2000.00"))
        kept = b"".join(path.read_bytes() for path in self.data.rglob("*.jsonl"))
        kept += b"".join(path.read_bytes() for path in (self.data / "private").iterdir())
        self.assertNotIn(METER.encode(), kept)

    @mock.patch("payments.teller.PATIENCE_SECONDS", 0)
    def test_a_slow_price_list_holds_up_nothing(self):
        self.queued = []
        data = {"capability": "data", "recipient": PHONE, "amount": 1000}
        self.assertIn("on its way", str(self.error("execute_transaction", **data)))
        self.queued.pop()()
        self.clock.now += 3600
        self.assertEqual((self.ask(**data)["status"], len(self.queued)), ("pending", 1))


class Routing(PaymentsCase):
    def test_the_next_vendor_is_tried_when_the_first_took_nothing(self):
        self.network.down.add("vtpass")
        told = self.pay(preference="use VTpass only")
        self.assertEqual(self.paid(), [("reloadly", PHONE, 50_000)])
        events = [step["event"] for step in told["timeline"]]
        self.assertEqual(events[2:], ["attempted", "turned_down", "attempted", "delivered"])

    def test_when_every_vendor_refuses_the_hold_is_freed(self):
        self.faults = {"vtpass": "refuse", "reloadly": "fail"}
        self.assertEqual((self.pay()["status"], self.used(), self.paid()), ("failed", "0.00", []))

    def test_a_failing_vendor_rests_and_returns(self):
        self.faults["vtpass"] = "refuse"
        told = [self.pay(amount) for amount in (100, 200, 300, 400)][-1]
        self.assertIn("as vtpass has been failing", told["timeline"][2]["words"])
        self.faults.clear()
        self.clock.now += 60
        self.assertEqual(self.pay()["vendor"], "vtpass")

    def test_priority_and_bounds_choose_the_vendor(self):
        self.open(vtpass={}, reloadly={"priority": -1, "bounds": {"airtime": [100, 1000]}})
        self.assertEqual([self.pay(n)["vendor"] for n in (500, 2000)], ["reloadly", "vtpass"])

    def test_a_live_vendor_never_fails_over_to_a_sandbox(self):
        self.open(reloadly={"sandbox": True}, vtpass={}, paystack={"sandbox": True})
        self.network.down.add("vtpass")
        self.assertEqual((self.pay()["status"], self.paid()), ("failed", []))
        self.assertTrue(self.pay(**TRANSFER)["summary"].startswith("Demo only, nothing real"))
        self.assertEqual(self.used(), "0.00")
        self.assertEqual(self.call("payment_statement")["rows"][0]["calls"], 1)

    def test_nothing_from_a_sandbox_touches_real_payments(self):
        self.open(vtpass={"sandbox": True})
        saved = self.call("save_recipient", name="Mum", capability="airtime", recipient=PHONE)
        self.assertTrue(saved["summary"].startswith("Demo only, nothing real happened"))
        self.faults["vtpass"] = "drop"
        self.assertEqual(self.pay(500, "mum")["status"], "unknown")
        self.open()
        self.assertEqual(self.call("list_recipients")["recipients"], [])
        self.error("execute_transaction", capability="airtime", recipient="mum", amount=500)
        self.assertEqual(self.call("list_waiting")["notices"], [])
        self.assertEqual(self.ask()["status"], "pending")

    def test_the_reference_is_on_disk_first_and_dated_in_lagos_when_sent(self):
        self.clock.now += 12 * 3600 + 55 * 60
        payment, seen = self.ask(), []
        self.ledger.fault = lambda *_: seen.append((self.data / "audit.jsonl").read_text()) or ""
        self.clock.now += 600
        reference = self.confirm(payment)["reference"]
        self.assertTrue(reference.startswith("202701030005") and reference in seen[0])


class Reconciling(PaymentsCase):
    def webhook(self, vendor, body, **headers):
        request = Request("POST", "", "", headers, json.dumps(body).encode(), {"vendor": vendor})
        return self.desk.routes[1].handle(request)

    def test_a_lost_payment_that_failed_is_released_and_not_rerouted(self):
        self.faults["vtpass"] = "lose_failed"
        payment = self.pay()
        self.wait(8)
        self.assertEqual((self.status(payment), self.used(), self.paid()), ("failed", "0.00", []))

    def test_lookups_back_off_across_restarts(self):
        self.faults["vtpass"] = "drop"
        self.pay()
        self.wait(3600, step=5)
        self.assertLess(self.requests.count("/vtpass/requery"), 20)
        self.open()
        self.requests.clear()
        self.wait(1500, step=5)
        self.assertEqual(self.requests, ["/vtpass/requery"])

    def test_asking_for_the_status_does_not_flood_the_vendor(self):
        payment = self.pay()
        for _ in range(300):
            self.told(payment)
            self.wait(2)
        self.assertIn(self.requests.count("/vtpass/requery"), range(10, 40))

    def test_an_unknown_goes_before_a_queue_of_settled_payments(self):
        for amount in range(100, 120):
            self.pay(amount)
        self.wait(1)
        self.faults["vtpass"], self.clock.now = "lose_paid", self.clock.now + 3600
        unknown, self.queued = self.pay(), []
        self.wait(60, step=60)
        self.assertEqual(len(self.queued), reconciler.LOOKUPS_AT_ONCE_MAX)
        for lookup in self.queued:
            lookup()
        self.assertEqual(self.status(unknown), "succeeded")

    def test_a_clock_that_is_set_back_makes_no_lookup_later(self):
        self.faults["vtpass"] = "drop"
        self.pay()
        self.wait(600, step=600)
        self.clock.now -= 5000
        self.requests.clear()
        self.wait(302)
        self.assertIn("/vtpass/requery", self.requests)

    def test_a_log_that_cannot_be_read_for_a_moment_loses_no_lookup(self):
        self.faults["vtpass"] = "reverse"
        payment = self.pay()
        self.open()
        for seconds in (60, 3600):  # while it is discovered, and once it is due
            failing = mock.patch.object(self.gate.log.state, "_remembered", {})
            with failing, mock.patch.object(self.gate.log._lines, "line", side_effect=OSError):
                self.assertRaises(OSError, self.wait, seconds, step=seconds)
            self.assertEqual(self.status(payment), "succeeded")
            self.wait(1)
        self.assertEqual(self.status(payment), "reversed")

    def test_not_found_counts_only_when_repeated_after_the_grace(self):
        self.faults["vtpass"] = "drop"
        payment = self.pay()
        self.wait(reconciler.GRACE_SECONDS + 1200, step=600)
        self.assertEqual(self.status(payment), "unknown")
        self.wait(2 * 3600, step=600)
        self.assertIn("taken as not paid", self.told(payment)["summary"])

    def test_not_found_never_counts_once_the_vendor_has_admitted_to_it(self):
        self.faults["vtpass"] = "slow"
        payment = self.pay()
        with mock.patch.object(self.ledger, "find", return_value=[]):
            self.wait(86_400, step=3600)
        self.assertEqual(self.status(payment), "unknown")

    def test_a_vendor_that_was_replaced_is_not_asked(self):
        self.faults["vtpass"] = "lose_paid"
        payment = self.pay()
        self.open(vtpass={"sandbox": True})
        self.wait(5)
        self.assertEqual(
            (self.told(payment)["needs_person"], self.requests), (True, ["/vtpass/pay"])
        )

    def test_a_person_settles_an_unknown_and_the_vendor_can_still_correct_it(self):
        self.faults["vtpass"] = "lose_paid"
        settle = {"id": self.pay()["id"], "outcome": "failed", "note": f"{PHONE} got nothing"}
        self.assertIn("Only a person", str(self.error("settle_transaction", **settle)))
        told = self.call("settle_transaction", OWNER, **settle)
        self.assertEqual(
            told["timeline"][-1]["words"], "Marked as not paid by owner: ***4567 got nothing"
        )
        self.assertEqual(self.used(), "0.00")
        self.wait(60)
        self.assertEqual((self.status(settle), self.used()), ("succeeded", "500.00"))
        self.error("settle_transaction", OWNER, **settle)

    def test_a_reversal_releases_the_amount_and_tells_the_person(self):
        self.faults = {"vtpass": "reverse", "paystack": "reverse"}
        payments = [self.pay(), self.pay(**TRANSFER)]
        self.open()
        self.wait(20)
        self.assertEqual(([*map(self.status, payments)], self.used()), (["reversed"] * 2, "0.00"))
        self.assertIn("was reversed", self.call("list_waiting")["summary"])

    def test_a_webhook_only_causes_a_lookup(self):
        payment = self.pay()
        self.wait(5 * 86_400, step=86_400)
        self.requests.clear()
        lie = {"data": {"code": "040", "requestId": payment["reference"]}}
        for body in (lie, lie, {"type": "variations-update"}, "202701021100r1x000000000000"):
            self.assertEqual(json.loads(self.webhook("vtpass", body).body), {"response": "success"})
        self.wait(5)
        self.assertEqual((self.status(payment), self.requests), ("succeeded", ["/vtpass/requery"]))

    def test_a_signed_webhook_needs_its_signature(self):
        body = {"event": "transfer.success"}
        signature = hmac.new(b"made-up-key", json.dumps(body).encode(), "sha512").hexdigest()
        self.assertEqual(
            self.webhook("paystack", body, **{"x-paystack-signature": signature})[0], 200
        )
        for vendor in ("paystack", "reloadly", "nobody"):
            with self.assertRaises(HttpError):
                self.webhook(vendor, body, **{"x-paystack-signature": "é"})


class Reading(PaymentsCase):
    def test_every_status_and_move_has_words(self):
        self.assertLessEqual(set(MOVES.values()), set(SENTENCES))
        self.assertLessEqual({event for _, event in MOVES}, set(STEPS))

    def test_capabilities_and_plans_are_found_by_words(self):
        def find(query):
            found = self.call("find_transaction_capabilities", query=query)
            return [each["capability"] for each in found["capabilities"]], len(found["plans"])

        self.assertEqual(find(None), (["airtime", "data", "bill", "transfer"], 0))
        self.assertEqual(find("MTN data"), (["data"], 3))
        self.assertEqual(find("what does DStv cost?"), (["bill"], 3))
        self.assertEqual(find("glo"), (["airtime", "data"], 0))

    def test_history_pages(self):
        ids = [self.ask(amount)["id"] for amount in (100, 200, 300)]
        first = self.call("list_transactions", limit=2)
        rest = self.call("list_transactions", cursor=first["cursor"])
        self.assertEqual([each["id"] for each in first["payments"] + rest["payments"]], ids[::-1])
        self.assertNotIn("cursor", rest)

    def test_the_statement_totals_each_credential(self):
        agent = self.gate.people.authenticate(
            self.gate.people.issue(OWNER, "=1+1", "owner", "agent")
        )
        self.pay(1000, **TRANSFER, by=agent)
        self.ask(300, by=agent)
        self.ask(90_000, by=agent)
        self.confirm(self.ask(by=BOLA), BOLA)
        bola, own = csv.DictReader(self.call("payment_statement", OWNER)["csv"].splitlines())
        columns = ("name", "calls", "refused", "paid", "fees", "held")
        self.assertEqual(
            [own[c] for c in columns], ["'=1+1", "3", "1", "1000.00", "10.00", "300.00"]
        )
        self.assertEqual(bola["paid"], "500.00")
        self.assertEqual(self.call("payment_statement", period="2026")["rows"], [])


class Starting(ServerCase):
    def test_bad_settings_are_reported_at_the_start(self):
        for words, vendor, keys in (
            ("VTPASS_SECRET_KEY", {}, KEYS | {"VTPASS_SECRET_KEY": ""}),
            ("SPARE_API_KEY", {"keys": "SPARE"}, KEYS),
            ("https://", {"url": "http://vtpass.example/api"}, KEYS),
            ("is live", {"sandbox": True, "url": "https://WWW.vtpass.com./api"}, KEYS),
            ("is live", {"kind": "paystack", "sandbox": True}, KEYS),
            (
                "is live",
                {"kind": "paystack", "sandbox": True, "url": "http://localhost"},
                {"PAYSTACK_SECRET_KEY": "sk_live_1"},
            ),
            ("has no transfer", {"bounds": {"transfer": [1, 2]}}, KEYS),
        ):
            sections = {"payments": {"vendors": {"main": {"kind": "vtpass"} | vendor}}}
            with self.subTest(words), self.assertRaisesRegex(Invalid, words):
                desk.open_desk(mock.Mock(), Config(sections, keys), False)

    def test_the_demo_plays_its_scenes_through_the_real_adapters(self):
        self.start()
        person = self.token("owner", "owner")
        refused = self.call(person, "try_payment_scene", scene="refused")
        self.assertEqual((refused["status"], refused["demo"]), ("refused", True))
        id = self.call(person, "try_payment_scene", scene="vendor_down")["id"]
        self.call(person, "answer_decision", id=id, answer="accept")
        await_sent(self.gate, id)
        told = self.call(person, "get_transaction_status")
        self.assertEqual((told["status"], told["vendor"]), ("succeeded", "simulated Reloadly"))
        self.assertTrue(told["summary"].startswith("Demo only, nothing real happened"))
        self.call(person, "draft_task", request="Call Streamly Plus and cancel my subscription")
        signed = {"Authorization": f"Bearer {person}"}
        statement = fetch("GET", f"{self.url}/payments/statement.csv", signed).body
        (row,) = csv.DictReader(statement.decode().splitlines())
        columns = ("mode", "calls", "paid", "phone_errands")
        self.assertEqual([row[name] for name in columns], ["demo", "2", "500.00", "1"])
