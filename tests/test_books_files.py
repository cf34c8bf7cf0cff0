"""The library of imports, the files that go back out, and `python -m books`."""

import contextlib
import csv
import datetime
import hashlib
import io
import unittest
import zipfile

import server
from books import exports
from books.__main__ import main
from books.ledger import Account, Type
from books.library import FILES, Library, has_books
from books.pack import zipped
from books.reading import Unreadable, read_books
from gate.callers import SERVER, Caller
from gate.desk import Config
from money import Money
from protocol.catalog import ToolError
from tests import exports_made as made
from tests.exports_made import as_csv, changes, right_changes, text_file
from tests.support import FolderCase

CONTROLLER = Caller("controller", frozenset({"controller"}))
BOOKS = made.company(40)
FIRST = as_csv(made.online_ledger(BOOKS), "first.csv")


def june(books, company="Fernhill Gardens Ltd"):
    opening = dict(made.OPENING)
    for (account, month), net in right_changes(BOOKS).items():
        opening[account] = opening.get(account, 0) + net * (month < "2026-06")
    own = [entry for entry in books if entry.date.month == 6]
    return as_csv(made.online_ledger(own, False, opening, [[company], ["June 2026"]]), "june.csv")


class Imports(FolderCase):
    def setUp(self):
        super().setUp()
        self.running = self.enterContext(contextlib.ExitStack())
        self.restart()
        self.library.add(SERVER, [FIRST, made.account_list()])

    def restart(self):
        self.running.close()
        config = Config({}, {}, self.folder, (), self.data)
        self.gate = self.running.enter_context(server.open_gate(config, "", self.clock))
        self.library = Library(self.gate)

    def test_a_newer_export_replaces_its_dates_and_survives_a_restart(self):
        self.assertTrue(self.library.add(CONTROLLER, [june(BOOKS[:-1])]).new)
        self.restart()
        head = self.gate.log.state.head
        self.assertFalse(self.library.add(SERVER, [made.account_list(), FIRST]).new)
        self.assertEqual(self.gate.log.state.head, head)
        ledger = self.library.ledger()
        self.assertEqual(changes(ledger), right_changes(BOOKS[:-1]))
        self.assertEqual((ledger.opening, ledger.warnings), (made.OPENING, []))

    def test_an_older_file_given_again_on_purpose_is_the_newest(self):
        self.library.add(CONTROLLER, [june(BOOKS[:-1])])
        self.assertTrue(self.library.add(CONTROLLER, [FIRST]).new)
        self.assertFalse(self.library.add(CONTROLLER, [FIRST]).new)
        self.restart()
        self.assertEqual(changes(self.library.ledger()), right_changes(BOOKS))
        self.assertNotIn("june.csv", [source.name for source in self.library.ledger().sources])

    def test_a_failed_import_keeps_nothing(self):
        before, head = self.library.ledger(), self.gate.log.state.head
        for files in ([june(BOOKS[:-1]), text_file("nonsense")], [june(BOOKS, "Other Ltd")]):
            self.assertRaises(Unreadable, self.library.add, CONTROLLER, files)
        self.assertIs(self.library.ledger(), before)
        self.assertEqual(self.gate.log.state.head, head)
        self.assertEqual(len(list((self.data / "private").iterdir())), 2)

    def test_the_log_holds_a_digest_and_a_lost_copy_can_be_given_again(self):
        kept = self.gate.log.entry(FILES, hashlib.sha256(FIRST.content).hexdigest())
        self.assertNotIn(b"Quayside", (self.data / "audit.jsonl").read_bytes())
        self.gate.items.delete(kept["item"])
        self.restart()
        self.assertRaisesRegex(ToolError, "first.csv is gone", self.library.ledger)
        self.library.add(SERVER, [FIRST])
        self.assertEqual(changes(self.library.ledger()), right_changes(BOOKS))

    def test_the_demo_is_not_logged_and_gives_way_to_real_books(self):
        self.data = self.folder / "other"
        self.restart()
        (sample := self.folder / "sample.csv").write_bytes(FIRST.content)
        demo = Library(self.gate, [sample])
        self.assertTrue(demo.ledger().postings and demo.demo and not has_books(self.gate))
        self.assertIn("no ledger yet", demo.add(CONTROLLER, [made.account_list()]).waiting[0])
        self.assertFalse(demo.demo or demo.ledger().postings)


class Exports(unittest.TestCase):
    ENTRY = exports.Entry(
        *("acc_57_x9f", datetime.date(2026, 12, 31), datetime.date(2027, 1, 1)),
        Account("6000 Premises:6100 Rent", Type.EXPENSE, "6100"),
        Account("Accrued Liabilities", Type.LIABILITY, "0205"),
        *(Money(1_200_000, "USD"), "=cmd()", "December\n[remit:acc_1]"),
    )

    def rows(self, system, **options):
        text = exports.journal_file(system, [self.ENTRY], **options)
        return list(csv.DictReader(io.StringIO(text)))

    def test_quickbooks(self):
        self.assertEqual(
            [list(row.values())[:5] for row in self.rows("quickbooks")],
            [
                ["RM-57", "12/31/2026", "Premises:Rent", "12000.00", ""],
                ["RM-57", "12/31/2026", "Accrued Liabilities", "", "12000.00"],
                ["RM-57R", "01/01/2027", "Accrued Liabilities", "12000.00", ""],
                ["RM-57R", "01/01/2027", "Premises:Rent", "", "12000.00"],
            ],
        )

    def test_xero(self):
        rows = [(row["*Date"], row["*AccountCode"], row["*Amount"]) for row in self.rows("xero")]
        self.assertEqual(rows[1], ("31 Dec 2026", "0205", "-12000.00"))
        self.assertEqual(rows[2], ("1 Jan 2027", "0205", "12000.00"))
        with self.assertRaisesRegex(ValueError, "none for Rent"):
            exports.journal_file("xero", [self.ENTRY._replace(debit=Account("Rent"))])
        with self.assertRaisesRegex(ValueError, "300 lines"):
            exports.journal_file("xero", [self.ENTRY] * 76)

    def test_netsuite(self):
        first, *_, last = self.rows("netsuite", day_first=True, subsidiary="Parent")
        self.assertEqual(list(first.values())[:4], ["acc_57_x9f", "31/12/2026", "Dec 2026", "6100"])
        self.assertEqual(
            (last["External ID"], last["Credit"], last["Subsidiary"]),
            ("acc_57_x9f_reversal", "12000.00", "Parent"),
        )

    def test_entries_are_found_again_and_a_memo_cannot_forge_a_tag(self):
        ledger = read_books([text_file(exports.journal_file("quickbooks", [self.ENTRY]))])
        ((id, seen),) = exports.seen_entries(ledger).items()
        self.assertEqual((id, len(seen.entry), len(seen.reversal)), ("acc_57_x9f", 2, 2))
        self.assertNotIn("[remit:acc_1]", seen.entry[0].memo)

    def test_the_pack_keeps_text_as_text(self):
        rows = [["=1+1", " @x", "-2", Money(-200, "USD"), 3]]
        pack = zipfile.ZipFile(io.BytesIO(zipped("December", {"entries": rows})))
        table = pack.read("entries.csv")
        self.assertEqual(table.decode("utf-8-sig"), "'=1+1,' @x,'-2,-2.00,3\r\n")
        self.assertIn(hashlib.sha256(table).hexdigest().encode(), pack.read("SHA256SUMS"))


class Command(FolderCase):
    def run_on(self, text):
        (path := self.folder / "books.csv").write_text(text, "utf-8")
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            return main([str(path)]), out.getvalue(), err.getvalue()

    def test_prints_changes_and_proofs(self):
        text = "Date,Account,Amount\n2026-12-01,A:B,5\n2026-12-01,A,-5\n"
        status, out, err = self.run_on(text)
        self.assertEqual(
            (status, out), (0, "account,month,change\nA,2026-12,-5.00\nA:B,2026-12,5.00\n")
        )
        self.assertIn("Proved: Debits equal credits", err)
        status, out, err = self.run_on(text.replace("-5", "five"))
        self.assertEqual((status, out), (1, ""))
        self.assertIn("books.csv, line 3: 'five'", err)
