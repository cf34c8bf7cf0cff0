"""One Remit, with its disk, clock, threads, vendors and phones all driven by one seed.

There is one real thread. Slow work waits in a queue and runs in any order. Whenever a request takes
or leaves the log's lock, or waits for a vendor or a model, other requests may run to their end in
between.
"""

import sys
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, get_args

from books import desk as books
from calls import desk as calls
from gate import tools
from gate.callers import SERVER, Caller, with_implied
from gate.desk import Config, Desk
from gate.log import Log
from gate.road import Gate
from payments import desk as payments
from payments.registry import ADAPTERS, Section, open_vendors
from payments.simulated.ledger import Fault, Ledger
from payments.simulated.network import Direct
from payments.vendors.vendor import Options
from protocol.catalog import ToolError
from simulator.disk import Crash, Disk, Shelf
from simulator.judge import Judge
from simulator.judge.stories import Broken
from simulator.liar import Liar
from simulator.phones import Phones
from storage.items import Items
from storage.logfile import LogFile
from wire.fetch import Fetched, NoReply, NotSent

START = 1_798_884_000  # 2027-01-02 10:00 UTC
ROLES = {
    "owner": ("owner", "cfo"),
    "ada": ("member",),
    "bola": ("member",),
    "cleo": ("cfo",),
    "dayo": ("controller",),
}
MEMBERS = ("owner", "ada", "bola")
NESTING_MAX = 3
DELAY_SECONDS_MAX = 1800  # that a request can stay on its way to a vendor
PAYING = ("/pay", "/topups", "/transfer")
VENDORS = Section(
    {
        "vtpass": Options("vtpass", "http://localhost/vtpass"),
        "reloadly": Options("reloadly", "http://localhost/reloadly"),
        "paystack": Options("paystack", "http://localhost/paystack"),
    }
)
BOOKS = Config({}, {}, books=[Path(__file__).with_name("books.csv")])
KEYS = {f"{kind.upper()}_{key}": "made-up" for kind in ADAPTERS for key in ADAPTERS[kind].KEYS}

# The chance of each fault where it can happen. A seed turns each off, or up, for its whole run.
CHANCES = {
    "crash": 0.001,
    "full disk": 0.001,
    "failed fsync": 0.001,
    "full store": 0.01,
    "race": 0.02,
    "vendor down": 0.05,
    "vendor fault": 0.15,
    "late request": 0.03,
    "lost reply": 0.03,
    "vendor error": 0.03,
    "clock jump": 0.02,
    "busy number": 0.03,
    "unconfirmed dial": 0.05,
    "dropped call": 0.005,
    "cut-off sentence": 0.05,
    "doubtful hearing": 0.03,
    "model down": 0.05,
}


def caller(person: str, agent: bool) -> Caller:
    credential = f"{'agent' if agent else 'person'} {person}"
    return Caller(person, with_implied(ROLES[person]), credential, agent)


class TurnedAway(Exception):
    """A tool answered with an error, as it may. The same error from a timer would be a fault."""


class Machine:
    def __init__(self, chance: Random, folder: Path, counts: Counter[str]) -> None:
        self.chance, self.counts = chance, counts
        self.chances = {fault: p * chance.choice((0, 1, 1, 3)) for fault, p in CHANCES.items()}
        self.time, self.skew = START, 0  # the true time, and how wrong the server's clock is
        self.meanwhile: Callable[[], None] = lambda: None  # something else that happens
        self.queued: list[Callable[[], None]] = []
        self.ledger = Ledger(lambda: self.time, self._vendor_fault)
        self.judge = Judge(self.ledger)
        self.disk = Disk(folder / "audit.jsonl", chance, self.fails, self.judge.read)
        self.snapshots, self._items = Shelf(self.fails), Shelf(self.fails)
        self.phones = Phones(chance, self.fails, lambda: self.time, self.judge.calls)
        self._model = chance.choice((None, None, Liar(chance, self.fails, self._race)))
        self._network = Direct(self.ledger)
        self._late: list[tuple[int, Callable[[], Fetched]]] = []
        self._lines: LogFile | None = None
        self._dead, self._ticking, self._nesting = False, False, 0

    def start(self) -> None:
        """Start as `server.py` does, or start again after the power has gone."""
        if self._lines:
            self.stop()
            self.disk.lose_power()
        self._dead, self._nesting, self.queued = False, NESTING_MAX, []
        self._lines = LogFile(self.disk.path)
        log = Log(self._lines, self.snapshots, lambda: self.time + self.skew)
        log.lock = Crossing(self._race)  # type: ignore[assignment]
        gate = self.gate = Gate(log, Items(self._items), self.chance.randbytes, "http://remit")
        vendors = open_vendors(VENDORS, KEYS, self._fetch, log.now)
        for open_desk in (
            tools.open_desk,
            partial(books.open_desk, config=BOOKS, demo=False),
            partial(payments.assemble, vendors=vendors, spawn=self._spawn),
            self._calls_desk,
        ):
            gate.install(open_desk(gate))
        self.catalog = tools.catalog_of(gate)
        for person in ROLES:
            if not gate.people.roles(person):
                gate.people.set_roles(SERVER, person, ROLES[person])
        gate.adopt(lambda server: True)
        self._nesting = 0

    def stop(self) -> None:
        if self._lines:
            self._lines.close()

    def call(self, caller: Caller, tool: str, **arguments: object) -> Any:
        self.counts["operations"] += 1
        try:
            reply = self.catalog.offers["tools"][tool].run(caller, arguments)
        except ToolError as error:
            raise TurnedAway from error
        self.fails("")  # a dead server sends no reply
        self.judge.replied(caller.person, tool, arguments, reply)
        return reply

    def pass_time(self, seconds: int) -> None:
        self.time += seconds
        if self.fails("clock jump"):
            self.skew = self.chance.randint(-900, 900)
        arrived = [request for at, request in self._late if at <= self.time]
        self._late = [(at, request) for at, request in self._late if at > self.time]
        for request in arrived:
            try:
                request()
            except NoReply:
                continue

    def tick(self) -> None:
        """The timers have one thread of their own, so they never overlap."""
        if self._ticking:
            return
        self._ticking = True
        try:
            self.gate.expire()
            for desk in self.gate.desks.values():
                for timer in desk.timers:
                    timer()
        finally:
            self._ticking = False

    def work(self) -> None:
        if self.queued:
            self.queued.pop(self.chance.randrange(len(self.queued)))()

    def fails(self, fault: str) -> bool:
        """Whether this fault happens now. The power can go at any such moment."""
        if isinstance(sys.exception(), Broken):
            return False  # no fault may hide a broken promise on its way out
        if self._dead or self._happens("crash"):
            self._dead = True
            raise Crash
        return bool(fault) and self._happens(fault)

    def _calls_desk(self, gate: Gate) -> Desk:
        parts = calls.Parts(gate, self._model, demo=False)
        parts.board.spawn = self._spawn
        self.phones.connect(parts.board)
        return parts.desk()

    def _happens(self, fault: str) -> bool:
        happens = self.chance.random() < self.chances.get(fault, 0)
        self.counts[fault] += happens
        return happens

    def _race(self) -> None:
        if self._nesting < NESTING_MAX and not self._dead and self._happens("race"):
            self._nesting += 1
            try:
                self.meanwhile()
            finally:
                self._nesting -= 1

    def _spawn(self, work: Callable[[], None]) -> None:
        if self.chance.random() < 0.5:
            self.queued.append(work)
        else:
            work()

    def _vendor_fault(self, vendor: str, number: str) -> Fault:
        return self.chance.choice(get_args(Fault)) if self._happens("vendor fault") else ""

    def _fetch(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, seconds: float
    ) -> Fetched:
        if self.fails("vendor down"):
            raise NotSent("the connection was refused")
        request = partial(self._network, method, url, headers, body, seconds)
        if url.endswith(PAYING):
            self.judge.payments.leaving(body or b"")
            if self._happens("late request"):
                self._late.append((self.time + self.chance.randint(1, DELAY_SECONDS_MAX), request))
                raise NoReply("the reply did not come in time")
        reply = request()
        self._race()
        if self.fails("lost reply"):
            raise NoReply("the connection was reset")
        return reply._replace(status=502) if self._happens("vendor error") else reply


class Crossing:
    """The log's lock, at whose edges another request may get in."""

    def __init__(self, race: Callable[[], None]) -> None:
        self._race, self._depth = race, 0

    def __enter__(self) -> None:
        if not self._depth:
            self._race()
        self._depth += 1

    def __exit__(self, failure: object, *_: object) -> None:
        self._depth -= 1
        if not self._depth and not failure:
            self._race()
