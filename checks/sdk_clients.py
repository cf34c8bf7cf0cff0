"""The official clients drive a real Remit over HTTP and stdio, and the Python ones through OAuth.

pip install mcp==2.3.0
pip install --target FOLDER/python1 mcp==1.30.0
npm install --prefix FOLDER @modelcontextprotocol/client@2.6.0 @modelcontextprotocol/sdk@1.32.3
python -m checks.sdk_clients FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import server
from gate.callers import SERVER
from gate.desk import Config
from tests.mcp_support import ACCRUAL, browser

HERE = Path(__file__).resolve().parent
AIRTIME = {"capability": "airtime", "recipient": "08031234567", "amount": 500}
WRITES = [
    ("accrual_propose", {"amount": 10, "account": "Rent"}, "posted"),  # a form asks for the vendor
    ("accrual_propose", ACCRUAL, "pending"),  # by way of a link
    ("accrual_propose", ACCRUAL | {"amount": 60_000}, "refused"),
    ("accrual_propose", ACCRUAL | {"amount": -1}, "error"),
    ("approve_entry", {}, "error"),
    ("execute_transaction", AIRTIME, "pending"),
    ("draft_task", {"request": "Call Streamly Plus and cancel my subscription."}, "any"),
    ("start_task", {}, "any"),
    ("variance_explain", {"account": "Freight"}, "ok"),
]


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        config = Config({"limits": {"requests_per_minute": 0}}, {}, data=Path(scratch))
        with server.serving(config, 0) as (gate, site):
            reads = [
                (name, {}, "any")
                for name, offer in site.catalog.offers["tools"].items()
                if offer.effect == "read" and "required" not in offer.arguments.schema
            ]
            signed_in = browser(gate, site)
            job = {
                "folder": folder,
                "url": f"{site.local_url}/mcp",
                "token": gate.people.issue(SERVER, "check", "owner", "agent"),
                "command": [sys.executable, server.__file__, "--stdio", "--data", scratch],
                "browser": signed_in,
                "consent": {
                    "answer": "allow",
                    "desk": [*gate.desks],
                    "access": "propose",
                    "days": 1,
                    "key": signed_in["Remit-Key"],
                },
                "calls": WRITES + reads,
            }
            python = [sys.executable, HERE / "sdk_python.py"]
            runs = [
                (python, {}),
                (python, {"PYTHONPATH": str(Path(folder, "python1"))}),
                (["node", HERE / "sdk_typescript.mjs"], {}),
            ]
            codes = [
                subprocess.call([*command, json.dumps(job)], env=os.environ | more, timeout=300)
                for command, more in runs
            ]
    return int(any(codes))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
