"""Times each console page and a few chat turns in Chromium, on the demo.

    python -m checks.console_speed [ROUNDS]

A page is loaded into a browser with an empty cache, and counts as shown when all of its cards are
drawn. A turn runs from Enter until its card is drawn. The server is a process of its own.
"""

import contextlib
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict

from playwright.sync_api import sync_playwright

from checks.browser_case import chromium

# Each page, with what shows when it is ready and how many of those there are.
CARD = "iframe[style*=height]"
PAGES = {
    "/": (".scenes section", 3),
    "/books": (CARD, 6),
    "/payments": (CARD, 5),
    "/calls": (CARD, 1),
    "/log": (".page .list", 1),
    "/trace": (".page .empty", 1),
    "/settings": (".page section.card", 5),
}
TURNS = (
    "What are the biggest variances?",
    "Send 500 naira MTN airtime to 0803 000 0001",
    "Call Streamly Plus and cancel my subscription",
)
# The page keeps its own time, so that none of Playwright's is counted.
WATCH = """if (window === top) {
  window.shown = (selector, count) => new Promise((resolve, reject) => {
    setTimeout(reject, 30_000, new Error(`${location.pathname} never showed ${selector}`));
    const look = () =>
      document.querySelectorAll(selector).length >= count && resolve(performance.now());
    const changes = {subtree: true, childList: true, attributes: true};
    new MutationObserver(look).observe(document, changes);
  });
  window.ready = shown(...%s[location.pathname]);
}"""
SAY = """async ([text, card]) => {
  const drawn = shown(card, document.querySelectorAll("iframe").length + 1);
  const [input, start] = [document.querySelector(".composer input"), performance.now()];
  input.value = text;
  input.form.requestSubmit();
  return (await drawn) - start;
}"""


@contextlib.contextmanager
def demo():
    """A fresh server's sign-in link."""
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-u", "server.py", "--port", "0", "--data", data]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            links = (re.search(r"http\S+/signin\S+", line) for line in server.stdout)
            try:
                yield next(filter(None, links))[0]
            finally:
                server.terminate()


def measure(browser, link):
    @contextlib.contextmanager
    def opened(url, state=None):
        with browser.new_context(storage_state=state) as context:
            context.add_init_script(WATCH % {path: list(each) for path, each in PAGES.items()})
            page = context.new_page()
            page.goto(url)
            yield page

    with opened(link) as home:
        yield "/, the server's first", home.evaluate("ready")
        for path in PAGES:
            with opened(link.partition("/signin")[0] + path, home.context.storage_state()) as page:
                yield path, page.evaluate("ready")
        for text in TURNS:
            yield text, home.evaluate(SAY, [text, CARD])


if __name__ == "__main__":
    times = defaultdict(list)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        for _ in range(int(sys.argv[1]) if sys.argv[1:] else 5):
            with demo() as link:
                for name, milliseconds in measure(browser, link):
                    times[name].append(milliseconds)
    print("median   least")
    for name, each in times.items():
        print(f"{statistics.median(each):3.0f} ms  {min(each):3.0f} ms  {name}")
