"""Start-up, verifying, a write and a page of history on a log of a million accruals."""

import argparse
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from statistics import median

import server
from bench import servers
from gate.callers import Caller, with_implied
from gate.desk import Config

BATCH = 1_000
# Accruals of a cent over five accounts and a thousand vendors, so that all of them post.
ACCOUNTS = ("Marketing", "Software", "Travel", "Freight", "Legal and Professional")


def fill(data, records):
    """Through the real tool and gate, with one fsync for each batch."""
    caller = Caller("owner", with_implied(["owner"]), "bench", agent=True)
    with server.serving(Config({}, {}, data=data), 0) as (gate, site):
        propose = site.catalog.offers["tools"]["accrual_propose"].function

        def batch(first):
            for n in range(first, first + BATCH):
                propose(
                    caller, Decimal("0.01"), ACCOUNTS[n % 5], f"Vendor {n % 1000}", memo=f"m{n}"
                )

        for first in range(0, records, BATCH):
            gate.log.write(lambda first=first: batch(first))


def compare(long, empty):
    for name, tool, arguments, expected in (
        ("A write", "accrual_propose", servers.accrual, '"status":"posted"'),
        ("A page of history", "audit_trail", dict, '"records"'),
    ):
        rates = [
            [servers.load(each, tool, arguments(), expected, 3, 1).rate for each in (long, empty)]
            for _ in range(3)
        ]
        slow, quick = (1000 / median(each) for each in zip(*rates, strict=True))
        print(f"{name}: {slow:.2f} ms, against {quick:.2f} ms on a new log ({slow / quick:.2f}x)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--fill", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fill:
        sys.exit(fill(options.fill, options.records))
    with tempfile.TemporaryDirectory() as folder:
        data, token = Path(folder), servers.issue_token(folder)
        arguments = ["--records", str(options.records), "--fill", folder]
        subprocess.check_call([sys.executable, "-m", "bench.long_log", *arguments])
        began = time.perf_counter()
        subprocess.check_output([sys.executable, "audit.py", "verify", "--data", data])
        print(f"Verify: {options.records / (time.perf_counter() - began):,.0f} records a second")
        with servers.remit(data, token) as long, servers.remit() as empty:
            print(f"Start: {long.seconds_to_answer:.2f} s, {long.megabytes():.0f} MB")
            compare(long, empty)
        (data / "snapshot").unlink()
        with servers.remit(data, token) as long:
            print(f"With no snapshot: {long.seconds_to_answer:.0f} s, {long.megabytes():.0f} MB")
