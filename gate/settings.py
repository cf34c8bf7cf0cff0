"""The settings that desks declare. Every change is logged, and the latest wins."""

from functools import partial
from typing import Any

from gate.callers import Caller, NeedsPerson
from gate.desk import Desk, Setting
from gate.log import Log
from protocol.catalog import ToolError
from protocol.schema import Invalid, nearest, parse, plain
from storage.items import Items

SETTINGS = "gate.settings"


class Settings:
    def __init__(self, log: Log, items: Items) -> None:
        self._log, self._items = log, items
        self.declared: dict[str, tuple[str, Setting]] = {}  # with its desk, by name

    def declare(self, desk: Desk) -> None:
        self.declared |= {setting.name: (desk.name, setting) for setting in desk.settings}

    def named(self, name: str) -> Setting:
        if name not in self.declared:
            raise Invalid(f"No setting is named {name!r}.{nearest(name, self.declared)}")
        return self.declared[name][1]

    def get(self, name: str, person: str = "") -> Any:
        setting = self.declared[name][1]
        value = self._log.entry(SETTINGS, name if setting.set_by == "owner" else f"{name}@{person}")
        if value and setting.private:
            value = self._items.get_json(value)
        return setting.default if value is None else parse(setting.type, value, name)

    def allow_change(self, caller: Caller, name: str, link: str) -> None:
        set_by = self.named(name).set_by
        if caller.agent and set_by != "agent":
            raise NeedsPerson("change that setting", link)
        if set_by == "owner" and "owner" not in caller.roles:
            raise ToolError(f"Only the owner can change {name}.")

    def to_log(self, name: str, value: object) -> object:
        """What the log holds for a valid new value. A private one is stored first."""
        setting = self.named(name)
        value = parse(setting.type, value, name)
        setting.check(value)
        if setting.private:
            return self._items.put_json(plain(value))
        if self._log.redactor.value(plain(value)) != plain(value):
            raise Invalid(f"{name} holds what looks like a key, a code or a card number.")
        return plain(value)

    def set(self, by: Caller, name: str, logged: object) -> None:
        setting = self.declared[name][1] if name in self.declared else None  # its desk may be off
        person = by.person if setting and setting.set_by != "owner" else ""
        key = f"{name}@{person}" if person else name
        if setting and setting.private and (earlier := self._log.entry(SETTINGS, key)):
            self._log.afterwards(partial(self._items.delete, earlier))
        self._log.note(by, "setting.changed", SETTINGS, key, logged, person)
