"""Puts the payments desk together."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from gate.callers import Caller
from gate.desk import Config, Desk, Finding, Notice, OpenRoute, Route
from gate.operations import Lifecycle
from gate.road import Gate
from payments import telling
from payments.demo import SCENES, DemoTools, Simulation
from payments.overview import OverviewTools
from payments.payment import DECISION_SECONDS, DESK, KIND, MOVES, RULES, UNSETTLED, Spawn
from payments.reconciler import Reconciler
from payments.registry import Registry, Section, open_vendors
from payments.sender import Sender
from payments.teller import RECENT_PAYMENTS, Teller
from payments.tools import PaymentTools
from payments.vault import Vault
from payments.vendors.vendor import Unavailable, Vendor
from protocol.schema import Invalid, parse
from wire.fetch import fetch
from wire.messages import HttpError, Request, Response, json_response

DRAIN_SECONDS = 3  # for attempts in flight at a stop. Any that take longer become `unknown`
REVERSAL_NOTICE_SECONDS = 86_400


class Threads:
    """A thread for each piece of slow work, so that a hung vendor delays nothing else."""

    def __init__(self) -> None:
        self._running: set[threading.Thread] = set()

    def spawn(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            finally:
                self._running.discard(thread)

        thread = threading.Thread(target=run, daemon=True)
        self._running.add(thread)
        thread.start()

    def drain(self) -> None:
        deadline = time.monotonic() + DRAIN_SECONDS
        for thread in self._running.copy():
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))


def is_real(gate: Gate, config: Config) -> bool:
    return bool(_section(config).vendors)


def open_desk(gate: Gate, config: Config, demo: bool) -> Desk:
    threads = Threads()
    if demo:
        simulation = Simulation(config.data, gate.log.now)
        desk = assemble(gate, simulation.vendors(), threads.spawn, demo=True)
        return desk._replace(closers=[simulation.close, threads.drain, simulation.wake])
    vendors = open_vendors(_section(config), config.environment, fetch, gate.log.now)
    for vendor in vendors:
        if missing := vendor.missing_keys():
            keys = " and ".join(missing)
            raise Invalid(f"payments.vendors.{vendor.name} needs {keys} in the environment.")
    return assemble(gate, vendors, threads.spawn)._replace(closers=[threads.drain])


def check(config: Config) -> Iterator[Finding]:
    for vendor in open_vendors(_section(config), config.environment, fetch, time.time):
        service = f"payments.vendors.{vendor.name}"
        try:
            if missing := vendor.missing_keys():
                raise Unavailable(f"set {' and '.join(missing)}")
            mode = "a sandbox" if vendor.sandbox else "live"
            yield Finding(service, True, f"{mode}, and its balance is {vendor.balance()}")
        except Unavailable as error:
            yield Finding(service, False, str(error))


def assemble(gate: Gate, vendors: Sequence[Vendor], spawn: Spawn, demo: bool = False) -> Desk:
    """The desk around these vendors. The network and threads come in from outside."""
    registry = Registry(vendors, gate.log.now)
    vault = Vault(gate, demo=registry.all_sandboxes())
    parts = (gate, registry, vault, spawn)
    teller, reconciler, words = Teller(*parts), Reconciler(*parts), telling.Telling(gate, vault)
    overview = OverviewTools(gate, registry, vault, teller, SCENES if demo else ())
    offers = [PaymentTools(gate, vault, teller, words, reconciler), overview]
    life = Lifecycle(
        KIND, "pay", MOVES, UNSETTLED, frozenset({"succeeded"}), DECISION_SECONDS,
        objection=teller.objection, act=Sender(*parts).start, describe=words.describe,
        terms=("capability", "provider", "product"),
    )  # fmt: skip
    return Desk(
        DESK,
        frozenset({"member"}),
        demo=registry.all_sandboxes(),
        offers=[*offers, DemoTools(gate, teller, words)] if demo else offers,
        lifecycles=[life],
        rules=RULES,
        routes=[
            Route("GET", f"/{DESK}/statement.csv", "read", partial(_statement, overview)),
            OpenRoute("POST", f"/{DESK}/webhooks/{{vendor}}", partial(_hook, registry, reconciler)),
        ],
        notices=partial(_notices, gate, registry),
        timers=[reconciler.tick],
    )


def _section(config: Config) -> Section:
    section: Section = parse(Section, config.sections.get(DESK, {}), DESK)
    return section


def _statement(overview: OverviewTools, request: Request, caller: Caller) -> Response:
    found = overview.payment_statement(caller, request.parameters().get("period"))
    name = f"{'demo-' * found['demo']}payments-{found['period']}.csv"
    headers = (
        ("Content-Type", "text/csv; charset=utf-8"),
        ("Content-Disposition", f'attachment; filename="{name}"'),
        ("Cache-Control", "no-store"),
    )
    return Response(200, found["csv"].encode(), headers)


def _hook(registry: Registry, reconciler: Reconciler, request: Request) -> Response:
    vendor = registry.vendors.get(request.parts["vendor"])
    if not vendor:
        raise HttpError(404, "No vendor has that name.")
    if not vendor.signed(request):
        raise HttpError(401, "The signature is wrong.")
    reconciler.notified(vendor.name, request.body.decode(errors="replace"))
    return json_response({"response": "success"})  # VTpass resends until it reads exactly this


def _notices(gate: Gate, registry: Registry, caller: Caller) -> Iterator[Notice]:
    mine = [p for p in gate.open_operations(KIND) if p.person == caller.person]
    recent = islice(gate.operations(KIND, caller.person), RECENT_PAYMENTS)
    since = gate.log.now() - REVERSAL_NOTICE_SECONDS
    for payment in [*mine, *(p for p in recent if p.status == "reversed" and p.moved_at > since)]:
        left_in_the_demo = payment.demo and not registry.is_current(payment)
        if payment.status in ("unknown", "reversed") and not left_in_the_demo:
            kind, words = f"{KIND}.{payment.status}", telling.summary(payment)
            yield Notice(kind=kind, id=payment.id, words=words, tool="get_transaction_status")
