"""Running totals. An open operation always counts; a kept one counts until its window passes."""

import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from operator import itemgetter
from typing import Any

from gate.cases import Case
from gate.operations import Operation
from policy import Rule
from protocol.schema import parse, plain

# A clock that is set back by up to this much still finds every operation in its window.
CLOCK_SLACK_SECONDS = 7 * 86_400
NOTHING = (0, 0)
Sums = dict[str, tuple[int, int]]  # (minor, operations), by key
Kept = tuple[int, str, int]  # (when, key, minor)


class Window:
    """Kept operations in order of time, and the sums of those from a sliding edge onwards."""

    def __init__(self, kept: Iterable[Kept] = ()) -> None:
        self.kept = [(at, sys.intern(key), minor) for at, key, minor in kept]
        self._edge = len(self.kept)
        self._sums: Sums = {}

    def after(self, at: int) -> Sums:
        edge = bisect_left(self.kept, (at + 1,))
        sign = 1 if edge < self._edge else -1
        for _, key, minor in self.kept[min(edge, self._edge) : max(edge, self._edge)]:
            add(self._sums, key, minor, sign)
        self._edge = edge
        return self._sums

    def count(self, at: int, key: str, minor: int, sign: int) -> None:
        kept = (at, sys.intern(key), minor)
        index = bisect_left(self.kept, kept)
        if sign > 0:
            self.kept.insert(index, kept)
        elif self.kept[index : index + 1] == [kept]:
            del self.kept[index]
        else:
            return  # it is forgotten already
        if index < self._edge:
            self._edge += sign
        else:
            add(self._sums, key, minor, sign)

    def forget(self, until: int) -> None:
        if (end := bisect_left(self.kept, (until + 1,))) > self._edge:
            self.after(until)
        del self.kept[:end]
        self._edge -= end


class Tally:
    """One rule's totals, by the values of its `per` terms."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.counts_all = not (rule.is_scoped or rule.automatic_only)
        self.seconds = (rule.hours or 0) * 3600
        self.sums: Sums = {}  # of what counts whatever the time
        self.window = Window()
        self._values = itemgetter("currency", *(rule.per or ("currency",)))

    def key(self, terms: Mapping[str, str], demo: bool) -> str:
        """Currencies are never added together, and the demo never counts toward real totals."""
        values = "\x1f".join(self._values(terms))
        return f"demo\x1e{values}" if demo else values

    def total(self, key: str, now: int) -> tuple[int, int]:
        if not self.seconds:
            return self.sums.get(key, NOTHING)
        open_minor, open_operations = self.sums.get(key, NOTHING)
        minor, operations = self.window.after(now - self.seconds).get(key, NOTHING)
        return open_minor + minor, open_operations + operations

    def counts(self, operation: Operation, terms: Mapping[str, str]) -> bool:
        automatic = operation.verdict.outcome == "allow"
        return (automatic or not self.rule.automatic_only) and self.rule.covers(terms)


class Totals:
    def __init__(self, history: Callable[[str], Iterable[Operation]]) -> None:
        self._history = history
        self._tallies: dict[str, dict[str, Tally]] = {}  # by kind, then by name
        self._wanted: dict[str, dict[str, Rule]] = {}

    def facing(
        self, case: Case, rules: Iterable[Rule], now: int, itself: Operation | None = None
    ) -> dict[str, tuple[int, int]]:
        """The totals that `policy.decide` needs, leaving out an open operation being rechecked."""
        commitment, demo, terms, _ = case
        totals, tallies = {}, self._tallies.get(commitment.kind, {})
        for rule in rules:
            if rule.per is None:
                continue
            tally = tallies.get(rule.total_name) or self.tally(rule)
            try:
                totals[rule.id] = tally.total(tally.key(terms, demo), now)
            except KeyError:
                continue  # `decide` refuses where a total that it needs is missing
            if itself and tally.counts(itself, terms):
                minor, operations = totals[rule.id]
                totals[rule.id] = minor - commitment.amount.minor, operations - 1
        return totals

    def want(self, *rules: Rule) -> None:
        """Say which totals will be asked for, so that one reading of the past counts them all."""
        for rule in rules:
            if rule.per is not None and rule.total_name not in self._tallies.get(rule.kind, ()):
                self._wanted.setdefault(rule.kind, {})[rule.total_name] = rule

    def tally(self, rule: Rule) -> Tally:
        """A rule that asks for a new kind of total has the past counted for it, once."""
        tallies = self._tallies.setdefault(rule.kind, {})
        if rule.total_name not in tallies:
            self.want(rule)
            new = {name: Tally(each) for name, each in self._wanted.pop(rule.kind).items()}
            for operation in self._history(rule.kind):
                count(operation, new.values(), 1)
            tallies |= new
        return tallies[rule.total_name]

    def update(self, before: Operation | None, after: Operation) -> None:
        tallies = self._tallies.get(after.commitment.kind, {}).values()
        if before:
            count(before, tallies, -1)
        count(after, tallies, 1)

    def save(self, now: int) -> list[Any]:
        tallies = [tally for kind in self._tallies.values() for tally in kind.values()]
        for tally in tallies:
            tally.window.forget(now - tally.seconds - CLOCK_SLACK_SECONDS)
        return [[plain(tally.rule), tally.sums, tally.window.kept] for tally in tallies]

    def restore(self, saved: list[Any]) -> None:
        for rule, sums, kept in saved:
            tally = Tally(parse(Rule, rule, "rule"))
            tally.sums = {key: (minor, operations) for key, (minor, operations) in sums.items()}
            tally.window = Window(kept)
            self._tallies.setdefault(tally.rule.kind, {})[tally.rule.total_name] = tally


def count(operation: Operation, tallies: Iterable[Tally], sign: int) -> None:
    """Add an operation to each tally that counts it, or with `sign` -1 take it out again."""
    if operation.phase == "freed":
        return
    terms, demo = operation.commitment.all_terms(), operation.demo
    minor = operation.commitment.amount.minor
    for tally in tallies:
        if not (tally.counts_all or tally.counts(operation, terms)):
            continue
        try:
            key = tally.key(terms, demo)
        except KeyError:
            continue  # it predates a rule that names a term which it lacks
        if not tally.seconds or operation.phase == "open":
            add(tally.sums, key, minor, sign)
        else:
            tally.window.count(operation.kept_at or 0, key, minor, sign)


def add(sums: Sums, key: str, minor: int, sign: int) -> None:
    earlier, operations = sums.get(key, NOTHING)
    if operations + sign:
        sums[key] = earlier + sign * minor, operations + sign
    else:
        del sums[key]
