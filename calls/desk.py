"""The calls desk: phone errands that agree to nothing the person did not allow."""

from collections.abc import Iterable

from calls import lifecycles, phone
from calls.demo import DemoTools
from calls.jobs import Jobs
from calls.lifecycles import QUESTION_SECONDS, always
from calls.mandate import KIND, Mandate, Window
from calls.memory import Memory
from calls.stage import Stage
from calls.switchboard import KnownCaller, Switchboard
from calls.tools import CallTools
from gate.desk import Config, Desk, Finding, Setting
from gate.operations import Lifecycle
from gate.road import Gate
from models import configured
from models.chat import Model
from policy import Commitment

# The demo's standing rule, for the made-up courier.
PARCEL_HOP = KnownCaller(
    "+12025550164",
    Mandate(
        "delivery",
        "Parcel Hop",
        red_lines=("fee", "outside_windows"),
        windows=(Window(start="14:00", end="18:00"),),
    ),
)
SETTINGS = (
    Setting(
        "phone",
        str,
        "",
        "Your own number, to which a call can be transferred.",
        "person",
        private=True,
    ),
    Setting("talk_minutes", int, 20, "The longest that a call may talk for.", "person"),
    Setting("hold_minutes", int, 90, "The longest that a call may wait on hold.", "person"),
)
KNOWN_CALLERS = Setting(
    "known_callers",
    tuple[KnownCaller, ...],
    (),
    "Standing rules for incoming calls.",
    "person",
    private=True,
)


def is_real(gate: Gate, config: Config) -> bool:
    return phone.is_configured(config)


def check(config: Config) -> Iterable[Finding]:
    return phone.check(config)


def open_desk(gate: Gate, config: Config, demo: bool) -> Desk:
    parts = Parts(gate, configured(config.sections, config.environment), demo)
    return parts.demo_desk() if demo else parts.real_desk(config)


class Parts:
    def __init__(self, gate: Gate, model: Model | None, demo: bool) -> None:
        self._gate, self._demo = gate, demo
        self.memory = Memory(gate, demo)
        self.board = Switchboard(gate, self.memory, model)
        self.jobs = Jobs(gate, self.memory, self.board)
        self.tools = CallTools(gate, self.memory, self.board, self.jobs, demo)
        self.stage = Stage(gate, self.memory, self.board.ring)
        self.board.dialler = self.stage
        self.demo_tools = DemoTools(gate, self.memory, self.jobs, self.stage)

    def demo_desk(self) -> Desk:
        desk = self.desk(KNOWN_CALLERS._replace(default=(PARCEL_HOP,)))
        offers, timers = [self.tools, self.demo_tools], [*desk.timers, self.stage.tick]
        return desk._replace(offers=offers, timers=timers)

    def real_desk(self, config: Config) -> Desk:
        self.board.dialler = lines = phone.open_phone(self._gate, config, self.board.ring)
        self.jobs.recording_link = lines.recordings.link
        self.tools.erase_recording = lines.recordings.erase
        desk = self.desk()
        return desk._replace(
            lifecycles=[*desk.lifecycles, *lines.lifecycles],
            rules=lines.rules,
            routes=lines.routes,
            settings=[*desk.settings, *lines.settings],
            timers=[*desk.timers, *lines.timers],
            closers=[*lines.closers, *desk.closers],  # the last runs first
        )

    def desk(self, known_callers: Setting = KNOWN_CALLERS) -> Desk:
        """What the desk is on any telephone service."""
        return Desk(
            "calls",
            frozenset({"member"}),
            demo=self._demo,
            offers=[self.tools],
            lifecycles=[life._replace(describe=self.jobs.describe) for life in self._lifecycles()],
            settings=[*SETTINGS, known_callers],
            notices=self.jobs.notices,
            timers=[self.board.tick],
            closers=[self.board.close],
        )

    def _lifecycles(self) -> Iterable[Lifecycle]:
        board, none = self.board, frozenset[str]()
        yield Lifecycle(
            "errand",
            "call",
            lifecycles.ERRAND_MOVES,
            open=frozenset({"draft", "calling", *lifecycles.AWAITING}),
            kept=frozenset({"succeeded", "promised"}),
            decision_seconds=0,
            extra_rules=always("errand", "allow", "A draft commits to nothing."),
            terms=("goal", "direction"),
            decision=self.jobs.mandate_decision,
        )
        yield Lifecycle(
            "mandate",
            "mandate",
            lifecycles.MANDATE_MOVES,
            open=none,
            kept=frozenset({"confirmed"}),
            decision_seconds=lifecycles.MANDATE_SECONDS,
            extra_rules=always("mandate", "ask", "Only you can confirm a mandate."),
            objection=self._not_a_draft,
            act=board.start,
            terms=(),
        )
        yield Lifecycle(
            KIND,
            "offer",
            lifecycles.OFFER_MOVES,
            open=frozenset({"agreed"}),
            kept=lifecycles.BINDING,
            decision_seconds=QUESTION_SECONDS,
            extra_rules=board.rules,
            objection=board.objection,
            terms=("call",),
        )
        yield Lifecycle(
            "disclosure",
            "fact",
            lifecycles.DISCLOSURE_MOVES,
            open=none,
            kept=frozenset({"allowed"}),
            decision_seconds=QUESTION_SECONDS,
            extra_rules=always("disclosure", "ask", "The mandate does not cover that."),
            objection=board.objection,
            terms=("call",),
        )

    def _not_a_draft(self, mandate: Commitment) -> str | None:
        errand = self._gate.operation(mandate.terms["call"])
        if errand.demo != self._demo:
            return "A demo errand cannot be a real call, nor the other way round. Draft it again."
        return None if errand.status == "draft" else f"That errand is {errand.status}."
