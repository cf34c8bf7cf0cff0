"""The phone's wire formats against code that others wrote: `twilio`, botocore and `websockets`.

python -m checks.phone_peers
"""

import datetime
import json
import random
import struct
import threading
import unittest
import zlib
from unittest import mock
from urllib.parse import parse_qsl, urlencode, urlsplit
from xml.etree.ElementTree import canonicalize

import botocore.session
from botocore.eventstream import EventStreamBuffer
from botocore.serialize import create_serializer
from twilio.request_validator import RequestValidator
from twilio.rest import Client
from twilio.twiml.voice_response import VoiceResponse
from websockets.exceptions import ConnectionClosed
from websockets.sync import client, server

from calls import line
from calls.phone import eventstream, transcribe, twiml
from calls.phone.options import VOICES, Account, PhoneOptions
from calls.phone.polly import Polly
from calls.phone.twilio import STATUS_EVENTS, Twilio, is_signed
from tests import standin_twilio, test_phone_lines
from tests.phone_support import MOBILE, SHOP, PhoneCase
from tests.standin_twilio import NUMBER, SID, TOKEN
from tests.support import listening
from wire import websocket
from wire.aws import BotoSigner, NotSigned
from wire.fetch import FetchError
from wire.messages import Request, Response, json_response

KEYS = {"AWS_ACCESS_KEY_ID": "AKID", "AWS_SECRET_ACCESS_KEY": "secret"}


def twilio_signs(url, fields):
    return RequestValidator(TOKEN).compute_signature(url, dict(fields))


class TheirSocket:
    """A `websockets` client, in the shape that the Twilio stand-in uses."""

    def __init__(self, url, seconds, quiet_seconds, headers):
        try:
            self.connection = client.connect(
                url, additional_headers=headers, proxy=None, legacy=True
            )
        except Exception as error:
            raise FetchError(str(error)) from error

    def __iter__(self):
        try:
            yield from self.connection
        except ConnectionClosed:
            return

    def send(self, message):
        try:
            self.connection.send(message)
        except ConnectionClosed:
            return

    def close(self):
        self.connection.close()

    release = close


class WithTheirCode:
    """Every test of the line again, with Twilio's side signed and carried by their code."""

    def setUp(self):
        super().setUp()
        self.twilio.sign, self.twilio.connect = twilio_signs, TheirSocket


class Relay(WithTheirCode, test_phone_lines.Relay):
    pass


class Media(WithTheirCode, test_phone_lines.Media):
    pass


class TwilioPackage(PhoneCase):
    def same(self, ours, theirs):
        self.assertEqual(canonicalize(ours.decode()), canonicalize(str(theirs)))

    def test_random_webhooks(self):
        class Form(dict):
            getlist = dict.__getitem__

        chance, account = random.Random(11), Account(None, SID, TOKEN, "shared", "")
        for _ in range(2000):
            fields, form = [], Form()
            for _ in range(chance.randrange(6)):
                name = "".join(chance.choices("aAbB_", k=chance.randrange(1, 3)))
                fields.append((name, "".join(chance.choices("a +&=%はé", k=chance.randrange(4)))))
                form.setdefault(name, []).append(fields[-1][1])
            url = chance.choice(("https://r.example/p", "https://r.example:8443/p?a=%2B&b"))
            secret, algorithm = chance.choice(((TOKEN, None), ("shared", "HMAC_SHA256")))
            signed = RequestValidator(secret).compute_signature(url, form, algorithm)
            headers = {"x-twilio-signature": signed}
            if algorithm:
                headers["x-twilio-webhooks-signature-settings"] = f"key=k,algorithm={algorithm}"
            request = Request("POST", "", "", headers, urlencode(fields).encode())
            self.assertTrue(is_signed(request, url, account), fields)
            self.assertFalse(is_signed(request._replace(body=request.body + b"&z=1"), url, account))

    def test_the_relay_script(self):
        self.open(record=True)
        leg, call, session = self.answered(language="ja")
        theirs = VoiceResponse()
        theirs.start().recording(recording_status_callback=call.recording_url)
        relay = theirs.connect(action=self.phone.url(leg, "script", 1)).conversation_relay(
            url=session.url, tts_language="ja-JP", transcription_language="ja-JP",
            interruptible="speech", report_input_during_agent_speech="speech",
            events="speaker-events tokens-played",
        )  # fmt: skip
        for code, voice in zip(("en-US", "ja-JP", "cmn-CN", "es-US"), VOICES.values(), strict=True):
            relay.language(code=code, tts_provider="Amazon", voice=f"{voice.name}-Neural")
        relay.language(code="cmn-Hans-CN", transcription_provider="Google")
        self.same(call.scripts[0], theirs)

    def test_the_scripts_for_keys_and_a_transfer(self):
        self.line = "media"
        self.open()
        leg, call, _ = self.greeted()
        leg.press("2#")
        leg.transfer(MOBILE)
        self.expect(line.Ended)
        theirs = VoiceResponse()
        theirs.play(digits="2#")
        theirs.connect().stream(url=self.phone.url(leg, "stream", 1))
        theirs.redirect(self.phone.url(leg, "script", 2))
        self.same(call.scripts[1], theirs)
        self.assertEqual([call.next()[0], call.next()[0]], ["keys", "transfer"])
        theirs = VoiceResponse()
        theirs.dial(caller_id=NUMBER, timeout=30, time_limit=14400).number(MOBILE)
        theirs.hangup()
        self.same(call.scripts[2], theirs)

    def test_say(self):
        theirs, text = VoiceResponse(), '<break time="9s"/> & さようなら'
        theirs.say(text, voice="Polly.Kazuha-Neural", language="ja-JP")
        self.same(twiml.response([twiml.say(text, VOICES["ja"])]).body, theirs)

    def test_rest_requests(self):
        seen = []

        def record(request):
            fields = sorted(request.form() + parse_qsl(request.query))
            seen.append((request.method, request.path, fields, request.headers["authorization"]))
            lists = {"calls": [], "incoming_phone_numbers": [], "outgoing_caller_ids": []}
            key = next((key for key in lists if key.split("_")[0] in request.path.lower()), "")
            reply = json_response({"sid": "CA1", "meta": {"key": key}, **lists})
            return Response(204) if request.method == "DELETE" else reply

        with listening(record) as stand_in:
            ours = Twilio(Account(PhoneOptions(NUMBER, url=stand_in.url), SID, TOKEN, "", ""))
            theirs = Client(SID, TOKEN)
            theirs.api.base_url, theirs.http_client.session.trust_env = stand_in.url, False
            theirs.calls.create(
                SHOP, NUMBER, url="https://r/s", status_callback="https://r/c", timeout=60,
                time_limit=600, status_callback_event=list(STATUS_EVENTS),
            )  # fmt: skip
            theirs.calls("CA1").update(status="completed")
            theirs.calls("CA1").fetch()
            theirs.calls.list(to=SHOP, from_=NUMBER)
            theirs.api.accounts(SID).fetch()
            theirs.incoming_phone_numbers.list(phone_number=NUMBER)
            theirs.outgoing_caller_ids.list(phone_number=NUMBER)
            theirs.recordings("RE1").delete()
            wanted, seen[:] = list(seen), []
            ours.create_call(SHOP, "https://r/s", "https://r/c", 600)
            ours.hang_up("CA1")
            ours.status("CA1")
            ours.calls_to(SHOP)
            ours.account()
            ours.own_numbers()
            ours.verified_numbers()
            ours.delete_recording("RE1")
        self.assertEqual(seen, wanted)

    def test_the_stand_in_signs_as_twilio_does(self):
        fields = [("b", ""), ("A", "は")]
        self.assertEqual(
            standin_twilio.sign("wss://r/s", fields), twilio_signs("wss://r/s", fields)
        )


class Botocore(unittest.TestCase):
    def setUp(self):
        self.enterContext(mock.patch.dict("os.environ", KEYS))
        new_year = datetime.datetime(2026, 1, 1)
        self.enterContext(mock.patch("botocore.auth.get_current_datetime", lambda: new_year))
        self.signer = BotoSigner("us-east-1")

    def test_a_presigned_stream(self):
        url = transcribe.stream_url(PhoneOptions(NUMBER), self.signer, VOICES["ja"])
        base, query = url.partition("?")[0], dict(parse_qsl(urlsplit(url).query))
        self.assertEqual(
            query["X-Amz-Credential"], "AKID/20260101/us-east-1/transcribe/aws4_request"
        )
        asked = "identify-language=true&language-options=en-US%2Cja-JP"
        signed = self.signer.presign(
            "transcribe", f"{base}?{asked}&media-encoding=pcm&sample-rate=8000"
        )
        self.assertTrue(
            signed.endswith("2bd1ca1fd3304486d0a582d9fbf5136fb1524bedfc9d891fdc72695434a9ec2e")
        )

    def test_missing_credentials_are_named(self):
        self.enterContext(mock.patch.dict("os.environ", AWS_PROFILE="made-up-profile"))
        with self.assertRaisesRegex(NotSigned, "made-up-profile"):
            BotoSigner("us-east-1").presign("transcribe", "wss://r.example/")

    def test_a_request_to_polly_fits_its_model(self):
        seen = []
        with listening(lambda request: seen.append(request) or Response(200, b"\xff")) as stand_in:
            for voice in VOICES.values():
                Polly(PhoneOptions(NUMBER, polly_url=stand_in.url), self.signer).speak("は", voice)
        model = botocore.session.get_session().get_service_model("polly")
        operation = model.operation_model("SynthesizeSpeech")
        for request in seen:
            asked = json.loads(request.body)
            theirs = create_serializer("rest-json").serialize_to_request(asked, operation)
            self.assertEqual((theirs["method"], theirs["url_path"]), (request.method, request.path))
            self.assertEqual(json.loads(theirs["body"]), asked)
            for name, value in asked.items():
                self.assertIn(value, operation.input_shape.members[name].enum or [value])
            self.assertIn(f"/{model.signing_name}/aws4_request", request.headers["authorization"])

    def test_event_frames_both_ways(self):
        chance = random.Random(7)
        values = [bytes([0]), bytes([1]), b"\x06\0\1x", b"\x07\0\3" + "は".encode()]
        values += [bytes([kind, *[1] * size]) for kind, size in ((2, 1), (3, 2), (4, 4), (5, 8))]
        values += [b"\x08" + bytes(8), b"\x09" + bytes(16)]
        for _ in range(500):
            payload = chance.randbytes(chance.randrange(2000))
            head = b"".join(b"\1%c%s" % (97 + n, v) for n, v in enumerate(chance.sample(values, 6)))
            frame = struct.pack("!II", 16 + len(head) + len(payload), len(head))
            frame += zlib.crc32(frame).to_bytes(4) + head + payload
            frame += zlib.crc32(frame).to_bytes(4)
            for each in (frame, eventstream.encode(transcribe.AUDIO, payload)):
                buffer = EventStreamBuffer()
                buffer.add_data(each)
                (message,) = buffer
                strings = {n: v for n, v in message.headers.items() if isinstance(v, str)}
                self.assertEqual(eventstream.decode(each), (strings, message.payload))
            self.assertEqual((strings, message.payload), (transcribe.AUDIO, payload))


class Websockets(unittest.TestCase):
    SIZES = (0, 1, 125, 126, 65_535, 65_536, websocket.MESSAGE_BYTES_MAX)

    def test_their_client(self):
        def echo(peer):
            for message in peer:
                peer.send(message)

        with (
            listening(lambda request: websocket.accept(request, echo, 5)) as ours,
            client.connect(ours.url.replace("http", "ws"), proxy=None) as theirs,
        ):
            for size in self.SIZES:
                for message in ("a" * size, random.Random(size).randbytes(size)):
                    theirs.send(message)
                    self.assertEqual(theirs.recv(5), message)
            theirs.send(["は", "", "い"])
            self.assertEqual(theirs.recv(5), "はい")
            self.assertTrue(theirs.ping().wait(5))
            with self.assertRaises(ConnectionClosed) as closed:
                theirs.send(bytes(websocket.MESSAGE_BYTES_MAX + 1))
                theirs.recv(5)
            self.assertEqual(closed.exception.rcvd.code, 1009)

    def test_their_server(self):
        closed, codes = threading.Event(), []

        def echo(theirs):
            theirs.send(["は", "い"])
            theirs.ping().wait(5)
            for message in theirs:
                theirs.send(message)
            codes.append(theirs.close_code)
            closed.set()

        with server.serve(echo, "127.0.0.1", 0) as theirs:
            threading.Thread(target=theirs.serve_forever, daemon=True).start()
            ours = websocket.connect(f"ws://127.0.0.1:{theirs.socket.getsockname()[1]}/?a", 5, 5)
            incoming = iter(ours)
            self.assertEqual(next(incoming), "はい")
            for size in self.SIZES:
                for message in ("a" * size, random.Random(size).randbytes(size)):
                    ours.send(message)
                    self.assertEqual(next(incoming), message)
            ours.release()
            self.assertTrue(closed.wait(5))
        self.assertEqual(codes, [1000])


if __name__ == "__main__":
    unittest.main()
