"""Every tool through every interface, on usual books and on ten times as much."""

import csv
import itertools
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import host
from bench import servers, tools
from client import LEGACY, MODERN, Client
from tests import exports_made as made
from wire.fetch import fetch

USUAL_POSTINGS = 20_000
REPEATS = 9
APPROVER = "".join(
    f'[[rules]]\nid = "books.{total}-approval"\napprovers = ["controller"]\n'
    for total in ("vendor", "account")
)
SETTINGS = "[server]\ndemos = true\n[settings]\nself_approval = true\n" + APPROVER


def milliseconds(run, repeats=REPEATS):
    def once():
        began = time.perf_counter()
        run()
        return (time.perf_counter() - began) * 1000

    return median(once() for _ in range(repeats))


def write_books(folder, postings):
    ledger, accounts = Path(folder, f"ledger-{postings}.csv"), Path(folder, "accounts.csv")
    rows = made.hledger(made.company(postings * 7 // 16))
    ledger.write_bytes(made.as_csv(rows, quoting=csv.QUOTE_ALL).content)
    accounts.write_bytes(made.account_list().content)
    return [ledger, accounts]


class Closing(Client):
    """Keeps no connection alive."""

    def _headers(self, *given):
        return super()._headers(*given) | {"Connection": "close"}


def over_stdio(data):
    return [sys.executable, "server.py", "--stdio", "--data", data]


def every_tool_elsewhere(served, data):
    others = [(Closing, MODERN), *itertools.product((Client, Closing), LEGACY)]
    for kind, revision in others:
        name = f"HTTP {revision}{' with no keep-alive' * (kind is Closing)}"
        with kind(served.url, served.token, version=revision) as client:
            tools.time_each(name, client, 1)
    with Client(over_stdio(data)) as agent, Client(served.url, served.token) as person:
        tools.time_each("stdio", agent, 1, person)


def every_interface(served, data):
    def wrk(**options):
        load = servers.load(served, "get_settings", {}, "You are acting as", 2, **options)
        return f"{load.rate:,.0f}/s, p99 {load.p99_ms:.1f} ms"

    for revision in (MODERN, *LEGACY):
        kept, closed = wrk(revision=revision), wrk(revision=revision, close=True)
        print(f"  HTTP {revision}: {kept}; with no keep-alive {closed}")
    print(f"  One client: {wrk(connections=1)}. 256 clients: {wrk(connections=256)}")
    for name, place in (("client.py", served.url), ("stdio", over_stdio(data))):
        with Client(place, served.token) as client:
            call, listing = (
                milliseconds(lambda: client.call("get_settings"), 99),
                milliseconds(client.list_tools),
            )
        print(f"  {name}: a call {call:.2f} ms, tools/list {listing:.2f} ms")
    conversation = host.Conversation(served.url, lambda: (served.token, served.token))
    turn = milliseconds(lambda: conversation.say("top variances"))
    print(f"  A turn of the assistant, as the console runs it: {turn:.1f} ms")
    for command, said in (
        (["client.py", "--url", served.url, "--token", served.token, "call", "get_settings"], ""),
        (["host.py", "--data", data], "top variances"),
    ):

        def run(command=command, said=said):
            subprocess.check_output([sys.executable, *command], input=said, text=True)

        print(f"  python {command[0]}, start to exit: {milliseconds(run, 3):.0f} ms")


def reads_during_an_import(served, ledger):
    url = served.url.replace("/mcp", f"/books/import?name={ledger.name}")
    upload = (url, {"Authorization": f"Bearer {served.token}"}, ledger.read_bytes())
    importing, waits = threading.Thread(target=fetch, args=("POST", *upload)), []
    with Client(served.url, served.token, version=MODERN) as client:
        importing.start()
        while importing.is_alive():
            waits.append(milliseconds(lambda: client.call("get_settings"), 1))
    print(f"  Reads during an import: median {median(waits):.1f} ms, slowest {max(waits):.0f} ms")


if __name__ == "__main__":
    for postings in (USUAL_POSTINGS, 10 * USUAL_POSTINGS):
        with tempfile.TemporaryDirectory() as folder:
            data, books = str(Path(folder, "data")), write_books(folder, postings)
            with servers.remit(data, servers.issue_token(data, "owner"), books, SETTINGS) as served:
                print(f"{postings:,} postings, started in {served.seconds_to_answer:.2f} s")
                with Client(served.url, served.token, version=MODERN) as client:
                    tools.time_each(f"HTTP {MODERN}", client, 3)
                if postings == USUAL_POSTINGS:
                    every_tool_elsewhere(served, data)
                    every_interface(served, data)
                    reads_during_an_import(served, write_books(folder, 10 * postings)[0])
