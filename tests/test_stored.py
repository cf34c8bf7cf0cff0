"""What a release stored opens whole in every later one. Never edit or rewrite `tests/stored`."""

import shutil

from gate.cases import case_of
from tests.small_books import BooksCase, journal, paid
from tests.support import ROOT, ServerCase


class Stored(ServerCase):
    def test_format_1(self):
        shutil.copytree(ROOT / "tests" / "stored" / "format-1", self.data)
        self.start({"server": {"demos": True}})
        agent = self.token("bot", "agent")
        pending, posted = self.call(agent, "list_entries")["entries"]
        self.assertEqual((posted["amount"], posted["status"]), ("4000.00", "posted"))
        self.assertEqual(self.call(agent, "list_waiting")["decisions"][0]["nobody_holds"], ["cfo"])
        for entry in (pending, posted):  # or a repeat of an older release's request would pass
            stored = self.gate.operation(entry["id"])
            self.assertEqual(case_of(stored.commitment, stored.demo).digest, stored.digest)
        approved = self.call(self.token("ana", "cfo"), "approve_entry", id=pending["id"])
        self.assertEqual((approved["memo"], approved["status"]), ("service charge", "posted"))
        variance = self.call(agent, "variance_explain", account="Rent", against="prior_month")
        self.assertEqual(variance["variance"], "6050.00")
        self.assertEqual(self.call(agent, "get_transaction_status")["status"], "succeeded")
        self.assertIn("500 naira of 20,000", self.call(agent, "get_spending")["summary"])
        self.assertIn("Mum", str(self.call(agent, "list_recipients")))
        self.assertIn("Streamly Plus", self.call(agent, "start_task")["summary"])


class StoredBooks(BooksCase):
    """Made-up books as 0.1.0 left them: a snapshot, deny rules, accruals, and a misread file."""

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests" / "stored" / "format-1-books", self.data)
        self.start()
        self.agent, self.controller = self.token("new", "agent"), self.token("ana", "controller")

    def test_rules_repeats_and_totals_still_know_each_vendor(self):
        for vendor in ("Shady Pty Ltd", "Murky AG", "Quay Estate"):
            self.assertEqual(self.accrue(1, vendor=vendor)["status"], "refused")
        stored = (
            (3000, "legal", "Acme Pty Ltd"),
            (3000, "rent", "Quay"),
            (9000, "freight", "Berg AG"),
        )
        for amount, account, vendor in stored:
            self.assertTrue(self.accrue(amount, account, vendor)["repeated"], vendor)
            over = self.accrue(50_001 - amount, account, vendor)
            self.assertEqual(over["rules"], ["books.vendor-ceiling"])
        self.assertEqual(self.ask("check_books")["missing_bills"], [])

    def test_a_file_that_is_now_refused_is_left_out_until_it_is_replaced(self):
        why = "journal.csv is left out of the books. journal.csv, line 4"
        self.assertEqual(self.actual("rent"), "15000.00")
        self.assertIn(why, self.ask("morning_briefing")["summary"])
        self.assertIn(why, " ".join(self.ask("top_variances")["notes"]))
        self.assertEqual(self.upload(b"no books", "journal.csv")[0], 400)
        may = self.upload(journal([paid("2026-05-05", "Northway", 7)]), "may.csv")[1]
        self.assertIn(why, " ".join(may["warnings"]))
        self.upload(journal([paid("2026-04-05", "Northway", 8)]), "journal.csv")
        self.start()
        self.assertNotIn("left out", str(self.ask("describe_books")))
        self.assertEqual(self.actual("freight", "2026-05"), "7.00")
