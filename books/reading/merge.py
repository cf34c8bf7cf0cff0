"""Joins files into one set of books. A newer export replaces the dates that it covers."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter

from books.ledger import Account, Ledger, Posting, Type
from books.reading import kinds, names, reports
from books.reading.extract import Extract, some_of
from books.reading.signs import prove_balance
from books.reading.table import Unreadable
from books.words import counted

DAY = datetime.timedelta(1)
GAP_DAYS_MIN = 15  # a file with no title starts at its first posting, so a few days are no gap
STRANGE_ACCOUNTS_MIN = 5
YEARLY = (Type.INCOME, Type.EXPENSE, Type.EQUITY)  # a new year moves these with no posting


class Merge:
    """`extracts` come oldest first, and are used up."""

    def __init__(self, extracts: Sequence[Extract], currency: str) -> None:
        self._extracts, self._currency = extracts, currency
        self._accounts: dict[str, Account] = {}
        self._warnings: list[str] = []
        self._anchors: list[Extract] = []
        self._books = self._holding("ledger") or self._holding("summary")
        for book in reversed(self._books):
            self._adopt(book)
        for chart in self._holding("accounts"):
            self._follow(chart)
        for at, book in enumerate(self._books):
            if book.holds == "ledger":
                prove_balance(book, kinds.stated_types(self._accounts))
            else:
                reports.post_totals(book, kinds.typed(self._accounts, (), book.signs), currency)
            for older in self._books[:at]:
                _replace(older, book)
        for book in self._books:
            self._carry_forward(book)
        self.ledger = self._assemble()

    @property
    def spent(self) -> list[Extract]:
        """Ledgers that newer ones have wholly replaced."""
        ledgers = self._holding("ledger")
        return [
            book
            for at, book in enumerate(ledgers, 1)
            if book not in self._anchors and any(_covers(newer, book) for newer in ledgers[at:])
        ]

    def _holding(self, *holds: str) -> list[Extract]:
        return [extract for extract in self._extracts if extract.holds in holds]

    def _adopt(self, book: Extract) -> None:
        """Take in a ledger's accounts, under the names that newer ledgers have for them."""
        found = names.matched(book.accounts.values(), self._accounts)
        same = {path: others[0] for path, others in found.items() if len(others) == 1}
        newest = self._books[-1]
        ours, theirs = (set(map(names.spelling, one.companies)) for one in (book, newest))
        strange = not same and min(len(found), len(self._accounts)) >= STRANGE_ACCOUNTS_MIN
        if (strange and not ours & theirs) or (ours and theirs and not ours & theirs):
            raise Unreadable(
                f"{newest.name} and {book.name} seem to be different companies' books, since they"
                f" share no {'account' if strange else 'company name'}. Keep each company in a"
                " data folder of its own (--data)."
            )
        book.rename(same)
        for path, account in book.accounts.items():
            if self._accounts.setdefault(path, account).type is Type.UNKNOWN:
                self._accounts[path] = self._accounts[path]._replace(type=account.type)

    def _follow(self, chart: Extract) -> None:
        """Give the accounts their types and numbers, and add those that have no postings."""
        ours = [account._replace(type=Type.UNKNOWN) for account in self._accounts.values()]
        found = names.matched(ours, chart.accounts, by_ending=True)
        same = {others[0]: path for path, others in found.items() if len(others) == 1}
        numbers = {path: name for name, path in same.items() if path == chart.accounts[name].code}
        for book in self._books:  # a ledger that has only the numbers takes the names
            book.rename(numbers)
        for number, name in numbers.items():
            del self._accounts[number], same[name]
        chart.rename(same)
        for path, account in chart.accounts.items():
            known = self._accounts.get(path, account)
            type = known.type if account.type is Type.UNKNOWN else account.type
            self._accounts[path] = Account(path, type, account.code or known.code)

    def _carry_forward(self, book: Extract) -> None:
        """An entry of opening balances would count again what earlier postings already hold."""
        rows = {posting.row for posting in book.brought_in}
        entry = [posting for posting in book.postings if posting.row in rows] if rows else []
        if not entry:
            return
        earlier = _sums([p for b in self._books for p in b.postings if p.date < entry[0].date])
        if any(earlier[posting.account] for posting in entry if posting.amount > 0):
            book.opening = dict(_sums(entry))
            book.postings = [posting for posting in book.postings if posting.row not in rows]

    def _assemble(self) -> Ledger:
        books, currency = self._books, self._currency
        postings = [posting for book in books for posting in book.postings]
        signs = {path: sign for book in books for path, sign in book.signs.items()}
        self._accounts = kinds.typed(self._accounts, postings, signs)
        for report in self._holding("summary", "budget", "balances"):
            if report not in books:
                reports.place(report, self._accounts, currency)
                if report.holds == "summary":
                    reports.compare(report, books, currency)
        foreign = []
        if set(map(attrgetter("currency"), postings)) - {currency}:
            foreign = [posting for posting in postings if posting.currency != currency]
            postings = [posting for posting in postings if posting.currency == currency]
        first = min((book.span[0] for book in books), default=None)
        last = max((book.span[1] for book in books), default=None)
        return Ledger(
            currency=currency,
            postings=postings,
            foreign=foreign,
            accounts=dict(sorted(self._accounts.items())),
            opening=self._opening(postings, first, last),
            budget=reports.budget_of(self._holding("budget")),
            first=first,
            last=last,
            company=next((book.companies[0] for book in reversed(books) if book.companies), ""),
            basis=next((book.basis for book in reversed(books) if book.basis), ""),
            sources=[extract.source for extract in self._extracts],
            warnings=[*self._doubts(foreign), *self._warnings],
        )

    def _doubts(self, foreign: Sequence[Posting]) -> Iterator[str]:
        if foreign:
            yield (
                f"Totals are in {self._currency}, and leave out {counted(len(foreign), 'posting')}"
                f" in {some_of(sorted({posting.currency for posting in foreign}))}."
            )
        reached = None
        for first, last in sorted(book.span for book in self._books):
            if reached and (first - reached).days > GAP_DAYS_MIN:
                yield f"No file covers {reached + DAY} to {first - DAY}."
            reached = max(reached or last, last)
        if any(book.basis == "cash" and book.postings for book in self._books):
            yield "The export is on a cash basis, so it has no unpaid bills."
        posted = sorted({path for book in self._books for path in book.accounts})
        guessed = [path for path in posted if self._accounts[path].guessed]
        guessed = [p for p in guessed if names.class_named(p.partition(":")[0]) is Type.UNKNOWN]
        if guessed:
            yield (
                f"No file gives a type for {some_of(guessed)}, so types were judged from names and"
                " postings. Add the account list to be sure of cash and variances."
            )

    def _opening(
        self, postings: Sequence[Posting], first: datetime.date | None, last: datetime.date | None
    ) -> dict[str, int] | None:
        """Balances on the first morning, worked back from the newest file that states any."""
        others = [e for e in self._extracts if e.opening is not None and e not in self._books]
        if first is None or last is None:
            return others[-1].opening if others else None
        stating = [other for other in others if first <= (other.first or first) <= last + DAY]
        stating += [
            book
            for book in self._books
            if book.opening == {} or (book.opening and not book.partial)
        ]
        if not stating:
            self._warnings.append("No file gives opening balances, so cash cannot be known.")
            return None
        # A file that merely starts from nothing says less than an earlier one.
        earliest = min(reversed(stating), key=lambda book: book.first or first)
        newest = next((book for book in reversed(stating) if book.opening), earliest)
        self._anchors = [earliest, newest]
        if newest.first is None:
            self._warnings.append(f"The balances in {newest.name} are taken as those of {first}.")
        old, new = (self._worked_back(book, postings, first) for book in self._anchors)
        yearly = {path for path, account in self._accounts.items() if account.type in YEARLY}
        paths = sorted(old.keys() | new.keys())
        if moved := [path for path in paths if old[path] != new[path] and path not in yearly]:
            self._warnings.append(
                f"{newest.name} opens with balances that the earlier postings do not lead to, in"
                f" {some_of(moved)}. Its balances are used. Export the earlier months again."
            )
        opening = {path: (old if path in yearly else new)[path] for path in paths}
        return {path: figure for path, figure in opening.items() if figure}

    def _worked_back(
        self, book: Extract, postings: Sequence[Posting], first: datetime.date
    ) -> Counter[str]:
        balances = Counter(book.opening)
        for path in book.grown & balances.keys():
            balances[path] *= self._accounts[path].type.sign
        if book.first and book.first > first:
            balances.subtract(_sums([p for p in postings if p.date < book.first]))
        return balances


def _covers(newer: Extract, older: Extract) -> bool:
    return not newer.partial and newer.span[0] <= older.span[0] <= older.span[1] <= newer.span[1]


def _replace(older: Extract, newer: Extract) -> None:
    first, last = newer.span
    if older.span[0] > last or older.span[1] < first:
        return
    if newer.one_sided and not older.partial:
        raise Unreadable(
            f"{newer.name} has one side of each transaction, for dates that {older.name} covers."
            " If it is a budget, head its amounts Budget. Otherwise give only one of the two."
        )
    kept = [
        posting
        for posting in older.postings
        if not first <= older.entered.get(posting.row, posting.date) <= last
        or (newer.partial and posting.account not in newer.accounts)
    ]
    if lost := len(older.postings) - len(kept):
        words = f"{counted(lost, 'posting')} of {older.name}, from {first} to {last}"
        newer.warnings.append(f"It replaces {words}.")
    older.postings, older.replaced = kept, older.replaced + lost


def _sums(postings: Sequence[Posting]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for posting in postings:
        sums[posting.account] += posting.amount
    return sums
