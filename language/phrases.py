"""Finds a language file's phrases in a line, in time that grows with the line alone.

A phrase is a regular expression over folded text, in which `{name}` stands for a shared piece and
`~` for a few words of the same sentence. Phrases are filed under the letters that they can start
with, so each word of a line is tried against a handful, and most are never even compiled.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from language.grammar import fold_pattern

KEY_CHARACTERS = 4
GAP = r"[^.?!;。]{0,40}?"
REPEATS_MAX = 60  # of any `+` or `*`, so that no match can run the length of a line
REPEATS = {"+": f"{{1,{REPEATS_MAX}}}", "*": f"{{0,{REPEATS_MAX}}}"}
WORD_START = re.compile(r"[a-z0-9]+|\$+|\S")
WORD_END = r"(?!(?<=[a-z0-9])[a-z0-9])"
LITERAL = re.compile(r"(?:[^\\()\[|?*+.{^$](?![?*{]))+")
STRUCTURE = re.compile(r"\\.|\[[^\]]*\]|[()|]")


class Found(NamedTuple):
    start: int
    end: int
    name: str
    match: re.Match[str]

    @property
    def groups(self) -> dict[str, str]:
        """What each named group took."""
        return {k.partition("__")[0]: v for k, v in self.match.groupdict().items() if v}

    def start_of(self, group: str) -> int:
        names = (k for k, v in self.match.groupdict().items() if v and k.startswith(group))
        return self.match.start(next(names, 0))


class Phrase:
    def __init__(self, name: str, source: str) -> None:
        self.name, self.source = name, source

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        # `re` refuses a group's name twice, even in branches that cannot both match.
        source = re.sub(r"\?P<(\w+)>", lambda name: f"?P<{name[1]}__{name.start()}>", self.source)
        source = re.sub(r"\\.|\[[^\]]*\]|[+*]", lambda part: REPEATS.get(part[0], part[0]), source)
        return re.compile(f"(?:{source}){WORD_END}")


class Phrases:
    def __init__(self, named: Mapping[str, Iterable[str]], pieces: Mapping[str, str]) -> None:
        self._pieces = pieces
        self.all = [Phrase(name, self._expand(each)) for name in named for each in named[name]]
        self._tree: dict[str, list[Phrase]] = {}
        for phrase in self.all:
            for key in _openings(phrase.source):
                self._tree.setdefault(key, []).append(phrase)
        for key in list(self._tree):  # every start of a key is a key too
            for length in range(1, len(key)):
                self._tree.setdefault(key[:length], [])

    def find(self, text: str) -> list[Found]:
        """Every match, overlapping ones too, in the order in which they start."""
        found, tree = [], self._tree
        for word in WORD_START.finditer(text):
            start = word.start()
            for end in range(start + 1, min(start + KEY_CHARACTERS, len(text)) + 1):
                phrases = tree.get(text[start:end])
                if phrases is None:
                    break
                for phrase in phrases:
                    if match := phrase.pattern.match(text, start):
                        found.append(Found(start, match.end(), phrase.name, match))
        return found

    def _expand(self, source: str) -> str:
        source = re.sub(r"~(?!\])", GAP, fold_pattern(source).replace(" ~ ", ",? (?:~ )?"))
        return re.sub(r"\{([a-z_]+)\}", lambda m: f"(?:{self._expand(self._pieces[m[1]])})", source)


def longest(found: Iterable[Found]) -> list[Found]:
    """Left to right, the longest match at each place, with none overlapping."""
    kept: list[Found] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
    return kept


@cache
def _openings(pattern: str) -> frozenset[str]:
    """The letters that a match can start with. None is the start of another."""
    keys: list[str] = []
    for key in sorted(key for branch in _branches(pattern) for key in _branch_openings(branch)):
        if not (keys and key.startswith(keys[-1])):
            keys.append(key)
    return frozenset(keys)


def _branch_openings(branch: str) -> Iterable[str]:
    if literal := LITERAL.match(branch):
        return [literal[0][:KEY_CHARACTERS]]
    keys: Iterable[str]
    if branch.startswith("("):
        end = next(at for at, depth, _ in _structure(branch) if depth == 0) + 1
        if branch.startswith(("(?<", "(?=", "(?!")):
            return _branch_openings(branch[end:])
        keys = _openings(re.sub(r"^\?(?::|P<\w+>)", "", branch[1 : end - 1]))
    elif first := re.match(r"\[[^\]^\\-]+\]|\\\W|[^\\\[.]", branch):
        end, keys = first.end(), first[0].strip("[]\\")
    elif branch.startswith(r"\d"):
        end, keys = 2, "0123456789"
    else:
        raise ValueError(f"a phrase must start with words, not {branch[:30]!r}")
    if branch[end : end + 1] in ("?", "*"):
        return [*keys, *_branch_openings(branch[end + 1 :])]
    return keys


def _branches(pattern: str) -> list[str]:
    bars = [at for at, depth, mark in _structure(pattern) if mark == "|" and depth == 0]
    return [pattern[a + 1 : b] for a, b in zip([-1, *bars], [*bars, len(pattern)], strict=True)]


def _structure(pattern: str) -> Iterator[tuple[int, int, str]]:
    """Each bracket and bar, with the depth just after it."""
    depth = 0
    for mark in STRUCTURE.finditer(pattern):
        depth += (mark[0] == "(") - (mark[0] == ")")
        yield mark.start(), depth, mark[0]
