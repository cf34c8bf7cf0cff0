"""Compare `python -m books` with known answers, to the cent.

    python -m checks.books_answers FOLDER

The folder has Hack Club's ledger (github.com/hackclub/ledger, ODC-By) as hledger's `print` CSV,
a company in QuickBooks Online's layouts, and each one's change by account and month.
"""

import csv
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

LEDGER, JOURNAL = "quickbooks_general_ledger.csv", "quickbooks_journal.csv"
ACCOUNTS, QUICKBOOKS = "quickbooks_account_list.csv", "quickbooks_monthly_change.csv"
CASES = (
    ("hackclub_monthly_change.csv", ["hackclub_ledger.csv"]),
    (QUICKBOOKS, [LEDGER, ACCOUNTS]),
    (QUICKBOOKS, [LEDGER]),
    (QUICKBOOKS, [JOURNAL]),
    (QUICKBOOKS, ["budget.csv", JOURNAL, ACCOUNTS, LEDGER]),
)


def changes(text):
    """From a row an account and month, or from hledger's column a month."""
    found = {}
    for row in csv.DictReader(text.splitlines()):
        months = {row["month"]: row["change"]} if "month" in row else row
        for month, change in months.items():
            if month[0].isdigit() and row["account"] != "total" and Decimal(change):
                found[row["account"], month] = Decimal(change)
    return found


def main(folder):
    faults = 0
    for answer, names in CASES:
        command = [sys.executable, "-m", "books", *(folder / name for name in names)]
        output = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
        ours, right = changes(output), changes((folder / answer).read_text("utf-8"))
        wrong = sorted(key for key in ours.keys() | right.keys() if ours.get(key) != right.get(key))
        print(f"{' '.join(names)}: {len(right)} figures, {len(wrong)} wrong", *wrong[:5])
        faults += len(wrong) or not right
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
