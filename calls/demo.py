"""The tools that only the demo has."""

from typing import Literal

from calls import line, views
from calls.jobs import Jobs
from calls.memory import Memory
from calls.stage import Stage, StagedLine
from calls.switchboard import LIVE_CALLS_MAX
from calls.tools import Id, Message
from calls.views import Job
from gate.callers import Caller
from gate.road import Gate
from protocol.catalog import ToolError, tool

SCENES = {"scam": "scam", "delivery": "parcelhop", "unknown": "stranger"}


class DemoTools:
    def __init__(self, gate: Gate, memory: Memory, jobs: Jobs, stage: Stage) -> None:
        self._gate, self._memory, self._jobs, self._stage = gate, memory, jobs, stage

    @tool("propose", card="call")
    def simulate_call(
        self, caller: Caller, scene: Literal["scam", "delivery", "unknown", "reminder"]
    ) -> Job:
        """Demo: have a made-up caller ring, or skip ahead to the day that a refund is due."""
        if scene != "reminder":
            if len(self._stage.lines) >= LIVE_CALLS_MAX:
                raise ToolError(f"{LIVE_CALLS_MAX} calls are in progress already.")
            self._stage.ring(SCENES[scene], caller.person)
            return self._jobs.job(caller, self._jobs.find(caller, None, "calling").id)
        due = self._memory.latest_reminder(caller.person)
        if not due:
            raise ToolError("No refund is promised yet. Call Northwind Outfitters and chase one.")
        self._memory.notice(self._gate.operation(due), "reminder", self._gate.log.now())
        summary = f"{views.DEMO} it is now as if that refund were due. I can call again."
        return self._jobs.job(caller, due) | {"summary": summary}

    @tool("propose", card="call")
    def play_other_side(self, caller: Caller, text: Message, id: Id = None) -> Job:
        """Demo: say a line as the company in a live call, to try the mandate. To play a whole
        call, draft it with changes.other_side set to me."""
        call = self._jobs.live(caller, id)
        staged = call.conversation.line
        if not isinstance(staged, StagedLine) or not text.strip():
            raise ToolError("text is empty.")
        staged.take_over()
        staged.report(line.Heard(text))
        return self._jobs.job(caller, call.errand.id)
