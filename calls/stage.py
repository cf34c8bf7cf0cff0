"""The demo's telephone service. Nothing is dialled: a persona or the person plays the other side.

A line moves on by one thing said at each tick, so a scene goes at a pace that can be watched, and
a test that ticks in a loop goes as fast as it likes.
"""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from calls import line
from calls.errand import local
from calls.line import NUMBER_DIGITS_MIN, Dial, Line, Report
from calls.memory import Memory
from gate.road import Gate
from protocol.catalog import ToolError

if TYPE_CHECKING:  # the server starts without them
    from calls.personas import Actor, Persona, Said

CALLBACK_TICKS = 4


class StagedLine:
    def __init__(self, actor: "Actor | None", person: str) -> None:
        self.actor, self.person = actor, person
        self.report: Report = lambda event: None
        self.over = False
        self._unsaid = 0  # the actor's lines that are still to come
        self._lock = threading.Lock()
        self._steps: deque[Callable[[], None]] = deque()

    def say(self, turn: int, text: str, language: str) -> None:
        self._steps.append(partial(self._play, turn, text, self._unsaid > 0))

    def press(self, keys: str) -> None:
        if self.actor:
            self.speak(self.actor.pressed(keys))

    def transfer(self, number: str) -> None:
        self.hang_up()

    def hang_up(self) -> None:
        self._steps.append(self._end)

    def speak(self, lines: list["Said"]) -> None:
        for said in lines:
            heard = line.Heard(said.text, said.language, gloss=said.gloss)
            self._steps.append(partial(self._utter, heard))
            self._unsaid += 1
            if said.hangs_up:
                self.hang_up()

    def take_over(self) -> None:
        """The person plays the other side from here on, and has read all that was said."""
        self.actor = None
        while self._steps and not self.over:
            self.tick()

    def tick(self) -> None:
        with self._lock:
            if self._steps and not self.over:
                self._steps.popleft()()

    def _utter(self, heard: line.Heard) -> None:
        self._unsaid -= 1
        self.report(heard)

    def _play(self, turn: int, text: str, talked_over: bool) -> None:
        self.report(line.Spoken(turn))
        if self.actor and talked_over:
            self.actor.heard.append(text)
        elif self.actor:
            self.speak(self.actor.reply(text))

    def _end(self) -> None:
        self.over = True
        self.report(line.Ended())


class Stage:
    number = "+12025550100"  # in the range kept for fiction
    recording = False

    def __init__(
        self, gate: Gate, memory: Memory, ring: Callable[[str, Line, str], Report]
    ) -> None:
        self._gate, self._memory, self._ring = gate, memory, ring
        self.lines: list[StagedLine] = []
        self._callbacks: dict[StagedLine, int] = {}  # ticks to go

    def screen(self, number: str) -> str:
        if sum(map(str.isdigit, number)) < NUMBER_DIGITS_MIN:
            raise ToolError("Remit never dials emergency or short numbers. Call them yourself.")
        return number

    def dial(self, dial: Dial, report: Report) -> Line:
        from calls import personas

        brief = self._memory.require(dial.call).brief
        mandate, actor = brief.mandate, None
        if brief.other_side == "persona":
            persona = personas.cast(mandate.company, mandate.goal, mandate.language)
            actor = self._actor(persona, dial.by.person, mandate.company)
        staged = StagedLine(actor, dial.by.person)
        staged.report = report
        report(line.Answered())
        if actor:
            staged.speak(actor.opening())
        self.lines.append(staged)
        return staged

    def ring(self, persona: str, person: str) -> None:
        from calls import personas

        self._call_in(self._actor(personas.load(persona), person), person)

    def tick(self) -> None:
        for staged in list(self.lines):
            staged.tick()
            if staged.over:
                self.lines.remove(staged)
                if staged.actor and staged.actor.call_back():
                    self._callbacks[staged] = CALLBACK_TICKS
        for staged in list(self._callbacks):
            self._callbacks[staged] -= 1
            if not self._callbacks[staged] and staged.actor:
                del self._callbacks[staged]
                self._call_in(staged.actor, staged.person)

    def _call_in(self, actor: "Actor", person: str) -> None:
        staged = StagedLine(actor, person)
        staged.report = self._ring(actor.persona.number, staged, person)
        staged.report(line.Answered())
        self.lines.append(staged)

    def _actor(self, persona: "Persona", person: str, company: str = "") -> "Actor":
        from calls.personas import Actor

        now = local(self._gate.log.now(), self._gate.settings.get("zone", person))
        return Actor(persona, int.from_bytes(self._gate.random(4)), company, now)
