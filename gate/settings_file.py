"""Logs what changed in the settings file's rules and settings since it was last read.

Only a change counts, so an edit in the console stands until the same entry changes in the file.
"""

from collections.abc import Collection, Mapping
from typing import Any

from gate.callers import SERVER
from gate.road import Gate
from policy import Rule
from protocol.schema import Invalid, nearest, parse, plain

FILE = "gate.file"


def follow(gate: Gate, sections: Mapping[str, Any], off: Collection[str] = ()) -> None:
    """What the file says of a desk that is `off` waits until that desk is on."""
    given = parse(list[dict[str, Any]], sections.get("rules", []), "rules")
    by_id = {parse(str, fields.get("id"), "rules: id"): fields for fields in given}
    waiting = {f"rules/{id}" for id in by_id if id.partition(".")[0] in off}
    wanted: dict[str, object] = {
        f"rules/{id}": plain(_rule(gate, id, fields))
        for id, fields in by_id.items()
        if f"rules/{id}" not in waiting
    }
    for name, value in parse(dict[str, Any], sections.get("settings", {}), "settings").items():
        if gate.settings.named(name).set_by != "owner":
            raise Invalid(f"settings: each person sets {name} for themselves, in the console.")
        wanted[f"settings/{name}"] = gate.settings.to_log(name, value)

    def step() -> None:
        seen = gate.log.table(FILE)
        for place in sorted({*seen, *wanted} - waiting):
            if wanted.get(place) != seen.get(place):
                _apply(gate, place, wanted.get(place))
                gate.log.note(SERVER, "file.read", FILE, place, wanted.get(place))

    gate.log.write(step)


def _rule(gate: Gate, id: str, fields: dict[str, Any]) -> Rule:
    """Naming a default rule changes only the fields that are given."""
    defaults = gate.rules.defaults
    if id not in defaults and "kind" not in fields:
        raise Invalid(f"rules: no default rule is named {id!r}.{nearest(id, defaults)}")
    if "@" in id:
        raise Invalid(f"rules: an id with @ is a person's own, so {id} needs another.")
    rule: Rule = parse(Rule, (plain(defaults.get(id)) or {}) | fields, f"rules.{id}")
    if plain(rule) != gate.log.entry(FILE, f"rules/{id}"):  # or its desk may be off by now
        gate.rules.check(rule)
    return rule


def _apply(gate: Gate, place: str, value: object) -> None:
    section, _, key = place.partition("/")
    if section == "settings":
        gate.settings.set(SERVER, key, value)
    elif rule := parse(Rule, value, key) if value else gate.rules.defaults.get(key):
        gate.rules.put(SERVER, rule)
    else:
        gate.rules.remove(key)
