"""Time `python -m books` on large made-up books, beside `ledger` on the same books.

    python -m checks.books_speed [POSTINGS]

Each figure is the least CPU time of several runs, with the peak memory. It fails if an answer is
wrong, if memory passes 1.5 kB a posting, or if hledger's CSV takes half as long again as `ledger`.
Needs `ledger` on the PATH, and Linux.
"""

import csv
import multiprocessing
import os
import subprocess
import sys
import tempfile
from decimal import Decimal
from functools import partial
from pathlib import Path

from tests import exports_made as made

RUNS = 3
LAYOUTS = {
    "hledger print": made.hledger,
    "flat table": made.flat,
    "QuickBooks Online General Ledger": made.online_ledger,
    "QuickBooks Online Journal": made.online_journal,
    "The General Ledger as XLSX": made.online_ledger,
}


def books_of(postings):
    return made.company(postings * 7 // 16)  # 16 lines to 7 transactions, on average


def write(folder, postings):
    books = books_of(postings)
    with (folder / "books.ledger").open("w", encoding="utf-8") as journal:
        for entry in books:
            journal.write(f"{entry.date} {entry.name} | goods\n")
            journal.writelines(f"    {path}  ${made.figure(n)}\n" for path, n in entry.lines)
    (folder / "accounts").write_bytes(made.account_list().content)
    for layout, rows in LAYOUTS.items():
        quoting = csv.QUOTE_ALL if layout == "hledger print" else csv.QUOTE_MINIMAL
        save = made.as_xlsx if "XLSX" in layout else partial(made.as_csv, quoting=quoting)
        (folder / layout).write_bytes(save(rows(books)).content)


def measure(name, command):
    """Seconds, megabytes and output."""
    runs = []
    for _ in range(RUNS):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            output = run.stdout.read().decode()
            _, status, usage = os.wait4(run.pid, 0)
        if status:
            sys.exit(f"{name} failed")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output))
    print(f"{name:34} {min(runs)[0]:6.2f} s {min(runs)[1]:6.0f} MB", flush=True)
    return min(runs)


def main(postings=200_000):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # time reading, not compiling
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "compiled")
        # A child's peak memory starts from its parent's, so this process stays small till the end.
        writer = multiprocessing.Process(target=write, args=(folder, postings))
        writer.start()
        writer.join()
        peer = measure("ledger balance", ["ledger", "-f", folder / "books.ledger", "balance"])
        command = [sys.executable, "-m", "books", folder / "accounts"]
        ours = {layout: measure(layout, [*command, folder / layout]) for layout in LAYOUTS}
    right = made.right_changes(books_of(postings))
    faults = ["slower than ledger"] * (ours["hledger print"][0] > 1.5 * peer[0])
    for layout, (_, megabytes, output) in ours.items():
        rows = list(csv.reader(output.splitlines()))[1:]
        if {(account, month): Decimal(net) * 100 for account, month, net in rows} != right:
            faults.append(f"{layout}: wrong figures")
        if megabytes > max(300, postings * 0.0015):
            faults.append(f"{layout}: too much memory")
    return "; ".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
