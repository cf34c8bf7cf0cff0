"""The tools that propose, approve, list and undo accruals."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from itertools import islice
from typing import Annotated, Literal, NotRequired, TypedDict

from books import names
from books.accruals import RECENT_ENTRIES_MAX, title, vendor_of
from books.close import Close, Period
from books.figures import Figures
from books.index import Index
from books.ledger import add_months, first_day, last_day, month_of
from books.rules import KIND
from books.vendors import counted_as
from books.words import counted, listed, month_words, written
from gate.callers import Caller
from gate.decisions import titles
from gate.operations import Operation, iso
from gate.tools import Standing, standing
from money import Money
from policy import Commitment
from protocol.catalog import ToolError, tool

PAGE_ENTRIES_MAX = 50
AHEAD_MONTHS_MAX = 12

Stage = Literal[
    "pending", "posted", "exported", "in_books",
    "voided", "reversed", "refused", "declined", "expired",
]  # fmt: skip
Reason = Annotated[str, {"maxLength": 500}, "Why, for the log"]
OUTCOMES = {
    "posted": "is posted",
    "exported": "is posted and exported",
    "voided": "is void",
    "reversed": "is reversed",
    "refused": "is refused",
    "declined": "is declined",
    "expired": "expired with no answer",
}


class Terms(Standing):
    amount: str
    currency: str
    account: str
    credit: str
    vendor: str
    period: str
    memo: str


class Accrual(Terms):
    summary: str
    repeated: Annotated[bool, "The same request was made before, and nothing new happened"]


class Listed(Terms):
    stage: Annotated[Stage, "The status, or in_books once an import has shown it"]
    date: str
    reverses_on: str
    proposed_by: str
    proposed_at: str
    approved_by: list[str]
    automatic: bool


class Entries(TypedDict):
    summary: str
    period: str
    demo: bool
    currency: str
    entries: list[Listed]
    posted_total: str
    to_export: int
    exports: list[dict[str, str]]
    cursor: NotRequired[str]


def listed_entry(figures: Figures, operation: Operation) -> Listed:
    period, seen = operation.commitment.terms["period"], operation.id in figures.booked.ids
    stage: Stage = operation.status  # type: ignore[assignment]
    return {
        **_terms(figures.close, operation),
        "stage": "in_books" if seen and stage == "exported" else stage,
        "date": last_day(period).isoformat(),
        "reverses_on": first_day(add_months(period, 1)).isoformat(),
        "proposed_by": operation.person,
        "proposed_at": iso(operation.at),
        "approved_by": list(operation.approvals),
        "automatic": operation.verdict.outcome == "allow",
    }


def unexported(figures: Figures) -> Mapping[str, int]:
    """By month, how many posted accruals and corrections no journal file holds yet."""
    counts = figures.sums.counts + Counter(figures.close.table("corrections").values())
    return counts - Counter(figures.close.table("exported"))


def _terms(close: Close, operation: Operation) -> Terms:
    _, amount, _, terms, _ = operation.commitment
    return {
        **standing(close.gate, operation),
        "amount": amount.text,
        "currency": amount.currency,
        "account": terms["account"],
        "credit": terms["credit"],
        "vendor": vendor_of(operation),
        "period": terms["period"],
        "memo": terms["memo"],
    }


def _stands(operation: Operation, shown: Terms) -> str:
    outcome = OUTCOMES.get(operation.status)
    outcome = outcome or f"waits for {titles(shown.get('waits_for', ())) or 'your answer'}"
    return f"the accrual of {title(operation)} {outcome}."


class EntryTools:
    def __init__(self, close: Close) -> None:
        self._close, self._gate = close, close.gate

    @tool("propose", card="accrual", idempotent=True)
    def accrual_propose(
        self,
        caller: Caller,
        amount: Annotated[Decimal, "In major units of the books' currency"],
        account: Annotated[str, {"maxLength": 500}, "The expense account, as people say it"],
        vendor: Annotated[str, {"maxLength": 200}],
        period: Period = None,
        memo: Annotated[str, {"maxLength": 500}, "The basis of the estimate, and its support"] = "",
        repeat_of: Annotated[str | None, "To make the same accrual twice: the first's id"] = None,
    ) -> Accrual:
        """Accrue a cost whose bill has not arrived. It is dated the month's last day and reverses
        the next. By the month's running totals it posts, waits for the CFO or is refused."""
        close, index = self._close, self._close.index()
        try:
            money = Money.of(amount, index.ledger.currency)
        except ValueError as error:
            raise ToolError(f"amount: {error}.") from None
        if money.minor <= 0:
            raise ToolError("amount must be above zero.")
        name, plain, key = said = names.vendor(self._gate.log.redactor.term(vendor))
        if not key:
            raise ToolError("vendor must name whom the bill will come from.")
        terms = {
            "period": self._accruable(index, close.period(index, period)),
            "account": index.cost_account(account),
            "credit": close.accrued_account(index),
            "vendor": counted_as(said, close, index),
            "memo": " ".join(memo.split()),
        }
        proposal = self._gate.propose(
            caller,
            Commitment(KIND, money, plain, terms),
            demo=close.demo,
            detail=None if name == plain else {"vendor": name},
            repeat_of=repeat_of,
            reply_only=True,
        )
        result = self._result(*proposal)
        if result["status"] == "posted" and terms["credit"] not in index.ledger.accounts:
            result["summary"] += f" It credits {terms['credit']}, which your books do not have yet."
        return result

    @tool("answer", card="accrual", destructive=True)
    def approve_entry(
        self,
        caller: Caller,
        id: Annotated[str | None, "Needed when more than one entry waits"] = None,
        approve: Annotated[bool, "False declines it"] = True,
    ) -> Accrual:
        """Approve or decline an accrual that waits. Only a person can: an assistant gets the
        link to give them."""
        found = self._gate.find(caller, id, KIND) if id else self._only_pending(caller)
        return self._result(self._gate.answer(caller, found.id, "accept" if approve else "decline"))

    @tool("read", card="entries")
    def list_entries(
        self,
        caller: Caller,
        id: Annotated[str | None, "Just this entry"] = None,
        period: Period = None,
        status: Stage | None = None,
        cursor: Annotated[str | None, "From the page before"] = None,
    ) -> Entries:
        """A month's accruals, newest first, and how far each has got: pending, posted, exported
        or seen in the books."""
        close, figures = self._close, Figures(self._close)
        if id:
            operation = self._gate.find(caller, id, KIND)
            entry = listed_entry(figures, operation)
            summary = written(False, _stands(operation, entry))
            return self._page(figures, entry["period"], [entry]) | {"summary": summary}
        month, found, last = close.period(figures.index, period), [], None
        operations = self._gate.operations(
            KIND, before=cursor and self._gate.find(caller, cursor).id
        )
        for last in islice(operations, RECENT_ENTRIES_MAX):
            if last.demo == close.demo and last.commitment.terms["period"] == month:
                entry = listed_entry(figures, last)
                found += [entry] if status in (None, entry["stage"], entry["status"]) else []
                if len(found) == PAGE_ENTRIES_MAX:
                    break
        page = self._page(figures, month, found)
        if last and next(operations, None):
            page["cursor"] = last.id
            page["summary"] += " The list goes further back."
        return page

    @tool("propose", card="accrual", destructive=True)
    def void_entry(self, caller: Caller, id: str, reason: Reason = "") -> Accrual:
        """Withdraw an accrual that waits, or void one that is posted and not yet exported, which
        frees its part of the running totals. Only a person can void a posted one."""

        def step() -> Operation:
            operation, detail = self._gate.find(caller, id, KIND), {"reason": reason}
            if operation.status == "pending":
                if why := self._gate.bar(caller, operation, accepting=False):
                    raise ToolError(why)
                if operation.person != caller.person:
                    self._gate.admit(caller, "books", "settle", "decline that", self._gate.link(id))
                return self._gate.move(id, "cancelled", caller, detail)
            self._gate.admit(caller, "books", "settle", "void a posted entry")
            if operation.status == "exported":
                raise ToolError("That entry is exported, so it cannot be voided. Reverse it.")
            return self._gate.move(self._unlocked(operation), "voided", caller, detail)

        return self._result(self._gate.log.write(step))

    @tool("settle", card="accrual", destructive=True)
    def reverse_entry(self, caller: Caller, id: str, reason: Reason) -> Accrual:
        """Undo an accrual that was exported. The next export holds the entry that cancels it."""
        close = self._close
        if not reason.strip():
            raise ToolError("Give the reason for reversing it.")

        def step() -> Operation:
            operation = self._gate.find(caller, id, KIND)
            if operation.status == "posted":
                raise ToolError("That entry is not exported yet, so void it instead.")
            period = operation.commitment.terms["period"]
            undone = self._gate.move(
                self._unlocked(operation), "reversed", caller, {"reason": reason}
            )
            close.note(caller, "correction.due", "corrections", id, period)
            left = close.entry("exported", period) - 1
            close.note(caller, "export.counted", "exported", period, left)
            return undone

        result = self._result(self._gate.log.write(step))
        result["summary"] += " Export again to get the entry that cancels it in the books."
        return result

    def _accruable(self, index: Index, period: str) -> str:
        first, last = index.ledger.months[0], index.ledger.months[-1]
        if period < first:
            raise ToolError(
                f"The books start in {month_words(first)}, after {month_words(period)}."
            )
        if period > last:
            horizon = add_months(max(last, month_of(self._close.today())), AHEAD_MONTHS_MAX)
            if period > horizon:
                raise ToolError(f"{month_words(period)} is too far ahead to accrue for.")
        return period

    def _only_pending(self, caller: Caller) -> Operation:
        demo = self._close.demo
        pending = [op for op in self._gate.open_operations(KIND) if op.demo == demo]
        if not pending:
            raise ToolError("No entry waits for approval.")
        if pending[1:]:
            self._gate.admit(caller, "books", "settle", "answer a decision")
            shown = pending[: names.CANDIDATES_MAX]
            choices = listed([title(op) for op in shown], "or")
            raise ToolError(
                f"{len(pending):,} entries wait. Which do you mean: {choices}?",
                pending=[{"id": op.id, "title": title(op)} for op in shown],
            )
        return pending[0]

    def _unlocked(self, operation: Operation) -> str:
        period = operation.commitment.terms["period"]
        if operation.demo != self._close.demo:
            raise ToolError("That entry belongs to the demo, which is over.")
        if self._close.is_locked(period):
            raise ToolError(f"{month_words(period)} is locked. Reopen it first.")
        return operation.id

    def _result(self, operation: Operation, repeated: bool = False) -> Accrual:
        shown = _terms(self._close, operation)
        sentence = _stands(operation, shown)
        if repeated:
            sentence = f"that was asked for before, so nothing new happened, and {sentence}"
        summary = written(operation.demo, sentence)
        if "nobody_holds" in shown:
            vacant = titles(shown["nobody_holds"])
            summary += f" Nobody else can approve as {vacant} yet, so invite someone in Settings."
        elif operation.status in ("pending", "refused"):
            summary += f" {operation.verdict.reasons[0]}"
        return {"summary": summary, **shown, "repeated": repeated}

    def _page(self, figures: Figures, period: str, entries: list[Listed]) -> Entries:
        close, sums = self._close, figures.sums
        total = figures.index.money(sum(sums.by_account(period).values()))
        waiting, unsent = len(sums.waiting_in(period)), unexported(figures).get(period, 0)
        summary = f"{month_words(period)} has {counted(sums.counts[period], 'posted accrual')}"
        summary += f", for {total}" if total.minor else ""
        extras = [f"{waiting:,} waiting for approval"] * bool(waiting)
        extras += [f"{unsent:,} still to export"] * bool(unsent)
        exports = close.table("exports").items()
        return {
            "summary": f"{summary}, with {listed(extras)}." if extras else f"{summary}.",
            "period": period,
            "demo": close.demo,
            "currency": total.currency,
            "entries": entries,
            "posted_total": total.text,
            "to_export": unsent,
            "exports": [
                {"name": each["name"], "at": iso(each["at"]), "link": close.link(f"exports/{id}")}
                for id, each in exports
                if each["period"] == period
            ],
        }
