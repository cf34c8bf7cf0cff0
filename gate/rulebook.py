"""The rules in force, and who may change which. Every change is logged, and the latest wins.

A rule whose id is `ID@person` is that person's own, lower copy of a limit. Every other rule is the
server's. A rule that is loosened to try a demo goes back when that desk becomes real.
"""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from gate.callers import SERVER, Caller, NeedsPerson
from gate.desk import Desk
from gate.log import Log
from gate.redact import WHOLE_NUMBER
from gate.strictness import loosens, only_tightens
from policy import Rule
from protocol.catalog import ToolError
from protocol.schema import Invalid, nearest, parse, plain

RULES = "gate.rules"
BEFORE_DEMO = "gate.rules-before-demo"  # the kind, and what each rule `was` until a demo changed it
RULES_MAX = 500
COMMON_TERMS = ("counterparty", "currency", "person")
APPROVERS = ("controller", "cfo", "owner")


class Rulebook:
    def __init__(self, log: Log) -> None:
        self._log = log
        self.desk_of_kind: dict[str, str] = {}
        self.defaults: dict[str, Rule] = {}
        self._terms: dict[str, Collection[str] | None] = {}
        self._stored: dict[str, Any] = {}
        self._rules: dict[str, Rule] = {}
        self._by_kind: dict[str, list[Rule]] = {}

    def declare(self, desk: Desk) -> None:
        """Log those of a desk's default rules that are new, and end its demo's if it is real."""
        self.desk_of_kind |= {life.kind: desk.name for life in desk.lifecycles}
        self._terms |= {life.kind: life.terms for life in desk.lifecycles}
        self.defaults |= {rule.id: rule for rule in desk.rules}

        def step() -> None:
            for rule in desk.rules:
                # A rule of another kind that took this id must not keep a default limit out.
                if (self._log.entry(RULES, rule.id) or {}).get("kind") != rule.kind:
                    self.put(SERVER, rule)
            if not desk.demo:
                self._end_demo({life.kind for life in desk.lifecycles})
            totalled = [rule for rule in self.all().values() if rule.per is not None]
            self._log.state.totals.want(*totalled)
            for rule in totalled:
                if rule.kind in self.desk_of_kind:
                    self._log.state.totals.tally(rule)

        self._log.write(step)

    def all(self) -> Mapping[str, Rule]:
        with self._log.lock:
            stored = self._log.state.tables.get(RULES, {})
            if stored != self._stored:  # quick: unchanged entries are the very same objects
                self._rules = {id: parse(Rule, rule, id) for id, rule in stored.items()}
                self._stored, self._by_kind = stored.copy(), {}
                for rule in self._rules.values():
                    if rule.enabled:
                        self._by_kind.setdefault(rule.kind, []).append(rule)
            return self._rules

    def of_kind(self, kind: str) -> list[Rule]:
        self.all()
        return self._by_kind.get(kind, [])

    def with_limit(self, caller: Caller, id: str, limit: Decimal) -> Rule:
        """The rule with a new limit: the server's for an owner, else the caller's own copy."""
        limited = {rule.id: rule for rule in self.all().values() if self.shows(caller, rule)}
        limited = {name: rule for name, rule in limited.items() if rule.limit is not None}
        if id not in limited:
            raise Invalid(f"No limit is named {id!r}.{nearest(id, limited)}")
        rule = limited[id]
        if "owner" not in caller.roles and "@" not in id:
            rule = _copy_for(caller.person, rule)
        if rule.over is None and limit != int(limit):
            raise Invalid(f"The limit of {id} is a whole number.")
        changed = {"over": limit} if rule.over is not None else {"count_over": int(limit)}
        changed_rule: Rule = parse(Rule, plain(rule) | changed, id)
        return changed_rule

    def allow_changes(self, caller: Caller, new: Sequence[Rule], link: str) -> None:
        """An owner changes the server's rules, and anyone their own. Their agents only tighten."""
        rules = self.all()
        # Half of the room is kept from agents, so that they cannot crowd out the owner.
        room = RULES_MAX // 2 if caller.agent else RULES_MAX
        if len({*rules, *(rule.id for rule in new)}) > max(room, len(rules)):
            raise ToolError(f"That would make over {room} rules.")
        for rule in new:
            self.check(rule)
            base, personal, person = rule.id.partition("@")
            if personal and (person != caller.person or base not in rules):
                raise ToolError(f"{rule.id} is not your own copy of a limit. Choose another id.")
            copy = {rule.id: _copy_for(person, rules[base])} if personal else {}
            if caller.agent and not only_tightens(rule, {**copy, **rules}):
                raise NeedsPerson("loosen a limit", link)
            if not (
                only_tightens(rule, {**rules, **copy}) if personal else "owner" in caller.roles
            ):
                raise ToolError(
                    "Only the owner can do that. You can set lower limits for yourself."
                )

    def check(self, rule: Rule) -> None:
        """Refuse a rule that could never work as its author meant."""
        if rule.kind not in self.desk_of_kind:
            hint = nearest(rule.kind, self.desk_of_kind)
            raise Invalid(f"{rule.id}: no desk has operations of kind {rule.kind!r}.{hint}")
        if rule.kind != self.defaults.get(rule.id, rule).kind:
            raise Invalid(f"{rule.id} is a rule for another kind. Choose another id.")
        if unknown := set(rule.approvers) - set(APPROVERS):
            raise Invalid(f"{rule.id}: an approver is one of {APPROVERS}, not {min(unknown)}.")
        known = [*COMMON_TERMS, *(self._terms[rule.kind] or ())]
        for term in (*rule.when, *rule.unless, *rule.between, *(rule.per or ())):
            if self._terms[rule.kind] is not None and term not in known:
                raise Invalid(
                    f"{rule.id}: a {rule.kind} has no term {term!r}.{nearest(term, known)}"
                )
        if any(
            re.fullmatch(WHOLE_NUMBER, v)
            for vs in (*rule.when.values(), *rule.unless.values())
            for v in vs
        ):
            raise Invalid(
                f"{rule.id}: no term holds a whole number. Use the result's counterparty."
            )
        if self._log.redactor.value(plain(rule)) != plain(rule):
            raise Invalid("That rule holds what looks like a key, a code or a card number.")

    def put(self, by: Caller, rule: Rule, demo: bool = False) -> None:
        was, marked = self._log.entry(RULES, rule.id), self._log.entry(BEFORE_DEMO, rule.id)
        if demo != bool(marked):
            mark = {"kind": rule.kind, "was": was} if demo else None
            self._log.note(SERVER, "rule.marked", BEFORE_DEMO, rule.id, mark)
        people = rule.when.get("person", ())
        whose = people[0].casefold() if len(people) == 1 else ""
        self._log.note(by, "rule.changed", RULES, rule.id, plain(rule), whose)

    def remove(self, id: str) -> None:
        self._log.note(SERVER, "rule.removed", RULES, id, None)

    def ends_with_demo(self, rule: Rule) -> bool:
        mark = self._log.entry(BEFORE_DEMO, rule.id)
        return bool(mark) and loosens(rule, parse(Rule | None, mark["was"], rule.id))

    def _end_demo(self, kinds: Collection[str]) -> None:
        for id, mark in self._log.table(BEFORE_DEMO).items():
            if mark["kind"] not in kinds:
                continue
            loosened = id in self.all() and self.ends_with_demo(self.all()[id])
            self._log.note(SERVER, "rule.marked", BEFORE_DEMO, id, None)
            if not loosened:
                continue
            logging.getLogger("remit").warning("%s was loosened in the demo. That is undone.", id)
            if mark["was"]:
                self.put(SERVER, parse(Rule, mark["was"], id))
            else:
                self.remove(id)

    def shows(self, caller: Caller, rule: Rule) -> bool:
        """A rule about particular people is shown to them and to the owner."""
        people = map(str.casefold, rule.when.get("person", (caller.person,)))
        return "owner" in caller.roles or caller.person in people


def _copy_for(person: str, rule: Rule) -> Rule:
    return replace(rule, id=f"{rule.id}@{person}", when={**rule.when, "person": (person,)})
