"""Joins files into one set of books. A newer export replaces the dates that it covers."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter

from books.ledger import Account, Ledger, Posting, Type, last_day, month_of
from books.reading import kinds, names
from books.reading.extract import Extract, counted, listed
from books.reading.signs import prove_balance
from books.reading.table import Unreadable
from money import Money

DAY = datetime.timedelta(1)
YEARLY = (Type.INCOME, Type.EXPENSE, Type.EQUITY)  # a new year moves these with no posting
ALIKE_ACCOUNTS_MIN = 5


class Merge:
    """`extracts` come oldest first, and are used up."""

    def __init__(self, extracts: Sequence[Extract], currency: str) -> None:
        self._extracts, self._currency = extracts, currency
        self._accounts: dict[str, Account] = {}
        self._warnings: list[str] = []
        self._anchors: list[Extract] = []
        ledgers, summaries = self._holding("ledger"), self._holding("summary")
        self._books = ledgers or summaries
        for book in reversed(self._books):
            self._adopt(book)
        for chart in self._holding("accounts"):
            self._follow(chart)
        for book in self._books:
            if ledgers:
                prove_balance(book, kinds.stated_types(self._accounts))
            else:
                self._post_totals(book)
        self._postings = self._surviving()
        self._signs = {path: sign for book in self._books for path, sign in book.signs.items()}
        self._accounts = kinds.typed(self._accounts, self._postings, self._signs)
        self.ledger = self._assemble(summaries if ledgers else [])

    @property
    def spent(self) -> list[Extract]:
        """Ledgers that newer ones have wholly replaced."""
        return [b for b in self._holding("ledger") if not b.postings and b not in self._anchors]

    def _holding(self, *holds: str) -> list[Extract]:
        return [extract for extract in self._extracts if extract.holds in holds]

    def _adopt(self, book: Extract) -> None:
        """Take in a ledger's accounts, under the names that newer ledgers have for them."""
        found = names.matched(book.accounts.values(), self._accounts)
        same = {path: others[0] for path, others in found.items() if len(others) == 1}
        newest = self._books[-1]
        ours, theirs = (set(map(names.spelling, one.companies)) for one in (book, newest))
        strangers = not same and min(len(found), len(self._accounts)) >= ALIKE_ACCOUNTS_MIN
        if (ours and theirs and not ours & theirs) or (strangers and book.holds == "ledger"):
            raise Unreadable(
                f"{newest.name} and {book.name} seem to be different companies' books, since they"
                f" share no {'account' if strangers else 'company name'}. Keep each company in a"
                " data folder of its own (--data)."
            )
        _rename(book, same)
        for path, account in book.accounts.items():
            if self._accounts.setdefault(path, account).type is Type.UNKNOWN:
                self._accounts[path] = self._accounts[path]._replace(type=account.type)

    def _follow(self, chart: Extract) -> None:
        """Give the accounts their types and numbers, and add those that have no postings."""
        ours = [account._replace(type=Type.UNKNOWN) for account in self._accounts.values()]
        found = names.matched(ours, chart.accounts, by_ending=True)
        same = {others[0]: path for path, others in found.items() if len(others) == 1}
        numbers = {p: name for name, p in same.items() if p == chart.accounts[name].code}
        for book in self._books if numbers else ():  # a ledger that has only the numbers
            _rename(book, numbers)
        for number, name in numbers.items():
            del self._accounts[number], same[name]
        _rename(chart, same)
        for path, account in chart.accounts.items():
            known = self._accounts.get(path, account)
            type = known.type if account.type is Type.UNKNOWN else account.type
            self._accounts[path] = Account(path, type, account.code or known.code)

    def _post_totals(self, report: Extract) -> None:
        """With no ledger, a report by month stands in for one: a posting an account a month."""
        types = kinds.typed(self._accounts, (), report.signs)
        for path, months in report.monthly.items():
            sign = 1 if report.sided else types[path].type.sign
            for month, figure in months.items():
                date = min(last_day(month), report.last or datetime.date.max)
                fields = (path, sign * figure, self._currency, "", "", "Month's total", "", "")
                report.postings += [Posting(date, month, *fields, report.name, 0)] * bool(figure)
        report.warnings.append("It has only each month's totals. A ledger would show what moved.")

    def _surviving(self) -> list[Posting]:
        for at, newer in enumerate(self._books):
            first, last = _span(newer)
            for older in self._books[:at]:
                if _span(older)[0] > last or _span(older)[1] < first:
                    continue
                kept = [
                    p
                    for p in older.postings
                    if not first <= p.date <= last
                    or (newer.partial and p.account not in newer.accounts)
                ]
                if lost := len(older.postings) - len(kept):
                    words = f"{counted(lost, 'posting')} of {older.name}, from {first} to {last}"
                    newer.warnings.append(f"It replaces {words}.")
                older.postings, older.replaced = kept, older.replaced + lost
        return [posting for book in self._books for posting in book.postings]

    def _assemble(self, summaries: Sequence[Extract]) -> Ledger:
        postings, foreign = self._postings, []
        if set(map(attrgetter("currency"), postings)) - {self._currency}:
            foreign = [p for p in postings if p.currency != self._currency]
            postings = [p for p in postings if p.currency == self._currency]
            self._warnings.append(
                f"Totals are in {self._currency}, and leave out {counted(len(foreign), 'posting')}"
                f" in {listed(sorted({p.currency for p in foreign}))}."
            )
        spans = sorted(map(_span, self._books))
        self._report_gaps(spans)
        basis = next((book.basis for book in reversed(self._books) if book.basis), "")
        if any(book.basis == "cash" and book.postings for book in self._books):
            self._warnings.append("The export is on a cash basis, so it has no unpaid bills.")
        budget = self._budget()
        opening = self._opening(postings, spans)
        for summary in summaries:
            self._compare(summary, postings, spans)
        guessed = [p for p, one in self._accounts.items() if one.guessed and p in self._posted()]
        guessed = [p for p in guessed if names.class_named(p.partition(":")[0]) is Type.UNKNOWN]
        if guessed:
            self._warnings.append(
                f"No file gives a type for {listed(guessed)}, so types were judged from names and"
                " postings. Add the account list to be sure of cash and variances."
            )
        companies = next((b.companies for b in reversed(self._books) if b.companies), ("",))
        return Ledger(
            *(self._currency, postings, foreign, dict(sorted(self._accounts.items()))),
            *(opening, budget, spans[0][0] if spans else None),
            *(max((last for _, last in spans), default=None), companies[0], basis),
            *([extract.source for extract in self._extracts], self._warnings),
        )

    def _posted(self) -> set[str]:
        return {path for book in self._books for path in book.accounts}

    def _report_gaps(self, spans: Sequence[tuple[datetime.date, datetime.date]]) -> None:
        reached = spans[0][1] if spans else datetime.date.min
        for first, last in spans[1:]:
            if first - reached > 15 * DAY:  # a file with no title starts at its first posting
                self._warnings.append(f"No file covers {reached + DAY} to {first - DAY}.")
            reached = max(reached, last)

    def _place(self, report: Extract) -> None:
        """Put a report's rows under the books' names for them, and their signs debit positive."""
        if report.currency not in ("", self._currency):
            raise Unreadable(
                f"{report.name} is in {report.currency}, and the books are in {self._currency}."
            )
        found = names.matched(report.accounts.values(), self._accounts, by_ending=True)
        for path, others in found.items():
            if len(others) > 1:
                report.monthly.pop(path, None)
                del report.accounts[path]
                report.warnings.append(
                    f"{path} is left out, since it could be {listed(others)}. Write its full name."
                )
        _rename(report, {path: others[0] for path, others in found.items() if len(others) == 1})
        new = {path: one for path, one in report.accounts.items() if path not in self._accounts}
        if new and self._books and report.holds == "budget":
            report.warnings.append(f"The books have no account named {listed(list(new))}.")
        stated = {p: one for p, one in self._accounts.items() if not one.guessed}
        self._accounts = kinds.typed(stated | new, (), {}) | self._accounts
        for path, account in report.accounts.items():
            known = self._accounts[path]
            if known.guessed and account.type is not Type.UNKNOWN:
                self._accounts[path] = known._replace(type=account.type, guessed=False)
            elif known.type is Type.UNKNOWN and report.holds == "budget":
                self._accounts[path] = known._replace(type=Type.EXPENSE)
        if not report.sided:
            self._take_sides(report)

    def _take_sides(self, report: Extract) -> None:
        """Income and costs may each be written as positive or as negative."""
        sums: Counter[int] = Counter()
        for path, months in report.monthly.items():
            sums[self._accounts[path].type.sign] += sum(months.values())
        for path, months in report.monthly.items():
            sign = self._accounts[path].type.sign
            sign *= -1 if sums[sign] < 0 and report.holds == "budget" else 1
            report.monthly[path] = {month: sign * figure for month, figure in months.items()}

    def _budget(self) -> dict[str, dict[str, int]]:
        budget: dict[str, dict[str, int]] = {}
        for plan in self._holding("budget"):
            self._place(plan)
            covered = {month for months in plan.monthly.values() for month in months}
            # A new version of a budget may drop a line; another team's budget drops none.
            if 2 * len(plan.monthly.keys() & budget.keys()) > len(plan.monthly):
                for path, months in budget.items():
                    budget[path] = {m: figure for m, figure in months.items() if m not in covered}
            for path, months in plan.monthly.items():
                budget.setdefault(path, {}).update(months)
        return {path: months for path, months in budget.items() if months}

    def _opening(
        self, postings: Sequence[Posting], spans: Sequence[tuple[datetime.date, datetime.date]]
    ) -> dict[str, int] | None:
        """Balances on the first morning, worked back from the newest file that states any."""
        others = [e for e in self._extracts if e.opening is not None and e not in self._books]
        for report in others:
            if report.holds == "balances":
                self._place(report)
        if not spans:
            return others[-1].opening if others else None
        start, end = spans[0][0], max(last for _, last in spans) + DAY
        stating = [e for e in others if e.holds != "summary" and start <= (e.first or start) <= end]
        stating += [book for book in self._books if book.opening is not None and not book.partial]
        if not stating:
            self._warnings.append("No file gives opening balances, so cash cannot be known.")
            return None
        # A file that merely starts from nothing says less than an earlier one.
        earliest = min(reversed(stating), key=lambda book: book.first or start)
        newest = next((book for book in reversed(stating) if book.opening), earliest)
        self._anchors = [earliest, newest]
        old, new = (self._worked_back(book, postings, start) for book in self._anchors)
        yearly = {path for path, account in self._accounts.items() if account.type in YEARLY}
        moved = sorted(p for p in (old.keys() | new.keys()) - yearly if old[p] != new[p])
        if moved:
            self._warnings.append(
                f"{newest.name} opens with balances that the earlier postings do not lead to, in"
                f" {listed(moved)}. Its balances are used. Export the earlier months again."
            )
        opening = {p: (old if p in yearly else new)[p] for p in sorted(old.keys() | new.keys())}
        return {path: figure for path, figure in opening.items() if figure}

    def _worked_back(
        self, book: Extract, postings: Sequence[Posting], start: datetime.date
    ) -> Counter[str]:
        balances = Counter(book.opening)
        for path in book.grown & balances.keys():
            balances[path] *= self._accounts[path].type.sign
        if book.first and book.first > start:
            for posting in postings:
                if posting.date < book.first:
                    balances[posting.account] -= posting.amount
        return balances

    def _compare(
        self,
        summary: Extract,
        postings: Sequence[Posting],
        spans: Sequence[tuple[datetime.date, datetime.date]],
    ) -> None:
        """Beside a ledger, a report by month is one more proof."""
        self._place(summary)
        sums: dict[tuple[str, str], int] = defaultdict(int)
        for posting in postings:
            sums[posting.account, posting.month] += posting.amount
        covered = [(month_of(first), month_of(last)) for first, last in spans]
        figures = [
            (path, month, figure - sums[path, month])
            for path, months in summary.monthly.items()
            for month, figure in months.items()
            if any(first <= month <= last for first, last in covered)
        ]
        gaps = [f"{p} in {m} by {Money(abs(g), self._currency)}" for p, m, g in figures if g]
        if gaps:
            summary.warnings.append(f"It differs from the ledger, which is used: {listed(gaps)}.")
        elif figures:
            summary.proved.append(f"{counted(len(figures), 'figure')} matched the ledger.")
        else:
            summary.warnings.append("It shares no month with the ledger, and is not used.")


def _span(book: Extract) -> tuple[datetime.date, datetime.date]:
    return book.first or datetime.date.max, book.last or datetime.date.min


def _rename(book: Extract, paths: Mapping[str, str]) -> None:
    new = {old: path for old, path in paths.items() if old != path}
    if not new:
        return
    book.accounts = {
        new.get(p, p): a._replace(path=new.get(p, p)) for p, a in book.accounts.items()
    }
    book.monthly = {new.get(path, path): months for path, months in book.monthly.items()}
    book.signs = {new.get(path, path): sign for path, sign in book.signs.items()}
    book.grown = {new.get(path, path) for path in book.grown}
    if book.opening:
        book.opening = {new.get(path, path): figure for path, figure in book.opening.items()}
    book.postings = [
        p._replace(account=new[p.account]) if p.account in new else p for p in book.postings
    ]
