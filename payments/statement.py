"""What each credential asked for and spent in a period. Demo payments are in no real statement."""

import csv
import io
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TypedDict

from gate.callers import Caller
from gate.operations import Operation
from gate.road import Gate
from money import Money
from payments.payment import CURRENCY, KIND, fee_of
from payments.sender import LAGOS_SECONDS
from protocol.catalog import ToolError

PHONE_ERRAND = "errand"  # the calls desk's kind of operation
DAY_SECONDS = 86_400
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
COLUMNS = {
    "pending": "open", "sending": "open", "unknown": "open",
    "refused": "refused", "declined": "declined", "expired": "declined",
    "succeeded": "succeeded", "failed": "failed", "reversed": "reversed",
}  # fmt: skip


class Row(TypedDict):
    period: str
    mode: str
    person: str
    credential: str
    name: str
    calls: int  # requests to pay, not counting repeats
    succeeded: int
    open: int
    refused: int
    declined: int
    failed: int
    reversed: int
    paid: str
    fees: str
    held: str
    currency: str
    phone_errands: int


def period_of(gate: Gate, given: str | None) -> str:
    """A year, month or day in figures. A month without its year is the latest of that name."""
    now, words = gate.log.now(), (given or "this month").casefold()
    today = _day(now)
    relative = {
        "today": today,
        "yesterday": _day(now - DAY_SECONDS),
        "this month": today[:7],
        "last month": _day(now - int(today[8:]) * DAY_SECONDS)[:7],
        "this year": today[:4],
        "last year": str(int(today[:4]) - 1),
    }
    name, _, year = words.partition(" ")
    if name in MONTHS:
        month = f"{MONTHS.index(name) + 1:02}"
        words = f"{year or int(today[:4]) - (month > today[5:7])}-{month}"
    period = relative.get(words, words)
    if not re.fullmatch(r"[0-9]{4}(-(0[1-9]|1[0-2])(-[0-3][0-9])?)?", period):
        raise ToolError("period is a year, a month or a day, such as 2027-01 or last month.")
    return period


def rows(gate: Gate, caller: Caller, period: str, demo: bool) -> list[Row]:
    """The owner gets everyone's totals, and anyone else their own. Days are those of Lagos."""
    everyone = "owner" in caller.roles and not caller.agent
    sums: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    names = {each["id"]: each["name"] for each in gate.people.credentials()}

    def asked(kind: str) -> Iterator[Operation]:
        for operation in gate.operations(kind, None if everyone else caller.person):
            if operation.demo == demo and _day(operation.at).startswith(period):
                yield operation

    for errand in asked(PHONE_ERRAND) if gate.reaches(caller, "calls") else ():
        sums[errand.person, errand.credential].update(["phone_errands"])
    for payment in asked(KIND):
        total, minor = sums[payment.person, payment.credential], payment.commitment.amount.minor
        names.setdefault(payment.credential, payment.detail.get("through", ""))  # if revoked
        total.update(["calls", COLUMNS[payment.status]])
        if payment.phase == "kept":
            total.update(paid=minor, fees=fee_of(payment).minor)
        elif payment.phase == "open":
            total.update(held=minor)
    return [
        Row(
            period=period,
            mode="demo" if demo else "real",
            person=person,
            credential=credential,
            name=names.get(credential, ""),
            calls=total["calls"],
            succeeded=total["succeeded"],
            open=total["open"],
            refused=total["refused"],
            declined=total["declined"],
            failed=total["failed"],
            reversed=total["reversed"],
            paid=Money(total["paid"], CURRENCY).text,
            fees=Money(total["fees"], CURRENCY).text,
            held=Money(total["held"], CURRENCY).text,
            currency=CURRENCY,
            phone_errands=total["phone_errands"],
        )
        for (person, credential), total in sorted(sums.items())
    ]


def as_csv(statement: list[Row]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(Row.__annotations__)
    for row in statement:
        # An apostrophe keeps a spreadsheet from running a name as a formula.
        writer.writerow(re.sub(r"^(?=\s*[=+\-@])", "'", str(cell)) for cell in row.values())
    return out.getvalue()


def _day(at: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(at + LAGOS_SECONDS))
