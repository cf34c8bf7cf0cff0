"""Locking and reopening months, and noticing when a locked month's figures move."""

from collections.abc import Mapping
from typing import Annotated, NotRequired, TypedDict

from books.close import Close, Lock, Period
from books.entries import unexported
from books.figures import Figures
from books.ledger import add_months
from books.words import counted, listed, month_words, written
from gate.callers import Caller
from protocol.catalog import ToolError, tool

Frozen = Mapping[str, Mapping[str, int]]  # month, then account


class Locked(TypedDict):
    summary: str
    status: str
    period: str
    closing: str
    locked_through: NotRequired[str]
    demo: bool
    receipt: str


class Moved(TypedDict):
    period: str
    account: str
    difference: Annotated[str, "Since the month was locked. A debit is positive"]


def moved_since_lock(figures: Figures) -> list[Moved]:
    """Largest first. Remit's own entries coming back in an import are no change."""
    lock, index = figures.close.lock(), figures.index
    if lock is None or "through" not in lock:
        return []

    def compare() -> list[Moved]:
        then, found = _stored(figures.close, lock), []
        for month, now in _frozen(figures, lock["through"]).items():
            if month in then:
                for account in sorted({*now, *then[month]}):
                    if difference := now.get(account, 0) - then[month].get(account, 0):
                        found.append((difference, month, account))
        found.sort(key=lambda each: -abs(each[0]))
        return [Moved(period=m, account=a, difference=index.text(d)) for d, m, a in found]

    return index.latest_only("moved", (lock, figures.booked), compare)


def moved_words(moved: list[Moved]) -> str:
    months = [month_words(month) for month in sorted({each["period"] for each in moved})]
    named = listed(months) if len(months) < 4 else counted(len(months), "month")
    return f"{named} changed after being locked, most of all in {moved[0]['account']}."


def _frozen(figures: Figures, through: str) -> Frozen:
    ledger = figures.ledger
    frozen: dict[str, dict[str, int]] = {month: {} for month in ledger.months if month <= through}
    for account, changes in ledger.change.items():
        for month in changes.keys() & frozen.keys():
            frozen[month][account] = changes[month]
    for (month, account), minor in figures.booked.written.items():
        if month in frozen:
            frozen[month][account] -= minor
    return frozen


def _stored(close: Close, lock: Lock | None) -> Frozen:
    if lock is None or "through" not in lock:
        return {}
    stored: Frozen = close.gate.items.get_json(lock["figures"]) or {}
    return {month: own for month, own in stored.items() if month <= lock["through"]}


class LockTools:
    def __init__(self, close: Close) -> None:
        self._close = close

    @tool("settle", idempotent=True)
    def lock_period(self, caller: Caller, period: Period = None) -> Locked:
        """Lock a month and all before it, so that no accrual can be posted, approved or undone
        there. The next month becomes the one being closed."""
        close, figures = self._close, Figures(self._close)
        month, before = close.period(figures.index, period), close.lock()
        name = month_words(month)
        if close.is_locked(month):
            return self._result("locked", month, f"{name} was locked already.")
        if not figures.index.covers(month):
            raise ToolError(f"The books hold nothing for {name}, so it cannot be locked.")
        if not period and figures.index.ends_early(month):
            raise ToolError(f"The books hold only part of {name}. To lock it anyway, name it.")
        # Months that were locked before keep the figures that they had then.
        item = close.gate.items.put_json({**_frozen(figures, month), **_stored(close, before)})
        closing = max(close.closing(figures.index), add_months(month, 1))
        self._set(
            caller, "period.locked", before, Lock(closing=closing, through=month, figures=item)
        )
        waiting = sum(op.commitment.terms["period"] <= month for op in figures.sums.pending)
        unsent = sum(count for each, count in unexported(figures).items() if each <= month)
        left = []
        if waiting:
            left += [f"{counted(waiting, 'waiting accrual')} can no longer be approved"]
        if unsent:
            left += [f"{counted(unsent, 'entry', 'entries')} must still be exported"]
        said = f"{name} is locked, and {month_words(closing)} is now the month being closed."
        return self._result("locked", month, f"{said} {listed(left)}." if left else said)

    @tool("settle", destructive=True)
    def reopen_period(
        self,
        caller: Caller,
        reason: Annotated[str, {"maxLength": 500}, "Why, for the log"],
        period: Annotated[str | None, "By default, the latest locked month"] = None,
    ) -> Locked:
        """Reopen a locked month and those after it. The log keeps who did so, and why."""
        close, index, before = self._close, self._close.index(), self._close.lock()
        if not reason.strip():
            raise ToolError("Give the reason for reopening the month.")
        if before is None or "through" not in before:
            raise ToolError("No month is locked.")
        month = close.period(index, period) if period else before["through"]
        if not close.is_locked(month):
            raise ToolError(f"{month_words(month)} is not locked.")
        if month < index.ledger.months[0]:
            raise ToolError(f"The books hold nothing for {month_words(month)}.")
        lock = Lock(closing=month, reason=reason.strip())
        if month > index.ledger.months[0]:
            lock |= {"through": add_months(month, -1), "figures": before["figures"]}
        self._set(caller, "period.reopened", before, lock)
        return self._result("reopened", month, f"{month_words(month)} is open again.")

    def _set(self, caller: Caller, event: str, before: Lock | None, lock: Lock) -> None:
        def step() -> None:
            if self._close.lock() != before:
                raise ToolError("Someone else changed the lock just now. Look again.")
            self._close.note(caller, event, "lock", "months", lock)

        self._close.gate.log.write(step)

    def _result(self, status: str, period: str, sentence: str) -> Locked:
        close = self._close
        result: Locked = {
            "summary": written(close.demo, sentence),
            "status": status,
            "period": period,
            "closing": close.closing(close.index()),
            "demo": close.demo,
            "receipt": str(close.gate.log.state.head),
        }
        if through := close.locked_through():
            result["locked_through"] = through
        return result
