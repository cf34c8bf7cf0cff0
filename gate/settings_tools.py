"""The tools that show, preview and change rules and settings."""

from decimal import Decimal
from itertools import islice
from typing import Annotated, Any, TypedDict

from gate import preview
from gate.callers import Caller
from gate.desk import Setting
from gate.operations import iso
from gate.road import Gate
from gate.zones import zone
from policy import Rule
from protocol.catalog import ToolError, tool, unchanging
from protocol.schema import plain

Limits = Annotated[dict[str, Decimal] | None, "New limits, by rule id"]
Rules = Annotated[list[Rule] | None, "Rules to add or replace whole"]

SETTINGS_OF_THE_GATE = (
    Setting("self_approval", bool, False, "Whoever asked for something may also approve it."),
    Setting("language", str, "en", "The language that you are spoken to in.", "agent"),
    Setting("zone", str, "UTC", "Your time zone, such as Africa/Lagos.", "person", check=zone),
)


class CurrentSettings(TypedDict):
    summary: str
    person: str
    roles: list[str]
    agent: bool
    desks: dict[str, str]
    rules: list[dict[str, Any]]
    settings: dict[str, Any]


class Updated(TypedDict):
    summary: str
    status: str
    changed: list[str]
    receipt: str


class Difference(TypedDict):
    id: str
    title: str
    at: str
    before: str
    after: str
    reasons: list[str]


class Previewed(TypedDict):
    summary: str
    considered: int
    differences: list[Difference]


class SettingsTools:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    @tool("read", card="limits")
    def get_settings(self, caller: Caller) -> CurrentSettings:
        """Who you are acting as, the rules and limits in force, and the settings."""
        return self._gate.log.memo(self._settings, caller)

    @tool("propose", idempotent=True)
    def update_settings(
        self,
        caller: Caller,
        limits: Limits = None,
        rules: Rules = None,
        settings: Annotated[dict[str, Any] | None, "New values, by setting name"] = None,
    ) -> Updated:
        """Change limits, rules or settings. An assistant can only tighten a limit."""
        gate, link = self._gate, f"{self._gate.url}/settings"
        if not (limits or rules or settings):
            raise ToolError("Give limits, rules or settings to change.")
        for name in settings or ():
            gate.settings.allow_change(caller, name, link)
            gate.admit(caller, gate.settings.declared[name][0], "propose")
        values = {name: gate.settings.to_log(name, v) for name, v in (settings or {}).items()}

        def step() -> Updated:
            # Everything is checked before anything is logged, so a request is all or nothing.
            new = self._new_rules(caller, limits, rules)
            gate.rules.allow_changes(caller, new, link)
            for rule in new:
                gate.admit(caller, gate.rules.desk_of_kind[rule.kind], "propose")
            for rule in new:
                gate.rules.put(caller, rule, gate.desks[gate.rules.desk_of_kind[rule.kind]].demo)
            for name, value in values.items():
                gate.settings.set(caller, name, value)
            changed = [*(rule.id for rule in new), *(settings or ())]
            summary = "That is changed."
            if any(map(gate.rules.ends_with_demo, new)):
                summary = "That is changed, and what it loosens is for the demo only."
            summary += f" {new[0].words}" if len(new) == 1 else ""
            receipt = str(gate.log.state.head)
            return Updated(summary=summary, status="changed", changed=changed, receipt=receipt)

        return gate.log.write(step)

    @tool("read")
    def preview_settings(
        self, caller: Caller, limits: Limits = None, rules: Rules = None
    ) -> Previewed:
        """How recent requests would have been decided under new limits or rules. It only reads."""
        gate, new = self._gate, {rule.id: rule for rule in self._new_rules(caller, limits, rules)}
        current, considered, differences = gate.rules.all(), 0, []
        for kind in sorted({rule.kind for rule in new.values()}):
            desk = gate.rules.desk_of_kind.get(kind, kind)
            gate.admit(caller, desk, "read")
            whose = None if gate.desks[desk].shared else caller.person
            past = list(islice(gate.operations(kind, whose), preview.PREVIEWED_OPERATIONS_MAX))[
                ::-1
            ]
            before = preview.verdicts(past, list(current.values()))
            after = preview.verdicts(past, list({**current, **new}.values()))
            considered += len(past)
            differences += [
                Difference(
                    id=operation.id,
                    title=gate.describe(operation).title,
                    at=iso(operation.at),
                    before=was.outcome,
                    after=would.outcome,
                    reasons=list(would.reasons),
                )
                for operation, was, would in zip(past, before, after, strict=True)
                if was.outcome != would.outcome
            ]
        summary = f"That would have changed {len(differences)} of the last {considered} verdicts."
        return Previewed(summary=summary, considered=considered, differences=differences)

    def _new_rules(self, caller: Caller, limits: Limits, rules: Rules) -> list[Rule]:
        limited = [self._gate.rules.with_limit(caller, *each) for each in (limits or {}).items()]
        return [*limited, *(rules or ())]

    def _settings(self, caller: Caller) -> CurrentSettings:
        gate = self._gate
        rules = [rule for rule in gate.rules.all().values() if self._shows_rule(caller, rule)]
        limits = sum(rule.enabled and rule.limit is not None for rule in rules)
        who = f"{caller.person}'s assistant" if caller.agent else caller.person
        shown: CurrentSettings = {
            "summary": f"You are acting as {who}, under {limits} limit{'s' * (limits != 1)}.",
            "person": caller.person,
            "roles": sorted(caller.roles),
            "agent": caller.agent,
            "desks": {
                name: "demo" if desk.demo else "real"
                for name, desk in gate.desks.items()
                if name != "gate" and gate.reaches(caller, name)
            },
            "rules": [plain(rule) for rule in rules],
            "settings": {
                name: plain(gate.settings.get(name, caller.person))
                for name, (desk, setting) in gate.settings.declared.items()
                if gate.reaches(caller, desk) and not (setting.private and caller.agent)
            },
        }
        return unchanging(shown)

    def _shows_rule(self, caller: Caller, rule: Rule) -> bool:
        desk = self._gate.rules.desk_of_kind.get(rule.kind, "")
        return self._gate.reaches(caller, desk) and self._gate.rules.shows(caller, rule)
