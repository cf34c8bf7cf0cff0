"""Numbers in running text: figures, words, and mixtures such as `1.2 million` or `1万5千`."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from language.grammar import Grammar, any_of, fold_pattern

FIGURE_CHARACTERS_MAX = 24
NUMBER_WORDS_MAX = 24
FIGURE = r"\d+ \d/[248]\b|\d+ \. \d+|\d+\. \d\d?(?= [bm]il)|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"
GROUPED = re.compile(r"[1-9]\d{0,2}(?:([., ])\d{2,3})??(?:(?(1)\1|[., ])\d{3})+")
NO_ROOM, ANY_ROOM = Decimal(0), Decimal("Infinity")


class Number(NamedTuple):
    value: Decimal
    start: int
    end: int
    form: str  # figure, words, ordinal, or article (the "a" of "a dollar")
    doubt: str = ""


class _Token(NamedTuple):
    kind: str  # figure, or the name of its table in the language file
    value: Decimal
    start: int
    end: int
    doubt: str = ""


class _Lexicon:
    def __init__(self, grammar: Grammar) -> None:
        table = grammar.tables["numbers"]
        self.spaced, self.decimal_mark = grammar.spaced, table["decimal_mark"]
        self.drops_last_unit = table.get("drops_last_unit", False)
        self.words = {
            word: (kind, Decimal(value))
            for kind in ("words", "scales", "ordinal", "article", "point")
            for word, value in grammar.words(table.get(kind, {})).items()
        }
        words = f"(?P<word>{any_of(self.words)})"
        words = rf"(?<![a-z]){words}(?![a-z])" if self.spaced else words
        spaces = r"\d{1,3}(?: \d{3})+(?:,\d+)?(?!\d)|" if self.decimal_mark == "," else ""
        self.token = re.compile(
            f"{fold_pattern(table['idioms'])}|(?P<figure>{spaces}{FIGURE})|{words}"
        )
        self.joint = re.compile(fold_pattern(table["joint"]))


_lexicon = cache(_Lexicon)


def find_numbers(folded: str, grammar: Grammar) -> list[Number]:
    lexicon = _lexicon(grammar)
    tokens = []
    for match in lexicon.token.finditer(folded):
        if match["figure"]:
            value, doubt = _figure(match["figure"], lexicon.decimal_mark)
            tokens.append(_Token("figure", value, *match.span(), doubt))
        elif match["word"]:
            tokens.append(_Token(*lexicon.words[match["word"]], *match.span()))
    numbers, at = [], 0
    while at < len(tokens):
        number, used = _read(tokens[at : at + NUMBER_WORDS_MAX], folded, lexicon)
        numbers += [number] if number else []
        at += used
    return numbers


def in_figures(folded: str, numbers: list[Number]) -> tuple[str, list[int]]:
    """The text with its number words as figures, and where each character came from."""
    text, origins, at = [], list[int](), 0
    for number in numbers:
        if number.form in ("words", "ordinal"):
            figure = f"{number.value:f}" + ("th" if number.form == "ordinal" else "")
            figure = f" {figure}" if at == number.start > 0 else figure
            text += [folded[at : number.start], figure]
            origins += [*range(at, number.start), *[number.start] * len(figure)]
            at = number.end
    return "".join(text) + folded[at:], [*origins, *range(at, len(folded) + 1)]


def _figure(figure: str, decimal_mark: str) -> tuple[Decimal, str]:
    """A figure's value, and why it could be read another way, if it could."""
    if len(figure) > FIGURE_CHARACTERS_MAX:
        return Decimal(0), "it has too many digits"
    if figure.isdecimal():
        return Decimal(figure), ""
    if "/" in figure:
        units, above, below = map(Decimal, re.split("[ /]", figure))
        return units + above / below, ""
    figure = re.sub(r" ?\. ", ".", figure)
    whole, mark, fraction = re.split(r"([., ])(?=\d+$)", figure)
    digits = re.sub(r"\D", "", figure)
    if GROUPED.fullmatch(figure) and (whole.isdecimal() or mark in whole):
        if not whole.isdecimal() or mark != decimal_mark:
            return Decimal(digits), ""
        doubt = f"{figure} could be {digits} or {Decimal(f'{whole}.{fraction}').normalize():f}"
        return Decimal(f"{whole}.{fraction}" if mark == "." else digits), doubt
    if not whole or whole.isdecimal() or (GROUPED.fullmatch(whole) and mark not in whole):
        is_odd = mark == "," and decimal_mark == "." and whole.isdecimal()
        doubt = f"the comma in {figure} could be a decimal point" if is_odd else ""
        return Decimal(digits).scaleb(-len(fraction)), doubt
    return Decimal(digits), f"{figure} is not one number"


def _read(tokens: list[_Token], text: str, lexicon: _Lexicon) -> tuple[Number | None, int]:
    """The number that starts at the first token, and how many tokens it takes."""
    parts: list[Decimal] = []  # largest first; they add up to the number
    room, place, used = ANY_ROOM, Decimal(0), 0  # `place` is the next digit's after a point
    for token in tokens:
        last = tokens[used - 1] if used else None
        gap = text[last.end : token.start] if last else ""
        if last and (last.kind == "ordinal" or not lexicon.joint.fullmatch(gap)):
            break
        if gap and not lexicon.spaced and token.kind != "scales":
            break
        if token.kind == "point":
            if not parts or place or not _has_decimals(tokens[used:], text):
                break
            place = Decimal("0.1")
        elif token.kind == "scales":
            if token.value in parts or gap.strip(" -"):
                break
            smaller = [part for part in parts if part < token.value or len(parts) == 1 > room]
            parts[len(parts) - len(smaller) :] = [sum(smaller, Decimal(not smaller)) * token.value]
            room, place = token.value, Decimal(0)
        elif place and token.kind == "words" and token.value < 100:
            place /= 10 if token.value >= 10 else 1
            parts[-1] += token.value * place
            place /= 10 if token.value < 10 else 1
        elif last and token.value % 1 and token.kind == "words" and gap.strip(" -"):
            parts[-1] += token.value * (room if last.kind == "scales" else 1)  # "and a half"
        elif last and token.kind == "article" and not _is_unit(room, gap):
            if parts != [Decimal("0.5")]:  # "half a million"
                break
        elif token.value < room and not (last and token.kind == "figure" and gap):
            parts.append(token.value * _dropped_unit(tokens, used, lexicon))
            room = room if last and not token.value else _room_after(token)
        else:
            break
        used += 1
    if not parts:
        return None, 1
    first, last = tokens[0], tokens[used - 1]
    form = first.kind if used == 1 and first.kind in ("figure", "article") else "words"
    form = "ordinal" if last.kind == "ordinal" else form
    return Number(sum(parts, Decimal(0)), first.start, last.end, form, first.doubt), used


def _has_decimals(tokens: list[_Token], text: str) -> bool:
    """Whether a word for the decimal point is one: 点 is also "o'clock"."""
    if len(tokens) < 2 or tokens[1].kind != "words" or tokens[1].start - tokens[0].end > 1:
        return False
    is_minutes = text[tokens[1].end : tokens[1].end + 1] in ("十", "分", "刻")
    return not is_minutes and (tokens[1].value > 0 or tokens[1].start > tokens[0].end)


def _is_unit(room: Decimal, gap: str) -> bool:
    """Whether an article is the last digit of a number, as in "treinta y un"."""
    return room == 10 and bool(gap.strip(" -"))


def _room_after(token: _Token) -> Decimal:
    """What the next word must be below to add to this one: ten, after "twenty"."""
    if token.kind != "words" or token.value < 20 or token.value % 10:
        return NO_ROOM
    return Decimal(10 if token.value < 100 else 100)


def _dropped_unit(tokens: list[_Token], at: int, lexicon: _Lexicon) -> Decimal:
    """In Chinese 三百五 is 350: a last digit takes the place below the scale before it."""
    token, before = tokens[at], tokens[at - 1]
    is_last = at + 1 == len(tokens) or tokens[at + 1].start != token.end
    if lexicon.drops_last_unit and at and is_last and before.kind == "scales" and token.value < 10:
        return before.value / 10
    return Decimal(1)
