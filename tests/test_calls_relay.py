"""A person's own words and details on a call."""

from calls import line
from calls.events import Tick
from protocol.catalog import ToolError
from tests.calls_support import (
    AGENT,
    FEE,
    NO_FEES,
    PERSON,
    SMALL_FEE,
    UP_TO_20,
    YES,
    CallCase,
    Office,
    ScriptedModel,
)


class Identity(CallCase):
    def setUp(self):
        super().setUp()
        facts = {"account": "AC-99881", "date_of_birth": "1984-03-17"}
        self.talk(facts=facts, share=["account"])

    def test_a_shared_fact_is_given_but_kept_from_the_log_and_the_agent(self):
        self.assertIn("AC-99881", self.far.speak("What's the account number?"))
        self.assertNotIn("AC-99881", self.office.log_text)
        self.assertNotIn("AC-99881", str(self.use(AGENT, "get_job_status")))

    def test_another_fact_waits_for_the_person(self):
        self.assertNotIn("1984", self.far.speak("What is the date of birth?"))
        self.assertIn("1984-03-17", self.answer("accept"))

    def test_a_refused_fact_stays_refused(self):
        self.far.speak("What is the date of birth?")
        self.assertIn("cannot give", self.answer("decline"))
        self.far.speak("I really need the date of birth, please?")
        self.assertEqual(self.job["status"], "needs_you")

    def test_a_fact_that_is_not_on_file_can_be_typed(self):
        self.far.speak("What is the email address?")
        self.use(PERSON, "relay_message", message="It is jo@example.org")
        self.assertIn("jo@example.org", self.far.said[-1])
        self.assertNotIn("jo@example.org", self.office.log_text)

    def test_a_request_for_a_card_number_needs_the_person(self):
        self.far.speak("Can I have the card number?")
        self.assertEqual(self.job["status"], "needs_you")

    def test_with_a_phone_of_their_own_the_person_can_take_that_call(self):
        self.office.parts.board.calls[self.id].conversation.agent.can_transfer = True
        self.far.speak("Can I have the card number?")
        self.assertIn("putting you through", self.answer("accept"))


class CostsThatWereNotAnswered(CallCase):
    GO_AHEAD = "So you want to cancel. Shall I go ahead?"

    def test_one_that_is_named_again_while_the_person_is_asked_still_stands(self):
        self.talk()
        self.far.speak("There's a small admin fee for that, all right?")
        self.far.speak("The usual cancellation charges will apply. Is that okay?")
        self.use(PERSON, "relay_message", message="No, thanks")
        self.far.play()
        self.assertNotIn(YES, self.far.speak(self.GO_AHEAD))

    def test_one_that_is_named_in_relay_mode_stands_when_the_agent_takes_over(self):
        self.talk(NO_FEES)
        self.use(PERSON, "set_mode", mode="relay")
        self.far.speak(FEE)
        self.use(PERSON, "set_mode", mode="agent")
        self.assertNotIn(YES, self.far.speak(self.GO_AHEAD))


class Relay(CallCase):
    def setUp(self):
        super().setUp()
        self.talk(facts={"address": "12 Quince Row"}, share=[])
        self.use(AGENT, "set_mode", mode="relay")
        self.assertEqual(self.far.speak(FEE), "")

    def relay(self, caller, message):
        return self.use(caller, "relay_message", message=message)["status"]

    def test_an_agent_cannot_relay_its_way_round_the_mandate(self):
        for message in (
            "Yes, go ahead.",
            "I'll pay the $25.",
            "I live at 12 Quince Row.",
            "Make it so",
            "Sí lo quiere",
        ):
            self.assertEqual(self.relay(AGENT, message), "refused", message)
        self.assertEqual(self.relay(AGENT, "Why is that?"), "relayed")
        self.assertTrue(self.far.said[-1].endswith("? That is not an agreement to anything."))

    def test_with_no_offer_open_nothing_is_added(self):
        self.talk("Call Other and cancel my subscription")
        self.use(AGENT, "relay_message", id=self.id, message="The app keeps crashing.")
        self.assertEqual(self.far.said[-1], "My client says: The app keeps crashing.")

    def test_the_person_may_agree_and_it_counts(self):
        self.relay(PERSON, "Yes, that's fine.")
        self.assertEqual(self.far.said[-1], "My client says: Yes, that's fine.")
        self.assertEqual(self.job["spent"], "25.00")
        self.assertEqual(self.job["agreed"][0]["terms"], "a charge of $25")

    def test_nobody_relays_a_card_number(self):
        self.assertEqual(self.relay(PERSON, "It's 4111 1111 1111 1111"), "refused")

    def test_offline_nothing_is_invented_in_another_language(self):
        self.talk("Call Other in Japanese and cancel my subscription")
        result = self.use(PERSON, "relay_message", id=self.id, message="Why is there a fee?")
        self.assertIn("without a model", result["summary"])

    def test_a_model_may_translate_but_not_add(self):
        translations = ["¿Por qué?", "Sí, acepto. ¿Por qué?", "¿Por qué 50 dólares?"]
        answers = iter([{}, {}, *({"text": text} for text in translations)])
        self.office = Office(model=ScriptedModel(lambda *_: next(answers)))
        self.talk("Call Other in Spanish and cancel my subscription")
        statuses = [self.relay(PERSON, "Why is that?") for _ in translations]
        self.assertEqual(statuses, ["relayed", "refused", "refused"])
        self.assertEqual(self.job["transcript"][-1]["translated_by"], "model")

    def test_a_language_that_cannot_be_checked_is_only_relayed(self):
        self.talk("Call Other in French and cancel my subscription")
        self.assertEqual(self.far.speak("Il y a des frais de 25 euros."), "")
        self.assertEqual(self.relay(AGENT, "Oui."), "refused")
        with self.assertRaisesRegex(ToolError, "only relay"):
            self.use(PERSON, "set_mode", mode="agent")


class APersonsYes(CallCase):
    def relay(self, message="I agree to that."):
        return self.use(PERSON, "relay_message", message=message)

    def queue_events(self):
        """As when a model is reading: events wait, until the result is called."""
        board = self.office.parts.board
        call = board.calls[self.id]
        call.idle.clear()
        return lambda: board._drain(call)

    def test_it_is_recorded_after_an_acceptance_that_never_played(self):
        self.talk(UP_TO_20)
        self.far.speak(SMALL_FEE, play=False)
        self.far.report(line.Interrupted(self.far.turns.pop()))
        self.relay()
        self.assertEqual(self.job["spent"], "15.00")

    def test_it_is_recorded_with_the_fee_that_still_stands(self):
        self.talk(NO_FEES)
        self.far.speak(FEE)
        self.far.speak("May I ask why?")
        self.use(PERSON, "set_mode", mode="relay")
        self.far.speak("Shall I go ahead?")
        self.relay()
        self.assertEqual(self.job["spent"], "25.00")

    def test_it_answers_no_line_that_came_after_it_was_written(self):
        for is_relayed_first in (True, False):
            self.talk()
            self.use(PERSON, "set_mode", mode="relay")
            drain, steps = self.queue_events(), [lambda: self.far.speak(FEE), self.relay]
            for step in steps[:: -1 if is_relayed_first else 1]:
                step()
            drain()
            self.assertEqual(self.job["agreed"], [])
            self.assertNotIn("I agree", " ".join(self.far.said))
            self.far.report(line.Ended())

    def test_an_accepted_decision_waits_for_a_line_that_is_queued(self):
        self.talk()
        self.far.speak(FEE)
        self.use(PERSON, "answer_decision", id=self.job["decision"]["id"], answer="accept")
        drain = self.queue_events()
        self.office.parts.board.calls[self.id]._events.append(Tick())
        self.far.speak("Sorry, the fee is actually $40.")
        drain()
        self.assertNotIn(YES, " ".join(self.far.said))
