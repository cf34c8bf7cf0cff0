"""Journal files for the accounting system.

Each journal line's memo ends with `[remit:ID]`, by which a later import finds the entry again.
"""

import csv
import datetime
import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from books.ledger import Account, Ledger, Posting, Type
from books.words import MONTHS
from money import Money

System = Literal["quickbooks", "xero", "netsuite"]
Cells = Sequence[str | int | Money]

XERO_LINES_MAX = 300
NETSUITE_DIGITS_MAX = 10
MEMO_CHARACTERS_MAX = 800  # with its tag, within NetSuite's 999
TAG = r"(?i)\[remit:(\w+)(:reversal)?\]"
FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r]")


class Entry(NamedTuple):
    id: str
    date: datetime.date
    reversal: datetime.date | None
    debit: Account
    credit: Account
    amount: Money
    vendor: str
    memo: str


class Seen(NamedTuple):
    entry: list[Posting]
    reversal: list[Posting]


def journal_file(
    system: System,
    entries: Sequence[Entry],
    *,
    day_first: bool = False,
    tax_rate: str = "Tax Exempt",
    subsidiary: str = "",
) -> str:
    """The CSV that the system imports. Each reversal is a journal of its own."""
    lines = [line for entry in entries for line in _lines(entry)]
    date_format = "%d/%m/%Y" if day_first else "%m/%d/%Y"
    if system == "xero":
        return csv_text(_xero(lines, tax_rate))
    if system == "netsuite":
        return csv_text(_netsuite(lines, date_format, subsidiary))
    return csv_text(_quickbooks(lines, date_format))


def seen_entries(ledger: Ledger) -> dict[str, Seen]:
    """Remit's entries in the books, by id."""
    seen: dict[str, Seen] = {}
    for posting in [p for p in ledger.postings if "[" in p.memo]:
        for id, reversal in re.findall(TAG, posting.memo)[-1:]:
            seen.setdefault(id.lower(), Seen([], []))[bool(reversal)].append(posting)
    return seen


def csv_text(rows: Iterable[Cells], line_end: str = "\r\n") -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe. Amounts stay numbers."""

    def cell(value: str | int | Money) -> str | int:
        if isinstance(value, Money):
            return value.text
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows(map(cell, row) for row in rows)
    return text.getvalue()


class _Line(NamedTuple):
    id: str  # the journal's, and so not the same for an entry and its reversal
    number: str
    date: datetime.date
    account: Account
    amount: Money  # debit positive
    vendor: str
    memo: str

    @property
    def sides(self) -> tuple[Money | str, Money | str]:
        size = self.amount._replace(minor=abs(self.amount.minor))
        return (size, "") if self.amount.minor > 0 else ("", size)


def _lines(entry: Entry) -> Iterator[_Line]:
    # A journal number is short: `RM-57` for `acc_57_x9f…`, and `RM-57U` for `acc_57_x9f…_undo`.
    parts = entry.id.split("_")
    serial = next(filter(str.isdigit, parts), hashlib.sha256(entry.id.encode()).hexdigest()[:10])
    number = f"RM-{serial}{'U' * (parts[-1] == 'undo')}"
    words = " ".join(": ".join(filter(None, (entry.vendor, entry.memo))).split())
    words = re.sub(r"(?i)\[(?=remit:)", "(", words[:MEMO_CHARACTERS_MAX])  # no forged tag
    journals = [(entry.id, number, entry.date, f"Accrual, {words} [remit:{entry.id}]", 1)]
    if entry.reversal:
        memo = f"Reversal of accrual, {words} [remit:{entry.id}:reversal]"
        journals.append((f"{entry.id}_reversal", f"{number}R", entry.reversal, memo, -1))
    for id, number, date, memo, direction in journals:
        for account, sign in ((entry.debit, 1), (entry.credit, -1))[::direction]:
            amount = entry.amount._replace(minor=entry.amount.minor * sign * direction)
            yield _Line(id, number, date, account, amount, entry.vendor, memo)


def _quickbooks(lines: Sequence[_Line], date_format: str) -> Iterator[Cells]:
    yield (
        *("*JournalNo", "*JournalDate", "*AccountName", "*Debits", "*Credits"),
        *("Description", "Name", "Currency", "Location", "Class"),
    )
    for line in lines:
        # QuickBooks refuses a name that it does not know, and needs one only on these accounts.
        name = line.vendor if line.account.type in (Type.PAYABLE, Type.RECEIVABLE) else ""
        date, account = line.date.strftime(date_format), _unnumbered(line.account)
        yield line.number, date, account, *line.sides, line.memo, name, "", "", ""


def _unnumbered(account: Account) -> str:
    """QuickBooks imports accounts by name, with their numbers switched off."""
    if not re.search(rf"(^|:){re.escape(account.code)} ", account.path):
        return account.path
    return re.sub(r"(^|:)\d[\d.-]* ", r"\1", account.path) if account.code else account.path


def _short_month(date: datetime.date) -> str:
    return f"{MONTHS[date.month - 1][:3]} {date.year}"


def _xero(lines: Sequence[_Line], tax_rate: str) -> Iterator[Cells]:
    if len(lines) > XERO_LINES_MAX:
        raise ValueError(f"Xero imports {XERO_LINES_MAX} lines a file, and these are {len(lines)}.")
    if uncoded := sorted({line.account.path for line in lines if not line.account.code}):
        raise ValueError(
            f"Xero needs each account's code, and the books have none for {', '.join(uncoded)}."
            " Import Xero's chart of accounts first."
        )
    yield (
        *("*Narration", "*Date", "Description", "*AccountCode", "*TaxRate", "*Amount"),
        *("TrackingName1", "TrackingOption1", "TrackingName2", "TrackingOption2"),
    )
    for line in lines:
        date = f"{line.date.day} {_short_month(line.date)}"
        yield line.memo, date, line.memo, line.account.code, tax_rate, line.amount, "", "", "", ""


def _netsuite(lines: Sequence[_Line], date_format: str, subsidiary: str) -> Iterator[Cells]:
    extra = [subsidiary] if subsidiary else []
    yield (
        *("External ID", "Date", "Posting Period", "Account", "Debit", "Credit", "Memo"),
        *("Currency", *["Subsidiary"] * len(extra)),
    )
    for line in lines:
        if line.amount.major.adjusted() >= NETSUITE_DIGITS_MAX:
            raise ValueError(f"NetSuite takes amounts of up to {NETSUITE_DIGITS_MAX} digits.")
        period = _short_month(line.date)
        account = line.account.code or line.account.path.replace(":", " : ")
        date, currency = line.date.strftime(date_format), line.amount.currency
        yield line.id, date, period, account, *line.sides, line.memo, currency, *extra
