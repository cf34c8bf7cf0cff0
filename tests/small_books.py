"""Small made-up books, served by a whole Remit."""

import csv
import io
import json
import logging
from decimal import Decimal

from tests.support import ServerCase
from wire.fetch import fetch

BANK, SAVINGS, ACCRUED = "Assets:Bank:Checking", "Assets:Bank:Savings", "Liabilities:Accrued"
RENT, FREIGHT, SALES = "Expenses:Rent", "Expenses:Freight", "Income:Sales"
MONTHS = [f"2026-{month:02}" for month in range(6, 13)]


def paid(day, name, amount, account=FREIGHT, other=BANK, memo="", number=""):
    return day, number, name, memo, account, other, Decimal(amount)


def monthly(name, amounts, account=FREIGHT, day=5, **options):
    """One payment a month from June. None leaves a month out."""
    pairs = zip(MONTHS, amounts, strict=False)
    return [paid(f"{m}-{day:02}", name, a, account, **options) for m, a in pairs if a is not None]


USUAL = [
    paid("2026-06-01", "Founders", 300_000, BANK, "Equity:Capital"),
    paid("2026-06-01", "Nobody", 0, "Expenses:Legal", ACCRUED),
    *monthly("Quay Estates", [12_000] * 6, RENT, day=1),
    *monthly("Northway", [800, 810, 820, 830, 840, 850, 860]),
    *monthly("Shop", [-9_000] * 7, SALES, day=28),
]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def journal(entries):
    """As `hledger print` writes it."""
    rows = [["txnidx", "date", "code", "description", "comment", "account", "amount", "commodity"]]
    for id, (*head, debit, credit, amount) in enumerate(sorted(entries), 1):
        rows += [
            [id, *head, debit, f"{amount:.2f}", "$"],
            [id, *head, credit, f"{-amount:.2f}", "$"],
        ]
    return as_csv(rows)


def budget(**amounts):
    rows = [[account.replace("_", ":"), *[amount] * 7] for account, amount in amounts.items()]
    return as_csv([["Account", *MONTHS], *rows])


class BooksCase(ServerCase):
    def setUp(self):
        super().setUp()
        logging.disable(logging.WARNING)  # an import's warnings are printed at start-up
        self.addCleanup(logging.disable, logging.NOTSET)

    def serve(self, entries=USUAL, sections=None, **others):
        """Start on these entries, and on other files by name."""
        files = {"ledger": journal(entries), **others} if entries else others
        for name, content in files.items():
            (self.folder / f"{name}.csv").write_bytes(content)
        self.start(sections, [self.folder / f"{name}.csv" for name in files])
        if not hasattr(self, "agent"):
            self.controller, self.cfo = self.token("ana", "controller"), self.token("cleo", "cfo")
            self.agent = self.token("assistant", "agent", "ana")

    def ask(self, tool, /, **arguments):
        return self.call(self.agent, tool, **arguments)

    def accrue(self, amount, account="rent", vendor="Quay Estates", **arguments):
        return self.ask(
            "accrual_propose", amount=amount, account=account, vendor=vendor, **arguments
        )

    def actual(self, account, period="2026-12"):
        return self.ask("variance_explain", account=account, period=period)["actual"]

    def upload(self, content, name="ledger.csv", token=None, **headers):
        headers["Authorization"] = f"Bearer {token or self.controller}"
        reply = fetch("POST", f"{self.url}/books/import?name={name}", headers, content)
        return reply.status, json.loads(reply.body)

    def download(self, link):
        return fetch("GET", link, {"Authorization": f"Bearer {self.controller}"}).body

    def exported(self, **arguments):
        """Export, and give back the file's entries as the accounting system would hold them."""
        link = self.call(self.controller, "export_entries", system="quickbooks", **arguments)[
            "link"
        ]
        _, *lines = csv.reader(io.StringIO(self.download(link).decode("utf-8-sig")))
        entries = []
        for pair in zip(lines[::2], lines[1::2], strict=True):
            debit, credit = sorted(pair, key=lambda line: not line[3])
            month, day, year = debit[1].split("/")
            entries.append(
                paid(f"{year}-{month}-{day}", "", debit[3], debit[2], credit[2], debit[5])
            )
        return entries
