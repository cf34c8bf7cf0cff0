"""Why an action is allowed, held for a person or refused.

`decide` is pure: it reads no clock, file or network. Accrual tiers, spending limits and call
mandates are all rules for it. Deny beats ask, ask beats allow, and where no rule matches or a rule
cannot be evaluated the answer is deny.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple

from money import Money, places

Outcome = Literal["allow", "ask", "deny"]
STRICTNESS: Mapping[Outcome, int] = {"allow": 0, "ask": 1, "deny": 2}


class Commitment(NamedTuple):
    """What someone would be bound to: an accrual, a payment, an offer heard on a call."""

    kind: str
    amount: Money
    counterparty: str
    terms: Mapping[str, str]
    person: str = ""

    def all_terms(self) -> dict[str, str]:
        """Everything that a rule can name. Letter case never tells two terms apart."""
        _, amount, counterparty, given, person = self
        terms = {}
        for name, value in given.items():
            terms[name] = value.casefold()
        terms["counterparty"], terms["person"] = counterparty.casefold(), person.casefold()
        terms["currency"] = amount.currency.casefold()
        return terms


class Total(NamedTuple):
    """What earlier operations have taken of a rule's running total."""

    minor: int = 0
    operations: int = 0


Totals = Mapping[str, tuple[int, int]]  # each a `Total`, by the id of its rule


class Verdict(NamedTuple):
    outcome: Outcome
    rules: tuple[str, ...]
    reasons: tuple[str, ...]
    approvers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rule:
    """Gives its verdict to each commitment of its kind that is in its scope and past its limit."""

    id: str
    kind: str
    verdict: Outcome
    reason: str = ""  # `{limit}` stands for the limit

    # Scope. Ranges compare as text, which orders ISO dates and times, and include both ends.
    when: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unless: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    between: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    # Limit. With no currency, `over` is in the commitment's own.
    over: Decimal | None = None
    currency: str | None = None
    count_over: int | None = None

    # With `per`, the limit is on the total of the operations in scope that share those terms.
    per: tuple[str, ...] | None = None
    hours: int | None = None
    automatic_only: bool = False

    # Roles that must each accept, as different people. With none, the person who asked answers.
    approvers: tuple[str, ...] = ()
    enabled: bool = True

    def __post_init__(self) -> None:
        if self.over is not None and not (self.over.is_finite() and self.over >= 0):
            raise ValueError("over must be zero or more")
        if self.count_over is not None and self.count_over < 0:
            raise ValueError("count_over must be zero or more")
        if self.over is not None and self.count_over is not None:
            raise ValueError("a rule has one limit: over or count_over")
        if self.per is None and (self.hours or self.automatic_only or self.count_over is not None):
            raise ValueError("hours, count_over and automatic_only need per (it may be empty)")
        if self.hours is not None and self.hours <= 0:
            raise ValueError("hours must be above zero")
        if self.verdict == "allow" and self.limit is not None:
            raise ValueError("a limit belongs on the ask or deny rule that applies past it")
        if self.approvers and self.verdict != "ask":
            raise ValueError("only an ask rule has approvers")
        if any(len(ends) != 2 for ends in self.between.values()):
            raise ValueError("each range in between is [first, last]")

    @property
    def limit(self) -> Decimal | int | None:
        return self.count_over if self.over is None else self.over

    @cached_property
    def words(self) -> str:
        """The rule as a person reads it."""
        limit = "" if self.limit is None else f"{self.limit:,} {self.currency or ''}".rstrip()
        return (self.reason or f"Rule {self.id} says {self.verdict}.").replace("{limit}", limit)

    @cached_property
    def alone(self) -> Verdict:
        return Verdict(
            self.verdict, (self.id,), (self.words,), tuple(dict.fromkeys(self.approvers))
        )

    @cached_property
    def scope(self) -> list[list[tuple[str, list[str]]]]:
        return [
            [(name, [value.casefold() for value in part[name]]) for name in sorted(part)]
            for part in (self.when, self.unless, self.between)
        ]

    @cached_property
    def is_scoped(self) -> bool:
        return any(self.scope)

    @cached_property
    def total_name(self) -> str:
        """The same for all rules that limit the same running total."""
        return repr((self.kind, self.scope, self.per, self.hours, self.automatic_only))

    @cached_property
    def _over_minor(self) -> Mapping[int, int]:
        """`over` in minor units, by a currency's number of places."""
        return {n: int((self.over or Decimal()).scaleb(n)) for n in (0, 2, 3)}

    def covers(self, terms: Mapping[str, str]) -> bool:
        when, unless, between = self.scope
        for name, values in when:
            if terms.get(name) not in values:
                return False
        for name, values in unless:
            if terms.get(name) in values:
                return False
        for name, (first, last) in between:
            if name not in terms or not first <= terms[name] <= last:
                return False
        return True

    def is_passed(self, minor: int, currency: str, totals: Totals) -> bool:
        operations = 1
        if self.per is not None:
            earlier_minor, earlier_operations = totals[self.id]
            minor, operations = minor + earlier_minor, operations + earlier_operations
        if self.over is None:
            return self.count_over is None or operations > self.count_over
        if self.currency and self.currency != currency:
            raise ValueError(f"its limit is in {self.currency}, not {currency}")
        return minor > self._over_minor[places(currency)]


def decide(commitment: Commitment, rules: Iterable[Rule], totals: Totals) -> Verdict:
    """The verdict, with the rules that settled it."""
    kind, (minor, currency) = commitment.kind, commitment.amount
    if minor < 0:
        return Verdict("deny", (), ("A negative amount would lower the running totals.",))
    terms: Mapping[str, str] = {}
    matched: dict[Outcome, list[Rule]] = {}
    for rule in rules:
        if rule.kind != kind or not rule.enabled:
            continue
        if rule.is_scoped and not rule.covers(terms := terms or commitment.all_terms()):
            continue
        try:
            if rule.is_passed(minor, currency, totals):
                matched.setdefault(rule.verdict, []).append(rule)
        except KeyError:
            return _cannot(rule, f"it has no total by {' and '.join(rule.per or ['anything'])}")
        except ValueError as error:
            return _cannot(rule, str(error))
    settling = matched.get("deny") or matched.get("ask") or matched.get("allow")
    if not settling:
        return Verdict("deny", (), ("No rule allows this.",))
    verdict = settling[0].alone
    for rule in settling[1:]:
        approvers = tuple(dict.fromkeys(verdict.approvers + rule.approvers))
        verdict = Verdict(
            rule.verdict, (*verdict.rules, rule.id), (*verdict.reasons, rule.words), approvers
        )
    return verdict


def _cannot(rule: Rule, why: str) -> Verdict:
    return Verdict("deny", (rule.id,), (f"Rule {rule.id} cannot be applied: {why}.",))
