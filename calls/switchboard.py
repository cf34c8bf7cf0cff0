"""Live calls: joins each conversation to its line, and keeps its story on disk as it goes."""

import contextlib
import logging
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from calls import line
from calls.clerk import AWAITING, Clerk, move_if_able
from calls.conversation import Conversation, Event, Setup, Tick
from calls.errand import Brief, Story
from calls.interpreter import Interpreter
from calls.line import NUMBER_DIGITS_MIN, Dial, Dialler, Line, Report
from calls.mandate import KIND, Mandate
from calls.memory import Memory, Past
from calls.moves import ENDINGS
from gate.callers import OWNER, Caller
from gate.operations import Operation
from gate.road import Gate
from models.chat import Model
from policy import Commitment, Rule
from protocol.catalog import ToolError

LIVE_CALLS_MAX = 50
LAPSE_SECONDS = 14 * 86_400  # for a draft, and for a promised callback
SWEEP_SECONDS = 60
STRANGER = "an unknown caller"
# The mandate's rules are with the server that holds the call, and have already put this question.
ASKED_ELSEWHERE = Rule("calls.gatekeeper", KIND, "ask", "The mandate leaves this to you.")

log = logging.getLogger("remit")


@dataclass(frozen=True)
class KnownCaller:
    """A standing rule for one number. With a mandate the agent deals with the call."""

    number: str
    mandate: Mandate | None = None
    otherwise: Literal["message", "reject"] = "message"


class Call:
    """Feeds one conversation its events in order, from whichever threads they come."""

    def __init__(self, past: Past, conversation: Conversation, clerk: Clerk) -> None:
        self.errand, self.brief, self.story = past
        self.conversation, self.clerk = conversation, clerk
        self.saved: tuple[int, str, bool] | None = None
        self._events: deque[Event] = deque()
        self._lock = threading.Lock()
        self._busy = True  # until it has a line
        conversation.more_heard = self._more_heard

    def add(self, event: Event) -> bool:
        """Queue an event, and say whether the caller is now the one to work through the queue."""
        with self._lock:
            if not (self._busy and isinstance(event, Tick)):
                self._events.append(event)
            was_busy, self._busy = self._busy, True
            return not was_busy

    def next(self) -> Event | None:
        with self._lock:
            self._busy = bool(self._events)
            return self._events.popleft() if self._events else None

    def _more_heard(self) -> bool:
        with self._lock:
            return any(isinstance(event, line.Heard) for event in self._events)


def in_a_thread(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()


class Switchboard:
    def __init__(self, gate: Gate, memory: Memory, model: Model | None) -> None:
        self._gate, self._memory = gate, memory
        self.interpreter = Interpreter(model, gate.log.now)
        self.dialler: Dialler  # given once it has been made, since it needs `ring`
        # A model takes seconds, which neither a line's thread nor the timer's can spare.
        self.spawn = in_a_thread
        self.calls: dict[str, Call] = {}
        self._swept_at = 0

    def start(self, confirmed: Operation) -> None:
        """Place the call of a mandate that its person has just confirmed."""
        past = self._memory.require(confirmed.commitment.terms["call"])
        errand, brief, _ = past
        caller = self._caller(errand.person)
        call = self._open(past, "started", "")
        setup, mandate = call.conversation.setup, brief.mandate
        seconds = setup.talk_seconds + setup.hold_seconds
        dial = Dial(errand.id, caller, mandate.company, brief.number, mandate.language, seconds)
        try:
            call.conversation.line = self.dialler.dial(dial, partial(self.post, call))
        except ToolError as error:
            del self.calls[errand.id]
            detail = {"stage": "ended", "ending": "failed"}
            self._memory.save(errand.id, Story(why=str(error)), "failed", detail)
        self._drain(call)

    def ring(self, number: str, far: Line, person: str = "") -> Report:
        """Take an incoming call. The demo names the person whom it rings."""
        if len(self.calls) >= LIVE_CALLS_MAX:
            far.hang_up()
            return lambda event: None
        awaited = self._awaited(person, lambda past: _same_number(past.brief.number, number))
        call = self._answer(awaited, far) if awaited else self._answer_new(number, far, person)

        def report(event: line.Event) -> None:
            nonlocal call
            if isinstance(event, line.Heard) and call.conversation.state == "screening":
                call = self._join(call, event.text, person) or call
            self.post(call, event)

        return report

    def post(self, call: Call, event: Event) -> None:
        if not call.add(event):
            return
        if self.interpreter.model and not isinstance(event, line.Spoken):
            self.spawn(lambda: self._drain(call))
        else:
            self._drain(call)

    def tick(self) -> None:
        for call in list(self.calls.values()):
            self.post(call, Tick())
        if abs(self._gate.log.now() - self._swept_at) >= SWEEP_SECONDS:
            self._sweep()

    def close(self) -> None:
        for call in list(self.calls.values()):
            for event in (line.Broken("Remit was stopped."), line.Ended()):
                if call.add(event):
                    self._drain(call)

    def rules(self, commitment: Commitment) -> list[Rule]:
        call = self.calls.get(commitment.terms["call"])
        return list(call.clerk.rules) if call else [ASKED_ELSEWHERE]

    def objection(self, commitment: Commitment) -> str | None:
        """Of a call that another server holds, the log tells."""
        errand = self._gate.operation(commitment.terms["call"])
        call = self.calls.get(errand.id)
        stage = call.conversation.state if call else errand.detail.get("stage")
        over = errand.status != "calling" or stage in ("closing", "ended")
        return "That call has ended." if over else None

    def _open(self, past: Past, event: str, incoming: str) -> Call:
        gate, (errand, brief, story) = self._gate, past
        person = errand.person
        real = brief.other_side == "phone"
        setup = Setup(
            max(gate.settings.get("talk_minutes", person), 1) * 60,
            max(gate.settings.get("hold_minutes", person), 1) * 60,
            gate.settings.get("language", person).partition("-")[0],
            self._own_phone(person) if real else "",
            self.dialler.number,
            self.dialler.recording and not incoming,
            incoming,
        )
        gate.move(errand.id, event, detail={"stage": "dialling", "decision": "", "ending": ""})
        clerk = Clerk(gate, self._caller(person), errand)
        conversation = Conversation(errand.id, brief, story, setup, clerk, self.interpreter)
        call = self.calls[errand.id] = Call(past, conversation, clerk)
        return call

    def _answer(self, past: Past, far: Line, first: str = "agent") -> Call:
        call = self._open(past, "started" if past.errand.status == "draft" else "resumed", first)
        call.conversation.line = far
        self._drain(call)
        return call

    def _answer_new(self, number: str, far: Line, only: str) -> Call:
        person, rule = only or OWNER, None
        for name in [only] if only else self._gate.people.everyone():
            for known in self._gate.settings.get("known_callers", name):
                if not rule and _same_number(known.number, number):
                    person, rule = name, known
        settings = self._gate.settings
        zone, language = settings.get("zone", person), settings.get("language", person)
        mandate = Mandate("question", STRANGER, language=language.partition("-")[0], zone=zone)
        first = rule.otherwise if rule else "screen"
        if rule and rule.mandate:
            mandate, first = replace(rule.mandate, share=()), "agent"
        brief = Brief(mandate, number, other_side="persona" if only else "phone")
        errand = self._memory.open(self._caller(person), brief, incoming=True)
        return self._answer(Past(errand, brief, Story()), far, first)

    def _join(self, screened: Call, text: str, person: str) -> Call | None:
        """A callback from another number is known by the company or reference that it names."""

        def is_named(past: Past) -> bool:
            names = (past.story.reference, past.brief.mandate.company)
            return any(name and name.casefold() in text.casefold() for name in names)

        awaited = self._awaited(person, is_named)
        if awaited is None:
            return None
        self.calls.pop(screened.errand.id, None)
        self._memory.save(screened.errand.id, screened.story, "joined", {"stage": "ended"})
        call = self._answer(awaited, screened.conversation.line)
        call.conversation.voice.introduced = True
        self.post(call, line.Answered())
        return call

    def _awaited(self, person: str, matches: Callable[[Past], bool]) -> Past | None:
        """The latest errand that waits for this callback, unless it could be two people's."""
        waiting = [
            past
            for errand in self._gate.open_operations("errand")
            if errand.status in AWAITING and person in ("", errand.person)
            if errand.demo == bool(person)
            if (past := self._memory.recall(errand.id)) and matches(past)
        ]
        if len({past.errand.person for past in waiting}) != 1:
            return None
        return max(waiting, key=lambda past: past.errand.moved_at)

    def _drain(self, call: Call) -> None:
        while (event := call.next()) is not None:
            if self.calls.get(call.errand.id) is not call:
                continue
            try:
                call.conversation.step(event, self._gate.log.now())
                self._save(call)
            except Exception:  # a call that cannot be recorded must not go on
                log.exception("A call failed")
                self.calls.pop(call.errand.id, None)
                with contextlib.suppress(Exception):
                    call.conversation.line.hang_up()
                with contextlib.suppress(Exception):
                    self._memory.save(call.errand.id, call.story, "orphaned", {"stage": "ended"})

    def _save(self, call: Call) -> None:
        conversation, errand, story = call.conversation, call.errand, call.story
        question = conversation.agent.question
        mark = (len(story.transcript), conversation.state, bool(question))
        if mark == call.saved:
            return
        call.saved = mark
        detail = {"stage": conversation.state, "decision": question.id if question else ""}
        if conversation.state != "ended":
            self._memory.save(errand.id, story, "noted", detail)
            return
        status = ENDINGS[conversation.ending].status
        del self.calls[errand.id]
        if status in ("message", "needs_you"):
            self._memory.notice(errand, status, self._gate.log.now())
        else:
            self._memory.remind(errand, call.brief, story)
        self._memory.save(errand.id, story, status, {**detail, "ending": conversation.ending})

    def _sweep(self) -> None:
        """Let old drafts and callbacks lapse, and close the decisions of calls that are over."""
        gate = self._gate
        self._swept_at = now = gate.log.now()
        for errand in gate.open_operations("errand"):
            if now - errand.moved_at >= LAPSE_SECONDS:
                move_if_able(gate, errand.id, "lapsed")
        for asked in (*gate.open_operations(KIND), *gate.open_operations("disclosure")):
            errand = gate.operation(asked.commitment.terms["call"])
            if asked.status == "pending" and errand.status != "calling":
                move_if_able(gate, asked.id, "cancelled")

    def _own_phone(self, person: str) -> str:
        try:
            return self.dialler.screen(self._gate.settings.get("phone", person))
        except ToolError:
            return ""

    def _caller(self, person: str) -> Caller:
        """On a call Remit is the person's agent, so it can answer none of its own questions."""
        return Caller(person, self._gate.people.roles(person), "call", agent=True)


def _same_number(first: str, second: str) -> bool:
    digits = ["".join(filter(str.isdigit, number)) for number in (first, second)]
    return digits[0] == digits[1] and len(digits[0]) >= NUMBER_DIGITS_MIN
