"""Closes December over HTTP as a controller would, then checks the reports on real books.

    python -m checks.close_december FOLDER

FOLDER holds the made-up QuickBooks company (quickbooks_general_ledger.csv,
quickbooks_account_list.csv, budget.csv) and Hack Club's ledger (hackclub_ledger.csv, with
hackclub_monthly_change.csv as hledger computes it).
"""

import csv
import io
import sys
import unittest
import zipfile
from decimal import Decimal
from pathlib import Path

from books.ledger import within
from tests.small_books import BooksCase, as_csv

FOLDER = Path()


def with_entry(ledger, lines):
    """The General Ledger as QuickBooks would export it once the journal's lines are in it."""
    rows = list(csv.reader(io.StringIO(ledger.decode("utf-8-sig"))))
    for number, day, account, debit, credit, memo, *_ in lines:
        amount = Decimal(debit or credit)  # the expense and the liability both grow
        if not any(row[:1] == [account] for row in rows):
            at = next(i for i, row in enumerate(rows) if row[:1] == ["Retained Earnings"])
            rows[at:at] = [[account, *[""] * 9], [f"Total for {account}", *[""] * 7, "0", ""]]
        at = next(i for i, row in enumerate(rows) if row[:1] == [f"Total for {account}"])
        total = rows[at][8] = Decimal(rows[at][8].strip("$").replace(",", "")) + amount
        rows.insert(at, ["", account, day, "Journal Entry", number, "", memo, "", amount, total])
    return as_csv(rows)


class Close(BooksCase):
    def open(self, *names):
        self.serve(entries=None, **{Path(n).stem: (FOLDER / n).read_bytes() for n in names})

    def say(self, token, tool, /, **arguments):
        result = self.call(token, tool, **arguments)
        print(f"{tool}: {result['summary']}")
        return result

    def test_december_for_the_quickbooks_company(self):
        self.open("budget.csv", "quickbooks_general_ledger.csv", "quickbooks_account_list.csv")
        agent, controller = self.agent, self.controller
        self.say(agent, "morning_briefing")
        self.assertEqual(self.say(agent, "cash_runway")["cash"], "215786.00")

        freight = self.say(agent, "variance_explain", account="freight")
        self.assertEqual((freight["actual"], freight["base"]), ("22526.70", "8500.00"))
        self.assertEqual(freight["drivers"][0]["name"], "Skylark Cargo")
        checks = self.say(agent, "check_books")
        self.assertEqual((checks["count"], checks["propose"]["account"]), (1, "Rent"))

        rent = self.say(agent, "accrual_propose", **checks["propose"])
        self.assertEqual((rent["amount"], rent["status"]), ("12000.00", "pending"))
        self.error(agent, "approve_entry")
        self.assertEqual(self.say(self.cfo, "approve_entry")["status"], "posted")
        link = self.say(controller, "export_entries", system="quickbooks")["link"]
        _, *lines = csv.reader(io.StringIO(self.download(link).decode("utf-8-sig")))
        self.assertEqual([line[1] for line in lines], ["12/31/2026"] * 2 + ["01/01/2027"] * 2)
        for task in self.ask("close_status")["tasks"][:-1]:
            self.ask("update_task", task=task["id"], action="finish")
        self.say(controller, "lock_period")
        self.assertEqual(self.say(agent, "close_status", period="December")["done"], 12)
        before = self.say(agent, "top_variances", period="December", limit=20)["variances"]

        ledger = with_entry((FOLDER / "quickbooks_general_ledger.csv").read_bytes(), lines[:2])
        status, imported = self.upload(ledger, "after.csv")
        print(f"import: {imported.get('summary') or imported}")
        self.assertEqual((status, imported["locked_months_changed"]), (200, []))
        self.assertEqual(self.ask("list_entries", id=rent["id"])["entries"][0]["stage"], "in_books")
        self.assertEqual((self.actual("Rent"), self.actual("accrued")), ("12000.00", "12000.00"))
        after = self.ask("top_variances", period="December", limit=20)["variances"]
        self.assertEqual([v["actual"] for v in after], [v["actual"] for v in before])
        self.assertEqual(self.say(agent, "check_books", period="December")["count"], 0)
        pack = self.download(self.say(agent, "close_pack", period="December")["link"])
        self.assertIn(b"in_books", zipfile.ZipFile(io.BytesIO(pack)).read("entries.csv"))

    def test_hack_club(self):
        self.open("hackclub_ledger.csv")
        runway = self.say(self.agent, "cash_runway", as_of="2017-06-30")
        figures = runway["cash"], runway["net_burn"], runway["months"]
        self.assertEqual(figures, ("22786.48", "6317.45", 3.6))
        self.assertEqual(self.say(self.agent, "morning_briefing")["period"], "2017-12")

        with open(FOLDER / "hackclub_monthly_change.csv", encoding="utf-8") as file:
            changes = list(csv.DictReader(file))
        count = 0
        for period in list(changes[0])[2:]:
            for against in ("prior_month", "prior_year"):
                asked = {"period": period, "against": against}
                for line in self.ask("top_variances", limit=500, **asked)["variances"]:
                    account, variance = line["account"], Decimal(line["variance"])
                    own = (Decimal(r[period]) for r in changes if within(r["account"], account))
                    sign = -1 if within(account, "Income") else 1
                    self.assertEqual(Decimal(line["actual"]), sign * sum(own))
                    drivers = self.ask("variance_explain", account=account, **asked)["drivers"]
                    self.assertEqual(sum(Decimal(each["amount"]) for each in drivers), variance)
                    count += 1
        self.assertGreater(count, 500)
        print(f"All {count} variances agree with hledger, and their drivers add up.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    FOLDER = Path(sys.argv.pop())
    unittest.main()
