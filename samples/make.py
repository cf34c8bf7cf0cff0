"""Writes the books of Larkspur Outfitters, a made-up company: `python -m samples.make`.

Its December has rush air freight and no rent bill. Nothing marks either: the desk finds them.
"""

import csv
import random
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

SEED = 2026
MONTHS = [date(2025, 12, 1), *(date(2026, month, 1) for month in range(1, 13))]
TITLE = "Larkspur Outfitters (a made-up company)"

CHECKING, SAVINGS, RECEIVABLE = "Checking", "Savings", "Accounts Receivable"
PAYABLE, CARD, LOAN, EQUITY = "Accounts Payable", "Company Card", "Term Loan", "Share Capital"
ACCOUNTS = [  # number, name, type, monthly budget
    (1000, CHECKING, "Bank", 0),
    (1010, SAVINGS, "Bank", 0),
    (1100, RECEIVABLE, "Accounts receivable (A/R)", 0),
    (2000, PAYABLE, "Accounts payable (A/P)", 0),
    (2100, CARD, "Credit Card", 0),
    (2200, "Accrued Liabilities", "Other Current Liabilities", 0),
    (2700, LOAN, "Long Term Liabilities", 0),
    (3000, EQUITY, "Equity", 0),
    (4000, "Sales:Wholesale", "Income", 84_000),
    (4100, "Sales:Online", "Income", 38_000),
    (5000, "Cost of Goods Sold", "Cost of Goods Sold", 46_000),
    (6000, "Payroll", "Expenses", 52_000),
    (6100, "Logistics:Freight", "Expenses", 11_000),
    (6110, "Logistics:Packaging", "Expenses", 3_200),
    (6200, "Facilities:Rent", "Expenses", 9_500),
    (6210, "Facilities:Utilities", "Expenses", 1_500),
    (6300, "Marketing", "Expenses", 7_000),
    (6400, "Software", "Expenses", 1_900),
    (6500, "Legal and Professional", "Expenses", 2_000),
    (6600, "Travel", "Expenses", 1_200),
    (7000, "Interest", "Other Expense", 600),
]
# day, kind, name, memo, debit, credit, usual amount, how far it varies in percent
MONTHLY = [
    (1, "Bill", "Cannery Row Properties", "Warehouse rent", "Facilities:Rent", PAYABLE, 9500, 0),
    (3, "Invoice", "Tamarack Supply", "Trade order", RECEIVABLE, "Sales:Wholesale", 51000, 4),
    (4, "Expense", "Tallyworks", "Subscription", "Software", CARD, 1240, 0),
    (6, "Bill", "Heddle Mills", "Stock", "Cost of Goods Sold", PAYABLE, 46000, 3),
    (8, "Bill", "Bluewater Freight", "Ocean freight", "Logistics:Freight", PAYABLE, 6900, 6),
    (9, "Expense", "Nimbus Hosting", "Web shop", "Software", CARD, 640, 5),
    (11, "Expense", "Brightside Media", "Advertising", "Marketing", CARD, 7000, 12),
    (12, "Bill", "Foldwell Boxes", "Cartons", "Logistics:Packaging", PAYABLE, 3200, 10),
    (15, "Payroll", "Payroll run", "First half", "Payroll", CHECKING, 26000, 1),
    (16, "Invoice", "Ridgeline Stores", "Trade order", RECEIVABLE, "Sales:Wholesale", 33000, 6),
    (18, "Bill", "Harbor Power", "Electricity", "Facilities:Utilities", PAYABLE, 1500, 12),
    (20, "Bill", "Redline Trucking", "Road freight", "Logistics:Freight", PAYABLE, 4000, 8),
    (21, "Expense", "Coastal Rail", "Supplier visit", "Travel", CARD, 1150, 25),
    (22, "Bill", "Quill Advisers", "Retainer", "Legal and Professional", PAYABLE, 2000, 0),
    (25, "Expense", "First Meadow Bank", "Loan interest", "Interest", CHECKING, 600, 0),
    (25, "Expense", "First Meadow Bank", "Loan repayment", LOAN, CHECKING, 2500, 0),
    (27, "Deposit", "Web shop", "Card takings", CHECKING, "Sales:Online", 38000, 7),
    (28, "Payroll", "Payroll run", "Second half", "Payroll", CHECKING, 26000, 1),
]


class Entry(NamedTuple):
    day: date
    kind: str
    name: str
    memo: str
    debit: str
    credit: str
    cents: int


ONCE = [
    Entry(MONTHS[0], "Journal Entry", "", "Opening balance", CHECKING, EQUITY, 150_000_00),
    Entry(MONTHS[0], "Journal Entry", "", "Opening balance", SAVINGS, EQUITY, 120_000_00),
    Entry(date(2026, 3, 10), "Deposit", "First Meadow Bank", "Loan", CHECKING, LOAN, 60_000_00),
    Entry(MONTHS[0], "Journal Entry", "", "Opening balance", EQUITY, LOAN, 45_000_00),
    Entry(date(2026, 10, 14), "Transfer", "", "", CHECKING, SAVINGS, 40_000_00),
    Entry(
        date(2026, 12, 14),
        "Bill",
        "Kestrel Air Cargo",
        "Rush air freight",
        "Logistics:Freight",
        PAYABLE,
        12_480_00,
    ),
]


def entries() -> Iterator[Entry]:
    chance = random.Random(SEED)
    yield from ONCE
    for month in MONTHS:
        for day, kind, name, memo, debit, credit, usual, spread in MONTHLY:
            cents = round(usual * (100 + spread * (2 * chance.random() - 1)))
            if (month, debit) != (MONTHS[-1], "Facilities:Rent"):
                yield Entry(month.replace(day=day), kind, name, memo, debit, credit, cents)


def settlements(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Bills, invoices and card charges are paid three weeks on."""
    for day, _, name, _, debit, credit, cents in entries:
        paid = date.fromordinal(day.toordinal() + 21)
        if credit in (PAYABLE, CARD):
            yield Entry(paid, "Bill Payment", name, "", credit, CHECKING, cents)
        elif debit == RECEIVABLE:
            yield Entry(paid, "Payment", name, "", CHECKING, RECEIVABLE, cents)


def ledger() -> Iterator[Iterable[object]]:
    every = sorted(e for e in (*entries(), *settlements(entries())) if e.day.year < 2027)
    yield "Transaction ID", "Date", "Type", "Name", "Memo", "Account", "Debit", "Credit"
    for id, (day, kind, name, memo, debit, credit, cents) in enumerate(every, 1):
        yield id, day, kind, name, memo, debit, Decimal(cents).scaleb(-2), ""
        yield id, day, kind, name, memo, credit, "", Decimal(cents).scaleb(-2)


def main(folder: Path = Path(__file__).parent) -> None:
    heading = ["Account", *(f"{month:%Y-%m}" for month in MONTHS[1:])]
    files: dict[str, Iterable[Iterable[object]]] = {
        "ledger.csv": [["Journal"], [TITLE], [], *ledger()],
        "accounts.csv": [["Account number", "Full name", "Type"], *(a[:3] for a in ACCOUNTS)],
        "budget.csv": [heading, *([name, *[plan] * 12] for _, name, _, plan in ACCOUNTS if plan)],
    }
    for name, rows in files.items():
        with open(folder / name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
