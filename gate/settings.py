"""Rules and settings. Every change is logged and the latest wins, from the file or the console."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

from gate.callers import SERVER, Caller, NeedsPerson
from gate.desk import Desk, Setting
from gate.log import Log
from policy import Rule, only_tightens
from protocol.catalog import ToolError
from protocol.schema import Invalid, nearest, parse, plain
from storage.items import Items

RULES, SETTINGS, FILE = "gate.rules", "gate.settings", "gate.file"
RULES_MAX = 500


class Settings:
    def __init__(self, log: Log, items: Items) -> None:
        self._log, self._items = log, items
        self.declared: dict[str, tuple[str, Setting]] = {}
        self.desk_of_kind: dict[str, str] = {}
        self._defaults: dict[str, Rule] = {}
        self._stored: dict[str, Any] = {}
        self._rules: dict[str, Rule] = {}
        self._by_kind: dict[str, list[Rule]] = {}

    def declare(self, desk: Desk) -> None:
        """Learn a desk's settings, and log those of its default rules that are new."""
        self.declared |= {setting.name: (desk.name, setting) for setting in desk.settings}
        self.desk_of_kind |= {life.kind: desk.name for life in desk.lifecycles}
        self._defaults |= {rule.id: rule for rule in desk.rules}

        def step() -> None:
            for rule in desk.rules:
                if self._log.entry(RULES, rule.id) is None:
                    self._log.note(SERVER, "rule.changed", RULES, rule.id, plain(rule))
            for rule in self.rules().values():
                if rule.per is not None:
                    self._log.state.totals.tally(rule)

        self._log.write(step)

    def rules(self) -> Mapping[str, Rule]:
        with self._log.lock:
            stored = self._log.state.tables.get(RULES, {})
            if stored != self._stored:  # quick: unchanged entries are the very same objects
                self._stored = stored.copy()
                self._rules = {id: parse(Rule, rule, id) for id, rule in stored.items()}
                self._by_kind = {}
                for rule in self._rules.values():
                    if rule.enabled:
                        self._by_kind.setdefault(rule.kind, []).append(rule)
            return self._rules

    def rules_for(self, kind: str) -> list[Rule]:
        self.rules()
        return self._by_kind.get(kind, [])

    def get(self, name: str, person: str = "") -> Any:
        setting = self.declared[name][1]
        value = self._log.entry(SETTINGS, _key(setting, person))
        if value and setting.private:
            value = self._items.get_json(value)
        return setting.default if value is None else parse(setting.type, value, name)

    def checked(self, caller: Caller, name: str, value: object, link: str) -> tuple[Setting, Any]:
        """A setting and what to log for its new value, if the caller may make that change."""
        setting = self._setting(name)
        if caller.agent and setting.set_by != "agent":
            raise NeedsPerson("change that setting", link)
        if setting.set_by == "owner" and "owner" not in caller.roles:
            raise ToolError(f"Only the owner can change {name}.")
        value = plain(parse(setting.type, value, name))
        return setting, self._items.put_json(value) if setting.private else value

    def set(self, by: Caller, setting: Setting, value: object) -> None:
        person = "" if setting.set_by == "owner" else by.person
        key = _key(setting, person)
        if setting.private and (earlier := self._log.entry(SETTINGS, key)):
            self._log.afterwards(partial(self._items.delete, earlier))
        self._log.note(by, "setting.changed", SETTINGS, key, value, person)

    def with_limit(self, caller: Caller, id: str, limit: Decimal) -> Rule:
        """The rule with a new limit: the server's for an owner, else the caller's own copy."""
        rules = self.rules()
        limited = [rule.id for rule in rules.values() if rule.limit is not None]
        if id not in limited:
            raise Invalid(f"No limit is named {id!r}.{nearest(id, limited)}")
        rule, own = rules[id], f"{id}@{caller.person}"
        if "owner" not in caller.roles and "person" not in rule.when:
            when = {**rule.when, "person": (caller.person,)}
            rule = rules.get(own) or replace(rule, id=own, when=when)
        if rule.over is None and limit != int(limit):
            raise Invalid(f"The limit of {id} is a whole number.")
        changed = {"over": limit} if rule.over is not None else {"count_over": int(limit)}
        return parse(Rule, plain(rule) | changed, id)  # type: ignore[no-any-return]

    def allow_change(self, caller: Caller, rule: Rule, link: str) -> None:
        """An owner changes any rule and others their own limits. Their agents only tighten."""
        rules = self.rules()
        self._check(rule)
        if rule.id not in rules and len(rules) >= RULES_MAX:
            raise ToolError(f"There are {RULES_MAX} rules already.")
        # A personal copy is judged against the rule that it was copied from.
        base = rules.get(rule.id.removesuffix(f"@{caller.person}"))
        if base and base.id != rule.id:
            own = replace(base, id=rule.id, when={**base.when, "person": (caller.person,)})
            if only_tightens(rule, {**rules, rule.id: own}):
                if caller.agent and not only_tightens(rule, {rule.id: own, **rules}):
                    raise NeedsPerson("loosen a limit", link)
                return
        if caller.agent and not only_tightens(rule, rules):
            raise NeedsPerson("loosen a limit", link)
        if "owner" not in caller.roles:
            raise ToolError("Only the owner can do that. You can set lower limits for yourself.")

    def put(self, by: Caller, rule: Rule) -> None:
        self._log.note(by, "rule.changed", RULES, rule.id, plain(rule), _whose(rule))

    def follow_file(self, rules: object, settings: object) -> None:
        """Log what changed in the settings file since it was last read, and nothing else."""
        wanted: dict[str, object] = {}
        for given in parse(list[dict[str, Any]], rules, "rules"):
            id = parse(str, given.get("id"), "rules: id")
            # Naming a default rule's id changes only the fields that are given.
            base = plain(self._defaults[id]) if id in self._defaults else {}
            if not base and "kind" not in given and id not in self.rules():
                raise Invalid(f"rules: no rule is named {id!r}.{nearest(id, self._defaults)}")
            rule = parse(Rule, (base or self._log.entry(RULES, id) or {}) | given, f"rules.{id}")
            if rule.id not in self.rules():
                self._check(rule)
            wanted[f"{RULES}/{id}"] = plain(rule)
        for name, value in parse(dict[str, Any], settings, "settings").items():
            setting = self._setting(name)
            if setting.set_by != "owner":
                raise Invalid(f"settings: each person sets {name} for themselves, in the console.")
            wanted[f"{SETTINGS}/{name}"] = plain(parse(setting.type, value, f"settings.{name}"))
        self._log.write(lambda: self._log_differences(wanted))

    def _log_differences(self, wanted: Mapping[str, object]) -> None:
        seen = self._log.table(FILE)
        for place in sorted({*seen, *wanted}):
            value, (table, _, key) = wanted.get(place), place.partition("/")
            if value == seen.get(place):
                continue
            event = "rule.changed" if table == RULES else "setting.changed"
            default = plain(self._defaults.get(key)) if table == RULES else None
            self._log.note(SERVER, event, table, key, default if value is None else value)
            self._log.note(SERVER, "file.read", FILE, place, value)

    def _check(self, rule: Rule) -> None:
        if rule.kind not in self.desk_of_kind:
            hint = nearest(rule.kind, self.desk_of_kind)
            raise Invalid(f"{rule.id}: no desk has operations of kind {rule.kind!r}.{hint}")
        if unknown := {*rule.approvers} - {"controller", "cfo", "owner"}:
            raise Invalid(
                f"{rule.id}: an approver is controller, cfo or owner, not {min(unknown)}."
            )

    def _setting(self, name: str) -> Setting:
        if name not in self.declared:
            raise Invalid(f"No setting is named {name!r}.{nearest(name, self.declared)}")
        return self.declared[name][1]


def _key(setting: Setting, person: str) -> str:
    return setting.name if setting.set_by == "owner" else f"{setting.name}@{person}"


def _whose(rule: Rule) -> str:
    people = rule.when.get("person", ())
    return people[0] if len(people) == 1 else ""
