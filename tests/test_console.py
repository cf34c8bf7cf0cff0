import gzip
import json
import re
from urllib.parse import urlencode

from gate.callers import SERVER
from gate.people import DERIVED_SECONDS
from tests.support import ServerCase
from web import cards, signin
from wire.messages import HttpError, Request


class BrowserCase(ServerCase):
    """Requests as a browser makes them, handed straight to the site."""

    def setUp(self):
        super().setUp()
        self.start()
        self.keys = {}  # by cookie
        self.owner = self.cookie(self.send("GET", signin.link(self.gate, SERVER, "owner")))

    def send(self, method, url, cookie="", body=b"", **headers):
        path, _, query = url.removeprefix(self.url).partition("?")
        usual = {"host": "127.0.0.1", "origin": self.url, "cookie": cookie}
        usual["remit-key"] = self.keys.get(cookie)
        headers = {name: value for name, value in (usual | headers).items() if value}
        try:
            return self.site(Request(method, path, query, headers, body))
        except HttpError as error:
            return error.response

    def cookie(self, response):
        cookie = dict(response.headers)["Set-Cookie"].partition(";")[0]
        self.keys[cookie] = re.search('data-key="(.*?)"', response.body.decode())[1]
        return cookie

    def submit(self, **form):
        return self.send("POST", "/signin", body=urlencode(form).encode())

    def api(self, cookie, path, body=None, status=200):
        method = "GET" if body is None else "POST"
        response = self.send(method, f"/console/{path}", cookie, json.dumps(body).encode())
        self.assertEqual(response.status, status, response.body)
        return json.loads(response.body)

    def join(self, name, role):
        link = self.api(self.owner, "invitations", {"name": name, "roles": [role]})["link"]
        return self.cookie(self.submit(code=link))

    def accrual(self):
        terms = {"amount": "6000", "account": "rent", "vendor": "Acme"}
        return self.call(self.token("bot", "agent"), "accrual_propose", **terms)


class SigningIn(BrowserCase):
    def test_the_printed_link_works_once_and_outlasts_a_restart(self):
        link = signin.link(self.gate, SERVER, "owner")
        self.send("HEAD", link)
        cookie = self.cookie(self.send("GET", link))
        self.assertEqual(self.send("GET", link).status, 401)
        self.assertEqual(self.send("GET", link, cookie).status, 303)
        self.start()
        self.assertEqual(self.api(cookie, "session")["person"], "owner")
        self.send("POST", "/signout", cookie)
        self.api(cookie, "session", status=401)

    def test_an_invitation_survives_link_previews(self):
        link = self.api(self.owner, "invitations", {"name": "Cleo", "roles": ["cfo"]})["link"]
        for preview in (self.send("GET", link), self.send("GET", link)):
            self.assertIn(b"Sign in as cleo", preview.body)
            self.assertNotIn("Set-Cookie", dict(preview.headers))
        self.assertEqual(self.api(self.cookie(self.submit(code=link)), "session")["roles"], ["cfo"])
        self.assertEqual(self.submit(code=link).status, 401)

    def test_failures_are_limited_and_a_good_link_still_works(self):
        tries = range(signin.FAILURES_PER_MINUTE_MAX)
        self.assertEqual({self.submit(code="wrong").status for _ in tries}, {401})
        self.assertEqual(self.send("GET", "/signin?code=wrong").status, 429)
        self.assertEqual(self.send("GET", signin.link(self.gate, SERVER, "owner")).status, 200)

    def test_it_returns_only_to_a_page_of_this_site(self):
        for given in ("/log?id=1", "//a.invalid", "/\\a.invalid", "http://a.invalid", "/\ta"):
            response = self.submit(code=signin.link(self.gate, SERVER, "owner"), next=given)
            after = given if "log" in given else "/"
            self.assertIn(f'href="{after}" data-key', response.body.decode())

    def test_a_decision_link_shows_a_stranger_nothing(self):
        response = self.send("GET", self.accrual()["link"] + '?"><b>')
        self.assertEqual(response.status, 401)
        self.assertIn(b"server.py signin", response.body)
        self.assertNotRegex(response.body, b"Acme|<b>")


class Access(BrowserCase):
    def test_only_a_browser_on_this_site_reaches_the_console(self):
        body = json.dumps({"name": "eve", "roles": ["owner"]}).encode()
        bearer = f"Bearer {self.token('owner', 'owner')}"
        for cookie, headers, status in (
            ("", {"authorization": bearer}, 401),
            (self.owner, {"remit-key": ""}, 401),
            (self.owner, {"origin": "null"}, 403),
            (self.owner, {"origin": "http://a.invalid"}, 403),
        ):
            response = self.send("POST", "/console/invitations", cookie, body, **headers)
            self.assertEqual(response.status, status)
        self.assertNotIn("eve", self.gate.people.everyone())

    def test_a_member_manages_only_their_own(self):
        member = self.join("mo", "member")
        listed = self.api(member, "people")
        self.assertEqual({each["person"] for each in listed["credentials"]}, {"mo"})
        self.api(member, "people", {"name": "mo", "roles": ["owner"]}, 403)
        self.api(member, "invitations", {"name": "owner"}, 403)
        self.api(member, "invitations", {"name": "mo", "roles": ["owner"]}, 400)
        self.api(member, "revoke", {"id": self.api(self.owner, "people")["this_browser"]}, 400)
        self.api(member, f"decisions/{self.accrual()['id']}", status=400)
        self.api(self.owner, "people", {"name": "mo", "roles": []})
        self.api(member, "session", status=401)

    def test_a_token_is_an_agents_and_can_be_revoked(self):
        wanted = {"name": "bot", "person": "owner", "days": 1, "read_only": False}
        self.api(self.owner, "tokens", wanted | {"days": 0}, 400)
        token = self.api(self.owner, "tokens", wanted)["token"]
        caller = self.gate.people.authenticate(token)
        self.assertTrue(caller.agent)
        self.api(self.owner, "revoke", {"id": caller.credential})
        self.assertIsNone(self.gate.people.authenticate(token))


class Talking(BrowserCase):
    def test_the_planner_is_an_agent_and_a_click_is_the_person(self):
        turn = self.api(self.owner, "say", {"text": "Accrue 6,000 to rent for Acme"})
        self.assertEqual({call["as"] for call in turn["trace"]}, {"agent"})
        self.assertEqual(self.api(self.owner, "conversation")["turns"], [turn])
        self.clock.now += DERIVED_SECONDS + 1
        id = next(self.gate.operations("accrual")).id
        click = {"name": "answer_decision", "arguments": {"id": id, "answer": "accept"}}
        answer = self.api(self.owner, "call", click)
        self.assertEqual(answer["result"]["structuredContent"]["status"], "posted")
        self.assertNotIn("rmt_", json.dumps([turn, answer]))
        self.assertEqual(self.api(self.join("cleo", "cfo"), "conversation")["turns"], [])

    def test_bad_requests_name_their_cause(self):
        for path, body, cause in (
            ("say", {"text": " "}, "something"),
            ("say", {"text": 1}, "text"),
            ("call", {"name": "nothing", "arguments": {}}, "nothing"),
            ("call", {"name": "audit_trail", "arguments": {"limit": float("nan")}}, "NaN"),
        ):
            self.assertIn(cause, self.api(self.owner, path, body, 400)["error"])

    def test_events_follow_the_log_until_the_sign_in_ends(self):
        events = iter(self.send("GET", "/console/events", self.owner).stream)
        next(events)
        self.accrual()
        self.assertEqual(next(events), b"data: %d\n\n" % self.gate.log.state.head.seq)
        self.send("POST", "/signout", self.owner)
        self.assertEqual(list(events), [])

    def test_verify_names_an_edited_line(self):
        self.assertTrue(self.api(self.owner, "verify", {})["holds"])
        with (self.data / "audit.jsonl").open("r+b") as lines:
            lines.seek(len(lines.readline()) + 200)
            lines.write(b"#")
        self.assertIn("line 2", self.api(self.owner, "verify", {})["cause"])


class Pages(BrowserCase):
    def test_no_page_can_be_framed_or_run_inline_script(self):
        for cookie in (self.owner, ""):
            policy = dict(self.send("GET", "/", cookie).headers)["Content-Security-Policy"]
            self.assertIn("frame-ancestors 'none'", policy)
            self.assertNotIn("unsafe", policy)
        for path in ("/static/kit/..%2F..%2Fserver.py", "/cards/..%2Fkit%2Fdom", "/cards/_books"):
            self.assertEqual(self.send("GET", path).status, 404)

    def test_a_file_is_packed_and_then_not_sent_again(self):
        first = self.send("GET", "/cards/waiting", **{"accept-encoding": "gzip"})
        self.assertEqual(gzip.decompress(first.body).decode(), cards.page("waiting"))
        again = self.send("GET", "/cards/waiting", **{"if-none-match": dict(first.headers)["ETag"]})
        self.assertEqual(again.status, 304)

    def test_every_named_card_is_one_whole_document(self):
        named = {tool.options["card"] for tool in self.site.catalog.offers["tools"].values()}
        self.assertEqual(named - {None}, set(cards.names()))
        for name in cards.names():
            self.assertNotRegex(cards.assemble(name).script, r"(?m)^(import|export) |</script")

    def test_no_script_turns_text_into_markup_or_names_another_host(self):
        banned = r"innerHTML|outerHTML|insertAdjacentHTML|srcdoc|\beval\(|https?://(?!www\.w3\.org)"
        for path in cards.STATIC.rglob("*.*"):
            self.assertIsNone(re.search(banned, path.read_text("utf-8")), path)
