"""A long mixed load beside 500 idle and slow connections, on Linux. Nothing may pile up."""

import argparse
import contextlib
import re
import resource
import socket
import tempfile
import time
from collections import deque
from pathlib import Path
from urllib.parse import urlsplit

from checks.workload import Workload
from client import Client

MEMORY_BYTES_MAX = 8 << 30  # of address space, most of it the threads' untouched stacks
GROWTH_BYTES_PER_RECORD_MAX = 400
CACHES_MEGABYTES = 60
WAIT_SECONDS_MAX = 5
ERRAND = "Call Streamly Plus and cancel my subscription"


def measure(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    threads, kilobytes = (
        int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("Threads", "VmRSS")
    )
    return threads, len(list(Path(f"/proc/{pid}/fd").iterdir())), kilobytes / 1024


def busy_minute(work, url, client):
    """How long the slowest call of a real client took."""
    address, waits = ("127.0.0.1", urlsplit(url).port), []

    def promptly(tool, **arguments):
        began, result = time.monotonic(), client.call(tool, arguments)
        waits.append(time.monotonic() - began)
        if waits[-1] > WAIT_SECONDS_MAX or result.get("isError"):
            raise SystemExit(f"{tool}, after {waits[-1]:.1f} s: {result['content'][0]['text']}")
        return result["structuredContent"]

    with contextlib.ExitStack() as stack, work.loading([url], 3):
        for number in range(500):
            idler = stack.enter_context(socket.create_connection(address))
            idler.sendall(b"POST /mcp HTTP/1.1\r\nHo" * (number % 2))
        until = time.monotonic() + 55
        while time.monotonic() < until:
            for tool in ("morning_briefing", "audit_trail", "list_waiting", "list_transactions"):
                promptly(tool)
            errand = promptly("draft_task", request=ERRAND)["id"]
            promptly("start_task", id=errand)
            time.sleep(0.5)
            promptly("cancel_job", id=errand)
    return max(waits)


def at_rest(pid):
    """The least of several looks, since vendors are still being asked about earlier payments."""
    looks = []
    for _ in range(50):
        time.sleep(0.1)
        looks.append(measure(pid))
    return map(min, zip(*looks, strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder:
        work = Workload(folder, 10**9, "[server]\ndemos = true\n")  # for the calls
        cap = (MEMORY_BYTES_MAX, MEMORY_BYTES_MAX)
        process, url = work.serve(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, cap))
        with process, contextlib.ExitStack() as stack:
            stack.callback(process.terminate)
            client, first = stack.enter_context(Client(url, work.token)), measure(process.pid)
            held = deque(maxlen=5)  # the allocator may keep a snapshot's buffers for some minutes
            for _ in range(minutes):
                slowest = busy_minute(work, url, client)
                threads, files, megabytes = at_rest(process.pid)
                records = int(client.call("audit_trail")["structuredContent"]["head"].split(":")[0])
                print(
                    f"{threads} threads, {files} files, {megabytes:.0f} MB, {records:,} records, "
                    f"slowest call {slowest:.2f} s",
                    flush=True,
                )
                held.append(megabytes)
                allowed = first[2] + CACHES_MEGABYTES + records * GROWTH_BYTES_PER_RECORD_MAX / 1e6
                if threads > first[0] + 5 or files > first[1] + 5 or min(held) > allowed:
                    raise SystemExit(f"It began with {first} and has grown")
        with (work.folder / "data" / "audit.jsonl").open("rb") as lines:
            work.judge(lines)
