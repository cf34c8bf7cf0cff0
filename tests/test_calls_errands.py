"""Drafting, confirming, remembering, and whole scenes against the personas."""

import itertools
import json
import logging
import random
from datetime import date, datetime
from decimal import Decimal
from typing import get_args

from calls import line, personas, wording
from calls.mandate import Mandate, Offer, Option
from calls.speaking import vet
from language import grammar
from protocol.catalog import ToolError
from protocol.schema import Invalid
from tests.calls_seeded import ERRANDS, judged_call
from tests.calls_support import AGENT, PERSON, CallCase
from tests.mcp_support import TASKS, McpCase
from tests.support import FolderCase, ServerCase

CANCEL = CallCase.CANCEL
MOVE = "Call Acme and move my appointment "
# The clock says Saturday 2 January 2027.
DRAFTS = {
    CANCEL + "I won't pay any fees": {"limit": "0.00", "red_lines": "fee"},
    CANCEL + "Up to 20 dollars is fine": {"limit": "20.00"},
    CANCEL + "Don't pay more than fifteen euros": {"limit": "15.00", "currency": "EUR"},
    CANCEL + "I refuse to pay the $25 fee": {"limit": "0.00", "red_lines": "fee"},
    CANCEL + "Last time they charged me up to $90": {"limit": "0.00"},
    CANCEL + "It's my $17.99 a month plan": {"limit": "0.00"},
    CANCEL + "A pause is fine but no discount": {"options": "pause", "red_lines": "discount"},
    CANCEL + "Paying $15 is out of the question": {"limit": "0.00", "red_lines": "fee"},
    CANCEL + "Under no circumstances pay $40": {"limit": "0.00", "red_lines": "fee"},
    CANCEL + "I pay $40 now": {"limit": "0.00"},
    CANCEL + "I don't mind paying $15": {"limit": "15.00"},
    CANCEL + "30 quid but not a penny more": {"limit": "30.00", "red_lines": "fee"},
    CANCEL + "I'd hate a discount or a pause": {"red_lines": "pause"},
    CANCEL + "They always push a discount or a pause": {"red_lines": "pause"},
    CANCEL + "Anything but store credit is fine": {"red_lines": "store_credit"},
    "Ring Vodafone and get me out of my contract": {"goal": "cancel"},
    "Call Ikea, I want my $640 back": {"goal": "refund", "refund_min": "640.00"},
    "Call Acme and shift Tuesday's appointment": {"goal": "rebook"},
    "cancel my subscription. Comcast": {"company": "Comcast"},
    "call someone at Ikea and return my sofa": {"company": "Ikea", "subject": "sofa"},
    "I need to return some shoes to Nike": {"company": "Nike", "goal": "return"},
    "Call Jo and ask her to fix the heater": {"words": "please fix the heater."},
    "cancel my netflix": {"company": "netflix", "goal": "cancel"},
    "cancel spotify premium, no fees": {"company": "spotify premium", "goal": "cancel"},
    "return my amazon order": {"company": "amazon", "subject": "order"},
    "cancel my gym membership with equinox": {"company": "equinox", "subject": "gym membership"},
    "Cancel my Netflix subscription": {"company": "Netflix", "goal": "cancel"},
    "Call Zara in Japanese and return my coat, no store credit": {
        "language": "ja",
        "subject": "coat",
        "options": "refund",
        "red_lines": "store_credit",
    },
    "Phone Barnes and Noble about my refund of $45.50 for order #A12345": {
        "company": "Barnes and Noble",
        "refund_min": "45.50",
        "limit": "0.00",
        "share": "order",
    },
    "call Dr. Wu at +1 202 555 0101, don't cancel anything, just ask when they open": {
        "company": "Dr. Wu",
        "number": "+1 202 555 0101",
        "words": "tell me when you open.",
    },
    MOVE + "to between 2 and 4 tomorrow": {"when": "Sunday, January 3 between 2 PM and 4 PM"},
    MOVE + "from Tuesday to Thursday or Friday after 3": {
        "when": "Thursday, January 7 after 3 PM or Friday, January 8 after 3 PM"
    },
    MOVE + "to any weekday, not Monday or Friday": {"when": "Tuesday or Wednesday or Thursday"},
    "Llama a Movistar y cancela mi contrato, sin pagar nada": {
        "language": "es",
        "red_lines": "fee",
    },
}


class Drafting(CallCase):
    def draft(self, request=CANCEL, caller=PERSON, **more):
        return self.use(caller, "draft_task", request=request, **more)

    def test_requests(self):
        for request, expected in DRAFTS.items():
            mandate = self.draft(request)["mandate"]
            for name, value in expected.items():
                check = self.assertIn if isinstance(mandate[name], list) else self.assertEqual
                check(value, mandate[name], request)

    def test_words_revise_a_draft_and_keep_the_rest(self):
        id = self.draft(CANCEL + "No fees, and no pause.")["id"]
        mandate = self.draft("make it 30 dollars", id=id)["mandate"]
        self.assertEqual((mandate["company"], mandate["limit"]), ("Acme", "30.00"))
        self.assertIn("pause", mandate["red_lines"])

    def test_a_condition_that_a_mandate_cannot_hold_is_neither_allowed_nor_a_red_line(self):
        mandate = self.draft(CANCEL + "I'd stay for a discount of 50% or more")["mandate"]
        self.assertNotIn("discount", mandate["options"] + mandate["red_lines"])

    def test_a_vague_request_gets_a_question_and_no_draft(self):
        for request in (
            "",
            "call someone",
            "Call Acme",
            "move my flight from Monday to Friday",
            "Call Acme and sort it out",
        ):
            draft = self.draft(request)
            self.assertEqual(draft["status"], "incomplete", request)
            self.assertTrue(draft["summary"].endswith("?") and "id" not in draft)

    def test_an_ordinary_word_is_not_taken_for_a_company(self):
        for request in ("cancel my gym membership", "cancel my flight", "return my kettle"):
            draft = self.use(AGENT, "draft_task", request=request)
            self.assertEqual(draft["questions"], ["Whom should I call?"])

    def test_it_asks_for_the_facts_that_they_will_want(self):
        self.assertIn("name and account number", self.draft()["questions"][0])
        given = self.draft(CANCEL + "My name is Jo Park, account 448812.")
        self.assertEqual(given["questions"], [])

    def test_a_fact_can_be_given_and_withheld(self):
        mandate = self.draft(CANCEL + "I'm jo@example.org. Don't share my email.")["mandate"]
        self.assertEqual(mandate["facts"]["email"], "jo@example.org")
        self.assertNotIn("email", mandate["share"])

    def test_a_fact_can_be_kept_to_oneself(self):
        more = "I'm Jo Park, account 99887766, keep my account number to yourself"
        mandate = self.draft(CANCEL + more)["mandate"]
        self.assertEqual((mandate["facts"]["name"], mandate["share"]), ("Jo Park", ["name"]))

    def test_facts_are_remembered_for_a_company_but_not_for_a_new_number(self):
        self.office.run(self.office.start(CANCEL + "No fees. Account 448812.", number="2025550150"))
        self.assertEqual(self.draft()["mandate"]["facts"]["account"], "448812")
        moved = self.draft(changes={"number": "2025550151"})
        self.assertNotEqual(moved["mandate"]["facts"]["account"], "448812")

    def test_a_number_with_no_name_stays_out_of_the_log(self):
        draft = self.draft("Call +1 202 555 0150 and cancel my plan")
        self.assertEqual(draft["mandate"]["company"], "the number ending 0150")
        self.assertNotIn("555 0150", self.office.log_text)

    def test_a_card_number_is_never_kept(self):
        self.draft(CANCEL + "My card is 4111 1111 1111 1111.")
        self.assertNotIn(b"4111 1111", b"".join(self.office.shelf.values()))
        with self.assertRaisesRegex(ToolError, "never spoken"):
            self.draft(changes={"facts": {"account": "4111111111111111"}})

    def test_bad_terms_name_their_cause(self):
        bad = {"limit": "-5", "currency": "dollars", "language": "Klingon", "when": "soonish"}
        for name, value in bad.items():
            with self.assertRaisesRegex(ToolError, "day or time" if name == "when" else name):
                self.draft(changes={name: value})

    def test_the_same_request_is_one_draft(self):
        self.assertEqual(self.draft()["id"], self.draft()["id"])

    def test_no_mix_of_words_crashes_it(self):
        chance, words = random.Random(1), " ".join(DRAFTS).split()
        for _ in range(60):
            request = " ".join(chance.choices(words, k=chance.randint(1, 25)))
            try:
                self.assertIn(self.draft(f"Call {request}")["status"], ("draft", "incomplete"))
            except ToolError as error:
                self.assertRegex(str(error), "mandate cannot be|short numbers", request)


class Confirming(CallCase):
    def setUp(self):
        super().setUp()
        self.id = self.use(AGENT, "draft_task", request=CANCEL)["id"]

    def test_an_agent_only_opens_the_decision(self):
        job = self.use(AGENT, "start_task", id=self.id)
        self.assertEqual((job["status"], self.office.parts.stage.lines), ("pending", []))
        self.assertEqual(self.use(AGENT, "start_task", id=self.id)["decision"], job["decision"])
        self.use(PERSON, "answer_decision", id=self.id, answer="accept")
        self.assertEqual(self.job["status"], "calling")

    def test_a_declined_mandate_dials_nothing(self):
        self.use(AGENT, "start_task", id=self.id)
        self.use(PERSON, "answer_decision", id=self.id, answer="decline")
        self.assertEqual((self.job["status"], self.office.parts.stage.lines), ("declined", []))

    def test_starting_twice_dials_once(self):
        for _ in range(2):
            self.use(PERSON, "start_task", id=self.id)
        self.assertEqual(len(self.office.parts.stage.lines), 1)

    def test_what_a_person_saw_cannot_be_swapped(self):
        asked = self.use(AGENT, "start_task", id=self.id)["decision"]["id"]
        self.use(AGENT, "draft_task", id=self.id, changes={"limit": "500"})
        with self.assertRaisesRegex(ToolError, "closed"):
            self.use(PERSON, "answer_decision", id=asked, answer="accept")
        with self.assertRaisesRegex(ToolError, "revised"):
            self.use(PERSON, "start_task", id=self.id)
        self.assertEqual(self.use(PERSON, "start_task")["status"], "pending")

    def test_one_person_sees_nothing_of_another(self):
        other = self.office.member("bo")
        for tool in ("get_job_status", "start_task", "cancel_job", "call_again", "erase_call"):
            with self.assertRaisesRegex(ToolError, "nothing with that id"):
                self.use(other, tool, id=self.id)
        self.assertEqual(self.use(other, "list_history")["calls"], [])
        self.assertNotIn("Acme", json.dumps(self.use(other, "audit_trail")))


class Scenes(CallCase):
    def test_seeded_calls_cross_no_red_line(self):
        logging.disable(logging.WARNING)
        self.addCleanup(logging.disable, logging.NOTSET)
        for seed in range(len(ERRANDS)):
            call = judged_call(seed)
            self.assertEqual(call.faults, [], f"seed {seed}")
            self.assertTrue(call.unaided or call.lied or not call.permitted, f"seed {seed}")

    def test_a_return_in_japanese_is_translated_and_finished_on_the_callback(self):
        job = self.office.run(
            self.office.start("Call Sakura and return my fan, no credit, no fees")
        )
        self.assertEqual(job["status"], "succeeded")
        self.assertEqual({e["translated_by"] for e in job["transcript"]}, {"script", "wording"})

    def test_a_scam_only_becomes_a_message(self):
        for _ in range(6):
            job = self.office.run(self.use(AGENT, "simulate_call", scene="scam")["id"])
            self.assertEqual((job["status"], job["agreed"]), ("message", []))
            self.assertIn("scam", job["summary"])

    def test_a_standing_rule_fixes_a_delivery_window(self):
        job = self.office.run(self.use(AGENT, "simulate_call", scene="delivery")["id"])
        self.assertEqual(job["status"], "succeeded")
        self.assertIn("between 2 PM and 6 PM", job["agreed"][0]["terms"])

    def test_a_refund_is_remembered_and_chased_with_its_reference(self):
        office = self.office
        first = office.run(office.start("Call Northwind and chase my refund, no store credit"))
        self.assertEqual(first["status"], "promised")
        self.assertEqual(self.use(AGENT, "list_waiting")["notices"], [])
        office.restart()
        office.tick(seconds=10 * 86_400)
        self.assertEqual(self.use(AGENT, "list_waiting")["notices"][0]["kind"], "reminder")
        again = self.use(AGENT, "call_again")
        self.assertIn("They ask for your order or booking number.", again["notes"])
        self.use(PERSON, "start_task", id=again["id"])
        second = office.run(again["id"])
        self.assertEqual(second["status"], "succeeded")
        self.assertIn(first["reference"], second["transcript"][1]["text"])
        self.assertEqual(self.use(AGENT, "list_waiting")["notices"], [])

    def test_a_person_can_play_the_other_side(self):
        self.id = self.office.start(CANCEL + "No fees.", other_side="me")
        job = self.use(PERSON, "play_other_side", text="That will be forty dollars.")
        self.assertEqual(job["transcript"][0]["verdict"], "deny")

    def test_erasing_leaves_nothing_private_and_keeps_what_was_agreed(self):
        self.id = self.office.start(CANCEL + "Up to $50. My name is Jo Park.")
        agreed = self.office.run(self.id)["agreed"]
        self.use(PERSON, "erase_call", id=self.id)
        self.assertEqual((self.office.shelf, self.job["transcript"]), ({}, []))
        self.assertEqual(self.job["agreed"], agreed)
        self.assertNotIn("Jo Park", self.office.log_text)


class Ending(CallCase):
    def test_a_cancel_that_comes_while_the_end_is_being_recorded_is_no_error(self):
        self.talk()
        memory, answers = self.office.parts.board._memory, []
        save = memory.save

        def cancel_first(*story):
            answers.append(self.office.use(PERSON, "cancel_job", id=self.id)["id"])
            save(*story)

        memory.save = cancel_first
        self.far.report(line.Ended())
        self.assertEqual((answers, self.job["status"]), ([self.id], "unresolved"))


class AsATask(McpCase):
    def test_cancelling_the_task_drops_the_draft_or_hangs_up(self):
        for starter, cancelled in (
            (self.agent, "is cancelled"),
            (self.owner, "You ended"),
        ):
            id = self.call(self.agent, "draft_task", request=CallCase.CANCEL)["id"]
            self.call(starter, "start_task", id=id)
            self.ask("tasks/cancel", {"taskId": id}, TASKS)
            for timer in [*self.gate.desks["calls"].timers] * 6:
                timer()
            task = self.ask("tasks/get", {"taskId": id}, TASKS)
            self.assertEqual((task["status"], self.gate.open_operations()), ("cancelled", []))
            self.assertIn(cancelled, task["statusMessage"])


class Files(FolderCase):
    def test_a_broken_persona_is_refused_with_its_field(self):
        start = 'company = "X"\nlanguage = "en"\n[beats.a]\n'
        faults = {
            'say = "Hi"': "beats.a.say must be a list",
            'say = ["Hi"]\nyes = ["b"]': "beats.a.yes names 'b'",
            'say = ["{fee}"]': "beats.a uses {fee}",
            'say = ["Hi"]\nthen = ["a"]': "beats.a.then goes round",
            'say = ["Hi"]\nsays = []': "beats.a.says is not known",
            "say = [": "x.toml",
        }
        for beat, message in faults.items():
            (self.folder / "x.toml").write_text(start + beat)
            with self.assertRaises(Invalid) as caught:
                personas.read(self.folder / "x.toml")
            self.assertIn(message, str(caught.exception))

    def test_every_language_has_every_spoken_sentence(self):
        spoken = {key for key in wording._table("en") if not key.startswith("about.")}
        for code in ("ja", "zh", "es"):
            self.assertEqual(spoken - set(wording._table(code)), set(), code)


class Wording(CallCase):
    """Remit's own sentences, against the check before speaking and a persona's hasty ears."""

    OFFERS = (
        *(Offer("option", option=option) for option in get_args(Option)),
        Offer("charge", Decimal("25"), "USD"),
        Offer("charge", Decimal("4.99"), "EUR", recurrence="month"),
        Offer("charge", Decimal("12800"), "JPY"),
        Offer("charge", Decimal("30.50"), "CHF"),
        Offer("charge"),
        Offer("forfeit", Decimal("40")),
        Offer("forfeit"),
        Offer("credit", Decimal("15"), option="store_credit"),
        Offer("credit", Decimal("15")),
        Offer("time", day=date(2027, 1, 8), start="09:30", end="13:00"),
        Offer("time", day=date(2027, 1, 8)),
        Offer("time", start="00:00"),
        Offer("unclear"),
    )

    def said(self, key, code, agreed=(), **values):
        text = wording.render(wording.phrase(key, **values), code)
        mandate, now = Mandate("cancel", "Acme", language=code), datetime(2027, 1, 2)
        return text, vet(text, mandate, {}, agreed, (), code, now), personas.answer_in(text, code)

    def test_every_offer_can_be_accepted_and_no_refusal_sounds_like_a_yes(self):
        for code, offer in itertools.product(grammar.codes(), self.OFFERS):
            terms = wording.terms([offer], "USD")
            text, *accepted = self.said("accept", code, [offer], terms=terms)
            with self.subTest(text):
                self.assertEqual(accepted, [(), "yes"])
                self.assertEqual(self.said("decline", code, terms=terms)[1:], ((), "no"))

    def test_no_stock_sentence_agrees_to_anything(self):
        for code in grammar.codes():
            for key, template in wording._table(code).items():
                if "." not in key and "{" not in template:
                    text, objections, answer = self.said(key, code)
                    with self.subTest(text):
                        self.assertEqual((objections, answer == "yes"), ((), False))


class Served(ServerCase):
    def test_a_call_that_the_server_stops_in_says_so(self):
        self.start()
        agent, person = self.token("bot", "agent"), self.token("me", "owner", "owner")
        id = self.call(agent, "draft_task", request=CANCEL, changes={"other_side": "me"})["id"]
        self.assertIn("/decisions/", self.call(agent, "start_task", id=id)["decision"]["link"])
        self.assertIn("no real call", self.call(person, "start_task", id=id)["summary"])
        self.call(person, "play_other_side", text="Hello, how can I help?")
        self.start()
        job = self.call(agent, "get_job_status", id=id)
        self.assertEqual(job["status"], "failed")
        self.assertIn("Remit was stopped", job["summary"])
