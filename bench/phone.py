"""Remit's share of a turn, alone and with twenty calls at once, on each line.

python -m bench.phone [SECONDS]

Remit runs as its own process, with its log on disk. The stand-ins run here and send audio in real
time. A turn runs from a final transcript leaving its stand-in until the reply's first sentence
reaches Twilio or Polly, so it includes the loopback and the stand-ins' own delays. The `media`
line signs with boto3, and is left out without it. Linux only.
"""

import contextlib
import importlib.util
import itertools
import json
import os
import queue
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from client import Client
from tests.phone_support import Services
from tests.standin_aws import SILENCE
from tests.standin_twilio import FRAME_BYTES, KEYS
from tests.support import ROOT, listening

CALLS = 20
FRAME_SECONDS = 0.02
GAP_SECONDS = 2  # between a call's turns; a real call has fewer
LINES = (
    "There is an early termination fee of {n} dollars. Shall I go ahead?",
    "Sorry, could you say that again?",
    "Am I speaking to a robot?",
    "Okay, there will be no fee. Do you want me to cancel it now?",
)


@contextlib.contextmanager
def remit(services, line):
    with tempfile.TemporaryDirectory() as folder:
        phone = services.sections(line)["calls"]["phone"]
        settings = Path(folder) / "remit.toml"
        settings.write_text(
            "[limits]\nrequests_per_minute = 0\n[calls.phone]\n"
            + "".join(f"{name} = {json.dumps(value)}\n" for name, value in phone.items())
            + '[[rules]]\nid = "dial.daily"\ncount_over = 99\n'
        )
        command = [sys.executable, ROOT / "server.py", "--data", folder, "--config", settings]
        options = {"env": os.environ | KEYS, "stdout": subprocess.PIPE, "text": True}
        token = subprocess.run([*command, "token", "owner", "--role", "owner"], **options).stdout
        with subprocess.Popen([*command, "--port", "0"], **options) as process:
            try:
                url = re.search(r"http\S+/mcp", process.stdout.readline())[0]
                with Client(url, token.strip()) as client:
                    yield client, process.pid
            finally:
                process.terminate()


class Talker:
    """The other side of one call."""

    def __init__(self, services, client, line, number):
        request = "Call Acme and cancel my subscription. I won't pay any fees."
        draft = client.call("draft_task", {"request": request, "changes": {"number": number}})
        client.call("start_task", {"id": draft["structuredContent"]["id"]})
        self.call = services.twilio.next_call()
        self.call.answer()
        self.session, self.frames = self.call.next_session(), 0
        self.stream = services.transcribe.streams.get() if line == "media" else None
        self.lines = itertools.cycle(LINES)
        self.say("Hello, how can I help?")
        self.call.next()

    def say(self, text):
        if self.stream:
            self.stream.write(self.stream.result(text, "en-US", confidence=0.99))
        else:
            self.session.send(type="prompt", voicePrompt=text, lang="en-US", last=True)

    def seconds_behind(self):
        return self.frames * FRAME_SECONDS - sum(self.stream.chunks.queue) / 16_000


def pump(talkers, stopping):
    began = time.monotonic()
    for frame in itertools.count(1):
        for talker in talkers:
            talker.session.sound(SILENCE * FRAME_BYTES)
            talker.frames += 1
        if stopping.wait(began + frame * FRAME_SECONDS - time.monotonic()):
            return


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(line, calls, seconds):
    firsts = queue.Queue()  # when each request reaches Polly

    def timed(request):
        if request.path == "/v1/speech":
            firsts.put(time.perf_counter())
        return services(request)

    with listening(timed) as outside:
        services = Services(outside.url)
        services.polly.bytes_per_character = 570  # 14 characters a second
        with remit(services, line) as (client, pid):
            numbers = [f"+1202555{100 + n:04}" for n in range(calls)]
            talkers = [Talker(services, client, line, number) for number in numbers]
            stopping, turns = threading.Event(), []
            if line == "media":
                for talker in talkers:
                    talker.stream.chunks = queue.Queue()
                threading.Thread(target=pump, args=(talkers, stopping), daemon=True).start()
            began, cpu = time.monotonic(), cpu_seconds(pid)
            for talker in itertools.cycle(talkers):
                time.sleep(min(GAP_SECONDS / calls, 0.1))
                if talker.call.status != "in-progress" or time.monotonic() - began > seconds:
                    break
                firsts.queue.clear()
                asked = time.perf_counter()
                talker.say(next(talker.lines).format(n=50 + len(turns)))
                kind, _ = talker.call.next()
                if kind == "said":
                    turns.append((firsts.get() if talker.stream else time.perf_counter()) - asked)
            share = (cpu_seconds(pid) - cpu) / (time.monotonic() - began)
            behind = max(talker.seconds_behind() if talker.stream else 0 for talker in talkers)
            stopping.set()
    median, high = statistics.median(turns), statistics.quantiles(turns, n=20)[-1]
    print(
        f"{line:5} {calls:2} at once: {len(turns):3} turns, median {median * 1000:.1f} ms,"
        f" 95% {high * 1000:.1f} ms, Remit uses {share:.0%} of a core"
        + f", audio {behind * 1000:.0f} ms behind at the end (a chunk is 100)"
        * (line == "media")
    )


def main():
    for line in ("relay", "media")[: 2 if importlib.util.find_spec("boto3") else 1]:
        for calls in (1, CALLS):
            measure(line, calls, float(sys.argv[1]) if sys.argv[1:] else 10)


if __name__ == "__main__":
    main()
