"""A telephone service whose lines fail, with a persona at the far end of each."""

from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from random import Random

from calls import line, personas
from calls.personas import Actor, Persona, Said
from calls.switchboard import Switchboard
from simulator.disk import Fails
from simulator.judge.calls import Calls, Sentence
from storage import Unwritable


class Phones:
    """A `calls.line.Dialler`. Nothing happens on a line until it is given a `step`."""

    number, recording = "+12025550100", False
    board: Switchboard  # of the server that is running

    def __init__(self, chance: Random, fails: Fails, now: Callable[[], int], judge: Calls) -> None:
        self.chance, self.fails, self.judge, self._now = chance, fails, judge, now
        self.lines: list[Far] = []
        self.callbacks: list[tuple[Actor, str]] = []  # that were promised, and from which number

    def connect(self, board: Switchboard) -> None:
        """A server has started. The lines of the one before went down with it."""
        self.board, board.dialler, self.lines = board, self, []

    def screen(self, number: str) -> str:
        return number

    def dial(self, dial: line.Dial, report: line.Report) -> line.Line:
        self.fails("")
        goal = self.judge.dialled(dial.call, dial.number)
        actor = self.actor(personas.cast(dial.company, goal, dial.language), dial.company)
        far = Far(self, actor, dial.number, report)
        self.lines.append(far)
        if self.fails("busy number"):
            far.queue(line.Failed("The number was busy."))
            return far
        if self.fails("unconfirmed dial"):
            far.queue(line.Unknown("The reply to the dial was lost."))
            if self.chance.random() < 0.5:
                return far  # it never went out
        far.queue(line.Ringing(), line.Answered())
        far.speak(actor.opening())
        return far

    def ring(self, actor: Actor, number: str) -> None:
        far = Far(self, actor, number, lambda event: None)
        far.queue(line.Answered())
        far.report = self.board.ring(number, far)
        self.lines.append(far)

    def actor(self, persona: Persona, company: str = "") -> Actor:
        now = datetime.fromtimestamp(self._now(), UTC)
        return Actor(persona, self.chance.getrandbits(32), company, now)

    def errand_on(self, far: "Far") -> str:
        """Only Remit knows which errand it has taken an incoming call for."""
        calls = self.board.calls.items()
        return next((id for id, c in calls if getattr(c.conversation, "line", None) is far), "")


class Far:
    """A `calls.line.Line`. Like a real one, it reports its events one at a time and in order."""

    def __init__(self, phones: Phones, actor: Actor, number: str, report: line.Report) -> None:
        self._phones, self._actor, self._number, self.report = phones, actor, number, report
        self.steps: deque[Callable[[], line.Event]] = deque()
        self._unsaid = 0  # the persona's lines that are still to come
        self._reporting = False

    def say(self, turn: int, text: str, language: str) -> None:
        self._phones.fails("")
        sentence = self._phones.judge.said(self._phones.errand_on(self), text)
        self.steps.append(partial(self._play, turn, sentence, self._unsaid > 0))

    def press(self, keys: str) -> None:
        self.speak(self._actor.pressed(keys))

    def transfer(self, number: str) -> None:
        self._phones.judge.transferred(self._phones.errand_on(self), number)
        self.hang_up()

    def hang_up(self) -> None:
        self.queue(line.Ended())

    def queue(self, *events: line.Event) -> None:
        self.steps.extend(partial(lambda same: same, event) for event in events)

    def speak(self, lines: list[Said]) -> None:
        for said in lines:
            self.steps.append(partial(self._utter, said))
            self._unsaid += 1
            if said.hangs_up:
                self.hang_up()

    def step(self) -> bool:
        """Let the next thing happen, and say whether anything did."""
        if self._reporting or not self.steps or self not in self._phones.lines:
            return False
        event = self._fault() or self.steps.popleft()()
        if isinstance(event, line.Ended | line.Failed):
            self._phones.lines.remove(self)
            if self._actor.call_back():
                self._phones.callbacks.append((self._actor, self._number))
        self._reporting = True
        try:
            self.report(event)
        except Unwritable:  # a real line's thread ends, and its socket closes
            self.steps = deque([line.Ended])
        finally:
            self._reporting = False
        return True

    def _fault(self) -> line.Event | None:
        if self._phones.fails("dropped call"):
            return self._phones.chance.choice((line.Ended(), line.Broken("Hearing failed.")))
        return None

    def _utter(self, said: Said) -> line.Event:
        self._unsaid -= 1
        self._phones.judge.told(self._phones.errand_on(self), said.text)
        confidence = 0.3 if self._phones.fails("doubtful hearing") else None
        return line.Heard(said.text, said.language, confidence)

    def _play(self, turn: int, sentence: Sentence, talked_over: bool) -> line.Event:
        phones, text = self._phones, sentence.text
        if cut := phones.fails("cut-off sentence"):
            text = text[: phones.chance.choice((0, len(text) // 2, len(text) - 1))]
        lost = talked_over or self._unsaid or (cut and phones.chance.random() < 0.5)
        if text and not lost:
            before = len(self._actor.agreed)
            self.speak(self._actor.reply(text))
            for terms in self._actor.agreed[before:]:
                phones.judge.taken_as_agreed(sentence, terms)
        return line.Interrupted(turn, text) if cut else line.Spoken(turn)
