"""What a release stored opens whole in every later one. Never edit or rewrite `tests/stored`."""

import shutil

from gate.cases import case_of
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
