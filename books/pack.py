"""The close pack: what an auditor asks for about one month, as CSV files in a zip."""

import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping

from books import checks, tasks, variances
from books.close import Close
from books.drivers import drivers
from books.entries import listed_entry
from books.exports import Cells, csv_text
from books.figures import Figures
from books.handover import attachment
from books.library import FILES
from books.words import month_words
from gate.callers import Caller
from gate.operations import Operation, first_seq, iso
from money import Money
from protocol.catalog import ToolError
from wire.messages import Request, Response

Rows = Iterator[Cells]


def download(close: Close, request: Request, caller: Caller) -> Response:
    figures = Figures(close)
    period = close.period(figures.index, request.parts["period"])
    if not figures.index.covers(period):
        raise ToolError(figures.index.lacks(period))
    operations = list(close.accruals(period))[::-1]
    comparison, _ = variances.compared_with(figures, period)
    lines, apart = variances.lines(figures, comparison)
    tables = {
        "variances": _variances(figures, comparison, lines, apart),
        "drivers": _drivers(figures, comparison, lines),
        "entries": _entries(figures, operations),
        "approvals": _approvals(close, operations),
        "checklist": _checklist(figures, period),
        "checks": _checks(figures, period),
        "sources": _sources(figures),
    }
    content = zipped(_cover(figures, period, caller), tables)
    return attachment(f"{'demo-' * close.demo}close-{period}.zip", "application/zip", content)


def zipped(summary: str, tables: Mapping[str, Iterable[Cells]]) -> bytes:
    """A zip of the summary and one CSV a table, with sums that `sha256sum -c` checks."""
    import zipfile  # slow to import, and seldom needed

    files = {"README.txt": summary.encode()}
    # Excel takes a CSV for UTF-8 only if it starts with a byte order mark.
    files |= {f"{name}.csv": csv_text(rows).encode("utf-8-sig") for name, rows in tables.items()}
    sums = (f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
    files["SHA256SUMS"] = "".join(sums).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _cover(figures: Figures, period: str, caller: Caller) -> str:
    close, head = figures.close, figures.close.gate.log.state.head
    lines = [
        *(["DEMO: a made-up company. Nothing here is real."] if close.demo else ()),
        f"Close pack for {month_words(period)}. {figures.ledger.company}".strip(),
        f"Made by {caller.person} at {iso(close.gate.log.now())}.",
        f"The month is {'locked' if close.is_locked(period) else 'not locked, so it may change'}.",
        f"Amounts are in {figures.ledger.currency}, and include Remit's posted accruals.",
        *figures.cautions(period),
        f"The head of the log is {head}. To prove that the log still holds all of this:",
        f"    python audit.py verify --receipt {head}",
    ]
    return "\n".join(lines) + "\n"


def _variances(
    figures: Figures,
    comparison: variances.Comparison,
    lines: list[variances.Line],
    apart: list[variances.Line],
) -> Rows:
    money = figures.index.money
    yield "Account", "Actual", f"Base ({comparison.base_words})", "Variance", "Effect", "Material"
    for line in lines:
        amounts = map(money, (line.actual, line.base, line.variance))
        material = "yes" if variances.is_material(figures, line) else "no"
        yield line.account, *amounts, variances.effect(figures, line), material
    for line in apart:
        if comparison.against == "budget":
            yield line.account, money(line.actual), "", "", "unbudgeted", ""
        else:
            amounts = map(money, (line.actual, line.base, line.variance))
            yield line.account, *amounts, "own postings only", "no"


def _drivers(
    figures: Figures, comparison: variances.Comparison, lines: list[variances.Line]
) -> Rows:
    yield "Account", "Driver", "Amount", "Kind", "Note", "Largest rows"
    for line in lines:
        for each in drivers(figures, comparison, line):
            amount = Money.of(each["amount"], figures.ledger.currency)
            rows = "; ".join(f"{row['file']} line {row['row']}" for row in each["rows"])
            yield line.account, each["name"], amount, each["kind"], each["words"], rows


def _entries(figures: Figures, operations: list[Operation]) -> Rows:
    yield (
        *("Id", "Stage", "Date", "Reverses", "Amount", "Debit", "Credit", "Vendor"),
        *("Basis", "Proposed by", "Approved by"),
    )
    for operation in operations:
        entry = listed_entry(figures, operation)
        approved = "automatic" if entry["automatic"] else ", ".join(entry["approved_by"])
        yield (
            *(entry["id"], entry["stage"], entry["date"], entry["reverses_on"]),
            *(operation.commitment.amount, entry["account"], entry["credit"], entry["vendor"]),
            *(entry["memo"], entry["proposed_by"], approved),
        )


def _approvals(close: Close, operations: list[Operation]) -> Rows:
    log = close.gate.log
    yield "Id", "At", "Event", "By", "Credential", "Status", "Rules", "Reason", "Receipt"
    for operation in operations:
        for head, record in map(log.record, log.state.story(first_seq(operation.id))):
            reason = record.get("detail", {}).get("reason") or " ".join(record.get("reasons", ()))
            yield (
                *(operation.id, iso(record["at"]), record["event"], record["by"]),
                *(record["credential"], record["status"], " ".join(record.get("rules", ()))),
                *(reason, str(head)),
            )


def _checklist(figures: Figures, period: str) -> Rows:
    yield "Task", "Status", "Owner", "Finished by", "Reviewed by", "Evidence"
    for task in tasks.status(figures.close, figures.index, period)["tasks"]:
        people = task["owner"], task.get("finished_by", ""), task.get("reviewed_by", "")
        yield task["name"], task["status"], *people, task["evidence"]


def _checks(figures: Figures, period: str) -> Rows:
    yield "Kind", "Finding"
    for _, kind, words in checks.pressing(checks.checks(figures, period)):
        yield kind, words


def _sources(figures: Figures) -> Rows:
    yield "File", "Layout", "Rows", "Proved", "Warnings", "SHA-256"
    kept = sorted(figures.close.gate.log.table(FILES).items(), key=lambda each: each[1]["turn"])
    for source in figures.ledger.sources:
        digests = [d for d, f in kept if source.name.startswith(f["name"]) and not f["spent"]]
        texts = map(" ".join, (source.proved, source.warnings, digests))
        yield source.name, source.layout, source.rows, *texts
