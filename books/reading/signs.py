"""Proves that debits equal credits, first finding each amount's side where the file hides it.

QuickBooks Online writes an amount as positive when its account grows, so the side depends on the
account's type. A type that no account list gives is worked out from double entry: the two sides of
a transaction show whether two accounts grow on the same side, and names such as `Accounts Payable`
show which side that is. The result stands only if every day then balances.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import accumulate, compress, product
from operator import attrgetter, mul, ne

from books.ledger import Posting, Type, total
from books.reading.extract import Extract, some_of
from books.reading.names import FLOWS, suggested_type
from books.reading.table import Unreadable
from books.words import counted
from money import Money

UNKNOWN_SIDES_MAX = 10  # in one equation that is solved by trying every choice
TRIALS_MAX = 500_000
ROUNDS_MAX = 20
KNOWN = ""  # stands for all the accounts whose side is given

Key = Callable[[Posting], Hashable]
DAY: Key = attrgetter("date")
ENTRY: Key = attrgetter("entry")


def prove_balance(book: Extract, types: Mapping[str, Type]) -> None:
    """Leave the book's amounts debit positive, or raise. `types` are those that files state."""
    if len(set(map(attrgetter("currency"), book.postings))) > 1:
        _prove_each_currency(book)
        return
    entries = _faulty_entries(book)
    if entries == []:
        count = len(set(map(ENTRY, book.postings)))
        book.proved.append(f"Debits equal credits in {counted(count, 'transaction')}.")
        return
    days = _unbalanced(book.postings, DAY)
    # Rows may balance as written and still hide their sides, if no debit account met a credit one.
    hidden = days or book.layout == "QuickBooks Online General Ledger"
    if hidden and not book.sided and _take_sides(book, types, must=bool(days) and book.sectioned):
        return
    if not entries and not total(book.postings):
        book.proved.append(f"Debits equal credits{'' if days else ' on every day'}.")
    elif book.partial or (days and _is_one_sided(book, types, days)):
        book.one_sided, book.partial = not book.partial, True
        book.warnings.append("Some postings have no other side, so no balance could be proved.")
    elif len(days) > 1 and not entries and _is_off_every_day(book, days):
        raise Unreadable(
            f"{book.name} balances on no day, so it seems to hold one line of each transaction."
            " Export the General Ledger or the Journal, for all accounts."
        )
    else:
        raise _out_of_balance(book, (entries or days)[0])


def _faulty_entries(book: Extract) -> list[list[Posting]] | None:
    """The transactions that do not balance, or None if the file has no transaction ids."""
    postings = book.postings
    ids = list(map(ENTRY, postings))
    if not all(ids):
        return None
    running = accumulate(map(attrgetter("amount"), postings))
    if not any(compress(running, map(ne, ids, [*ids[1:], None]))):  # zero wherever the id changes
        return []
    faults = _unbalanced(postings, ENTRY)
    if 2 * sum(len(fault) == 1 for fault in faults) > len(set(ids)) and not book.carried:
        book.postings = [posting._replace(entry="") for posting in postings]  # they number rows
        return None
    return faults


def _prove_each_currency(book: Extract) -> None:
    for group in _groups(book.postings, lambda p: p.entry or p.date):
        if total(group) and len({p.currency for p in group}) == 1 and not book.partial:
            raise _out_of_balance(book, group)
    book.proved.append("Debits equal credits in each transaction that has one currency.")


def _groups(postings: Iterable[Posting], key: Key) -> Iterable[list[Posting]]:
    groups = defaultdict(list)
    for posting in postings:
        groups[key(posting)].append(posting)
    return groups.values()


def _unbalanced(postings: Sequence[Posting], key: Key) -> list[list[Posting]]:
    return [group for group in _groups(postings, key) if total(group)]


def _out_of_balance(book: Extract, group: Sequence[Posting]) -> Unreadable:
    first, off = group[0], total(group)
    where = f"transaction {first.entry[:40]}" if first.entry else f"the postings of {first.date}"
    sides = "debits exceed credits" if off > 0 else "credits exceed debits"
    cause = f"in {where}, {sides} by {Money(abs(off), first.currency).major:,}"
    return Unreadable.at(book.name, first.row, f"{cause}. A row is wrong or missing")


def _is_off_every_day(book: Extract, faults: Sequence[object]) -> bool:
    return not book.sectioned and len(faults) == len(set(map(DAY, book.postings)))


def _is_one_sided(book: Extract, types: Mapping[str, Type], faults: Sequence[object]) -> bool:
    """Whether it is a list of income and expenses, with no bank or other side. If so, and its
    amounts have no side, income becomes a credit."""
    found = {path: types.get(path) or suggested_type(path)[0] for path in book.accounts}
    if not _is_off_every_day(book, faults) or any(type not in FLOWS for type in found.values()):
        return False
    if not book.sided:
        income = {path for path, type in found.items() if type is Type.INCOME}
        earned = total(p for p in book.postings if p.account in income)
        spent = total(book.postings) - earned
        signs = {path: -1 if (earned > 0 if path in income else spent < 0) else 1 for path in found}
        book.postings = _signed(book.postings, signs)
        book.warnings.append(
            "Its amounts have no side: income was read as credits, costs as debits."
        )
    return True


def _take_sides(book: Extract, types: Mapping[str, Type], must: bool) -> bool:
    signs = {path: types[path].sign for path in book.accounts if path in types}
    unknown = [path for path in book.accounts if path not in signs]
    doubtful: list[str] = []
    if unknown:
        signs, doubtful = _Sides(book, signs).settle()
    postings = _signed(book.postings, signs)
    faults = _unbalanced(postings, DAY)
    if unknown and must and (faults or doubtful):
        raise Unreadable(
            f"{book.name} writes each amount as positive when its account grows, and does not show"
            f" whether that is a debit or a credit for {some_of(doubtful or unknown)}. Give the"
            " Account List with it, or export the report with Debit and Credit columns. If you"
            " did, check that the report covers all accounts."
        )
    if faults and must:
        raise _out_of_balance(book, faults[0])
    if faults or doubtful:
        return False
    book.postings, book.signs = postings, signs
    if book.opening:
        book.opening = {path: signs[path] * figure for path, figure in book.opening.items()}
    book.proved.append("Debits equal credits on every day.")
    if unknown:
        book.warnings.append(
            f"The side of {counted(len(unknown), 'account')} was worked out from how the"
            " transactions balance. The Account List would give their types."
        )
    return True


def _signed(postings: Sequence[Posting], signs: Mapping[str, int]) -> list[Posting]:
    new = tuple.__new__  # `_replace` takes three times as long
    return [p if signs[p.account] > 0 else new(Posting, (*p[:3], -p[3], *p[4:])) for p in postings]


class _Sides:
    """Sets of accounts whose sides are known relative to each other: a union-find with signs."""

    def __init__(self, book: Extract, given: Mapping[str, int]) -> None:
        self._book, self._trials = book, TRIALS_MAX
        self._parent: dict[str, tuple[str, int]] = {p: (KNOWN, sign) for p, sign in given.items()}
        for path in book.accounts.keys() - given.keys():
            if ":" in path:  # a sub-account grows on its parent's side
                self._parent[path] = (path.partition(":")[0], 1)

    def settle(self) -> tuple[dict[str, int], list[str]]:
        """Every account's sign, and the accounts with movements whose sign stays in doubt."""
        book = self._book
        self._join_pairs()
        days = [self._by_account(g) for g in _groups(book.postings, attrgetter("date", "kind"))]
        for _ in range(ROUNDS_MAX):
            if not sum(map(self._solve, days)):
                break
        moving = {self._find(path)[0] for day in days for path, net in day.items() if net}
        doubtful = self._anchor(moving)
        self._solve(book.opening or {})
        self._anchor({self._find(path)[0] for path in book.accounts})
        return {path: self._find(path)[1] for path in book.accounts}, doubtful

    def _find(self, path: str) -> tuple[str, int]:
        top, sign = path, 1
        while top in self._parent:
            top, step = self._parent[top]
            sign *= step
        if top != path:
            self._parent[path] = top, sign
        return top, sign

    def _join(self, one: str, other: str, sign: int) -> None:
        (top, own), (under, its) = sorted((self._find(one), self._find(other)))
        if top != under:
            self._parent[under] = top, own * its * sign

    @staticmethod
    def _by_account(postings: Iterable[Posting]) -> dict[str, int]:
        nets: dict[str, int] = defaultdict(int)
        for posting in postings:
            nets[posting.account] += posting.amount
        return nets

    def _join_pairs(self) -> None:
        """Two rows alike in all but account are one transaction. The best attested go first."""
        votes: Counter[tuple[str, str, int]] = Counter()
        rows = _groups(self._book.postings, lambda p: (p.date, p.kind, p.name, abs(p.amount)))
        for one, other in (group for group in rows if len(group) == 2 and group[0].kind):
            if "journal" not in one.kind.lower():  # which may split a sum in equal halves
                votes[one.account, other.account, -1 if one.amount == other.amount else 1] += 1
        for (account, partner, sign), count in votes.most_common():
            if count > 2:
                self._join(account, partner, sign)

    def _solve(self, nets: Mapping[str, int]) -> bool:
        """Join the sets in an equation that only one choice of signs balances."""
        sets: Counter[str] = Counter()
        for path, net in nets.items():
            top, sign = self._find(path)
            sets[top] += sign * net
        tops = [top for top, net in sets.items() if net]
        if not 2 <= len(tops) <= UNKNOWN_SIDES_MAX or (self._trials < 0 and len(tops) > 2):
            return False
        self._trials -= 2 ** (len(tops) - 1)
        first, *rest = (sets[top] for top in tops)
        choices = product((1, -1), repeat=len(rest))
        fitting = [signs for signs in choices if sum(map(mul, signs, rest)) == -first]
        for top, sign in zip(tops[1:], fitting[0], strict=True) if len(fitting) == 1 else ():
            self._join(tops[0], top, sign)
        return len(fitting) == 1

    def _anchor(self, tops: set[str]) -> list[str]:
        """Tie each set to a side by its accounts' names, and return those that it cannot."""
        votes: dict[str, Counter[int]] = {top: Counter() for top in tops - {KNOWN}}
        for root in {path.partition(":")[0] for path in self._book.accounts}:
            top, sign = self._find(root)
            type, strong = suggested_type(root)
            if top in votes and type is not Type.UNKNOWN:
                votes[top][sign * type.sign] += 3 if strong else 1
        doubtful = set()
        sets = {path: self._find(path)[0] for path in self._book.accounts}
        for top, tally in votes.items():
            side = 1 if tally[1] >= tally[-1] else -1
            # In a flat table, a name that disagrees more likely shows a wrong sign.
            if tally[side] < max(2, 3 * tally[-side]) or (
                tally[-side] and not self._book.sectioned
            ):
                doubtful.add(top)
            self._join(KNOWN, top, side)
        return [path for path, top in sets.items() if top in doubtful]
