"""Running totals. An open operation always counts; a kept one counts until its window passes."""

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


class Tally:
    """One rule's totals, by the values of its `per` terms."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.counts_all = not (rule.is_scoped or rule.automatic_only)
        self.seconds = (rule.hours or 0) * 3600
        self.sums: dict[str, tuple[int, int]] = {}  # (minor, operations)
        self.windows: dict[str, dict[str, list[int]]] = {}  # by operation id, [kept_at, minor]
        # A window is added up once a second at most: (since when, minor, operations).
        self._recent: dict[str, tuple[int, int, int]] = {}
        self._values = itemgetter("currency", *(rule.per or ("currency",)))

    def key(self, terms: Mapping[str, str], demo: bool) -> str:
        """Currencies are never added together, and the demo never counts toward real totals."""
        values = "\x1f".join(self._values(terms))
        return f"demo\x1e{values}" if demo else values

    def total(self, key: str, now: int) -> tuple[int, int]:
        if key not in self.windows:
            return self.sums.get(key, NOTHING)
        since, minor, operations = self._recent.get(key, (None, 0, 0))
        if since != now - self.seconds:
            since = now - self.seconds
            recent = [kept for at, kept in self.windows[key].values() if at > since]
            _, minor, operations = self._recent[key] = since, sum(recent), len(recent)
        open_minor, open_operations = self.sums.get(key, NOTHING)
        return open_minor + minor, open_operations + operations

    def keep(self, key: str, operation: Operation, sign: int) -> None:
        """Put a kept operation in its window, or with `sign` -1 take it out."""
        at, minor = operation.kept_at or 0, operation.commitment.amount.minor
        window = self.windows.setdefault(key, {})
        if sign > 0:
            window[operation.id] = [at, minor]
        elif not window.pop(operation.id, None):
            return
        if (recent := self._recent.get(key)) and at > recent[0]:
            self._recent[key] = recent[0], recent[1] + sign * minor, recent[2] + sign

    def counts(self, operation: Operation, terms: Mapping[str, str]) -> bool:
        automatic = operation.verdict.outcome == "allow"
        return (automatic or not self.rule.automatic_only) and self.rule.covers(terms)

    def forget(self, now: int) -> None:
        horizon, self._recent = now - self.seconds - CLOCK_SLACK_SECONDS, {}
        for key, window in list(self.windows.items()):
            if not window or min(window.values())[0] <= horizon:
                self.windows[key] = {id: kept for id, kept in window.items() if kept[0] > horizon}
                if not self.windows[key]:
                    del self.windows[key]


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
            tally.forget(now)
        return [[plain(tally.rule), tally.sums, tally.windows] for tally in tallies]

    def restore(self, saved: list[Any]) -> None:
        for rule, sums, windows in saved:
            tally = Tally(parse(Rule, rule, "rule"))
            tally.sums = {key: (minor, operations) for key, (minor, operations) in sums.items()}
            tally.windows = windows
            self._tallies.setdefault(tally.rule.kind, {})[tally.rule.total_name] = tally


def count(operation: Operation, tallies: Iterable[Tally], sign: int) -> None:
    """Add an operation to each tally that counts it, or with `sign` -1 take it out again."""
    if operation.phase == "freed":
        return
    terms, demo = operation.commitment.all_terms(), operation.demo
    minor = sign * operation.commitment.amount.minor
    for tally in tallies:
        if not (tally.counts_all or tally.counts(operation, terms)):
            continue
        try:
            key = tally.key(terms, demo)
        except KeyError:
            continue  # it predates a rule that names a term which it lacks
        if not tally.seconds or operation.phase == "open":
            earlier, operations = tally.sums.get(key, NOTHING)
            if operations + sign:
                tally.sums[key] = earlier + minor, operations + sign
            else:
                del tally.sums[key]
        else:
            tally.keep(key, operation, sign)
