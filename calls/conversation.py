"""One call, as a step function: an event and the time go in, and the line and the gate are told.

It has no thread and reads no clock, so a test or a simulator can run a whole call in a loop.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from calls import line, wording
from calls.agent import Agent
from calls.clerk import Clerk
from calls.cues import cue_of
from calls.deal import NOTHING, Deal, costs
from calls.errand import Brief, Entry, Story, is_named_in, local
from calls.events import Event, Order, Tick
from calls.gatekeeper import Ruling
from calls.hearing import LINE_CHARACTERS_MAX, Heard, hear
from calls.interpreter import Interpreter
from calls.moves import ENDINGS, MOVES, QUIET_SECONDS, State
from calls.transcript import Reader
from calls.voice import Voice
from calls.wording import phrase
from gate.operations import iso

TRANSCRIPT_LINES_MAX = 400
# Right after the agent has asked for one, a bare number is a reference and no price.
BARE_REFERENCE = re.compile(
    r"\D{0,16}?(?P<code>(?a:(?=[\w-]{5})[A-Za-z-]{0,8}\d[\w-]{0,24}))\D{0,4}"
)
ANSWER_CHARACTERS_MIN = 10  # unless it is a yes, a no or a figure
SOUNDTRACK_LINES_MAX = 10
CLARIFY_SECONDS = 3
PLAYING_SECONDS_MAX = 30  # silence does not count while a turn plays
ANSWERS = {"agreed": "accepted", "allowed": "accepted", "refused": "declined"}
UNKNOWN_CALLER = ("screening", "ringing", "noting")
LINE_CUES = {
    line.Ringing: "ringing",
    line.Broken: "broken",
    line.Unknown: "unknown",
    line.Failed: "failed",
    line.Ended: "ended",
}


class Setup(NamedTuple):
    talk_seconds: int
    hold_seconds: int
    reader: str = "en"  # the person's language
    phone: str = ""  # the person's own, to transfer to
    callback: str = ""  # Remit's own number
    recorded: bool = False
    incoming: str = ""  # the first cue of a call that came in: agent, screen, message or reject


class Conversation:
    def __init__(
        self, id: str, brief: Brief, story: Story, setup: Setup, clerk: Clerk, model: Interpreter
    ) -> None:
        self.story, self.setup, self._clerk, self._interpreter = story, setup, clerk, model
        self.state: State = "dialling"
        self.ending = ""
        self.line: line.Line  # given before the first step
        self.deal = Deal(brief.mandate, id, story)
        self.voice = Voice(brief, story, self.deal, model, setup.reader)
        self.voice.incoming, self.voice.trusted = bool(setup.incoming), not setup.incoming
        self.voice.recorded, self.voice.public["callback"] = setup.recorded, setup.callback
        self.agent = Agent(brief, story, self.deal, self.voice, clerk, self._press)
        self.agent.can_transfer = bool(setup.phone)
        self._brief = brief
        self._resumed = bool(story.transcript)
        self._reference = story.reference  # a caller who quotes it is the company
        if self._resumed:
            self.agent.result, self.agent.purpose.stated = "callback", True
        self._patience = 15 if brief.other_side == "me" else 1  # typing is slower than speech
        self._stepped_at = self._stirred_at = self._talked = self._held = 0
        self._playing: dict[int, list[tuple[str, Ruling]]] = {}  # turns, with what each accepts
        self._cut_off: list[tuple[str, Ruling]] = []
        self._greeted_in: int | None = None
        self._connected = self._was_scam = False
        self._soundtrack: set[str] = set()
        self._unheard = False  # the last turn was cut off
        self._carried: line.Heard | None = None
        self.more_heard: Callable[[], bool] = lambda: False  # whether another line is queued

    def step(self, event: Event, now: int) -> None:
        if self.state == "ended":
            return
        self._pass_time(now)
        if not isinstance(event, Tick):
            self._stirred_at = now
        before, was_introduced = self.state, self.voice.introduced
        if self.ending == "transferred" and isinstance(event, line.Ended):
            self.story.why = event.why  # a transfer can be refused
        cue = self._cue(event)
        while cue and (move := MOVES[self.state].get(cue)):
            self.state, self._stirred_at = move.to, now
            if move.ending:
                self._settle(move.ending, getattr(event, "why", ""))
            if move.say:
                self.voice.say(phrase(move.say))
            doer = self if hasattr(self, move.do) else self.agent
            cue = getattr(doer, move.do)() if move.do else None
        self._speak(was_introduced)
        if self.state == "ended" and self.ending == "callback" and not self._was_scam:
            self.story.standing = self.deal.standing.unsettled()
        if self.state == "closing" and before != "closing":
            if self.ending == "transferred":
                self.line.transfer(self.setup.phone)
            else:
                self.line.hang_up()

    def takes(self, cue: str) -> bool:
        return cue in MOVES[self.state]

    # Moves that concern the line as a whole

    def answered(self) -> str | None:
        self._connected = True
        if not self.setup.incoming:
            self.agent.purpose.prepare(self._interpreter)
            return None if wording.speaks(self.voice.language) else "relay"
        self.voice.introduce()
        return f"incoming_{self.setup.incoming}"

    def close(self) -> None:
        self._clarify()
        if (goodbye := ENDINGS[self.ending].goodbye) and self._connected:
            self.voice.say(phrase(goodbye))

    def close_with_message(self) -> None:
        self.agent.note_message()
        self.close()

    def leave_message(self) -> None:
        self.agent.tell_machine()

    def transfer(self) -> None:
        self._clarify()
        self.voice.say(phrase("transfer"))

    # From events to cues

    def _cue(self, event: Event) -> str | None:
        if isinstance(event, line.Heard):
            return self._hear(event)
        if isinstance(event, line.Spoken | line.Interrupted):
            self._played(event)
            return None
        if isinstance(event, Order):
            return self._ordered(event)
        if isinstance(event, Tick):
            return self._due()
        return "answered" if isinstance(event, line.Answered) else LINE_CUES[type(event)]

    def _ordered(self, order: Order) -> str | None:
        if order.words and (order.lines_heard != self.agent.lines_heard or self.more_heard()):
            self.voice.blocks(order.words.original, ["They have said more since. Read that first."])
            return None
        self.agent.words = order.words or self.agent.words
        return order.cue

    def _hear(self, event: line.Heard) -> str | None:
        event, self._carried = _joined(self._carried, event), None
        text, voice, mandate = event.text[:LINE_CHARACTERS_MAX], self.voice, self.deal.mandate
        if not text.strip():
            return None
        if len(self.story.transcript) >= TRANSCRIPT_LINES_MAX:
            return "talk_cap"
        now = local(voice.now, mandate.zone)
        heard = self._understand(event, now)
        if self.state == "holding" and self._is_soundtrack(heard):
            self._announcement(heard, event.gloss)
            return None
        if self.state in UNKNOWN_CALLER and wording.speaks(heard.lang):
            voice.language = heard.lang
        reading = self._interpreter.read(text, voice.reader, now)
        if self._interpreter.model and self.more_heard():  # they went on while the model read
            self._carried = event
            return None
        ruling = self.deal.weigh(heard, reading.offers)
        cue = self._in_context(cue_of(heard, ruling.verdict != "none"), heard, ruling)
        shown = NOTHING if cue in ("answer", "menu", "recap") else ruling
        self._write(heard, shown, event.gloss, reading.translation)
        self._learn(heard, ruling)
        self.agent.heard = heard
        self.agent.lines_heard += 1
        if cue == "recap":
            self.agent.ruling = NOTHING
        elif ruling.offers or self.state not in ("relaying", "asking"):  # else it awaits the person
            self.agent.ruling = ruling
        if not self.deal.restates(shown):
            self.deal.standing.add(shown.offers)  # until it is agreed, even if nobody answers it
        if "waives" in heard.acts:
            self._cut_off.clear()  # those terms are no longer theirs
        if cue == "other" and self._unheard and self.state == "talking":
            return "repeat"
        if cue != "offer" and self.state == "talking":
            self._clarify()  # after an offer, a yes to the old terms would sound like one to it
        return "speech" if self.state in UNKNOWN_CALLER and cue != "scam" else cue

    def _understand(self, event: line.Heard, now: datetime) -> Heard:
        text, spoken = event.text[:LINE_CHARACTERS_MAX], self.voice.language
        if not wording.speaks(spoken):
            return Heard(text, spoken)
        confidence = 1.0 if event.confidence is None else event.confidence
        currency = self.deal.mandate.currency
        heard = hear(event.text, event.language or spoken, now, confidence, currency)
        code = BARE_REFERENCE.fullmatch(text) if self.agent.awaits_reference else None
        if code and not any(amount.currency for amount in heard.amounts):
            heard = heard._replace(reference=code["code"].upper(), offers=())
        return heard._replace(text=text)

    def _in_context(self, cue: str, heard: Heard, ruling: Ruling) -> str:
        agent = self.agent
        if self.setup.incoming:  # a scam may give its signs one at a time
            whole = f"{self.story.message} {heard.text}".strip()
            if cue == "scam" or (self.state in UNKNOWN_CALLER and hear(whole, heard.lang).scam):
                self.story.message = whole
                return "scam"
            if self.setup.incoming != "agent" and cue in ("done", "promise"):
                return "other"  # there is no errand for them to confirm
        elif cue == "scam":
            return "suspect"
        if self.state == "holding" and cue not in ("hold", "other", "question"):
            # Whoever ends a hold with a greeting is someone new.
            self.voice.introduced &= "greeting" not in heard.acts
        if (
            self.deal.mandate.goal == "question"
            and agent.purpose.stated
            and self.state != "relaying"
        ):
            if "unsure" in heard.acts and not (heard.offers or heard.when.day or cue == "hold"):
                return "refusal" if cue in ("other", "leaving") else cue
            tells = cue in ("offer", "done", "promise", "refusal", "confirm")
            is_pointed = heard.acts & {"yes", "no"} or any(map(str.isdigit, heard.text))
            is_full = self.state != "holding" and len(heard.text) >= ANSWER_CHARACTERS_MIN
            plain = cue in ("other", "leaving") and "goodbye" not in heard.acts
            if tells or (plain and (is_pointed or is_full)):
                return "answer"
        if cue == "offer" and "recaps" in heard.acts and self.deal.restates(ruling):
            return "recap"
        if cue == "offer" and agent.question and agent.question.ruling:
            return "question" if agent.question.ruling.offers == ruling.offers else cue
        return cue

    def _is_soundtrack(self, heard: Heard) -> bool:
        if "hold" in heard.acts:
            return not (heard.wants or heard.acts & {"asks_confirm", "done"})
        is_idle = cue_of(heard, bool(heard.offers)) in ("other", "question")
        return is_idle and self.deal.mandate.goal != "question"

    def _announcement(self, heard: Heard, gloss: str) -> None:
        """What plays on hold is never answered, and only the start of it is written down."""
        if heard.text not in self._soundtrack and len(self._soundtrack) < SOUNDTRACK_LINES_MAX:
            self._soundtrack.add(heard.text)
            self._write(heard, NOTHING, gloss, "")

    def _due(self) -> str | None:
        if self.more_heard():
            return None  # a yes to the old terms must not follow new ones
        if self.agent.question:
            status = self._clerk.look(self.agent.question.id).status
            if status != "pending":
                return ANSWERS.get(status, status)
        if self._held > self.setup.hold_seconds and self.takes("hold_cap"):
            return "hold_cap"
        if self._talked > self.setup.talk_seconds and self.takes("talk_cap"):
            return "talk_cap"
        quiet = self.voice.now - self._stirred_at - PLAYING_SECONDS_MAX * bool(self._playing)
        if quiet >= CLARIFY_SECONDS and self.state == "talking":
            if self._unheard:
                return "repeat"
            self._clarify()
        patience = self._patience if self.state == "talking" else 1
        waited = self.state in QUIET_SECONDS and quiet >= QUIET_SECONDS[self.state] * patience
        return "quiet" if waited else None

    def _pass_time(self, now: int) -> None:
        passed = max(now - (self._stepped_at or now), 0)
        if self.state == "holding":
            self._held += passed
        elif self.state not in ("dialling", "unknown"):
            self._talked += passed
        self._stepped_at = self.voice.now = now
        self._stirred_at = self._stirred_at or now

    # What was said, and how much of it was heard

    def _speak(self, was_introduced: bool) -> None:
        turn = self.voice.flush(self.line)
        if turn is not None:
            self._unheard = False
            self._greeted_in = self._greeted_in if was_introduced else turn
            self._playing[turn], self.agent.accepting = self.agent.accepting, []
        if self.state == "ended":  # there is no knowing how much of these was heard
            for turn, acceptances in self._playing.items():
                del self.story.transcript[turn]["delivery"]
                for id, _ in acceptances:
                    self._clerk.move(id, "interrupted")

    def _played(self, event: line.Spoken | line.Interrupted) -> None:
        if event.turn not in self._playing:
            return
        entry, acceptances = self.story.transcript[event.turn], self._playing.pop(event.turn)
        if isinstance(event, line.Spoken):
            entry["delivery"] = "spoken"
            for id, _ in acceptances:
                self._clerk.move(id, "spoken")
            return
        entry["delivery"] = "partly_spoken" if event.played else "unspoken"
        self.voice.introduced &= event.turn != self._greeted_in
        self._unheard = not acceptances
        for id, ruling in acceptances:
            self._clerk.move(id, "interrupted" if event.played else "cancelled")
            if self._clerk.look(id).status == "unspoken":
                self.deal.retract(ruling)
                self.agent.dropped = ruling
                self.voice.last = []
            else:
                entry["reasons"] = ["It was cut off, and may be binding."]
                self._cut_off.append((id, ruling))

    def _clarify(self) -> None:
        while self._cut_off and not self.deal.standing and not self.agent.question:
            id, ruling = self._cut_off.pop(0)
            if self.agent.read_back("clarify", ruling):
                self.agent.accepting.append((id, ruling))

    def _press(self, keys: str) -> None:
        self.story.transcript.append(
            Entry(at=iso(self.voice.now), who="note", text=f"Pressed {keys}.")
        )
        self.line.press(keys)

    def _write(self, heard: Heard, ruling: Ruling, gloss: str, by_model: str) -> None:
        reader = Reader(self.voice.reader, self.deal.mandate.currency)
        self.story.transcript.append(reader.entry(heard, ruling, gloss, by_model, self.voice.now))

    def _learn(self, heard: Heard, ruling: Ruling) -> None:
        story = self.story
        if is_named_in(heard.text, self._reference):
            self.voice.trusted = True
        if heard.reference and heard.reference not in self._brief.facts.values():
            story.reference = heard.reference
        story.wanted += [fact for fact in heard.wants if fact not in story.wanted]
        story.quoted += [cost for cost in costs(ruling.offers) if cost not in story.quoted]
        takes_back = "retracts" in heard.acts and "refund_promised" not in heard.acts
        if takes_back and self.agent.result in ("done", "promised"):
            self.agent.forget_confirmation()
            self.ending = "stalled" if self.ending in ("done", "promised") else self.ending
        if self.state == "closing" and self.agent.result and costs(ruling.offers):
            self.ending = "disputed"  # a fee slipped in after the goodbye

    def _settle(self, ending: str, why: str) -> None:
        """What the other side confirmed outlasts the way in which the call then ends."""
        agent = self.agent
        agent.withdraw()
        if ENDINGS[ending].status not in ("needs_you", "transferred") and ending != "scam":
            keeps = agent.result != "callback" or ending != "cancelled"
            ending = "disputed" if agent.disputed else (keeps and agent.result) or ending
        if ending == "scam" and self._resumed:
            # Anyone can fake a caller ID, and the real call may still come.
            ending, self._was_scam = "callback", True
        if ending == "missed" and self.story.message:
            ending = "message"
        self.ending, self.story.why = ending, why if ending in ("failed", "broken") else ""
        if agent.is_confirmed and self.deal.standing:
            cost = wording.render(
                wording.terms(self.deal.standing, self.deal.mandate.currency), "en"
            )
            self.story.why = (
                f"They never withdrew {cost}, which I did not accept, so check your bill."
            )


def _joined(first: line.Heard | None, second: line.Heard) -> line.Heard:
    if first is None:
        return second
    known = [each.confidence for each in (first, second) if each.confidence is not None]
    return line.Heard(f"{first.text} {second.text}", second.language, min(known, default=None))
