"""A language is one data file beside this one, read when it is first needed.

All matching is done on folded text: lower case, plain digits, no accents. Folding keeps every
character in its place, so a span in the folded text is the same span in the original.
"""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
DETECTION_CHARACTERS_MAX = 300
LOOKALIKES = dict(zip("’‘`´“”‐‑–—−〜", "''''\"\"-----~", strict=True))


class _Folding(dict[int, str]):
    def __missing__(self, point: int) -> str:
        self[point] = folded = _fold_character(chr(point))
        return folded


def _fold_character(character: str) -> str:
    if character.isspace():
        return " "
    if character.isdecimal():
        return str(int(character))
    plain = LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character).lower()
    base, *marks = list(unicodedata.normalize("NFD", plain))
    if base.isascii() and base.isalpha() and all(map(unicodedata.combining, marks)):
        return base
    return plain if len(plain) == 1 and not plain.isdecimal() else character


_FOLDING = _Folding()


def fold(text: str) -> str:
    return text.translate(_FOLDING)


def fold_pattern(pattern: str) -> str:
    """Lets a data file spell its words with their accents."""
    return re.sub(r"[^\x00-\x7f]+", lambda run: fold(run[0]), pattern)


class _Tables(dict[str, Any]):
    """A file's top-level values, and each table once it is asked for. Few uses need them all."""

    def __init__(self, source: str) -> None:
        head, *self._sections = re.split(r"\n(?=\[\w)", source)
        super().__init__(tomllib.loads(head))

    def __missing__(self, name: str) -> Any:
        own = (each for each in self._sections if each.startswith((f"[{name}]", f"[{name}.")))
        return self.setdefault(name, tomllib.loads("\n".join(own))[name])


class Grammar:
    def __init__(self, code: str, tables: Mapping[str, Any]) -> None:
        self.code, self.tables = code, tables
        self.name: str = tables["name"]
        self.spaced: bool = tables["spaced"]  # whether spaces part its words

    @cached_property
    def _variants(self) -> Mapping[int, str]:
        return {ord(pair[0]): pair[1] for pair in self.tables.get("variants", "").split()}

    def fold(self, text: str) -> str:
        return fold(text).translate(self._variants) if self._variants else fold(text)

    def words(self, table: Mapping[str, str]) -> dict[str, str]:
        """From `value = "word|word"` lines to each word's value."""
        return {word: key for key, words in table.items() for word in fold(words).split("|")}


def any_of(words: Mapping[str, object]) -> str:
    """A pattern for the longest of some literal words."""
    escaped = (re.sub(r"[.$?*+()\[\]]", r"\\\g<0>", word) for word in words)
    return "|".join(sorted(escaped, key=len, reverse=True)) or "(?!)"


@cache
def codes() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))


@cache
def load(code: str) -> Grammar:
    if code not in codes():
        raise ValueError(f"there is no language {code[:20]!r}, only {', '.join(codes())}")
    return Grammar(code, _Tables((FOLDER / f"{code}.toml").read_text(encoding="utf-8")))


def grammar_for(text: str, lang: str | None) -> Grammar:
    """The grammar of `lang` (`ja` or `ja-JP`), or with none, of the text's own language."""
    return load(base_code(lang) if lang else detect(text))


def base_code(lang: str) -> str:
    return lang.replace("_", "-").partition("-")[0].lower()


def detect(text: str, default: str = "en") -> str:
    """The language that a line is in. `default` is kept unless another is clearly likelier."""
    folded = fold(text[:DETECTION_CHARACTERS_MAX])
    scores = {
        code: sum(weight * len(mark.findall(folded)) for mark, weight in _marks(code))
        for code in codes()
        if load(code).spaced or not folded.isascii()  # no script without spaces is in ASCII
    }
    best = max(scores, key=scores.__getitem__)
    return default if 3 * scores.get(default, 0) >= 2 * scores[best] else best


@cache
def _marks(code: str) -> list[tuple[re.Pattern[str], int]]:
    marks = load(code).tables["marks"]
    return [(re.compile(fold_pattern(pattern)), weight) for pattern, weight in marks]
