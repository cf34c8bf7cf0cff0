"""Accounts, vendors and tasks, found by the names that people use for them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from books.ledger import Account, Type, leaf, parents, within

CANDIDATES_MAX = 8
REMEMBERED_NAMES_MAX = 10_000
WORD = re.compile(r"[^\W_]+")
ENDING = re.compile(r"(?<=...)(?:ies|es|ie|[ey]|(?<!s)s)$")
# A vendor's key leaves these out. Stored rules and totals hold keys, so this list never changes.
LEGAL_FORMS = {"inc", "incorporated", "llc", "llp", "ltd", "limited", "plc", "gmbh"}
LEGAL_FORMS |= {"co", "company", "corp", "corporation"}
# These stay in a key, and only help to find a vendor in the books.
OTHER_FORMS = {"pllc", "lp", "pty", "pte", "pvt", "ag", "kg", "sa", "sas", "sarl", "srl"}
OTHER_FORMS |= {"bv", "nv", "ab", "oy", "kk"}
FILLERS = {"the", "and", "our", "my", "account"}
TYPE_WORDS = {
    Type.EXPENSE: {"expense", "cost", "spend", "spending"},
    Type.INCOME: {"income", "revenue", "sales", "turnover"},
    Type.BANK: {"cash", "bank"},
    Type.PAYABLE: {"ap"},
    Type.RECEIVABLE: {"ar"},
}


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf"))
    return WORD.findall(text.casefold())


class Vendor(NamedTuple):
    name: str  # as it was given
    plain: str  # its words alone, so that a retry that spells it anew is still the same request
    key: str  # without the spaces too: every spelling shares one running total


@lru_cache(REMEMBERED_NAMES_MAX)
def vendor(given: str) -> Vendor:
    name, every = " ".join(given.split()), words(given.replace(".", ""))
    parts = [word for word in every if word not in ("the", "and")] or every
    while len(parts) > 1 and parts[-1] in LEGAL_FORMS:
        parts.pop()
    plain = " ".join(parts)
    return Vendor(name, name if name.casefold() == plain else plain, "".join(parts))


def may_mean(said: Vendor, known: Vendor) -> bool:
    """Whether a name is a known one cut short, in another number, or with words added.

    Words added to a one-word name may make another firm: `Delta Dental` is not `Delta`.
    """
    ours, theirs = stems(said.plain), stems(known.plain)
    if not (ours and theirs):
        return False
    added = set(ours[len(theirs) :]) - LEGAL_FORMS - OTHER_FORMS
    shared = min(len(ours), len(theirs))
    return ours[:shared] == theirs[:shared] and (len(theirs) > 1 or not added)


def stems(text: str) -> tuple[str, ...]:
    """Words with no difference left between singular and plural."""
    kept = (word for word in words(text) if word not in FILLERS)
    return tuple(ENDING.sub("", word) for word in kept)


def matching_accounts(said: str, accounts: Mapping[str, Account]) -> list[str]:
    """The accounts that fit best. One that fits stands for those under it that fit as well."""
    if said in accounts:
        return [said]
    wanted, ranked = stems(said), dict[int, list[str]]()
    for path, account in accounts.items():
        if rank := _fit(said.strip(), wanted, account):
            ranked.setdefault(rank, []).append(path)
    best = ranked[min(ranked)] if ranked else []
    fitting = set(best)
    return [path for path in best if fitting.isdisjoint(parents(path))]


def accounts_of_type(said: str, accounts: Mapping[str, Account]) -> list[str]:
    """The topmost accounts of the type that a word such as `revenue` names."""
    types = [type for type, usual in TYPE_WORDS.items() if stems(said) in map(stems, usual)]
    typed = {path: one for path, one in accounts.items() if one.type in types}
    return [path for path in typed if typed.keys().isdisjoint(parents(path))]


def _fit(said: str, wanted: tuple[str, ...], account: Account) -> int:
    """How well the words name the account: 1 is best, and 0 is not at all."""
    if not wanted:
        return 0
    whole, last = stems(account.path), stems(leaf(account.path))
    if said == account.code or (":" in said and wanted == whole):
        return 1
    if "".join(wanted) in ("".join(last), "".join(whole)):
        return 2
    hints = stems(" ".join([*TYPE_WORDS.get(account.type, ()), account.code]))
    if not {*whole, *hints}.issuperset(wanted):
        return 0
    return 3 if set(wanted).issuperset(last) else 4 if set(wanted) & set(last) else 0


def nearest_names(said: str, names: Iterable[str]) -> list[str]:
    """What someone who said an unknown name may have meant, likeliest first."""
    wanted = " ".join(words(said))[:80]

    def likeness(name: str) -> tuple[bool, float]:
        forms = (" ".join(words(name)), " ".join(words(leaf(name))), *words(name))
        ratio = max(difflib.SequenceMatcher(None, wanted, form).ratio() for form in forms)
        return not set(stems(wanted)).isdisjoint(stems(leaf(name))), ratio

    return sorted(names, key=likeness, reverse=True)[:3]


def spoken_account(path: str, accounts: Iterable[str]) -> str:
    """The shortest end of the path that names no other account: `Logistics Freight`."""
    parts = path.split(":")
    others = [f":{other}" for other in accounts if not within(other, path)]
    for start in reversed(range(len(parts))):
        end = ":" + ":".join(parts[start:])
        if not any(other.endswith(end) for other in others):
            break
    return " ".join(parts[start:])
