"""One engine, three uses: accrual tiers, payment limits and a call mandate."""

import random
import unittest
from dataclasses import replace
from decimal import Decimal

from gate.strictness import loosens, only_tightens
from money import Money
from policy import STRICTNESS, Commitment, Rule, Total, decide

TIERS = [
    Rule("post", "accrual", "allow"),
    Rule("vendor", "accrual", "ask", over=Decimal(5000), per=("counterparty",), approvers=("cfo",)),
    Rule("ceiling", "accrual", "deny", over=Decimal(50000), per=("counterparty",)),
]
LIMITS = [
    Rule("confirm", "payment", "ask"),
    Rule("each", "payment", "deny", over=Decimal(50000), currency="NGN"),
    Rule("day", "payment", "deny", over=Decimal(100000), currency="NGN", per=("person",), hours=24),
    Rule("no-tv", "payment", "deny", when={"capability": ("TV",)}),
]
MANDATE = [
    Rule("options", "offer", "allow", when={"option": ("refund", "exchange")}),
    Rule("window", "offer", "allow", between={"time": ("14:00", "16:00")}),
    Rule("fees", "offer", "allow", when={"type": ("fee",)}),
    Rule("red-line", "offer", "deny", when={"option": ("store credit",)}),
    Rule("limit", "offer", "deny", when={"currency": ("USD",)}, over=Decimal(25), per=()),
    Rule("foreign", "offer", "ask", unless={"currency": ("USD",)}),
    Rule("recurring", "offer", "ask", when={"recurs": ("monthly", "yearly")}),
]


def verdict(rules, amount, earlier="0", **terms):
    figure, currency = amount.split()
    commitment = Commitment(rules[0].kind, Money.of(figure, currency), "someone", terms, "ana")
    total = Total(Money.of(earlier, currency).minor, 1)
    return decide(commitment, rules, {rule.id: total for rule in rules})


class Tables(unittest.TestCase):
    def check(self, rules, table):
        for amount, earlier, terms, outcome, settled_by in table:
            with self.subTest(amount=amount, earlier=earlier, terms=terms):
                found = verdict(rules, amount, earlier, **terms)
                self.assertEqual((found.outcome, " ".join(found.rules)), (outcome, settled_by))

    def test_accrual_tiers(self):
        table = [
            ("5000.00 USD", "0", {}, "allow", "post"),
            ("5000.01 USD", "0", {}, "ask", "vendor"),
            ("3000 USD", "3000", {}, "ask", "vendor"),
            ("50000.00 USD", "0", {}, "ask", "vendor"),
            ("50000.01 USD", "0", {}, "deny", "ceiling"),
            ("0.01 USD", "50000", {}, "deny", "ceiling"),
            ("5001 JPY", "0", {}, "ask", "vendor"),
            ("-1 USD", "0", {}, "deny", ""),
        ]
        self.check(TIERS, table)

    def test_payment_limits(self):
        table = [
            ("50000 NGN", "50000", {}, "ask", "confirm"),
            ("50000.01 NGN", "0", {}, "deny", "each"),
            ("600 NGN", "99500", {}, "deny", "day"),
            ("60000 NGN", "60000", {}, "deny", "each day"),
            ("500 NGN", "0", {"capability": "tv"}, "deny", "no-tv"),
            ("1 USD", "0", {}, "deny", "each"),
        ]
        self.check(LIMITS, table)

    def test_call_mandate(self):
        table = [
            ("0 USD", "0", {"option": "refund"}, "allow", "options"),
            ("0 USD", "0", {"option": "store credit"}, "deny", "red-line"),
            ("0 USD", "0", {"option": "upgrade"}, "deny", ""),
            ("0 USD", "0", {"time": "16:00"}, "allow", "window"),
            ("0 USD", "0", {"time": "16:01"}, "deny", ""),
            ("25 USD", "0", {"type": "fee"}, "allow", "fees"),
            ("15 USD", "15", {"type": "fee"}, "deny", "limit"),
            ("300 JPY", "0", {"type": "fee"}, "ask", "foreign"),
            ("1 USD", "0", {"type": "fee", "recurs": "monthly"}, "ask", "recurring"),
        ]
        self.check(MANDATE, table)

    def test_a_missing_total_refuses(self):
        found = decide(Commitment("accrual", Money(1, "USD"), "someone", {}), TIERS, {})
        self.assertEqual(found.outcome, "deny")

    def test_an_ask_names_its_approvers(self):
        self.assertEqual(verdict(TIERS, "6000 USD").approvers, ("cfo",))


class Tightening(unittest.TestCase):
    def test_what_counts_as_tightening_never_loosens_a_verdict(self):
        seeded, tightened = random.Random(1), 0
        for _ in range(2000):
            rules = {rule.id: rule for rule in TIERS if seeded.random() < 0.8}
            new = replace(
                seeded.choice(TIERS[1:]),
                id=seeded.choice(["vendor", "ceiling", "new"]),
                over=Decimal(seeded.choice([100, 5000, 60000])),
                enabled=seeded.random() < 0.9,
            )
            if rules and only_tightens(new, rules):
                tightened += 1
                amount = f"{seeded.choice([50, 500, 5500, 55000, 65000])} USD"
                before = verdict(list(rules.values()), amount).outcome
                after = verdict(list({**rules, new.id: new}.values()), amount).outcome
                self.assertGreaterEqual(STRICTNESS[after], STRICTNESS[before], (rules, new))
        self.assertGreater(tightened, 200)

    def test_each_way_to_let_more_through_is_loosening_and_its_opposite_is_not(self):
        (post, vendor, _), (confirm, each, day, no_tv) = TIERS, LIMITS
        for strict, loose in (
            (confirm, replace(confirm, unless={"capability": ("airtime",)})),
            (confirm, replace(confirm, when={"capability": ("transfer",)})),
            (confirm, replace(confirm, between={"memo": ("a", "b")})),
            (confirm, replace(confirm, over=Decimal(0))),
            (replace(no_tv, when={"capability": ("TV", "data")}), no_tv),
            (each, replace(each, over=Decimal(50001))),
            (each, replace(each, verdict="ask")),
            (each, replace(each, enabled=False)),
            (day, replace(day, hours=1)),
            (day, replace(day, per=("person", "counterparty"))),
            (day, replace(day, per=None, hours=None)),
            (day, replace(day, automatic_only=True)),
            (vendor, replace(vendor, approvers=())),
            (replace(post, unless={"counterparty": ("Quay",)}), post),
            (replace(post, enabled=False), post),
        ):
            self.assertEqual((loosens(loose, strict), loosens(strict, loose)), (True, False), loose)


class Amounts(unittest.TestCase):
    def test_money_is_exact_or_refused(self):
        self.assertEqual(str(Money.of("-1234.5", "USD")), "-$1,234.50")
        self.assertEqual(Money.of("1500", "JPY").text, "1500")
        self.assertEqual(Money(0, "CHF").text, "0.00")
        for amount in ("0.001", "NaN", "Infinity", "1e99", "1e-999999999"):
            with self.subTest(amount), self.assertRaises(ValueError):
                Money.of(amount, "USD")
