"""A ledger's figures: each posting's amount and currency, and what its totals and balances say."""

from collections import Counter
from decimal import Decimal
from itertools import chain
from operator import sub
from typing import cast

from books.reading.amounts import Amounts
from books.reading.rows import SIDES, Rows
from books.reading.totals import Sums
from money import places

COMMODITY_PLACES_MAX = 18


class Movements:
    """`amounts` are debit positive if `sided`. `currency` is "" if the file names none."""

    def __init__(self, rows: Rows, assumed: str) -> None:
        self._rows, size = rows, rows.size
        self._roles = roles = rows.figures if rows.marks else rows.amounts
        self._marks = marks = [mark for mark in rows.marks if mark.figures]
        texts = list(chain.from_iterable(rows.columns.pop(role) for role in roles))
        texts += chain.from_iterable(mark.figures for mark in marks)

        def line_of(index: int) -> int:
            mark = index // len(roles) - size
            return rows.lines[index % size] if mark < 0 else marks[mark].line

        written = Amounts(rows.table, texts, line_of, assumed)
        self.currency, self.currencies = self._currencies(written, assumed)
        decimals = {code: places(code) for code in set(self.currencies)}
        self.mixed = len(decimals) > 1
        # Plain-text books count shares and coins beside money, to many more places.
        fine = self.mixed and rows.table.layout.signed
        scale = COMMODITY_PLACES_MAX if fine else max(decimals.values())
        values = written.read(scale)
        debits, *others = (values[at * size : (at + 1) * size] for at in range(len(roles)))
        credits = others[0] if len(rows.amounts) == 2 else []
        if credits and max(credits) <= 0 <= min(debits) and sum(debits) == -sum(credits):
            credits = [-credit for credit in credits]  # a credit column in brackets
        self.amounts: list[int] = list(map(sub, debits, credits)) if credits else debits
        self.sums = Sums(rows.table, debits, credits, self.currency)
        end = len(roles) * size
        self.balances = written.stated(values, end - size, end) if "balance" in roles else []
        self._fill_marks(written.stated(values, end, len(texts)))
        self.sided = bool(credits) or rows.table.layout.signed or "side" in rows.columns
        if "side" in rows.columns and not credits:
            self._take_sides()
        if set(decimals.values()) != {scale}:
            self._rescale(scale, decimals, {self.currency, assumed})

    def _currencies(self, written: Amounts, assumed: str) -> tuple[str, list[str]]:
        """The commonest currency that the file names, and each posting's."""
        rows, size, each = self._rows, self._rows.size, [""]
        if "currency" in rows.columns and not rows.table.currency:
            each = rows.each(rows.columns["currency"], written.currency_of)
            each = [""] if rows.table.layout.converted and len(set(each)) > 1 else each
        if not any(each) and len(written.currencies) > 1:
            marked = written.each_currency()
            sides = (marked[at * size : (at + 1) * size] for at in range(len(rows.amounts)))
            each = list(map(max, zip(*sides, strict=True)))
        named = set(each) - {""} or written.currencies
        if len(named) < 2:
            only = max(named, default="")
            return only, [only or assumed] * size
        counts = Counter(each)
        main = max(sorted(named), key=lambda code: (counts[code], code == assumed))
        return main, [code or main for code in each]

    def _fill_marks(self, figures: list[int | None]) -> None:
        for at, role in enumerate(self._roles):
            field = "debit" if role == "amount" else role
            for mark, figure in zip(self._marks, figures[at :: len(self._roles)], strict=True):
                setattr(mark, field, figure)

    def _take_sides(self) -> None:
        def sign(text: str) -> int:
            if text.strip().lower() not in SIDES:
                raise ValueError(f"{text[:40]!r} is neither debit nor credit")
            return SIDES[text.strip().lower()]

        signs = self._rows.each(self._rows.columns["side"], sign)
        pairs = list(zip(self.amounts, signs, strict=True))
        if any(amount > 0 > sign for amount, sign in pairs):  # or the amounts have signs already
            self.amounts = [amount * sign for amount, sign in pairs]

    def _rescale(self, scale: int, decimals: dict[str, int], totalled: set[str]) -> None:
        units = {code: 10 ** (scale - own) for code, own in decimals.items()}
        for at, (amount, code) in enumerate(zip(self.amounts, self.currencies, strict=True)):
            self.amounts[at], rest = divmod(amount, units[code])
            if rest and code in totalled:
                cause = f"an amount in {code} has at most {decimals[code]} decimal places"
                raise self._rows.fault(at, cause)
            if rest:  # it is in no total, so it may keep its fraction
                self.amounts[at] = cast(int, Decimal(amount) / units[code])
