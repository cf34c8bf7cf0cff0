"""Every class of reply in each vendor's documentation, and that any other proves nothing."""

import hmac
import json
import random
import unittest

from payments.payment import Order, naira
from payments.registry import ADAPTERS
from payments.vendors.vendor import Options, Unavailable
from tests.payments_support import ACCOUNT, KEYS, METER, PHONE
from wire.fetch import Fetched, NoReply, NotSent
from wire.messages import Request

REFERENCE = "202701021100r9xabcdefabcdef"
UNKNOWN = {"pending", "stuck", "unclear"}


class AdapterCase:
    """`replies` answers by the path's end, with (status, body), a list of those or an error."""

    def setUp(self):
        self.sent, self.replies, self.now = [], dict(self.preparing), 0
        self.vendor = self.open()

    def open(self, keys=None, **options):
        options, keys = Options(self.kind, **options), KEYS | (keys or {})
        return ADAPTERS[self.kind]("main", options, keys, self.fetch, lambda: self.now)

    def fetch(self, method, url, headers, body, seconds):
        self.sent.append((url, headers, json.loads(body or "null")))
        found = [reply for end, reply in self.replies.items() if url.split("?")[0].endswith(end)]
        reply = found[0] if found else (404, b"Not found")
        reply = reply.pop(0) if isinstance(reply, list) else reply
        if isinstance(reply, Exception):
            raise reply
        status, body = reply
        return Fetched(status, {}, body if isinstance(body, bytes) else json.dumps(body).encode())

    def send(self, body, status=200):
        self.replies[self.paying] = body if isinstance(body, Exception) else (status, body)
        return self.vendor.send(self.order, REFERENCE).proof

    def look_up(self, body, status=200):
        self.replies[self.looking] = body if isinstance(body, Exception) else (status, body)
        return self.vendor.look_up(self.order, REFERENCE).proof

    def test_a_refused_connection_is_not_sent_and_a_lost_reply_is_unclear(self):
        self.assertEqual((self.send(NotSent()), self.send(NoReply())), ("not_sent", "unclear"))
        self.assertEqual({self.look_up(NotSent()), self.look_up(NoReply())}, {"unclear"})

    def test_redirects_throttling_and_server_errors_prove_nothing_whatever_they_say(self):
        for status in (302, 408, 429, 500, 502, 504):
            for body in (self.success(), self.refusal):
                self.assertEqual({self.send(body, status), self.look_up(body, status)}, {"unclear"})

    def test_sandbox_with_no_url_never_reaches_live_money(self):
        vendor = self.open({"PAYSTACK_SECRET_KEY": "sk_test_1"}, sandbox=True)
        self.assertRegex(vendor.url, "sandbox|paystack")
        self.assertEqual((vendor.is_live(), self.vendor.is_live()), (False, True))

    def test_junk_proves_nothing(self):
        for body in (
            b"",
            b"<html>",
            b'{"code":"0',
            b"\xff",
            b"[" * 100_000,
            b"1e9999999999999999999",
            [],
            None,
            {},
        ):
            for status in (200, 400, 401, 404):
                self.assertEqual({self.send(body, status), self.look_up(body, status)}, {"unclear"})

    def test_a_damaged_success_never_crashes_and_never_proves_a_failure(self):
        chance = random.Random(5)
        junk = (None, [], {}, "", "x", "NaN", "1e400", -1, 1.005, True, [{}], {"a": []})

        def damaged(value):
            if chance.random() < 0.15:
                return chance.choice(junk)
            return {k: damaged(v) for k, v in value.items()} if isinstance(value, dict) else value

        for _ in range(300):
            self.assertIn(self.send(damaged(self.success())), {"delivered", *UNKNOWN})


class VTpass(AdapterCase, unittest.TestCase):
    kind, paying, looking, preparing = "vtpass", "/pay", "/requery", ()
    order = Order("airtime", PHONE, "9mobile", naira("500.50"))
    refusal = {"code": "016"}  # noqa: RUF012

    def success(self, **record):
        record = {"status": "delivered", "unique_element": PHONE, "amount": 500.5} | record
        return {"code": "000", "requestId": REFERENCE, "content": {"transactions": record}}

    def test_the_request(self):
        self.assertEqual(self.send(self.success()), "delivered")
        ((url, headers, body),) = self.sent
        self.assertEqual(
            (url, headers["secret-key"]), ("https://vtpass.com/api/pay", "made-up-key")
        )
        expected = {
            "request_id": REFERENCE,
            "serviceID": "etisalat",
            "amount": 500.5,
            "phone": PHONE,
        }
        self.assertEqual(body, expected)

    def test_each_code(self):
        for proofs, codes in (
            (UNKNOWN, "000 001 099 089 083 044 014 015 777"),
            ({"vendor_fault"}, "016 091 018 021 022 023 024 027 028 087 030 034 035 020"),
            ({"refused"}, "019 010 011 012 013 017 025 026 031 032 085"),
            ({"reversed"}, "040"),
        ):
            for code in codes.split():
                self.assertIn(self.send({"code": code}), proofs, code)
        self.assertEqual(self.send({"code": "044"}), "stuck")
        self.assertEqual(self.send({"code": "087"}, 401), "vendor_fault")

    def test_each_status(self):
        for status, proof in (
            ("initiated", "pending"), ("pending", "pending"), ("failed", "vendor_fault"),
            ("reversed", "reversed"), ("resolved", "unclear"), (None, "unclear"),
        ):  # fmt: skip
            self.assertEqual(self.send(self.success(status=status)), proof)
            self.assertEqual(self.look_up(self.success(status=status) | {"code": "001"}), proof)

    def test_a_lookup_that_is_refused_says_nothing_of_the_payment(self):
        for code in ("087", "027", "018", "011", "030", "085"):
            self.assertEqual(self.look_up({"code": code}), "unclear")
        self.assertEqual(self.look_up({"code": "015"}), "missing")

    def test_a_reply_that_is_not_ours_or_contradicts_itself_is_unclear(self):
        for body in (
            self.success(amount=5000),
            self.success(unique_element="08030000000"),
            self.success() | {"requestId": "another"},
            self.success() | {"code": "016"},
            {"code": "016", "requestId": "another"},
        ):
            self.assertEqual(self.send(body), "unclear")
        self.assertEqual(self.send(self.success(amount="500.50")), "delivered")

    def test_a_token_in_any_of_its_places(self):
        order = Order("bill", METER, "eko", naira("500.50"), "prepaid")
        for field in ("purchased_code", "token", "Token"):
            reply = self.success(unique_element=METER) | {field: "Token : 1234-5678"}
            self.replies["/pay"] = (200, reply)
            self.assertEqual(self.vendor.send(order, REFERENCE).token, "1234-5678")

    def test_a_bad_meter_verifies_with_a_good_code(self):
        for content in ({"error": "wrong"}, {"WrongBillersCode": True}):
            self.replies["/merchant-verify"] = (200, {"code": "000", "content": content})
            self.assertTrue(self.vendor.holder(self.order).invalid)

    def test_a_price_list_in_the_old_spelling(self):
        plan = {"variation_code": "a", "name": "A", "variation_amount": "100.00"}
        self.replies["/service-variations"] = (200, {"content": {"varations": [plan, {}]}})
        self.assertEqual(self.vendor.plans("data", "mtn"), [("a", "A", naira(100))])

    def test_only_its_own_sandbox_host_or_the_settings_make_a_sandbox(self):
        urls = ("https://sandbox.vtpass.com/api", "http://127.0.0.1:1/sandbox.vtpass.com", None)
        self.assertEqual([self.open(url=url).sandbox for url in urls], [True, False, False])

    def test_the_check_names_a_wrong_key(self):
        self.replies["/balance"] = [(200, {"contents": {"balance": 9}}), (401, {"code": "087"})]
        self.assertEqual(self.vendor.balance(), "9 naira")
        self.assertRaisesRegex(Unavailable, "keys are wrong", self.vendor.balance)


class Reloadly(AdapterCase, unittest.TestCase):
    kind, paying, looking = "reloadly", "/topups", "/reports/transactions"
    preparing = (("/oauth/token", (200, {"access_token": "t", "expires_in": 3600})),)
    order = Order("airtime", PHONE, "mtn", naira(500))
    refusal = {"errorCode": "INSUFFICIENT_BALANCE"}  # noqa: RUF012

    def success(self, **record):
        return {
            "transactionId": 7,
            "status": "SUCCESSFUL",
            "customIdentifier": REFERENCE.upper(),
            "recipientPhone": "2348031234567",
            "requestedAmount": 500,
            "requestedAmountCurrencyCode": "NGN",
        } | record

    def test_the_request_is_in_naira_to_the_listed_operator(self):
        operators = [
            {"operatorId": 1, "name": "MTN Nigeria Data", "data": True},
            {"operatorId": 2, "name": "MTN Nigeria"},
        ]
        self.replies["/countries/NG"] = (200, operators)
        self.assertEqual(self.send(self.success()), "delivered")
        body = self.sent[-1][2]
        self.assertEqual((body["operatorId"], body["useLocalAmount"]), (2, True))
        self.assertEqual(body["recipientPhone"], {"countryCode": "NG", "number": "2348031234567"})

    def test_keys_go_to_reloadly_only_when_the_url_is_theirs(self):
        for url, auth in ((None, "https://auth.reloadly.com"), ("http://localhost:9",) * 2):
            self.sent.clear()
            self.open(url=url).send(self.order, REFERENCE)
            self.assertEqual(self.sent[0][0], f"{auth}/oauth/token")

    def test_each_error_and_status(self):
        for proofs, codes in (
            (
                {"vendor_fault"},
                "INSUFFICIENT_BALANCE OPERATOR_NOT_IN_SERVICE COUNTRY_NOT_SUPPORTED"
                " OPERATOR_UNAVAILABLE_OR_CURRENTLY_INACTIVE INACTIVE_ACCOUNT ACCOUNT_NOT_FOUND"
                " MAX_DAILY_TRANSACTION_AMOUNT_REACHED MAX_DAILY_TRANSACTION_COUNT_REACHED",
            ),
            (
                {"refused"},
                "INVALID_RECIPIENT_PHONE INVALID_SENDER_PHONE INVALID_PHONE_NUMBER INVALID_AMOUNT"
                " INVALID_AMOUNT_FOR_OPERATOR COULD_NOT_AUTO_DETECT_OPERATOR"
                " PHONE_RECENTLY_RECHARGED",
            ),
            (
                UNKNOWN,
                "CUSTOM_IDENTIFIER_ALREADY_USED TOPUP_TRANSACTION_FAILED NEW_CODE"
                " TRANSACTION_CANNOT_BE_PROCESSED_AT_THE_MOMENT",
            ),
        ):
            for code in codes.split():
                self.assertIn(self.send({"errorCode": code}, 400), proofs, code)
        proofs = [self.send(self.success(status=s)) for s in ("PROCESSING", "REFUNDED", "FAILED")]
        self.assertEqual(proofs, ["pending", "vendor_fault", "vendor_fault"])

    def test_a_success_that_is_not_ours_is_unclear(self):
        for change in (
            {"requestedAmountCurrencyCode": "USD"},
            {"requestedAmount": 50},
            {"recipientPhone": "2348030000000"},
            {"customIdentifier": "another"},
        ):
            self.assertEqual(self.send(self.success(**change)), "unclear")

    def test_a_stale_token_is_renewed_once(self):
        for second, proof in (
            ((200, self.success()), "delivered"),
            ((401, {"errorCode": "INVALID_TOKEN"}), "vendor_fault"),
        ):
            self.replies["/topups"] = [(401, {"errorCode": "TOKEN_EXPIRED"}), second]
            self.assertEqual(self.vendor.send(self.order, REFERENCE).proof, proof)

    def test_without_a_token_nothing_is_sent(self):
        self.send(self.success())
        self.now, self.replies["/oauth/token"] = 3600, NoReply()
        self.assertEqual(self.send(self.success()), "not_sent")

    def test_the_report(self):
        self.replies["/7/status"] = (200, {"status": "SUCCESSFUL"})
        failed, running = self.success(status="FAILED"), self.success(status="PROCESSING")
        for rows, proof in (
            ([], "missing"),
            ([self.success(status=None)], "delivered"),
            ([failed, self.success()], "delivered"),
            ([failed, running], "pending"),
            ([failed], "vendor_fault"),
            ([failed | {"customIdentifier": "another"}], "unclear"),
        ):
            self.assertEqual(self.look_up({"content": rows}), proof)

    def test_the_webhook_signature(self):
        signature = hmac.new(b"hook", b"{}:12", "sha256").hexdigest()
        headers = {"x-reloadly-signature": signature, "x-reloadly-request-timestamp": "12"}
        vendor = self.open({"RELOADLY_WEBHOOK_SECRET": "hook"})
        signed = [vendor.signed(Request("POST", "", "", headers, body)) for body in (b"{}", b"[]")]
        self.assertEqual(signed, [True, False])


class Paystack(AdapterCase, unittest.TestCase):
    kind, paying, looking = "paystack", "/transfer", f"/verify/{REFERENCE}"
    preparing = (("/transferrecipient", (201, {"data": {"recipient_code": "RCP_1"}})),)
    order = Order("transfer", ACCOUNT, "011", naira(500))
    refusal = {"status": False, "code": "invalid_transfer_recipient"}  # noqa: RUF012

    def success(self, **data):
        data = {"status": "success", "reference": REFERENCE, "amount": 50_000} | data
        return {"status": True, "data": data}

    def test_the_request_is_in_kobo_with_the_account_as_text(self):
        self.assertEqual(self.send(self.success(recipient=8)), "delivered")
        self.assertEqual(self.sent[0][2]["account_number"], ACCOUNT)
        self.assertEqual(
            (self.sent[1][2]["amount"], self.sent[1][2]["recipient"]), (50_000, "RCP_1")
        )

    def test_each_status(self):
        for proofs, statuses in (
            (UNKNOWN, "pending received otp queued"),
            ({"refused"}, "failed abandoned blocked rejected reversed"),
        ):
            for status in statuses.split():
                self.assertIn(self.send(self.success(status=status)), proofs)
                self.assertIn(self.look_up(self.success(status=status)), proofs)

    def test_each_error(self):
        for status, error, proof in (
            (401, {}, "vendor_fault"),
            (400, self.refusal, "refused"),
            (400, {"message": "Your balance is not enough to fulfil this request"}, "vendor_fault"),
            (400, {"code": "insufficient_balance"}, "vendor_fault"),
            (400, {"message": "Invalid reference"}, "refused"),
            (400, {"code": "duplicate_transfer_reference"}, "pending"),
            (400, {"message": "Invalid reference: it already exists"}, "pending"),
            (400, {"message": "Something new"}, "unclear"),
        ):
            self.assertEqual(self.send({"status": False} | error, status), proof)
            self.assertEqual(self.look_up({"status": False} | error, status), "unclear")
        self.assertEqual(
            self.look_up({"status": False, "message": "Transfer not found"}, 404), "missing"
        )

    def test_a_success_that_is_not_ours_is_unclear(self):
        other = {"details": {"account_number": "0000000220"}}
        for change in (
            {"amount": 500},
            {"currency": "GHS"},
            {"reference": "x"},
            {"recipient": other},
        ):
            self.assertEqual(self.look_up(self.success(**change)), "unclear")

    def test_a_recipient_that_cannot_be_made_is_not_sent(self):
        for reply in (NoReply(), (500, {})):
            self.replies["/transferrecipient"] = reply
            self.assertEqual(self.send(self.success()), "not_sent")

    def test_fees(self):
        orders = [self.order._replace(amount=naira(n)) for n in (5000, 5001, 10_000, 50_001)]
        self.assertEqual([self.vendor.fee(order).major for order in orders], [10, 25, 75, 100])

    def test_a_test_key_at_paystack_is_a_sandbox(self):
        key = {"PAYSTACK_SECRET_KEY": "sk_test_1"}
        vendors = (self.vendor, self.open(key), self.open(key, url="http://localhost"))
        self.assertEqual([vendor.sandbox for vendor in vendors], [False, True, False])
