import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from functools import partial

import config
import server
from gate import settings_file
from gate.callers import NeedsPerson
from gate.desk import Desk
from gate.settings_tools import SettingsTools
from gate.tools import GateTools
from money import Money
from policy import Commitment, Rule
from protocol.catalog import ToolError
from protocol.schema import Invalid, plain
from tests.support import ROOT, ServerCase
from tests.toy_desk import ANA, ANAS_AGENT, CFO, OWNER, GateCase, person
from wire.fetch import fetch


class Limits(GateCase):
    def test_splitting_gains_nothing(self):
        statuses = [
            self.order(60, memo, vendor=v).status
            for memo, v in zip("ab", ["Acme", "ACME"], strict=True)
        ]
        self.assertEqual(statuses, ["sending", "pending"])
        self.assertEqual(self.order(900).status, "refused")

    def test_racing_gains_nothing(self):
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(lambda n: self.order(30, str(n)), range(20)))
        self.assertEqual(len(self.sent), 3)

    def test_the_window_rolls_but_an_open_operation_never_leaves_it(self):
        self.deliver(self.order(50, "kept"))
        self.order(50, "open")
        self.clock.now += 86_400
        self.assertEqual(self.order(51).status, "pending")
        self.clock.now += 900
        self.assertEqual(self.order(50).status, "sending")

    def test_a_reversal_frees_its_amount(self):
        self.gate.move(self.deliver(self.order(100)).id, "reversed")
        self.assertEqual(self.order(100).status, "sending")

    def test_totals_agree_with_a_fresh_sum_however_the_clock_moves(self):
        chance, kept = random.Random(1), {}
        asking = Commitment("order", Money(0, "USD"), "Acme", {"memo": ""})
        for n in range(150):
            self.clock.now += chance.choice((0, 0, 0, 1, 60_000, -20_000))
            if n % 20 == 0:  # which forgets what is long past
                self.gate.log.snapshot(tail=1)
            if kept and chance.random() < 0.3:
                self.gate.move(kept.pop(chance.choice(list(kept))).id, "reversed")
            else:
                kept[n] = self.deliver(self.order(f"0.{chance.randrange(1, 50):02}", str(n)))
            recent = [op for op in kept.values() if op.kept_at > self.clock.now - 86_400]
            expected = sum(op.commitment.amount.minor for op in recent), len(recent)
            self.assertEqual(self.gate.totals(asking, demo=False)[0][1], expected, n)

    def test_the_demo_never_counts_toward_real_totals(self):
        self.order(100, demo=True)
        self.assertFalse(self.propose(100).repeated)
        self.assertEqual(len(self.sent), 2)

    def test_a_new_rule_counts_the_past(self):
        self.order(60, vendor="A"), self.order(60, vendor="B")
        overall = Rule("toy.all", "order", "deny", over=Decimal(150), per=())
        SettingsTools(self.gate).update_settings(OWNER, rules=[overall])
        self.assertEqual(self.order(31, vendor="C").verdict.rules, ("toy.all",))


class Repeats(GateCase):
    def test_a_repeat_returns_the_first_until_ten_minutes_after_it_succeeds(self):
        first = self.order(10, "rent")
        self.clock.now += 5000
        self.assertEqual(self.propose(10, "RENT", by=ANA), (first, True))
        self.deliver(first)
        self.clock.now += 599
        self.assertTrue(self.propose(10, "rent").repeated)
        self.clock.now += 1
        self.assertFalse(self.propose(10, "rent").repeated)

    def test_repeat_of_does_it_again_once(self):
        first = self.deliver(self.order(10))
        second = self.order(10, repeat_of=first.id)
        self.assertEqual(self.propose(10, repeat_of=first.id), (second, True))
        self.assertEqual([sent.id for sent in self.sent], [first.id, second.id])
        with self.assertRaisesRegex(ToolError, "same terms"):
            self.order(11, repeat_of=first.id)

    def test_undoing_a_repeat_leaves_the_first_as_the_twin(self):
        first = self.deliver(self.order(10))
        self.gate.move(self.deliver(self.order(10, repeat_of=first.id)).id, "reversed")
        self.assertEqual(self.propose(10), (first, True))

    def test_an_attempt_is_unknown_after_a_crash_and_cannot_be_repeated(self):
        first = self.order(10)
        self.open()
        self.assertEqual(self.order(10).status, "unknown")
        self.assertEqual(self.order(10, repeat_of=first.id).status, "refused")
        self.assertEqual(len(self.sent), 1)


class Decisions(GateCase):
    def test_only_the_approver_answers_and_only_once(self):
        id = self.order(1000).id
        with self.assertRaisesRegex(NeedsPerson, f"http://remit/decisions/{id}"):
            self.gate.answer(person("cleo", "cfo", agent=True), id, "accept")
        with self.assertRaisesRegex(ToolError, "waits for the CFO"):
            self.gate.answer(ANA, id, "accept")
        with self.assertRaisesRegex(ToolError, "not the terms"):
            self.gate.answer(CFO, id, "accept", digest="another")
        self.assertEqual(self.gate.answer(CFO, id, "accept").status, "sending")
        with self.assertRaisesRegex(ToolError, "closed"):
            self.gate.answer(CFO, id, "accept")
        self.assertEqual(len(self.sent), 1)

    def test_nobody_approves_their_own_request_outside_the_demo(self):
        real, demo = self.order(200, by=CFO), self.order(200, by=CFO, demo=True)
        with self.assertRaisesRegex(ToolError, "someone else"):
            self.gate.answer(CFO, real.id, "accept")
        self.assertEqual(self.gate.answer(CFO, demo.id, "accept").status, "sending")
        SettingsTools(self.gate).update_settings(OWNER, settings={"self_approval": True})
        self.assertEqual(self.gate.answer(CFO, real.id, "accept").status, "sending")

    def test_silence_is_no_and_frees_the_hold(self):
        id = self.order(1000).id
        self.clock.now += 900
        with self.assertRaisesRegex(ToolError, "expired"):
            self.gate.answer(CFO, id, "accept")
        self.assertEqual(self.order(100).status, "sending")

    def test_policy_is_asked_again_at_the_answer(self):
        id = self.order(500).id
        SettingsTools(self.gate).update_settings(OWNER, limits={"toy.deny": Decimal(499)})
        self.assertEqual(self.gate.answer(CFO, id, "accept").status, "refused")
        self.assertEqual(self.sent, [])

    def test_two_roles_take_two_people(self):
        both = Rule("toy.two", "order", "ask", approvers=("controller", "cfo"))
        SettingsTools(self.gate).update_settings(OWNER, rules=[both])
        id = self.order(1).id
        self.assertEqual(self.gate.answer(OWNER, id, "accept").status, "pending")
        with self.assertRaisesRegex(ToolError, "already"):
            self.gate.answer(OWNER, id, "accept")
        self.open()
        self.assertEqual(self.gate.answer(CFO, id, "accept").status, "sending")

    def test_someone_outside_the_desk_learns_nothing(self):
        id = self.order(500).id
        with self.assertRaisesRegex(ToolError, "nothing with that id"):
            self.gate.answer(person("max", "member"), id, "decline")


class Settings(GateCase):
    def limit(self, caller, id, limit):
        return SettingsTools(self.gate).update_settings(caller, limits={id: Decimal(limit)})[
            "changed"
        ]

    def test_an_agent_only_tightens(self):
        agent = OWNER._replace(agent=True)
        self.assertEqual(self.limit(agent, "toy.ask", 50), ["toy.ask"])
        head = self.gate.log.state.head
        for change in (
            {"limits": {"toy.deny": Decimal(10), "toy.ask": Decimal(51)}},
            {"rules": [Rule("toy.deny", "order", "deny", enabled=False)]},
            {"rules": [Rule("toy.more", "order", "allow")]},
            {"settings": {"self_approval": True}},
        ):
            with self.subTest(change), self.assertRaises(NeedsPerson):
                SettingsTools(self.gate).update_settings(agent, **change)
        self.assertEqual(self.gate.log.state.head, head)

    def test_others_set_limits_for_themselves_alone(self):
        self.assertEqual(self.limit(ANAS_AGENT, "toy.deny", 20), ["toy.deny@ana"])
        self.assertEqual(
            [self.order(21, by=who).status for who in (ANA, CFO)], ["refused", "sending"]
        )
        with self.assertRaises(NeedsPerson):
            self.limit(ANAS_AGENT, "toy.deny", 30)
        self.limit(ANA, "toy.deny", 30)
        with self.assertRaisesRegex(ToolError, "Only the owner"):
            self.limit(ANA, "toy.deny", 1001)
        with self.assertRaisesRegex(Invalid, "No limit is named"):
            self.limit(CFO, "toy.deny@ana", 1)

    def test_a_cap_that_the_owner_sets_on_a_person_is_not_theirs_to_lift(self):
        cap = Rule("ana-cap", "order", "deny", when={"person": ("Ana",)}, over=Decimal(10))
        tools = SettingsTools(self.gate)
        with self.assertRaisesRegex(ToolError, "not your own copy"):
            tools.update_settings(OWNER, rules=[replace(cap, id="toy.deny@ana")])
        tools.update_settings(OWNER, rules=[cap])
        for change in ({"rules": [replace(cap, over=Decimal(11))]}, {"limits": {"ana-cap": 11}}):
            with self.assertRaisesRegex(ToolError, "Only the owner"):
                tools.update_settings(ANA, **change)
        self.assertEqual(self.limit(ANA, "ana-cap", 5), ["ana-cap@ana"])
        self.assertNotIn("ana-cap", str(GateTools(self.gate).audit_trail(CFO)))

    def test_a_rule_that_cannot_work_or_be_logged_whole_is_refused(self):
        rule, head = Rule("new", "order", "deny"), self.gate.log.state.head
        for rules, words in (
            ([replace(rule, over=Decimal(4111111111111111))], "card number"),
            ([replace(rule, when={"meno": ("x",)})], "Did you mean memo"),
            ([replace(rule, when={"counterparty": ("0803 123 4567",)})], "whole number"),
            ([replace(rule, id=str(n)) for n in range(300)], "over 250 rules"),
        ):
            with self.subTest(words), self.assertRaisesRegex((Invalid, ToolError), words):
                SettingsTools(self.gate).update_settings(OWNER._replace(agent=True), rules=rules)
        with self.assertRaisesRegex(Invalid, "not a known time zone"):
            SettingsTools(self.gate).update_settings(OWNER, settings={"zone": "Nowhere/X"})
        self.assertEqual(self.gate.log.state.head, head)

    def test_taking_a_default_rules_id_in_advance_does_not_keep_it_out(self):
        squatter = Rule("later.cap", "order", "deny", when={"memo": ("never",)})
        SettingsTools(self.gate).update_settings(OWNER._replace(agent=True), rules=[squatter])
        default = Rule("later.cap", "gift", "deny", over=Decimal(1))
        self.gate.install(Desk("later", frozenset(), rules=[default]))
        self.assertEqual(self.gate.rules.of_kind("gift"), [default])

    def test_the_latest_change_wins_between_the_file_and_the_console(self):
        def restart(rules):
            self.open()
            settings_file.follow(self.gate, {"rules": rules})
            return self.gate.rules.all()["toy.ask"].over

        self.assertEqual(restart([{"id": "toy.ask", "over": 70}]), 70)
        self.limit(OWNER, "toy.ask", 80)
        self.assertEqual(restart([{"id": "toy.ask", "over": 70}]), 80)
        self.assertEqual(restart([{"id": "toy.ask", "over": "60.50"}]), Decimal("60.5"))
        self.assertEqual(restart([]), 100)
        with self.assertRaisesRegex(Invalid, "Did you mean over"):
            restart([{"id": "toy.ask", "ovre": 1}])
        with self.assertRaisesRegex(Invalid, r"Did you mean toy\.ask"):
            restart([{"id": "toy.aks", "over": 1}])


class AfterTheDemo(ServerCase):
    def test_what_was_loosened_goes_back_and_what_was_tightened_stays(self):
        self.start()
        owner, defaults = self.token("owner", "owner"), dict(self.gate.rules.all())
        change = partial(self.call, owner, "update_settings")
        self.assertIn("demo only", change(limits={"books.vendor-approval": "9000"})["summary"])
        change(limits={"books.account-approval": "9000", "payments.day": "900000"})
        self.assertNotIn("demo", change(limits={"books.account-approval": "10"})["summary"])
        changed = [
            replace(defaults["books.vendor-ceiling"], enabled=False),
            replace(defaults["books.two-people"], enabled=True),
            Rule("anything", "accrual", "allow"),
        ]
        change(rules=plain(changed))
        ledger = (ROOT / "samples" / "ledger.csv").read_bytes()
        headers = {"Authorization": f"Bearer {owner}"}
        with self.assertLogs("remit") as logged:
            fetch("POST", f"{self.url}/books/import?name=ledger.csv", headers, ledger)
        self.assertIn("books.vendor-ceiling was loosened in the demo", str(logged.output))
        newest = [record["event"] for record in self.call(owner, "audit_trail")["records"]]
        self.assertLess(newest.index("books.imported"), newest.index("rule.changed"))
        rules = self.gate.rules.all()
        differing = {id for id in rules if rules[id] != defaults.get(id)}
        self.assertEqual(differing, {"books.account-approval", "books.two-people", "payments.day"})
        self.assertEqual(self.call(owner, "get_settings")["desks"]["books"], "real")
        self.assertNotIn("demo", change(limits={"books.vendor-approval": "9000"})["summary"])
        self.start()
        self.assertEqual(self.gate.rules.all()["books.vendor-approval"].over, 9000)

    def test_a_limit_from_the_file_is_meant_for_real(self):
        self.start()
        self.call(self.token("owner", "owner"), "update_settings", limits={"payments.day": "90000"})
        raised = {"rules": [{"id": "payments.day", "over": 80000}]}
        self.start(raised)
        self.gate.install(self.gate.desks["payments"]._replace(demo=False))
        self.assertEqual(self.gate.rules.all()["payments.day"].over, 80000)


class SettingsFile(ServerCase):
    def test_it_stays_in_force_with_no_file_and_waits_for_a_desk_that_is_off(self):
        lowered = [{"id": "books.vendor-approval", "over": 10}, {"id": "payments.day", "over": 20}]
        self.start({"rules": lowered}, books=[ROOT / "samples" / "ledger.csv"])
        self.running.close()
        with server.serving(config.read(None, self.data, (), ()), 0) as (gate, _):
            self.assertEqual(gate.rules.all()["books.vendor-approval"].over, 10)
        self.start({"rules": lowered, "server": {"demos": True}})
        self.assertEqual(self.gate.rules.all()["payments.day"].over, 20)


class Secrets(GateCase):
    def test_secrets_never_enter_the_log(self):
        token = self.gate.people.issue(OWNER, "laptop", "owner", "agent")
        secrets = [token, "hunter2hunter2", "4111 1111 1111 1111", "378282246310005", "918273"]
        memo = f"{token} hunter2hunter2 4111 1111 1111 1111 12 29, 378282246310005 OTP is 918273"
        self.order(1, f"{memo} invoice 2026120001", vendor=memo, detail={"notes": [memo]})
        logged = (self.data / "audit.jsonl").read_text()
        self.assertEqual([secret for secret in secrets if secret in logged], [])
        self.assertIn("invoice 2026120001", logged)

    def test_a_revoked_credential_takes_its_derived_tokens_with_it(self):
        people = self.gate.people
        cookie = people.issue(OWNER, "browser", "owner", "person", use="cookie")
        derived = people.derive(cookie, agent=True)
        self.assertIsNone(people.authenticate(cookie))
        self.assertTrue(people.authenticate(derived).agent)
        people.revoke(OWNER, people.authenticate(derived).credential)
        self.assertIsNone(people.authenticate(derived))
