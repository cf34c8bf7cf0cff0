"""Lines, faults and answers in any order. Whatever comes, the call keeps its promises."""

import contextlib
import random
from decimal import Decimal

from calls import line
from protocol.catalog import ToolError
from tests.calls_support import AGENT, PERSON, CallCase, Office

SEEDS = range(25)
LINES = (
    "Hello, how can I help?",
    "There is a $15 fee. Shall I go ahead?",
    "There is also a $15 fee.",
    "So that's $15, correct?",
    "It would be $5 a month.",
    "A fee applies.",
    "I'll waive the fee. Shall I go ahead?",
    "Shall I go ahead?",
    "I can offer store credit.",
    "How about Friday at 3pm?",
    "Yes.",
    "No.",
    "Pardon?",
    "Please hold.",
    "To cancel, press 2.",
    "What is the date of birth?",
    "What's the account number?",
    "It has been cancelled.",
    "It has been cancelled and we charged $15.",
    "We will call you back.",
    "Sorry, I can't do that.",
    "手数料は3000円です。",
    "Спасибо",
    " ",
)
REQUESTS = (
    "Call Acme and cancel my plan, up to $20",
    "Call Acme and move my flight to Friday, $20 at most",
    "Call Acme in Spanish and return my lamp, up to $20",
    "Call Acme and ask when they open",
)


class Disorder(CallCase):
    def test_no_order_of_events_breaks_a_promise(self):
        for seed in SEEDS:
            with self.subTest(seed=seed), self.assertNoLogs("remit"):
                self.disorderly_call(seed)

    def disorderly_call(self, seed):
        chance, self.office = random.Random(seed), Office(seed)
        facts = {"date_of_birth": "1984-03-17"}
        self.dial(chance.choice(REQUESTS), facts=facts, share=[], limit="20")
        self.far.report(line.Answered())
        for _ in range(25):
            with contextlib.suppress(ToolError):
                self.disturb(chance)
        self.far.report(line.Ended())
        job, gate = self.job, self.office.gate
        binding = [o for o in gate.operations("offer") if o.phase == "kept"]
        paid = sum(offer.commitment.amount.major for offer in binding)
        self.assertEqual(Decimal(job["spent"]), paid)
        self.assertLessEqual(paid, 20)
        self.assertNotIn("1984", " ".join(self.far.said))
        self.assertEqual(gate.open_operations("offer") + gate.open_operations("disclosure"), [])
        self.assertNotEqual(job["status"], "calling")
        self.assertTrue(job["status"] != "succeeded" or job["confirmation"])

    def disturb(self, chance):
        far, roll = self.far, chance.randrange(20)
        if roll < 12:
            far.speak(chance.choice(LINES), chance.choice([None, 0.9, 0.2]), play=roll < 8)
        elif roll < 14 and far.turns:
            far.report(line.Interrupted(far.turns.pop(0), chance.choice(["", "My"])))
        elif roll < 16:
            self.office.tick(seconds=chance.choice([1, 5, 25, 130]))
        elif roll < 18 and (asked := self.job.get("decision")):
            answer = chance.choice([{"answer": "decline"}, {"answer": "counter", "counter": "no"}])
            self.use(PERSON, "answer_decision", id=asked["id"], **answer)
        elif roll == 18:
            self.use(AGENT, "set_mode", mode=chance.choice(["relay", "agent"]))
        else:
            self.use(AGENT, "relay_message", message=chance.choice(["Yes", "Why?", "1984-03-17"]))
