"""What leaves Remit: journal files for the accounting system, and a close pack for the auditor."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal, NotRequired, TypedDict

from books import exports
from books.accruals import vendor_of
from books.booked import UNDO
from books.close import Close, Period
from books.entries import unexported
from books.exports import System
from books.figures import Figures
from books.ledger import Account, add_months, first_day, last_day
from books.words import counted, month_words, written
from gate.callers import Caller
from gate.operations import Operation
from protocol.catalog import ToolError, tool
from wire.messages import HttpError, Request, Response

SYSTEMS = {"quickbooks": "QuickBooks Online", "xero": "Xero", "netsuite": "NetSuite"}
# An entry and its reversal are four lines.
FILE_ENTRIES_MAX = {"quickbooks": 2_000, "xero": exports.XERO_LINES_MAX // 4, "netsuite": 2_000}


class Exported(TypedDict):
    summary: str
    status: Literal["exported", "nothing_to_export"]
    period: str
    demo: bool
    entries: list[str]
    left: Annotated[int, "Entries of the month that did not fit this file"]
    name: NotRequired[str]
    link: NotRequired[Annotated[str, "Downloads the file, with a sign-in or a bearer token"]]
    receipt: NotRequired[str]


class Pack(TypedDict):
    summary: str
    period: str
    demo: bool
    link: Annotated[str, "Downloads the pack, with a sign-in or a bearer token"]


class HandoverTools:
    def __init__(self, close: Close) -> None:
        self._close, self._gate = close, close.gate

    @tool("settle", card="download")
    def export_entries(
        self,
        caller: Caller,
        system: System,
        period: Annotated[str | None, "By default, the first month with entries to export"] = None,
        again: Annotated[bool, "Also those that were exported before"] = False,
    ) -> Exported:
        """Write a month's posted accruals and their reversals as a journal file that the
        accounting system imports. What was exported before is left out."""
        close, figures = self._close, Figures(self._close)
        month = close.period(figures.index, period)
        if not period:
            sent = (each["period"] for each in close.table("exports").values() if again)
            month = min(unexported(figures), default=max(sent, default=month))
        chosen = list(islice(self._exportable(month, again), FILE_ENTRIES_MAX[system] + 1))[::-1]
        if again and len(chosen) > FILE_ENTRIES_MAX[system]:
            raise ToolError("They do not fit one file. Download the earlier files again instead.")
        chosen = chosen[-FILE_ENTRIES_MAX[system] :]
        result: Exported = {
            "summary": f"{month_words(month)} has no posted entry that is not exported already.",
            "status": "nothing_to_export",
            "period": month,
            "demo": close.demo,
            "entries": [operation.id for operation in chosen],
            "left": 0,
        }
        if not chosen:
            return result
        item = self._gate.items.put(self._journal(figures, system, chosen).encode())
        id, name = self._gate.log.write(lambda: self._record(caller, system, month, chosen, item))
        left = unexported(Figures(close)).get(month, 0)
        count = counted(len(chosen), "entry", "entries")
        summary = f"the {SYSTEMS[system]} file for {month_words(month)} is ready, with {count}."
        return result | {
            "summary": written(close.demo, summary)
            + f" Export again for {left:,} more." * bool(left),
            "status": "exported",
            "left": left,
            "name": name,
            "link": close.link(f"exports/{id}"),
            "receipt": str(self._gate.log.state.head),
        }

    @tool("read", card="download")
    def close_pack(self, period: Period = None) -> Pack:
        """A link to the auditor's pack for a month: variances and their drivers, entries and who
        approved them, the checklist, the source files and the head of the log."""
        close, index = self._close, self._close.index()
        month = close.period(index, period)
        if not index.covers(month):
            raise ToolError(index.lacks(month))
        summary = f"The close pack for {month_words(month)} is ready to download."
        summary += "" if close.is_locked(month) else " The month is not locked, so it may change."
        return Pack(
            summary=summary, period=month, demo=close.demo, link=close.link(f"pack/{month}")
        )

    def download(self, request: Request, caller: Caller) -> Response:
        export = self._close.entry("exports", request.parts["id"])
        content = export and self._gate.items.get(export["item"])
        if not content:
            raise HttpError(404, "There is no such export.")
        return attachment(export["name"], "text/csv; charset=utf-8", content)

    def _exportable(self, period: str, again: bool) -> Iterator[Operation]:
        """Newest first."""
        for operation in self._close.accruals(period):
            due = operation.status == "posted" or self._close.entry("corrections", operation.id)
            if due or (again and operation.status == "exported"):
                yield operation

    def _journal(self, figures: Figures, system: System, operations: list[Operation]) -> str:
        setting = self._gate.settings.get
        try:
            return exports.journal_file(
                system,
                [_entry(figures, operation) for operation in operations],
                day_first=setting("export_day_first"),
                tax_rate=setting("xero_tax_rate"),
                subsidiary=setting("netsuite_subsidiary"),
            )
        except ValueError as error:
            raise ToolError(f"Nothing was exported. {error}") from None

    def _record(
        self, caller: Caller, system: System, period: str, chosen: list[Operation], item: str
    ) -> tuple[str, str]:
        close, gate = self._close, self._gate
        if any(gate.operation(op.id).receipt != op.receipt for op in chosen):
            raise ToolError("An entry changed just now, so nothing was exported. Try again.")
        id = str(len(close.table("exports")) + 1)
        name = f"{'demo-' * close.demo}accruals-{period}-{system}-{id}.csv"
        for operation in chosen:
            if operation.status != "exported":
                gate.move(operation.id, "exported", caller, {"file": name})
            if operation.status == "reversed":
                close.note(caller, "correction.exported", "corrections", operation.id, None)
        count = (close.entry("exported", period) or 0) + sum(op.status == "posted" for op in chosen)
        close.note(caller, "export.counted", "exported", period, count)
        export = {"name": name, "period": period, "item": item, "at": gate.log.now()}
        close.note(caller, "export.written", "exports", id, export)
        return id, name


def _entry(figures: Figures, operation: Operation) -> exports.Entry:
    _, amount, _, terms, _ = operation.commitment
    accounts, id = figures.ledger.accounts, operation.id
    # Books that had no account for accruals when this was proposed may have one by now.
    accrued = figures.close.accrued_account(figures.index)
    debit = accounts.get(terms["account"]) or Account(terms["account"])
    credit = accounts.get(terms["credit"]) or accounts.get(accrued) or Account(terms["credit"])
    if operation.status == "reversed":
        id, debit, credit = id + UNDO, credit, debit
    memo = f"{'DEMO, not a real entry. ' * operation.demo}{terms['memo']}".strip()
    dates = last_day(terms["period"]), first_day(add_months(terms["period"], 1))
    return exports.Entry(id, *dates, debit, credit, amount, vendor_of(operation), memo)


def attachment(name: str, media_type: str, content: bytes) -> Response:
    headers = (
        ("Content-Type", media_type),
        ("Content-Disposition", f'attachment; filename="{name}"'),
        ("Cache-Control", "no-store"),
        ("X-Content-Type-Options", "nosniff"),
    )
    return Response(200, content, headers)
