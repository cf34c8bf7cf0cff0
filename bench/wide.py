"""Every tool through every interface, on usual books and on ten times as much."""

import csv
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import host
from bench import servers
from client import LEGACY, MODERN, Client
from tests import exports_made as made
from wire.fetch import fetch

USUAL_POSTINGS = 20_000
REPEATS = 9
PHONE = "0803{n:07}"
# In order. `{n}` counts up, and `{id}` is the id in the result before.
CALLS = [
    *[(tool, {}) for tool in ("get_settings", "list_waiting", "audit_trail", "close_status")],
    *[(tool, {}) for tool in ("top_variances", "cash_runway", "check_books", "morning_briefing")],
    *[(tool, {}) for tool in ("list_entries", "describe_books", "close_pack")],
    ("variance_explain", {"account": "Rent"}),
    ("preview_settings", {"limits": {"books.vendor-approval": "100"}}),
    ("update_settings", {"settings": {"language": "en"}}),
    ("accrual_propose", {"amount": "6000", "account": "Rent", "vendor": "V{n}"}),
    ("approve_entry", {"id": "{id}"}),
    ("void_entry", {"id": "{id}"}),
    ("execute_transaction", {"capability": "airtime", "recipient": PHONE, "amount": "100"}),
    ("answer_decision", {"id": "{id}", "answer": "accept"}),
    *[(tool, {}) for tool in ("get_transaction_status", "list_transactions", "get_spending")],
    *[(tool, {}) for tool in ("payment_statement", "find_transaction_capabilities")],
    ("save_recipient", {"name": "Friend", "capability": "airtime", "recipient": PHONE}),
    ("list_recipients", {}),
    ("forget_recipient", {"name": "Friend"}),
    ("draft_task", {"request": "Call Streamly Plus and cancel my subscription"}),
    ("start_task", {"id": "{id}"}),
    ("get_job_status", {"id": "{id}"}),
    ("cancel_job", {"id": "{id}"}),
    ("list_history", {}),
]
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


def every_tool(served):
    timings, id = {}, ""
    with Client(served.url, served.token, version=MODERN) as client:
        for n in range(REPEATS):
            for tool, pattern in CALLS:
                arguments = {
                    k: v.format(n=n, id=id) if isinstance(v, str) else v for k, v in pattern.items()
                }
                began, result = time.perf_counter(), client.call(tool, arguments)
                timings.setdefault(tool, []).append((time.perf_counter() - began) * 1000)
                if result.get("isError"):
                    raise SystemExit(f"{tool}: {result['content'][0]['text']}")
                id = result["structuredContent"].get("id", id)
    for label, measure in (("median", median), ("first call", lambda each: each[0])):
        slowest = sorted(((measure(each), tool) for tool, each in timings.items()), reverse=True)
        print(f"  Slowest by {label}:", ", ".join(f"{t} {ms:.1f} ms" for ms, t in slowest[:5]))


def every_interface(served, data):
    def wrk(**options):
        load = servers.load(served, "get_settings", {}, "You are acting as", 2, **options)
        return f"{load.rate:,.0f}/s, p99 {load.p99_ms:.1f} ms"

    for revision in (MODERN, *LEGACY):
        kept, closed = wrk(revision=revision), wrk(revision=revision, close=True)
        print(f"  HTTP {revision}: {kept}; with no keep-alive {closed}")
    print(f"  One client: {wrk(connections=1)}. 256 clients: {wrk(connections=256)}")
    stdio = [sys.executable, "server.py", "--stdio", "--data", data]
    for name, place in (("client.py", served.url), ("stdio", stdio)):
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
                every_tool(served)
                if postings == USUAL_POSTINGS:
                    every_interface(served, data)
                    reads_during_an_import(served, write_books(folder, 10 * postings)[0])
