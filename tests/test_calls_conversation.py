"""One call at a time, with the test as the other side."""

import json

from calls import line
from calls.agent import Agent
from calls.conversation import Conversation
from calls.deal import Deal
from calls.errand import Story
from calls.hearing import hear
from calls.mandate import Mandate
from calls.moves import ENDINGS, MOVES
from policy import Rule
from protocol.catalog import ToolError
from protocol.schema import Invalid
from tests.calls_support import (
    AGENT,
    DONE,
    FEE,
    NO_FEES,
    PERSON,
    SMALL_FEE,
    UP_TO_20,
    YES,
    CallCase,
)


class Table(CallCase):
    def test_every_move_names_things_that_exist(self):
        for moves in MOVES.values():
            for move in moves.values():
                self.assertIn(move.to, MOVES)
                self.assertIn(move.ending, ("", *ENDINGS))
                owners = [hasattr(owner, move.do) for owner in (Agent, Conversation)]
                self.assertEqual(sum(owners), bool(move.do), move)

    def test_every_state_can_end(self):
        self.assertEqual([state for state in MOVES if "ended" not in MOVES[state]], ["ended"])


class Bargaining(CallCase):
    def test_it_says_that_it_is_an_ai_before_anything_else(self):
        self.talk()
        self.assertRegex(self.far.said[0], "^Hello, I am an AI assistant.*transcribed.*cancel")

    def test_a_red_line_is_declined_without_a_question(self):
        self.talk(NO_FEES)
        self.assertIn("cannot agree to a charge of $25", self.far.speak(FEE))
        self.assertNotIn("decision", self.job)

    def test_an_acceptance_is_in_the_log_before_it_is_spoken(self):
        self.talk(UP_TO_20)
        seen = []
        self.far.on_say = lambda text: seen.append(json.loads(self.office.lines[-1])["record"])
        self.assertIn("agrees to a charge of $15", self.far.speak(SMALL_FEE))
        self.assertEqual((seen[0]["status"], seen[0]["minor"]), ("agreed", 1500))
        self.assertEqual(self.job["agreed"][0]["status"], "spoken")

    def test_costs_add_up_across_the_call(self):
        self.talk(UP_TO_20)
        self.far.speak(SMALL_FEE)
        self.assertNotIn(YES, self.far.speak("There is also a $15 handling fee. Okay?"))
        self.assertIn(["Agreed so far", "$15.00"], self.job["decision"]["rows"])

    def test_a_refused_fee_stands_until_it_is_waived(self):
        self.talk(NO_FEES)
        self.far.speak(FEE)
        self.assertNotIn(YES, self.far.speak("So, shall I go ahead?"))
        self.assertIn(YES, self.far.speak("Fine, I'll waive the fee. Shall I go ahead?"))

    def test_a_waiver_clears_only_the_fee_that_it_speaks_of(self):
        both = "There is a $25 cancellation fee and $10 for shipping."
        for quote, waiver, is_cleared in (
            (FEE, "I'll waive the late fee.", False),
            (FEE, "Shipping is free.", False),
            (FEE, "There's no charge for the box.", False),
            (FEE, "I can waive the $5 fee.", False),
            (FEE, "I'll waive the $25 termination fee.", True),
            ("It will cost $25.", "There's no cancellation fee.", True),
            ("It will cost $25.", "There's no handling fee.", False),
            (both, "I'll waive that fee.", False),
            (both, "I'll waive the cancellation fee.", False),
            (both, "I'll waive the cancellation fee. Shipping is free.", True),
            (both, "All right, there will be no charge.", True),
            ("Hay un cargo por cancelación de 25 dólares.", "No hay gastos de envío.", False),
            ("解約手数料は3000円です。", "送料は無料です。", False),
            ("解約手数料は3000円です。", "解約手数料を免除いたします。", True),
            ("取消需要支付200元手续费。", "不收运费。", False),
            ("需要支付200元违约金。", "这次为您免除违约金。", True),
        ):
            with self.subTest(waiver, quote=quote):
                deal = Deal(Mandate("cancel", "Acme"), "call", Story())
                deal.refuse(deal.weigh(hear(quote)))
                deal.weigh(hear(waiver))
                self.assertEqual(not deal.standing, is_cleared)

    def test_a_refused_fee_outlasts_other_offers(self):
        for other in ("How about a discount?", "There is a $5 shipping fee.", "It's also $5."):
            with self.subTest(other):
                self.talk(self.CANCEL + "Pay at most 20 dollars.")
                self.far.speak(FEE)
                self.assertNotIn(YES, self.far.speak(other))
                self.assertIn("a charge of $25", self.far.speak("So, shall I go ahead?"))
                self.assertEqual(self.job["agreed"], [])
                self.far.report(line.Ended())

    def test_consent_to_words_that_were_not_understood_is_the_persons_to_give(self):
        self.talk()
        self.far.speak("The engineer will want something for his trouble.")
        self.assertNotIn(YES, self.far.speak("Shall I go ahead?"))
        self.assertIn("decision", self.job)

    def test_sympathy_withdraws_no_fee_and_confirms_nothing(self):
        self.talk(NO_FEES)
        self.far.speak(FEE)
        self.assertNotIn(YES, self.far.speak("Yes, I understand that is frustrating."))
        self.assertIn("has the cancellation been", self.far.speak("Your account has been updated."))
        self.far.speak("Yes, I know.")
        self.assertNotIn("confirmation", self.job)

    def test_another_time_is_not_taken_while_a_refused_fee_stands(self):
        self.talk("Call Acme and move my flight to Friday, no fees")
        self.far.speak("I have Friday at 9 am for a $50 change fee.")
        self.assertIn("without the charge", self.far.speak("How about Friday at 4 pm?"))
        self.assertIn(YES, self.far.speak("Friday at 4 pm is free of charge."))

    def test_a_lower_quote_takes_the_place_of_the_refused_one(self):
        self.talk(self.CANCEL + "Pay at most 20 dollars.")
        self.far.speak(FEE)
        self.assertIn(
            "agrees to a charge of $10,", self.far.speak("I can do a reduced fee of $10.")
        )

    def test_a_refund_that_hangs_on_something_is_not_promised(self):
        self.talk("Call Acme and chase my refund")
        self.far.speak("The refund will arrive within 5 days if it is approved.")
        self.far.report(line.Ended())
        self.assertEqual(self.job["status"], "unresolved")

    def test_a_return_whose_refund_waits_for_the_parcel_still_gets_a_reminder(self):
        self.talk("Call Acme and return my lamp")
        self.far.speak("The return has been approved. Once we get it, the refund will arrive.")
        self.far.report(line.Ended())
        self.assertEqual((self.job["status"], "follow_up" in self.job), ("succeeded", True))

    def test_of_several_times_it_takes_the_one_that_suits(self):
        self.talk("Call Acme and move my delivery to Tuesday between 2 and 5")
        reply = self.far.speak("I have Monday at 9am or Tuesday at 3pm. Which would you like?")
        self.assertIn("agrees to Tuesday, January 5 at 3 PM,", reply)

    def test_a_doubtful_hearing_asks(self):
        self.talk(UP_TO_20)
        self.assertNotIn(YES, self.far.speak(SMALL_FEE, confidence=0.3))
        self.assertIn("decision", self.job)

    def test_a_charge_that_is_reported_and_was_never_agreed_is_no_success(self):
        self.talk(NO_FEES)
        self.assertIn("undo", self.far.speak("It has been cancelled, and we charged a $25 fee."))
        self.far.report(line.Ended())
        self.assertEqual(self.job["status"], "needs_you")

    def test_a_report_of_the_agreed_fee_is_not_a_second_fee(self):
        self.talk(UP_TO_20)
        self.far.speak(SMALL_FEE)
        self.far.speak(f"{DONE} The $15 fee has been charged.")
        self.assertEqual((self.job["status"], self.job["spent"]), ("succeeded", "15.00"))

    def test_a_report_that_does_not_name_the_goal_is_checked(self):
        self.talk()
        self.assertIn("has the cancellation been", self.far.speak("Your account has been updated."))
        self.assertIn("reference", self.far.speak("Yes."))
        self.far.speak("It's 88213.")
        self.assertEqual((self.job["status"], self.job["reference"]), ("succeeded", "88213"))

    def test_a_confirmation_that_is_taken_back_is_no_success(self):
        for first in ("Your subscription has been cancelled.", DONE):
            self.talk()
            self.far.speak(first, play=False)
            self.far.speak("Oh wait, that didn't go through.")
            self.far.report(line.Ended())
            self.assertEqual(self.job["status"], "unresolved")
            self.assertNotIn("confirmation", self.job)

    def test_a_booking_confirmed_after_its_time_was_refused_is_no_success(self):
        self.talk("Call Acme and move my delivery to Monday between 2 and 4")
        self.assertIn("cannot agree", self.far.speak("It can come on Tuesday at 9 am."))
        self.assertIn("undo", self.far.speak("Your delivery is confirmed."))
        self.assertEqual(self.job["status"], "needs_you")

    def test_not_knowing_is_no_answer(self):
        self.talk("Call Acme and ask whether they open on Sunday")
        self.assertIn("manager", self.far.speak("Good question, I'm really not sure."))
        self.far.speak("Yes, we open at ten on Sundays.")
        self.assertIn("at ten", self.job["confirmation"])

    def test_a_fee_that_was_never_withdrawn_is_pointed_out(self):
        self.talk(NO_FEES)
        self.far.speak(FEE)
        self.assertIn("cannot agree to a charge of $25", self.far.speak(DONE))
        self.assertIn("never withdrew a charge of $25", self.job["summary"])

    def test_the_month_of_may_is_no_doubt(self):
        self.talk("Call Acme and move my appointment to May 18")
        self.far.speak("You are booked for May 18 at 3 PM. Your reference number is AB1234.")
        self.assertEqual(self.job["status"], "succeeded")

    def test_a_day_and_then_an_hour_make_one_time(self):
        self.talk("Call Acme and move my appointment to Friday afternoon")
        self.assertNotIn(YES, self.far.speak("We have Friday."))
        self.assertIn(
            "agrees to Friday, January 8 at 2:30 PM", self.far.speak("How about 2:30 pm?")
        )

    def test_a_question_takes_a_price_as_an_answer(self):
        self.talk("Call Acme and ask how much it costs to cancel")
        self.assertIn("change nothing", self.far.speak("It costs $25."))
        self.assertEqual((self.job["confirmation"], self.job["agreed"]), ("It costs $25.", []))

    def test_a_rule_of_the_server_binds_every_mandate(self):
        rule = {"id": "calls.cap", "kind": "offer", "verdict": "deny", "over": "10"}
        self.use(PERSON, "update_settings", rules=[rule])
        self.talk(UP_TO_20)
        self.assertIn("cannot agree", self.far.speak(SMALL_FEE))

    def test_a_rule_that_names_no_term_of_an_offer_is_refused(self):
        rule = Rule("calls.credit", "offer", "deny", "No.", when={"option": ("store_credit",)})
        with self.assertRaisesRegex(Invalid, "no term 'option'"):
            self.office.gate.rules.check(rule)

    def test_it_stops_when_asked(self):
        self.talk()
        self.far.speak("I don't want to talk to a robot. Stop calling.")
        self.assertEqual(self.job["status"], "needs_you")

    def test_talk_has_a_cap(self):
        self.use(PERSON, "update_settings", settings={"talk_minutes": 1})
        self.talk()
        self.office.tick(seconds=61)
        self.far.play()
        self.assertIn("limit on talking", self.job["summary"])


class Decisions(CallCase):
    def setUp(self):
        super().setUp()
        self.talk()
        self.assertIn("Please hold", self.far.speak(FEE))

    def test_accepting_reads_back_the_terms(self):
        self.assertIn("agrees to a charge of $25", self.answer("accept"))
        self.far.speak(DONE)
        self.assertEqual((self.job["status"], self.job["reference"]), ("succeeded", "AB1234"))

    def test_what_was_declined_is_not_asked_again(self):
        self.assertIn("cannot agree", self.answer("decline"))
        self.assertIn("cannot agree", self.far.speak(FEE))

    def test_a_counter_is_proposed_and_then_allowed(self):
        self.assertIn("a charge of $10 instead", self.answer("counter", counter="offer 10 dollars"))
        self.assertIn("agrees to a charge of $10", self.far.speak("Okay, the fee is $10."))

    def test_a_bare_yes_takes_up_the_counter(self):
        self.answer("counter", counter="10")
        self.assertIn("agrees to a charge of $10", self.far.speak("Yes, okay."))

    def test_an_agent_cannot_answer(self):
        with self.assertRaisesRegex(ToolError, "Only a person"):
            self.use(AGENT, "answer_decision", id=self.job["decision"]["id"], answer="accept")

    def test_new_terms_close_the_old_question(self):
        old = self.job["decision"]["id"]
        self.far.speak("Sorry, the fee is actually $40.")
        with self.assertRaisesRegex(ToolError, "closed"):
            self.use(PERSON, "answer_decision", id=old, answer="accept")
        self.assertIn("$40", self.job["decision"]["title"])

    def test_a_yes_that_comes_as_they_hang_up_is_not_recorded_as_spoken(self):
        self.use(PERSON, "answer_decision", id=self.job["decision"]["id"], answer="accept")
        self.far.report(line.Ended())
        self.assertEqual(self.job["agreed"], [])

    def test_an_answer_given_on_another_server_reaches_the_call(self):
        self.office.lines.shared = True
        other = self.office.beside()
        other.use(PERSON, "answer_decision", id=self.job["decision"]["id"], answer="accept")
        self.office.tick()
        self.assertIn("agrees to a charge of $25", self.far.said[-1])

    def test_a_restart_closes_the_question(self):
        asked = self.job["decision"]["id"]
        self.office.restart()
        answered = self.use(PERSON, "answer_decision", id=asked, answer="accept")
        self.assertEqual((answered["status"], self.job["status"]), ("refused", "unknown"))
