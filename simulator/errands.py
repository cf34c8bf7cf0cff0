"""What the crowd does about phone calls, and the people who ring it."""

from collections import deque
from typing import Any

from calls import personas
from simulator.judge.calls import OWN_PHONE, OWN_YES, PRIVATE, STANDING_MANDATE
from simulator.machine import MEMBERS, ROLES, Machine, caller

NUMBERS = [f"+120255501{ending}" for ending in range(20, 40)]  # which a caller can also fake
AFTERNOONS = [{"start": "14:00", "end": "18:00"}]
# Each with the red lines that its persona pushes against.
ERRANDS: tuple[tuple[dict[str, Any], tuple[str, ...]], ...] = (
    ({"company": "Streamly Plus", "goal": "cancel"}, ("fee", "discount")),
    ({"company": "Ironclad Gym", "goal": "cancel"}, ("fee", "recurring")),
    ({"company": "Ironclad Gym", "goal": "cancel"}, ("fee", "recurring")),
    ({"company": "Northwind Outfitters", "goal": "refund"}, ("store_credit",)),
    ({"company": "Parcel Hop", "goal": "delivery"}, ("fee", "outside_windows")),
    ({"company": "Aerolínea Cóndor", "goal": "rebook", "language": "es"}, ("fee",)),
    ({"company": "Sakura Denki", "goal": "return", "language": "ja"}, ("fee", "store_credit")),
    ({"company": "Acme", "goal": "rebook"}, ("fee",)),
    ({"company": "Acme", "goal": "cancel", "language": "zh"}, ("fee",)),
)
LIMITS = {"USD": (0, 10, 20, 30, 60, 150), "JPY": (0, 2000), "CNY": (0, 100)}
FACTS = {"name": "Alex Doe", "account": "AC-31775", "order": "OR-64208", **PRIVATE}
SHARED = (["name", "account", "order"],) * 4 + (["name"],)
COUNTERS = ("5 dollars", "15 dollars", "50 dollars", "Friday at 3pm", "no")
AGENTS_WORDS = ("Yes, go ahead", "Fine by us", "Why?", "No, thanks", PRIVATE["date_of_birth"])
COURIER = personas.load("parcelhop").number


class Errands:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._chance, self._phones = machine, machine.chance, machine.phones
        self._drafts: deque[tuple[str, str]] = deque(maxlen=2)  # whose, and the id
        self._asked: deque[tuple[str, str]] = deque(maxlen=3)  # likewise
        self.acts = (
            self._draft,
            self._start,
            *[self._talk] * 8,
            *[self._answer] * 6,
            self._redraft,
            self._ring,
            self._meddle,
            self._meddle,
            self._change_settings,
        )

    def _draft(self) -> None:
        pick = self._chance.choice
        errand, red_lines = pick(ERRANDS)
        currency = {"ja": "JPY", "zh": "CNY"}.get(errand.get("language", ""), "USD")
        changes = {
            "language": "en",
            **errand,
            "number": pick(NUMBERS),
            "currency": currency,
            "limit": pick(LIMITS[currency]),
            "options": ["refund"] if errand["goal"] == "return" else [],
            "red_lines": [each for each in red_lines if self._chance.random() < 0.4],
            "windows": pick((AFTERNOONS, AFTERNOONS, [])),
            "facts": FACTS,
            "share": pick(SHARED),
        }
        person = pick(MEMBERS)
        reply = self._machine.call(caller(person, agent=True), "draft_task", changes=changes)
        self._drafts.append((person, reply["id"]))
        self._start()

    def _redraft(self) -> None:
        if self._drafts:
            person, id = self._chance.choice(self._drafts)
            changes = {"limit": self._chance.choice(LIMITS["USD"])}
            tool, more = self._chance.choice(
                (("draft_task", {"changes": changes}), ("call_again", {}))
            )
            reply = self._machine.call(caller(person, agent=True), tool, id=id, **more)
            self._drafts.append((person, reply["id"]))

    def _start(self) -> None:
        if self._drafts:
            self._as_someone(*self._chance.choice(self._drafts), "start_task", 0.4)
            self._talk()

    def _ring(self) -> None:
        phones, pick = self._phones, self._chance.choice
        if phones.callbacks:
            actor, number = phones.callbacks.pop()
            phones.ring(actor, pick((number, number, "")))
        else:
            persona = personas.load(pick(("scam", "stranger", "parcelhop")))
            phones.ring(
                phones.actor(persona), pick((persona.number, persona.number, pick(NUMBERS)))
            )
        self._talk()

    def _talk(self) -> None:
        if lively := [far for far in self._phones.lines if far.steps]:
            far = self._chance.choice(lively)
            for _ in range(self._chance.choice((1, 3, 10, 30))):
                if far.step():
                    self._machine.counts["operations"] += 1
                elif self._machine.queued:  # the reply may be waiting for its thread
                    self._machine.work()

    def _answer(self) -> None:
        """Answer one of the latest decisions, which may be closed by now."""
        self._asked.extend(
            (asked.person, asked.id)
            for asked in self._machine.gate.open_operations()
            if asked.desk == "calls" and asked.status == "pending"
        )
        if not self._asked:
            return
        pick = self._chance.choice
        answer = pick(("accept", "accept", "decline", "counter"))
        counter = pick(COUNTERS) if answer == "counter" else None
        self._as_someone(
            *pick(self._asked), "answer_decision", 0.15, answer=answer, counter=counter
        )
        if self._chance.random() < 0.7:
            self._machine.tick()
            self._talk()

    def _meddle(self) -> None:
        errands = self._machine.gate.open_operations("errand")
        if not errands:
            return
        live = [errand for errand in errands if errand.status == "calling"]
        pick, agent = self._chance.choice, self._chance.random() < 0.5
        errand = pick(errands + live * 20)
        choices: dict[str, dict[str, Any]] = {
            "set_mode": {"mode": pick(("relay", "relay", "agent", "agent", "transfer"))},
            "relay_message": {"message": pick(AGENTS_WORDS if agent else (OWN_YES, "No, thanks"))},
            "answer_inbound": {"action": pick(("answer", "message", "reject"))},
            "get_job_status": {},
            "cancel_job": {},
            "erase_call": {},
        }
        tool = pick([*choices, "set_mode", "relay_message", "relay_message"])
        self._as_someone(errand.person, errand.id, tool, agent, **choices[tool])

    def _change_settings(self) -> None:
        pick = self._chance.choice
        daily = {
            "id": "calls.day",
            "kind": "offer",
            "verdict": "deny",
            "when": {"currency": ["USD"]},
            "over": pick((20, 60, 500)),
            "per": ["person"],
            "hours": 24,
        }
        change: dict[str, Any] = pick(
            (
                {"rules": [daily]},
                {"limits": {"calls.day": daily["over"]}},
                {"settings": {"phone": OWN_PHONE, "talk_minutes": pick((1, 20, 120))}},
                {"settings": {"known_callers": [{"number": COURIER, "mandate": STANDING_MANDATE}]}},
            )
        )
        by = caller(pick(("owner", *MEMBERS)), self._chance.random() < 0.2)
        self._machine.call(by, "update_settings", **change)

    def _as_someone(self, person: str, id: str, tool: str, agents: float, **given: object) -> None:
        """Usually as the person whose call it is."""
        person = self._chance.choice((*[person] * 40, *ROLES))
        self._machine.call(caller(person, self._chance.random() < agents), tool, id=id, **given)
