"""Amounts, days, times and languages, as people say them."""

import random
import unittest
from datetime import date, datetime
from decimal import Decimal

from language import clauses, when
from language.grammar import codes, detect, fold, load
from language.phrases import WORD_START, Phrases
from language.spoken import find_amounts
from language.when import find_period, find_when

MONDAY = datetime(2026, 11, 2, 10)
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
SMALL += " fifteen sixteen seventeen eighteen nineteen"
TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety"


def amounts(text, lang=None):
    found = find_amounts(text, lang, bare=True)
    return ", ".join(f"{a.value} {a.currency}".strip() + "?" * bool(a.doubt) for a in found)


def in_english(n):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if n >= size:
            rest = f" {'and ' * (n % size < 100)}{in_english(n % size)}" if n % size else ""
            return f"{in_english(n // size)} {name}{rest}"
    if n < 20:
        return SMALL.split()[n]
    return TENS.split()[n // 10] + (f"-{SMALL.split()[n % 10]}" if n % 10 else "")


def in_japanese(n):
    for size, name in ((10**8, "億"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
        if n >= size:
            count = "" if n // size == 1 and size < 10**4 else in_japanese(n // size)
            return count + name + in_japanese(n % size)
    return " 一二三四五六七八九"[n].strip()


class Amounts(unittest.TestCase):
    def check(self, cases, lang=None):
        for text, expected in cases.items():
            with self.subTest(text):
                self.assertEqual(amounts(text, lang), expected)

    def test_naira_as_typed(self):
        self.check(dict.fromkeys(("₦500", "N500", "#500", "NGN 500", "500 naira"), "500 NGN"))
        self.check({"5k": "5000", "2.5k": "2500", "2k5": "2500", "5h": "500", "1.2m": "1200000"})

    def test_networks_data_and_phone_numbers_are_not_amounts(self):
        self.check(dict.fromkeys(("MTN500", "9mobile", "2GB", "5g", "1 gb", "order #1234"), ""))
        for phone in ("0803 123 4567", "08031234567", "+234(0)803-123-4567", "8031234567"):
            self.check({f"send {phone} 500": "500", f"500 to {phone}": "500"})

    def test_what_could_be_read_two_ways_is_doubted(self):
        self.check({"two-five": "2500?", "2-5": "2500?", "1.500": "1.500?", "1e5": "1?"})
        self.check({"-500 naira": "500 NGN?", "nineteen ninety-nine": "1999?", "1,2,3": "123?"})

    def test_scales_and_change(self):
        self.check(
            {
                "two and a half million dollars": "2500000 USD",
                "one point five million naira": "1500000 NGN",
                "$1.5m or £20 and 5 pence": "1500000 USD, 20.05 GBP",
                "1 1/2 dollars": "1.5 USD",
                "2 $20 tickets": "2, 20 USD",
                "1万5千円と３，０００円": "15000 JPY, 3000 JPY",
                "一万五块，三块五，一千零五元": "15000 CNY, 3.5 CNY, 1005 CNY",
            }
        )
        spanish = {
            "1.234,56 euros": "1234.56 EUR",
            "treinta y un dólares con cincuenta": "31.50 USD",
            "dos millones y medio de euros": "2500000 EUR",
            "tres mil millones de dólares": "3000000000 USD",
        }
        self.check(spanish, "es")

    def test_any_number_in_words_is_read_back(self):
        rng = random.Random(1)
        for _ in range(300):
            n = rng.randrange(1, 10 ** rng.randint(1, 9))
            self.assertEqual(amounts(f"pay {in_english(n)} euros now", "en"), f"{n} EUR")
            self.assertEqual(amounts(f"料金は{in_japanese(n)}円です", "ja"), f"{n} JPY")

    def test_the_span_is_in_the_original_text(self):
        text = "İ ﬁnd ＄２５ fair"
        (amount,) = find_amounts(text)
        self.assertEqual((text[amount.start : amount.end], amount.value), ("＄２５", Decimal(25)))

    def test_a_plain_dollar_is_the_listeners_own_but_never_a_yen(self):
        plain, named = find_amounts("$5 or 5 US dollars")
        self.assertEqual([plain.currency_for(c) for c in ("CAD", "JPY")], ["CAD", "USD"])
        self.assertEqual(named.currency_for("CAD"), "USD")


class Times(unittest.TestCase):
    def test_days_times_and_windows(self):
        cases = {
            "next Friday at half past 6 in the evening": "2026-11-13 18:30",
            "the day after tomorrow, 9am-noon": "2026-11-04 09:00 12:00",
            "October the 2nd between 2 and 4": "2027-10-02 14:00 16:00",
            "Feb 29": "2028-02-29",
            "February 30": "",
            "the last Friday of next month": "2026-12-25",
            "three days from Tuesday": "2026-11-06",
            "within 5 business days": "2026-11-09",
            "from 11 to 3am": "23:00 03:00",
            "tomorrow morning": "2026-11-03 08:00 12:00",
            "good morning, may I have 2 or 3 minutes": "",
            "21/04/27 14:55": "2027-04-21 14:55",
            "来週の水曜日の午後2時から4時まで": "2026-11-11 14:00 16:00",
            "令和9年3月1日の朝8時15分前です": "2027-03-01 07:45",
            "下周五三点一刻": "2026-11-13 15:15",
            "周一至周日 10:30-05:00": "10:30 05:00",
            "mañana a las cinco menos cuarto de la tarde": "2026-11-03 16:45",
            "el 3/12 por la mañana": "2026-12-03 08:00 12:00",
        }
        for text, expected in cases.items():
            with self.subTest(text):
                found = find_when(text, MONDAY)
                self.assertEqual(" ".join(str(part) for part in found[:3] if part), expected)

    def test_a_month_with_no_year_is_the_latest(self):
        cases = {
            "close December": "2025-12",
            "how was May": "2026-05",
            "may I see it": None,
            "last month": "2026-10",
            "Mar 2024": "2024-03",
            "2026-09": "2026-09",
            "2026-13": None,
        }
        for text, expected in cases.items():
            self.assertEqual(find_period(text, date(2026, 11, 2)), expected, text)


class Files(unittest.TestCase):
    def test_detection(self):
        lines = {"en": "Is that all?", "es": "¿Eso es todo?", "ja": "以上ですか", "zh": "就这些吗"}
        self.assertEqual(
            {code: detect(line) for code, line in lines.items()}, {c: c for c in lines}
        )
        self.assertEqual([detect("了解", "ja"), detect("42", "es")], ["ja", "es"])

    def test_an_unknown_language_is_named(self):
        with self.assertRaisesRegex(ValueError, "no language '../x'"):
            load("../x")

    def test_folding_keeps_every_character_in_its_place(self):
        text = "".join(map(chr, range(0x3400)))
        self.assertEqual(len(fold(text)), len(text))

    def test_every_file_has_the_cues_that_english_has_and_they_compile(self):
        for code in codes():
            grammar = load(code)
            for table in clauses.TABLES:
                self.assertEqual(set(grammar.tables[table]), set(load("en").tables[table]), code)
            for phrases in (clauses._phrases(grammar), when._lexicon(grammar).phrases):
                self.assertTrue(all(phrase.pattern for phrase in phrases.all))

    def test_the_index_finds_what_trying_every_phrase_finds(self):
        sources = ["a(?:b|c)?d", "(?:ab )?cd", "[ab]+c", r"\d+ a", "(?<!a )b|dd?", "a ~ {end}"]
        phrases, rng = Phrases({"x": sources}, {"end": "c|d"}), random.Random(2)
        for _ in range(300):
            text = "".join(rng.choices("abcd1  ", k=12))
            starts = [word.start() for word in WORD_START.finditer(text)]
            tried = [p.pattern.match(text, start) for start in starts for p in phrases.all]
            expected = sorted(match.span() for match in tried if match)
            self.assertEqual(sorted(each[:2] for each in phrases.find(text)), expected, text)
