"""Finds a caller's errands, and puts together all that is known of one."""

from collections.abc import Callable, Iterator

from calls import views
from calls.errand import fact_words
from calls.events import Tick
from calls.lifecycles import BINDING
from calls.mandate import KIND
from calls.memory import Memory
from calls.switchboard import Call, Switchboard
from gate.callers import Caller
from gate.desk import Notice
from gate.operations import Operation, Shown, first_seq
from gate.road import Gate
from gate.tools import decision
from money import Money
from protocol.catalog import ToolError

TRANSLATIONS = {"script": "Translation", "model": "A model's translation"}
NOTICE_WORDS = {
    "reminder": "The refund from {} is due. I can call again if it has not come.",
    "message": "There is a message from {}.",
    "needs_you": "The call with {} needs you.",
}


class Jobs:
    def __init__(self, gate: Gate, memory: Memory, board: Switchboard) -> None:
        self._gate, self._memory, self._board = gate, memory, board
        self.recording_link: Callable[[str], str | None] = lambda id: None

    def find(self, caller: Caller, id: str | None, *statuses: str) -> Operation:
        """By its id or that of a decision in it; else the latest, those in `statuses` first."""
        if id:
            found = self._gate.find(caller, id)
            return self._gate.find(caller, found.commitment.terms.get("call", id), "errand")
        preferred = [
            errand
            for errand in self._gate.open_operations("errand")
            if errand.person == caller.person and errand.status in statuses
        ]
        if preferred:
            return max(preferred, key=lambda errand: first_seq(errand.id))
        if latest := next(self._memory.errands(caller.person), None):
            return latest
        raise ToolError("You have no phone errands yet. Say whom to call, and what for.")

    def live(self, caller: Caller, id: str | None) -> Call:
        errand = self.find(caller, id, "calling")
        if call := self.held(errand.id):
            return call
        status = self._gate.operation(errand.id).status
        raise ToolError(f"That call is not in progress: it is {status}.")

    def held(self, id: str) -> Call | None:
        """None if the errand is in no call, perhaps since this very instant."""
        call, errand = self._board.calls.get(id), self._gate.operation(id)
        if call or errand.status != "calling":
            return call
        if errand.server == self._gate.server:
            raise ToolError("That call is only just starting. Try again.")
        raise ToolError("Another server holds that call. Try again.")

    def job(self, caller: Caller, id: str) -> views.Job:
        call = self._board.calls.get(id)
        if call and call.conversation.agent.question:
            self._board.post(call, Tick())  # an answer takes effect now, not at the next second
        past = self._memory.recall(id)
        errand = past.errand if past else self._gate.operation(id)
        outcome = views.outcome(errand, past, caller.agent)
        job: views.Job = {
            **outcome,  # type: ignore[typeddict-item]
            "summary": outcome["words"],
            "receipt": errand.receipt,
            "link": f"{self._gate.url}/calls?id={id}",
            "transcript": [],
            "agreed": list(self._agreed(errand)),
        }
        if past:
            mask = views.Mask(past.brief, caller.agent)
            job["mandate"] = views.shown_mandate(past.brief, mask)
            job["transcript"] = views.shown_transcript(past.story, mask)
            job["spent"] = Money(past.story.spent, past.brief.mandate.currency).text
        if errand.status == "calling":
            job["stage"] = errand.detail["stage"]
        if errand.status == "unknown" and job["agreed"]:
            terms = " and ".join(each["terms"] for each in job["agreed"])
            job["summary"] += f" I had agreed to {terms}, which may be binding."
        if waiting := self.waiting(errand):
            job["decision"] = decision(self._gate, caller, waiting)
            job["summary"] = f"This waits for your answer: {job['decision']['title']}."
            if errand.status == "draft":
                job["status"] = "pending"
        elif (last := self._last_mandate(errand)) and last.status == "declined":
            job["status"] = "declined"
            job["summary"] = job["words"] = "You declined the mandate, so no call was made."
        if not caller.agent and (link := self.recording_link(id)):
            job["recording"] = link
        if errand.demo:
            job["summary"] = f"{views.DEMO} {job['summary']}"
        return job

    def waiting(self, errand: Operation) -> Operation | None:
        """The decision that an errand waits on: its mandate, or a question in mid-call."""
        id = errand.detail.get("decision") if errand.status == "calling" else None
        asked = self._gate.operation(id) if id else self._last_mandate(errand)
        return asked if asked and asked.status == "pending" else None

    def mandate_decision(self, errand: Operation) -> str | None:
        """A question in mid-call is answered by its own id only, as the next may differ."""
        waiting = self.waiting(errand) if errand.status == "draft" else None
        return waiting.id if waiting else None

    def notices(self, caller: Caller) -> Iterator[Notice]:
        for errand in self._gate.open_operations("errand"):
            if errand.person == caller.person and errand.detail.get("stage") == "ringing":
                words = "An unknown caller is on the line."
                yield Notice(kind="incoming_call", id=errand.id, words=words, tool="get_job_status")
        for id, notice in self._memory.notices(caller.person):
            if notice["due"] <= self._gate.log.now():
                company = self._gate.operation(id).commitment.counterparty
                words = NOTICE_WORDS[notice["kind"]].format(company)
                yield Notice(kind=notice["kind"], id=id, words=words, tool="get_job_status")

    def describe(self, operation: Operation) -> Shown:
        """An errand, or any decision in one, in a person's words."""
        kind, _, company, terms, _ = operation.commitment
        past = self._memory.recall(terms.get("call", operation.id))
        rows: list[tuple[str, str]] = []
        if kind in ("errand", "mandate"):
            title = views.title(past.brief) if past else f"Call {company}"
            rows = views.mandate_rows(past.brief) if past else []
        elif kind == KIND:
            title = f"{company} proposes {terms['terms']}"
        elif terms["wanted"] == "you":
            title = f"{company} needs you yourself, and I can pass the call to your phone"
        else:
            wanted = terms["wanted"].split(",")
            title = f"{company} asks for your {fact_words(wanted)}"
            facts = past.brief.facts if past else {}
            rows = [(fact_words([f]).capitalize(), facts.get(f, "Not on file")) for f in wanted]
        if past and "turn" in terms:
            for entry in past.story.transcript[int(terms["turn"]) :][:1]:
                rows.insert(0, ("They said", entry["text"]))
                if label := TRANSLATIONS.get(entry.get("translated_by", "")):
                    rows.insert(1, (label, entry["translation"]))
            if past.story.spent and kind == KIND:
                spent = Money(past.story.spent, past.brief.mandate.currency)
                rows.append(("Agreed so far", str(spent)))
        return Shown(title, rows, "call", "get_job_status", stop="cancel_job")

    def _last_mandate(self, errand: Operation) -> Operation | None:
        return next(self._within(errand, "mandate"), None) if errand.status == "draft" else None

    def _agreed(self, errand: Operation) -> Iterator[views.Agreed]:
        """From the log, where each acceptance was before it was spoken, not from the transcript."""
        for offer in reversed(list(self._within(errand, KIND))):
            if offer.status in (*BINDING, "agreed"):
                terms = offer.commitment.terms["terms"]
                yield {"terms": terms, "status": offer.status, "receipt": offer.receipt}

    def _within(self, errand: Operation, kind: str) -> Iterator[Operation]:
        """An errand's operations of one kind, newest first. Only its own stretch of log is read."""
        end = None if errand.phase == "open" else f"end_{errand.receipt.split(':')[0]}_"
        for each in self._gate.operations(kind, errand.person, end):
            if first_seq(each.id) < first_seq(errand.id):
                return
            if each.commitment.terms["call"] == errand.id:
                yield each
