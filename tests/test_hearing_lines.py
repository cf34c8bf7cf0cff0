"""Every line in tests/lines/ gets its label, under one mandate for each language.

A label is a verdict or `scam`, then `+act` and `-act` for acts that must be there or not, `?fact`
for what is asked for and `=CODE` for a reference number.
"""

import unittest

from calls.gatekeeper import judge
from calls.hearing import hear
from tests.hearing_support import LIMITS, SATURDAY, labelled, mandate_in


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
