"""Accounts' names: their numbers, what they suggest, and when two spellings are one account."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from books.ledger import Account, Type, leaf
from books.reading.layouts import BRACKETED, DASHED, DOTTED, SPACED

ACCOUNTS_MAX = 100_000
ACCOUNT_CHARACTERS_MAX = 500
ACCOUNT_LEVELS_MAX = 20
NAMESAKES_MAX = 50  # of accounts with one name, only so many are compared
UNSEEN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\u2060\ufeff]")
FLOWS = (Type.INCOME, Type.EXPENSE, Type.UNKNOWN)  # none is known to be on the balance sheet
NUMBERINGS = (DOTTED, DASHED, BRACKETED, SPACED)

# The types that QuickBooks, IIF, Xero, NetSuite, Sage and GnuCash state. The first match wins.
STATED = (
    (Type.CARD, r"credit ?card|^c?card$|^credit$|credcard"),
    (Type.BANK, r"^bank|^cash"),
    (Type.RECEIVABLE, r"receivable|^a/?r$|acctrec"),
    (Type.PAYABLE, r"payable|^a/?p$|acctpay"),
    (Type.LOAN, r"long.?term liab|non.?current liab|ltliab|termliab|^loan"),
    (Type.LIABILITY, r"liab|deferred rev|deferrev|^sales tax|^gst|^vat|historical|rounding|unpaid"),
    (Type.ASSET, r"asset|inventory|prepay|deferred exp|accumulated|^fixed|^(non)?current$|^stock$"),
    (Type.ASSET, r"^mutual$|^tracking$"),
    (Type.EQUITY, r"equity|retained|^capital"),
    (Type.EXPENSE, r"expen[sd]|cost|cogs|overhead|depreciat|^(ex)?exp$"),
    (Type.INCOME, r"income|revenue|^sales$|turnover|^(ex)?inc$"),
)
CLASSES = (
    (Type.ASSET, r"((other |current |fixed )*)assets?"),
    (Type.LIABILITY, r"((other |current )*)liabilit(y|ies)|debts?"),
    (Type.EQUITY, r"equity"),
    (Type.INCOME, r"((other|trading|operating) )?(incomes?|revenues?)"),
    (Type.EXPENSE, r"((other|operating) )?expen(ses?|ditures?)|cost of (goods sold|sales)|cogs"),
)
NUMBER_CLASSES = {
    "1": Type.ASSET,
    "2": Type.LIABILITY,
    "3": Type.EQUITY,
    "4": Type.INCOME,
    "5": Type.EXPENSE,
    "6": Type.EXPENSE,
}

BANK = (
    r"bank|cash|checking|chequing|cheque|savings?|current account|operating account|money market"
    r"|paypal|stripe|wise|mercury|chase|wells fargo|barclays|hsbc|wallet"
)
CARD = r"(credit|company|corporate|business) ?cards?|visa|master ?card|amex|american express"
NO_CARD = r"debit|prepaid|checking|chequing|savings?"  # `Amex Business Checking`
LOAN = r"loans?|notes? payable|mortgage|line of credit|borrowings?|convertible|debt"
PAYABLE = r"accounts? ?payable|^payables?|a/p|creditors"
RECEIVABLE = r"receivables?|a/r|debtors"
HELD = (
    r"prepaid|prepayments?|inventory|undeposited|accumulated|assets?|due from|security deposits?"
    r"|original cost|goodwill|investments?|suspense|clearing|accrued (income|revenue)|loans? to"
)
# What a name suggests, in order, and whether it leaves little doubt about the account's side.
SUGGESTED = (
    (Type.ASSET, r"^prepaid|^accumulated|^accrued (income|revenue)|loans? to", True),
    (Type.LIABILITY, r"^accru\w+|deferred|unearned", True),
    (Type.PAYABLE, PAYABLE, True),
    (Type.RECEIVABLE, RECEIVABLE, True),
    (Type.LOAN, r"(notes?|loans?|mortgage) payable", True),
    (Type.LIABILITY, r"payable|liabilit\w+|due to|withh\w+|sales tax|vat|gst", True),
    (Type.EXPENSE, r"expenses?|cost of|cogs|income tax(es)?|bad debts?", True),
    (Type.EQUITY, r"equity|retained|(share|owner\S*|paid.in) capital|common stock|draw\w*", True),
    (Type.EXPENSE, r"(bank|card|merchant|paypal|stripe|loan) (\w+ )?(fees?|charges?)", True),
    (Type.EXPENSE, r"(loan|mortgage) interest|interest paid|sales (commissions?|salaries)", True),
    (Type.INCOME, r"income|revenues?|sales|turnover|earned", True),
    (Type.CARD, rf"^(?!.*\b({NO_CARD})\b).*\b({CARD})", True),
    (Type.LOAN, LOAN, True),
    (Type.ASSET, HELD, True),
    (Type.BANK, BANK, True),
    (Type.EQUITY, r"opening balances?|dividends? paid|distributions?", False),
    (
        Type.EXPENSE,
        r"rent|wages|salar\w+|payroll|utilities|insurance|advertising|marketing|travel|meals"
        r"|supplies|depreciation|amorti[sz]ation|repairs|maintenance|telephone|software|postage"
        r"|legal|accounting|fuel|purchases|costs?|charges|taxes",
        False,
    ),
)
WITHIN = {
    Type.ASSET: ((Type.RECEIVABLE, RECEIVABLE), (Type.ASSET, HELD), (Type.BANK, BANK)),
    Type.LIABILITY: ((Type.CARD, CARD + "|cards?"), (Type.LOAN, LOAN), (Type.PAYABLE, PAYABLE)),
}


def account_named(text: str, numbering: Sequence[str] = (), code: str = "") -> Account:
    """The account that a cell names, with its number taken out where the system adds one."""
    if len(text) > ACCOUNT_CHARACTERS_MAX or text.count(":") >= ACCOUNT_LEVELS_MAX:
        raise ValueError(
            f"an account has at most {ACCOUNT_CHARACTERS_MAX} characters"
            f" and {ACCOUNT_LEVELS_MAX} levels"
        )
    return _split(text, numbering, code)


def _split(text: str, numbering: Sequence[str], code: str = "") -> Account:
    names, found = [], ""
    for part in unicodedata.normalize("NFC", UNSEEN.sub("", text)).split(":"):
        name = " ".join(part.split())
        numbered = next(filter(None, (re.fullmatch(way, name) for way in numbering)), None)
        names.append(numbered["name"] if numbered else name)
        found = numbered["code"] if numbered else ""
    code = code_in(code) or found
    return Account(":".join(filter(None, names)) or code, code=code)


def code_in(cell: str) -> str:
    return cell.strip().removesuffix(".0")  # a spreadsheet may take it for a number


def kept_apart(accounts: Iterable[Account]) -> dict[Account, Account]:
    """Accounts that share a name and differ in number take the number into their names."""
    distinct = dict.fromkeys(accounts)
    codes = Counter(path for path, _ in {(one.path, one.code) for one in distinct if one.code})
    return {
        one: one._replace(path=f"{one.path} ({one.code})")
        if one.code and codes[one.path] > 1
        else one
        for one in distinct
    }


def spelling(path: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", path).replace("’", "'").casefold().split())


def stated_type(words: str, path: str = "", cards_apart: bool = False) -> Type:
    """The type that a file gives an account, made finer by its name where systems lump types."""
    words = spelling(words)
    found = next((type for type, way in STATED if re.search(way, words)), Type.UNKNOWN)
    if found is Type.BANK and not cards_apart and _says(path, CARD):  # Xero calls a card a bank
        return Type.BANK if _says(path, NO_CARD) else Type.CARD
    if found is Type.LIABILITY or words in ("asset", "assets"):
        return narrowed(found, path)
    return found


def class_named(name: str) -> Type:
    """The type of a heading such as `Expenses`, or of the root of a plain-text account."""
    name = spelling(name)
    return next((type for type, way in CLASSES if re.fullmatch(way, name)), Type.UNKNOWN)


def narrowed(broad: Type, path: str) -> Type:
    below = path.partition(":")[2] or path
    return next((type for type, way in WITHIN.get(broad, ()) if _says(below, way)), broad)


def is_held(path: str) -> bool:
    """Whether an asset's name says that it is something other than cash."""
    things = "equipment|property|vehicles?|furniture|computers?|deposits?|broker\\w*|fixed|stocks?"
    return _says(path.partition(":")[2], f"{HELD}|{things}|reimburs\\w+|advances?|loans?|tax\\w*")


def suggested_type(path: str) -> tuple[Type, bool]:
    """What an account's name suggests, and whether strongly. A sub-account follows its root."""
    names = unnumbered(path).split(":")
    if (broad := class_named(names[0])) is not Type.UNKNOWN:
        return narrowed(broad, path), True
    for name in names:
        for type, way, strong in SUGGESTED:
            if _says(name, way):
                return type, strong and name == names[0]
    return Type.UNKNOWN, False


def unnumbered(path: str) -> str:
    return _split(path[:ACCOUNT_CHARACTERS_MAX], NUMBERINGS).path


def number_of(account: Account) -> str:
    return account.code or _split(account.path[:ACCOUNT_CHARACTERS_MAX], NUMBERINGS).code


Key = Callable[[Account], Hashable]
SAME: tuple[tuple[Key, Key], ...] = (
    (lambda one: (one.path, one.code),) * 2,
    (lambda one: one.code,) * 2,
    (lambda one: one.path,) * 2,
    (lambda one: spelling(one.path),) * 2,
    (lambda one: (spelling(unnumbered(one.path)), number_of(one)),) * 2,
    (lambda one: spelling(unnumbered(one.path)), lambda one: spelling(one.path)),
    (lambda one: spelling(one.path), lambda one: spelling(unnumbered(one.path))),
    (lambda one: one.path, number_of),
)


def matched(
    wanted: Iterable[Account], known: Mapping[str, Account], by_ending: bool = False
) -> dict[str, list[str]]:
    """For each wanted account, the known ones that it may be: one, several or none.

    The surest likeness is tried first, and no known account is given away twice. With
    `by_ending`, `Freight` may be `Logistics:Freight`, as a report that shows only leaves has it.
    """
    left, free = {one.path: one for one in wanted}, dict(known)
    found: dict[str, list[str]] = {path: [] for path in left}

    def give(path: str, candidates: Sequence[str]) -> None:
        candidates = [other for other in candidates if other in free]
        found[path] = candidates or found[path]
        if len(candidates) == 1:
            del left[path], free[candidates[0]]

    for ours, theirs in SAME:
        index = defaultdict(list)
        for other in free.values() if left else ():
            index[theirs(other)].append(other.path)
        for one in list(left.values()):
            alike = index.get(ours(one) or None, [])[:NAMESAKES_MAX]
            sure = (
                p for p in alike if not by_ending or known[p].guessed or _typed_alike(one, known[p])
            )
            give(one.path, list(sure))
    leaves = defaultdict(list)
    for path in free if by_ending and left else ():
        leaves[spelling(leaf(unnumbered(path)))].append(path)
    for one in sorted(left.values(), key=lambda one: -one.path.count(":")) if by_ending else ():
        alike = leaves.get(spelling(leaf(unnumbered(one.path))), [])[:NAMESAKES_MAX]
        give(one.path, [path for path in alike if _may_be(one, known[path])])
    return found


def _may_be(one: Account, other: Account) -> bool:
    ours, theirs = (":" + spelling(unnumbered(account.path)) for account in (one, other))
    return (ours.endswith(theirs) or theirs.endswith(ours)) and _typed_alike(one, other)


def _typed_alike(one: Account, other: Account) -> bool:
    return Type.UNKNOWN in (one.type, other.type) or one.type is other.type


def _says(name: str, words: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", name, re.I))
