"""Dialling as a gated write, and the webhooks that follow it."""

import random
import threading
import unittest
from unittest import mock
from urllib.parse import urlencode

from calls import line, phone
from calls.phone import dialling, exchange, numbers
from calls.phone import leg as legs
from calls.phone.twilio import signature
from gate import settings_file
from gate.callers import SERVER
from gate.desk import Config
from protocol.catalog import ToolError
from protocol.schema import Invalid
from tests.phone_support import MIA, MOBILE, SHOP, PhoneCase
from tests.standin_twilio import KEYS, NUMBER, PATIENCE_SECONDS, TOKEN, refusal, sign
from tests.toy_desk import person
from wire.fetch import fetch
from wire.messages import HttpError, Request, Response

# A reply that promises a body and stops.
DROPPED = Response(201, headers=(("Content-Length", "99"),), upgrade=lambda *connection: None)


class Dialling(PhoneCase):
    def creations(self):
        return sum(
            request[0] == "POST" and "Calls.json" in request[1] for request in self.twilio.requests
        )

    def lost(self, fault=DROPPED):
        self.twilio.fault = fault
        leg = self.dial()
        self.expect(line.Unknown)
        return leg

    def test_a_lost_reply_is_unknown_until_a_callback_claims_it(self):
        for count, fault in enumerate((DROPPED, Response(503), Response(201, b"<html>")), 1):
            self.lost(fault)
            self.assertEqual(self.dials()[-1], "unknown")
            call = self.twilio.next_call()
            call.answer()
            self.expect(line.Answered())
            self.assertEqual((self.dials()[-1], self.creations()), ("placed", count))

    def test_the_number_is_not_dialled_again_while_its_fate_is_unknown(self):
        self.lost()
        self.dial()
        self.assertIn("may be ringing", self.expect(line.Failed).why)
        self.assertEqual(self.creations(), 1)

    def test_twilios_list_settles_a_lost_reply(self):
        self.answered()  # an earlier call to the same number is no evidence
        self.twilio.creates = False
        self.lost()
        self.phone.reconcile()
        self.assertEqual(self.dials(), ["placed", "unknown"])
        self.clock.now += dialling.LISTING_DELAY_SECONDS_MAX + 1
        self.phone.reconcile()
        self.assertIn("no record", self.expect(line.Failed).why)

        self.twilio.creates = True
        self.lost()
        self.twilio.next_call().status = "busy"  # and its callback is lost too
        self.phone.reconcile()
        self.expect(line.Failed("The line was busy."))
        self.assertEqual(self.dials(), ["placed", "failed", "ended"])

    def test_a_cancelled_call_of_unknown_fate_is_hung_up_once_it_shows(self):
        self.lost().hang_up()
        self.expect(line.Ended())
        call = self.twilio.next_call()
        call.answer()
        self.assertEqual(call.next()[0], "ended")
        self.assertTrue(call.sessions.empty())

    def test_a_dial_that_is_on_its_way_when_remit_stops_is_hung_up(self):
        create, ended = self.twilio._create, threading.Event()
        self.twilio._create = lambda form: ended.wait(PATIENCE_SECONDS) and create(form)
        self.dial(report=lambda event: ended.set())
        self.opened.close()
        self.assertEqual(self.twilio.next_call().status, "canceled")

    def test_after_a_crash_the_attempt_is_unknown_and_its_call_is_hung_up(self):
        id = dialling.authorise(self.gate, MIA, "call_9", numbers.screen(SHOP), "errand").id
        self.open()
        self.assertEqual(self.dials(), ["unknown"])
        fields = {"CallSid": "CA1", "CallStatus": "in-progress"}
        script = self.twilio.post(f"{self.gate.url}/phone/script/{id}/0", fields)
        self.assertIn(b"<Response><Hangup /></Response>", script.body)
        self.assertEqual((self.dials(), self.creations()), (["placed"], 0))

    def test_no_whole_number_is_logged_or_outlasts_its_dial(self):
        leg, _, _ = self.answered()
        leg.transfer(MOBILE)
        self.expect(line.Ended)
        self.dial("+81312345678")
        self.expect(line.Failed)
        self.assertNotRegex((self.data / "audit.jsonl").read_text(), "415555|312345")
        self.assertEqual(list((self.data / "private").iterdir()), [])

    def test_one_errand_dials_once(self):
        self.answered()
        self.errands -= 1
        self.dial()
        self.expect(line.Failed("That call was dialled already."))

    def test_a_refusal_by_twilio_frees_the_dial_and_masks_the_number(self):
        self.twilio.creates = False
        self.twilio.fault = refusal(400, 21215, f"Account not authorized to call {SHOP}.")
        self.dial()
        self.assertIn("not authorized to call …0123 (error 21215)", self.expect(line.Failed).why)
        self.assertEqual(self.dials(), ["failed"])

    def test_callbacks_in_any_order_end_the_call_once(self):
        self.dial()
        call = self.twilio.next_call()
        self.assertEqual(call.events, ["initiated", "ringing", "answered", "completed"])
        self.assertEqual(call.time_limit, 660)
        for status in ("completed", "completed", "ringing", "in-progress", "initiated"):
            call.notify(status)
        self.assertIsInstance(self.events.get(timeout=PATIENCE_SECONDS), line.Ended)
        self.assertIn(b"<Hangup", self.twilio.post(call.url, call.fields("in-progress")).body)
        self.assertTrue(self.events.empty())
        self.assertEqual(self.dials(), ["ended"])

    def test_a_lost_callback_is_made_up_for_by_asking(self):
        with mock.patch.multiple(legs, SILENT_SECONDS=0.01, SILENCES_MAX=1000):
            self.dial()
            self.twilio.next_call().status = "no-answer"
            self.expect(line.Failed("Nobody answered."))

    def test_a_ringing_call_can_be_cancelled(self):
        leg, call = self.dial(), self.twilio.next_call()
        leg.say(1, "Never said.", "en")
        leg.hang_up()
        self.assertEqual(call.next(), ("ended", "canceled"))
        self.expect(line.Interrupted(1), line.Ended())

    def test_only_allowed_countries_are_called(self):
        for number, country in (("+81312345678", "JP"), ("+14165550123", "CA")):
            self.dial(number)
            self.assertIn(f"Calls to {country} are off", self.expect(line.Failed).why)
        self.gate.settings.set(SERVER, self.phone.settings[0].name, ["us", "JP"])
        self.answered(number="+81 3-1234-5678")
        self.assertEqual(self.dials(), ["refused", "refused", "placed"])

    def test_the_daily_cap_is_for_each_person_and_rolls(self):
        settings_file.follow(self.gate, {"rules": [{"id": "dial.daily", "count_over": 1}]})
        self.answered()
        self.dial("+14155550124")
        self.expect(line.Failed("Your limit on calls is 1 in 24 hours."))
        self.answered(by=person("noor", "member"))
        self.clock.now += 86_401
        self.answered()

    def test_a_dial_that_a_rule_would_ask_about_is_not_made(self):
        settings_file.follow(
            self.gate, {"rules": [{"id": "mine", "kind": "dial", "verdict": "ask"}]}
        )
        self.dial()
        self.expect(line.Failed)
        self.gate.expire()
        self.assertEqual((self.dials(), self.creations()), (["expired"], 0))

    def test_barred_numbers_and_unknown_languages_reach_no_one(self):
        for options in ({"number": "911"}, {"number": NUMBER}, {"language": "fr"}):
            self.dial(**options)
            self.expect(line.Failed)
        self.assertEqual((self.dials(), self.creations()), ([], 0))

    def test_a_replayed_incoming_call_rings_once_and_a_flood_hears_busy(self):
        with mock.patch.object(exchange, "INCOMING_CALLS_MAX", 1):
            call = self.twilio.call_in("anonymous")
            self.expect(line.Answered())
            self.assertEqual(self.twilio.call_in(SHOP).next(), ("ended", "busy"))
        self.assertEqual(self.twilio.post(call.url, call.fields()).body, call.scripts[0])
        call.end()
        self.expect(line.Ended)
        self.twilio.post(call.url, call.fields("ringing"))
        self.assertEqual([caller for caller, _ in self.rings.queue], [""])


class Signatures(PhoneCase):
    FIELDS = (("CallSid", "CA1"), ("Empty", ""), ("From", SHOP), ("SpeechResult", "はい"))

    def post(self, signed, fields=FIELDS, path="/phone/status?a=1", **headers):
        headers = {"X-Twilio-Signature": signed, **headers}
        return fetch("POST", self.inside.url + path, headers, urlencode(fields).encode()).status

    def test_the_published_form(self):
        fields = [("SpeechResult", "はい"), ("CallSid", "CA1"), ("Empty", "")]
        signed = signature("token", "https://example.com/voice?job=7", fields)
        self.assertEqual(signed, "0CctpLmb7EooNPFP7Q2CmXNYKOs=")

    def test_behind_a_proxy_with_and_without_the_port(self):
        for public, port in (("https://remit.example", 443), ("https://remit.example:8443", 8443)):
            self.open(public)
            for base in ("https://remit.example", f"https://remit.example:{port}"):
                signed = sign(f"{base}/phone/status?a=1", self.FIELDS)
                self.assertEqual(self.post(signed), 200)
                self.assertEqual(self.post(signed, [("CallSid", "CA2"), *self.FIELDS[1:]]), 403)
                self.assertEqual(self.post(signed, path="/phone/status?a=2"), 403)

    def test_a_forwarded_host_is_not_believed(self):
        signed = sign("https://other.example/phone/status?a=1", self.FIELDS)
        forwarded = {"X-Forwarded-Host": "other.example", "X-Forwarded-Proto": "https"}
        self.assertEqual(self.post(signed, **forwarded), 403)

    def test_a_bad_signature_changes_nothing(self):
        _, call, _ = self.answered()
        head, fields = self.gate.log.state.head, list(call.fields("completed").items())
        for url in (call.status_url, call.url, self.twilio.voice_url):
            for signed in ("", "é", sign(url, fields, "another token")):
                self.assertEqual(self.post(signed, fields, url.removeprefix(self.inside.url)), 403)
        self.assertEqual(self.gate.log.state.head, head)
        self.assertTrue(self.events.empty() and self.rings.empty())

    def test_a_shared_key_with_sha256_and_no_other_algorithm(self):
        def post(secret, algorithm, hash):
            signed = signature(secret, f"{self.inside.url}/phone/status?a=1", self.FIELDS, hash)
            settings = {"X-Twilio-Webhooks-Signature-Settings": f"key=k,algorithm={algorithm}"}
            return self.post(signed, **settings)

        self.assertEqual(post("", "HMAC_SHA256", "sha256"), 403)
        self.open(environment={"TWILIO_WEBHOOK_KEY": "shared"})
        self.assertEqual(post("shared", "HMAC_SHA256", "sha256"), 200)
        self.assertEqual(post(TOKEN, "HMAC_SHA256", "sha256"), 403)
        self.assertEqual(post("shared", "HMAC_MD5", "md5"), 403)


class Recording(PhoneCase):
    def download(self, caller):
        request = Request("GET", "/", "", {}, parts={"call": "call_1"})
        return self.phone.recordings.download(request, caller).body

    def test_it_is_off_unless_turned_on(self):
        _, call, _ = self.answered()
        self.assertNotIn(b"Recording", call.scripts[0])

    def test_it_moves_to_the_private_store_and_can_be_erased(self):
        self.open(record=True)
        _, call, _ = self.answered()
        call.end()
        while not self.phone.recordings.link("call_1"):
            seq = self.gate.log.state.head.seq
            self.assertTrue(
                self.phone.recordings.link("call_1")
                or self.gate.log.wait(seq, PATIENCE_SECONDS) > seq
            )
        self.assertEqual(self.download(MIA), b"ID3 made-up audio")
        self.assertRaises(HttpError, self.download, person("noor", "owner"))
        self.phone.recordings.erase(MIA, "call_1")
        self.twilio.recordings["RE2"] = b"a late copy"
        self.phone.recordings.keep(next(self.gate.operations("dial")), "RE2")
        self.assertRaises(HttpError, self.download, MIA)
        self.assertNotIn("RE2", self.twilio.recordings)
        self.assertEqual(list((self.data / "private").iterdir()), [])


class Checking(PhoneCase):
    line = "media"

    def findings(self, environment=KEYS, **options):
        sections = self.services.sections(self.line, **options)
        sections["server"] = {"public_url": self.inside.url}
        found = phone.check(Config(sections, environment))
        return {finding.service: (finding.well, finding.words) for finding in found}

    def faults(self, *arguments, **options):
        findings = self.findings(*arguments, **options)
        return " ".join(words for well, words in findings.values() if not well)

    def test_all_is_well_and_nothing_is_spent(self):
        self.assertEqual([well for well, _ in self.findings().values()], [True] * 4)
        self.assertEqual(self.twilio.calls, {})
        self.assertEqual(self.services.polly.requests, [])
        self.assertTrue(self.services.transcribe.streams.get().chunks.empty())

    def test_each_fault_is_named(self):
        self.assertIn("TWILIO_AUTH_TOKEN", self.faults({}))
        self.assertIn("TWILIO_AUTH_TOKEN", self.faults(KEYS | {"TWILIO_AUTH_TOKEN": "wrong"}))
        self.assertIn("not one of this account's", self.faults(number=SHOP))
        self.assertIn("named Lea", self.faults(voices={"fr": {"locale": "fr-FR", "name": "Lea"}}))
        with mock.patch("wire.aws.BotoSigner.presign", lambda self, service, url: url):
            self.assertTrue(self.faults().endswith("The security token is invalid."))

    def test_unsafe_or_mistaken_settings_stop_the_start(self):
        for section, words in (
            ({"phone": {"number": NUMBER}}, "public_url"),
            ({"phone": {"number": "4155550100"}}, "country code"),
            ({"phone": {"number": NUMBER, "url": "http://twilio.example"}}, "https://"),
            ({"phone": {"number": NUMBER, "region": "x.example/"}}, "AWS region"),
            ({"phones": {}}, "Did you mean phone"),
        ):
            config = Config({"calls": section}, KEYS)
            with self.assertRaisesRegex(Invalid, words):
                phone.open_phone(self.gate, config, self.ring)
        self.assertFalse(phone.is_configured(Config({}, KEYS)))


class Numbers(unittest.TestCase):
    def test_numbers_as_people_write_them(self):
        for text, e164, country in (
            ("+1 (415) 555-0123", SHOP, "US"),
            ("+1.416.555.0123", "+14165550123", "CA"),
            ("+1 800 555 0123", "+18005550123", "US"),
            ("+44 (0)20 7946 0000", "+442079460000", "GB"),
            ("＋８１ ３−１２３４−５６７８", "+81312345678", "JP"),
            ("+39 06 6982 0000", "+390669820000", "IT"),
        ):
            self.assertEqual(numbers.screen(text), (e164, country))

    def test_what_is_never_dialled(self):
        for words, texts in {
            "emergency": "911 112 +1911 +44999 +81110 988 +49112 +3311812",
            "premium": "+19005550123 +14159760123 +449098790000 +447012345678 +448712345678"
            " +81990123456 +499001234567 +34803123456 +18765550123 +18095550123"
            " +881612345678 +979123456789",
            "service code": "+19115550123 +19885550123 +14115550123 +11155550123",
            "country code": "4155550123 00442079460000",
            "Leave out the 0": "+810312345678",
            "10 digits": "+1415555012 +141555501234",
            "no letters": "+14155550123,911 +14155550123x9 sip:a@b.example +١٤١٥٥٥٥٠١٢٣",
            "does not know": "+2521234567890",
        }.items():
            for text in texts.split():
                with self.subTest(text), self.assertRaisesRegex(ToolError, words):
                    numbers.screen(text)

    def test_any_text_gives_a_stable_number_or_a_refusal(self):
        chance = random.Random(8)
        for _ in range(500):
            text = "+" + "".join(chance.choices("01234567891144 (-²", k=chance.randrange(16)))
            try:
                number = numbers.screen(text)
            except numbers.Undiallable:
                continue
            self.assertEqual(numbers.screen(number.e164), number)
            self.assertRegex(number.e164, r"^\+[1-9][0-9]{7,16}$")
