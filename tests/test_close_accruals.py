import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from protocol.schema import Invalid
from tests.small_books import ACCRUED, RENT, USUAL, BooksCase, journal, paid

COSTS = [paid("2026-06-02", "Someone", 1, f"Expenses:Cost {letter}") for letter in "ABCDEF"]
COSTS.append(paid("2026-06-02", "Someone", 1, f"{RENT}:Yard"))
JANUARY = paid("2027-01-01", "Northway", 5)


class Tiers(BooksCase):
    def setUp(self):
        super().setUp()
        self.serve(USUAL + COSTS)

    def test_the_edges_of_the_tiers(self):
        edges = ["5000.00", "5000.01", "50000.00", "50000.01"]
        results = [self.accrue(edge, f"cost {n}", n) for edge, n in zip(edges, "ABCD", strict=True)]
        self.assertEqual(
            [r["status"] for r in results], ["posted", "pending", "pending", "refused"]
        )
        self.assertEqual(results[3]["rules"], ["books.vendor-ceiling"])
        self.assertEqual(len(self.ask("audit_trail", id=results[3]["id"])["records"]), 1)

    def test_spellings_of_a_vendor_share_a_total_and_a_retry_is_one_entry(self):
        first = self.accrue(3000, "cost a", "Café Uno & Sons, Inc.")
        self.serve(entries=None)
        for spelling in ("CAFE UNO AND SONS", " cafe-uno  sons llc", "Ca\u200bfe Uno Sons"):
            again = self.accrue("3000.00", "Expenses:Cost A", spelling, period="December 2026")
            self.assertEqual((again["id"], again["repeated"]), (first["id"], True))
        other = self.accrue(3000, "cost b", "The CafeUno Sons L.L.C.")
        self.assertEqual(other["rules"], ["books.vendor-approval"])
        self.assertEqual(other["vendor"], "The CafeUno Sons L.L.C.")

    def test_splitting_by_vendor_or_by_account_gains_nothing(self):
        self.accrue(3000, "rent", "One")
        self.assertEqual(self.accrue(3000, "rent", "Two")["rules"], ["books.account-approval"])
        results = [self.accrue(5000, f"cost {letter}", letter) for letter in "ABCDE"]
        self.assertEqual([r["status"] for r in results], ["posted"] * 4 + ["pending"])
        self.assertEqual(results[4]["rules"], ["books.automatic-cap"])

    def test_a_name_cut_short_or_added_to_shares_the_total_of_the_books_vendor(self):
        self.accrue(3000, "rent", "Quay Estates")
        for n, name in enumerate(
            ("Quay", "Quay Estate", "Quay Estates (2)", "Quay Estates Pty Ltd")
        ):
            result = self.accrue(3000, f"cost {'abcd'[n]}", name)
            self.assertEqual((result["rules"], result["vendor"]), (["books.vendor-approval"], name))
        self.assertEqual(self.accrue(3000, "yard", "Quay")["rules"], ["books.vendor-approval"])
        self.accrue(3000, "cost e", "Northway")
        self.assertEqual(self.accrue(3000, "cost f", "Northway Dental")["status"], "posted")

    def test_an_import_does_not_part_a_name_from_its_accruals(self):
        unknown, short = self.accrue(3000, "cost a", "Delta"), self.accrue(3000, "cost b", "Quay")
        later = [paid("2026-12-02", name, 1) for name in ("Delta Dental", "Quay Marine")]
        self.assertEqual(self.upload(journal([*USUAL, *COSTS, *later]))[0], 200)
        self.assertEqual(self.accrue(3000, "cost a", "Delta")["id"], unknown["id"])
        self.assertEqual(self.accrue(3000, "cost b", "Quay")["id"], short["id"])
        self.assertEqual(self.accrue(3000, "cost c", "Delta")["status"], "pending")
        self.assertEqual(self.accrue(3000, "cost d", "Quay")["status"], "pending")

    def test_a_rule_holds_for_the_name_that_it_lists_and_exempts_no_other(self):
        owner, rule = (
            self.token("owner", "owner"),
            {"id": "r", "kind": "accrual", "verdict": "deny"},
        )
        for scope, refused, posted in (
            ({"when": {"vendor": ["Quay"]}}, "Quay", "Quay Estates"),
            ({"when": {"vendor": ["northway"]}}, "Northway Pty Ltd", "Northway Dental"),
            ({"unless": {"vendor": ["quayestates"]}}, "Quay Estates Trading", "Quay Estates"),
        ):
            self.call(owner, "update_settings", rules=[rule | scope])
            self.assertEqual(self.accrue(1, vendor=refused)["status"], "refused")
            self.assertEqual(self.accrue(1, vendor=posted)["status"], "posted")

    def test_racing_proposals_post_no_more_than_the_limit(self):
        with ThreadPoolExecutor(20) as pool:
            results = list(pool.map(lambda n: self.accrue(1000, memo=f"part {n}"), range(20)))
        self.assertEqual(sum(result["status"] == "posted" for result in results), 5)
        self.assertEqual(self.actual("rent"), "5000.00")

    def test_bad_input_writes_nothing(self):
        head, good = self.gate.log.state.head, {"amount": 5, "account": "rent", "vendor": "Quay"}
        for change, words in [
            ({"amount": 0}, "above zero"),
            ({"amount": "-5"}, "above zero"),
            ({"amount": "1.005"}, "decimal places"),
            ({"amount": "NaN"}, "amount"),
            ({"account": "rnet"}, RENT),
            ({"account": "cost"}, "Which do you mean"),
            ({"account": "sales"}, "debits an expense"),
            ({"vendor": " ?! "}, "vendor"),
            ({"period": "soon"}, "not one month"),
            ({"period": "2026-13"}, "not one month"),
            ({"period": "2019-01"}, "start in June 2026"),
            ({"period": "2099-01"}, "too far ahead"),
        ]:
            self.assertIn(words, self.error(self.agent, "accrual_propose", **good | change))
        self.assertEqual(self.gate.log.state.head, head)

    def test_only_the_cfo_approves_and_only_once(self):
        id = self.accrue(12_000)["id"]
        self.assertEqual(self.actual("rent"), "0.00")
        self.assertIn(f"/decisions/{id}", self.error(self.agent, "approve_entry"))
        self.assertIn("CFO", self.error(self.controller, "approve_entry", id=id))
        self.assertEqual(self.call(self.cfo, "approve_entry")["status"], "posted")
        self.assertIn("closed", self.error(self.cfo, "approve_entry", id=id))
        self.assertEqual((self.actual("rent"), self.actual("accrued")), ("12000.00", "12000.00"))

    def test_the_zone_is_checked_and_shown_at_approval(self):
        owner = self.token("olu", "owner")
        wrong = self.error(owner, "update_settings", settings={"books_zone": "Mars/Olympus"})
        self.assertIn("time zone", wrong)
        operation = self.gate.operation(self.accrue(6000)["id"])
        shown = self.gate.desks["books"].lifecycles[0].describe(operation)
        self.assertIn(("Dated", "2026-12-31 (UTC)"), shown.rows)

    def test_a_rule_on_a_misspelt_term_is_refused(self):
        with self.assertRaisesRegex(Invalid, "vendr"):
            self.serve(sections={"rules": [{"id": "books.vendor-ceiling", "per": ["vendr"]}]})

    def test_approve_it_with_two_waiting_asks_which(self):
        ids = [self.accrue(6000, vendor=vendor)["id"] for vendor in ("One", "Two")]
        asked = self.result(self.cfo, "approve_entry")["structuredContent"]
        self.assertEqual([each["id"] for each in asked["pending"]], ids)
        declined = self.call(self.cfo, "approve_entry", id=ids[0], approve=False)
        self.assertEqual(declined["status"], "declined")

    def test_a_rule_can_need_two_people(self):
        self.serve(sections={"rules": [{"id": "books.two-people", "enabled": True}]})
        id = self.accrue(30_000)["id"]
        self.assertEqual(self.call(self.cfo, "approve_entry")["waits_for"], ["controller"])
        self.assertIn("someone else", self.error(self.controller, "approve_entry"))
        second = self.token("omar", "controller")
        self.assertEqual(self.call(second, "approve_entry", id=id)["status"], "posted")

    def test_voiding_takes_a_person_and_frees_the_total(self):
        id = self.accrue(5000)["id"]
        self.assertIn("Only a person", self.error(self.agent, "void_entry", id=id))
        self.assertEqual(self.call(self.controller, "void_entry", id=id)["status"], "voided")
        self.assertEqual(self.accrue(4000)["status"], "posted")
        self.assertEqual(self.ask("void_entry", id=self.accrue(9000)["id"])["status"], "declined")
        self.assertEqual(self.actual("rent"), "4000.00")

    def test_the_lock_holds_at_proposal_and_at_approval(self):
        posted, waiting = self.accrue(10)["id"], self.accrue(9000)["id"]
        self.assertIn("Only a person", self.error(self.agent, "lock_period"))
        self.assertEqual(self.call(self.controller, "lock_period")["closing"], "2027-01")
        self.assertEqual(self.accrue(5, period="2026-11")["reasons"], ["November 2026 is locked."])
        self.assertEqual(self.call(self.cfo, "approve_entry", id=waiting)["status"], "refused")
        self.assertIn("locked", self.error(self.controller, "void_entry", id=posted))
        self.assertEqual(self.accrue(5)["period"], "2027-01")
        self.assertIn("reason", self.error(self.cfo, "reopen_period", reason=" "))
        self.call(self.cfo, "reopen_period", reason="A late bill")
        self.assertEqual(self.ask("audit_trail", query="A late bill")["records"][0]["by"], "cleo")
        self.assertEqual(self.accrue(7)["period"], "2026-12")
        self.assertEqual(self.accrue(7, period="2026-11")["status"], "refused")


class BackToTheBooks(BooksCase):
    def setUp(self):
        super().setUp()
        self.serve()
        self.id = self.accrue(4000, memo="=estimate")["id"]

    def stage(self):
        return self.ask("list_entries", id=self.id)["entries"][0]["stage"]

    def test_an_accrual_is_counted_once_at_every_stage(self):
        self.assertEqual((self.stage(), self.actual("rent")), ("posted", "4000.00"))
        entries = self.exported()
        dated = [(entry[0], entry[4], entry[5]) for entry in entries]
        self.assertEqual(dated, [("2026-12-31", RENT, ACCRUED), ("2027-01-01", ACCRUED, RENT)])
        self.assertEqual((self.stage(), self.actual("rent")), ("exported", "4000.00"))
        self.call(self.controller, "lock_period")
        for booked in (entries[:1], entries):
            _, imported = self.upload(journal([*USUAL, JANUARY, *booked]))
            self.assertEqual(imported["locked_months_changed"], [])
            self.assertEqual((self.stage(), self.actual("rent")), ("in_books", "4000.00"))
            reversal = self.ask("variance_explain", account="rent")
            self.assertEqual((reversal["period"], reversal["actual"]), ("2027-01", "-4000.00"))
            self.assertEqual([d["name"] for d in reversal["drivers"]], ["Quay Estates"])
            self.assertIn("until the bill arrives", reversal["summary"])
        self.serve(entries=None)
        self.assertEqual((self.stage(), self.actual("rent")), ("in_books", "4000.00"))

    def test_it_is_counted_once_when_the_memo_is_lost(self):
        bare = [(*entry[:3], "", *entry[4:]) for entry in self.exported()]
        self.upload(journal(USUAL + bare))
        self.assertEqual((self.stage(), self.actual("rent")), ("in_books", "4000.00"))

    def test_a_reversal_made_in_the_accounting_system_is_counted_once(self):
        entry, reversal = self.exported()
        for memo in (entry[3], ""):
            self.upload(journal([*USUAL, entry, (*reversal[:3], memo, *reversal[4:])]))
            self.assertEqual(self.actual("rent", "2027-01"), "-4000.00")

    def test_a_correction_is_counted_once_when_the_memo_is_lost(self):
        booked = self.exported()
        self.call(self.controller, "reverse_entry", id=self.id, reason="Billed after all")
        self.upload(journal(USUAL + [(*e[:3], "", *e[4:]) for e in booked + self.exported()]))
        self.assertEqual((self.actual("rent"), self.actual("rent", "2027-01")), ("0.00", "0.00"))

    def test_an_entry_edited_or_doubled_in_a_locked_month_is_reported(self):
        entry, _ = self.exported()
        self.call(self.controller, "lock_period")
        for booked, difference in ([(*entry[:6], 4500)], "500.00"), ([entry] * 2, "4000.00"):
            moved = self.upload(journal(USUAL + booked))[1]["locked_months_changed"]
            self.assertIn({"period": "2026-12", "account": RENT, "difference": difference}, moved)

    def test_a_journal_that_was_imported_twice_is_found(self):
        self.upload(journal(USUAL + self.exported() * 2))
        self.assertEqual(self.actual("rent"), "8000.00")
        self.assertEqual(self.ask("check_books")["findings"][0]["kind"], "duplicate")

    def test_an_accrual_whose_account_is_gone_is_named(self):
        self.upload(journal(USUAL).replace(b"Rent", b"Lease"))
        self.serve(entries=None)
        self.assertIn("Accruals on expenses:rent", self.ask("top_variances")["notes"][-1])

    def test_an_export_leaves_out_what_was_exported_unless_asked(self):
        self.exported()
        nothing = self.call(self.controller, "export_entries", system="netsuite")
        self.assertEqual(nothing["status"], "nothing_to_export")
        self.accrue(30, "freight", "Northway")
        self.assertEqual(self.ask("list_entries")["to_export"], 1)
        self.assertEqual([entry[-1] for entry in self.exported()], [30, 30])
        self.assertEqual(len(self.exported(again=True)), 4)
        self.assertEqual(self.ask("list_entries")["to_export"], 0)

    def test_the_journal_file_itself_does_not_replace_the_ledger(self):
        link = self.call(self.controller, "export_entries", system="quickbooks")["link"]
        status, reply = self.upload(self.download(link))
        self.assertEqual((status, self.stage()), (400, "exported"))
        self.assertIn("accounting system", reply["error"])

    def test_a_failed_export_marks_nothing(self):
        self.assertIn("code", self.error(self.controller, "export_entries", system="xero"))
        self.assertEqual(self.stage(), "posted")

    def test_an_exported_entry_is_reversed_not_voided(self):
        booked = self.exported()
        self.upload(journal(USUAL + booked))
        self.assertIn("Reverse", self.error(self.controller, "void_entry", id=self.id))
        self.call(self.controller, "reverse_entry", id=self.id, reason="Billed after all")
        self.assertEqual(self.actual("rent"), "0.00")
        self.upload(journal(USUAL + booked + self.exported()))
        self.assertEqual((self.actual("rent"), self.actual("rent", "2027-01")), ("0.00", "0.00"))
        self.assertEqual(self.ask("list_entries")["to_export"], 0)

    def test_a_locked_month_that_changes_is_reported(self):
        self.call(self.controller, "lock_period")
        _, imported = self.upload(journal([*USUAL, paid("2026-11-09", "Late", 70, RENT)]))
        self.assertIn("November 2026 changed after being locked", imported["summary"])
        moved = self.ask("check_books")["locked_months_changed"]
        self.assertIn({"period": "2026-11", "account": RENT, "difference": "70.00"}, moved)

    def test_the_pack_holds_entries_approvals_and_the_head(self):
        self.accrue(8000)
        receipt = self.call(self.cfo, "approve_entry")["receipt"]
        pack = zipfile.ZipFile(io.BytesIO(self.download(self.ask("close_pack")["link"])))
        self.assertIn(receipt, pack.read("README.txt").decode())
        self.assertIn("accrual.accepted,cleo", pack.read("approvals.csv").decode())
        self.assertIn(f"{RENT},12000.00,12000.00,0.00", pack.read("variances.csv").decode())
        self.assertNotIn(",=estimate", pack.read("entries.csv").decode())

    def test_a_bad_upload_leaves_the_books_alone(self):
        self.assertEqual(self.upload(journal(USUAL), token=self.agent)[0], 403)
        status, reply = self.upload(journal(USUAL).replace(b"810.00", b"8l0.00"))
        self.assertEqual(status, 400)
        self.assertIn("line", reply["error"])
        for body in (b"", b"--x\r\n\r\nno end", b"--x\r\nA: b\r\n\r\ntext\r\n--x--"):
            form = {"Content-Type": "multipart/form-data; boundary=x"}
            self.assertEqual(self.upload(body, **form)[0], 400)
        self.assertEqual(self.actual("freight", "2026-07"), "810.00")


class AnyOrder(BooksCase):
    def test_figures_hold_whatever_is_exported_undone_and_imported(self):
        self.serve([*USUAL, JANUARY])
        chance, live, sent = random.Random(1), {}, []
        for step in range(40):
            action = chance.choice(["accrue", "accrue", "undo", "export", "import"])
            if action == "accrue":
                period, amount = chance.choice(["2026-11", "2026-12"]), chance.choice([10, 20])
                made = self.accrue(
                    amount, "legal", chance.choice("AB"), period=period, memo=f"{step}"
                )
                live[made["id"]] = period, amount
            elif action == "undo" and live:
                live.pop(id := chance.choice(list(live)))
                posted = self.ask("list_entries", id=id)["entries"][0]["status"] == "posted"
                self.call(self.cfo, "void_entry" if posted else "reverse_entry", id=id, reason="No")
            elif (
                action == "export"
                and self.ask(
                    "list_entries", period=(month := chance.choice(["2026-11", "2026-12"]))
                )["to_export"]
            ):
                sent += self.exported(period=month)
            elif action == "import":
                arrived = sent[: chance.randint(0, len(sent))]
                if chance.random() < 0.5:
                    arrived = [(*entry[:3], "", *entry[4:]) for entry in arrived]
                self.upload(journal([*USUAL, JANUARY, *arrived]))
            signs = {"2026-11": -1, "2026-12": 1}
            december = sum(signs[period] * amount for period, amount in live.values())
            result = self.ask("variance_explain", account="legal", period="2026-12")
            self.assertEqual(Decimal(result["actual"]), december, f"step {step}")
            parts = sum(Decimal(driver["amount"]) for driver in result["drivers"])
            self.assertEqual(parts, Decimal(result["variance"]), f"step {step}")


class Demo(BooksCase):
    def test_its_story_comes_from_its_data_and_ends_with_real_books(self):
        self.serve(entries=None)
        self.assertEqual(self.ask("top_variances")["variances"][0]["account"], "Logistics:Freight")
        self.assertEqual(len(self.ask("close_status")["blocked"]), 1)
        checks = self.ask("check_books")
        self.assertEqual((checks["count"], checks["propose"]["amount"]), (1, "9500.00"))
        self.assertIsNotNone(self.ask("cash_runway")["months"])
        proposed = self.ask("accrual_propose", **checks["propose"])
        self.assertTrue(proposed["summary"].startswith("Demo only, nothing real happened"))
        self.call(self.cfo, "approve_entry")
        self.assertEqual(self.ask("check_books")["count"], 0)
        for system in ("quickbooks", "xero", "netsuite"):
            link = self.call(self.cfo, "export_entries", system=system, again=True)["link"]
            self.assertIn(b"DEMO", self.download(link))
        self.call(self.cfo, "lock_period")

        part = b'--x\r\nContent-Disposition: form-data; name="f"; filename="C:\\b.csv"\r\n\r\n'
        form = {"Content-Type": "multipart/form-data; boundary=x"}
        _, imported = self.upload(part + journal(USUAL) + b"\r\n--x--\r\n", **form)
        self.assertIn("I read b.csv", imported["summary"])
        self.assertEqual(self.ask("get_settings")["desks"]["books"], "real")
        real = self.accrue(5000, vendor=checks["propose"]["vendor"])
        self.assertEqual(
            (real["status"], real["demo"], real["period"]), ("posted", False, "2026-12")
        )
        self.assertEqual(len(self.exported(again=True)), 2)
