"""Operations as MCP sees them: an open one is a task, and each is a resource that can be watched.

A task's id is its operation's, so it is as durable as the log and as private as the operation.
"""

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import Literal

from gate.callers import Caller
from gate.operations import DEMO, Operation, iso
from gate.road import Gate
from gate.tools import decision, guard, standing
from protocol.catalog import Catalog, ToolError, resource
from protocol.messages import Json
from protocol.tasks import Task

WHILE_PENDING = ("link", "digest", "expires_at", "waits_for", "nobody_holds", "decision")


class Operations:
    def __init__(self, gate: Gate, catalog: Catalog) -> None:
        self._gate, self._tools = gate, catalog.offers["tools"]

    def _open_ids(self, caller: Caller, argument: str) -> Iterator[str]:
        gate = self._gate
        return (op.id for op in gate.open_operations() if gate.sees(caller, op.desk, op.person))

    @resource("remit://operations/{id}", suggest=_open_ids)
    def operation(self, caller: Caller, id: str) -> str:
        """Where an accrual, a payment or a call stands. Subscribe to hear when it moves."""
        as_agent = caller._replace(agent=True)  # the unmasked terms stay on the decision's page
        return json.dumps(decision(self._gate, as_agent, self._gate.find(caller, id)))

    def behind(self, caller: Caller, result: Json) -> str | None:
        """A request that waits for a decision. Its task lasts until the operation is over."""
        operation = self._gate.log.state.open.get(str(result.get("id")))
        waits = operation and result.get("status") == "pending"
        return operation.id if operation and waits and operation.person == caller.person else None

    def task(self, caller: Caller, id: str) -> Task:
        operation = self._find(caller, id)
        result = self._report(caller, operation)
        status: Literal["working", "completed", "cancelled"] = "working"
        message, link = result["summary"], ""
        # A call is one operation, and each question in it another, which its `decision` names.
        asking = self._find(caller, result["decision"]["id"]) if "decision" in result else operation
        if operation.phase != "open":
            last = self._gate.log.record(int(operation.receipt.partition(":")[0]))[1]
            status = "cancelled" if last["event"].endswith(".cancelled") else "completed"
        elif asking.status == "pending":
            message += f" It is answered at {self._gate.link(asking.id)}"
            link = "" if self._gate.bar(caller, asking) else self._gate.link(asking.id)
        return Task(id, status, message, iso(operation.at), iso(operation.moved_at), result, link)

    def refreshed(self, caller: Caller, result: Json) -> Json:
        """It keeps its own fields and no others, so it still fits its tool's schema and card."""
        operation = self._find(caller, result["id"])
        if operation.status == "pending":
            return result
        now = self._report(caller, operation)
        lasting = (name for name in result if name in now or name not in WHILE_PENDING)
        return {name: now.get(name, result[name]) for name in lasting}

    def update(self, caller: Caller, id: str, answers: Mapping[str, Json]) -> None:
        self._find(caller, id)  # no task here asks the client anything: people answer on a page

    def cancel(self, caller: Caller, id: str) -> None:
        def step() -> Operation:
            operation = self._gate.find(caller, id)
            if operation.status == "pending" and operation.person == caller.person:
                return self._gate.move(id, "cancelled", caller)
            return operation

        left = guard(self._gate, caller, "gate", "propose", lambda: self._gate.log.write(step))
        stop = self._gate.describe(left).stop
        if stop and left.phase == "open" and left.person == caller.person:
            self._tools[stop].run(caller, {"id": id})

    def wait(self, mark: int, seconds: float) -> int:
        return self._gate.log.wait(mark, seconds)

    def _find(self, caller: Caller, id: str) -> Operation:
        return guard(self._gate, caller, "gate", "read", lambda: self._gate.find(caller, id))

    def _report(self, caller: Caller, operation: Operation) -> Json:
        """What the desk's own tool says of an operation, or failing that what the gate does."""
        shown = self._gate.describe(operation)
        summary = f"{shown.title[:1].upper()}{shown.title[1:]}: {operation.status}."
        report: Json = {"summary": summary, **standing(self._gate, operation)}
        if shown.tool in self._tools:
            with contextlib.suppress(ToolError):
                report |= self._tools[shown.tool].run(caller, {"id": operation.id})
        if operation.demo and not report["summary"].startswith("Demo only"):
            report["summary"] = DEMO + report["summary"]
        return report
