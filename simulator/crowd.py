"""The people and their assistants. They repeat themselves, dawdle and try what they may not."""

import contextlib
from collections import deque
from itertools import islice
from typing import Any

from simulator.errands import Errands
from simulator.machine import DELAY_SECONDS_MAX, MEMBERS, ROLES, Machine, TurnedAway, caller
from storage import Unwritable

ACCOUNTANTS = ("owner", "cleo", "dayo")
VENDORS = ("Acme", "ACME Inc.", "Northway", "northway ltd", "Brightline", "BRIGHTLINE, LLC")
ACCRUALS = (50, 50, 400, 400, 2500, 5000, 5001, 12_000, 30_000)
MONTHS = ("2026-10", "2026-11", "2026-12", "2027-01", "2027-02")
SPELLINGS = ("0803123{}", "+234 803 123 {}", "234803123{}", "(0803) 123-{}")
PLANS = (500, 1000, 3500)
AMOUNTS = (500, 500, 2000, 9000, 25_000, 50_000, 50_001)
LIMITS = {
    "payments.each": (5000, 50_000, 50_000),
    "payments.day": (20_000, 100_000, 400_000, 400_000),
    "payments.server-day": (150_000, 1_000_000, 1_000_000),
    "books.vendor-approval": (1000, 5000, 40_000),
    "books.account-approval": (5000, 40_000),
    "books.automatic-cap": (3000, 25_000),
    "books.vendor-ceiling": (20_000, 50_000, 200_000),
}
PAUSES = (1, 1, 1, 2, 2, 5, 5, 30, 300, 900, 4 * 3600, 86_400)


class Crowd:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._chance = machine, machine.chance
        self._asked: deque[tuple[str, str, dict[str, Any]]] = deque(maxlen=6)  # who, tool, what
        self._known: deque[tuple[str, str]] = deque(maxlen=4)  # whose, and the id
        self._acts = (
            *[self._pay] * 10,
            *[self._accrue] * 4,
            *[self._repeat] * 5,
            *[self._answer] * 16,
            *[machine.work] * 8,
            *[self._pause] * 4,
            self._cancel,
            self._undo,
            self._close_books,
            self._look,
            self._settle,
            self._change_limit,
            self._snapshot,
            *Errands(machine).acts * self._chance.choice((0, 1, 2, 10)),
        )

    def act(self) -> None:
        with contextlib.suppress(TurnedAway, Unwritable):
            self._chance.choice(self._acts)()

    def _pay(self) -> None:
        pick = self._chance.choice
        ending, amount = pick(("1111", "2222", "3333")), pick(AMOUNTS)
        phone = pick(SPELLINGS).format(ending)
        request: dict[str, Any] = pick(
            (
                {"capability": "airtime", "recipient": phone},
                {"capability": "airtime", "recipient": phone, "memo": pick(("", "for the week"))},
                {"capability": "data", "recipient": phone, "amount": pick(PLANS)},
                {"capability": "bill", "recipient": f"4501234{ending}", "biller": "ikeja"},
                {"capability": "transfer", "recipient": f"012345{ending}", "bank": "GTB"},
            )
        )
        self._ask(pick(MEMBERS), "execute_transaction", {"amount": amount} | request)

    def _accrue(self) -> None:
        pick = self._chance.choice
        request = {
            "amount": pick(ACCRUALS),
            "account": pick(("rent", "Expenses:Freight", "Legal")),
            "vendor": pick(VENDORS),
            "period": pick(MONTHS),
        }
        self._ask(pick(ACCOUNTANTS), "accrual_propose", request)

    def _repeat(self) -> None:
        if self._asked:
            person, tool, request = self._chance.choice(self._asked)
            id = self._ask(person, tool, request)
            if self._chance.random() < 0.3:
                self._ask(person, tool, request | {"repeat_of": id})

    def _ask(self, person: str, tool: str, request: dict[str, Any]) -> str:
        self._asked.append((person, tool, request))
        reply = self._machine.call(caller(person, self._chance.random() < 0.8), tool, **request)
        if reply["status"] != "refused":
            self._known.append((person, reply["id"]))
        return str(reply["id"])

    def _about_one(self, tool: str, agents: float, **arguments: object) -> None:
        """Call a tool about a recent operation, usually as someone who may."""
        if self._known:
            person, id = self._chance.choice(self._known)
            likely = ACCOUNTANTS * 8 if id.startswith("acc") else (person,) * 24
            person = self._chance.choice((*likely, *ROLES))
            by = caller(person, self._chance.random() < agents)
            self._machine.call(by, tool, id=id, **arguments)

    def _answer(self) -> None:
        answer = "accept" if self._chance.random() < 0.9 else "decline"
        self._about_one("answer_decision", 0.1, answer=answer)

    def _cancel(self) -> None:
        self._about_one("cancel_transaction", 0.8)

    def _undo(self) -> None:
        """Void or reverse an accrual that counts, as the status allows or not."""
        accruals = islice(self._machine.gate.operations("accrual"), 50)
        if counted := [each.id for each in accruals if each.phase != "freed"]:
            pick = self._chance.choice
            by = caller(pick((*ACCOUNTANTS * 4, *ROLES)), self._chance.random() < 0.2)
            tool = pick(("void_entry", "reverse_entry"))
            self._machine.call(by, tool, id=pick(counted), reason="Wrong")

    def _close_books(self) -> None:
        pick = self._chance.choice
        two_people = {
            "id": "books.two-people",
            "kind": "accrual",
            "verdict": "ask",
            "over": 10_000,
            "per": ["period", "vendor"],
            "approvers": ["controller", "cfo"],
            "enabled": pick((True, False)),
        }
        choices: dict[str, dict[str, Any]] = {
            "lock_period": {"period": pick(MONTHS[:3])},
            "reopen_period": {"period": pick(MONTHS[:3]), "reason": "A late bill"},
            "export_entries": {"period": pick(MONTHS), "system": "quickbooks"},
            "update_settings": {"rules": [two_people]},
        }
        tool, by = pick(list(choices)), caller("owner", self._chance.random() < 0.2)
        self._machine.call(by, tool, **choices[tool])

    def _look(self) -> None:
        self._about_one("get_transaction_status", 0.8)

    def _settle(self) -> None:
        """A person asks the vendor about an old unknown payment, and is told the truth."""
        machine = self._machine
        for operation in machine.gate.open_operations("payment"):
            old = machine.gate.log.now() > operation.moved_at + 2 * DELAY_SECONDS_MAX
            if operation.status == "unknown" and old:
                paid = machine.judge.payments.taken(machine.judge.stories[operation.id])
                outcome = "succeeded" if paid else "failed"
                by = caller(operation.person, self._chance.random() < 0.2)
                machine.call(
                    by, "settle_transaction", id=operation.id, outcome=outcome, note="Rang"
                )
                return

    def _change_limit(self) -> None:
        rule = self._chance.choice(list(LIMITS))
        by = caller(self._chance.choice(("owner", "owner", "ada")), self._chance.random() < 0.3)
        self._machine.call(by, "update_settings", limits={rule: self._chance.choice(LIMITS[rule])})

    def _pause(self) -> None:
        self._machine.pass_time(self._chance.choice(PAUSES))
        if self._chance.random() < 0.8:  # or the timer is late
            self._machine.tick()

    def _snapshot(self) -> None:
        self._machine.gate.log.snapshot(tail=300)
