"""The live log: atomic writes, durable before anything acts on them or reports them."""

import hashlib
import json
import logging
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import audit
from audit import Head, Record
from gate.callers import SERVER, Caller
from gate.operations import Operation
from gate.redact import Redactor
from gate.state import State
from storage import HeadMoved, Lines, Unwritable
from storage.items import Shelf

T = TypeVar("T")
SNAPSHOT = "snapshot"
SNAPSHOT_FORMAT = b"4"  # raise it whenever `State.save` changes: old snapshots are then ignored
SNAPSHOT_TAIL_RECORDS = 20_000
SNAPSHOT_TAIL_SHARE = 0.02  # of a longer log, so that saving takes no growing share of the time


class Log:
    def __init__(
        self,
        lines: Lines,
        snapshots: Shelf,
        clock: Callable[[], float],
        secrets: Iterable[str] = (),
    ) -> None:
        self.lock = threading.RLock()
        self.redactor = Redactor(secrets)
        self._lines, self._snapshots, self._clock = lines, snapshots, clock
        self._writer = 0  # the thread that is inside `write`
        self._effects: list[Callable[[], None]] = []
        self._grown = threading.Condition()
        self._snapshot_seq = 0
        self.state = self._load()
        self._durable = self.state.head.seq

        def begin() -> None:
            if not self.state.head.seq:
                self.append(SERVER, "log.started", "gate", {"format": audit.FORMAT})

        self.write(begin)

    @property
    def writable(self) -> bool:
        return not self._lines.failure

    def now(self) -> int:
        return int(self._clock())

    def write(self, step: Callable[[], T], reply_only: bool = False) -> T:
        """Run `step`, which reads the state and appends, as one atomic and durable act.

        Where servers share the log, `step` runs again if another appended first, so it must
        have no other effect. A `write` inside a `write` is part of the outer one.

        Every reply passes through `read`, which waits for the disk. With `reply_only`, that one
        wait serves: the caller promises to act on nothing, so this need not wait as well.
        """
        if self._writer == threading.get_ident():
            return step()
        effects: list[Callable[[], None]] = []
        state = self.state
        try:
            with self.lock:
                self._writer, self._effects, state = threading.get_ident(), effects, self.state
                try:
                    while True:
                        self.catch_up()
                        try:
                            return step()
                        except HeadMoved:
                            continue
                finally:
                    self._writer = 0
        finally:
            if effects or not reply_only:
                self._sync(state)
            for effect in effects:
                effect()

    def read(self, step: Callable[[], T]) -> T:
        """Run `step` on the latest state, and return once all it could have seen is durable."""
        self.catch_up()
        state = self.state
        try:
            return step()
        finally:
            self._sync(state)

    def append(self, by: Caller, event: str, desk: str, record: Record) -> Operation | None:
        """Add a record after the head that the state shows. Only inside `write`."""
        if self._writer != threading.get_ident():
            raise RuntimeError("append outside a write")
        record["event"], record["desk"] = event, desk
        record["by"], record["credential"] = by.person, by.credential
        if "at" not in record:
            record["at"] = self.now()
        head, line = audit.seal(self.state.head, record)
        self._lines.append(head.seq, line)
        return self.state.apply(head, record)

    def afterwards(self, effect: Callable[[], None]) -> None:
        """Run `effect` once the current write is on disk, and never if it does not get there."""
        self._effects.append(effect)

    def note(
        self,
        by: Caller,
        event: str,
        table: str,
        key: str,
        value: object,
        person: str | None = None,
    ) -> str:
        """Set an entry, or remove it with None, and return the receipt.

        A table is named `desk.name`. `person` is whose entry it is, and so who sees the record.
        """
        record: Record = self.redactor.value({"table": table, "key": key, "value": value})
        record["person"] = by.person if person is None else person

        def step() -> str:
            self.append(by, event, table.partition(".")[0], dict(record))
            return str(self.state.head)

        return self.write(step)

    def entry(self, table: str, key: str) -> Any:
        """An entry's value, or None. Values are shared: never change one in place."""
        return self.state.tables.get(table, {}).get(key)

    def table(self, table: str) -> dict[str, Any]:
        return self.state.tables.get(table, {}).copy()

    def memo(self, work: Callable[..., T], *given: Hashable) -> T:
        """`work(*given)`, done once until a table changes. It must depend on nothing else."""
        memos, key = self.state.memos, (work, given)
        found: T = memos.get(key) or memos.setdefault(key, work(*given))
        return found

    def record(self, seq: int) -> tuple[Head, Record]:
        return audit.unseal(self._lines.line(seq))

    def verify(self) -> Head:
        """Check the whole chain as it is stored now, up to and including the live head."""
        head = self.read(lambda: self.state.head)
        return next(found for found in audit.verify(self._lines.read(1), [head]) if found == head)

    def wait(self, seq: int, seconds: float) -> int:
        """The last durable record's number, as soon as it is past `seq` or the time is up."""
        with self._grown:
            self._grown.wait_for(lambda: self._durable > seq, seconds)
            return self._durable

    def catch_up(self) -> None:
        if self._lines.shared:
            with self.lock:
                self._replay(self.state)
            self._sync(self.state)

    def snapshot(self, tail: int = 0) -> None:
        """Save the state for a quick start, if `tail` records have come since it was last saved."""
        seq = self.state.head.seq
        usual = max(SNAPSHOT_TAIL_RECORDS, seq * SNAPSHOT_TAIL_SHARE)
        if seq - self._snapshot_seq < (tail or usual):
            return
        with self.lock:
            self._sync(self.state)
            seq = self._snapshot_seq = self.state.head.seq
            saved = {"lines": self._lines.bookmark(seq), "state": self.state.save(self.now())}
            content = json.dumps(saved, separators=(",", ":"), check_circular=False).encode()
        try:
            self._snapshots.write(SNAPSHOT, _checksum(content) + content)
        except OSError as error:
            logging.getLogger("remit").warning("No snapshot was saved: %s", error)

    def close(self) -> None:
        with self.lock:
            self.snapshot(tail=1000)
            self._lines.close()

    def _load(self) -> State:
        state = State(self.record)
        saved = self._read_snapshot()
        if saved and self._lines.resume(saved["lines"]):
            state.restore(saved["state"])
        self._snapshot_seq = state.head.seq
        self._replay(state)
        return state

    def _read_snapshot(self) -> Any:
        stored = self._snapshots.read(SNAPSHOT) or b""
        checksum, _, content = stored.partition(b"\n")
        return json.loads(content) if checksum + b"\n" == _checksum(content) else None

    def _replay(self, state: State) -> None:
        for head, line in audit.follow(state.head, self._lines.read(state.head.seq + 1)):
            state.apply(head, audit.record_in(head.seq, line))

    def _sync(self, state: State) -> None:
        seq = state.head.seq
        if seq <= self._durable:
            return
        try:
            self._lines.sync(seq)
        except Unwritable:
            with self.lock:
                if state is self.state:  # it holds records that the disk does not: forget them
                    self.state = self._load()
            raise
        with self._grown:
            if seq > self._durable:
                self._durable = seq
                self._grown.notify_all()


def _checksum(content: bytes) -> bytes:
    return b"%s:%s\n" % (SNAPSHOT_FORMAT, hashlib.sha256(content).hexdigest().encode())
