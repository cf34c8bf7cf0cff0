"""Times every tool, in an order that a person could call them in. It fails if one is left out."""

import itertools
import time
from collections import defaultdict
from statistics import median

NUMBERS = itertools.count()
RING_SECONDS = 0.3  # a process's first call loads its language while the phone rings
WAIT_SECONDS_MAX = 30
# `{n}` counts the rounds, and `{id}` is the id in the latest result that had one.
IT = {"id": "{id}"}
ACCRUAL = {"account": "Rent", "vendor": "V{n}"}
AIRTIME = {"capability": "airtime", "recipient": "0803{n:07}"}
ACCEPT = ("answer_decision", IT | {"answer": "accept"})
READS = """get_settings list_waiting audit_trail close_status top_variances cash_runway check_books
morning_briefing list_entries describe_books close_pack list_transactions get_spending
payment_statement find_transaction_capabilities list_recipients list_history"""
PERSONS_ONLY = """answer_decision approve_entry void_entry reverse_entry export_entries lock_period
reopen_period erase_transaction settle_transaction save_recipient forget_recipient start_task
answer_inbound erase_call"""
# A tool, its arguments, and any status to keep asking for.
CALLS = [
    *[(tool, {}) for tool in READS.split()],
    ("variance_explain", {"account": "Rent"}),
    ("preview_settings", {"limits": {"books.vendor-approval": "100"}}),
    ("update_settings", {"settings": {"language": "en"}}),
    ("update_task", {"task": "bank", "action": "assign", "owner": "Clerk {n}"}),
    ("accrual_propose", ACCRUAL | {"amount": "6000"}),
    ("approve_entry", IT),
    ("void_entry", IT),
    ("accrual_propose", ACCRUAL | {"amount": "60"}),
    ("export_entries", {"system": "quickbooks"}),
    ("reverse_entry", IT | {"reason": "A trial"}),
    ("export_entries", {"system": "quickbooks"}),
    ("lock_period", {}),
    ("reopen_period", {"reason": "A trial"}),
    ("execute_transaction", AIRTIME | {"amount": "200"}),
    ("cancel_transaction", IT),
    ("execute_transaction", AIRTIME | {"amount": "100"}),
    ACCEPT,
    ("get_transaction_status", IT, "succeeded"),
    ("erase_transaction", IT),
    ("try_payment_scene", {"scene": "timeout_failed"}),
    ACCEPT,
    ("get_transaction_status", IT, "unknown"),
    ("settle_transaction", IT | {"outcome": "failed", "note": "A trial"}),
    ("save_recipient", AIRTIME | {"name": "Friend"}),
    ("forget_recipient", {"name": "Friend"}),
    ("draft_task", {"request": "Call Streamly Plus and cancel my subscription"}),
    ("start_task", IT),
    ("play_other_side", IT | {"text": "There is a fee of five dollars for that."}),
    ("get_job_status", IT),
    ("cancel_job", IT),
    ("get_job_status", IT, "cancelled"),
    ("call_again", IT),
    ("simulate_call", {"scene": "unknown"}),
    ("answer_inbound", IT | {"action": "answer"}),
    ("relay_message", IT | {"message": "Who is calling?"}),
    ("set_mode", IT | {"mode": "relay"}),
    ("cancel_job", IT),
    ("get_job_status", IT, "cancelled"),
    ("erase_call", IT),
]


def time_each(name, client, rounds, person=None):
    """If `client` is an agent, `person` does what it may not, and that is not timed."""
    timings, id = defaultdict(list), ""

    def call(tool, arguments):
        by = person if person and tool in PERSONS_ONLY.split() else client
        began, result = time.perf_counter(), by.call(tool, arguments)
        if by is client:
            timings[tool].append((time.perf_counter() - began) * 1000)
        if result.get("isError"):
            raise SystemExit(f"{tool}: {result['content'][0]['text']}")
        time.sleep(RING_SECONDS if tool == "start_task" else 0)
        return result["structuredContent"]

    if untimed := {tool["name"] for tool in client.list_tools()} - {tool for tool, *_ in CALLS}:
        raise SystemExit(f"These tools are not timed: {untimed}")
    for n in itertools.islice(NUMBERS, rounds):
        for tool, pattern, *awaited in CALLS:
            arguments = {
                k: v.format(n=n, id=id) if isinstance(v, str) else v for k, v in pattern.items()
            }
            result, until = call(tool, arguments), time.monotonic() + WAIT_SECONDS_MAX
            while awaited and result["status"] not in awaited and time.monotonic() < until:
                time.sleep(0.05)
                result = call(tool, arguments)
            id = result.get("id", id)
    print(f"  {name}, {len(timings)} tools:")
    for label, measure in (("median", median), ("single call", max)):
        slowest = sorted(((measure(each), tool) for tool, each in timings.items()), reverse=True)
        named = ", ".join(f"{tool} {ms:.1f} ms" for ms, tool in slowest[:3])
        print(f"    the slowest by {label}: {named}")
