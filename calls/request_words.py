"""The words in which people ask for an errand, from `requests.toml`, each compiled at first use."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any


def is_negated(clause: str, found: re.Match[str]) -> bool:
    before = clause[: found.start()]
    if pattern("negation").search(before) or pattern("negation_before").search(before):
        return True
    return pattern("negation_after").search(clause[found.end() :]) is not None


def pattern(name: str) -> re.Pattern[str]:
    return compiled(tables()["words"][name])


def language_name(code: str) -> str:
    return str(tables()["languages"].get(code, code).split("|")[0].title())


@cache
def compiled(source: str) -> re.Pattern[str]:
    return re.compile(source, re.I)


@cache
def tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("requests.toml").read_text("utf-8"))
