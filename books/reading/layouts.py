"""What each system calls its columns, and the little else in which their exports differ."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from books.reading.dates import Span, span_named
from books.reading.table import Row, Sheet, Unreadable
from language.amounts import currencies_of

# Each role's headings, the best first. Case, spaces and punctuation other than `#` do not count.
HEADINGS = {
    "date": "date, transaction date, txn date, trans date, posting date, post date, posted date,"
    " journal date, entry date, gl date, effective date, accounting date, booking date, posted",
    "period": "accounting period, posting period, month, period, year month, budget month",
    "year": "year",
    "account": "full name, full account name, account full name, distribution account full name,"
    " account path, distribution account, account, gl account, ledger account, nominal account,"
    " accounts, acct, account line, category",
    "title": "account name, account description, account title, gl account name, nominal name",
    "code": "account code, account id, account number, account no, account #, account num, acct #,"
    " acct no, distribution account number, gl code, nominal code, nc",
    "type": "account type, distribution account type, account class, accnt type",
    "kind": "transaction type, txn type, type, source, jrnl",
    "entry": "txnidx, transaction id, txn id, trans id, trans #, trans no, transaction #,"
    " journal id, journal number, journal no, journal #, entry id, entry no, entry number, entry,"
    " txn, je, id",
    "number": "num, document number, doc number, doc num, number, no, #, reference, ref, code",
    "name": "name, contact, contact name, vendor, vendor name, supplier, supplier name, payee,"
    " counterparty, merchant, party, customer",
    "description": "description, trans description, transaction description, line description,"
    " narration, narrative, details, particulars",
    "memo": "memo description, memo, comment, notes, note",
    "tags": "posting comment",
    "debit": "debit, debits, debit amount, debit amt, dr, dr amount, amount debit",
    "credit": "credit, credits, credit amount, credit amt, cr, cr amount, amount credit",
    "debit to date": "debit year to date, ytd debit",
    "credit to date": "credit year to date, ytd credit",
    "amount": "value num, amount num, amount, net amount, signed amount, amt, value, net",
    "budget": "budget, budget amount, budgeted, budgeted amount, plan, planned",
    "balance": "balance, running balance",
    "side": "dr cr, debit credit, d c, debit or credit, side, posting type",
    "currency": "commodity currency, commodity, currency, currency code, ccy",
}
FIGURES = ("debit", "credit", "debit to date", "credit to date", "amount", "budget", "balance")

# How a system writes an account's number beside its name.
DOTTED = r"(?P<code>[\w.-]{1,12}) · (?P<name>.+)"
DASHED = r"(?P<code>[A-Z]{0,3}\d[\w.-]{0,11}) [-–] (?P<name>.+)"
BRACKETED = r"(?P<name>.+) \((?P<code>[A-Z]{0,3}\d[\w.-]{0,11})\)"
SPACED = r"(?P<code>\d[\d.-]{2,11}) (?P<name>.+)"


class Layout(NamedTuple):
    name: str
    headings: str  # it is known by having all of these
    numbering: tuple[str, ...] = (DOTTED,)
    name_ends: str = ""  # what follows the vendor, where the description begins with one
    signed: bool = False  # its amount column is debit positive, and is the one to read
    whole: bool = False  # the books from their first day, so every balance starts at nothing
    converted: bool = False  # amounts are in the home currency, whatever a currency column says
    labelled: bool = False  # balances are rows like any other, told by their description


XERO = Layout("Xero Account Transactions", "", (DASHED, BRACKETED), " - ", converted=True)
LAYOUTS = (
    Layout("hledger print", "txnidx", name_ends="|", signed=True, whole=True),
    Layout("GnuCash transactions", "amount num", signed=True, whole=True),
    Layout(
        "Sage 50 General Ledger", "account id, debit amt, balance", (DASHED,), " - ", labelled=True
    ),
    Layout("Sage 50 journal", "account id, trans description", name_ends=" - "),
    Layout("NetSuite General Ledger", "document number, type, debit", (DASHED,), converted=True),
    XERO._replace(headings="source, description, debit"),
    XERO._replace(headings="source, reference, debit"),
    XERO._replace(headings="source, running balance"),
    XERO._replace(name="Xero Journal Report", headings="journal id, account code"),
    Layout("QuickBooks Desktop Journal", "trans #", converted=True),
    Layout("QuickBooks Online General Ledger", "transaction type, num, balance", converted=True),
    Layout("QuickBooks Online Journal", "transaction type, num, debit", converted=True),
    Layout("QuickBooks Desktop General Ledger", "type, num, split", converted=True),
)
FLAT = Layout("flat table", "")

REPORT_WORDS = re.compile(
    r"\b(?:ledger|journal|transactions?|report|budgets?|profit|balance|account|accounts|export\w*"
    r"|statement|basis|dates|period|generated|filter\w*)\b|\d\d[:/]\d\d|^sep=|^#",
    re.I,
)


@dataclass
class Table:
    """A sheet, with one of its rows taken as the header."""

    sheet: Sheet
    above: Sequence[Row]
    line: int
    header: list[str]

    def __post_init__(self) -> None:
        self.name = self.sheet.name
        self.currency = ""  # as in `Debit (GBP)`
        self.columns: dict[str, int] = {}
        self._rivals: dict[str, int] = {}
        best: dict[str, int] = {}
        for column, cell in enumerate(self.header):
            role, rank, currency = _role(cell)
            if role and rank == best.get(role):
                self._rivals[role] = column
            elif role and rank < best.get(role, 1000):
                self.columns[role], best[role] = column, rank
                self._rivals.pop(role, None)
                self.currency = currency or self.currency

    def has(self, *roles: str) -> bool:
        return any(role in self.columns for role in roles)

    def require_single(self, *roles: str) -> None:
        for role in self._rivals.keys() & set(roles):
            one, other = self.columns[role] + 1, self._rivals[role] + 1
            raise self.fault(self.line, f"columns {one} and {other} both give the {role}")

    @cached_property
    def layout(self) -> Layout:
        keys = {*map(key, self.header), *(role for role in FIGURES if role in self.columns)}
        known = (one for one in LAYOUTS if keys >= set(map(key, one.headings.split(","))))
        return next(known, FLAT)

    @cached_property
    def titles(self) -> list[str]:
        return [" ".join(filter(None, map(str.strip, cells))) for _, cells in self.above]

    def says(self, words: str) -> bool:
        return any(re.search(words, title, re.I) for title in self.titles)

    @cached_property
    def span(self) -> Span | None:
        spans = [span for title in self.titles if (span := span_named(title))]
        return next((span for span in spans if span[0]), spans[0] if spans else None)

    @property
    def companies(self) -> tuple[str, ...]:
        return tuple(t[:100] for t in self.titles if not (REPORT_WORDS.search(t) or span_named(t)))

    def filled(self) -> Iterator[Row]:
        """The rows that are not empty and not the header again, each as wide as the header."""
        for line, cells in self.sheet.rows():
            if line > self.line and "".join(cells).strip() and cells != self.header:
                yield line, self.fitted(line, cells)

    def fitted(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if len(cells) < width:
            return cells + [""] * (width - len(cells))
        if "".join(cells[width:]).strip():
            raise self.fault(
                line,
                f"the row has {len(cells)} cells and the header {width}."
                " A cell that holds the separator needs quotation marks",
            )
        return cells[:width]

    def cell(self, cells: Sequence[str], *roles: str) -> str:
        """The first of these roles that the row fills."""
        texts = (cells[self.columns[role]].strip() for role in roles if role in self.columns)
        return next(filter(None, texts), "")

    def fault(self, line: int, cause: object) -> Unreadable:
        return Unreadable.at(self.name, line, cause)

    @contextmanager
    def reading(self, line: int) -> Iterator[None]:
        """Puts the file and line on a `ValueError`."""
        try:
            yield
        except Unreadable:
            raise
        except ValueError as error:
            raise self.fault(line, error) from None


def key(heading: str) -> str:
    return re.sub(r"[^\w#]|_", "", heading[:200].casefold())


ROLES = {
    key(heading): (role, rank)
    for role, headings in HEADINGS.items()
    for rank, heading in enumerate(headings.split(","))
}
SUFFIX = re.compile(r"(.+?)[ _]*(?:[(\[](.*)[)\]]|[ _](?:in )?(\S{1,3}))")
# Three letters after a heading are a currency only if they are a common one: `Amount Due` is not.
HEADING_CURRENCIES = "USD EUR GBP CAD AUD NZD JPY CNY CHF INR NGN ZAR SGD HKD MXN SEK NOK DKK"


def _role(heading: str) -> tuple[str, int, str]:
    """A heading's role, its rank among that role's headings, and the currency that it names."""
    parts = SUFFIX.fullmatch(heading := unicodedata.normalize("NFKC", heading.strip()[:200]))
    if parts and key(parts[1]) in ROLES:
        role, rank = ROLES[key(parts[1])]
        note = parts[2] or parts[3] or ""
        currencies = currencies_of(note) if role in FIGURES and note.upper() != "FCY" else ()
        if currencies and (parts[2] or currencies[0] in HEADING_CURRENCIES):
            return role, rank, note
        # A note on a figure may change its meaning, as in `Amount (thousands)`.
        if parts[2] and (role not in FIGURES or re.search("source|column|net", note, re.I)):
            return role, rank + 100, ""
    return *ROLES.get(key(heading), ("", 0)), ""
