"""Drives the console in Chromium as a person would, through every demo scene of the three desks.

    python -m checks.browser AXE_JS [BOOKS_FOLDER] [--shots FOLDER]

AXE_JS is `axe.min.js` from the npm package axe-core. BOOKS_FOLDER holds `hackclub_ledger.csv`.
Every test also fails on a console error, a request to another host or a serious axe finding.
"""

import argparse
import itertools
import json
import re
import sys
import unittest
from pathlib import Path
from unittest import mock

from playwright.sync_api import expect

import server
from calls import personas
from checks.browser_case import BrowserCase, options
from gate.callers import SERVER
from web import signin
from wire.fetch import fetch

SIZES = {"phone": (390, 844), "display": (1280, 800), "laptop": (1440, 900)}
VIEWS = ("/", "/books", "/payments", "/calls", "/log", "/trace", "/settings")
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
PAGE_BYTES_MAX = 200_000
OTHER_HOST = """([srcdoc, result]) => {
  const frame = Object.assign(document.createElement("iframe"), {srcdoc, width: 600, height: 700});
  frame.sandbox = "allow-scripts";
  const send = (message) => frame.contentWindow.postMessage({jsonrpc: "2.0", ...message}, "*");
  onmessage = ({data: {id, method, params}}) => {
    if (method === "ui/initialize") send({id, result: {hostInfo: {name: "Other"}}});
    if (method === "ui/open-link") document.title = params.url;
    if (method.endsWith("/initialized"))
      send({method: "ui/notifications/tool-result", params: result});
  };
  document.body.append(frame);
}"""


class Books(BrowserCase):
    def test_closing_the_demo_month(self):
        self.press(self.page, "Give me my morning briefing")
        self.sees(self.card("briefing"), "Demo")
        self.inspect("briefing")
        self.say("Why is freight over budget?")
        expect(self.card("drivers").get_by_role("img")).to_be_visible()
        self.inspect("drivers")
        self.say("Which bills are missing?")
        self.card("checks").get_by_role("button", name=re.compile("Accrue")).first.click()
        self.sees(self.page.get_by_role("region", name="Needs you"), "9,500")
        self.inspect("accrual")
        first = self.card("accrual")
        self.say("approve it")
        self.sees(first, "Approved by")
        self.sees(self.page, "Nothing is waiting")
        self.say("Export the entries for QuickBooks")
        with self.page.expect_download() as download:
            self.card("download").get_by_role("button").first.click()
        self.assertIn("9500.00", Path(download.value.path()).read_text("utf-8"))

    def test_an_entry_is_opened_from_the_list_and_voided(self):
        self.say("Accrue 100 for rent from Quay")
        self.open("Books")
        self.press(self.card("entries"), "Quay")
        expect(self.page.locator("dialog iframe")).to_be_visible()
        entry = self.card("entries")
        entry.get_by_text("Details").click()
        entry.get_by_label("Reason").fill("Billed after all")
        self.press(entry, "Void")
        self.sees(entry.locator(".heading"), "Voided")

    def test_real_books_dropped_on_the_page(self):
        if not options.books:
            self.skipTest("no folder of books was given")
        self.open("Books")
        chooser = self.page.locator("input[type=file]")
        chooser.set_input_files({"name": "x.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"})
        self.sees(self.page.get_by_role("alert"), "x.csv")
        self.expect_refusals(400)
        chooser.set_input_files(options.books / "hackclub_ledger.csv")
        self.sees(self.card("books"), "hackclub_ledger.csv")
        expect(self.page.locator(".page .demo")).to_have_count(0)
        self.inspect("real-books")
        self.open("Home")
        self.say("What was our runway on 2017-06-30?")
        self.sees(self.card("runway"), "22,786.48")
        self.say("Accrue 6,000 to rent for Acme")
        self.sees(self.card("accrual"), "Pending")
        expect(self.card("accrual").get_by_role("button", name="Approve")).to_have_count(0)
        self.page = self.visit(self.invite("Cleo", "CFO"))
        self.press(self.page, "Sign in as cleo")
        self.press(self.page.get_by_role("region", name="Needs you"), "Approve")
        self.sees(self.page, "Nothing is waiting")
        self.assertEqual(next(self.gate.operations("accrual")).status, "posted")

    def invite(self, name, role):
        self.open("Settings")
        form = self.page.locator("details:visible", has_text="Invite someone")
        form.get_by_text("Invite someone").click()
        form.get_by_label("Their name").fill(name)
        form.get_by_label(role).check()
        self.press(form, "Make an invitation")
        return self.page.get_by_label("This link signs in").input_value()


class Payments(BrowserCase):
    def test_a_payment_takes_a_click(self):
        self.open("Payments")
        self.page.get_by_label("What to pay").fill("Send 500 naira MTN airtime to 0803 000 0001")
        self.page.keyboard.press("Enter")
        payment = self.card("payment")
        self.inspect("payment")
        self.say("yes")
        self.assertEqual(next(self.gate.operations("payment")).status, "pending")
        self.press(payment, "Confirm")
        self.sees(payment, "Succeeded")

    def test_a_lost_payment_resolves(self):
        self.say("Show me a lost payment")
        self.press(self.card("payment"), "Confirm")
        self.sees(self.card("payment"), "Unknown")
        self.sees(self.card("payment"), "Succeeded")
        self.inspect("lost-payment")

    def test_every_scene_from_the_payments_page(self):
        self.open("Payments")
        endings = ("Succeeded", "Refused", "Succeeded", "Succeeded", "Failed", "Reversed")
        scenes = self.card("payment-options").get_by_role("button", name="Play")
        expect(scenes).to_have_count(len(endings))
        for scene, ending in zip(scenes.all(), endings, strict=True):
            scene.press("Enter")
            if ending != "Refused":
                self.press(self.card("payment"), "Confirm")
            self.sees(self.card("payment").locator(".heading"), ending)
            self.press(self.page, "Close")
            expect(self.page.locator("dialog iframe")).to_have_count(0)


class Calls(BrowserCase):
    def setUp(self):
        super().setUp()
        start = personas.Actor.__init__

        def seeded(actor, persona, _, *rest):  # a persona varies its offers by its seed
            start(actor, persona, 1, *rest)

        self.enterContext(mock.patch.object(personas.Actor, "__init__", seeded))

    def decline_whatever_is_asked(self):
        decline = self.page.get_by_role("button", name="Decline")
        self.page.add_locator_handler(decline, lambda button: button.click())

    def dial(self, errand):
        self.say(errand)
        self.press(self.card("mandate"), "Confirm and call")
        expect(self.page.locator(".turn").last.locator('[data-card="call"]')).to_be_visible()
        return self.card("call")

    def ends(self, call, words):
        expect(call.locator("body")).to_contain_text(words, timeout=60_000)

    def test_a_return_in_japanese_is_heard_in_japanese(self):
        self.page.evaluate("window.said = []; speechSynthesis.speak = (u) => said.push(u.lang); 0")
        self.press(self.page, "Speak answers and calls aloud")
        call = self.dial(
            "Call Sakura Denki in Japanese and return my rice cooker for a full refund,"
            " no store credit"
        )
        self.ends(call, "It crosses a red line")
        self.inspect("japanese-call")
        self.ends(call, "Succeeded")
        self.assertLessEqual({"en", "ja"}, set(self.page.evaluate("said")))

    def test_declining_a_fee(self):
        call = self.dial("Call Streamly Plus and cancel my subscription")
        self.ends(call, "Needs your yes")
        self.inspect("fee")
        self.decline_whatever_is_asked()
        self.ends(call, "Agreed")
        expect(call.get_by_text("Cost", exact=True)).to_have_count(0)

    def test_a_flight_change_decided_on_its_own_page(self):
        self.dial("Call Aerolinea Condor in Spanish and move my flight to Friday, up to 80 dollars")
        self.page.locator(".need a.title").click(timeout=60_000)
        self.sees(self.page.locator(".page"), "left")
        self.inspect("decision")
        self.press(self.page.locator(".page"), "Accept")
        self.sees(self.page, "answer is recorded")

    def test_a_delivery_window(self):
        call = self.dial("Call Parcel Hop and move my delivery to tomorrow between 2 and 4")
        self.decline_whatever_is_asked()
        self.ends(call, "Agreed")

    def test_a_refund_and_its_reminder(self):
        self.ends(self.dial("Call Northwind Outfitters and chase my refund"), "Follow up")
        self.call(self.token("test", "agent"), "simulate_call", scene="reminder")
        self.sees(self.page.get_by_role("region", name="Needs you"), "Northwind")

    def test_a_scam_becomes_a_message(self):
        self.open("Calls")
        self.press(self.page, "A scam rings you")
        self.ends(self.card("call"), re.compile("scam", re.I))
        self.inspect("scam")

    def test_a_stranger_rings(self):
        self.say("Play an unknown call")
        self.press(self.card("call"), "Take a message")
        self.ends(self.card("call"), "Agreed")

    def test_an_earlier_card_stops_offering_what_words_replaced_or_started(self):
        self.say("Call Streamly Plus and cancel my subscription")
        first = self.card("mandate")
        self.say("actually, pay up to 40 dollars")
        self.sees(first, "Replaced")
        second = self.card("mandate")
        self.sees(second, "$40")
        self.say("yes")
        expect(second.get_by_role("button", name="Confirm and call")).to_have_count(0)

    def test_editing_a_mandate_and_taking_over(self):
        self.say("Call Streamly Plus and cancel my subscription")
        mandate = self.card("mandate")
        mandate.get_by_text("Edit", exact=True).click()
        mandate.get_by_label("Most to pay").fill("12")
        for label in ("Confirm and call", "Play the other side"):
            self.press(mandate, label)
            self.sees(mandate.get_by_role("alert"), "Save your edits first")
        self.press(mandate, "Save")
        self.sees(mandate.locator(".rows"), "$12")
        self.inspect("mandate")
        self.press(mandate, "Play the other side")
        self.press(self.card("call"), "Let me talk")
        self.card("call").get_by_label("Your words").fill("Good morning")
        self.press(self.card("call"), "Tell them")
        self.sees(self.card("call").get_by_role("log"), "Good morning")


class Console(BrowserCase):
    def propose(self, vendor="Acme", memo="Rent"):
        terms = {"amount": "6000", "account": "rent", "vendor": vendor, "memo": memo}
        return self.call(self.token("test", "agent"), "accrual_propose", **terms)

    def test_every_view_at_every_size(self):
        self.inspect("welcome")
        pending = self.propose()
        self.say("Show me a lost payment")
        self.say("How long will our cash last?")
        for path in (*VIEWS, f"/decisions/{pending['id']}"):
            self.page.goto(self.url + path)
            expect(self.page.get_by_role("heading", level=1).last).to_be_visible()
            expect(self.page.locator(".page .columns .slot:empty")).to_have_count(0)
            for size, scheme in itertools.product(SIZES, ("light", "dark")):
                self.page.set_viewport_size(
                    dict(zip(("width", "height"), SIZES[size], strict=True))
                )
                self.page.emulate_media(color_scheme=scheme)
                self.page.wait_for_timeout(300)  # for the cards to hear of both
                self.inspect(f"{path.split('/')[1] or 'home'}-{size}-{scheme}")

    def test_a_click_survives_a_card_that_is_drawn_again_under_it(self):
        held = []  # the card asks for its whole numbers, and draws itself again with the reply

        def hold(route):
            asks = "get_job_status" in route.request.post_data and not held
            held.append(route) if asks else route.continue_()

        self.page.route("**/console/call", hold)
        self.say("Call Streamly Plus and cancel my subscription")
        mandate = self.card("mandate")
        mandate.get_by_role("button", name="Discard").hover()
        self.page.mouse.down()
        with self.page.expect_response(lambda reply: reply.request == held[0].request):
            held[0].continue_()
        self.page.wait_for_timeout(200)  # a slow press
        self.page.mouse.up()
        expect(mandate.locator(".heading")).to_contain_text("Cancelled", timeout=5_000)

    def test_the_page_is_small(self):
        expect(self.page.locator(".scenes button").first).to_be_visible()
        sizes = "performance.getEntries().map((entry) => entry.decodedBodySize ?? 0)"
        size = sum(self.page.evaluate(sizes))
        usable = self.page.evaluate("performance.getEntriesByName('usable')[0].startTime")
        print(f"\nThe page is {size:,} bytes, and was usable after {usable:.0f} ms.")
        self.assertLess(size, PAGE_BYTES_MAX)

    def test_markup_shows_as_text(self):
        pending = self.propose(MARKUP, MARKUP)
        self.sees(self.page.get_by_role("region", name="Needs you"), MARKUP)
        self.say(MARKUP)
        self.sees(self.page.locator(".said"), MARKUP)
        self.say("Call Streamly Plus and cancel my subscription")
        self.press(self.card("mandate"), "Play the other side")
        self.card("call").get_by_label("Say a line as the company").fill(MARKUP)
        self.press(self.card("call"), "Say it")
        self.sees(self.card("call").get_by_role("log"), MARKUP)
        for path in (f"/decisions/{pending['id']}", f"/log?id={pending['id']}"):
            self.page.goto(self.url + path)
            self.sees(self.page.locator(".page"), MARKUP)
        self.open("Books")
        self.sees(self.card("entries"), MARKUP)

    def test_it_recovers_from_a_restart_and_keeps_what_was_typed(self):
        expect(self.page.locator(".scenes button").first).to_be_visible()
        port = int(self.url.rpartition(":")[2])
        self.running.close()
        self.sees(self.page.locator(".offline"), "cannot be reached")
        self.page.get_by_label("Ask Remit").fill("How long will our cash last?")
        self.page.keyboard.press("Enter")
        self.sees(self.page.get_by_role("alert"), "cannot be reached")
        config = self.site.config
        self.gate, self.site = self.running.enter_context(server.serving(config, port))
        self.propose()
        self.sees(self.page.get_by_role("region", name="Needs you"), "6,000")
        self.page.keyboard.press("Enter")
        self.sees(self.card("runway"), "Cash")
        self.expect_refusals("net::ERR_")

    def test_a_limit_is_previewed_then_saved_and_logged(self):
        self.propose()
        self.open("Settings")
        limit = self.page.locator("details.line", has_text="50,000").first
        limit.locator("summary").first.click()
        limit.get_by_label("Limit").fill("5,500")
        limit.get_by_role("button", name="Preview").first.click()
        self.sees(limit.get_by_role("table"), "Refuses")
        self.inspect("preview")
        self.press(limit, "Save this change")
        self.sees(self.page, "That is changed")
        self.open("Log")
        self.page.get_by_label("Search the log").fill("5500")
        self.page.keyboard.press("Enter")
        expect(self.page.locator(".page details")).to_have_count(1)
        self.press(self.page, "Verify")
        self.sees(self.page, "The log holds")
        self.open("Trace")
        self.sees(self.page.locator(".page"), "update_settings")

    def test_a_decision_link_signs_nobody_in(self):
        stranger = self.visit(self.propose()["link"])
        self.sees(stranger, "Sign in to Remit")
        expect(stranger.get_by_text("Acme")).to_have_count(0)
        self.inspect("signed-out", stranger)
        stranger.get_by_label("paste it here").fill(signin.link(self.gate, SERVER, "owner"))
        self.press(stranger, "Sign in")
        self.press(stranger.locator(".page"), "Approve")
        self.sees(stranger, "answer is recorded")
        self.expect_refusals(401)

    def test_a_download_link_from_outside_and_a_browser_that_lost_its_key(self):
        with self.page.expect_download() as download:
            self.page.goto(f"{self.url}/payments/statement.csv")
        self.assertTrue(download.value.suggested_filename.endswith(".csv"))
        self.page.evaluate("localStorage.clear()")
        self.page.goto(f"{self.url}/log")
        self.page.get_by_label("Open your link").fill(signin.link(self.gate, SERVER, "owner"))
        self.press(self.page, "Sign in")
        expect(self.page).to_have_title("Log · Remit")
        self.expect_refusals("401")
        self.expect_refusals("Sign in first")

    def test_an_app_is_linked(self):
        back = f"{self.url}/log"
        details = json.dumps({"redirect_uris": [back]}).encode()
        app = json.loads(fetch("POST", f"{self.url}/oauth/register", {}, details).body)["client_id"]
        asked = "response_type=code&code_challenge_method=S256&code_challenge="
        self.page.goto(f"{self.url}/oauth/authorize?client_id={app}&{asked}{'a' * 43}")
        self.press(self.page, "Allow")
        expect(self.page).to_have_url(re.compile(r"/log\?code="))

    def test_in_another_host_a_card_links_to_the_decision(self):
        terms = {"amount": "6000", "account": "rent", "vendor": "Acme"}
        token = self.token("test", "agent")
        result = self.result(token, "accrual_propose", **terms)
        uri = {"uri": result["_meta"]["ui"]["resourceUri"]}
        html = self.rpc(token, "resources/read", uri)["result"]["contents"][0]["text"]
        self.page.goto("about:blank")
        self.page.evaluate(OTHER_HOST, [html, result])
        card = self.page.frame_locator("iframe")
        self.press(card, "Decide in Remit")
        expect(self.page).to_have_title(result["structuredContent"]["link"])
        expect(card.get_by_role("button", name="Approve")).to_have_count(0)

    def test_a_token_is_made_and_revoked(self):
        self.open("Settings")
        self.page.get_by_text("Make a token for an assistant").click()
        self.page.get_by_label("Name", exact=True).last.fill("Desk assistant")
        self.press(self.page, "Make the token")
        token = self.page.get_by_label("Use this as the bearer token").input_value()
        self.assertTrue(self.call(token, "get_settings")["agent"])
        self.inspect("credentials")
        self.press(self.page.get_by_role("listitem").filter(has_text="Desk assistant"), "Revoke")
        expect(self.page.get_by_text("Desk assistant")).to_have_count(0)
        self.assertIsNone(self.gate.people.authenticate(token))

    def test_a_new_rule_and_a_preference(self):
        self.open("Settings")
        form = self.page.locator("details", has_text="Add a rule")
        form.get_by_text("Add a rule").click()
        form.get_by_label("With").first.fill("Acme")
        self.press(form, "Preview")
        self.press(form, "Save this change")
        self.sees(self.page, "That is changed")
        self.assertEqual(self.propose()["status"], "refused")
        callers = self.page.locator("details", has_text="Known callers")
        (before,) = self.gate.settings.get("known_callers", "owner")
        callers.locator("summary").click()
        callers.get_by_role("button", name="Add one").last.click()
        callers.get_by_label("Number").last.fill("+12025550199")
        callers.get_by_label("Otherwise").last.select_option("reject")
        self.inspect("preferences")
        self.press(callers, "Save")
        expect(self.page.get_by_text("That is changed")).to_have_count(2)
        kept, added = self.gate.settings.get("known_callers", "owner")
        self.assertEqual((kept, added.number, added.otherwise), (before, "+12025550199", "reject"))

    def test_a_spoken_question(self):
        self.page.add_init_script(
            """window.SpeechRecognition = class {
              start() {
                const heard = Object.assign([{transcript: "what is our runway"}], {isFinal: true});
                this.onresult({results: [heard]});
                this.onend();
              }
            }"""
        )
        self.page.reload()
        self.press(self.page, "Speak")
        self.sees(self.card("runway"), "Cash")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("axe", type=lambda path: Path(path).read_text("utf-8"), help="axe.min.js")
    parser.add_argument("books", type=Path, nargs="?", help="the folder of the Hack Club ledger")
    parser.add_argument("--shots", type=Path, help="a folder for screenshots")
    _, others = parser.parse_known_args(namespace=options)
    unittest.main(argv=[sys.argv[0], *others])


if __name__ == "__main__":
    main()
