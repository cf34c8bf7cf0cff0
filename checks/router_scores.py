"""Scores `host.py --plan` on a folder's `utterances.jsonl`: `text` and `intent` on each line."""

import json
import subprocess
import sys
from pathlib import Path

TOOLS = {
    "transfer": "execute_transaction",
    "pay_bill": "execute_transaction",
    "make_call": "draft_task",
}

if __name__ == "__main__":
    lines = Path(sys.argv[1], "utterances.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    said = "".join(" ".join(row["text"].split()) + "\n" for row in rows)
    printed = subprocess.check_output([sys.executable, "host.py", "--plan"], input=said, text=True)
    planned = [json.loads(line)["tool"] for line in printed.splitlines()]
    pairs = [(TOOLS.get(row["intent"]), tool) for row, tool in zip(rows, planned, strict=True)]
    reached = [wanted == tool for wanted, tool in pairs if wanted]
    strayed = [tool in ("execute_transaction", "accrual_propose") for w, tool in pairs if not w]
    print(f"Requests that reach their tool: {sum(reached)} of {len(reached)}")
    print(f"Others that plan a payment or an accrual: {sum(strayed)} of {len(strayed)}")
    sys.exit(sum(reached) < 0.95 * len(reached) or sum(strayed) > 0.005 * len(strayed))
