import random
import unittest
from decimal import Decimal

from language.amounts import Ambiguous, parse_amount, parse_number
from money import Money


class WrittenAmounts(unittest.TestCase):
    def test_spellings(self):
        for value, spellings in {
            "1234.5": ("1234.50", "1,234.5", "1.234,50", "1 234,5", "1\u202f234,50", "1’234.50"),
            "1234.50": ("+1234.5", "$1,234.50", "1234.5 dr", "１，２３４．５", "1.2345E+3"),
            "-1234.5": ("-$1,234.50", "$-1234.5", "(1,234.50)", "$ (1,234.50)", "1.234,50- €"),
            "-1234.50": ("−1234.5", "1,234.50 CR", "USD -1234.50", "(1 234,50 kr.)"),
            "1234567": ("1,234,567", "1.234.567", "12,34,567", "Rs. 12,34,567.00"),
            "0.5": (".5", "0,50", "0.500"),
            "42000": ("EUR 42,000.00", "EUR 42000.00"),
        }.items():
            for text in spellings:
                self.assertEqual(parse_amount(text).value, Decimal(value), text)

    def test_what_is_no_amount(self):
        bad = "|-|$|NaN|inf|1,23,4|12abcd|--5|(-5)|(5|5%|1.2.3|1,234.5,6|$5 EUR|5k|1_000|1 2|-5 CR"
        for text in (*bad.split("|"), "9" * 19, "1e99", "1" * 10_000):
            self.assertRaises(ValueError, parse_amount, text)

    def test_three_digits_after_a_mark_need_the_mark_known(self):
        self.assertRaises(Ambiguous, parse_amount, "1.234")
        self.assertEqual(parse_amount("1.234", ",").value, 1234)
        self.assertEqual(parse_amount("1,234", ".").value, 1234)

    def test_an_argument_keeps_its_currency_for_checking(self):
        self.assertEqual(Money.of(parse_number("$5,000.00"), "CAD"), Money(500_000, "CAD"))
        with self.assertRaisesRegex(ValueError, "must be in NGN"):
            Money.of(parse_number("$50"), "NGN")
        for value in ("5,00", "5.000,00", float("nan")):
            self.assertRaises(ValueError, parse_number, value)

    def test_noise_is_read_or_refused(self):
        dice, read = random.Random(1), 0
        for _ in range(3000):
            text = "".join(dice.choices("0112.,' -()$E+CR²٣", k=dice.randrange(9)))
            try:
                read += parse_amount(text).value.is_finite()
            except ValueError:
                continue
        self.assertGreater(read, 100)

    def test_a_raised_digit_is_no_digit(self):
        self.assertRaises(ValueError, parse_amount, "120²")
