"""What the log adds up to. `apply` is the only way that it changes, live or in replay.

There are two sorts of record. One with an `id` proposes or moves an operation. One with a `table`
sets or removes a keyed entry: a person, a rule, a locked period. The fold knows no desk, so a log
opens whole whichever desks are on. Settled operations stay on disk and are read back when wanted.
"""

from array import array
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from itertools import repeat
from typing import Any

from audit import Head, Record
from gate.operations import Operation, first_seq, moved, proposed
from gate.totals import Totals
from gate.twins import Twins, pack, unpack

REMEMBERED_OPERATIONS_MAX = 5_000
NEVER = 1 << 62


class State:
    def __init__(self, record_at: Callable[[int], tuple[Head, Record]]) -> None:
        self.head = Head()
        self.tables: dict[str, dict[str, Any]] = {}
        self.memos: dict[Hashable, Any] = {}  # what was worked out from the tables as they are
        self.open: dict[str, Operation] = {}
        self.pending: dict[str, int] = {}  # open decisions, by the person who asked
        self.next_expiry = NEVER  # no decision expires before this
        self.totals = Totals(self._history)
        self.twins = Twins(self.starting_at)
        self._record_at = record_at
        self._firsts: dict[str, array[int]] = {}  # by kind, and by `kind/person`
        # By record. An operation's first points to its latest move, and a move to the one before.
        self._moves = array("Q")
        self._remembered: OrderedDict[int, Operation] = OrderedDict()

    def apply(self, head: Head, record: Record) -> Operation | None:
        self.head = head
        if "table" in record:
            self._set(record["table"], record["key"], record["value"])
        if "id" not in record:
            return None
        if "terms" in record:
            first, before, after = head.seq, None, proposed(head, record)
            for name in (record["kind"], f"{record['kind']}/{record['person']}"):
                (self._firsts.get(name) or self._firsts.setdefault(name, array("Q"))).append(first)
        else:
            first = first_seq(record["id"])
            before = self.open.get(record["id"]) or self.starting_at(first)
            after = moved(before, head, record)
            self._moves.extend(repeat(0, head.seq + 1 - len(self._moves)))
            self._moves[head.seq], self._moves[first] = self._moves[first], head.seq
        self.totals.update(before, after)
        self._track(first, before, after)
        self._remember(first, after)
        return after

    def operation(self, id: str) -> Operation | None:
        if operation := self.open.get(id):
            return operation
        first = first_seq(id)
        if first in self._remembered:
            return self._remembered[first] if self._remembered[first].id == id else None
        if 0 < first <= self.head.seq and self._record_at(first)[1].get("id") == id:
            return self.starting_at(first)
        return None

    def starting_at(self, first: int) -> Operation:
        operation = self._remembered.get(first)
        if operation is None:
            operation = proposed(*self._record_at(first))
            for seq in self.story(first)[1:]:
                operation = moved(operation, *self._record_at(seq))
            self._remember(first, operation)
        return operation

    def story(self, first: int) -> list[int]:
        """An operation's records, oldest first."""
        later, seq = [], first
        while seq < len(self._moves) and (seq := self._moves[seq]):
            later.append(seq)
        return [first, *reversed(later)]

    def firsts(self, kind: str, person: str | None = None) -> "array[int]":
        """Where each operation of a kind starts, oldest first."""
        return self._firsts.get(kind if person is None else f"{kind}/{person}", array("Q"))

    def save(self, now: int) -> dict[str, Any]:
        return {
            "head": self.head,
            "tables": self.tables,
            "open": [first_seq(id) for id in self.open],
            "totals": self.totals.save(now),
            "twins": self.twins.save(),
            "firsts": {name: pack(firsts) for name, firsts in self._firsts.items()},
            "moves": pack(self._moves),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.head = Head(*saved["head"])
        self.tables = saved["tables"]
        self.totals.restore(saved["totals"])
        self.twins.restore(saved["twins"])
        self._firsts = {name: unpack(firsts) for name, firsts in saved["firsts"].items()}
        self._moves = unpack(saved["moves"])
        for first in saved["open"]:
            self._track(first, None, self.starting_at(first))

    def _set(self, table: str, key: str, value: object) -> None:
        if value is None:
            self.tables.get(table, {}).pop(key, None)
        else:
            self.tables.setdefault(table, {})[key] = value
        self.memos = {}  # a new one, so that work begun before this change lands in the old

    def _track(self, first: int, before: Operation | None, after: Operation) -> None:
        self.twins.update(first, before, after)
        if after.phase == "open":
            self.open[after.id] = after
        elif before:
            self.open.pop(after.id, None)
        if before and before.status == "pending":
            self.pending[after.person] -= 1
        if after.status == "pending":
            self.pending[after.person] = self.pending.get(after.person, 0) + 1
            self.next_expiry = min(self.next_expiry, after.expires_at or NEVER)

    def _remember(self, first: int, operation: Operation) -> None:
        self._remembered[first] = operation
        if len(self._remembered) > REMEMBERED_OPERATIONS_MAX:
            self._remembered.popitem(last=False)

    def _history(self, kind: str) -> Iterator[Operation]:
        return map(self.starting_at, self.firsts(kind))
