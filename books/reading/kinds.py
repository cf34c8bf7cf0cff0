"""A type for each account that no file gives one: from its name, its number and its postings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from books.ledger import Account, Posting, Type, parents
from books.reading import names

PAYMENTS = ("check", "cheque", "expense", "bill payment", "bill pmt", "spend money", "cdj")
RECEIPTS = ("deposit", "receive money")
SALES = ("invoice", "sales receipt", "receivable invoice", "sj", *RECEIPTS)
PURCHASES = ("bill", "payable invoice", "credit card", "pj", *PAYMENTS)
SAMPLE_POSTINGS = 20_000


def typed(
    accounts: Mapping[str, Account], postings: Sequence[Posting], signs: Mapping[str, int]
) -> dict[str, Account]:
    """The accounts and all their parents, in order, each with the best type there is for it."""
    tree = {parent: Account(parent) for path in accounts for parent in parents(path)}
    tree |= accounts
    stated = stated_types(tree)
    numbers = {path: names.number_of(tree[path]) for path in accounts}
    numbered = 5 * sum(len(number) >= 4 for number in numbers.values()) >= 4 * len(numbers)
    uses: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    step = len(postings) // SAMPLE_POSTINGS // 2 * 2 + 1  # odd, so that it meets both sides
    for posting in postings[::step] if len(stated) < len(tree) else ():
        uses[posting.account][posting.kind, posting.amount > 0] += 1

    found: dict[str, Account] = {}
    for path in sorted(tree):
        number = numbers.get(path, "") if numbered else ""
        type = stated.get(path) or _guess(path, number, signs.get(path), uses[path])
        found[path] = tree[path]._replace(type=type, guessed=path not in stated)
    # A parent with nothing of its own is what its children are, and a child what its parent is.
    for path in (*reversed(found), *found):
        parent = found.get(path.rpartition(":")[0])
        if parent and parent.type is Type.UNKNOWN and found[path].type is not Type.UNKNOWN:
            found[parent.path] = parent._replace(type=found[path].type)
        elif parent and found[path].type is Type.UNKNOWN:
            found[path] = found[path]._replace(type=parent.type)
    return found


def stated_types(accounts: Mapping[str, Account]) -> dict[str, Type]:
    """The types that files give, each reaching down to sub-accounts that have none."""
    given = {path: one.type for path, one in accounts.items() if one.type is not Type.UNKNOWN}
    lines = ((path, [given.get(p) for p in (path, *parents(path))]) for path in accounts)
    return {path: type for path, line in lines if (type := next(filter(None, line), None))}


def _guess(path: str, number: str, sign: int | None, uses: Counter[tuple[str, bool]]) -> Type:
    def used(kinds: tuple[str, ...], debit: bool) -> int:
        return sum(
            n for (k, side), n in uses.items() if side == debit and k.lower().startswith(kinds)
        )

    named, strong = names.suggested_type(path)
    debits, count = used(("",), True), uses.total()
    rooted = names.class_named(path.partition(":")[0])
    if rooted is Type.ASSET and named is Type.ASSET and 0 < debits < count:
        return Type.ASSET if names.is_held(path) else Type.BANK  # `Assets:First National`
    if rooted is not Type.UNKNOWN:
        return named
    broad = names.NUMBER_CLASSES.get(number[:1]) if len(number) >= 4 else None
    pays, receives = used(PAYMENTS, False), used(RECEIPTS, True)
    is_bank = 2 * (pays + receives) > count and (receives or sign == 1)
    guesses = (
        Type.BANK if broad is Type.ASSET and is_bank else broad and names.narrowed(broad, path),
        named if strong else None,
        Type.BANK if is_bank else None,
        Type.CARD if sign == -1 and 2 * pays > count else None,
        Type.INCOME if 2 * used(SALES, False) > count else None,
        named,
        Type.EXPENSE if 2 * used(PURCHASES, True) > count else None,
        Type.EXPENSE if count and 4 * debits >= 3 * count else None,
        Type.INCOME if count and 4 * debits <= count else None,
    )
    fitting = (one for one in guesses if one and one is not Type.UNKNOWN)
    return next((one for one in fitting if sign in (None, one.sign)), Type.UNKNOWN)
