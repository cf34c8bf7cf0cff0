import base64
import hashlib
import json
from urllib.parse import parse_qsl, urlencode, urlsplit

from protocol.schema import Invalid
from protocol.seals import spell
from tests.mcp_support import ACCRUAL, McpCase, browser, request
from wire.fetch import fetch

BACK, VERIFIER, SECRET = "https://app.example/back", "v" * 43, "s+" * 16
CHOICES = [("answer", "allow"), ("desk", "books"), ("access", "propose"), ("days", "30")]


class OAuth(McpCase):
    def setUp(self):
        super().setUp()
        self.client = self.register()[1]["client_id"]

    def send(self, path, body=None, headers=None):
        reply = fetch("POST" if body else "GET", self.url + path, headers, body and body.encode())
        return reply.status, json.loads(reply.body)

    def register(self, **details):
        usual = {"redirect_uris": [BACK], "token_endpoint_auth_method": "none"}
        return self.send("/oauth/register", json.dumps(usual | {"client_name": "<App>"} | details))

    def authorize(self, choices=CHOICES, headers=None, **changes):
        query = {
            "response_type": "code",
            "client_id": self.client,
            "redirect_uri": BACK,
            "state": "a b\r\n",
            "code_challenge": spell(hashlib.sha256(VERIFIER.encode()).digest()),
            "code_challenge_method": "S256",
            "resource": f"{self.url}/mcp",
        }
        url = f"{self.url}/oauth/authorize?{urlencode(query | changes)}"
        headers = browser(self.gate, self.site) if headers is None else headers
        choices = choices and [*choices, ("key", headers.get("Remit-Key", ""))]
        return fetch(
            "POST" if choices else "GET", url, headers, urlencode(choices).encode() or None
        )

    def returned(self, *arguments, **changes):
        location = self.authorize(*arguments, **changes).headers["location"]
        return dict(parse_qsl(urlsplit(location).query))

    def exchange(self, **form):
        return self.send("/oauth/token", urlencode({"client_id": self.client} | form))[1]

    def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": BACK}
        return self.exchange(grant_type="authorization_code", **form | changes)

    def refresh(self, tokens, **changes):
        token = tokens["refresh_token"]
        return self.exchange(grant_type="refresh_token", refresh_token=token, **changes)

    def link(self, choices=CHOICES):
        return self.redeem(self.returned(choices)["code"])

    def works(self, token):
        return self.post(request("ping"), {"Authorization": f"Bearer {token}"}).status == 200

    def test_a_401_leads_to_the_metadata(self):
        self.start({"server": {"public_url": "https://remit.example"}})
        challenge = self.post(request("ping"), {"Authorization": ""}).headers["www-authenticate"]
        path = "/.well-known/oauth-protected-resource/mcp"
        self.assertIn(f'resource_metadata="https://remit.example{path}"', challenge)
        self.assertEqual(self.send(path)[1]["resource"], "https://remit.example/mcp")
        issuer = self.send("/.well-known/oauth-authorization-server")[1]["issuer"]
        self.assertEqual([issuer], self.send(path)[1]["authorization_servers"])

    def test_a_token_is_an_agents_within_what_was_chosen(self):
        returned = self.returned()
        self.assertEqual((returned["state"], returned["iss"]), ("a b\r\n", self.url))
        token = self.redeem(returned["code"])["access_token"]
        self.start()
        id = self.call(token, "accrual_propose", **ACCRUAL)["id"]
        self.assertIn("Only a person", self.error(token, "answer_decision", id=id, answer="accept"))
        self.assertIn("may not use", self.error(token, "get_spending"))
        reader = self.link([*CHOICES, ("access", "read")])["access_token"]
        self.assertIn("only read", self.error(reader, "accrual_propose", **ACCRUAL))
        self.assertNotIn(token, (self.data / "audit.jsonl").read_text())

    def test_consent_needs_a_signed_in_person_on_this_site(self):
        page = self.authorize([])
        self.assertIn(b"&lt;App&gt;", page.body)
        self.assertIn("frame-ancestors 'none'", page.headers["content-security-policy"])
        signed_in = browser(self.gate, self.site)
        for headers, status in [
            ({}, 401),
            ({"Authorization": f"Bearer {self.owner}"}, 401),
            ({"Cookie": signed_in["Cookie"], "Origin": self.url}, 401),
            (signed_in | {"Origin": "https://app.example"}, 403),
        ]:
            self.assertEqual(self.authorize(headers=headers).status, status)
        self.assertEqual(self.returned([("answer", "deny")])["error"], "access_denied")
        self.assertEqual(self.authorize([("answer", "allow"), ("days", "30")]).status, 400)

    def test_bad_requests_for_a_code(self):
        for changes in ({"client_id": "no"}, {"redirect_uri": BACK + "/"}, {"redirect_uri": "["}):
            reply = self.authorize(**changes)
            self.assertEqual((reply.status, "location" in reply.headers), (400, False))

    def test_a_fault_sends_the_browser_back_only_to_a_trusted_address(self):
        faults = {
            "invalid_request": {"code_challenge_method": "plain"},
            "invalid_target": {"resource": "https://other.example"},
            "unsupported_response_type": {"response_type": "token"},
        }
        for changes in faults.values():
            reply = self.authorize([], **changes)
            self.assertEqual((reply.status, "location" in reply.headers), (400, False))
        self.client = self.register(redirect_uris=["http://localhost/"])[1]["client_id"]
        for error, changes in faults.items():
            returned = self.returned([], redirect_uri="http://localhost/", **changes)
            self.assertEqual(returned["error"], error)

    def test_a_code_needs_its_verifier_but_not_its_address_again(self):
        self.client = self.register(redirect_uris=[BACK, BACK + "2"])[1]["client_id"]
        code = self.returned()["code"]
        self.assertEqual(self.redeem(code, code_verifier="")["error"], "invalid_request")
        self.assertEqual(self.exchange(code=code)["error"], "invalid_request")
        self.assertIn("access_token", self.redeem(code, redirect_uri=""))
        weak = self.returned(code_challenge=spell(hashlib.sha256(b"1").digest()))["code"]
        self.assertEqual(self.redeem(weak, code_verifier="1")["error"], "invalid_grant")

    def test_a_code_is_its_clients_own_and_works_once(self):
        code, other = self.returned()["code"], self.register()[1]["client_id"]
        for changes in ({"code_verifier": "w" * 43}, {"redirect_uri": "x"}, {"client_id": other}):
            self.assertEqual(self.redeem(code, **changes)["error"], "invalid_grant")
        self.assertEqual(self.redeem(code, resource="https://o.example")["error"], "invalid_target")
        tokens = self.redeem(code)
        self.assertTrue(self.works(tokens["access_token"]))
        self.assertFalse(self.works(code) or self.works(tokens["refresh_token"]))
        self.assertEqual(self.redeem(code)["error"], "invalid_grant")
        self.assertFalse(self.works(tokens["access_token"]))

    def test_a_replayed_refresh_token_ends_the_link(self):
        first = self.link()
        second = self.refresh(first)
        self.assertTrue(self.works(second["access_token"]))
        self.assertEqual(self.refresh(first)["error"], "invalid_grant")
        self.assertFalse(self.works(second["access_token"]))
        self.assertEqual(self.refresh(second)["error"], "invalid_grant")

    def test_everything_expires(self):
        code, tokens = self.returned()["code"], self.link([*CHOICES, ("days", "1")])
        self.clock.now += 86_000
        self.assertEqual(self.redeem(code)["error"], "invalid_grant")
        self.assertFalse(self.works(tokens["access_token"]))
        tokens = self.refresh(tokens)
        self.assertEqual(tokens["expires_in"], 400)
        self.clock.now += 400
        self.assertEqual(self.refresh(tokens)["error"], "invalid_grant")

    def test_revoking_either_token_ends_both(self):
        for name in ("access_token", "refresh_token"):
            tokens = self.link()
            self.send("/oauth/revoke", urlencode({"client_id": self.client, "token": tokens[name]}))
            self.assertFalse(self.works(tokens["access_token"]))
            self.assertEqual(self.refresh(tokens)["error"], "invalid_grant")

    def test_registering_stores_nothing_and_takes_only_safe_addresses(self):
        head = self.gate.log.state.head
        for uris in (["http://app.example/"], ["javascript:x"], [BACK + "#x"], [], "x", [7]):
            self.assertEqual(self.register(redirect_uris=uris)[0], 400, uris)
        self.assertEqual(self.register(redirect_uris=["https://a.example;x/"])[0], 400)
        self.client = self.register(redirect_uris=["http://localhost:1/back"])[1]["client_id"]
        self.assertEqual(self.gate.log.state.head, head)
        self.assertIn("code", self.returned(redirect_uri="http://localhost:2/back"))

    def test_a_confidential_client_shows_its_secret(self):
        registered = self.register(token_endpoint_auth_method="client_secret_post")[1]
        self.client, secret = registered["client_id"], registered["client_secret"]
        code = self.returned()["code"]
        self.assertEqual(self.redeem(code)["error"], "invalid_client")
        self.assertIn("access_token", self.redeem(code, client_secret=secret))
        refused = self.exchange(grant_type="client_credentials", client_secret=secret)
        self.assertEqual(refused["error"], "unauthorized_client")

    def test_a_platforms_own_token_lists_tools_and_reads_nothing(self):
        alexa = {"name": "Alexa+", "redirect_uris": [BACK], "secret_from": "ALEXA_SECRET"}
        sections = {"server": {"clients": {"alexa": alexa}, "challenge": False}}
        self.assertRaisesRegex(Invalid, "ALEXA_SECRET", self.start, sections)
        self.start(sections, environment={"ALEXA_SECRET": SECRET})
        self.assertNotIn("www-authenticate", self.post(b"", {"Authorization": ""}).headers)
        basic = {"Authorization": "Basic " + base64.b64encode(f"alexa:{SECRET}".encode()).decode()}
        form = "grant_type=client_credentials&scope=mcp:service"
        self.agent = self.send("/oauth/token", form, basic)[1]["access_token"]
        self.assertEqual(
            len(self.ask("tools/list")["tools"]), len(self.site.catalog.offers["tools"])
        )
        self.assertEqual(self.post(request("tools/call", {"name": "audit_trail"})).status, 403)
        self.assertEqual(self.ask("resources/read", {"uri": "remit://books/policy"}), -32602)
        self.assertEqual(self.send("/metrics", None, self.headers({}))[0], 401)
        self.client = "alexa"
        code = self.returned(scope="mcp:tools")["code"]
        self.assertTrue(self.works(self.redeem(code, client_secret=SECRET)["access_token"]))
