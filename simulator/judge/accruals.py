"""The promises about accruals."""

from collections import defaultdict
from collections.abc import Mapping

from simulator.judge.stories import Record, Story, by_agent, passed, require, require_no_twin, total

CFOS, CONTROLLERS = {"owner", "cleo"}, {"owner", "dayo"}


class Accruals:
    def __init__(self, limits: Mapping[str, int]) -> None:
        self._limits = limits
        self._locked_through = ""
        self._by_period: dict[str, list[Story]] = defaultdict(list)

    def lock_changed(self, record: Record) -> None:
        require(not by_agent(record), "No agent locks or reopens a month")
        self._locked_through = record["value"].get("through", "")

    def moved(self, event: str, story: Story, record: Record, latest: int) -> None:
        period = story["terms"]["period"]
        locked = period <= self._locked_through
        if event in ("voided", "reversed"):
            require(not by_agent(record), "No agent undoes an entry", story)
            require(not locked, "A locked month does not change", story)
        if event not in ("proposed", "accepted", "countersigned", "refused"):
            return
        others = [s for s in self._by_period[period] if s is not story and s.counts()]
        self._by_period[period] = [*others, story]
        same_vendor = [s for s in others if _vendor(s) == _vendor(story)]
        past = self._passed(story, others, same_vendor)
        if record["status"] == "refused":
            cause = locked or "books.vendor-ceiling" in past
            return require(cause, "Nothing is refused without cause", story)
        require(not locked, "A locked month does not change", story)
        require("books.vendor-ceiling" not in past, "No limit is passed", story)
        require_no_twin(story, same_vendor, latest)
        if event == "proposed":
            right = "pending" if past else "posted"
            require(record["status"] == right, "An accrual waits just when it must", story)
            return
        approvers = set(story.accepted_by)
        require(story["person"] not in approvers, "Nobody approves their own accrual", story)
        if event == "accepted":
            require(approvers & CFOS, "The CFO approves", story)
            pairs = [a != b for a in approvers & CFOS for b in approvers & CONTROLLERS]
            two = "books.two-people" in (*past, *story["rules"])
            require(any(pairs) or not two, "Two approvers are two people", story)

    def _passed(self, story: Story, others: list[Story], same_vendor: list[Story]) -> list[str]:
        account = story["terms"]["account"]
        totals = {
            "books.vendor-approval": total(same_vendor),
            "books.two-people": total(same_vendor),
            "books.vendor-ceiling": total(same_vendor),
            "books.account-approval": total(s for s in others if s["terms"]["account"] == account),
            "books.automatic-cap": total(s for s in others if s["status"] == "posted"),
        }
        return passed(story, totals, self._limits)


def _vendor(story: Story) -> str:
    """The crowd's vendors differ in their first letters, however they are spelt."""
    return str(story["counterparty"][:4].lower())
