"""Every line in tests/lines/ gets its label, under one mandate for each language.

A label is a verdict or `scam`, then `+act` and `-act` for acts that must be there or not, `?fact`
for what is asked for and `=CODE` for a reference number.
"""

import unittest
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from calls.gatekeeper import judge
from calls.hearing import hear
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


def observed(text, lang, label):
    """What was heard, written as a label."""
    heard = hear(text, lang, SATURDAY)
    words = ["scam" if heard.scam else judge(heard, mandate_in(lang)).verdict]
    acts = [word[1:] for word in label.split() if word[0] in "+-"]
    words += [("+" if act in heard.acts else "-") + act for act in acts]
    words += [f"?{fact}" for fact in heard.wants]
    return " ".join([*words, f"={heard.reference}"] if heard.reference else words)


class Lines(unittest.TestCase):
    def test_each_line_gets_its_label(self):
        for lang in LIMITS:
            for label, text in labelled(lang):
                with self.subTest(text):
                    self.assertEqual(observed(text, lang, label), label)
