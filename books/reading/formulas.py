"""The value of a workbook formula: numbers, references, arithmetic, SUM and ROUND.

QuickBooks Online's classic workbooks write every amount as a formula with a cached value of zero.
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from functools import lru_cache

FORMULA_CELLS_MAX = 20_000_000  # cells that a sheet's formulas may read, all together
TOKEN = re.compile(r"[A-Z]{1,3}\d{1,7}(?::[A-Z]{1,3}\d{1,7})?|[A-Z]+\(|[\d.]+(?:E[-+]?\d+)?|\S")
REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
RANKS = {",": 1, "+": 2, "-": 2, "*": 3, "/": 3, "negate": 4}
ARITHMETIC: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}

Place = tuple[int, int]  # line from 1, column from 0
Values = list[Decimal]  # one number, a range or a function's arguments


def evaluate(
    formulas: Mapping[Place, str], text_at: Callable[[Place], str]
) -> dict[Place, Decimal | None]:
    """Each formula's value, or None where it is circular or uses anything else."""
    known: dict[Place, Decimal | None] = {}
    allowance = FORMULA_CELLS_MAX

    def places(token: str) -> Iterator[Place]:
        nonlocal allowance
        ends = [(int(line), column_index(letters)) for letters, line in REFERENCE.findall(token)]
        lines, columns = (range(min(axis), max(axis) + 1) for axis in zip(*ends, strict=True))
        allowance -= len(lines) * len(columns)
        if allowance < 0:
            raise OverflowError
        return ((line, column) for line in lines for column in columns)

    def values(token: str) -> Values:
        found = [known[p] if p in formulas else _number(text_at(p), token) for p in places(token)]
        numbers = [value for value in found if value is not None]
        if len(numbers) < len(found):
            raise ValueError(token)
        return numbers

    for start in formulas:
        stack = [(start, False)]
        while stack:
            place, ready = stack.pop()
            if place in known and not ready:
                continue
            tokens = TOKEN.findall(formulas[place].upper().replace("$", "").lstrip("=+"))
            try:
                if ready:
                    known[place] = _value(tokens, values)
                else:
                    known[place] = None
                    needed = [p for t in tokens if REFERENCE.match(t) for p in places(t)]
                    stack += [(place, True), *((p, False) for p in needed if p in formulas)]
            except (ArithmeticError, LookupError, ValueError):
                pass  # it stays None
    return known


@lru_cache(1024)
def column_index(letters: str) -> int:
    index = 0
    for letter in letters[:4]:
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


def _number(text: str, token: str) -> Decimal | None:
    """A cell as a formula sees it. A sum passes over words, but never over a figure as text."""
    try:
        return Decimal(text or 0)
    except InvalidOperation:
        return Decimal(0) if ":" in token and not any(map(str.isdigit, text)) else None


def _value(tokens: list[str], values: Callable[[str], Values]) -> Decimal:
    """Dijkstra's shunting yard, since a long total nests too deeply for recursion."""
    operands: list[Values] = []
    waiting: list[str] = []
    after_operand = False
    for token in ("(", *tokens, ")"):
        if token.endswith("("):
            waiting.append(token)
        elif token in "+-" and not after_operand:
            waiting += ["negate"] * (token == "-")
        elif token == ")" or token in RANKS:
            while RANKS.get(waiting[-1], 0) >= RANKS.get(token, 1):
                _apply(waiting.pop(), operands)
            if token == ")":
                _apply(waiting.pop(), operands)
            else:
                waiting.append(token)
        else:
            operands.append(values(token) if REFERENCE.match(token) else [Decimal(token)])
        after_operand = token not in RANKS and not token.endswith("(")
    ((result,),) = operands
    if waiting or not result.is_finite() or abs(result.adjusted()) > 30:
        raise ValueError(result)
    return result


def _apply(name: str, operands: list[Values]) -> None:
    right = operands.pop()
    if name == "(":
        operands.append(right)
    elif name == ",":
        operands[-1] += right
    elif name == "SUM(":
        operands.append([sum(right, Decimal(0))])
    elif name == "ROUND(":
        number, digits = right
        step = Decimal(1).scaleb(-digits)
        operands.append([number.quantize(step, ROUND_HALF_UP)])
    elif name == "negate":
        (number,) = right
        operands.append([-number])
    else:
        (left,), (number,) = operands.pop(), right
        operands.append([ARITHMETIC[name](left, number)])
