"""What a call does on each of the two real lines, against the stand-ins."""

import threading
from unittest import mock

from calls import line
from calls.phone import leg as legs
from calls.phone import transcribe
from tests.phone_support import MOBILE, SHOP, PhoneCase
from tests.standin_twilio import PATIENCE_SECONDS, sign
from wire import websocket


class EitherLine:
    def test_a_turn_in_japanese(self):
        leg, call, session = self.answered(language="ja")
        session.speak("手数料は3000円です。", "ja")
        heard = self.expect(line.Heard)
        self.assertEqual((heard.text, heard.language), ("手数料は3000円です。", "ja-JP"))
        leg.say(1, "お支払いできません。", "ja")
        self.expect(line.Spoken(1))
        self.assertEqual(call.next(), ("said", "お支払いできません。"))
        call.end()
        self.expect(line.Ended("The other side hung up."))
        self.assertEqual(self.dials(), ["ended"])

    def test_the_last_words_before_a_hang_up_are_heard(self):
        _, call, session = self.greeted()
        session.speak("It is cancelled. Goodbye.")
        call.end()
        self.assertNotEqual(self.expect(line.Heard).confidence, 0)
        self.expect(line.Ended)

    def test_keys_keep_the_call_and_its_order(self):
        leg, call, _session = self.greeted()
        leg.press("2#<")
        leg.say(2, "Billing, please.", "en")
        self.expect(line.Spoken(2))  # and no second `Answered`
        self.assertEqual([call.next(), call.next()], [("keys", "2#"), ("said", "Billing, please.")])
        call.session.speak("This is billing.")
        is_doubted = self.expect(line.Heard).confidence == 0  # words are lost between two streams
        self.assertEqual((is_doubted, len(self.twilio.calls)), (self.line == "media", 1))

    def test_a_dropped_stream_comes_back_to_the_same_errand(self):
        leg, call, session = self.greeted()
        call.plays_at_once = False
        leg.say(2, "I accept the refund of twenty dollars.", "en")
        session.await_speech()
        session.socket.close()
        cut = self.expect(line.Interrupted)
        self.assertTrue(cut.played and "I accept the refund".startswith(cut.played[:9]), cut)
        again = call.next_session()
        again.speak("...and that is all. Agreed?")
        self.assertEqual(self.expect(line.Heard).confidence, 0)  # words may have been lost
        again.speak("Hello?")
        self.assertNotEqual(self.expect(line.Heard).confidence, 0)

    def test_a_stream_that_keeps_dropping_ends_with_a_goodbye(self):
        leg, call, session = self.answered()
        for _ in range(legs.RECONNECTS_MAX):
            session.socket.close()
            session = call.next_session()
        session.socket.close()
        self.expect(line.Broken)
        leg.say(1, "Sorry, <b>goodbye</b> & thanks.", "en")
        leg.hang_up()
        self.assertEqual(call.next(), ("said", "Sorry, <b>goodbye</b> & thanks."))
        self.assertEqual(call.next(), ("ended", "completed"))

    def test_talking_over_a_sentence_stops_it_and_those_behind_it(self):
        leg, call, session = self.greeted()
        call.plays_at_once = False
        leg.say(2, "Yes, please cancel it today.", "en")
        leg.say(3, "I accept.", "en")
        session.await_speech()
        session.speak("Wait, there is also a fee.")
        cut = self.expect(line.Interrupted)
        self.assertEqual((cut.turn, cut.played[0]), (2, "Y"))
        self.assertEqual(
            self.expect(line.Interrupted(3), line.Heard).text, "Wait, there is also a fee."
        )
        leg.hang_up()
        self.expect(line.Ended())
        self.assertEqual(call.next(), ("ended", "completed"))

    def test_the_disclosure_plays_to_its_end(self):
        leg, call, session = self.answered()
        call.plays_at_once = False
        leg.say(1, "I am an AI, and this call is transcribed.", "en")
        session.await_speech()
        session.speak("Hello, how can I help you?")
        self.expect(line.Heard)
        session.play()
        self.expect(line.Spoken(1))

    def test_a_yes_that_is_still_queued_does_not_follow_new_terms(self):
        leg, call, session = self.answered()
        call.plays_at_once = False
        leg.say(1, "I am an AI, and this call is transcribed.", "en")
        leg.say(2, "I accept.", "en")
        session.await_speech()
        session.speak("Plus $5.")
        self.expect(line.Interrupted(2), line.Heard)

    def test_the_hang_up_waits_for_the_goodbye(self):
        leg, call, session = self.greeted()
        call.plays_at_once = False
        leg.say(2, "Goodbye.", "en")
        leg.hang_up()
        session.await_speech()
        self.assertEqual(call.status, "in-progress")
        session.play()
        self.assertEqual([call.next(), call.next()], [("said", "Goodbye."), ("ended", "completed")])

    def test_the_hang_up_does_not_wait_for_ever(self):
        leg, call, _ = self.greeted()
        call.plays_at_once = False
        with mock.patch.object(legs, "PLAYBACK_SLACK_SECONDS", -1):
            leg.say(2, "Goodbye.", "en")
            leg.hang_up()
            self.expect(line.Spoken(2), line.Ended())
        self.assertEqual(call.next(), ("ended", "completed"))

    def test_a_transfer_follows_the_speech_and_is_gated(self):
        leg, call, _ = self.greeted()
        leg.say(2, "One moment.", "en")
        leg.transfer(MOBILE)
        self.expect(line.Spoken(2), line.Ended("The call was handed over to your phone."))
        self.assertEqual(
            [call.next(), call.next()], [("said", "One moment."), ("transfer", MOBILE)]
        )
        self.assertEqual(next(self.gate.operations("dial")).commitment.counterparty, "US •••0199")

    def test_no_transfer_reaches_a_barred_number(self):
        for number, reason in (("+19005550100", "premium"), ("+442079460000", "GB are off")):
            leg, call, _ = self.greeted()
            leg.transfer(number)
            self.assertIn(reason, self.expect(line.Ended).why)
            self.assertEqual(call.next(), ("ended", "completed"))

    def test_an_incoming_call(self):
        call = self.twilio.call_in(SHOP)
        caller, leg = self.rings.get(timeout=PATIENCE_SECONDS)
        self.assertEqual(caller, SHOP)
        self.expect(line.Answered())
        leg.say(1, "Hola. Soy una IA.", "es")
        self.assertEqual(call.next(), ("said", "Hola. Soy una IA."))
        call.next_session().speak("Buenos días.", "es")
        self.assertEqual(self.expect(line.Spoken(1), line.Heard).language, "es-US")
        leg.transfer(MOBILE)
        self.assertEqual(call.next(), ("transfer", MOBILE))

    def test_a_caller_who_hangs_up_needs_no_callback(self):
        call = self.twilio.call_in(SHOP)
        self.expect(line.Answered())
        call.next_session().speak("Sorry, wrong number.")
        answers = [ConnectionResetError, "completed"]  # the first reply is lost
        with mock.patch("calls.phone.twilio.Twilio.status", side_effect=answers):
            call.end()
            self.expect(line.Heard, line.Ended)

    def test_a_socket_opens_once_and_only_with_a_signature(self):
        leg, _call, session = self.greeted()
        for signature, status in ((sign(session.url, token="x"), 403), (sign(session.url), 404)):
            with self.assertRaisesRegex(websocket.Refused, f"HTTP {status}"):
                websocket.connect(session.url, 5, 5, {"X-Twilio-Signature": signature})
        leg.say(2, "Still here.", "en")
        self.expect(line.Spoken(2))

    def test_a_bad_frame_closes_only_its_own_connection(self):
        other, _, _ = self.greeted()
        leg, call, session = self.greeted()
        for bad in ("[" * 9999, b"x" * (websocket.MESSAGE_BYTES_MAX + 1)):
            session.socket.send(bad)
            self.assertTrue(session.closed.wait(PATIENCE_SECONDS))
            session = call.next_session()
        for each in (leg, other):
            each.say(2, "Still here.", "en")
            self.expect(line.Spoken(2))

    def test_messages_of_the_wrong_shape_are_passed_over(self):
        _, _, session = self.greeted()
        for value in (None, 7, [], {"payload": 7, "name": []}):
            for kind in ("prompt", "info", "dtmf", "media", "mark", "new"):
                fields = ("voicePrompt", "lang", "name", "value", "media", "mark")
                session.send(type=kind, event=kind, **dict.fromkeys(fields, value))
        session.speak("Hello?")
        self.assertEqual(self.expect(line.Heard).text, "Hello?")

    def test_stopping_remit_hangs_up(self):
        _, call, _ = self.greeted()
        self.opened.close()
        self.expect(line.Ended("Remit was stopped."))
        self.assertEqual(call.next(), ("ended", "completed"))


class Relay(EitherLine, PhoneCase):
    line = "relay"

    def test_an_error_from_twilio_is_not_taken_for_speech(self):
        leg, call, session = self.greeted()
        call.plays_at_once = False
        leg.say(2, "I accept.", "en")
        session.await_speech()
        session.send(type="error", description="TTS provider failed")
        self.assertIn("TTS provider failed", self.expect(line.Interrupted, line.Broken).why)

    def test_mandarin_has_two_codes(self):
        _, call, session = self.answered(language="zh")
        self.assertIn(b'ttsLanguage="cmn-CN" transcriptionLanguage="cmn-Hans-CN"', call.scripts[0])
        session.speak("您好")
        self.expect(line.Heard("您好", "zh-CN"))


class Media(EitherLine, PhoneCase):
    line = "media"

    def stream(self):
        return self.services.transcribe.streams.get(timeout=PATIENCE_SECONDS)

    def test_only_final_words_are_heard_with_their_least_confidence(self):
        _, _, session = self.answered()
        session.speak("It costs fifteen", confidence=0.31)
        self.expect(line.Heard("It costs fifteen", "en-US", 0.31))

    def test_polly_gets_plain_text_a_sentence_at_a_time(self):
        leg, _call, _ = self.answered()
        leg.say(1, "It is $2.50 <now>. Is it? はい。どうも", "en")
        self.expect(line.Spoken(1))
        asked = [(each["Text"], each["TextType"]) for each in self.services.polly.requests]
        sentences = ["It is $2.50 <now>.", "Is it?", "はい。", "どうも"]
        self.assertEqual(asked, [(sentence, "text") for sentence in sentences])

    def test_queued_audio_is_cleared_when_the_other_side_talks(self):
        leg, call, session = self.greeted()
        call.plays_at_once, stream = False, self.stream()
        leg.say(2, "A long sentence.", "en")
        session.await_speech()
        stream.write({"IsPartial": True, "Alternatives": [{"Transcript": "Hold on, no"}]})
        self.expect(line.Interrupted)
        self.assertTrue(session.cleared.wait(PATIENCE_SECONDS))

    def test_words_are_heard_though_the_call_ends_before_recognition_has_connected(self):
        closing, listener = threading.Event(), transcribe.Listener
        stream, close = listener._stream, listener.close
        with (
            mock.patch.object(listener, "_stream", lambda own: closing.wait(10) and stream(own)),
            mock.patch.object(listener, "close", lambda own: closing.set() or close(own)),
        ):
            self.test_the_last_words_before_a_hang_up_are_heard()

    def test_a_murmur_does_not_stop_a_sentence(self):
        leg, call, session = self.greeted()
        call.plays_at_once, stream = False, self.stream()
        leg.say(2, "A long sentence.", "en")
        session.await_speech()
        stream.write(stream.result("Uh-huh.", "en-US", confidence=0.9))
        self.expect(line.Heard)
        session.play()
        self.expect(line.Spoken(2))

    def test_silence_keeps_transcribe_open_and_a_closed_stream_is_reopened(self):
        with mock.patch.object(transcribe, "GAP_SECONDS_MAX", 0.005):
            _, _, session = self.answered()
            stream = self.stream()
            sizes = [stream.chunks.get(timeout=PATIENCE_SECONDS) for _ in range(3)]
        self.assertEqual(sizes[:2], [80, 80])  # although Twilio has sent no audio at all
        stream.throw("BadRequestException", "No new audio was received for 15 seconds.")
        self.stream()
        session.speak("Are you there?")
        self.expect(line.Heard("Are you there?", "en-US", 0))

    def test_without_transcribe_the_call_ends_politely(self):
        self.services.transcribe.down = True
        with mock.patch.object(transcribe, "RETRY_SECONDS", 0):
            leg, call, _ = self.answered()
            self.assertIn("ServiceUnavailableException", self.expect(line.Broken).why)
        leg.say(1, "Sorry, goodbye.", "en")
        leg.hang_up()
        self.assertEqual(call.next(), ("said", "Sorry, goodbye."))

    def test_without_polly_nothing_is_accepted_and_twilio_says_goodbye(self):
        leg, call, _ = self.greeted()
        self.services.polly.failures = 1
        leg.say(2, "One failure is tried again.", "en")
        self.expect(line.Spoken(2))
        call.next()
        self.services.polly.failures = 2
        leg.say(3, "I accept.", "en")
        self.assertIn("Polly", self.expect(line.Interrupted(3), line.Broken).why)
        leg.say(4, "Sorry, goodbye.", "en")
        leg.hang_up()
        self.assertEqual(call.next(), ("said", "Sorry, goodbye."))
        self.assertEqual(call.next(), ("ended", "completed"))
        self.expect(line.Spoken(4), line.Ended())
