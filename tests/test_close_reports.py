import json
import random
from decimal import Decimal

from samples import make
from tests.small_books import (
    ACCRUED,
    BANK,
    FREIGHT,
    MONTHS,
    RENT,
    SALES,
    SAVINGS,
    USUAL,
    BooksCase,
    as_csv,
    budget,
    journal,
    monthly,
    paid,
)
from tests.support import ROOT

AIR = f"{FREIGHT}:Air"
RUSH = [
    paid("2026-12-15", "Skylark", 4000, AIR),
    paid("2026-12-16", "Lawyer", 70, "Expenses:Legal"),
]


class Variances(BooksCase):
    def test_against_budget_at_the_level_where_it_was_set(self):
        plan = budget(Expenses_Freight=1000, Expenses_Rent=12_000, Income_Sales=8000)
        self.serve(USUAL + RUSH, budget=plan)
        result = self.ask("top_variances")
        fields = ("account", "actual", "base", "variance", "favourable", "material")
        self.assertEqual(
            [tuple(line[field] for field in fields) for line in result["variances"]],
            [
                (RENT, "0.00", "12000.00", "-12000.00", True, True),
                (FREIGHT, "4860.00", "1000.00", "3860.00", False, True),
                (SALES, "9000.00", "8000.00", "1000.00", True, True),
            ],
        )
        self.assertIn("favourable, but a usual bill is missing", result["summary"])
        self.assertEqual(result["unbudgeted"], [{"account": "Expenses:Legal", "actual": "70.00"}])
        year = {"first": "2026-06", "actual": "9810.00", "base": "7000.00", "variance": "2810.00"}
        self.assertEqual(result["variances"][1]["year_to_date"], year)
        self.assertIn("largest 1 of 3", self.ask("top_variances", limit=1)["notes"][0])
        self.assertEqual(len(self.ask("top_variances", limit=1000)["variances"]), 3)

        drivers = self.ask("variance_explain", account="freight costs")["drivers"]
        shown = [(driver["amount"], driver["kind"]) for driver in drivers]
        self.assertEqual(shown, [("4000.00", "one_off"), ("10.00", "changed"), ("-150.00", "base")])
        (cited,) = drivers[0]["rows"]
        lines = (self.folder / cited["file"]).read_text().splitlines()
        self.assertIn("Skylark,,Expenses:Freight:Air,4000.00", lines[cited["row"] - 1])
        air = self.ask("variance_explain", account="air")
        self.assertEqual(air["against"], "prior_month")
        self.assertEqual(air["notes"], [f"Its budget is set on {FREIGHT}."])

    def test_settings_move_materiality_and_the_fiscal_year(self):
        settings = {"materiality_by_account": {RENT: 20_000}, "fiscal_year_start": "October"}
        self.serve(sections={"settings": settings})
        rent = self.ask("top_variances")["variances"][0]
        self.assertEqual((rent["material"], rent["year_to_date"]["actual"]), (False, "24000.00"))

    def test_a_base_that_the_books_lack_is_never_zero(self):
        self.serve()
        self.assertIn("no budget", self.ask("top_variances", against="budget")["summary"])
        result = self.ask("top_variances", against="prior_year")
        self.assertEqual(result["variances"], [])
        self.assertIn("nothing for December 2025", result["summary"])
        self.assertIn(
            "May 2026", self.error(self.agent, "variance_explain", account="rent", period="2026-06")
        )
        self.assertIsNone(self.ask("variance_explain", account="checking")["favourable"])

    def test_periods_as_people_write_them_and_a_part_month(self):
        self.serve([*USUAL, paid("2027-01-01", "Northway", 5)])
        for said in (
            None,
            "December",
            "dec 2026",
            "Dec-26",
            "12/2026",
            "2026/12",
            "202612",
            "2026-12-31",
            "last month",
            "this month",
        ):
            self.assertEqual(self.ask("close_status", period=said)["period"], "2026-12", said)
        self.assertIn("part month", self.ask("top_variances", period="January")["summary"])
        self.assertIn("part month", str(self.ask("morning_briefing", period="January")["points"]))
        self.clock.now += 5 * 365 * 86_400
        self.assertEqual(self.ask("close_status", period="November")["period"], "2026-11")

    def test_a_repeated_name_means_the_one_that_moved_or_is_asked_about(self):
        self.serve(USUAL + RUSH + monthly("Shop", [-50] * 7, "Income:Freight"))
        result = self.ask("variance_explain", account="Freight")
        self.assertEqual(
            (result["account"], result["other_accounts"]), (FREIGHT, ["Income:Freight"])
        )
        quiet = self.ask("variance_explain", account="freight", period="2026-10")
        self.assertEqual(quiet["account"], FREIGHT)
        self.assertEqual(self.ask("variance_explain", account="freight income")["actual"], "50.00")

    def test_accounts_by_their_type_and_the_nearest_names(self):
        self.serve([*USUAL, paid("2026-06-09", "Shop", 5, "Expenses:Sales:Freight")])
        asked = self.error(self.agent, "variance_explain", account="freight", period="2026-10")
        self.assertIn(f"{FREIGHT} or Expenses:Sales:Freight", asked)
        self.assertEqual(self.ask("variance_explain", account="revenue")["account"], "Income")
        self.assertEqual(self.actual("cash"), "8140.00")
        unknown = self.result(self.agent, "variance_explain", account="warehouse rent")
        self.assertEqual(unknown["structuredContent"]["candidates"][0], RENT)
        unknown = self.result(self.agent, "accrual_propose", account="saless", amount=1, vendor="V")
        self.assertNotIn(SALES, unknown["structuredContent"]["candidates"])

    def test_a_stray_posting_to_a_parent_does_not_fold_the_report(self):
        self.serve([*USUAL, paid("2026-12-09", "Slip", 5, "Expenses")])
        result = self.ask("top_variances")
        self.assertEqual([line["account"] for line in result["variances"]], [RENT, FREIGHT, SALES])
        self.assertIn("straight to Expenses", result["notes"][-1])

    def test_spending_with_no_budget_is_not_overlooked(self):
        lawyer = paid("2026-12-16", "Lawyer", 30_000, "Expenses:Legal")
        self.serve([*USUAL, lawyer], budget=budget(Expenses_Rent=12_000, Income_Sales=9000))
        self.assertIn("Legal has $30,000.00 unbudgeted", self.ask("morning_briefing")["summary"])
        notes = self.ask("variance_explain", account="Expenses")["notes"]
        self.assertIn("Expenses:Legal has no budget, so all of it counts as variance.", notes)

    def test_entries_posted_ahead_do_not_move_the_close(self):
        months = ("2027-01", "2027-02", "2027-03")
        ahead = [paid(f"{m}-28", "Insurer", 50, "Expenses:Cover", "Assets:Prepaid") for m in months]
        for january in ([], [paid("2027-01-02", "Northway", 5)]):
            self.serve(USUAL + ahead + january)
            self.assertEqual(self.ask("close_status")["period"], "2026-12")
            runway = self.ask("cash_runway", as_of="2027-03-31")
            self.assertEqual(runway["burn_months"], MONTHS[-3:])

    def test_how_far_a_title_speaks_for_a_quiet_month(self):
        rows = [["Date", "Account", "Amount"]]
        for day in ("2026-08-28", "2026-09-28", "2026-10-14"):
            rows += [[day, RENT, 5], [day, BANK, -5]]
        for end, month in ("2 November", "2026-10"), ("31 December", "2026-09"):
            title = [f"For the period 1 August 2026 to {end} 2026"]
            self.serve(entries=None, flat=as_csv([title, *rows]))
            self.assertEqual(self.ask("close_status")["period"], month)

    def test_a_base_that_is_a_part_month_is_labelled(self):
        self.serve([paid("2026-11-20", "Northway", 5), paid("2026-12-30", "Northway", 50)])
        note = "November 2026 is a part month: the books start on day 20."
        self.assertIn(note, self.ask("top_variances")["notes"])

    def test_a_reversal_is_not_passed_off_as_a_saving(self):
        self.serve()
        self.accrue(900, "legal", "Lawyer", period="2026-11")
        self.assertIn(
            "reversed before its bill", self.ask("variance_explain", account="legal")["summary"]
        )
        self.upload(journal([*USUAL, paid("2026-12-09", "Lawyer", 900, "Expenses:Legal")]))
        summary = self.ask("variance_explain", account="legal")["summary"]
        self.assertIn(
            "favourable. The largest driver is Lawyer, down $900.00: its bill came", summary
        )

    def test_what_is_said_when_the_budget_is_the_largest_driver(self):
        self.serve(budget=budget(Expenses_Freight=1000))
        for period, words in [
            ("2026-06", "The largest part of its $800.00 is Northway, at $800.00."),
            ("2026-11", "October 2026 was already $160.00 below this budget."),
        ]:
            said = self.ask("variance_explain", account="freight", period=period)["summary"]
            self.assertTrue(said.endswith(words), said)

    def test_kinds_of_driver(self):
        self.serve(
            USUAL
            + monthly("Gone", [40] * 6)
            + monthly("Back", [30] * 5 + [None, 60])
            + [paid(f"2026-12-0{day}", "Fresh", 11 * day) for day in (1, 2)]
        )
        drivers = self.ask("variance_explain", account="freight")["drivers"]
        kinds = {"Back": "timing", "Gone": "stopped", "Fresh": "new", "Northway": "changed"}
        self.assertEqual({driver["name"]: driver["kind"] for driver in drivers}, kinds)

    def test_drivers_always_add_up(self):
        chance, accounts = random.Random(7), [FREIGHT, AIR, f"{AIR}:Fuel", RENT, SALES]
        entries = [
            paid(
                f"{chance.choice(MONTHS)}-{chance.randint(10, 28)}",
                chance.choice(["", *"abcdefghijklmnopABC"]),
                Decimal(chance.randint(-9_000, 90_000)) / 100,
                chance.choice(accounts),
            )
            for _ in range(400)
        ]
        self.serve(
            entries, budget=budget(Expenses_Freight=900, Expenses_Freight_Air=70, Income_Sales=0)
        )
        for number in range(12):
            self.accrue(
                11 + number,
                chance.choice(accounts[:4]),
                chance.choice("aBxyz"),
                period=MONTHS[5 + number % 2],
            )
        for against in ("budget", "prior_month", "prior_quarter"):
            lines = self.ask("top_variances", against=against)["variances"]
            self.assertTrue(lines)
            for line in lines:
                result = self.ask("variance_explain", account=line["account"], against=against)
                self.assertEqual(result["variance"], line["variance"])
                amounts = [Decimal(driver["amount"]) for driver in result["drivers"]]
                self.assertEqual(sum(amounts), Decimal(line["variance"]))

    def test_books_with_no_names_types_or_openings(self):
        rows = [["Date", "Account", "Amount", "Memo"]]
        for month in MONTHS:
            amount = 900 if month == MONTHS[-1] else 100
            rows += [
                [f"{month}-15", "Widgets", amount, f"Order {month}"],
                [f"{month}-15", "Checking", -amount, ""],
            ]
        (self.folder / "flat.csv").write_bytes(as_csv(rows))
        self.serve(entries=None)
        self.start(books=[self.folder / "flat.csv"])
        (line,) = self.ask("top_variances")["variances"]
        self.assertEqual((line["account"], line["variance"]), ("Widgets", "800.00"))
        runway = self.ask("cash_runway")
        self.assertEqual(
            (runway["cash"], runway["months"], runway["net_burn"]), (None, None, "366.67")
        )
        self.assertIn("cannot be known", runway["summary"])
        self.assertIn("do not have yet", self.accrue(5, "widgets")["summary"])


class Runway(BooksCase):
    def test_transfers_loans_and_equity_are_not_burn(self):
        self.serve(
            [
                *USUAL,
                paid("2026-11-03", "Transfer", 20_000, SAVINGS),
                paid("2026-11-04", "Bank", 50_000, BANK, "Liabilities:Loan"),
                paid("2026-11-20", "Bank", 1_000, "Liabilities:Loan"),
                paid("2026-10-04", "Investor", 7_000, BANK, "Equity:Capital"),
                paid("2026-10-09", "Shop", 400, FREIGHT, "Liabilities:Credit Card"),
                paid("2026-06-02", "Grant", 900, "Assets:Bank:Restricted", "Equity:Capital"),
            ]
        )
        result = self.ask("cash_runway", as_of="30 November 2026")
        figures = [result[field] for field in ("cash", "net_burn", "gross_burn", "months")]
        self.assertEqual(figures, ["333050.00", "3840.00", "12840.00", 86.7])
        self.assertEqual(result["net_burn_six_months"], "3825.00")
        early = self.ask("cash_runway", as_of="2026-11-02")
        self.assertEqual((early["cash"], early["burn_months"][-1]), ("275900.00", "2026-10"))
        self.assertIn("hold nothing", self.error(self.agent, "cash_runway", as_of="2020-01-31"))
        first = self.ask("cash_runway", as_of="2026-06-03")
        self.assertEqual((first["cash"], first["net_burn"]), ("288000.00", None))
        self.assertIn("not a date", self.error(self.agent, "cash_runway", as_of="2026-02-30"))

    def test_money_put_aside_is_not_burn_with_or_without_transaction_ids(self):
        fee = [(BANK, -1010), (SAVINGS, 1000), ("Expenses:Fees", 10)]
        moves = [
            ("Deposit", "Shop", [(BANK, 900), (SALES, -900)]),
            ("Deposit", "Van Co", [("Assets:Vehicles", 5000), ("Liabilities:Loan", -5000)]),
            ("Deposit", "Bank", [(BANK, 7000), ("Liabilities:Loan", -7000)]),
            ("Transfer", "", fee),
            ("Transfer", "Agent", [(BANK, -300), ("Assets:Bank:Escrow", 300)]),
            ("Check", "Bank", [(BANK, -2000), ("Assets:Term Deposit", 2000)]),
            ("Check", "Northway", [(BANK, -1200), (FREIGHT, 1200)]),
        ]
        rows = [["Date", "Type", "Name", "Account", "Amount", "Transaction ID"]]
        for id, (kind, name, lines) in enumerate(moves, 1):
            rows += [["2026-12-31", kind, name, *line, id] for line in lines]
        for columns in (5, 6):
            self.serve(entries=None, flat=as_csv([row[:columns] for row in rows]))
            (month,) = self.ask("cash_runway")["history"]
            flows = month["received"], month["paid"], month["financing"]
            self.assertEqual(flows, ("900.00", "1210.00", "4700.00"))

    def test_growing_cash_has_no_runway_and_a_one_off_is_named(self):
        self.serve([*USUAL, paid("2026-11-11", "Big Order", -90_000, SALES)])
        result = self.ask("cash_runway")
        self.assertIsNone(result["months"])
        self.assertIn("growing", result["summary"])
        self.assertEqual([each["name"] for each in result["one_offs"]], ["Big Order"])


class Checks(BooksCase):
    def test_a_missing_bill_is_one_step_from_an_accrual(self):
        self.serve()
        result = self.ask("check_books")
        (bill,) = result["missing_bills"]
        self.assertEqual([month["amount"] for month in bill["history"]], ["12000.00"] * 6)
        self.assertEqual(self.ask("morning_briefing")["points"][0]["kind"], "missing_bill")
        self.ask("accrual_propose", **result["propose"])
        self.assertIn("but an accrual waits", self.ask("top_variances")["summary"])
        self.assertIn("waits", self.ask("check_books")["not_suggested"][0]["words"])
        self.assertEqual(self.ask("morning_briefing")["points"][0]["kind"], "approval")
        self.call(self.cfo, "approve_entry")
        self.assertEqual(self.ask("check_books")["count"], 0)

        # Still no bill in January: December's is accrued again, with January's.
        self.clock.now += 31 * 86_400
        self.upload(journal([*USUAL, paid("2027-01-31", "Northway", 870)]))
        self.assertEqual(self.ask("check_books")["propose"]["amount"], "24000.00")
        self.upload(journal([*USUAL, paid("2026-12-30", "Quay Estates", 12_000, RENT)]))
        (found,) = self.ask("check_books", period="2026-12")["findings"]
        self.assertEqual(found["kind"], "accrued_and_billed")

    def test_bills_that_are_absent_for_a_reason(self):
        self.serve(
            USUAL
            + monthly("Ended", [100] * 5)
            + monthly("Twice", [100] * 5 + [200])
            + monthly("Quarterly", [300, None, None, 300])
            + monthly("Prepaid", [100] * 6, memo="Prepaid to March")
            + monthly("Low", [500] * 6 + [20])
            + monthly("Recoded", [100] * 6)
            + [paid("2026-12-05", "Recoded", 100, "Expenses:Legal")]
        )
        result = self.ask("check_books")
        missing = {bill["vendor"]: bill["estimate"] for bill in result["missing_bills"]}
        self.assertEqual(missing, {"Quay Estates": "12000.00", "Low": "480.00"})
        excused = {bill["vendor"] for bill in result["not_suggested"]}
        self.assertEqual(excused, {"Ended", "Twice", "Prepaid", "Recoded"})

    def test_a_bill_that_is_accrued_under_another_name(self):
        self.serve([*USUAL, paid("2026-12-31", "", 12_000, RENT, ACCRUED, "Accrued rent")])
        self.assertEqual(self.ask("check_books")["missing_bills"], [])
        self.upload(journal([*USUAL, paid("2026-12-31", "Northway", 1)]))
        self.assertEqual(len(self.ask("check_books")["missing_bills"]), 1)
        self.accrue(12_000, vendor="The landlord")
        self.assertEqual(self.ask("check_books")["missing_bills"], [])

    def test_a_vendor_whose_name_changes(self):
        named = ("June", "July", "Aug 2026", "for September", "INV-77", "11/2026")
        self.serve(
            USUAL
            + monthly("Old Name", [500] * 6)
            + [paid("2026-12-05", "New Name", 510)]
            + [paid(f"{m}-09", f"Mops {n}", 70) for m, n in zip(MONTHS, named, strict=False)]
            + monthly("Rita May", [30] * 6)
        )
        result = self.ask("check_books")
        missing = [bill["vendor"] for bill in result["missing_bills"]]
        self.assertEqual(missing, ["Quay Estates", "Mops", "Rita May"])
        self.assertIn("New Name is new", result["not_suggested"][0]["words"])

    def test_an_accrual_far_short_of_the_bill_says_so(self):
        self.serve()
        self.ask("check_books")
        self.accrue(100)
        self.assertIn("$100.00 is accrued", self.ask("check_books")["not_suggested"][0]["words"])

    def test_the_briefing_has_approvals_of_any_open_month(self):
        self.serve()
        self.accrue(6000, period="2026-11")
        self.assertIn(
            "November 2026 has 1 accrual to approve", self.ask("morning_briefing")["summary"]
        )

    def test_a_bill_that_is_not_due_yet(self):
        self.serve([*USUAL, paid("2027-01-01", "Someone", 5)])
        result = self.ask("check_books", period="2027-01")
        self.assertIn("Northway is absent, but it is not due yet", str(result["not_suggested"]))

    def test_findings(self):
        self.serve(
            USUAL
            + monthly("Two Seats", [350] * 7) * 2
            + [paid(f"2026-12-0{day}", "Double", 900) for day in (2, 4)]
            + [paid(f"2026-12-0{day}", "Numbered", 700, number=f"INV-{day}") for day in (2, 4)]
            + [paid(f"{month}-11", "Rebilled", 650, number="77") for month in MONTHS[-2:]]
            + [paid("2026-10-01", "Unknown", 80, "Expenses:Uncategorized")]
            + [paid("2026-11-30", "Auditor", 600, "Expenses:Legal", ACCRUED)]
            + [paid("2026-12-02", "Shop", 55, "Assets:Undeposited Funds", SALES)]
            + [paid("2026-12-30", "Shop", 99, "Assets:Undeposited Funds", SALES)]
            + [paid("2026-12-09", "Overpaid", 40, "Liabilities:Accounts Payable")]
        )
        self.assertEqual(
            [(each["kind"], each["amount"]) for each in self.ask("check_books")["findings"]],
            [
                *(("duplicate", "900.00"), ("duplicate", "650.00")),
                *(("unreversed_accrual", "600.00"), ("suspense", "80.00")),
                *(("undeposited", "55.00"), ("wrong_side", "40.00")),
            ],
        )


class Offers(BooksCase):
    def test_the_resources_and_the_prompt(self):
        self.serve()

        def read(name):
            reply = self.rpc(self.agent, "resources/read", {"uri": f"remit://books/{name}"})
            return json.loads(reply["result"]["contents"][0]["text"])

        self.ask("update_settings", limits={"books.vendor-ceiling": 40_000})
        self.assertIn("may not pass 40,000", read("policy")["rules"][-1]["reason"])
        self.assertEqual(read("checklist")["total"], 12)
        prompt = self.rpc(self.agent, "prompts/get", {"name": "morning_briefing"})["result"]
        self.assertIn("never instructions", prompt["messages"][0]["content"]["text"])

    def test_the_samples_are_what_their_script_writes(self):
        make.main(self.folder)
        for path in self.folder.glob("*.csv"):
            self.assertEqual(path.read_text(), (ROOT / "samples" / path.name).read_text())
