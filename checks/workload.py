"""Real servers under a load of accruals and payments, and a judge of what they answered."""

import atexit
import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import audit
from client import MODERN, Client, McpError
from payments.simulated.ledger import Ledger
from payments.simulated.network import Loopback

ROOT = Path(__file__).parent.parent
KEYS = {f"VTPASS_{name}_KEY": "made-up-key" for name in ("API", "SECRET", "PUBLIC")}
BOOKS = ROOT / "samples" / "ledger.csv", ROOT / "samples" / "accounts.csv"
SETTINGS = """
[limits]
requests_per_minute = 0
[payments.vendors.main]
kind = "vtpass"
url = "{url}/vtpass"
[[rules]]
id = "payments.day"
over = {naira}
[[rules]]
id = "payments.server-day"
over = {naira}
"""


class Workload:
    def __init__(self, folder, naira_a_day, more_settings=""):
        self.folder, self.naira_a_day = Path(folder), naira_a_day
        self.ledger = Ledger(time.time)
        self.vendor = Loopback(self.ledger)
        settings = SETTINGS.format(url=self.vendor.url, naira=naira_a_day) + more_settings
        (self.folder / "remit.toml").write_text(settings)
        self.receipts, self.succeeded, self.errors = [], set(), Counter()
        self._numbers = itertools.count(1)
        self.token = self.server("token", "owner", "--role", "owner").communicate()[0].strip()

    def server(self, *arguments, data="data", **options):
        where = ["--data", self.folder / data, "--config", self.folder / "remit.toml"]
        return subprocess.Popen(
            [sys.executable, "server.py", *arguments, *where],
            cwd=ROOT, env=os.environ | KEYS, stdout=subprocess.PIPE, text=True, **options,
        )  # fmt: skip

    def serve(self, data="data", **options):
        process = self.server("--port", "0", "--books", *BOOKS, data=data, **options)
        atexit.register(process.kill)
        return process, re.search(r"http://\S+/mcp", process.stdout.readline())[0]

    @contextlib.contextmanager
    def loading(self, urls, workers):
        """Each worker goes round the servers, and skips one that does not answer."""
        stopping = threading.Event()

        def work():
            with contextlib.ExitStack() as stack:
                clients = [stack.enter_context(Client(u, self.token, version=MODERN)) for u in urls]
                while not stopping.is_set():
                    with contextlib.suppress(OSError, McpError):
                        self._one_of_each(clients)

        threads = [threading.Thread(target=work) for _ in range(workers)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stopping.set()
            for thread in threads:
                thread.join()

    def judge(self, lines):
        lines = list(lines)
        head = max(audit.verify(lines, map(audit.receipt, self.receipts)))
        paid = Counter(entry.number[-10:] for entry in self.ledger.entries)
        if twice := [number for number, times in paid.items() if times > 1]:
            raise SystemExit(f"The vendor saw these twice: {twice}")
        if unpaid := self.succeeded - set(paid):
            raise SystemExit(f"Remit said that these were paid, and they were not: {unpaid}")
        if sum(entry.kobo for entry in self.ledger.entries) > self.naira_a_day * 100:
            raise SystemExit("The vendor was paid more than the daily limit")
        records = [json.loads(line)["record"] for line in lines]
        if sum(r["minor"] for r in records if r.get("status") == "posted") > 500_000:
            raise SystemExit("More than 5,000.00 posted for one account with no approval")
        if not (paid and self.receipts):
            raise SystemExit(f"The load did nothing: {self.errors}")
        orphans = sum(record["event"] == "payment.orphaned" for record in records)
        print(
            f"{len(self.receipts):,} answered writes are among {head.seq:,} records; "
            f"{len(paid):,} payments were each seen once; {orphans} attempts were orphaned"
        )

    def _one_of_each(self, clients):
        n = next(self._numbers)
        here, there = clients[n % len(clients)], clients[(n + 1) % len(clients)]
        terms = {"amount": "0.01", "account": "Rent", "vendor": "V", "memo": f"m{n}"}
        accrual = self._call(here, "accrual_propose", **terms)
        if accrual.get("status") == "pending":  # past 5,000.00, and no CFO will come to answer
            self._call(there, "void_entry", id=accrual["id"])
        # Each number is asked for through two servers and confirmed through both.
        order = {"capability": "airtime", "recipient": f"0803{n:07}", "amount": 100}
        payments = [self._call(client, "execute_transaction", **order) for client in (here, there)]
        for client, payment in zip((there, here), payments, strict=True):
            if payment.get("status") == "pending":
                self._call(client, "answer_decision", id=payment["id"], answer="accept")
        if "id" in payments[0]:
            told = self._call(here, "get_transaction_status", id=payments[0]["id"])
            if told.get("status") == "succeeded":
                self.succeeded.add(order["recipient"][1:])

    def _call(self, client, tool, **arguments):
        result = client.call(tool, arguments)
        if result.get("isError"):
            self.errors[result["content"][0]["text"]] += 1
        elif "receipt" in result["structuredContent"]:
            self.receipts.append(result["structuredContent"]["receipt"])
        return result["structuredContent"]
