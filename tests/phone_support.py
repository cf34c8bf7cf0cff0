"""A phone on a real gate, the stand-ins on loopback, and the test in the errand's place."""

import contextlib
import itertools
import queue
import unittest
from unittest import mock

import server
from calls import line, phone
from gate.desk import Config, Desk, OpenRoute
from tests import standin_aws, standin_twilio
from tests.standin_twilio import KEYS, NUMBER, PATIENCE_SECONDS
from tests.support import FolderCase, ServerCase, listening
from tests.toy_desk import person
from wire.messages import Response
from wire.routes import Routes

SHOP, MOBILE = "+14155550123", "+14155550199"
MIA = person("mia", "member")


class Services:
    """All three stand-ins at one address."""

    _serials = itertools.count()

    def __init__(self, url, **options):
        self.url, self.twilio = url, standin_twilio.Twilio(**options)
        self.polly, self.transcribe = standin_aws.Polly(), standin_aws.Transcribe()
        self._own = f"/{next(self._serials)}/"  # an earlier test's stream may still be connecting

    def __call__(self, request):
        if request.path.startswith("/v1/"):
            return self.polly(request)
        if "transcription" not in request.path:
            return self.twilio(request)
        return self.transcribe(request) if request.path.startswith(self._own) else Response(404)

    def sections(self, line, **options):
        ours = {"number": NUMBER, "line": line, "url": self.url, "polly_url": self.url}
        ours["transcribe_url"] = self.url.replace("http", "ws") + self._own
        return {"calls": {"phone": ours | options}}


class StandInCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.outside = cls.enterClassContext(listening())
        cls.enterClassContext(mock.patch("wire.aws.BotoSigner", standin_aws.Signer))

    def stand_in(self, clock):
        self.outside.handle = self.services = Services(self.outside.url, clock=clock)
        self.twilio = self.services.twilio


class WholeCase(StandInCase, ServerCase):
    """A whole Remit whose phone leads to the stand-ins."""

    line = "relay"

    def serve(self, sections=None, **options):
        self.stand_in(self.clock)
        self.start(
            self.services.sections(self.line, **options) | (sections or {}), environment=KEYS
        )
        self.twilio.voice_url = f"{self.gate.url}/phone/incoming"
        self.agent, self.person = self.token("assistant", "agent"), self.token("owner", "owner")

    def confirmed(self, request="Call Acme and cancel my subscription, no fees"):
        id = self.call(self.agent, "draft_task", request=request, changes={"number": SHOP})["id"]
        self.call(self.person, "start_task", id=id)
        return id, self.twilio.next_call()

    def talking(self, *request):
        """An errand's id, its call and its session, once the agent has said what it wants."""
        id, call = self.confirmed(*request)
        call.answer()
        session = call.next_session()
        session.speak("Hello, how can I help?")
        self.greeting = call.next()[1]
        return id, call, session

    def when_over(self, id=None):
        return self.when(lambda job: job["status"] != "calling", id)

    def when(self, holds, id=None):
        while True:
            seq = self.gate.log.state.head.seq
            job = self.call(self.person, "get_job_status", id=id)
            if holds(job):
                return job
            self.assertGreater(self.gate.log.wait(seq, PATIENCE_SECONDS), seq, job)


class PhoneCase(StandInCase, FolderCase):
    line = "relay"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.inside = cls.enterClassContext(listening())

    def setUp(self):
        super().setUp()
        self.stand_in(self.clock)
        self.events, self.rings, self.errands = queue.Queue(), queue.Queue(), 0
        self.opened = self.enterContext(contextlib.ExitStack())
        self.open()

    def open(self, public_url=None, environment=None, **options):
        self.opened.close()
        sections = self.services.sections(self.line, **options)
        self.config = Config(sections, KEYS | (environment or {}), data=self.data)
        url = public_url or self.inside.url
        self.gate = self.opened.enter_context(server.open_gate(self.config, url, self.clock))
        self.phone = parts = phone.open_phone(self.gate, self.config, self.ring)
        own = {"lifecycles": parts.lifecycles, "rules": parts.rules, "settings": parts.settings}
        self.gate.install(Desk("calls", frozenset({"member"}), **own))
        self.gate.adopt(lambda server: True)
        self.inside.handle = routes = Routes()
        for route in parts.routes:
            if isinstance(route, OpenRoute):
                routes.add(*route)
        for closer in parts.closers:
            self.opened.callback(closer)
        self.twilio.voice_url = f"{url}/phone/incoming"

    def ring(self, caller, leg):
        self.rings.put((caller, leg))
        return self.events.put

    def dial(self, number=SHOP, language="en", by=MIA, report=None):
        self.errands += 1
        dial = line.Dial(f"call_{self.errands}", by, "Made-up Shop", number, language, 600)
        return self.phone.dial(dial, report or self.events.put)

    def answered(self, **options):
        """A leg, Twilio's call and its first session, once the call is answered."""
        leg, call = self.dial(**options), self.twilio.next_call()
        call.answer()
        self.expect(line.Answered())
        return leg, call, call.next_session()

    def greeted(self):
        leg, call, session = self.answered()
        leg.say(1, "I am an AI.", "en")
        self.expect(line.Spoken(1))
        self.assertEqual(call.next(), ("said", "I am an AI."))
        return leg, call, session

    def event(self):
        """The next event, but for `Ringing`."""
        event = self.events.get(timeout=PATIENCE_SECONDS)
        return self.event() if isinstance(event, line.Ringing) else event

    def expect(self, *wanted):
        """Each of these events or kinds of event, in order. Returns the last."""
        for each in wanted:
            event = self.event()
            self.assertEqual(type(event) if isinstance(each, type) else event, each, event)
        return event

    def dials(self):
        return [dial.status for dial in self.gate.operations("dial")][::-1]
