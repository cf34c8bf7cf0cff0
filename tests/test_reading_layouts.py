"""The same made-up books in every layout must give the same figures."""

import datetime
import random
import unittest

from books.ledger import Type
from books.reading import File, Unreadable, read_books
from tests import exports_made as made
from tests.exports_made import as_csv, as_xlsx, changes, right_changes

BOOKS = made.company()
WITH_BALANCES = {
    "QuickBooks Online General Ledger": as_csv(made.online_ledger(BOOKS)),
    "QuickBooks Online General Ledger, classic": as_csv(made.online_ledger(BOOKS, True)),
    "QuickBooks Online General Ledger, XLSX": as_xlsx(made.online_ledger(BOOKS)),
    "QuickBooks Online General Ledger, classic XLSX": as_xlsx(
        made.online_ledger(BOOKS, True), formulas=True
    ),
    "QuickBooks Desktop General Ledger": as_csv(made.desktop_ledger(BOOKS), encoding="cp1252"),
    "Xero Account Transactions": as_xlsx(made.xero_transactions(BOOKS)),
    "Xero Account Transactions, CSV": as_csv(made.xero_transactions(BOOKS)),
    "NetSuite General Ledger": made.as_spreadsheet_xml(made.netsuite_ledger(BOOKS)),
    "Sage 50 General Ledger": as_csv(made.sage_ledger(BOOKS)),
}
WITHOUT = {
    "QuickBooks Online Journal": as_csv(made.online_journal(BOOKS)),
    "QuickBooks Desktop Journal": as_csv(made.desktop_journal(BOOKS), encoding="cp1252"),
    "QuickBooks Desktop Journal, saved again": as_csv(made.desktop_journal(BOOKS), delimiter=";"),
    "QuickBooks Desktop IIF": as_csv(made.iif(BOOKS), encoding="cp1252", delimiter="\t"),
    "Xero Journal Report": as_csv(made.xero_journal(BOOKS)),
    "GnuCash transactions": as_csv(made.gnucash(BOOKS), delimiter=";"),
    "hledger print": as_csv(made.hledger(BOOKS)),
    "flat table": as_xlsx([["Notes on this workbook"]], made.flat(BOOKS)),
}


class EveryLayout(unittest.TestCase):
    def test_gives_the_same_changes_with_and_without_the_account_list(self):
        for layout, file in (WITH_BALANCES | WITHOUT).items():
            for others in ([], [made.account_list()]):
                with self.subTest(layout, listed=bool(others)):
                    ledger = read_books([file, *others])
                    self.assertEqual(changes(ledger), right_changes(BOOKS))
                    self.assertEqual(ledger.sources[-1].layout, layout.partition(",")[0])
                    self.assertIn("Debits equal credits", " ".join(ledger.sources[-1].proved))
                    if layout in WITH_BALANCES:
                        self.assertEqual(ledger.opening, made.OPENING)
                    if layout not in ("flat table", "Xero Journal Report"):
                        self.assertEqual({p.name for p in ledger.postings}, set(made.NAMES))

    def test_damage_is_refused_or_changes_nothing(self):
        dice = random.Random(7)
        for layout, file in (WITH_BALANCES | WITHOUT).items():
            for _ in range(4 * file.name.endswith(".csv")):
                lines = file.content.splitlines(keepends=True)
                at = dice.randrange(6, len(lines))
                lines[at : at + 1] = dice.choice(([], [lines[at]] * 2))
                with self.subTest(layout, line=at + 1):
                    try:
                        ledger = read_books([File(file.name, b"".join(lines))])
                    except Unreadable:
                        continue
                    self.assertEqual(changes(ledger), right_changes(BOOKS))

    def test_noise_never_crashes_a_reader(self):
        dice = random.Random(3)
        small = made.company(8)
        writers = (made.online_ledger, made.desktop_ledger, made.online_journal, made.gnucash)
        files = [as_csv(write(small)) for write in writers] + [as_xlsx(made.flat(small))]
        refused = 0
        for _ in range(150):
            content = bytearray(dice.choice(files).content)
            at = dice.randrange(len(content))
            content[at : at + dice.randrange(9)] = dice.choice((b'"', b",", b"\n", b"\xff", b"9"))
            try:
                read_books([File("noise", bytes(content))])
            except Unreadable as error:
                refused += str(error).startswith("noise")
        self.assertGreater(refused, 50)


class GeneralLedger(unittest.TestCase):
    def refusal(self, rows, *others):
        with self.assertRaises(Unreadable) as caught:
            read_books([as_csv(rows), *others])
        return str(caught.exception)

    def test_says_what_it_covers(self):
        ledger = read_books([as_csv(made.online_ledger(BOOKS))])
        self.assertEqual((ledger.company, ledger.basis), ("Fernhill Gardens Ltd", "accrual"))
        self.assertEqual((str(ledger.first), str(ledger.last)), ("2026-01-01", "2026-06-30"))

    def test_a_period_that_ends_after_the_export_ends_with_the_export(self):
        titles = [["January 2026-December 2027"]]
        ledger = read_books([as_csv(made.online_ledger(BOOKS, titles=titles))])
        self.assertEqual(ledger.last, datetime.date(2027, 1, 2))

    def test_sides_and_types_are_worked_out_for_any_company(self):
        for seed in range(8):
            books = made.company(random.Random(seed).choice((25, 300)), seed, days=20 + 20 * seed)
            with self.subTest(seed):
                ledger = read_books([as_csv(made.online_ledger(books))])
                self.assertEqual(changes(ledger), right_changes(books))
        types = {path: account.type for path, account in ledger.accounts.items()}
        self.assertEqual([p for p in types if types[p] is Type.BANK], [made.BANK, made.SAVINGS])
        self.assertEqual({types[path] for path in made.INCOME}, {Type.INCOME})
        self.assertEqual({types[path] for path in made.COSTS}, {Type.EXPENSE})

    def test_sides_that_nothing_shows_need_the_account_list(self):
        rows = [["", "Date", "Transaction type", "Amount"]]
        for name in ("Alpha", "Beta"):
            rows += [[name], ["", "2026-01-05", "Journal Entry", "5.00"]]
            rows += [[f"Total for {name}", "", "", "5.00"]]
        self.assertIn("Give the Account List", self.refusal(rows))
        chart = made.text_file("Account,Type\nAlpha,Income\nBeta,Bank\n")
        self.assertEqual(read_books([as_csv(rows), chart]).change["Alpha"], {"2026-01": -500})

    def test_an_account_missing_from_the_list_is_worked_out(self):
        name, content = made.account_list()
        chart = File(name, content.replace(b"Board of Equalization,", b"Gone,"))
        ledger = read_books([as_csv(made.online_ledger(BOOKS)), chart])
        self.assertEqual(changes(ledger), right_changes(BOOKS))

    def test_opening_balances_come_from_running_balances_or_unlabelled_rows(self):
        rows = made.online_ledger(BOOKS)
        unlabelled = [[c if c != "Beginning Balance" else "" for c in row] for row in rows]
        self.assertEqual(read_books([as_csv(unlabelled)]).opening, made.OPENING)
        rows.remove(next(row for row in rows if "Beginning Balance" in row))
        self.assertEqual(read_books([as_csv(rows)]).opening, made.OPENING)

    def test_parents_and_children_that_share_a_name(self):
        def own(name):
            return f"{name}\n,2026-01-05,5,\nTotal for {name},,5,\n"

        def branch(name, total, *inner):
            return f"{name}\n{''.join(inner)}Total for {name} with sub-accounts,,{total},\n"

        for text, paths in {
            branch("A", 10, branch("A", 10, own("A"), own("B"))): {"A:A:A", "A:A:B"},
            branch("A", 10, own("A") + own("B") + "Total for A with sub-accounts,,10,\n"): {
                *("A:A", "A:A:B")
            },
        }.items():
            text = f",Date,Debit,Credit\n{text}C\n,2026-01-05,,10\nTotal for C,,,10\n"
            self.assertEqual(set(read_books([made.text_file(text)]).change), {*paths, "C"})

    def test_an_idle_parent_keeps_a_child_of_its_own_name(self):
        text = (
            ",Date,Debit,Credit\nA\nTotal for A\nA\n,2026-01-05,5,\nTotal for A,,5,\n"
            "B\n,2026-01-05,,5\nTotal for B,,,5\nTotal for A with sub-accounts,,5,5\n"
        )
        self.assertEqual(set(read_books([made.text_file(text)]).change), {"A:A", "A:B"})

    def test_any_tree_of_namesakes_is_rebuilt(self):
        def branch(dice, path, right, suffix):
            name, own = made.leaf(path), dice.choice((None, 0, 5, -5))
            below = dice.sample("ABC", dice.randrange(3) if path.count(":") < 3 else 0)
            rows = [[name], *[["", "2026-01-05", own]] * bool(own)]
            rows += [[f"Total for {name}", "", own or 0]] * (own is not None or not below)
            right[path, "2026-01"] = 100 * (own or 0)
            rows += [row for one in below for row in branch(dice, f"{path}:{one}", right, suffix)]
            total = sum(n for (p, _), n in right.items() if f"{p}:".startswith(f"{path}:"))
            return rows + [[f"Total for {name}{suffix}", "", total // 100]] * bool(below)

        for seed in range(120):
            dice, right = random.Random(seed), {("Bank", "2026-01"): 100}
            suffix = dice.choice(("", " with sub-accounts"))
            rows = [row for root in "AB" for row in branch(dice, root, right, suffix)]
            right["Sales", "2026-01"] = -sum(right.values())
            for name in ("Bank", "Sales"):
                own = right[name, "2026-01"] // 100
                rows += [[name], ["", "2026-01-05", own], [f"Total for {name}", "", own]]
            ledger = read_books([as_csv([["", "Date", "Amount"], *rows])])
            self.assertEqual(changes(ledger), {key: n for key, n in right.items() if n}, seed)

    def test_two_trees_that_fit_alike_are_refused_until_numbers_settle_it(self):
        def rows(*names):
            one, two, three, four = names
            own = zip((one, two, three, "C", four, "D"), (5, -5, 2, 3, 7, -12), strict=True)
            parts = [[[a], ["", "2026-01-05", n], [f"Total for {a}", "", n]] for a, n in own]
            parts[3].append([f"Total for {one} with sub-accounts", "", 5])
            parts[5].append([f"Total for {four} with sub-accounts", "", -5])
            return [["", "Date", "Amount"], *(row for part in parts for row in part)]

        self.assertIn("line 2: several accounts are named 'A'", self.refusal(rows(*"ABAB")))
        ledger = read_books([as_csv(rows("100 A", "110 B", "120 A", "200 B"))])
        self.assertLessEqual({"100 A:C", "200 B:D"}, set(ledger.change))

    def test_an_account_id_saved_as_a_number_keeps_its_code(self):
        header, *rows = made.sage_ledger(BOOKS)
        rows = [[code and f"{code}.0", *rest] for code, *rest in rows]
        accounts = read_books([as_csv([header, *rows])]).accounts
        self.assertEqual(accounts, read_books([WITH_BALANCES["Sage 50 General Ledger"]]).accounts)

    def test_rows_that_balance_as_written_still_take_their_sides(self):
        lines = [("Visa", -500), (made.PAYABLE, 500)]
        books = [made.Made(1, datetime.date(2026, 1, 25), "Bill Payment", "Quayside", lines)]
        ledger = read_books([as_csv(made.online_ledger(books)), made.account_list()])
        self.assertEqual((changes(ledger), ledger.opening), (right_changes(books), made.OPENING))

    def test_a_changed_amount_names_the_total_that_disagrees(self):
        rows = made.online_ledger(BOOKS)
        rows[8][-2] = "1.00"
        line = next(at for at, row in enumerate(rows, 1) if row[:1] == [f"Total for {made.BANK}"])
        self.assertIn(f"line {line}: the printed total", self.refusal(rows))

    def test_a_changed_opening_balance_is_refused(self):
        rows = made.online_ledger(BOOKS)
        rows[6][-1] = "91,000.00"
        self.assertIn("opens at 91,000.00", self.refusal(rows))

    def test_a_file_cut_short_is_refused(self):
        rows = made.online_ledger(BOOKS)
        self.assertIn("cut short", self.refusal(rows[:-6]))
        at_a_break = rows[: rows.index(["Rent"])]
        self.assertIn("credits exceed debits", self.refusal(at_a_break, made.account_list()))

    def test_a_report_pasted_twice_is_refused(self):
        self.assertIn("listed twice", self.refusal(made.online_ledger(BOOKS) * 2))

    def test_a_parents_balance_is_not_its_last_childs(self):
        text = (
            ",Date,Debit,Credit,Balance\nCard,,,,\nA,,,,\n,2026-01-05,,500,500\n"
            "Total for A,,,500,\nB,,,,\n,2026-01-06,,20,20\n,2026-01-07,20,,0\n"
            "Total for B,,20,20,\n"
            "Total for Card with sub-accounts,,20,520,\nFuel,,,,\n,2026-01-05,500,,500\n"
            "Total for Fuel,,500,,\n"
        )
        ledger = read_books([made.text_file(text)])
        card = (ledger.change.get(path, {}).get("2026-01", 0) for path in ledger.branch("Card"))
        self.assertEqual(sum(card), -50_000)

    def test_a_balance_column_that_grows_with_credits(self):
        text = (
            ",Date,Debit,Credit,Balance\nBank\n,Beginning Balance,,,90\n,2026-01-05,10,,100\n"
            "Total for Bank,,10,,\nLoan\n,Beginning Balance,,,50\n,2026-01-05,,10,60\n"
            "Total for Loan,,,10,\nOwner's Equity\n,Beginning Balance,,,40\n"
        )
        opening = read_books([made.text_file(text)]).opening
        self.assertEqual(opening, {"Bank": 9_000, "Loan": -5_000, "Owner's Equity": -4_000})

    def test_the_accounting_period_overrides_the_date(self):
        text = "Account,Type,Date,Document Number,Accounting Period,Debit,Credit\n"
        text += "6000 - Rent,Bill,9/2/2026,1,Aug 2026,5,\n2000 - A/P,Bill,9/13/2026,1,Aug 2026,,5\n"
        ledger = read_books([made.text_file(text)])
        self.assertEqual(ledger.change["Rent"], {"2026-08": 500})
        self.assertEqual(ledger.accounts["Rent"].code, "6000")
        later = made.text_file(text.replace("Aug", "Sep").replace("9/2/", "8/30/"), "later.csv")
        both = read_books([made.text_file(text), later])
        self.assertEqual(both.change["Rent"], {"2026-08": 500, "2026-09": 500})

    def test_xeros_running_balance_alone_gives_no_opening_balances(self):
        text = (
            "General Ledger Detail\nDate,Source,Description,Debit,Credit,Running Balance\n"
            "Bank\n5 Jan 2026,Spend Money,Quay,,9,-9\nTotal Bank,,,,9,-9\n"
            "Rent\n5 Jan 2026,Spend Money,Quay,9,,9\nTotal Rent,,,9,,9\n"
        )
        self.assertIsNone(read_books([made.text_file(text)]).opening)
        text += "Loan\nOpening Balance,,,,5,5\nNo transactions within this period\n"
        text += "Closing Balance,,,,5,5\n"
        self.assertEqual(read_books([made.text_file(text)]).opening, {"Loan": -500})

    def test_a_journal_with_no_account_column_is_refused(self):
        rows = [row[:5] + row[6:] for row in made.online_journal(BOOKS)]
        self.assertIn("no column names the accounts", self.refusal(rows))

    def test_a_memo_in_a_journal_is_no_opening_balance(self):
        text = "Date,Memo,Account,Debit,Credit\n2026-01-05,,Rent,5,\n,,Checking,,5\n"
        self.assertIsNone(read_books([made.text_file(text + ",Opening balance,Rent,,\n")]).opening)
