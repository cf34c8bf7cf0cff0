"""A file's amounts as whole minor units, with the decimal mark and currency settled once.

A ledger has few spellings and many amounts. So each spelling, such as `-$1,111.11`, goes through
the parser once, and every amount spelled that way is its digits times the factor that gives.
"""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import compress, count

from books.reading.layouts import Table
from language.amounts import Ambiguous, currencies_of, parse_amount
from money import AMOUNT_DIGITS_MAX, places

ONES = bytes.maketrans(b"0123456789", b"1" * 10)
NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789\n"))
SCALES = {3: r"\bin thousands\b|([$£€(] ?['’]?|(^|\s)['’])000['’]?s?\b", 6: r"\bin millions\b"}
FLOAT_NOISE = Decimal("0.001")  # of a minor unit: a spreadsheet may save 4736.47 as 4736.4699999


class Amounts:
    def __init__(
        self, table: Table, texts: Sequence[str], line_of: Callable[[int], int], assumed: str
    ) -> None:
        self._table, self._texts, self._line_of, self._assumed = table, texts, line_of, assumed
        joined = "\n".join(texts)
        if joined.count("\n") >= len(texts):
            joined = "\n".join(text.replace("\n", " ") for text in texts)
        self._joined = joined.encode()
        self._shapes = self._joined.translate(ONES).split(b"\n") if texts else []
        self._marks: dict[bytes, str] = {}
        self._currencies: dict[bytes, str] = {}
        self._distinct = dict.fromkeys(self._shapes)
        for shape in self._distinct:
            self._study(shape)
        self._mark = self._settle_mark()
        named = self.currency_of(table.currency)
        self.currencies = set(self._currencies.values()) or ({named} if named else set())

    def currency_of(self, symbol: str) -> str:
        """`$` is the dollar that the books are kept in. What is no currency keeps its own name."""
        symbol = symbol.strip().removeprefix("CURRENCY::")
        return self._likeliest(currencies_of(symbol)) or symbol

    def each_currency(self) -> list[str]:
        return [self._currencies.get(shape, "") for shape in self._shapes]

    def read(self, decimals: int, rounded: bool = False) -> list[int]:
        """Every amount, a blank being 0. Only with `rounded` may one hold a fraction of a cent."""
        factors = {shape: self._factor(shape, decimals) for shape in self._distinct}
        unusual = {shape for shape, factor in factors.items() if factor is None}
        singles: dict[int, int] = {}
        known: dict[str, int] = {}
        for index in compress(count(), map(unusual.__contains__, self._shapes) if unusual else ()):
            text = self._texts[index]
            try:
                if text not in known:
                    known[text] = self._single(text, decimals, rounded)
            except ValueError as error:
                raise self._table.fault(self._line_of(index), error) from None
            singles[index] = known[text]
        digits = (b"0" + self._joined.translate(None, NOT_DIGITS).replace(b"\n", b"\n0")).split()
        whole = {shape: factor or 0 for shape, factor in factors.items()}
        values = list(map(operator.mul, map(int, digits), map(whole.__getitem__, self._shapes)))
        for index, value in singles.items():
            values[index] = value
        return values

    def stated(self, values: list[int], start: int, end: int) -> list[int | None]:
        """Some of the values, with None where the cell is blank."""
        shapes = self._shapes[start:end]
        blanks = {shape: None for shape in set(shapes) if not _unwrapped(shape.decode())}
        return list(map(blanks.get, shapes, values[start:end]))

    def _likeliest(self, currencies: tuple[str, ...]) -> str:
        return self._assumed if self._assumed in currencies else next(iter(currencies), "")

    def _study(self, shape: bytes) -> None:
        for mark in ("", "."):
            try:
                written = parse_amount(_unwrapped(shape.decode()), mark)
            except Ambiguous:
                continue
            except ValueError:
                return  # blank, or refused with its line when it is read
            if written.mark:
                self._marks[shape] = written.mark
            if written.currencies:
                self._currencies[shape] = self._likeliest(written.currencies)
            return

    def _settle_mark(self) -> str:
        marks = set(self._marks.values())
        if len(marks) > 1:
            votes = Counter(filter(None, map(self._marks.get, self._shapes)))
            return votes.most_common(1)[0][0]
        return next(iter(marks), "")

    def _factor(self, shape: bytes, decimals: int) -> int | None:
        text = _unwrapped(shape.decode())
        if not text:
            return 0
        ones = "1" * shape.count(b"1")
        try:
            sign, digits, exponent = parse_amount(text).value.as_tuple()
        except ValueError:
            return None
        scale = decimals + int(exponent)
        plain = len(digits) == len(ones) <= AMOUNT_DIGITS_MAX and "1E" not in text.upper()
        if not plain or scale < 0 or self._marks.get(shape, self._mark) != self._mark:
            return None
        return int((-1) ** sign * 10**scale)

    def _single(self, text: str, decimals: int, rounded: bool) -> int:
        text = _unwrapped(text)
        try:
            value = parse_amount(text, self._mark).value
        except Ambiguous as error:
            # Money has no third decimal, and a file that parts cells with `;` may be European.
            if decimals > 2 or "," in text:
                value = parse_amount(text, ".").value
            elif self._table.sheet.separator == ";":
                value = parse_amount(text, ",").value
            else:
                raise ValueError(f"{error}. Save the amounts with two decimals") from None
        if value and value.adjusted() >= AMOUNT_DIGITS_MAX:
            raise ValueError(f"{text!r} has over {AMOUNT_DIGITS_MAX} digits")
        exact = value.scaleb(decimals)
        minor = exact.to_integral_value(ROUND_HALF_UP)
        if abs(exact - minor) > FLOAT_NOISE and not rounded:
            raise ValueError(f"{text!r} has more than {decimals} decimal places")
        return int(minor)


def read_amounts(
    table: Table, texts: Sequence[str], lines: Sequence[int], assumed: str, rounded: bool = False
) -> tuple[list[int], str]:
    """A report's amounts, which must share a currency, and that currency if the file names it."""
    amounts = Amounts(table, texts, lines.__getitem__, assumed)
    if len(amounts.currencies) > 1:
        names = " and ".join(sorted(amounts.currencies))
        raise table.fault(table.line, f"the amounts are in {names}, and must share a currency")
    currency = next(iter(amounts.currencies), "")
    zeros = next((zeros for zeros, words in SCALES.items() if table.says(words)), 0)
    return amounts.read(places(currency or assumed) + zeros, rounded), currency


def is_blank(text: str) -> bool:
    return not text or not _unwrapped(text)


def _unwrapped(text: str) -> str:
    """A figure without what keeps it text in a spreadsheet; "" for an accountant's dash."""
    text = text.strip().removeprefix("'")
    if text.startswith('="'):
        text = text[2:].removesuffix('"')
    return "" if text.strip("$€£¥ \xa0") in ("-", "–", "—") else text
