"""Every tool and route, with every role and with no credential. A new one needs an entry here."""

import io
import json
import logging
import re

import host
from gate.callers import ROLES
from tests.mcp_support import browser
from tests.phone_support import WholeCase
from wire.fetch import fetch

EVERYONE, BOOKS, OWN = set(ROLES), {"controller", "cfo", "owner"}, {"member", "owner"}
# The roles; what they and their agents may call; and what only they themselves may.
TOOLS = [
    (
        EVERYONE,
        "list_waiting audit_trail get_settings update_settings preview_settings",
        "answer_decision",
    ),
    (
        BOOKS,
        "close_status update_task top_variances variance_explain cash_runway check_books "
        "morning_briefing accrual_propose list_entries void_entry describe_books close_pack",
        "approve_entry reverse_entry lock_period reopen_period export_entries",
    ),
    (
        OWN,
        "execute_transaction get_transaction_status cancel_transaction list_transactions "
        "find_transaction_capabilities get_spending payment_statement list_recipients "
        "save_recipient try_payment_scene",
        "settle_transaction erase_transaction forget_recipient",
    ),
    (
        OWN,
        "draft_task start_task get_job_status cancel_job set_mode relay_message answer_inbound "
        "list_history call_again simulate_call play_other_side",
        "erase_call",
    ),
]
# These show nothing of anyone's, or prove their own requests, and have tests of their own.
PUBLIC = re.compile(
    r"GET /(|books|payments|calls|log|trace|settings)|GET /(decisions|cards|static)/.*"
    r"|GET /\.well-known/.*"
    r"|\w+ /(signin|invitation|oauth/.*|payments/webhooks/.*)"
    r"|POST /phone/(incoming|status|script|recorded).*|GET /phone/stream/.*"
    r"|(GET|DELETE) /mcp|GET /local"
)
# The roles, and the credentials of theirs that get in.
ANY, BEARER, PERSON, BROWSER = "agent token browser", "agent token", "token browser", "browser"
ROUTES = {
    "POST /mcp": (EVERYONE, BEARER),
    "POST /books/import": (BOOKS, PERSON),
    "GET /books/exports/{id}": (BOOKS, ANY),
    "GET /books/pack/{period}": (BOOKS, ANY),
    "GET /payments/statement.csv": (OWN, ANY),
    "GET /phone/recordings/{call}": (OWN, PERSON),
    "GET /metrics": ({"owner"}, BEARER),
    "GET /console/events": (EVERYONE, "browser cookie guess"),
    "POST /local": (set(), ""),
    "POST /console/tokens": ({"owner"}, BROWSER),
    "POST /console/people": ({"owner"}, BROWSER),
    "POST /console/invitations": ({"owner"}, BROWSER),
    **dict.fromkeys(
        (
            "GET /console/conversation", "POST /console/say", "POST /console/call",
            "GET /console/people", "POST /console/revoke",
            "GET /console/session", "GET /console/decisions/{id}", "GET /console/settings",
            "POST /console/verify", "POST /signout",
        ),
        (EVERYONE, BROWSER),
    ),
}  # fmt: skip
BODIES = {
    "/console/tokens": {"name": "t", "person": "owner", "days": 1, "read_only": True},
    "/console/people": {"name": "new", "roles": ["member"]},
    "/console/invitations": {"name": "guest", "roles": ["member"]},
}
PHONE = "08031234567"


class Access(WholeCase):
    def setUp(self):
        super().setUp()
        self.start(environment={"SOME_API_KEY": "hunter2hunter2"})
        self.tokens = {role: self.token(f"a {role}", role) for role in ROLES}
        self.agents = {role: self.token("bot", "agent", f"a {role}") for role in ROLES}

    def barred(self, token, tool, **arguments):
        result = self.result(token, tool, **arguments)
        return bool(re.search("may not use|Only a person", result["content"][0]["text"]))

    def test_every_tool_with_every_role(self):
        listed = {tool for _, *groups in TOOLS for group in groups for tool in group.split()}
        self.assertEqual(listed, set(self.site.catalog.offers["tools"]))
        accrual = {"amount": 9000, "account": "Rent", "vendor": "V"}
        waiting = self.call(self.agents["owner"], "accrual_propose", **accrual)["id"]
        for roles, anyones, personal in TOOLS:
            for role in ROLES:
                for tool in f"{anyones} {personal}".split():
                    with self.subTest(role=role, tool=tool):
                        self.assertEqual(
                            self.barred(self.tokens[role], tool, x=1), role not in roles
                        )
                        if tool not in ("answer_decision", "approve_entry"):
                            allowed = role in roles and tool in anyones.split()
                            self.assertEqual(self.barred(self.agents[role], tool, x=1), not allowed)
        for agent in self.agents.values():
            self.error(agent, "approve_entry", id=waiting)
            self.error(agent, "answer_decision", id=waiting, answer="accept")
        self.assertEqual(self.gate.operation(waiting).status, "pending")

    def test_every_route_with_every_credential(self):
        self.serve({"server": {"demos": True}})  # with a phone, which has routes of its own
        served = {f"{m} {path}" for path, ms in self.site.routes.handlers.items() for m in ms}
        self.assertEqual({route for route in served if not PUBLIC.fullmatch(route)}, set(ROUTES))
        for role in ROLES:
            signed_in = browser(self.gate, self.site, f"a {role}")
            shown = {
                "nothing": {},
                "agent": {"Authorization": f"Bearer {self.agents[role]}"},
                "token": {"Authorization": f"Bearer {self.tokens[role]}"},
                "cookie": {"Cookie": signed_in["Cookie"], "Origin": self.url},
                "guess": signed_in | {"Remit-Key": signed_in["Cookie"].partition("=")[2]},
                "browser": signed_in,
            }
            for route, (roles, kinds) in ROUTES.items():
                method, path = route.replace("GET", "HEAD").split()
                body = json.dumps(BODIES.get(path, {})).encode() if method == "POST" else None
                for kind, headers in shown.items():
                    with self.subTest(role=role, route=route, kind=kind):
                        status = fetch(method, self.url + path, headers, body).status
                        allowed = role in roles and kind in kinds.split()
                        self.assertEqual(status not in (303, 401, 403), allowed, status)
                        self.assertLess(status, 500)

    def test_one_persons_agent_sees_nothing_of_anothers_calls_or_payments(self):
        theirs, other = self.agents["member"], self.agents["owner"]
        payment = self.call(
            theirs, "execute_transaction", capability="airtime", recipient=PHONE, amount=777
        )
        self.call(theirs, "save_recipient", name="Zuri", capability="airtime", recipient=PHONE)
        errand = self.call(theirs, "draft_task", request="Call Zedco and cancel my subscription")
        self.call(theirs, "start_task", id=errand["id"])
        for tool, offer in self.site.catalog.offers["tools"].items():
            calls = [{"id": payment["id"]}, {"id": errand["id"]}]
            for arguments in [{}, *calls] if offer.effect == "read" else calls:
                told = json.dumps(self.result(other, tool, **arguments))
                self.assertNotRegex(told, "(?i)zedco|zuri|ending 4567|pay_\\d|call_\\d", tool)
        self.assertEqual(self.gate.operation(payment["id"]).status, "pending")

    def test_secrets_in_free_text_reach_no_log_trace_or_error(self):
        person, agent = self.tokens["owner"], self.agents["owner"]
        secrets = ["hunter2hunter2", agent, "4111111111111111", "918273"]
        planted = " ".join(secrets[:3]) + " OTP 918273"
        valid = {
            "amount": 100, "account": "Rent", "vendor": "V", "capability": "airtime", "name": "Mum",
            "recipient": PHONE, "request": "Call Zedco and cancel my plan", "action": "finish",
            "task": "carrier invoices", "system": "quickbooks", "answer": "counter",
            "scene": "scam",
        }  # fmt: skip
        output = logging.StreamHandler(io.StringIO())
        logging.getLogger("remit").addHandler(output)
        self.addCleanup(logging.getLogger("remit").removeHandler, output)
        conversation = host.Conversation(
            f"{self.url}/mcp", lambda: (agent, person), None, self.gate.log.redactor
        )
        self.addCleanup(conversation.close)
        seen = []
        for tool, offer in self.site.catalog.offers["tools"].items():
            schema = offer.arguments.schema
            needed = {name: valid.get(name, 100) for name in (*schema.get("required", ()),)}
            needed |= {"amount": 100} if "amount" in schema["properties"] else {}
            for name in schema["properties"]:
                text = f"{valid.get(name, '')} {planted}"
                answer = conversation.call(tool, needed | {name: text})
                seen.append(json.dumps(answer["trace"]))
                if answer["result"].get("isError"):
                    seen.append(json.dumps(answer["result"]))
        seen += [(self.data / "audit.jsonl").read_text(), output.stream.getvalue()]
        for text in seen:
            self.assertEqual(
                [s for s in secrets if s.casefold() in text.casefold()], [], text[-900:]
            )
