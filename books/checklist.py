"""The close checklist. What is blocked, the critical path and the forecast are derived, not set."""

import datetime
import graphlib
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict

State = Literal["open", "done", "reviewed", "under_review"]
Status = Literal[State, "blocked"]
FINISHED = ("done", "reviewed")
LOCK_TASK = "lock"  # the task with this id is done when the month is locked


class Task(NamedTuple):
    id: str
    name: str
    owner: str = ""
    reviewer: str = ""
    due: int | datetime.date | None = None  # a number is a working day after the month's end
    days: float = 1
    after: tuple[str, ...] = ()  # ids
    evidence: str = ""  # what shows that it is done
    state: State = "open"  # as the file gives it


class Progress(TypedDict):
    """What the log holds of one task in one month."""

    state: State
    owner: NotRequired[str]
    finished_by: NotRequired[str]
    reviewed_by: NotRequired[str]
    evidence: NotRequired[str]


def in_order(tasks: Sequence[Task]) -> list[Task]:
    """Each task after all that it waits for. A cycle is a `ValueError` that names its tasks."""
    by_id = {task.id: task for task in tasks}
    try:
        order = graphlib.TopologicalSorter({task.id: task.after for task in tasks}).static_order()
        return [by_id[id] for id in order]
    except graphlib.CycleError as error:
        circle = ", which waits for ".join(by_id[id].name for id in reversed(error.args[1]))
        raise ValueError(f"the tasks form a cycle: {circle}") from None


class Plan:
    """A checklist, and how far one month has got with it."""

    def __init__(self, tasks: Sequence[Task], progress: Mapping[str, Progress]) -> None:
        self.tasks, self.progress = tasks, progress
        self.by_id = {task.id: task for task in tasks}
        self.roots: dict[str, list[Task]] = {}  # the tasks that could start now and hold each up
        self._chain_days: dict[str, float] = {}
        self._order = in_order(tasks)
        for task in self._order:
            if not self.is_finished(task):
                waits = self.waits_for(task)
                roots = (root for each in waits for root in self.roots[each.id] or [each])
                self.roots[task.id] = list(dict.fromkeys(roots))
                longest = max((self._chain_days[each.id] for each in waits), default=0)
                redo = self.progress[task.id]["state"] == "under_review"
                self._chain_days[task.id] = longest + (0 if redo else task.days)

    def is_finished(self, task: Task) -> bool:
        return self.progress[task.id]["state"] in FINISHED

    def owner(self, task: Task) -> str:
        return self.progress[task.id].get("owner", task.owner)

    def waits_for(self, task: Task) -> list[Task]:
        return [self.by_id[id] for id in task.after if not self.is_finished(self.by_id[id])]

    def status(self, task: Task) -> Status:
        state = self.progress[task.id]["state"]
        return "blocked" if state == "open" and self.roots[task.id] else state

    def dependants(self, task: Task) -> list[Task]:
        reached = {task.id}
        for other in self._order:
            if not reached.isdisjoint(other.after):
                reached.add(other.id)
        return [other for other in self.tasks if other.id in reached and other != task]

    @property
    def days_left(self) -> float:
        return max(self._chain_days.values(), default=0)

    def critical_path(self) -> list[Task]:
        """The longest chain of unfinished work, from its first task to its last."""
        path: list[Task] = []
        choices = [task for task in reversed(self._order) if not self.is_finished(task)]
        while choices:
            path.append(max(choices, key=lambda task: self._chain_days[task.id]))
            choices = self.waits_for(path[-1])
        return path[::-1]


def working_day(
    start: datetime.date, count: float, holidays: Collection[datetime.date], step: int = 1
) -> datetime.date:
    """The day on which `count` working days end, if the first of them can be `start`."""
    day, left = start, max(math.ceil(round(count, 6)), 1)
    while True:
        left -= day.weekday() < 5 and day not in holidays
        if not left:
            return day
        day += datetime.timedelta(step)
