"""A signed-in Chromium beside a server of its own, and what a person does and sees in it."""

import argparse
import shutil
import time

from playwright.sync_api import expect, sync_playwright

from gate.callers import SERVER
from tests.support import ServerCase
from web import signin

AXE = """() => axe.run({iframes: false, resultTypes: ["violations"]}).then(({violations}) =>
  violations.filter((v) => ["serious", "critical"].includes(v.impact))
    .map((v) => `${v.id}: ${v.nodes[0].html.slice(0, 160)} ${v.nodes[0].failureSummary}`))"""
# A card is drawn a moment before its frame grows to fit, and its buttons move when it does.
FITS = """() => {
  const card = document.querySelector("main");
  return card?.childElementCount && innerHeight >= card.offsetHeight - 1;
}"""

options = argparse.Namespace()
expect.set_options(timeout=30_000)


def chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))))


class BrowserCase(ServerCase):
    @classmethod
    def setUpClass(cls):
        playwright = cls.enterClassContext(sync_playwright())
        # In a process of its own, a frame that has just moved can miss a click aimed at it.
        in_one_process = ["--disable-site-isolation-trials"]
        cls.browser = playwright.chromium.launch(executable_path=chromium(), args=in_one_process)

    def setUp(self):
        super().setUp()
        self.clock, self.faults = time.time, []
        self.start({"limits": {}})  # with the default rate limit, which the console must live in
        self.page = self.visit(signin.link(self.gate, SERVER, "owner"))

    def tearDown(self):
        self.assertEqual(self.faults, [])

    def visit(self, url):
        """Open a link in a browser of its own."""
        context = self.browser.new_context(viewport={"width": 1280, "height": 800})
        self.addCleanup(context.close)
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", lambda r: r.url.startswith(self.url) or self.faults.append(r.url))
        page.goto(url)
        return page

    def expect_refusals(self, status):
        """The browser reports each refused request as an error of its own."""
        self.faults[:] = [fault for fault in self.faults if str(status) not in fault]

    def say(self, text):
        """Type a sentence, and return the last card of its answer."""
        self.page.get_by_label("Ask Remit").fill(text)
        self.page.keyboard.press("Enter")
        expect(self.page.locator(".turn").last.locator(".speech")).to_be_visible()
        return self.page.locator(".turn").last.frame_locator("iframe >> nth=-1")

    def card(self, name):
        """The newest card of this name. It stays the same card when others are added."""
        frames = self.page.locator(f'iframe[data-card="{name}"]:visible')
        expect(frames.first).to_be_visible()
        frame = frames.last.element_handle().content_frame()
        frame.wait_for_function(FITS)
        return frame

    def open(self, view):
        self.page.get_by_role("navigation").get_by_role("link", name=view).click()

    def press(self, place, label):
        place.get_by_role("button", name=label, exact=True).click()

    def sees(self, place, words):
        expect(place.locator("body") if hasattr(place, "url") else place).to_contain_text(words)

    def inspect(self, name, page=None):
        """Run axe on the page and on each card that shows, and take a picture if asked."""
        page = page or self.page
        for frame in page.frames:
            if frame is page.main_frame or frame.frame_element().is_visible():
                expect(frame.locator("main > :visible").first).to_be_visible()
                frame.evaluate(f"() => {{ if (!window.axe) {{ {options.axe} }} }}")
                self.faults += [f"{name}: {finding}" for finding in frame.evaluate(AXE)]
                if frame.evaluate("document.documentElement.scrollWidth > innerWidth"):
                    self.faults.append(f"{name}: {frame.url} scrolls sideways")
        if options.shots:
            page.screenshot(path=options.shots / f"{name}.png")
