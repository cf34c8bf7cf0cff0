import contextlib
import random
import unittest
from datetime import date

from books.checklist_file import is_checklist, read_checklist
from books.reading.table import File, Unreadable
from tests.small_books import USUAL, BooksCase, journal

SHEET = b"""\
Task,Owner,Reviewer,Due,Days,Depends on,Status
Cut off,Ana,Cleo,WD1,1,,Done
"Count stock, all sites",Omar,Ana,Day 2,3,Cut off,In progress
Reconcile the bank,Ana,Cleo,2,0.5,cut off,
Sign off,Cleo,,5,1,"Count stock, all sites; Reconcile the bank",
"""
TOML = b"""\
[[tasks]]
name = "Cut off"
owner = "Ana"
reviewer = "Cleo"
due = 1
done = true
[[tasks]]
name = "Count stock, all sites"
owner = "Omar"
reviewer = "Ana"
due = 2
days = 3
after = "Cut off"
[[tasks]]
name = "Reconcile the bank"
owner = "Ana"
reviewer = "Cleo"
due = 2
days = 0.5
after = ["cut-off"]
[[tasks]]
name = "Sign off"
owner = "Cleo"
due = 5
after = ["Count stock, all sites", "Reconcile the bank"]
"""
RESAVED = b"""\xef\xbb\xbfClose checklist;;;\r
;;;\r
STATUS;task name;Preparer;APPROVER;Working day;Duration (days);Prerequisites\r
COMPLETE;Cut off;Ana;Cleo;1.0;1E+00;-\r
;;;;;;\r
not started;Count stock, all sites;Omar;Ana;2;3 days;CUT OFF\r
;Reconcile the bank;Ana;Cleo;2;0,5;Cut off\r
;Sign off ;Cleo;;5;8h;Count stock, all sites | Reconcile the bank\r
;;;;;5,5;\r
"""


def read(content):
    return read_checklist(File("list.csv", content))


class Files(unittest.TestCase):
    def test_every_spelling_gives_the_same_tasks(self):
        self.assertEqual(read(SHEET)[3].after, ("count-stock-all-sites", "reconcile-the-bank"))
        for content in (TOML, RESAVED):
            self.assertTrue(is_checklist(File("list", content)))
            self.assertEqual(read(content), read(SHEET))
        self.assertFalse(is_checklist(File("ledger.csv", journal(USUAL))))

    def test_numbered_tasks_and_dates(self):
        tasks = read(b'#,Task,Due date,After\n1,A,2027-01-04,\n2,B,,1\n3,C,,"1,2"\n')
        self.assertEqual((tasks[0].due, tasks[2].after), (date(2027, 1, 4), ("1", "2")))

    def test_faults_are_named(self):
        for old, new, words in [
            (b"1,,Done", b"1,Sign off,Done", "cycle: .*Sign off, which waits for"),
            (b"0.5,cut off", b"0.5,Payroll", "line 4: it waits for 'Payroll'"),
            (b"Day 2,3", b"Day 2,some", "line 3: 'some' is not a number of days"),
            (b"Done", b"Dnoe", "line 2: 'Dnoe' is not a status"),
            (b"Omar,Ana", b"Omar,omar", "line 3: Omar cannot both"),
            (b"Sign off,", b"Cut off,", "line 5: cut-off is there twice"),
            (b"WD1", b"soon", "line 2"),
        ]:
            with self.assertRaisesRegex(Unreadable, words):
                read(SHEET.replace(old, new))

    def test_a_damaged_file_is_read_or_refused(self):
        chance, whole = random.Random(3), 0
        for _ in range(400):
            content = bytearray(chance.choice((SHEET, TOML, RESAVED)))
            for _ in range(chance.randint(1, 4)):
                at = chance.randrange(len(content))
                content[at : at + chance.randint(0, 9)] = chance.choices(b',;"\n[]=-9.x\xff', k=2)
            with contextlib.suppress(Unreadable):
                self.assertTrue(read(bytes(content)))
                whole += 1
        self.assertGreater(whole, 20)


class Running(BooksCase):
    def setUp(self):
        super().setUp()
        self.serve(sections={"settings": {"holidays": ["2027-01-05"]}}, checklist=SHEET)

    def statuses(self, **arguments):
        return [task["status"] for task in self.ask("close_status", **arguments)["tasks"]]

    def test_the_root_task_the_critical_path_and_the_forecast(self):
        status = self.ask("close_status")
        self.assertEqual(status["critical_path"], ["Count stock, all sites", "Sign off"])
        self.assertEqual(status["forecast_date"], "2027-01-08")  # from a Saturday, past a holiday
        self.assertIn("“Sign off” is blocked by “Count stock, all sites” (Omar)", status["summary"])
        self.assertEqual(self.statuses(period="2027-01"), ["open"] + ["blocked"] * 3)
        later = self.ask("close_status", period="2027-01")["blocked"][-1]
        self.assertEqual(later["blocked_by"], [{"task": "Cut off", "owner": "Ana"}])

    def test_finishing_reviewing_assigning_and_reopening(self):
        finish, review = {"action": "finish"}, {"task": "bank reconciliation", "action": "review"}
        self.assertIn(
            "blocked by", self.error(self.agent, "update_task", task="sign off", **finish)
        )
        self.assertIn("more than one", self.error(self.agent, "update_task", task="off", **finish))
        self.assertIn("not finished", self.error(self.cfo, "update_task", **review))
        for task in ("stock", "bank", "sign off"):
            result = self.ask("update_task", task=task, **finish)
        self.assertEqual(result["done"], 4)
        self.assertIn("Only a person", self.error(self.agent, "update_task", **review))
        self.assertIn("someone else", self.error(self.controller, "update_task", **review))
        self.call(self.cfo, "update_task", **review)
        self.assertEqual(self.statuses(), ["done", "done", "reviewed", "done"])
        self.ask("update_task", task="stock", action="reopen")
        self.ask("update_task", task="stock", action="assign", owner="Priya")
        self.serve(entries=None)
        self.assertEqual(self.statuses(), ["done", "open", "reviewed", "under_review"])
        self.assertEqual(self.ask("close_status")["tasks"][1]["owner"], "Priya")
