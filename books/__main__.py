"""Check exports without a server: each account's change by month, and what was proved."""

import argparse
import io
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from books.exports import csv_text
from books.ledger import Ledger
from books.reading import Options, files_at, read_books
from money import Money


def changes(ledger: Ledger) -> Iterator[Sequence[str | Money]]:
    """Books in several currencies get a fourth column, so that no row adds two together."""
    sums: Counter[tuple[str, str, str]] = Counter()
    for account, months in ledger.change.items():
        sums.update({(account, month, ledger.currency): net for month, net in months.items()})
    for posting in ledger.foreign:
        sums[posting.account, posting.month, posting.currency] += posting.amount
    width = 4 if ledger.foreign else 3
    yield ("account", "month", "change", "currency")[:width]
    for (account, month, currency), net in sorted(sums.items()):
        if net:
            yield (account, month, Money(net, currency), currency)[:width]


def report(ledger: Ledger) -> Iterator[str]:
    nouns = {"ledger": "postings", "summary": "monthly totals"}
    for source in ledger.sources:
        size = f", {source.rows:,} {nouns.get(source.holds, 'accounts')}" if source.rows else ""
        yield f"{source.name}: {source.layout}{size}"
        yield from (f"  Proved: {words}" for words in source.proved)
        yield from (f"  Warning: {words}" for words in source.warnings)
    if ledger.first:
        yield f"The books run from {ledger.first} to {ledger.last}, in {ledger.currency}."
    else:
        yield "No file is a ledger, so there is no change to show."
        for account, minor in (ledger.opening or {}).items():
            yield f"  Opening balance of {account}: {Money(minor, ledger.currency)}"
    yield from (f"Warning: {words}" for words in ledger.warnings)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m books", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="in any order")
    parser.add_argument("--dates", choices=("day-first", "month-first"), help="if no file shows")
    parser.add_argument("--currency", default="", metavar="CODE", help="if no file names one")
    given = parser.parse_args(arguments)
    try:
        ledger = read_books(files_at(given.files), Options.of(given.currency, given.dates))
    except ValueError as error:
        print(error, file=sys.stderr)
        return 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    print(csv_text(changes(ledger), "\n"), end="", flush=True)
    print("\n".join(report(ledger)), file=sys.stderr)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BrokenPipeError:  # as under `| head`
        os._exit(1)
