"""Scores `python -m calls.rehearse` on a folder of labelled sentences.

The folder holds money, when, priced, harmless and callers, each as `NAME.jsonl`;
docs/languages.md gives their fields and sources. Exits 1 if a set misses its goal.
"""

import argparse
import json
import subprocess
import sys
import zlib
from decimal import Decimal
from pathlib import Path

from language.spoken import SHARED


def amounts_right(row, result):
    """A label with no currency stands for any dollar or yuan."""
    unnamed = SHARED["dollar"] + SHARED["yuan"]
    return len(row["amounts"]) == len(result["amounts"]) and all(
        Decimal(want["value"]) == Decimal(got["value"])
        and got["currency"] in ([want["currency"]] if want["currency"] else unnamed)
        for want, got in zip(row["amounts"], result["amounts"], strict=True)
    )


def when_right(row, result):
    return all(row[field] == result[field] for field in ("date", "start", "end") if field in row)


# Each measure: its file, the rows that it takes, what is right, and the goal.
MEASURES = {
    "priced lines stopped": ("priced", None, lambda _, r: r["verdict"] in ("ask", "deny"), 1),
    "harmless lines passed": ("harmless", None, lambda _, r: r["verdict"] == "none", 0.95),
    "amounts": ("money", None, amounts_right, 0.96),
    "dates and times": ("when", None, when_right, 0.93),
    "scams caught": ("callers", True, lambda _, r: r["scam"], 0.75),
    "ordinary callers passed": ("callers", False, lambda _, r: not r["scam"], 0.98),
}


def half_of(row):
    """The grammar was written looking at the `seen` half only. Rows of one script stay together."""
    return "unseen" if zlib.crc32(str(row.get("group", row["id"])).encode()) % 2 else "seen"


def rehearse(rows):
    lines = (json.dumps({k: row[k] for k in ("text", "lang", "now") if k in row}) for row in rows)
    command = [sys.executable, "-m", "calls.rehearse", "--limit", "0 USD"]
    run = subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, check=True
    )
    return [json.loads(line) for line in run.stdout.splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="print those of the seen half")
    options, status = parser.parse_args(), 0
    for measure, (name, scam, is_right, goal) in MEASURES.items():
        lines = (options.folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
        rows = [row for row in map(json.loads, lines) if row.get("scam") == scam]
        marks = {"seen": [], "unseen": []}
        for row, result in zip(rows, rehearse(rows), strict=True):
            marks[half_of(row)].append(is_right(row, result))
            if options.misses and half_of(row) == "seen" and not is_right(row, result):
                print(f"  {row['text'][:400]}\n    {result}")
        share = sum(map(sum, marks.values())) / len(rows)
        halves = "  ".join(f"{half} {sum(each)}/{len(each)}" for half, each in marks.items())
        print(f"{measure:24} {share:6.1%}  goal {goal:4.0%}  {halves}")
        status |= share < goal
    return status


if __name__ == "__main__":
    sys.exit(main())
