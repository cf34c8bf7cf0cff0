"""Live calls: joins each conversation to its line, and keeps its story on disk as it goes."""

import contextlib
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from calls import line
from calls.errand import Brief, Story, is_named_in
from calls.events import Event, Tick
from calls.interpreter import Interpreter
from calls.lifecycles import AWAITING, move_if_able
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
from storage import Unwritable

if TYPE_CHECKING:
    from calls.clerk import Clerk
    from calls.conversation import Conversation

LIVE_CALLS_MAX = 50
LAPSE_SECONDS = 14 * 86_400  # for a draft, and for a promised callback
SWEEP_SECONDS = 60
STEP_SECONDS_MAX = 10  # that stopping waits for a step, which may be asking a model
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

    def __init__(self, past: Past, conversation: "Conversation", clerk: "Clerk") -> None:
        self.errand, self.brief, self.story = past
        self.conversation, self.clerk = conversation, clerk
        self.saved: tuple[int, str, bool] | None = None
        self._events: deque[Event] = deque()
        self._lock = threading.Lock()
        self.idle = threading.Event()  # not until it has a line
        conversation.more_heard = self._more_heard

    def add(self, event: Event) -> bool:
        """Queue an event, and say whether the caller is now the one to work through the queue."""
        with self._lock:
            was_idle = self.idle.is_set()
            if was_idle or not isinstance(event, Tick):
                self._events.append(event)
            self.idle.clear()
            return was_idle

    def next(self) -> Event | None:
        with self._lock:
            if self._events:
                return self._events.popleft()
            self.idle.set()
            return None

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
        self._lost: dict[str, Story] = {}  # calls that failed, until the log says so
        self._warm: set[str] = set()  # languages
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
        with self._on_the_record(call):
            try:
                call.conversation.line = self.dialler.dial(dial, partial(self.post, call))
            except ToolError as error:
                del self.calls[errand.id]
                detail = {"stage": "ended", "ending": "failed"}
                self._memory.save(errand.id, Story(why=str(error)), "failed", detail)
        self._drain(call)
        self._warm_up(mandate.language)

    def ring(self, number: str, far: Line, person: str = "") -> Report:
        """Take an incoming call. The demo names the person whom it rings."""
        answered = None
        if len(self.calls) < LIVE_CALLS_MAX:
            awaited = self._awaited(person, lambda past: _same_number(past.brief.number, number))
            answered = self._answer(awaited, far) if awaited else None
            answered = answered or self._answer_new(number, far, person)
        if answered is None:
            far.hang_up()
            return lambda event: None
        call = answered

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
        for id in list(self._lost):
            self._orphan(id)
        if abs(self._gate.log.now() - self._swept_at) >= SWEEP_SECONDS:
            self._sweep()

    def close(self) -> None:
        """End each call on the record. One may be in mid-step on another thread."""
        calls = list(self.calls.values())
        for call in calls:
            self.post(call, line.Broken("Remit was stopped."))
            self.post(call, line.Ended())
        for call in calls:
            call.idle.wait(STEP_SECONDS_MAX)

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
        from calls.clerk import Clerk  # these load the grammar, which only a call needs
        from calls.conversation import Conversation, Setup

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

    def _answer(self, past: Past, far: Line, first: str = "agent") -> Call | None:
        """None if the errand has just been cancelled, or taken up by another call."""
        event = "started" if past.errand.status == "draft" else "resumed"
        try:
            call = self._open(past, event, first)
        except ToolError:
            return None
        call.conversation.line = far
        self._drain(call)
        self._warm_up(past.brief.mandate.language)
        return call

    def _answer_new(self, number: str, far: Line, only: str) -> Call | None:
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
            return any(is_named_in(text, name) for name in names)

        awaited = self._awaited(person, is_named)
        call = self._answer(awaited, screened.conversation.line) if awaited else None
        if call is None:
            return None
        self.calls.pop(screened.errand.id, None)
        with self._on_the_record(screened):
            self._memory.save(screened.errand.id, screened.story, "joined", {"stage": "ended"})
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
            if self.calls.get(call.errand.id) is call:
                with self._on_the_record(call):
                    call.conversation.step(event, self._gate.log.now())
                    self._save(call)

    @contextlib.contextmanager
    def _on_the_record(self, call: Call) -> Iterator[None]:
        """A call that cannot be recorded must not go on."""
        try:
            yield
        except Exception as error:
            log.error("A call failed: %s", error, exc_info=not isinstance(error, Unwritable))
            self.calls.pop(call.errand.id, None)
            self._lost[call.errand.id] = call.story
            with contextlib.suppress(Exception):
                call.conversation.line.hang_up()
            self._orphan(call.errand.id)

    def _orphan(self, id: str) -> None:
        """Record that the end of a failed call is not known. If that fails too, a tick retries."""
        gate, ended = self._gate, {"stage": "ended", "decision": ""}
        if (story := self._lost.pop(id, None)) is None:
            return
        try:
            for asked in (*gate.open_operations(KIND), *gate.open_operations("disclosure")):
                if asked.commitment.terms["call"] == id:
                    event = "cancelled" if asked.status == "pending" else "orphaned"
                    move_if_able(gate, asked.id, event)
            with contextlib.suppress(Unwritable, OSError, ToolError):  # the story may not fit
                self._memory.save(id, story, "orphaned", ended)
            move_if_able(gate, id, "orphaned", ended)
        except (Unwritable, OSError):
            self._lost[id] = story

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
        if status in ("message", "needs_you"):
            self._memory.notice(errand, status, self._gate.log.now())
        else:
            self._memory.remind(errand, call.brief, story)
        self._memory.save(errand.id, story, status, {**detail, "ending": conversation.ending})
        if self.calls.get(errand.id) is call:  # unless a callback has taken its place already
            del self.calls[errand.id]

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

    def _warm_up(self, language: str) -> None:
        """While the phone rings, so that the first words need not wait for the grammar."""
        from calls.hearing import warm_up

        if language not in self._warm:
            self._warm.add(language)
            self.spawn(partial(warm_up, language))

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
