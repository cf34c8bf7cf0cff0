"""One written amount, as a person or an accounting system spells it. A bad one is never zero."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from money import Priced

DIGITS_MAX = 18
AMOUNT_CHARACTERS_MAX = 64

# What a symbol can stand for, the likeliest first. Any three capitals are taken as an ISO code.
SYMBOLS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"),
    "¥": ("JPY", "CNY"),
    "KR": ("SEK", "NOK", "DKK", "ISK"),
    "RS": ("INR", "PKR", "LKR", "NPR"),
    "€": ("EUR",),
    "£": ("GBP",),
    "₦": ("NGN",),
    "₹": ("INR",),
    "₩": ("KRW",),
    "₱": ("PHP",),
    "US$": ("USD",),
    "C$": ("CAD",),
    "CA$": ("CAD",),
    "A$": ("AUD",),
    "AU$": ("AUD",),
    "NZ$": ("NZD",),
    "S$": ("SGD",),
    "HK$": ("HKD",),
    "MX$": ("MXN",),
    "R$": ("BRL",),
    "R": ("ZAR",),
    "RM": ("MYR",),
    "KSH": ("KES",),
    "FR": ("CHF",),
    "ZŁ": ("PLN",),
    "₵": ("GHS",),
    "GH₵": ("GHS",),
    "₪": ("ILS",),
    "₺": ("TRY",),
    "฿": ("THB",),
    "円": ("JPY",),
    "元": ("CNY",),
}
DASHES = str.maketrans("−–—‐‒’", "-----'")
PLAIN = re.compile(r"[0-9]{1,18}(?:\.[0-9]{1,18})?")
PARTS = re.compile(
    r"(?P<before>[^0-9]*?)(?P<figure>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)\.?"
    r"(?P<exponent>E[-+]?[0-9]{1,2})?(?P<after>[^0-9]*)"
)
# Groups of three, or India's groups of two before the last three, all with the same separator.
WHOLE = re.compile(
    r"[0-9]*|[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
)
SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
SIDES = {"DR": 1, "CR": -1}


class Ambiguous(ValueError):
    """`1.234` or `1,234`, where nothing says which mark is the decimal one."""


class Written(NamedTuple):
    value: Decimal
    currencies: tuple[str, ...]  # what its symbol or code can stand for; empty if it has none
    mark: str  # the decimal mark that this spelling proves, or "" if it fits either


def parse_amount(text: str, mark: str = "") -> Written:
    """Read `-$1,234.50`, `(1.234,50 €)`, `EUR 1 234,5-` or `12.00 CR`.

    `mark` is the decimal mark where it is known, and a spelling that needs the other is refused.
    """
    # Normalising would make digits of a footnote's `²` and of `½`.
    fit = len(text) <= AMOUNT_CHARACTERS_MAX and "No" not in map(unicodedata.category, text)
    parts = fit and PARTS.fullmatch(unicodedata.normalize("NFKC", text).translate(DASHES).upper())
    around = parts and _around(parts["before"], parts["after"])
    readings = {m: _digits(parts["figure"], m) for m in ".,"} if parts else {}
    possible = {m: Decimal(digits) for m, digits in readings.items() if digits}
    if not parts or not around or not possible:
        raise ValueError(f"{text[:40]!r} is not an amount such as 1250.00")
    if mark and mark not in possible:
        raise ValueError(f"{text!r} is not an amount with {mark!r} before the decimals")
    if not mark and len(set(possible.values())) > 1:
        raise Ambiguous(f"{text!r} could be {possible['.']} or {possible[',']}")
    used = mark or next(iter(possible))
    sign, currencies = around
    value = _bounded(Decimal(f"{'-' * (sign < 0)}{readings[used]}{parts['exponent'] or ''}"))
    return Written(value, currencies, used if len(possible) == 1 else "")


def parse_number(value: str | int | float | Decimal) -> Decimal:
    """The exact value of a tool argument or a setting: `5000`, `5000.5` or `"$5,000.50"`.

    The decimal mark is a point. A symbol or code stays with the value, for `Money.of` to check.
    """
    if not isinstance(value, str) or PLAIN.fullmatch(value):
        return _bounded(Decimal(str(value)))
    written = parse_amount(value, ".")
    if not written.currencies:
        return written.value
    priced = Priced(written.value)
    priced.currencies = written.currencies
    return priced


def currencies_of(symbol: str) -> tuple[str, ...]:
    """The currencies that `$`, `€` or `chf` can stand for; none if it is no symbol or code."""
    symbol = symbol.strip().upper().removesuffix(".")
    is_code = len(symbol) == 3 and symbol.isascii() and symbol.isalpha()
    return SYMBOLS.get(symbol, (symbol,) if is_code else ())


def _around(before: str, after: str) -> tuple[int, tuple[str, ...]] | None:
    """The sign and currency that stand around a figure, or None if anything else does."""
    signs = "".join(character for character in before + after if character in "+-()")
    if signs not in SIGNS or "(" in after or ")" in before:
        return None
    sign, words = SIGNS[signs], re.findall(r"[^-+()\s]+", f"{before} {after}")
    if words and not signs and words[-1].rstrip(".") in SIDES:
        sign = SIDES[words.pop().rstrip(".")]
    named = [currencies_of(word) for word in words]
    common = tuple(code for code in named[0] if all(code in n for n in named)) if named else ()
    return None if words and not common else (sign, common)


def _digits(figure: str, mark: str) -> str:
    """The figure as `1234.5` if `mark` can be its decimal mark, and otherwise ""."""
    whole, marked, fraction = figure.partition(mark)
    if not WHOLE.fullmatch(whole) or (marked and not fraction.isdigit()):
        return ""
    return re.sub("[^0-9]", "", whole) + (f".{fraction}" if marked else "")


def _bounded(number: Decimal) -> Decimal:
    if not number.is_finite() or abs(number.adjusted()) >= DIGITS_MAX:
        raise ValueError(f"an amount is a number of at most {DIGITS_MAX} digits")
    return number
