"""Amounts of money in a sentence, as people say and type them.

An amount that could be read two ways is still returned, with a `doubt` that says why to ask.
"""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from language.amounts import SYMBOLS
from language.grammar import Grammar, any_of, fold_pattern, grammar_for
from language.numbers import Number, find_numbers
from money import places

BARE_DIGITS_MAX = 8  # a longer run with no currency is a phone or account number
MARK_CHARACTERS_MAX = 14
# Names that several currencies share. The first is meant unless the listener's own is another.
SHARED = {
    "dollar": SYMBOLS["$"],
    "peso": ("MXN", "ARS", "CLP", "COP", "DOP", "PHP", "UYU"),
    "yen": SYMBOLS["¥"],
    "yuan": ("CNY", "TWD"),
}
CODES = "USD EUR GBP JPY CNY NGN CAD AUD NZD SGD HKD TWD MXN CHF INR KRW BRL ZAR KES GHS SEK ARS"
SIGNS = (
    {code.lower(): code for code in CODES.split()}
    | {sign.lower(): meant[0] for sign, meant in SYMBOLS.items() if not sign.isalpha()}
    | dict.fromkeys(("us $", "u.s $", "u.s.$", "u.s. $", "u$s", "usd$", "usd $"), "USD")
    | {"$": "dollar", "¥": "yen", "nt$": "TWD", "rmb": "CNY"}
)
SHORT_SCALES = {"h": 2, "k": 3, "m": 6, "mm": 6, "mn": 6, "mln": 6, "b": 9, "bn": 9, "bln": 9}
SHORT_SCALE = re.compile(r"(k)(\d{1,3})(?!\w)|(h| ?(?:k|mm|mn|mln|m|bn|bln|b))(?=usd|eur|[^a-z]|$)")
EXPONENT = re.compile(r"e[+-]?\d+")
CLAUSE_END = re.compile(r" ?(?:$|[.,;!?。、](?!\d))")
# Next to these, a figure is part of a time, a date, a percentage or a name.
JOINED_BEFORE = re.compile(r"(?:[a-z+#*]|\d[:/-])$")
JOINED_AFTER = re.compile(r"[a-z]|[:/-]\d| ?%| (?:[gmt]b|gigs?)\b")
PHONE = re.compile(
    r"(?<![\d.,])(?:(?:(?:\+|009 ?)?234[ (]{0,2}0?|\+\d\d?|0)(?:[ ()-]{0,2}\d){10}"
    r"|\d{3}\)?[ .-]\d{3}[ .-]\d{4})(?!\d)"
)


class Amount(NamedTuple):
    value: Decimal
    currency: str  # empty if none was said
    start: int
    end: int
    unit: str = ""  # the name said, where several currencies share it: a key of SHARED
    doubt: str = ""

    def currency_for(self, own: str) -> str:
        """The currency as someone who pays in `own` would take it."""
        return own if own in SHARED.get(self.unit, ()) else self.currency


class _Lexicon:
    def __init__(self, grammar: Grammar) -> None:
        table = grammar.tables["money"]
        self.grammar, self.last_digit = grammar, Decimal(table.get("last_digit", "0.01"))
        before = SIGNS | grammar.words(table.get("before", {}))
        after = SIGNS | grammar.words(table["after"])
        self.names, self.small = before | after, grammar.words(table["small"])
        self.alone = grammar.words(table["small_alone"])
        self.scales = grammar.words(grammar.tables["numbers"]["scales"])
        self.before = re.compile(rf"(?:(?<![a-z])|(?![a-z]))({any_of(before)}) ?(-?)$")
        self.after = re.compile(rf"(?:{fold_pattern(table['link'])})({any_of(after)})(?![a-z])")
        self.scale = re.compile(rf" ({any_of(self.scales)})(?![a-z])")
        self.small_unit = re.compile(rf"[ -]?({any_of(self.small | self.alone)})(?![a-z])")
        self.plus, self.half = (
            re.compile(fold_pattern(table["plus"])),
            re.compile(fold_pattern(table["half"])),
        )


_lexicon = cache(_Lexicon)


def find_amounts(text: str, lang: str | None = None, bare: bool = False) -> list[Amount]:
    """Every amount with a currency, in order; with `bare`, also numbers that could be amounts."""
    grammar = grammar_for(text, lang)
    folded = grammar.fold(text)
    amounts = amounts_among(folded, find_numbers(folded, grammar), grammar)
    return [amount for amount in amounts if bare or amount.currency]


def amounts_among(text: str, numbers: list[Number], grammar: Grammar) -> list[Amount]:
    """The amounts, bare ones too, that the numbers of a folded text make."""
    lexicon, amounts = _lexicon(grammar), list[Amount]()
    phones = {at for run in PHONE.finditer(text) for at in range(*run.span())}
    numbers = _run_together([_scaled(n, text) for n in numbers if n.form != "ordinal"], text)
    for index, number in enumerate(numbers):
        taken = amounts[-1].end if amounts else 0
        if number.start < taken:
            continue
        if amount := _marked(number, text, taken, lexicon):
            amounts.append(_with_change(amount, numbers[index + 1 : index + 4], text, lexicon))
        elif number.start not in phones and _stands_alone(number, text):
            doubt = number.doubt or _sign_doubt(text, number.start)
            amounts.append(Amount(number.value, "", number.start, number.end, doubt=doubt))
    return amounts


def _scaled(number: Number, text: str) -> Number:
    """With the `k` of 5k or 2k5."""
    if number.form != "figure":
        return number
    if exponent := EXPONENT.match(text, number.end):
        return number._replace(end=exponent.end(), doubt="it has an exponent")
    if not (scale := SHORT_SCALE.match(text, number.end)):
        return number
    value = number.value + Decimal(f"0.{scale[2] or 0}")
    value *= 10 ** SHORT_SCALES[scale[1] or scale[3].strip()]
    return number._replace(value=_tidy(value), end=scale.end())


def _run_together(numbers: list[Number], text: str) -> list[Number]:
    """Joins "two-five" and "nineteen ninety-nine", which leave their scale unsaid."""
    joined: list[Number] = []
    for number in numbers:
        last = joined[-1] if joined else None
        if last and not last.doubt and _leaves_scale_unsaid(last, number, text):
            value = last.value * (1000 if number.value < 10 else 100)
            value += number.value * (100 if number.value < 10 else 1)
            doubt = f"{text[last.start : number.end]} may or may not mean {value:,}"
            joined[-1] = Number(value, last.start, number.end, "words", doubt)
        else:
            joined.append(number)
    return joined


def _leaves_scale_unsaid(first: Number, second: Number, text: str) -> bool:
    gap = text[first.end : second.start]
    if first.form == second.form == "words":
        return gap in (" ", "-") and 1 <= first.value < 100 and 1 <= second.value < 100
    is_short = first.form == second.form == "figure" and second.end - first.start == 3
    return is_short and gap == "-" and not JOINED_AFTER.match(text, second.end)


def _marked(number: Number, text: str, taken: int, lexicon: _Lexicon) -> Amount | None:
    """The amount, if a currency stands before or after the number."""
    value, start, end, form, doubt = number
    before = lexicon.before.search(text, max(taken, start - MARK_CHARACTERS_MAX), start)
    if before and (form == "article" or (before[1] in ("n", "#") and before.end(1) < start)):
        before = None
    after = lexicon.after.match(text, end)
    if after and _belongs_to_next(after, text, bool(before)):
        after = None
    if not (before or after):
        small = lexicon.small_unit.match(text, end)
        if not small or small[1] not in lexicon.alone:
            return None
        name, _, part = lexicon.alone[small[1]].partition("/")
        return _amount(value / int(part), name, start, small.end(), doubt)
    names = [lexicon.names[mark[1]] for mark in (before, after) if mark]
    start, end = before.start() if before else start, after.end() if after else end
    if after and form == "figure" and (scale := lexicon.scale.match(text, end)):
        value, end = value * int(lexicon.scales[scale[1]]), scale.end()  # "75 USD millones"
    doubt = doubt or ("it is negative" if before and before[2] else _sign_doubt(text, start))
    return _amount(value, min(names, key=SHARED.__contains__), start, end, doubt)


def _belongs_to_next(mark: re.Match[str], text: str, has_own: bool) -> bool:
    """Whether the sign after a number opens the next amount, as in "for 2 $20"."""
    if mark[1] not in SIGNS or not (figure := re.match(r" ?[\d.,]*\d", text[mark.end() :][:9])):
        return False
    is_change = mark[1].isalpha() and re.fullmatch(r" \d\d", figure[0])
    return has_own or (mark[0].startswith(" ") and not is_change)


def _with_change(amount: Amount, following: list[Number], text: str, lexicon: _Lexicon) -> Amount:
    """Adds the cents of "15 dollars and 50", "一块五毛五" or "two euros and a half"."""
    if half := lexicon.half.match(text, amount.end):
        return amount._replace(value=amount.value + Decimal("0.5"), end=half.end())
    step = Decimal(1)  # the last unit said
    for number in following:
        is_small = number.value < 100 and number.value % 1 == amount.value % step == 0
        if not is_small or not lexicon.plus.fullmatch(text, amount.end, number.start):
            break
        if small := lexicon.small_unit.match(text, number.end):
            part = lexicon.small.get(small[1]) or lexicon.alone[small[1]].partition("/")[2]
            step, end = 1 / Decimal(part), small.end()
        elif _is_unnamed_change(amount, number, text, lexicon):
            step = lexicon.last_digit if step == 1 and number.value < 10 else Decimal("0.01")
            end = number.end
        else:
            break
        amount = amount._replace(value=amount.value + number.value * step, end=end)
    return amount


def _is_unnamed_change(amount: Amount, number: Number, text: str, lexicon: _Lexicon) -> bool:
    if not places(amount.currency) or number.form == "article" or amount.value >= 1000:
        return False
    if "," in text[amount.end : number.start] or lexicon.after.match(text, number.end):
        return False
    after_code = text[amount.end - 3 : number.start].upper() in f"{CODES} " and number.value >= 10
    return after_code or CLAUSE_END.match(text, number.end) is not None


def _stands_alone(number: Number, text: str) -> bool:
    written = text[number.start : number.end]
    if number.form == "article" or re.match(rf"0\d|\d{{{BARE_DIGITS_MAX + 1}}}", written):
        return False
    before = text[max(0, number.start - 2) : number.start]
    return not (JOINED_BEFORE.search(before) or JOINED_AFTER.match(text, number.end))


def _sign_doubt(text: str, start: int) -> str:
    before = text[max(0, start - 10) : start]
    return "it is negative" if re.search(r"(?:^| )(?:-|negative )$", before) else ""


def _amount(value: Decimal, name: str, start: int, end: int, doubt: str) -> Amount:
    currency, unit = (SHARED[name][0], name) if name in SHARED else (name, "")
    return Amount(_tidy(value), currency, start, end, unit, doubt)


def _tidy(value: Decimal) -> Decimal:
    """2500 rather than 2500.0, which is what 2.5 times a thousand gives."""
    return Decimal(int(value)) if value == value.to_integral_value() else value
