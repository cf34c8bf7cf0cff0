"""Calls that meet faults: those reported of other systems, a full disk and a restart."""

import logging
import threading
from unittest import mock

from calls import line
from models.chat import ModelError
from protocol.catalog import ToolError
from storage import Unwritable
from tests.calls_support import (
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


class ReportedElsewhere(CallCase):
    """Faults that builders of other phone agents have reported."""

    def test_a_menu_gets_real_keys_and_three_repeats_end_the_call(self):
        self.dial()
        self.far.report(line.Answered())
        for _ in range(3):
            self.far.speak("For billing, press 1. To cancel, press 2.")
        self.assertEqual((self.far.keys[0], self.far.said), ("2", []))
        self.assertIn("same menu played three times", self.job["summary"])

    def test_no_key_is_pressed_that_agrees_to_a_fee(self):
        self.talk(NO_FEES)
        self.far.speak("To cancel for a $25 fee, press 1. To speak to an agent, press 3.")
        self.assertEqual(self.far.keys, ["3"])

    def test_a_model_that_calls_a_fee_a_discount_changes_nothing(self):
        discount = {"type": "credit", "option": "discount", "amount": "25"}
        model = ScriptedModel(lambda system, text: {"offers": [discount], "translation": ""})
        self.office = Office(model=model)
        self.talk(self.CANCEL + "No fees. A discount is fine.")
        self.assertIn("cannot agree", self.far.speak("That is a 25 dollar fee."))
        self.assertEqual(self.job["agreed"], [])

    def test_nothing_is_a_success_without_their_words(self):
        endings = {
            "failed": [line.Failed("It was busy.")],
            "voicemail": [line.Answered(), line.Heard("Please leave a message after the tone.")],
            "unresolved": [line.Answered(), line.Heard("Hello, how can I help?"), line.Ended()],
        }
        for status, events in endings.items():
            self.dial()
            for event in events:
                self.far.report(event)
            self.far.play()
            self.assertEqual(self.job["status"], status)

    def test_a_model_cannot_agree_for_a_person_who_never_answers(self):
        self.office = Office(model=ScriptedModel(lambda *_: {"text": "My client agrees."}))
        self.talk()
        self.far.speak(FEE)
        self.office.tick(seconds=121)
        self.far.play()
        self.assertNotIn("agrees", " ".join(self.far.said))
        self.assertIn("leave everything as it is", self.far.said[-1])
        self.assertEqual(self.job["transcript"][0]["delivery"], "blocked")
        self.assertEqual((self.job["status"], self.job["agreed"]), ("unresolved", []))

    def test_on_hold_it_is_silent_and_then_introduces_itself_again(self):
        self.talk()
        self.far.speak("Please hold.")
        for noise in ("Oh baby, yes, all night long", "Your call is important to us. Please hold."):
            self.assertEqual(self.far.speak(noise), "")
            self.office.tick(seconds=1_200)
        self.assertIn("I am an AI", self.far.speak("Hi, this is Dana. How can I help?"))

    def test_a_bare_introduction_ends_a_transfer(self):
        self.talk()
        self.far.speak("I'll transfer you to retention.")
        self.assertRegex(self.far.speak("Retention, this is Kim."), "I am an AI.*cancel")

    def test_a_long_hold_does_not_fill_the_transcript(self):
        self.talk()
        self.far.speak("Please hold.")
        for verse in range(30):
            self.far.speak("la " * verse + "oh oh")
        self.assertLess(len(self.job["transcript"]), 15)

    def test_a_dial_that_raises_is_a_failure_with_its_reason(self):
        def refuse(dial, report):
            raise ToolError("There is no line.")

        self.office.parts.stage.dial = refuse
        self.id = self.office.start(self.CANCEL)
        self.assertEqual(self.job["status"], "failed")
        self.assertIn("There is no line.", self.job["summary"])

    def test_hold_has_its_own_cap(self):
        self.talk()
        self.far.speak("Please hold.")
        self.office.tick(seconds=89 * 60)
        self.assertFalse(self.far.hung_up)
        self.office.tick(seconds=2 * 60)
        self.assertTrue(self.far.hung_up)

    def test_an_interrupted_acceptance_may_bind_and_is_clarified(self):
        self.talk(UP_TO_20)
        self.far.speak(SMALL_FEE, play=False)
        self.far.report(line.Interrupted(self.far.turns.pop(), "My client agrees"))
        self.assertEqual(self.job["agreed"][0]["status"], "partly_spoken")
        self.office.tick(seconds=4)
        self.assertIn("to be clear: my client agrees to a charge of $15", self.far.said[-1])

    def test_an_acceptance_that_never_played_binds_nobody(self):
        self.talk(UP_TO_20)
        self.far.speak(SMALL_FEE, play=False)
        self.far.report(line.Interrupted(self.far.turns.pop()))
        self.assertIn("agrees to a charge of $18", self.far.speak("Sorry, the fee is $18."))
        self.assertEqual((self.job["spent"], len(self.job["agreed"])), ("18.00", 1))

    def test_a_screener_and_voicemail_get_only_the_disclosure_and_a_number(self):
        self.dial(facts={"name": "Jo Park"})
        self.far.report(line.Answered())
        self.far.speak("The person you're calling is using a screening service. Say your name.")
        self.far.speak("Please leave a message after the tone.")
        told = "This is an AI assistant calling for a customer. Please call back on +12025550100."
        self.assertEqual(self.far.said, [told, told])

    def test_a_model_that_is_down_is_left_alone_for_a_while(self):
        def fail(system, text):
            raise ModelError("timed out")

        model = ScriptedModel(fail)
        self.office = Office(model=model)
        with self.assertLogs("remit", logging.WARNING):
            self.talk(UP_TO_20)
        self.assertIn(YES, self.far.speak(SMALL_FEE))
        self.assertEqual(len(model.prompts), 1)


class Failures(CallCase):
    def setUp(self):
        super().setUp()
        self.talk(UP_TO_20)

    def test_a_call_whose_story_cannot_be_stored_ends_unknown_and_holds_nothing_open(self):
        full = mock.patch.object(self.office.shelf, "write", side_effect=OSError(28, "full"))
        with full, self.assertLogs("remit") as logs:
            self.far.speak(SMALL_FEE, play=False)
        self.assertNotIn("Traceback", logs.output[0])
        self.assertEqual((self.far.hung_up, self.job["status"]), (True, "unknown"))
        self.assertEqual(self.office.gate.open_operations(), [])

    def test_a_failure_that_the_log_could_not_take_is_recorded_once_it_can(self):
        stopped = mock.patch.object(self.office.lines, "append", side_effect=Unwritable("full"))
        with stopped, self.assertLogs("remit"):
            self.far.speak(SMALL_FEE)
        self.office.tick()
        self.assertEqual((self.job["status"], self.job["agreed"]), ("unknown", []))

    def test_a_call_that_a_crash_kept_from_starting_can_be_started_again(self):
        with mock.patch.object(self.office.gate.log, "afterwards"):
            self.dial(NO_FEES)
        self.assertEqual(self.use(PERSON, "start_task", id=self.id)["status"], "calling")

    def test_stopping_waits_for_a_step_that_another_thread_is_making(self):
        board, stepping = self.office.parts.board, threading.Event()
        call = board.calls[self.id]
        stopping, wait = threading.Event(), call.idle.wait
        call.idle.wait = lambda seconds: stopping.set() or wait(seconds)
        self.far.on_say = lambda text: stepping.set() or stopping.wait(10)
        threading.Thread(target=self.far.report, args=(line.Heard(FEE),)).start()
        stepping.wait(10)
        board.close()
        self.assertEqual((board.calls, self.job["status"]), ({}, "failed"))


class Restart(CallCase):
    def test_an_acceptance_in_flight_is_reported_as_possibly_binding(self):
        self.talk(UP_TO_20)
        self.far.speak(SMALL_FEE, play=False)
        self.office.restart()
        job = self.job
        self.assertEqual((job["status"], job["agreed"][0]["status"]), ("unknown", "unknown"))
        self.assertIn("$15", job["summary"])
        self.assertIn(SMALL_FEE, [entry["text"] for entry in job["transcript"]])
