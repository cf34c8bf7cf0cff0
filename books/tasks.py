"""The checklist's tools: where the close stands, and moving a task on."""

import datetime
import hashlib
import json
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

from books import names
from books.checklist import LOCK_TASK, Plan, Progress, Status, Task, working_day
from books.close import Close, Period
from books.index import Index
from books.ledger import add_months, first_day
from books.reading.table import File
from books.words import counted, day_words, listed, month_words, written
from gate.callers import Caller
from protocol.catalog import ToolError, resource, tool

NAMED_ROOTS_MAX = 5
Action = Literal["finish", "review", "reopen", "assign"]
EVENTS = {"finish": "finished", "review": "reviewed", "reopen": "reopened", "assign": "assigned"}


class Holder(TypedDict):
    task: str
    owner: str


class ShownTask(TypedDict):
    id: str
    name: str
    status: Status
    owner: str
    reviewer: str
    days: float
    after: list[str]
    critical: bool
    overdue: bool
    evidence: str
    due: NotRequired[str]
    finished_by: NotRequired[str]
    reviewed_by: NotRequired[str]


class Blocked(Holder):
    blocked_by: Annotated[list[Holder], "The root tasks, which nothing holds up"]


class CloseStatus(TypedDict):
    summary: str
    period: str
    demo: bool
    checklist: str
    done: int
    total: int
    blocked: list[Blocked]
    critical_path: list[str]
    days_left: float
    forecast_date: NotRequired[str]  # absent once nothing is left
    due_date: NotRequired[str]
    locked: bool
    locked_through: NotRequired[str]
    tasks: list[ShownTask]
    receipt: NotRequired[str]


class Checklist(NamedTuple):
    name: str
    digest: str
    tasks: tuple[Task, ...]


@lru_cache(2)
def _read(file: File | None) -> Checklist:
    from books.checklist_file import USUAL, read_checklist  # a start need not wait for the readers

    file = file or USUAL
    return Checklist(file.name, hashlib.sha256(file.content).hexdigest(), read_checklist(file))


def date_checklist(close: Close, by: Caller) -> None:
    """A spreadsheet's ticks belong to the month that was being closed when it arrived."""
    file = close.library.checklist()
    if file and _ticked(close, file) is None and close.library.ledger().months:
        dated = [_read(file).digest, close.closing(close.index())]
        close.note(by, "checklist.dated", "checklist", "file", dated)


def _ticked(close: Close, file: File | None) -> str | None:
    digest, period = close.entry("checklist", "file") or ("", "")
    return period if digest == _read(file).digest else None


def plan(close: Close, index: Index, period: str) -> Plan:
    file = close.library.checklist()
    ticked, progress = period == (_ticked(close, file) or index.latest), {}
    for task in (tasks := _read(file).tasks):
        given = Progress(state=task.state if ticked else "open")
        progress[task.id] = close.entry("tasks", f"{period}/{task.id}") or given
        if task.id == LOCK_TASK:
            state: Progress = {"state": "done" if close.is_locked(period) else "open"}
            progress[task.id] = progress[task.id] | state
    return Plan(tasks, progress)


def status(close: Close, index: Index, period: str) -> CloseStatus:
    tasks, today = plan(close, index, period), close.today()
    holidays, start = close.gate.settings.get("holidays"), first_day(add_months(period, 1))
    dues = {task.id: _due(task, start, holidays) for task in tasks.tasks}
    path, locked = tasks.critical_path(), close.is_locked(period)
    result: CloseStatus = {
        "summary": "",
        "period": period,
        "demo": close.demo,
        "checklist": _read(close.library.checklist()).name,
        "done": sum(map(tasks.is_finished, tasks.tasks)),
        "total": len(tasks.tasks),
        "blocked": [
            {**_holder(tasks, task), "blocked_by": _roots(tasks, task)}
            for task in tasks.tasks
            if tasks.status(task) == "blocked"
        ],
        "critical_path": [task.name for task in path],
        "days_left": tasks.days_left,
        "locked": locked,
        "tasks": [_shown(tasks, task, task in path, dues[task.id], today) for task in tasks.tasks],
    }
    if path and not locked:
        forecast = working_day(max(today, start), tasks.days_left, holidays)
        result["forecast_date"] = forecast.isoformat()
    if any(dues.values()):
        result["due_date"] = max(filter(None, dues.values())).isoformat()
    if through := close.locked_through():
        result["locked_through"] = through
    result["summary"] = _spoken(result)
    return result


def _due(task: Task, start: datetime.date, holidays: list[datetime.date]) -> datetime.date | None:
    if not isinstance(task.due, int):
        # A date in the file is for one month's close.
        return task.due if task.due and -15 < (task.due - start).days < 28 else None
    if task.due > 0:
        return working_day(start, task.due, holidays)
    return working_day(start - datetime.timedelta(1), -task.due, holidays, step=-1)


def _holder(tasks: Plan, task: Task) -> Holder:
    return {"task": task.name, "owner": tasks.owner(task)}


def _roots(tasks: Plan, task: Task) -> list[Holder]:
    return [_holder(tasks, root) for root in tasks.roots[task.id][:NAMED_ROOTS_MAX]]


def _shown(
    tasks: Plan, task: Task, critical: bool, due: datetime.date | None, today: datetime.date
) -> ShownTask:
    progress = tasks.progress[task.id]
    shown: ShownTask = {
        "id": task.id,
        "name": task.name,
        "status": tasks.status(task),
        "owner": tasks.owner(task),
        "reviewer": task.reviewer,
        "days": task.days,
        "after": list(task.after),
        "critical": critical,
        "overdue": bool(due and due < today and not tasks.is_finished(task)),
        "evidence": progress.get("evidence", task.evidence),
    }
    if due:
        shown["due"] = due.isoformat()
    for field in ("finished_by", "reviewed_by"):
        if field in progress:
            shown[field] = progress[field]
    return shown


def holders_words(holders: list[Holder]) -> str:
    return listed([f"“{h['task']}” ({h['owner'] or 'no owner'})" for h in holders])


def blocked_words(result: CloseStatus) -> str:
    blocked = result["blocked"]
    roots = {root["task"]: root for each in blocked for root in each["blocked_by"]}
    what = f"{len(blocked)} tasks are" if blocked[1:] else f"“{blocked[0]['task']}” is"
    others = f", among {len(roots)} tasks" if len(roots) > 3 else ""
    return f"{what} blocked by {holders_words([*roots.values()][:3])}{others}"


def _spoken(result: CloseStatus) -> str:
    month, done = month_words(result["period"]), f"{result['done']} of {result['total']} tasks done"
    if result["locked"]:
        return f"{month} is locked, with {done}."
    if "forecast_date" not in result:
        return f"{month} has all {counted(result['total'], 'task')} done, and is ready to lock."
    first = f"{month} has {done} and should close on {day_words(result['forecast_date'])}."
    if result["blocked"]:
        return f"{first} {blocked_words(result)}."
    return f"{first} Nothing is blocked, and the next task is “{result['critical_path'][0]}”."


class TaskTools:
    def __init__(self, close: Close) -> None:
        self._close = close

    @tool("read", card="checklist")
    def close_status(self, period: Period = None) -> CloseStatus:
        """How far the month-end close has got: tasks done, what is blocked and by whom, the
        critical path and the forecast date."""
        index = self._close.index()
        return status(self._close, index, self._close.period(index, period))

    @tool("propose", card="checklist", idempotent=True)
    def update_task(
        self,
        caller: Caller,
        task: Annotated[str, "Its id, or words from its name"],
        action: Action,
        owner: Annotated[str | None, {"maxLength": 100}, "With assign: who takes it"] = None,
        evidence: Annotated[str | None, {"maxLength": 500}, "What shows that it is done"] = None,
        period: Period = None,
    ) -> CloseStatus:
        """Finish, review, reopen or assign a task of the close checklist. Only a person can
        review. Reopening puts the finished tasks that depend on it back under review."""
        close, index = self._close, self._close.index()
        month, owner = close.period(index, period), (owner or "").strip()
        if (action == "assign") != bool(owner):
            raise ToolError("Give owner with the action assign, and with no other.")
        if action == "review":
            close.gate.admit(caller, "books", "settle", "review a task")
        plan(close, index, month)  # reads the file, which must not happen under the lock

        def step() -> CloseStatus:
            tasks = plan(close, index, month)
            found = _find(tasks, task)
            changes = self._changes(caller, tasks, found, action, owner)
            if evidence:
                changes[found.id]["evidence"] = evidence
            for id, progress in changes.items():
                if progress != tasks.progress[id]:
                    event = f"task.{EVENTS[action] if id == found.id else 'questioned'}"
                    close.note(caller, event, "tasks", f"{month}/{id}", progress)
            result = status(close, index, month)
            did = f"{EVENTS[action]}{f' to {owner}' if owner else ''} for {month_words(month)}"
            again = f", and {counted(len(changes) - 1, 'task')} after it must be reviewed again"
            said = written(close.demo, f"“{found.name}” is {did}{again * (len(changes) > 1)}.")
            result["summary"] = f"{said} That makes {result['done']} of {result['total']} done."
            result["receipt"] = str(close.gate.log.state.head)
            return result

        return close.gate.log.write(step)

    @resource("remit://books/checklist")
    def checklist(self) -> str:
        """The checklist of the month being closed: each task's owner, prerequisites and status."""
        return json.dumps(self.close_status(), indent=1, ensure_ascii=False)

    def _changes(
        self, caller: Caller, tasks: Plan, task: Task, action: Action, owner: str
    ) -> dict[str, Progress]:
        now = tasks.progress[task.id].copy()
        if action == "assign":
            if names.words(owner) == names.words(task.reviewer):
                raise ToolError(f"{task.reviewer} reviews that task, so cannot also prepare it.")
            return {task.id: now | {"owner": owner}}
        if task.id == LOCK_TASK:
            raise ToolError("That task follows the lock. Use lock_period or reopen_period.")
        if action == "reopen":
            finished = (t for t in tasks.dependants(task) if tasks.is_finished(t))
            after = {t.id: tasks.progress[t.id] for t in finished if t.id != LOCK_TASK}
            questioned = {id: _unreviewed(was, "under_review") for id, was in after.items()}
            now.pop("finished_by", None)
            return {task.id: _unreviewed(now, "open"), **questioned}
        if tasks.roots.get(task.id):
            raise ToolError(f"“{task.name}” is blocked by {holders_words(_roots(tasks, task))}.")
        if action == "finish":
            done = now | {"state": "done", "finished_by": caller.person}
            return {task.id: now if tasks.is_finished(task) else done}
        if now["state"] == "open":
            raise ToolError(f"“{task.name}” is not finished, so there is nothing to review.")
        alone = self._close.demo or self._close.gate.settings.get("self_approval")
        if now.get("finished_by") == caller.person and not alone:
            raise ToolError(f"You finished “{task.name}”, so someone else must review it.")
        return {task.id: now | {"state": "reviewed", "reviewed_by": caller.person}}


def _unreviewed(progress: Progress, state: Literal["open", "under_review"]) -> Progress:
    changed = progress | {"state": state}
    changed.pop("reviewed_by", None)
    return changed


def _find(tasks: Plan, said: str) -> Task:
    wanted = names.stems(said)
    found = [t for t in tasks.tasks if wanted in (names.stems(t.id), names.stems(t.name))]
    # Five letters at most make `rec` and `reconciliation` find `Reconcile`.
    starts = {f" {stem[:5]}" for stem in wanted if stem != "task"}
    spelt = {task: " ".join(("", *names.stems(task.name))) for task in tasks.tasks}
    found = found or [task for task in spelt if all(start in spelt[task] for start in starts)]
    if len(found) == 1 and starts:
        return found[0]
    near = [task.name for task in found][: names.CANDIDATES_MAX]
    near = near or names.nearest_names(said, [task.name for task in tasks.tasks])
    fault = "more than one task" if found else "no task"
    message = f"{said[:80]!r} names {fault}. Do you mean {listed(near, 'or')}?"
    raise ToolError(message, candidates=near, missing="task")
