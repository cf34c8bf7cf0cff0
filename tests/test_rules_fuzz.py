"""Rules, sound and mangled, through the tools and the settings file.

`FUZZ_SEEDS=3000 python -m unittest tests.test_rules_fuzz` runs it for longer.
"""

import itertools
import json
import os
from decimal import Decimal
from functools import partial
from random import Random

import config
from gate import settings_file, tools
from gate.settings_tools import SettingsTools
from money import Money
from policy import STRICTNESS, Commitment
from protocol.catalog import Catalog, ToolError
from protocol.schema import Invalid
from tests.toy_desk import ANA, ANAS_AGENT, OWNER, GateCase

SEEDS = range(int(os.environ.get("FUZZ_SEEDS", "6")))
CHANGES_A_SEED = 30
IDS = ("toy.allow", "toy.ask", "toy.deny", "toy.ask@ana", "toy.deny@ana", "new", "newer")
SCOPES = ({}, {"memo": ["rent"]}, {"counterparty": ["ACME", "b"]}, {"person": ["ana"]})
SOUND = {
    "reason": ("Past {limit}.", ""),
    "when": SCOPES,
    "unless": SCOPES,
    "between": ({"memo": ["a", "s"]}, {"memo": ["z", "a"]}),
    "over": (0, 50, "99.995", "$5,000"),
    "currency": ("USD", "JPY"),
    "count_over": (0, 1, 5),
    "per": ([], ["counterparty"], ["memo", "person"]),
    "hours": (1, 24),
    "automatic_only": (True, False),
    "approvers": (["cfo"], ["cfo", "cfo"], ["controller", "owner"]),
    "enabled": (True, False),
}
ODD = (
    *(None, True, 0, -1, 10**17, 10**400, Decimal("1e-17"), Decimal("-0"), Decimal("1e999999")),
    *("", " ", "@", "a@b@c", "{", "{0.__class__}", "NaN", "1e17", "1,234", "٣", "İß", "\0", "\n"),
    *("\ud800", "9" * 4_000, "1 " * 2_000, "x" * 4_001, "4111 1111 1111 1111", "usd", "memo"),
    *([], [[]], [""], ["memo", "memo"], {}, {"": []}, {"memo": []}, {"person": []}),
    *({"person": [""]}, {"person": ["ana", "İ"]}, {"memo": ["a", "b", "c"]}),
)
ODD_TOML = (
    *("inf", "nan", "-0.0", "1e308", "2027-01-02", "10:00:00"),
    *("9" * 5_000, "0x" + "f" * 5_000, "[" * 600, "{" + "a." * 2_000 + "a = 1}"),
)
PROBES = [
    Commitment("order", Money.of(amount, currency), vendor, {"memo": memo})
    for amount, currency, (vendor, memo) in itertools.product(
        (0, 60, 2_000), ("USD", "JPY"), (("Acme", "rent"), ("Other", "tea"))
    )
]


def some_rule(chance):
    rule = {"id": chance.choice(IDS), "kind": "order", "verdict": chance.choice(list(STRICTNESS))}
    for name in chance.sample(list(SOUND), chance.randrange(5)):
        rule[name] = chance.choice(SOUND[name])
    if chance.random() < 0.5:
        rule[chance.choice([*rule, *SOUND, "limit"])] = chance.choice(ODD)
    return rule


def some_change(chance):
    limit = chance.choice((*ODD, *(0, 10, 99, 500, 5_000) * 10))
    rules = [some_rule(chance) for _ in range(chance.choice((1, 1, 1, 2)))]
    return chance.choice(({"limits": {chance.choice(IDS): limit}}, *[{"rules": rules}] * 3))


def as_toml(value, chance):
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {as_toml(item, chance)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(as_toml(item, chance) for item in value) + "]"
    if value is None or chance.random() < 0.02:
        return chance.choice(ODD_TOML)
    return str(value) if isinstance(value, Decimal) else json.dumps(value)


class RulesFuzz(GateCase):
    def test_the_tools_take_a_change_whole_or_refuse_it(self):
        self.fuzz(self.change_by_tool)

    def test_the_settings_file_is_taken_whole_or_refused(self):
        self.fuzz(self.change_by_file)

    def fuzz(self, change):
        """Whatever is taken leaves a gate that still decides, and the same after a restart."""
        taken = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                chance, self.data = Random(seed), self.folder / str(seed)
                self.open()
                for _ in range(CHANGES_A_SEED):
                    head = self.gate.log.state.head
                    try:
                        change(chance)
                    except (ToolError, Invalid) as refusal:
                        self.assertEqual(self.gate.log.state.head, head, refusal)
                        continue
                    taken += 1
                    order = self.order(chance.choice((10, 60)), chance.choice(("rent", "tea")))
                    if order.status == "sending":
                        self.deliver(order)
                before = self.gate.rules.all(), self.verdicts()
                self.gate.log.snapshot(tail=seed % 2 * 10_000)
                self.open()
                self.assertEqual((self.gate.rules.all(), self.verdicts()), before)
        self.assertGreater(taken, len(SEEDS))

    def change_by_tool(self, chance):
        catalog = Catalog(partial(tools.guard, self.gate))
        catalog.add(SettingsTools(self.gate), "gate")
        offered, change = catalog.offers["tools"], some_change(chance)
        caller = chance.choice((OWNER, OWNER._replace(agent=True), ANA, ANAS_AGENT))
        if chance.random() < 0.3:
            json.dumps(offered["preview_settings"].run(caller, change))
        before = self.verdicts()
        offered["update_settings"].run(caller, change)
        json.dumps(offered["get_settings"].run(caller, {}))
        for was, now in zip(before, self.verdicts(), strict=True) if caller.agent else ():
            self.assertGreaterEqual(STRICTNESS[now.outcome], STRICTNESS[was.outcome], change)
            if now.outcome == was.outcome == "ask":
                self.assertLessEqual(set(was.approvers), set(now.approvers), change)

    def change_by_file(self, chance):
        rules = [some_rule(chance) for _ in range(chance.randrange(3))]
        text = f"rules = {as_toml(rules, chance)}"
        if chance.random() < 0.1:
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice('"[]{}=,\n') + text[at + 1 :]
        path = self.folder / "remit.toml"
        path.write_text(text, "utf-8")
        settings_file.follow(self.gate, config.read_sections(path))

    def verdicts(self):
        return [self.gate.preview(ANA, probe, demo=False) for probe in PROBES]
