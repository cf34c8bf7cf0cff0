"""Running totals. An open operation always counts; a kept one counts until its window passes."""

from collections.abc import Callable, Iterable, Mapping
from operator import itemgetter
from typing import Any

from gate.operations import Operation
from policy import Commitment, Rule, Total
from protocol.schema import parse, plain

# A clock that is set back by up to this much still finds every operation in its window.
CLOCK_SLACK_SECONDS = 7 * 86_400


class Tally:
    """One rule's totals, by the values of its `per` terms."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._values = itemgetter("currency", *(rule.per or ("currency",)))
        self._seconds = (rule.hours or 0) * 3600
        self.sums: dict[str, list[int]] = {}  # [minor, operations]
        self.windows: dict[str, dict[str, list[int]]] = {}  # by operation id, [kept_at, minor]

    def key(self, terms: Mapping[str, str], demo: bool) -> str:
        """Currencies are never added together, and the demo never counts toward real totals."""
        values = "\x1f".join(self._values(terms))
        return f"demo\x1e{values}" if demo else values

    def total(self, key: str, now: int) -> Total:
        minor, operations = self.sums.get(key, (0, 0))
        if window := self.windows.get(key):
            recent = [kept for at, kept in window.values() if at > now - self._seconds]
            return Total(minor + sum(recent), operations + len(recent))
        return Total(minor, operations)

    def counts(self, operation: Operation, terms: Mapping[str, str]) -> bool:
        if self.rule.automatic_only and operation.verdict.outcome != "allow":
            return False
        return operation.phase != "freed" and self.rule.covers(terms)

    def add(self, operation: Operation, terms: Mapping[str, str], sign: int) -> None:
        """Count an operation, or with `sign` -1 take it out again."""
        if not self.counts(operation, terms):
            return
        try:
            key = self.key(terms, operation.demo)
        except KeyError:
            return  # it predates a rule that names a term which it lacks
        minor = operation.commitment.amount.minor
        if not self._seconds or operation.phase == "open":
            sums = self.sums.setdefault(key, [0, 0])
            sums[0] += sign * minor
            sums[1] += sign
            if not sums[1]:
                del self.sums[key]
        elif sign < 0:
            self.windows.get(key, {}).pop(operation.id, None)
        else:
            self.windows.setdefault(key, {})[operation.id] = [operation.kept_at or 0, minor]

    def forget(self, now: int) -> None:
        horizon = now - self._seconds - CLOCK_SLACK_SECONDS
        self.windows = {
            key: recent
            for key, window in self.windows.items()
            if (recent := {id: kept for id, kept in window.items() if kept[0] > horizon})
        }


class Totals:
    def __init__(self, history: Callable[[str], Iterable[Operation]]) -> None:
        self._history = history
        self._tallies: dict[str, dict[str, Tally]] = {}  # by kind, then by name
        self._wanted: dict[str, dict[str, Rule]] = {}

    def facing(
        self,
        commitment: Commitment,
        rules: Iterable[Rule],
        demo: bool,
        now: int,
        itself: Operation | None = None,
    ) -> dict[str, Total]:
        """The totals that `policy.decide` needs, leaving out an open operation being rechecked."""
        terms, totals, tallies = commitment.all_terms(), {}, self._tallies.get(commitment.kind, {})
        for rule in rules:
            if rule.per is None:
                continue
            tally = tallies.get(rule.total_name) or self.tally(rule)
            try:
                total = tally.total(tally.key(terms, demo), now)
            except KeyError:
                continue  # `decide` refuses where a total that it needs is missing
            if itself and tally.counts(itself, terms):
                total = Total(total.minor - commitment.amount.minor, total.operations - 1)
            totals[rule.id] = total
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
                terms = operation.commitment.all_terms()
                for tally in new.values():
                    tally.add(operation, terms, 1)
            tallies |= new
        return tallies[rule.total_name]

    def update(self, before: Operation | None, after: Operation) -> None:
        terms = after.commitment.all_terms()
        for tally in self._tallies.get(after.commitment.kind, {}).values():
            if before:
                tally.add(before, terms, -1)
            tally.add(after, terms, 1)

    def save(self, now: int) -> list[Any]:
        tallies = [tally for kind in self._tallies.values() for tally in kind.values()]
        for tally in tallies:
            tally.forget(now)
        return [[plain(tally.rule), tally.sums, tally.windows] for tally in tallies]

    def restore(self, saved: list[Any]) -> None:
        for rule, sums, windows in saved:
            tally = Tally(parse(Rule, rule, "rule"))
            tally.sums, tally.windows = sums, windows
            self._tallies.setdefault(tally.rule.kind, {})[tally.rule.total_name] = tally
