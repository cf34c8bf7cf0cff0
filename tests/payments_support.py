"""The payments desk on a real gate and log, with vendors that are reached by a plain call."""

import contextlib

import server
from gate.callers import Caller, with_implied
from gate.desk import Config
from gate.tools import catalog_of
from payments import desk
from payments.registry import ADAPTERS, Section, open_vendors
from payments.simulated.ledger import Ledger
from payments.simulated.network import Direct
from payments.vendors.vendor import Options
from protocol.catalog import ToolError
from protocol.schema import parse
from tests.support import FolderCase

KEYS = {
    f"{kind.upper()}_{name}": "made-up-key" for kind in ADAPTERS for name in ADAPTERS[kind].KEYS
}
PHONE, ACCOUNT, METER = "08031234567", "0000014579", "45012345678"
OWNER = Caller("owner", with_implied(["owner"]), "key-owner")
AGENT = OWNER._replace(credential="key-agent", agent=True)
BOLA = Caller("bola", with_implied(["member"]), "key-bola")


def await_sent(gate, id):
    """Wait for a real thread to finish sending a payment."""
    seq = 0
    while gate.operation(id).status == "sending":
        before, seq = seq, gate.log.wait(seq, 10)
        if seq == before:
            raise AssertionError("the payment is still sending, and the log has stopped growing")


class PaymentsCase(FolderCase):
    def setUp(self):
        super().setUp()
        self.faults = {}  # by vendor
        self.ledger = Ledger(self.clock, lambda vendor, number: self.faults.get(vendor, ""))
        self.network, self.requests = Direct(self.ledger), []
        self.queued = None  # a list, to keep slow work from running at once
        self.opened = self.enterContext(contextlib.ExitStack())
        self.open()

    def open(self, **options):
        """Start, or start again. `options` are each vendor's settings, by its name."""
        self.opened.close()
        config = Config({}, KEYS, data=self.data)
        self.gate = self.opened.enter_context(server.open_gate(config, "http://remit", self.clock))
        named = {}
        for name, own in (options or {kind: {} for kind in ADAPTERS}).items():
            kind = own.get("kind", name)
            named[name] = parse(
                Options, {"kind": kind, "url": f"http://localhost/{kind}"} | own, ""
            )
        vendors = open_vendors(Section(named), KEYS, self.fetch, self.clock)
        self.desk = desk.assemble(self.gate, vendors, self.spawn)
        self.gate.install(self.desk)
        self.gate.adopt(lambda server: True)
        self.catalog = catalog_of(self.gate)

    def fetch(self, method, url, *rest):
        self.requests.append(url.removeprefix("http://localhost"))
        return self.network(method, url, *rest)

    def spawn(self, work):
        work() if self.queued is None else self.queued.append(work)

    def call(self, tool, by=AGENT, /, **arguments):
        offer = self.catalog.offers["tools"][tool]
        return parse(offer.hints["return"], offer.run(by, arguments), tool)

    def error(self, tool, by=AGENT, /, **arguments):
        with self.assertRaises(ToolError) as raised:
            self.call(tool, by, **arguments)
        return raised.exception

    def ask(self, amount=500, recipient=PHONE, capability="airtime", by=AGENT, **details):
        arguments = {"capability": capability, "recipient": recipient, "amount": amount}
        return self.call("execute_transaction", by, **arguments, **details)

    def confirm(self, payment, by=OWNER):
        self.call("answer_decision", by, id=payment["id"], answer="accept")
        return self.told(payment, by)

    def pay(self, *arguments, **details):
        return self.confirm(self.ask(*arguments, **details))

    def told(self, payment, by=OWNER):
        return self.call("get_transaction_status", by, id=payment["id"])

    def status(self, payment):
        return self.gate.operation(payment["id"]).status

    def wait(self, seconds, step=1):
        for _ in range(seconds // step):
            self.clock.now += step
            for timer in self.desk.timers:
                timer()

    def used(self):
        limits = self.call("get_spending")["limits"]
        return next(limit["used"] for limit in limits if limit["rule"] == "payments.day")

    def paid(self):
        """What the vendors' own ledger says was delivered."""
        return [(entry.vendor, entry.number, entry.kobo) for entry in self.ledger.delivered()]
