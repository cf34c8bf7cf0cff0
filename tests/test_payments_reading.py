"""Numbers, names and amounts as people type them."""

import contextlib
import random
import unittest
from decimal import Decimal

from payments import nigeria, orders
from payments.nigeria import Question
from payments.payment import Plan, naira


class Numbers(unittest.TestCase):
    def test_every_spelling_of_a_phone_is_one_number(self):
        for text in (
            "0803 123 4567", "8031234567", "2348031234567", "+234 0803 123 4567",
            "+234(0)803-123-4567", "009 234 803 123 4567", "\u202a0803\u00a0123\u20114567\u202c",
        ):  # fmt: skip
            self.assertEqual(nigeria.phone(text), "08031234567", text)

    def test_what_is_not_a_mobile_number(self):
        for text in ("0803123456", "080312345678", "+14155550100", "01234567890", "٠٨٠٣١٢٣٤٥٦٧"):
            self.assertRaises(Question, nigeria.phone, text)

    def test_a_phone_is_never_taken_for_an_account(self):
        self.assertRaisesRegex(Question, "phone number", nigeria.account, "08031234567")
        self.assertEqual(nigeria.account("0000 014 579"), "0000014579")

    def test_the_persons_word_beats_the_prefix(self):
        self.assertEqual(nigeria.network(None, "07025000000"), "mtn")
        self.assertEqual(nigeria.network("Etisalat", "08031234567"), "9mobile")
        self.assertRaises(Question, nigeria.network, None, "07020000000")

    def test_banks_and_billers_by_any_usual_name(self):
        for text in ("GTB", "gt bank", "GTBank", "Guaranty Trust Bank Plc", "058"):
            self.assertEqual(nigeria.bank(text), "058")
        self.assertEqual(nigeria.bank("firstbank"), nigeria.bank("First Bank of Nigeria"))
        for text in ("ikeja-electric", "IKEDC", "Ikeja Electricity"):
            self.assertEqual(nigeria.biller(text), "ikeja")
        self.assertRaisesRegex(Question, "Did you mean Zenith Bank", nigeria.bank, "zenit")

    def test_the_check_digit(self):
        numbers = ("0000014579", "0000000220", "0000014578")
        self.assertEqual([nigeria.fails_check_digit(n, "011") for n in numbers], [0, 0, 1])


class Amounts(unittest.TestCase):
    def test_as_typed(self):
        for texts, value in (
            (("₦500", "N500", "#500", "NGN 500", "500 naira", "5h", "five hundred", 500), 500),
            (("2.5k", "2k5", "2,500", " 2500.00 ", Decimal("2500.0")), 2500),
            (("1,500.50", 1500.5), "1500.50"),
            (("1.2m",), 1_200_000),
        ):
            for text in texts:
                self.assertEqual(orders.amount(text), naira(value), text)

    def test_what_is_ambiguous_or_no_amount_is_asked_about(self):
        for text in (
            "two-five", "2-5", "1.500", 0, -5, "-500", "1e3", "10.005", 0.001, "$500", "2GB",
            "9mobile", "MTN500", "500 or 600", "half of 500", True, [500], "", "NaN", float("inf"),
        ):  # fmt: skip
            with self.subTest(text):
                self.assertRaises(Question, orders.amount, text)

    def test_random_text_is_read_or_asked_about(self):
        chance, amounts = random.Random(1), 0
        for _ in range(1000):
            text = "".join(chance.choices("0123456789 ,.-+()kmhNe₦#²٣\0", k=chance.randrange(14)))
            for read in (orders.amount, nigeria.phone, nigeria.account, nigeria.bank):
                with contextlib.suppress(Question):
                    self.assertTrue(read(text))
                    amounts += read is orders.amount
        self.assertGreater(amounts, 20)

    def test_a_plan_by_name_or_price(self):
        names = ("N1,000 1GB - 30 days", "N1,500 1.5GB - 30 days", "N1,000 2GB - 2 days")
        plans = [
            Plan(f"p{n}", name, naira(name[1:6].replace(",", ""))) for n, name in enumerate(names)
        ]
        for named, price, code in (
            ("1 GB", 0, "p0"),
            ("1.5gb", 0, "p1"),
            (None, 1500, "p1"),
            ("2 days", 1000, "p2"),
        ):
            self.assertEqual(orders.choose_plan(plans, named, naira(price)).code, code)
        for named, price in ((None, 1000), ("5GB", 0), ("30 days", 0), ("1GB", 1500)):
            self.assertRaises(Question, orders.choose_plan, plans, named, naira(price))
