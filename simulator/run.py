"""One seed's run: faults, then calm, then the last judgement."""

import contextlib
import logging
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from unittest.mock import patch

from gate.log import Log
from gate.operations import first_seq
from simulator.crowd import Crowd
from simulator.disk import Crash, Shelf
from simulator.judge.stories import Broken, require
from simulator.machine import Machine, caller
from storage import Unwritable
from storage.logfile import LogFile

OPERATIONS_A_SEED = 2_000
CALM_STEPS = (1800,) * 12 + (86_400,) * 15  # in seconds: past every grace period and lapse


def run(seed: int, operations: int = OPERATIONS_A_SEED) -> Counter[str]:
    """What happened and how often. A broken promise raises `Broken`."""
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, _errors_are_faults():
        machine = Machine(Random(seed), Path(folder), counts)
        crowd = Crowd(machine)
        machine.meanwhile = crowd.act
        with (
            machine.disk.mounted(),
            patch("payments.teller.PATIENCE_SECONDS", 0),
            contextlib.ExitStack() as stack,
        ):
            stack.callback(machine.stop)
            _start(machine)
            while counts["operations"] < operations:
                try:
                    crowd.act()
                except Crash:
                    _start(machine)
                if not machine.gate.log.writable and machine.chance.random() < 0.1:
                    _start(machine)  # someone has mended the disk
            _calm(machine)
    counts.update(f"{story['kind']} {story.status}" for story in machine.judge.stories.values())
    return counts + machine.judge.calls.counts


def _start(machine: Machine) -> None:
    while True:
        with contextlib.suppress(Crash, Unwritable, OSError):
            return machine.start()


def _calm(machine: Machine) -> None:
    machine.chances.clear()
    if not machine.gate.log.writable:
        machine.start()
    for seconds in CALM_STEPS:
        machine.pass_time(seconds)
        _rest(machine)
    # A reversal is looked for only for a few days, unless someone asks. So everyone asks.
    for id, story in machine.judge.stories.items():
        if story["kind"] == "payment" and story.is_spent:
            machine.catalog.offers["tools"]["get_transaction_status"].run(
                caller(story["person"], agent=True), {"id": id}
            )
    _rest(machine)
    require(not machine.phones.lines, "Every call ends")
    machine.judge.settled()
    _compare_with_replay(machine)


def _rest(machine: Machine) -> None:
    """Let the server do all that it has to at this moment."""
    while True:
        machine.tick()
        talked = [far.step() for far in list(machine.phones.lines)]
        if not (machine.queued or any(talked)):
            return
        while machine.queued:
            machine.work()


def _compare_with_replay(machine: Machine) -> None:
    live = machine.gate.log
    with contextlib.closing(LogFile(machine.disk.path)) as lines:
        replayed = Log(lines, Shelf(machine.fails), live.now).state
        promise = "Replaying the log gives the live state"
        require((replayed.head, replayed.tables) == (live.state.head, live.state.tables), promise)
        for id, story in machine.judge.stories.items():
            operation = live.state.operation(id)
            require(operation == replayed.operation(id), promise, story)
            first = first_seq(id)
            require(live.state.story(first) == replayed.story(first), promise, story)
            require(operation and operation.status == story.status, promise, story)


class _Alarm(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            raise Broken(f"No fault causes an internal error: {record.getMessage()}")


@contextlib.contextmanager
def _errors_are_faults() -> Iterator[None]:
    """Keep the expected warnings quiet, and let no logged exception pass."""
    log = logging.getLogger("remit")
    with patch.object(log, "handlers", [_Alarm()]), patch.object(log, "propagate", False):
        try:
            yield
        except Broken as broken:
            while isinstance(broken.__context__, Broken):  # the rest follow from the first
                broken = broken.__context__
            raise broken from None
