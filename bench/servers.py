"""Starts Remit and its peers on loopback, and loads them with wrk."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import NamedTuple

from wire.fetch import FetchError, fetch

ROOT = Path(__file__).parent.parent
META = "io.modelcontextprotocol/"
MODERN = "2026-07-28"
# The rate limit is checked on every request, but is never reached.
SETTINGS = "[limits]\nrequests_per_minute = 100_000_000\n"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiled the peers, so let Remit be compiled


class Served(NamedTuple):
    url: str
    token: str
    pid: int
    seconds_to_answer: float

    def megabytes(self):
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1024


class Load(NamedTuple):
    replies: int
    rate: float
    p99_ms: float


def request(token, tool, arguments, revision=MODERN):
    """A tool call's headers and body."""
    params = {"name": tool, "arguments": arguments}
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "Authorization": f"Bearer {token}",
        "MCP-Protocol-Version": revision,
    }
    if revision == MODERN:
        params["_meta"] = {f"{META}protocolVersion": MODERN, f"{META}clientCapabilities": {}}
        headers |= {"Mcp-Method": "tools/call", "Mcp-Name": tool}
    return headers, json.dumps(
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    )


def accrual():
    """A new accrual for each `{n}`."""
    memo = f"run {uuid.uuid4().hex[:6]} entry {{n}}"
    return {"amount": "0.01", "account": "Rent", "vendor": "Bench Estates", "memo": memo}


def load(served, tool, arguments, expected, seconds, connections=16, revision=MODERN, close=False):
    headers, body = request(served.token, tool, arguments, revision)
    headers |= {"Connection": "close"} if close else {}
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "10s"]
    command += ["-s", str(ROOT / "bench" / "load.lua"), served.url, "--", body, expected]
    printed = subprocess.check_output([*command, *(x for pair in headers.items() for x in pair)])
    good, bad, microseconds, p99 = map(int, printed.split(b"RESULT")[1].split())
    if bad or not good:
        raise SystemExit(f"{bad} of the replies from {served.url} were not real successes")
    return Load(good, good / microseconds * 1e6, p99 / 1000)


@contextlib.contextmanager
def started(command, token=""):
    """Runs `command` with a free port as its last argument, until it has answered a tool call."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, (headers, body) = f"http://127.0.0.1:{port}/mcp", request(token, "get_settings", {})
    began = time.perf_counter()
    with subprocess.Popen([*command, str(port)], cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and time.perf_counter() < began + 600:
                with contextlib.suppress(FetchError):
                    if b"structuredContent" in fetch("POST", url, headers, body.encode()).body:
                        break
                time.sleep(0.004)
            else:
                raise SystemExit(f"{command} never answered")
            yield Served(url, token, process.pid, time.perf_counter() - began)
        finally:
            process.terminate()


def issue_token(data, role="agent"):
    command = [sys.executable, "server.py", "token", "bench", "--role", role, "--for", "owner"]
    return subprocess.check_output([*command, "--data", data], cwd=ROOT, text=True).strip()


@contextlib.contextmanager
def remit(data=None, token=None, books=(), settings=""):
    with tempfile.TemporaryDirectory() as folder:
        config, data = Path(folder, "bench.toml"), data or Path(folder, "data")
        config.write_text(SETTINGS + settings)
        command = [sys.executable, "server.py", "--data", data, "--config", config]
        command += ["--books", *books] if books else []
        with started([*command, "--port"], token or issue_token(data)) as served:
            yield served


def peers(python, node_packages):
    folder = ROOT / "bench" / "peers"
    return {
        "Python SDK": [python, folder / "python_sdk.py", "sdk"],
        "FastMCP": [python, folder / "python_sdk.py", "fastmcp"],
        "TypeScript SDK": ["node", folder / "typescript_sdk.mjs", node_packages],
    }
