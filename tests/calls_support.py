"""The calls desk with no server, disk, thread or sleep: the test ticks, and moves the clock."""

import copy
import json
import random
import unittest

from calls import line
from calls.desk import Parts
from gate import tools
from gate.callers import SERVER, Caller, with_implied
from gate.log import Log
from gate.road import Gate
from models.chat import Model
from storage.items import Items
from tests.support import Clock

PERSON = Caller("owner", with_implied(["owner"]), "key")
AGENT = PERSON._replace(agent=True)


class Lines(list):
    shared = False

    def read(self, first):
        return iter(self[first - 1 :])

    def line(self, seq):
        return self[seq - 1]

    def append(self, seq, line):
        super().append(line)

    def sync(self, seq):
        pass


class Shelf(dict):
    read, write = dict.get, dict.__setitem__

    def delete(self, name):
        self.pop(name, None)


class ScriptedModel(Model):
    """Answers with `answer(system, text)`."""

    def __init__(self, answer):
        super().__init__("scripted", "", "", 1)
        self.answer, self.prompts = answer, []

    def extract(self, system, text, schema, seconds=None):
        self.prompts.append(text)
        return self.answer(system, text)


class Office:
    def __init__(self, seed=0, model=None):
        self.clock, self.lines, self.shelf = Clock(), Lines(), Shelf()
        self._random, self._model = random.Random(seed), model
        self.restart()

    def restart(self):
        """As after a crash: nothing is closed first."""
        self._open()
        self.gate.adopt(lambda server: server != self.gate.server)

    def beside(self):
        """A second server on the same log."""
        other = copy.copy(self)
        other._open()
        return other

    def _open(self):
        log = Log(self.lines, Shelf(), self.clock)
        self.gate = gate = Gate(log, Items(self.shelf), self._random.randbytes, "http://remit")
        self.parts = Parts(gate, self._model, demo=True)
        self.parts.board.spawn = lambda work: work()
        for desk in (tools.open_desk(gate), self.parts.demo_desk()):
            gate.install(desk)
        self.catalog = tools.catalog_of(gate)

    def use(self, caller, tool, /, **arguments):
        return self.catalog.offers["tools"][tool].run(caller, arguments)

    def member(self, name):
        self.gate.people.set_roles(SERVER, name, ["member"])
        return Caller(name, frozenset({"member"}), f"key-{name}")

    def tick(self, times=1, seconds=1):
        for _ in range(times):
            self.clock.now += seconds
            self.gate.expire()
            for timer in self.gate.desks["calls"].timers:
                timer()

    def start(self, request, **changes):
        draft = self.use(AGENT, "draft_task", request=request, changes=changes)
        self.use(PERSON, "start_task", id=draft["id"])
        return draft["id"]

    def job(self, id):
        return self.use(PERSON, "get_job_status", id=id)

    def run(self, id):
        """Tick until the errand is over or needs its person."""
        for _ in range(300):
            errand = self.gate.operation(id)
            if errand.status not in ("calling", "waiting") or errand.detail["decision"]:
                break
            self.tick()
        return self.job(id)

    @property
    def log_text(self):
        return "\n".join(json.dumps(json.loads(each), ensure_ascii=False) for each in self.lines)


class Far:
    """A line whose other side is the test."""

    def __init__(self):
        self.said, self.keys, self.turns = [], [], []
        self.hung_up, self.transferred, self.report = False, None, None
        self.on_say = lambda text: None

    def say(self, turn, text, language):
        self.on_say(text)
        self.said.append(text)
        self.turns.append(turn)

    def press(self, keys):
        self.keys.append(keys)

    def transfer(self, number):
        self.transferred = number

    def hang_up(self):
        self.hung_up = True

    def dial(self, dial, report):
        self.report = report
        return self

    def play(self):
        while self.turns:
            self.report(line.Spoken(self.turns.pop(0)))
        if self.hung_up or self.transferred:
            self.report(line.Ended())

    def speak(self, text, confidence=None, play=True):
        """Say a line, and return the agent's reply."""
        before = len(self.said)
        self.report(line.Heard(text, confidence=confidence))
        if play:
            self.play()
        return " ".join(self.said[before:])


class CallCase(unittest.TestCase):
    CANCEL = "Call Acme and cancel my subscription. "

    def setUp(self):
        self.office = Office()

    def dial(self, request=CANCEL, **changes):
        self.far = Far()
        self.office.parts.stage.dial = self.far.dial
        self.id = self.office.start(request, **changes)

    def talk(self, request=CANCEL, **changes):
        """A call in which the agent has said what it wants."""
        self.dial(request, **changes)
        self.far.report(line.Answered())
        self.far.speak("Hello, how can I help?")

    def ring(self, number):
        self.far = Far()
        self.far.report = self.office.parts.board.ring(number, self.far, "owner")
        self.far.report(line.Answered())
        self.far.play()
        self.id = self.office.use(PERSON, "get_job_status")["id"]

    def answer(self, answer, **more):
        """Answer the open decision, and return what the agent then says."""
        before = len(self.far.said)
        self.office.use(
            PERSON, "answer_decision", id=self.job["decision"]["id"], answer=answer, **more
        )
        self.office.tick()
        self.far.play()
        return " ".join(self.far.said[before:])

    def use(self, caller, tool, /, **arguments):
        return self.office.use(caller, tool, **arguments)

    @property
    def job(self):
        return self.office.job(self.id)


NO_FEES = CallCase.CANCEL + "I won't pay any fees."
UP_TO_20 = CallCase.CANCEL + "I can pay up to 20 dollars."
FEE = "There is a cancellation fee of $25. Shall I go ahead?"
SMALL_FEE = "There is a cancellation fee of $15. Shall I go ahead?"
DONE = "Your subscription has been cancelled. The reference number is AB1234."
YES = "agrees to"
