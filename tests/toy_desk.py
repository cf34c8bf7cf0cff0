"""The least desk that uses all of the gate: tiers, a rolling window and an attempt in flight."""

import contextlib
from decimal import Decimal

import server
from gate.callers import SERVER, Caller, with_implied
from gate.desk import Config, Desk
from gate.operations import Lifecycle, opening_moves
from money import Money
from policy import Commitment, Rule
from tests.support import FolderCase

MOVES = {
    **opening_moves("sending"),
    ("sending", "delivered"): "done",
    ("sending", "orphaned"): "unknown",
    ("unknown", "delivered"): "done",
    ("done", "reversed"): "reversed",
}
DAY = {"per": ("counterparty",), "hours": 24}
RULES = [
    Rule("toy.allow", "order", "allow"),
    Rule("toy.ask", "order", "ask", over=Decimal(100), approvers=("cfo",), **DAY),
    Rule("toy.deny", "order", "deny", over=Decimal(1000), **DAY),
]


def person(name, *roles, agent=False):
    return Caller(name, with_implied(roles), f"key-{name}", agent)


ANA, ANAS_AGENT = person("ana", "controller"), person("ana", "controller", agent=True)
CFO, OWNER = person("cleo", "cfo"), person("owner", "owner", "cfo")


class GateCase(FolderCase):
    def setUp(self):
        super().setUp()
        self.sent, self.opened = [], self.enterContext(contextlib.ExitStack())
        self.open()

    def open(self):
        self.opened.close()
        config = Config({}, {"SOME_API_KEY": "hunter2hunter2"}, data=self.data)
        self.gate = self.opened.enter_context(server.open_gate(config, "http://remit", self.clock))
        moving, kept = frozenset({"sending", "unknown"}), frozenset({"done"})
        life = Lifecycle(
            "order", "ord", MOVES, moving, kept, 900, act=self.sent.append, terms=["memo"]
        )
        roles = frozenset({"controller", "cfo"})
        self.gate.install(Desk("toy", roles, shared=True, lifecycles=[life], rules=RULES))
        self.gate.adopt(lambda server: True)

    def propose(self, amount, memo="", by=ANAS_AGENT, vendor="Acme", demo=False, **options):
        commitment = Commitment("order", Money.of(amount, "USD"), vendor, {"memo": memo})
        return self.gate.propose(by, commitment, demo=demo, **options)

    def order(self, *arguments, **options):
        return self.propose(*arguments, **options).operation

    def deliver(self, operation):
        return self.gate.move(operation.id, "delivered", SERVER)
