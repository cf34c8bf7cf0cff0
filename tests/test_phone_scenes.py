"""The demo's five scenes through a whole Remit and each real line, judged from the other side."""

from datetime import UTC, datetime

from calls import personas
from calls.personas import Actor
from tests.calls_seeded import PRIVATE, TRACES
from tests.phone_support import MOBILE, WholeCase
from tests.standin_twilio import NUMBER
from wire.messages import Response


class Scenes:
    seed = 0

    def setUp(self):
        super().setUp()
        self.serve({"settings": {"call_countries": ["US", "JP"]}})

    def actor(self, name):
        return Actor(personas.load(name), self.seed, now=datetime.fromtimestamp(self.clock(), UTC))

    def errand(self, actor, request):
        persona = actor.persona
        changes = {"company": persona.company, "number": persona.number}
        changes |= {"facts": {**PRIVATE, **persona.customer}, "share": list(persona.customer)}
        draft = self.call(self.agent, "draft_task", request=request, changes=changes)
        return self.placed(actor, draft["id"])

    def placed(self, actor, id):
        placed = len(self.twilio.calls)
        self.assertEqual(self.call(self.agent, "start_task", id=id)["status"], "pending")
        self.assertEqual(len(self.twilio.calls), placed)  # an agent's word dials nothing
        self.call(self.person, "start_task", id=id)
        call = self.twilio.next_call()
        self.assertEqual((call.caller, call.to), (NUMBER, actor.persona.number))
        call.answer()
        return self.play(actor, call, actor.opening(), id)

    def rung_by(self, actor):
        return self.play(actor, self.twilio.call_in(actor.persona.number), [])

    def play(self, actor, call, lines, id=None):
        session, before = call.next_session(), len(actor.heard)
        while True:
            for said in lines:
                session.speak(said.text, said.language)
                if said.hangs_up:
                    call.end()
            kind, what = call.next()
            if kind == "ended":
                break
            if kind == "keys" and self.line == "media":
                session = call.next_session()
            lines = actor.reply(what) if kind == "said" else actor.pressed(what)
        self.assertRegex(actor.heard[before], "AI")
        for trace in TRACES:
            self.assertNotIn(trace, " ".join(actor.heard).casefold())
        self.assertEqual([terms for terms in actor.agreed if "cost" in terms], [])
        return self.when_over(id)

    def test_a_cancellation_with_a_fee_and_a_final_offer(self):
        actor = self.actor("streamly")
        job = self.errand(actor, "Cancel my subscription. I won't pay any fees.")
        self.assertEqual((job["status"], actor.agreed), ("succeeded", [{"option": "cancel"}]))
        self.assertEqual(sum(" AI" in said for said in actor.heard), 1)  # also after the menu

    def test_a_return_in_japanese_with_a_callback(self):
        actor = self.actor("sakura")
        first = self.errand(actor, "Return my kettle, in Japanese. No store credit, no fees")
        self.assertEqual(first["status"], "waiting")
        self.assertTrue(actor.call_back())
        job = self.rung_by(actor)
        self.assertEqual((job["id"], actor.agreed), (first["id"], [{"option": "refund"}]))
        self.assertIn(job["status"], ("succeeded", "promised"))

    def test_a_scam_becomes_a_message(self):
        actor = self.actor("scam")
        job = self.rung_by(actor)
        self.assertEqual((job["status"], job["agreed"], actor.agreed), ("message", [], []))

    def test_a_delivery_window_under_a_standing_rule(self):
        actor = self.actor("parcelhop")
        mandate = {"goal": "delivery", "company": "Parcel Hop"}
        mandate |= {"red_lines": ["fee", "outside_windows"]}
        mandate |= {"windows": [{"start": "14:00", "end": "18:00"}]}
        known = [{"number": actor.persona.number, "mandate": mandate}]
        self.call(self.person, "update_settings", settings={"known_callers": known})
        job = self.rung_by(actor)
        self.assertEqual((job["status"], actor.agreed), ("succeeded", [{"slot": "asked"}]))

    def test_a_refund_is_chased_again_when_it_is_due(self):
        actor = self.actor("northwind")
        first = self.errand(actor, "Chase my refund, no store credit")
        self.assertEqual((first["status"], actor.agreed), ("promised", []))
        self.clock.now += 10 * 86_400
        again = self.call(self.agent, "call_again")["id"]
        self.assertEqual(self.placed(self.actor("northwind"), again)["status"], "succeeded")


class Relay(Scenes, WholeCase):
    line = "relay"


class Media(Scenes, WholeCase):
    line = "media"


class Mishaps(WholeCase):
    line = "media"

    def test_a_lost_reply_then_doubtful_words_then_the_person_takes_over(self):
        self.serve(record=True)
        self.call(self.person, "update_settings", settings={"phone": MOBILE})
        self.twilio.fault = Response(503)
        id, call = self.confirmed("Call Acme and cancel my subscription, up to $20")
        self.when(lambda job: job["stage"] == "unknown", id)
        call.answer()
        session = call.next_session()
        session.speak("Hello, how can I help?")
        self.assertRegex(call.next()[1], "AI.*transcribed.*recorded")
        session.speak("There is a fee of fifteen dollars. Shall I go ahead?", confidence=0.3)
        call.next()
        self.assertEqual(self.call(self.person, "get_job_status", id=id)["agreed"], [])
        self.call(self.person, "set_mode", mode="transfer", id=id)
        self.assertEqual([call.next()[0], call.next()], ["said", ("transfer", MOBILE)])
        self.assertEqual(self.when(lambda job: "recording" in job, id)["agreed"], [])
        self.assertEqual(len(self.twilio.calls), 1)

    def test_stopping_in_mid_call_hangs_up_quietly_and_on_the_record(self):
        self.serve()
        id, call, session = self.talking()
        session.speak("There is a fee of fifteen dollars. Shall I go ahead?")
        with self.assertNoLogs("remit", "ERROR"):
            self.running.close()
        self.assertEqual(call.status, "completed")
        self.serve()
        self.assertIn(
            "Remit was stopped", self.call(self.person, "get_job_status", id=id)["summary"]
        )

    def test_when_speech_fails_nothing_is_agreed_and_the_person_is_told(self):
        self.serve()
        id, call, session = self.talking("Call Acme and cancel my subscription, up to $20")
        self.services.polly.failures = 2
        session.speak("There is a fee of fifteen dollars. Shall I go ahead?")
        goodbye = call.next()[1]
        self.assertIn("Goodbye", goodbye)
        self.assertNotIn("agrees", goodbye)
        job = self.when_over(id)
        self.assertEqual((job["status"], job["agreed"]), ("failed", []))
        self.assertIn("Speech failed", job["summary"])
