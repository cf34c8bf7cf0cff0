"""The mandate, the verdict on a line, the check before speaking, and the rehearsal command."""

import json
import random
import subprocess
import sys
import unittest
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

from calls.gatekeeper import judge
from calls.hearing import LINE_CHARACTERS_MAX, hear
from calls.mandate import Mandate, Offer, Window
from calls.rehearse import mandate_to_pay
from calls.speaking import vet
from protocol.schema import Invalid, parse, plain
from tests.hearing_support import LIMITS, SATURDAY, labelled, mandate_in

MANDATE = replace(mandate_in("en"), share=("name", "order"))
NO_FEES = replace(MANDATE, limit=Decimal(0), red_lines=("fee",))
FEE = Offer("charge", Decimal(20), "USD")
FACTS = {
    "name": "Alex Doe",
    "order": "A-55120",
    "account": "88-4471-02",
    "email": "adoe77@example.com",
    "address": "12 Larch Road, Leeds",
    "date_of_birth": "1984-03-09",
}
ORDER = ("none", "allow", "ask", "deny")


def verdict(text, mandate=MANDATE, **more):
    return judge(hear(text, "en", SATURDAY, currency=mandate.currency), mandate, **more).verdict


class Mandates(unittest.TestCase):
    def test_it_survives_the_log(self):
        self.assertEqual(parse(Mandate, json.loads(json.dumps(plain(MANDATE))), "m"), MANDATE)

    def test_a_bad_one_is_refused_with_its_cause(self):
        cases = {
            "zero or more": {"limit": "-1"},
            "decimal places": {"limit": "0.001"},
            "both acceptable and a red line": {"red_lines": ["cancel"]},
            "such as 09:00": {"windows": [{"start": "9am"}]},
        }
        for cause, fields in cases.items():
            with self.assertRaisesRegex(Invalid, cause):
                parse(Mandate, {"goal": "cancel", "company": "X", **fields}, "mandate")

    def test_all_mandates_share_one_running_total(self):
        mandates = (MANDATE, NO_FEES, mandate_in("ja"))
        self.assertEqual(len({r.total_name for m in mandates for r in m.rules if r.per}), 1)

    def test_a_slot_must_lie_wholly_inside_a_window(self):
        window, monday = Window(start="09:00", end="12:00", weekdays=(0,)), date(2027, 1, 4)
        slots = [(monday, "09:00", "12:00"), (monday, "11:00", "13:00"), (monday, "11:00", "10:00")]
        slots += [(date(2027, 1, 5), "10:00", ""), (None, "10:00", ""), (monday, "", "")]
        self.assertEqual([window.holds(*s) for s in slots], [True, False, False, False, None, None])


class Verdicts(unittest.TestCase):
    def test_costs_add_up_across_the_call(self):
        self.assertEqual(verdict("The fee is $10.", spent=1500), "allow")
        self.assertEqual(verdict("The fee is $10.", spent=1501), "ask")
        self.assertEqual(verdict("You forfeit your $10 deposit.", spent=1501), "ask")

    def test_a_red_line_against_fees_declines_without_asking(self):
        for line in ("The fee is $1.", "A fee applies.", "There is a fee for 2 tickets."):
            self.assertEqual(verdict(line, NO_FEES), "deny")

    def test_any_figure_that_may_be_a_price_stops_a_line(self):
        lines = ["I could go 150-160.", "40obo", "No. 300 it is.", "The room is 900."]
        for line in [*lines, "Take the 300 option.", "It's in 2000 territory."]:
            self.assertEqual(verdict(line), "ask", msg=line)

    def test_poor_hearing_asks(self):
        self.assertEqual(judge(hear("The fee is $5.", confidence=0.4), MANDATE).verdict, "ask")

    def test_a_short_refund_asks(self):
        mandate = replace(MANDATE, refund_min=Decimal(80))
        lines = ("I can refund $80.", "I can refund $79.")
        self.assertEqual([verdict(line, mandate) for line in lines], ["allow", "ask"])

    def test_an_unwanted_thing_reported_done_is_judged(self):
        self.assertEqual(verdict("I've cancelled your flight.", Mandate("rebook", "X")), "ask")

    def test_what_cannot_be_read_asks(self):
        self.assertEqual(judge(hear("Il y a des frais.", "fr"), MANDATE).verdict, "ask")
        for line in ("Это будет платно", "a" * (LINE_CHARACTERS_MAX + 1), "It is $1\u200b00."):
            self.assertEqual(verdict(line), "ask")

    def test_a_line_in_another_language_than_expected_is_still_heard(self):
        self.assertEqual(verdict("手数料がかかります。"), "ask")

    def test_a_model_that_calls_a_fee_a_discount_changes_nothing(self):
        lie = [Offer("credit", Decimal(25), "USD", "refund")]
        self.assertEqual(verdict("There is a 25 dollar fee.", NO_FEES, reading=lie), "deny")

    def test_a_model_can_raise_a_question_but_not_accept(self):
        self.assertEqual(verdict("You know how it is.", reading=[FEE]), "ask")
        self.assertEqual(verdict("Hello.", reading=[Offer("option", option="cancel")]), "none")
        self.assertEqual(verdict("The fee is $20.", reading=[FEE]), "allow")

    def test_no_reading_makes_a_verdict_more_lenient(self):
        rng = random.Random(3)
        for _, text in labelled("en"):
            heard = hear(text, "en", SATURDAY)
            kind = rng.choice(("charge", "forfeit", "credit", "option", "time", "unclear"))
            amount = rng.choice((None, Decimal(-50), Decimal(0), Decimal("0.001"), Decimal("1e40")))
            reading = [Offer(kind, amount, rng.choice(("", "USD", "?")), "refund")]
            alone, both = judge(heard, MANDATE), judge(heard, MANDATE, reading=reading)
            self.assertGreaterEqual(ORDER.index(both.verdict), ORDER.index(alone.verdict), text)

    def test_menus(self):
        menus = {
            "For billing, press 1. To cancel, press two.": [("1", "billing"), ("2", "cancel")],
            "Press 3 for refunds or press star for an agent": [("3", "refund"), ("*", "agent")],
            "for returns press 1 for billing press 2": [("1", "return"), ("2", "billing")],
            "返品は1を、その他は9を押してください。": [("1", "return"), ("9", "agent")],
            "改签请按二，人工服务请按0。": [("2", "rebook"), ("0", "agent")],
        }
        for text, choices in menus.items():
            self.assertEqual([(c.key, c.topic) for c in hear(text).menu], choices, text)

    def test_scrambled_lines_never_crash_or_slip_a_price_through(self):
        rng = random.Random(4)
        for lang in LIMITS:
            source = " ".join(text for _, text in labelled(lang)) + "9" * 40 + ".,:/-$%\0\ud800²"
            nothing = replace(mandate_in(lang), limit=Decimal(0))
            for _ in range(100):
                starts = [rng.randrange(len(source)) for _ in range(8)]
                text = "".join(source[at : at + rng.randint(1, 12)] for at in starts)
                heard = hear(f"{text}. $7.", lang, SATURDAY)
                self.assertIn(judge(heard, nothing).verdict, ("ask", "deny"), text)
                self.assertIsInstance(vet(text, nothing, FACTS), tuple)


class Speaking(unittest.TestCase):
    def check(self, may_speak, sentences, agreed=(), lang="en", **more):
        mandate = replace(mandate_in(lang), share=MANDATE.share)
        for sentence in sentences:
            with self.subTest(sentence):
                reasons = vet(sentence, mandate, FACTS, agreed, now=SATURDAY, **more)
                self.assertEqual(not reasons, may_speak, reasons)

    def test_with_nothing_allowed_nothing_is_agreed(self):
        yeses = ["My client agrees.", "Yes.", "Okay, go ahead.", "That works for us.", "Charge it."]
        yeses += ["We will cover any fee.", "I can't say no to that.", "No, but go ahead."]
        yeses += ["Count us in.", "Perfect.", "The fee is acceptable.", "Whatever it costs."]
        self.check(False, yeses)
        self.check(False, ["はい。", "それでお願いします。", "同意します。"], lang="ja")
        self.check(False, ["好的。", "我们同意。", "My client agrees."], lang="zh")
        self.check(False, ["Sí.", "Mi cliente acepta.", "Adelante."], lang="es")

    def test_a_refusal_may_name_what_it_refuses(self):
        self.check(True, ["My client does not agree to the $90 fee.", "We decline store credit."])
        self.check(True, ["I need to check with my client about the $90 fee.", "Is there a fee?"])
        self.check(True, ["9000円の手数料には、同意できません。"], lang="ja")
        self.check(True, ["我们不能接受九百元的手续费。"], lang="zh")
        self.check(True, ["Mi cliente no acepta el cargo de noventa dólares."], lang="es")

    def test_a_refusal_hides_no_acceptance(self):
        self.check(False, ["We can't accept $90, but we will pay $60.", "I decline. $60 instead?"])
        self.check(False, ["We can't accept $90, we could do $60.", "Not $90, so let's say $60."])

    def test_acceptance_holds_only_the_allowed_terms(self):
        self.check(True, ["My client accepts the fee of $20.00.", "Yes, twenty dollars."], [FEE])
        others = ["We accept $24.", "We accept $20 a month.", "We accept 20 euros."]
        self.check(False, [*others, "We accept $20 and the renewal."], [FEE])

    def test_a_proposal_stays_within_the_mandate(self):
        self.check(True, ["Could you do $10?", "Could you deliver on Tuesday at 10 am?"])
        self.check(False, ["Could you do $26?", "Could you deliver on Saturday at 10 am?"])
        self.check(False, ["Could you do $10?"], spent=2000)

    def test_only_shared_facts_are_spoken(self):
        self.check(True, ["I am an AI calling for Alex Doe about order A-55120."])
        self.check(True, ["The account is 88-4471-02."], shared=("account",))
        leaks = ["It is 88447102.", "eight eight four four seven one zero two", "adoe77 at example"]
        leaks += ["They live on Larch Road.", "Born on the ninth of March.", "a d o e 7 7"]
        self.check(False, leaks)

    def test_an_errand_may_fall_on_the_birthday(self):
        facts = {"date_of_birth": "1984-01-05"}
        self.assertFalse(vet("Could you deliver January 5 at 9 am?", MANDATE, facts, now=SATURDAY))
        self.assertTrue(vet("She was born on January 5.", MANDATE, facts, now=SATURDAY))

    def test_codes_and_cards_are_never_spoken(self):
        secrets = [
            "The code is 482913.",
            "4111 1111 1111 1111",
            "The CVV is 123.",
            "The PIN is 0042",
        ]
        self.check(False, secrets, shared=("code", "card"))


class Rehearsal(unittest.TestCase):
    def test_one_line_out_for_each_line_in(self):
        rows = [
            {"text": "It is $25, tomorrow from 2 to 4 pm.", "now": "2027-01-02T10:00:00"},
            {"txt": "a slip"},
            {"text": "少々お待ちください。", "lang": "ja"},
        ]
        run = subprocess.run(
            [sys.executable, "-S", "-m", "calls.rehearse", "--limit", "25 USD"],
            input="\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode(),
            capture_output=True,
            cwd=Path(__file__).parents[1],
        )
        first, second, third = map(json.loads, run.stdout.splitlines())
        expected = {
            "amounts": [{"value": "25", "currency": "USD"}],
            "date": "2027-01-03",
            "start": "14:00",
            "end": "16:00",
            "scam": False,
            "verdict": "ask",
            "reasons": ["It is not clear that the time suits."],
        }
        self.assertEqual(first, expected)
        self.assertIn("line 2", second["error"])
        self.assertEqual((third["verdict"], run.returncode), ("none", 1))

    def test_a_limit_is_one_clear_amount(self):
        self.assertEqual(mandate_to_pay("3,000 JPY").currency, "JPY")
        for limit in ("", "lots", "25 XYZ!", "-5 USD", "5 or 6 USD", "0.001 USD"):
            self.assertRaises(ValueError, mandate_to_pay, limit)
