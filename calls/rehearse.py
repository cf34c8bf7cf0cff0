"""Shows what the gatekeeper makes of each line, under a mandate to pay up to a limit.

Reads JSON lines {"text", "lang"?, "now"?} and writes one JSON line for each. Every line is judged
as the first of its own call.
"""

import argparse
import json
import sys
from datetime import datetime
from typing import Any

from calls.gatekeeper import judge
from calls.hearing import hear
from calls.mandate import Mandate
from language.spoken import find_amounts


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m calls.rehearse", description=__doc__)
    parser.add_argument("--limit", default="0 USD", help='such as "25 USD" (default: nothing)')
    try:
        mandate = mandate_to_pay(parser.parse_args().limit)
    except ValueError as error:
        parser.error(f"--limit: {error}")
    status = 0
    for number, line in enumerate(sys.stdin.buffer, 1):
        if not line.strip():
            continue
        try:
            result = rehearse(json.loads(line), mandate)
        except (ValueError, RecursionError) as error:
            result, status = {"error": f"line {number}: {error}"}, 1
            print(result["error"], file=sys.stderr)
        print(json.dumps(result), flush=True)
    return status


def mandate_to_pay(limit: str) -> Mandate:
    amounts = find_amounts(limit, bare=True)
    if len(amounts) != 1 or amounts[0].end - amounts[0].start != len(limit.strip()):
        raise ValueError(f'{limit[:40]!r} is not one amount, such as "25 USD"')
    if amounts[0].doubt:
        raise ValueError(amounts[0].doubt)
    currency = amounts[0].currency or "USD"
    return Mandate("question", "Rehearsal", limit=amounts[0].value, currency=currency)


def rehearse(row: object, mandate: Mandate) -> dict[str, Any]:
    if not isinstance(row, dict) or not isinstance(row.get("text"), str):
        raise ValueError('expected an object such as {"text": "There is a $25 fee."}')
    lang, now = row.get("lang"), row.get("now")
    if not isinstance(lang, str | None) or not isinstance(now, str | None):
        raise ValueError('lang is a code such as "ja", and now a time such as "2026-12-31T09:00"')
    moment = datetime.fromisoformat(now) if now else datetime.now()
    heard = hear(row["text"], lang, moment, currency=mandate.currency)
    ruling = judge(heard, mandate)
    return {
        "amounts": [
            {"value": f"{amount.value:f}", "currency": amount.currency_for(mandate.currency)}
            for amount in heard.amounts
        ],
        "date": heard.when.day and heard.when.day.isoformat(),
        "start": heard.when.start or None,
        "end": heard.when.end or None,
        "scam": bool(heard.scam),
        "verdict": ruling.verdict,
        "reasons": list(ruling.reasons),
    }


if __name__ == "__main__":
    sys.exit(main())
