"""Files as people save them, and every kind of file other than a general ledger."""

import datetime
import io
import unittest
import zipfile
from unittest import mock

from books.ledger import Type
from books.reading import File, Options, Unreadable, read_books
from books.reading.dates import date_reader, is_date, span_named
from money import Money
from tests import exports_made as made
from tests.exports_made import as_csv, as_xlsx, changes, text_file

RENT = {("Rent", "2026-01"): 120_050, ("Checking", "2026-01"): -120_050}
LEDGER = text_file(
    "Date,Account,Debit,Credit\n2026-01-01,Checking,900,\n2026-01-01,Sales:Freight,,900\n"
    "2026-02-28,Costs:Freight,40,\n2026-02-28,Rent,60,\n2026-02-28,Checking,,100\n",
    "ledger.csv",
)


def read(*texts, **options):
    files = [text_file(text) if isinstance(text, str) else text for text in texts]
    return read_books(files, Options(**options))


def rent(debit="1200.50", credit="-1200.50", date="2026-01-25"):
    return f"Date;Account;Amount\n{date};Rent;{debit}\n{date};Checking;{credit}\n"


class Case(unittest.TestCase):
    def refuses(self, words, *texts):
        with self.assertRaises(Unreadable) as caught:
            read(*texts)
        self.assertIn(words, str(caught.exception))


class FlatFiles(Case):
    def test_shapes(self):
        for text in (
            "\ufeffsep=;\r\nACME, Inc.\r\n\r\n" + rent().replace("\n", "\r\n") + ";;\r\n",
            rent().replace(";", "\t").replace("\n", "\r"),
            rent("1.200,50", "-1.200,50").replace(";", " | "),
            rent().replace("Amount", "Amount（USD）").replace("Rent", "Rent\u200b\0"),
            rent() + "Total;;0.00\nPrinted on 2 Feb 2026\n",
            'amount_usd, "GL ACCOUNT", PostingDate\n"1,200.50", "Rent", 1/25/26\n'
            "-1200.5, Checking, 1/25/26",
            "Date,Account,Debit,Credit\n2026-01-25,Rent,$1200.50,$ -\n,Checking,,(1200.50)\n",
            "Date,Account,Type,Amount\n20260125,Rent,DR,1200.50\n20260125,Checking,Cr,1200.50\n",
            "Id,Date,Account,Amount\n1,2026-01-25,Rent,1200\n2,2026-01-25,rent,.5\n"
            "3,2026-01-25,Checking,-1200.5\n",
            "Date,Account,Account Name,Amount\n46047,6000,Rent,1200.5\n46047,1,Checking,-1200.5\n",
            "Date,Account,Debit Amount (Two Column Approach),Credit Amount (Two Column Approach)\n"
            "2026-01-25,Rent,1200.50,\n2026-01-25,Checking,,1200.50\n",
        ):
            with self.subTest(text):
                self.assertEqual(changes(read(text)), RENT)

    def test_faults_name_their_line_and_cause(self):
        for words, text in {
            "line 2: '12O0.50' is not an amount": rent("12O0.50"),
            "line 2: '1200.505' has more than 2": rent("1200.505", "-1200.505"),
            "line 3: '-12,00' is not an amount with '.'": rent("12.00", "-12,00"),
            "line 2: '2026-02-30' is not a date": rent(date="2026-02-30"),
            "line 2: '01/02/2026' could be 2 January or 1 February": rent(date="01/02/2026"),
            "debits exceed credits by 0.50": rent(credit="-1200"),
            "every amount is zero": rent("0", "0.00"),
            "line 2: the row has no account": rent().replace("Rent", ""),
            "line 2: the row has 4 cells": rent("1,200.50").replace(";", ","),
            "line 3: a quotation mark": rent().replace("Checking", '"Checking'),
            "line 4: the printed total": rent() + "Total;;5.00\n",
            "line 4: 'x' is not": rent(credit="x").replace("Rent", '"Rent\nand rates"'),
            "columns 3 and 4 both give the amount": rent().replace("Amount", "Amount;Amount"),
            "no column is headed as the amount": rent().replace("Amount", "Amount (thousands)"),
            "line 3: the text is not UTF-8": File("f", rent().encode().replace(b"eck", b"\xe9")),
            "20 levels": ",Date,Account,Amount\nA\n,2026-01-05," + "A:" * 30 + "A,5\n",
            "Excel 97": File("old.xls", b"\xd0\xcf\x11\xe0"),
            "is empty": "\n\n",
        }.items():
            with self.subTest(words):
                self.refuses(words, text)

    def test_errors_that_cancel_out_are_refused(self):
        rows = [(id, "2026-01-05", "Rent", 5 + {1: 1, 2: -1}.get(id, 0)) for id in range(9)]
        rows += [(id, "2026-01-05", "Checking", -5) for id in range(9)]
        self.refuses("in transaction 1", as_csv([("Txn", "Date", "Account", "Amount"), *rows]))

    def test_an_amount_signed_by_growth(self):
        ledger = read("Date,Account,Amount\n2026-01-05,Checking,100\n2026-01-05,Sales,100\n")
        self.assertEqual([p.amount for p in ledger.postings], [10_000, -10_000])
        self.refuses("debits exceed credits", rent(credit="1200.50"))

    def test_a_list_of_income_and_costs_is_read_with_a_warning(self):
        ledger = read("Date,Category,Amount\n2026-01-05,Rent,-70\n2026-01-06,Sales,100\n")
        self.assertEqual([p.amount for p in ledger.postings], [7_000, -10_000])
        self.assertIn("no balance could be proved", " ".join(ledger.sources[0].warnings))

    def test_a_spreadsheets_subtotals_are_not_postings(self):
        text = "Date,Account,Amount\n2026-01-25,Rent,1200.50\n,Rent {0},1200.50\n"
        text += "2026-01-25,Checking,-1200.50\n,Checking {0},-1200.50\n"
        self.assertEqual(changes(read(text.format("Total"))), RENT)
        self.refuses("debits exceed credits", text.format("Summe"))

    def test_a_list_of_costs_never_replaces_a_ledger(self):
        self.refuses(
            "If it is a budget",
            LEDGER,
            "Date,Account,Amount\n2026-03-01,Rent,5\n2026-02-01,Rent,5\n2026-02-02,Rent,5\n",
        )

    def test_a_long_list_is_read_whole(self):
        rows = [("2026-01-05", f"Income:Stream {n}", -1) for n in range(700)]
        rows = [("Date", "Account", "Amount"), *rows, ("2026-01-05", "Expenses:Rent", 700)]
        ledger = read(as_csv(rows))
        self.assertEqual((len(ledger.change), ledger.postings[-1].row), (701, 702))

    def test_currencies_are_never_added(self):
        ledger = read(rent("$5", "-$5") * 2 + "2026-01-26;Rent;¥700\n2026-01-26;Checking;-¥700\n")
        self.assertEqual(ledger.change["Rent"], {"2026-01": 1000})
        self.assertEqual(ledger.foreign[0][3:5], (700, "JPY"))
        self.assertIn("leave out 2 postings in JPY", ledger.warnings[0])

    def test_shares_and_coins_keep_their_fractions_apart_from_money(self):
        text = "txnidx,date,account,amount,commodity\n1,2026-01-05,assets:coins,0.00412345,BTC\n"
        ledger = read(text + "1,2026-01-05,assets:bank,-480.03,$\n")
        self.assertEqual(changes(ledger), {("assets:bank", "2026-01"): -48_003})
        self.assertEqual(Money(*ledger.foreign[0][3:5]).text, "0.00412345")
        self.refuses("in USD has at most 2", text + "1,2026-01-05,assets:bank,-480.035,$\n")

    def test_a_plain_text_posting_may_have_its_own_date(self):
        text = "txnidx,date,account,amount,posting-comment\n1,2026-01-30,rent,5,update: 3/4\n"
        for comment in ("cleared, date:2/1", "[2026-02-01]", "[2/1=3/1]", "[=3/1] [2.1]"):
            ledger = read(text + f'1,2026-01-30,bank,-5,"{comment}"\n')
            self.assertEqual(changes(ledger), {("rent", "2026-01"): 500, ("bank", "2026-02"): -500})

    def test_a_postings_own_date_takes_nothing_from_another_months_export(self):
        text = "txnidx,date,account,amount,posting-comment\n1,{0},rent,5,\n1,{0},bank,-5,date:{1}\n"
        ledger = read(text.format("2026-01-30", "2/3"), text.format("2026-02-03", "1/29"))
        for account, change in (("rent", 500), ("bank", -500)):
            self.assertEqual(ledger.change[account], {"2026-01": change, "2026-02": change})

    def test_a_row_that_starts_with_an_exclamation_mark_is_no_iif(self):
        text = "Account,Date,Amount\n!Suspense,2026-01-05,5\nChecking,2026-01-05,-5\n"
        self.assertEqual(read(text).change["!Suspense"], {"2026-01": 500})

    def test_a_ledgers_running_totals_are_not_its_amounts(self):
        text = "Date,Account,Debit,Credit,YTD Debit,YTD Credit\n2026-01-05,Rent,1200.5,,2000,\n"
        self.assertEqual(changes(read(text + "2026-01-05,Checking,,1200.5,,2000\n")), RENT)

    def test_a_list_of_one_line_a_transaction_asks_for_the_ledger(self):
        text = "Date,Account,Split,Amount\n2026-01-05,Checking,Rent,-7\n2026-01-06,Visa,Fuel,3\n"
        self.refuses("one line of each transaction", text)

    def test_only_an_accounting_period_overrides_the_date(self):
        text = "Date,{0},Account,Amount\n2026-02-15,{1},Rent,5\n2026-02-15,{1},Checking,-5\n"
        self.assertEqual(read(text.format("Month", "Feb 15")).months, ["2026-02"])
        self.assertEqual(read(text.format("Period", "2026-01-01")).months, ["2026-01"])

    def test_a_period_may_be_named_for_the_end_of_its_financial_year(self):
        text = "Date,Posting Period,Account,Amount\n2026-06-29,Jul 2027,Rent,5\n"
        text += "2026-07-15,Jul 2027,Rent,5\n2026-07-15,Jul 2027,Checking,-10\n"
        self.assertEqual(read(text).change["Rent"], {"2026-07": 1000})

    def test_files_that_name_no_currency_take_the_books(self):
        ledger = read(rent("¥1,200", "-¥1,200"), "Account,Jan-2026\nRent,1000\n")
        self.assertEqual((ledger.currency, ledger.budget), ("JPY", {"Rent": {"2026-01": 1000}}))
        self.assertEqual(read(rent("$5", "-$5"), currency="CAD").currency, "CAD")
        self.refuses("is in EUR", rent("$5", "-$5"), "Account,Jan-2026\nRent,€10\n")

    def test_types_come_from_the_root_of_a_plain_text_account(self):
        wanted = {
            "Assets:First National": Type.BANK,
            "Assets:Prepaid Rent": Type.ASSET,
            "Expenses:Bank": Type.EXPENSE,
            "Income:Bank Interest": Type.INCOME,
            "Liabilities:Bank Loan": Type.LOAN,
        }
        rows = [("2026-01-05", path, amount) for path in wanted for amount in (5, -5)]
        ledger = read(as_csv([("Date", "Account", "Amount"), *rows]))
        self.assertEqual({path: ledger.accounts[path].type for path in wanted}, wanted)
        self.assertIsNone(ledger.opening)


class Dates(Case):
    def test_spellings(self):
        for text in (
            "2026-01-25T23:30:00-08:00",
            "2026/1/25 9:00",
            "25.01.2026",
            "1/25/26",
            "25/01/2026",
            "25-Jan-26",
            "Sunday, January 25th, 2026",
            "25JAN2026",
            "46047.5",
            "2026年1月25日",
        ):
            self.assertEqual(date_reader([text])(text), datetime.date(2026, 1, 25), text)

    def test_an_amount_is_no_date(self):
        self.assertFalse(is_date("3,012.26"))

    def test_order_is_settled_once_a_file(self):
        early = rent(date="01/02/2026")
        self.assertEqual(read(early + rent(date="13/02/2026")).months, ["2026-02"])
        self.assertEqual(read("February 2026\n" + early).months, ["2026-02"])
        self.assertEqual(read(early, day_first=False).months, ["2026-01"])
        self.refuses("other order", rent(date="13/02/2026") + rent(date="02/13/2026"))

    def test_titles(self):
        for title in (
            "July 1-December 31, 2026",
            "July - December, 2026",
            "July through December 2026",
            "For the period 1 July 2026 to 31 December 2026",
            "From Jul 2026 to Dec 2026",
            "For the Period From Jul 1, 2026 to Dec 31, 2026",
            "01/07/2026 - 31/12/2026",
            "1 July-31 December, 2026",
            "2026-07-01 to 2026-12-31",
        ):
            self.assertEqual(" ".join(map(str, span_named(title))), "2026-07-01 2026-12-31", title)
        self.assertEqual(span_named("December 1-15, 2026")[1].day, 15)
        self.assertIsNone(span_named("Smith-Jones 2026 Ltd"))


class Workbooks(Case):
    def rent(self, *amounts):
        rows = [[datetime.date(2026, 1, 25), *pair] for pair in zip(("Rent", "Checking"), amounts)]  # noqa: B905
        return as_xlsx([["Date", "Account", "Amount"], *rows])

    def test_formulas_with_a_cached_zero(self):
        deep = "=" + "(" * 2000 + "1200.5" + "+0)" * 2000
        for amounts in (("=-$C$3", "=-(600+600.5)"), (deep, "=ROUND(-SUM(C1:C2)*2/2,2)")):
            self.assertEqual(changes(read(self.rent(*amounts))), RENT)

    def test_a_formula_that_cannot_be_worked_out_is_never_zero(self):
        self.refuses("line 2: '=C3' is not an amount", self.rent("=C3", "=C2"))
        self.refuses("VLOOKUP", self.rent("=VLOOKUP(1,A:B,2)", "0.00"))
        self.refuses("SUM", self.rent("=SUM(D1:ZZ9999999)", "0.00"))

    def test_limits(self):
        with mock.patch("books.reading.workbook.UNPACKED_BYTES_MAX", 1000):
            self.refuses("unpacks to over", self.rent("1.00", "-1.00"))
        with mock.patch("books.reading.table.FILE_BYTES_MAX", 10):
            self.refuses("is over", rent())
        with mock.patch("books.reading.workbook.WORKBOOK_CELLS_MAX", 8):
            self.refuses("columns or 8 cells", self.rent("1.00", "-1.00"))
        self.refuses("parts", "<Workbook>" + "<a/>" * 20_000)
        self.refuses("has a line of over", "," * 2**21)
        self.refuses("document type", '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><a/>')
        other = io.BytesIO()
        zipfile.ZipFile(other, "w").close()
        self.refuses("not a whole XLSX", File("a.zip", b"PK\x03\x04" + other.getvalue()))

    def test_rows_that_straddle_chunks_are_read_whole(self):
        books = made.company(20)
        files = as_xlsx(made.flat(books)), made.as_spreadsheet_xml(made.flat(books))
        with mock.patch("books.reading.workbook.CHUNK_BYTES", 37):
            for file in files:
                self.assertEqual(changes(read(file)), made.right_changes(books))

    def test_each_sheet_is_read_for_what_it_is(self):
        books = made.company(20)
        budget = [["Account", datetime.date(2026, 1, 1)], ["Rent", "7.00"]]
        tasks = [["Task", "Owner"], ["Count the stock", "Stores"]]
        ledger = read(as_xlsx(budget, made.flat(books), tasks))
        self.assertEqual({s.holds for s in ledger.sources}, {"budget", "ledger", "checklist"})
        self.assertEqual(ledger.budget, {"Rent": {"2026-01": 700}})


class Budgets(Case):
    RIGHT = (
        ("Costs:Freight", {"2026-01": 850_000}),
        ("Sales:Freight", {"2026-01": -60_000, "2026-02": -70_000}),
    )

    def test_layouts(self):
        for text in (
            'Account,Jan-2026,Feb-2026,Total\nSales:Freight,600,700,1300\nCosts:Freight,"8,500",,\n',
            "*Account;Jan-26;Feb-26\nsales:freight (200);-600;-700\nCosts:Freight (400);8.500;\n",
            "Account,01/01/2026,01/02/2026\nSales:Freight,600,700\nCosts:Freight,8500,\nTotal,9100,700",
            "Budget 2026\n,Jan,Feb\nIncome\nFreight,600,700\nTotal Income,600,700\nExpenses\n"
            "Freight,8500\nTotal Expenses,8500,0\nNet Income,-7900,700\n",
            "Month,Account,Amount\n2026-01,Sales:Freight,600\n2026-02,Sales:Freight,700\n"
            "2026-01,Costs:Freight,8000\n2026-01,COSTS:FREIGHT,499.9999\n,Total,9800\n",
            "Date,Account,Amount\n1/1/2026,Sales:Freight,600\n2/1/2026,Sales:Freight,700\n"
            "1/1/2026,Costs:Freight,8500\n",
            "Account,Year,Month,Budget\nSales:Freight,2026,1,600\nSales:Freight,2026,Feb,700\n"
            "Costs:Freight,2026,1,8500.00\n",
            "Budget vs. Actuals\n,Jan 2026,,,Feb 2026,,,Total,\n"
            ",Actual,Budget,% of Budget,Actual,Budget,% of Budget,Actual,Budget\nRevenue\n"
            "   Sales\n      Freight,900,600,150%,,700,0%,900,1300\n"
            "   Total Sales,900,600,,0,700,,900,1300\nTotal Revenue,900,600,,0,700\nExpenditures\n"
            "   Costs\n      Freight,,8500,,40\n   Total Costs,0,8500,,40,0\n"
            "Total Expenditures,0,8500,,40,0\nNet Revenue,900,-7900,,-40,700\n",
            ",Jan 26,Budget,% of Budget,Feb 26,Budget\nSales:Freight,900,600,150%,0,700\n"
            "Costs:Freight,1,8500,0%,40,\nTotal Net Income,899,-7900,,-40,700\n",
            ",Jan 26,,Budget,,Feb 26,,Budget\nSales:Freight,900,,600,,0,,700\n"
            "Costs:Freight,1,,8500\n",
            "Account,Month,Scenario,Amount\nSales:Freight,Jan-26,Budget,600\n"
            "Sales:Freight,Jan-26,Actual,900\nSales:Freight,Feb-26,Budget,700\n"
            "Costs:Freight,Jan-26,Budget,8500\n",
            "Plan ($'000)\nAccount,Jan-26,Feb-26\nSales:Freight,0.6,.7\nCosts:Freight,8.5,\n"
            "Profit (loss),-7.9,0.7\n",
            "!BUD\tACCNT\tPERIOD\tAMOUNT\tAMOUNT\tSTARTDATE\tCLASS\n"
            "BUD\tSales:Freight\tMONTH\t-600.00\t-700.00\t1/1/2026\t\n"
            'BUD\tCosts:Freight\tMONTH\t"8,500.00"\t\t1/1/2026\t\n',
        ):
            with self.subTest(text):
                self.assertEqual(read(text, LEDGER).budget, dict(self.RIGHT))

    def test_a_parent_that_adds_up_its_children_is_not_budgeted_twice(self):
        text = "Account,Jan-2026\nCosts,{}\n  Freight,4\n  Packing,6\n"
        self.assertEqual(list(read(text.format(10)).budget), ["Costs:Freight", "Costs:Packing"])
        self.assertEqual(read(text.format(3)).budget["Costs"], {"2026-01": 300})

    def test_an_account_that_could_be_two_is_named(self):
        ledger = read(LEDGER, "Account,Jan-2026\nFreight,5\nRent,6\n")
        self.assertEqual(list(ledger.budget), ["Rent"])
        self.assertIn("could be Costs:Freight, Sales:Freight", ledger.sources[0].warnings[0])

    def test_faults(self):
        self.refuses("line 2: 'tbd' is not", "Account,Jan-2026\nRent,tbd\n")
        self.refuses("could be 8.500 or 8500", "Account,Jan-2026\nRent,8.500\n")
        self.refuses("no year", "Account,Jan,Feb,Mar\nRent,1,2,3\n")
        self.refuses("same month", "Account,Jan-26,January 2026\nRent,1,2\n")


class Reports(Case):
    PROFIT = (
        "Profit and Loss by Month\nDistribution account,January 2026,February 2026,Total\nIncome\n"
        "Sales\nFreight,900,,900\nTotal for Sales,900,,900\nTotal for Income,900,,900\n"
        "Gross Profit,900,,900\nExpenses\nCosts\nFreight,,40,40\nTotal for Costs,,40,40\n"
        "Rent,,60,60\nTotal for Expenses,,100,100\nNet Income,900,-100,800\n"
    )

    def test_profit_and_loss_stands_in_for_a_ledger_or_proves_one(self):
        flows = {key: net for key, net in changes(read(LEDGER)).items() if key[0] != "Checking"}
        self.assertEqual(changes(read(self.PROFIT)), flows)
        both = read(self.PROFIT, LEDGER)
        self.assertEqual((changes(both), both.budget), (changes(read(LEDGER)), {}))
        self.assertIn("3 figures matched the ledger.", both.sources[0].proved)
        self.refuses("line 14: 'Total for Expenses'", self.PROFIT.replace(",,60,", ",,61,"))

    def test_a_profit_and_loss_with_no_title_is_known_by_its_name(self):
        untitled = text_file(self.PROFIT.partition("\n")[2], "P_and_L 2026.csv")
        self.assertEqual(read(untitled, LEDGER).budget, {})
        for name in ("P&L plan 2026.csv", "pnl_forecast.csv", "Nonprofit 2026.csv"):
            self.assertIn("Rent", read(untitled._replace(name=name), LEDGER).budget)

    def test_a_trial_balance_by_month_passes_over_the_year_end(self):
        ledger = read(
            "Trial Balance\n,Nov 2025,,Dec 2025,,Jan 2026,\n"
            ",Debit,Credit,Debit,Credit,Debit,Credit\n"
            "Checking,70,,100,,104,\nRetained Earnings,,10,,10,,100\nSales,,80,,120,,9\n"
            "Rent,20,,30,,5,\nTOTAL,90,90,130,130,109,109\n"
        )
        self.assertEqual(ledger.change["Sales"], {"2025-12": -4000, "2026-01": -900})
        self.assertNotIn("Retained Earnings", ledger.change)
        self.assertEqual(ledger.opening["Checking"], 7000)

    def test_a_trial_balance_gives_a_journal_its_balances(self):
        balances = "Trial Balance\nAs of January 31, 2026\n,Debit,Credit\nChecking,1000,\n"
        balances += "Equity,,100\nSales:Freight,,900\n"
        xero = balances.replace(",Debit,Credit", "Account,Debit - Year to date,YTD Credit")
        compared = (
            "Trial Balance\nAs at 31 January 2026\nAccount,Debit,Credit,YTD Debit,YTD Credit,"
            "31 Dec 2025\nChecking,9,,1000,,4\nEquity,,,,100,-4\nSales:Freight,,9,,900,\n"
        )
        for text in (balances, xero, compared):
            self.assertEqual(read(LEDGER, text).opening, {"Checking": 10_000, "Equity": -10_000})

    def test_an_iif_leaves_out_estimates_and_orders(self):
        columns = "TRNSTYPE\tDATE\tACCNT\tAMOUNT\n"
        entry = "TRNS\t{0}\t1/25/26\t{1}\t-1200.5\nSPL\t{0}\t\tRent\t1200.5\nENDTRNS\n"
        text = f"Exported today\n!TRNS\t{columns}!SPL\t{columns}"
        text += entry.format("PURCHORD", "Purchase Orders") + entry.format("CHECK", "Checking")
        text += entry.format("ESTIMATES", "Estimates")
        self.assertEqual(changes(read(text)), RENT)

    def test_an_iif_is_windows_1252_unless_it_is_saved_with_a_byte_order_mark(self):
        text = "!ACCNT\tNAME\tACCNTTYPE\r\nACCNT\tCafé’s\tEXP\r\n"
        for encoding in ("cp1252", "utf-8-sig"):
            file = File("lists.iif", text.encode(encoding))
            self.assertEqual(list(read(file).accounts), ["Café’s"])

    def test_an_iif_budget_starts_month_first_unless_only_the_day_can_be_a_first(self):
        text = "!BUD\tACCNT\tAMOUNT\tSTARTDATE\nBUD\tRent\t5\t{}\n"
        for start in ("7/1/26", "01/07/26", "7/5/26", "7/30/26"):
            self.assertEqual(read(text.format(start)).budget["Rent"], {"2026-07": 500})

    def test_an_iif_account_list_gives_types_and_quoted_balances(self):
        ledger = read(
            "!ACCNT\tNAME\tREFNUM\tTIMESTAMP\tACCNTTYPE\tOBAMOUNT\tACCNUM\n"
            'ACCNT\tChecking\t2\t0\tBANK\t"99,250.02"\t1010\nACCNT\tTips\t3\t0\tEXINC\t0.00\n'
            "ACCNT\tEstimates\t4\t0\tNONPOSTING\t0.00\n"
        )
        self.assertEqual(ledger.opening, {"Checking": 9_925_002})
        found = [account[:3] for account in ledger.accounts.values()]
        self.assertEqual(found, [("Checking", Type.BANK, "1010"), ("Tips", Type.INCOME, "")])

    def test_xeros_chart_gives_codes_as_text(self):
        chart = "*Code,*Name,*Type,*Tax Code\n,Checking,Bank,No VAT\n090,Rent,Overhead,No VAT\n"
        accounts = read(rent(), chart + "801,Company Credit Card,Bank,No VAT\n").accounts
        self.assertEqual(accounts["Rent"], ("Rent", Type.EXPENSE, "090", False))
        self.assertEqual(accounts["Company Credit Card"].type, Type.CARD)
        self.assertIn("Rent", read(rent().replace("Rent", "090"), chart).change)

    def test_a_bank_account_named_for_a_card_is_still_cash(self):
        for chart in ("Full name,Type\nVisa,Bank\n", "*Name,*Type\nAmex Savings,Bank\n"):
            self.assertEqual([one.type for one in read(chart).accounts.values()], [Type.BANK])
        ledger = read(rent().replace("Checking", "Amex Business Checking"))
        self.assertEqual(ledger.accounts["Amex Business Checking"].type, Type.BANK)

    def test_numbered_names_find_their_types(self):
        chart = "Account #,Full name,Type\n6000,Rent,Other Income\n1000,Checking,Bank\n"
        ledger = read(rent().replace("Rent", "6000 Rent"), chart)
        self.assertEqual(ledger.accounts["6000 Rent"][1:3], (Type.INCOME, "6000"))
        self.assertNotIn("Rent", ledger.accounts)


class SeveralFiles(Case):
    def test_a_years_opening_entry_does_not_count_last_year_again(self):
        year = "Date,Account,Memo,Amount\n{0}-01-01,Checking,Opening balance,{1}\n"
        year += (
            "{0}-01-01,Equity,Opening balance,-{1}\n{0}-12-31,Checking,,5\n{0}-12-31,Sales,,-5\n"
        )
        ledger = read(year.format(2025, 100), year.format(2026, 105))
        self.assertEqual((ledger.opening, sum(ledger.change["Checking"].values())), ({}, 11_000))

    def test_a_ledger_and_a_journal_of_the_same_dates_count_once(self):
        books = made.company(30)
        ledger = read(as_csv(made.online_journal(books)), as_csv(made.online_ledger(books), "l"))
        self.assertEqual(changes(ledger), made.right_changes(books))
        self.assertEqual(ledger.opening, made.OPENING)

    def test_a_gap_is_reported(self):
        ledger = read(rent(), rent(date="2026-04-25"))
        self.assertIn("No file covers 2026-01-26 to 2026-04-24.", ledger.warnings)
