"""The calls desk's tools. What is checked during a call is no tool, so no model can skip it.

Whatever reads words is imported at first use, so that the server starts without the grammar.
"""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal, NotRequired, TypedDict

from calls import views
from calls.errand import Brief, Changes, local
from calls.events import Order
from calls.jobs import Jobs
from calls.lifecycles import AWAITING, move_if_able
from calls.mandate import SECRETS
from calls.memory import Memory, Past
from calls.switchboard import LIVE_CALLS_MAX, STRANGER, Call, Switchboard
from calls.views import Job
from calls.wording import speaks
from gate.callers import Caller, NeedsPerson
from gate.operations import Operation
from gate.road import Gate
from protocol.catalog import ToolError, tool

if TYPE_CHECKING:
    from calls.drafting import Drafter

DRAFTS_MAX = 50  # for each person; the oldest lapses
HISTORY_CALLS_MAX = 100
Id = Annotated[str | None, "The errand's id; by default the current one"]
Message = Annotated[str, {"maxLength": 1_000}]


class Draft(TypedDict):
    summary: str
    status: str
    demo: bool
    questions: list[str]
    id: NotRequired[str]
    mandate: NotRequired[views.ShownMandate]
    notes: NotRequired[list[str]]
    receipt: NotRequired[str]
    reasons: NotRequired[list[str]]
    request: NotRequired[str]


class Relayed(TypedDict):
    summary: str
    id: str
    status: str
    said: NotRequired[str]
    reasons: list[str]


class History(TypedDict):
    summary: str
    demo: bool
    calls: list[views.Outcome]
    companies: list[views.Notes]


class CallTools:
    def __init__(
        self, gate: Gate, memory: Memory, board: Switchboard, jobs: Jobs, demo: bool
    ) -> None:
        self._gate, self._memory, self._board, self._jobs = gate, memory, board, jobs
        self._demo, self._opening = demo, f"{views.DEMO} " * demo
        self.erase_recording: Callable[[Caller, str], object] = lambda caller, id: None

    @tool("propose", card="mandate")
    def draft_task(
        self,
        caller: Caller,
        request: Annotated[str, "The errand in the person's words: whom, what for, limits"] = "",
        id: Annotated[str | None, "A draft to revise. The revision has a new id"] = None,
        changes: Annotated[Changes | None, "Exact terms, which override the request"] = None,
    ) -> Draft:
        """Draft the mandate for a phone errand: cancel, return, chase a refund, move a booking or
        delivery, or ask a question. Nothing is dialled until the person confirms it."""
        from calls.drafting import Incomplete
        from calls.request import Asked

        old = self._jobs.find(caller, id) if id else None
        if old and old.status != "draft":
            raise ToolError(f"That errand is {old.status}, so it cannot be changed. Draft another.")
        base, drafter = self._memory.require(old.id).brief if old else None, self._drafter(caller)
        request = self._gate.log.redactor.text(request)
        asked = Asked(request, drafter.now, base.mandate.goal if base else None)
        try:
            brief = drafter.draft(asked, changes or {}, base)
        except Incomplete as error:
            questions = list(error.args)
            return Draft(
                summary=questions[0],
                status="incomplete",
                demo=self._demo,
                questions=questions,
                request=request,
            )
        draft = self._keep(caller, brief, drafter.questions(brief, asked.doubts))
        if old and draft["status"] == "draft" and draft["id"] != old.id:
            self._close_draft(old, "replaced")
            self._gate.erase(caller, "calls", old.commitment.terms["brief"])
        return draft

    @tool("propose", card="call", idempotent=True, open_world=True)
    def start_task(self, caller: Caller, id: Id = None) -> Job:
        """Start a drafted errand. From an assistant this only asks the person to confirm the
        mandate: give them the link. Then follow the call with get_job_status."""
        gate, errand = self._gate, self._jobs.find(caller, id, "draft")
        if errand.status == "replaced":
            raise ToolError("That draft was revised. Start the newer one.")
        if errand.status != "draft":
            job = self._jobs.job(caller, errand.id)
            return job | {"summary": f"{job['summary']} Nothing new was started."}
        if len(self._board.calls) >= LIVE_CALLS_MAX:
            raise ToolError(f"{LIVE_CALLS_MAX} calls are in progress. Try again when one ends.")
        terms = {"call": errand.id, "brief": errand.commitment.terms["brief"]}
        mandate = errand.commitment._replace(kind="mandate", terms=terms)
        asked = gate.propose(caller, mandate, demo=errand.demo).operation
        if asked.status == "confirmed" and gate.operation(errand.id).status == "draft":
            # Remit died between the confirmation and the call, so the person is asked again.
            asked = gate.propose(caller, mandate, demo=errand.demo, repeat_of=asked.id).operation
        # With no id, the latest draft could be one that the person has never seen.
        if id and not caller.agent and asked.status == "pending" and not gate.bar(caller, asked):
            asked = gate.answer(caller, asked.id, "accept", digest=asked.digest)
        job = self._jobs.job(caller, errand.id)
        if asked.status == "refused":
            reasons = list(asked.verdict.reasons)
            summary = f"{self._opening}That call is refused. {reasons[0]}"
            return job | {"status": "refused", "summary": summary, "reasons": reasons}
        return job

    @tool("read", card="call")
    def get_job_status(self, caller: Caller, id: Id = None) -> Job:
        """How a phone errand is going or went: its transcript, what was agreed, any decision."""
        return self._jobs.job(caller, self._jobs.find(caller, id, "calling").id)

    @tool("propose", card="call", idempotent=True, destructive=True)
    def cancel_job(self, caller: Caller, id: Id = None) -> Job:
        """Hang up and agree to nothing more, or drop a draft. On an errand that is over, dismiss
        its reminder or message."""
        errand = self._jobs.find(caller, id, "calling")
        if errand.status == "calling":
            if call := self._jobs.held(errand.id):
                self._board.post(call, Order("cancel"))
        elif errand.status in ("draft", *AWAITING):
            self._close_draft(errand, "cancelled")
        else:
            self._memory.dismiss(caller, errand.id)
        return self._jobs.job(caller, errand.id)

    @tool("propose", card="call", idempotent=True)
    def set_mode(
        self,
        caller: Caller,
        mode: Annotated[
            Literal["agent", "relay", "transfer"],
            "Remit talks; or passes on the person's words; or hands the call to their phone",
        ],
        id: Id = None,
    ) -> Job:
        """Change who does the talking in a live call."""
        call = self._jobs.live(caller, id)
        conversation = call.conversation
        if mode == "transfer" and caller.agent:
            raise NeedsPerson("take a call over", f"{self._gate.url}/calls?id={call.errand.id}")
        if mode == "transfer" and not conversation.setup.phone:
            raise ToolError("A transfer needs a real call, and your own number in the settings.")
        if mode == "agent" and not speaks(conversation.voice.language):
            raise ToolError("Remit cannot check this language, so it can only relay.")
        if mode == "agent" and conversation.setup.incoming not in ("", "agent"):
            raise ToolError("This call has no mandate, so Remit can only relay or take a message.")
        if mode != "agent" or conversation.state == "relaying":
            self._order(call, Order(mode))
        return self._jobs.job(caller, call.errand.id)

    @tool("propose", open_world=True)
    def relay_message(self, caller: Caller, message: Message, id: Id = None) -> Relayed:
        """Pass the person's words to the other side of a live call, adding nothing. From an
        assistant, words that agree to something or give a private fact are refused."""
        from calls import relay

        call = self._jobs.live(caller, id)
        conversation, id = call.conversation, call.errand.id
        if not message.strip():
            raise ToolError("message is empty.")
        if caller.agent and conversation.state == "asking":
            raise ToolError("A decision waits for the person. Let them answer it first.")
        lines_heard = conversation.agent.lines_heard
        try:
            words = relay.prepare(
                " ".join(message.split()),
                conversation.voice,
                self._board.interpreter,
                by_agent=caller.agent,
                secret_wanted=not SECRETS.isdisjoint(conversation.agent.heard.wants),
                offer_open=conversation.agent.is_offer_open,
            )
            self._order(call, Order("words", words, lines_heard))
            for last in call.story.transcript[-1:]:
                if last.get("delivery") == "blocked" and last["text"] == words.original:
                    raise relay.Unsayable(*last["reasons"])
        except relay.Unsayable as error:
            summary = f"{self._opening}I did not say that. {error.args[0]}"
            return Relayed(summary=summary, id=id, status="refused", reasons=list(error.args))
        summary = f"{self._opening}I passed that on."
        return Relayed(summary=summary, id=id, status="relayed", said=words.spoken, reasons=[])

    @tool("propose", card="call")
    def answer_inbound(
        self, caller: Caller, action: Literal["answer", "message", "reject"], id: Id = None
    ) -> Job:
        """Deal with an unknown caller: answer in relay mode, take a message, or turn them away."""
        call = self._jobs.live(caller, id)
        if not call.conversation.takes("reject"):
            raise ToolError("No unknown caller is waiting on that call.")
        self._order(call, Order("relay" if action == "answer" else action))
        return self._jobs.job(caller, call.errand.id)

    @tool("read", card="history")
    def list_history(self, caller: Caller, company: str = "", limit: int = 20) -> History:
        """Past and current calls, with outcomes, references, follow-ups and notes on companies."""
        if not 1 <= limit <= HISTORY_CALLS_MAX:
            raise ToolError(f"limit must be from 1 to {HISTORY_CALLS_MAX}.")
        memory = self._memory
        errands = list(islice(memory.errands(caller.person, company), limit))
        pasts = [memory.recall(errand.id) for errand in errands]
        calls = [views.outcome(*each, caller.agent) for each in zip(errands, pasts, strict=True)]
        by_company: dict[str, list[Past]] = {}
        for past in pasts:
            if past and past.errand.detail.get("ending") and past.brief.mandate.company != STRANGER:
                by_company.setdefault(past.brief.mandate.company.casefold(), []).append(past)
        count = "one call" if len(calls) == 1 else f"{len(calls)} calls"
        summary = f"I found {count}. {calls[0]['words']}" if calls else "There are no calls yet."
        companies = [views.notes(each) for each in by_company.values()]
        return History(summary=summary, demo=self._demo, calls=calls, companies=companies)

    @tool("propose", card="mandate")
    def call_again(self, caller: Caller, id: Id = None) -> Draft:
        """Draft a follow-up call, quoting its reference, as when a refund is due."""
        errand = self._jobs.find(caller, id or self._memory.latest_reminder(caller.person))
        past = self._memory.require(errand.id)
        if errand.status in ("draft", "calling"):
            raise ToolError("That errand is not over, so there is nothing to follow up.")
        if errand.commitment.terms["direction"] == "in":
            raise ToolError("A caller's number can be faked. Draft a call to one that you know.")
        if errand.demo != self._demo:
            raise ToolError("Demo calls and real ones cannot follow each other up.")
        brief = self._memory.follow_up(past)
        return self._keep(caller, brief, self._drafter(caller).questions(brief))

    @tool("settle", destructive=True, idempotent=True, card="call")
    def erase_call(self, caller: Caller, id: str) -> Job:
        """Erase an errand's transcript, personal details and recording. The log keeps what was
        agreed."""
        errand = self._jobs.find(caller, id)
        if errand.status == "calling":
            raise ToolError("That call is in progress. End it first.")
        self._close_draft(errand, "cancelled")
        self._memory.erase(caller, errand)
        self.erase_recording(caller, errand.id)
        return self._jobs.job(caller, errand.id)

    def _keep(self, caller: Caller, brief: Brief, questions: list[str]) -> Draft:
        """Record a draft, unless the very same errand is drafted or under way already."""
        mine = [e for e in self._gate.open_operations("errand") if e.person == caller.person]
        alike = (e for e in mine if e.commitment.counterparty == brief.mandate.company)
        pasts = (self._memory.recall(e.id) for e in alike if e.status in ("draft", "calling"))
        same = next((past.errand for past in pasts if past and past.brief == brief), None)
        errand = same or self._memory.open(caller, brief)
        for stale in [each for each in mine if each.status == "draft"][: 1 - DRAFTS_MAX]:
            self._close_draft(stale, "lapsed")
        lead, title = "I had already drafted" if same else "I drafted", views.title(brief)
        then = questions[0] if questions else "Shall I make the call?"
        draft: Draft = {
            "summary": f"{self._opening}{lead} a call to {title.removeprefix('Call ')}. {then}",
            "id": errand.id,
            "status": errand.status,
            "demo": errand.demo,
            "mandate": views.shown_mandate(brief, views.Mask(brief, caller.agent)),
            "questions": questions,
            "receipt": errand.receipt,
        }
        if errand.status == "refused":
            draft["reasons"] = list(errand.verdict.reasons)
            draft["summary"] = f"{self._opening}That errand is refused. {draft['reasons'][0]}"
        if calls := self._memory.calls_with(caller.person, brief.mandate.company):
            draft["notes"] = views.notes(calls)["notes"]
        return draft

    def _drafter(self, caller: Caller) -> "Drafter":
        from calls.drafting import Drafter

        zone, board = self._gate.settings.get("zone", caller.person), self._board
        now = local(self._gate.log.now(), zone)
        earlier = partial(self._memory.calls_with, caller.person)
        return Drafter(now, zone, self._demo, earlier, board.dialler.screen, board.interpreter)

    def _close_draft(self, errand: Operation, event: str) -> None:
        def step() -> None:
            if waiting := self._jobs.waiting(errand):
                move_if_able(self._gate, waiting.id, "cancelled")
            move_if_able(self._gate, errand.id, event)

        self._gate.log.write(step)

    def _order(self, call: Call, order: Order) -> None:
        state = call.conversation.state
        if not call.conversation.takes(order.cue) and (state, order.cue) != ("relaying", "relay"):
            raise ToolError(f"That cannot be done while the call is {state}.")
        self._board.post(call, order)
