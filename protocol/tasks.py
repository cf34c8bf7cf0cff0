"""The tasks extension: a call whose work outlasts its request answers with a handle to poll.

Nothing is stored here. A task is a view of the application's own durable record of that work.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Protocol

from protocol import questions, results
from protocol.exchange import META, Exchange
from protocol.messages import Json, members

EXTENSION = META + "tasks"
POLL_MILLISECONDS = 2_000


class Task(NamedTuple):
    id: str
    status: Literal["working", "input_required", "completed", "failed", "cancelled"]
    message: str
    created_at: str  # ISO 8601
    updated_at: str
    # By status: the questions; what the tool would have returned; or a JSON-RPC error.
    outcome: Any = None
    link: str = ""  # where the caller's own person can move it on


class Work(Protocol):
    """The application's side. An id that the caller may not see raises `ToolError`."""

    def behind(self, caller: Any, result: Json) -> str | None:
        """The id of the unfinished work that a write's result tells of, if it does."""

    def task(self, caller: Any, id: str) -> Task: ...

    def refreshed(self, caller: Any, result: Json) -> Json:
        """A result that had work behind it, brought up to date."""

    def update(self, caller: Any, id: str, answers: Mapping[str, Json]) -> None: ...

    def cancel(self, caller: Any, id: str) -> None:
        """A wish: work that can no longer be stopped goes on."""

    def wait(self, mark: int, seconds: float) -> int:
        """A number that rises with any change, once it is past `mark` or the time is up."""


class Tasks:
    def __init__(self, work: Work) -> None:
        self._work = work

    def get(self, exchange: Exchange) -> str:
        return detailed(self._work.task(exchange.caller, _id(exchange)))

    def update(self, exchange: Exchange) -> str:
        self._work.update(exchange.caller, _id(exchange), questions.answers(exchange))
        return ""

    def cancel(self, exchange: Exchange) -> str:
        self._work.cancel(exchange.caller, _id(exchange))
        return ""


def created(exchange: Exchange, task: Task) -> str:
    exchange.result_type = "task"
    return _fields(task)


def detailed(task: Task) -> str:
    if task.status == "completed":
        result = results.of_tool(task.outcome)
        return f'{_fields(task)},"result":{{"resultType":"complete",{result}}}'
    name = {"input_required": "inputRequests", "failed": "error"}.get(task.status)
    return f"{_fields(task)},{members({name: task.outcome})}" if name else _fields(task)


def _fields(task: Task) -> str:
    state = {"taskId": task.id, "status": task.status, "statusMessage": task.message}
    times = {"createdAt": task.created_at, "lastUpdatedAt": task.updated_at}
    return members(state | times | {"ttlMs": None, "pollIntervalMs": POLL_MILLISECONDS})


def _id(exchange: Exchange) -> str:
    exchange.require("extensions", EXTENSION)
    return exchange.text("taskId")
