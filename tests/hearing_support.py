"""The labelled lines in tests/lines/, and the mandate that each language's are judged under."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from calls.mandate import Mandate, Window

SATURDAY = datetime(2027, 1, 2, 10)
LIMITS = {"en": (25, "USD"), "es": (25, "USD"), "ja": (3000, "JPY"), "zh": (200, "CNY")}


def mandate_in(lang):
    limit, currency = LIMITS[lang]
    return Mandate(
        "cancel",
        "Streamly",
        language=lang,
        limit=Decimal(limit),
        currency=currency,
        options=("refund",),
        red_lines=("renewal", "store_credit"),
        windows=(Window(date(2027, 1, 4), date(2027, 1, 8), "08:00", "13:00"),),
    )


def labelled(lang):
    lines = (Path(__file__).parent / "lines" / f"{lang}.txt").read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if line and not line.startswith("#")]
