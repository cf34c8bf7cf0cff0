"""The books desk: month-end close on a company's own exports, or on a made-up company's."""

import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from books import accruals, intake, pack, reading
from books.briefing import BriefingPrompt, BriefingTools
from books.close import Close
from books.entries import EntryTools
from books.handover import HandoverTools
from books.library import Library, has_books
from books.locks import LockTools
from books.reading.table import FILE_BYTES_MAX, Unreadable, files_at
from books.reports import ReportTools
from books.rules import KIND, RULES, SETTINGS
from books.tasks import TaskTools
from gate.callers import SERVER, Caller
from gate.desk import Config, Desk, Finding, Route
from gate.road import Gate
from protocol.catalog import resource
from protocol.schema import Invalid, parse, plain
from wire.messages import Request, Response

SAMPLES = Path(__file__).parent.parent / "samples"
SAMPLE_FILES = ("ledger.csv", "accounts.csv", "budget.csv", "checklist.csv")


@dataclass(frozen=True)
class Options:
    files: tuple[str, ...] = ()  # read at each start, like `--books`
    currency: str = ""  # for files that name none
    dates: str = ""  # `day-first` or `month-first`, for files that leave it open

    def __post_init__(self) -> None:
        reading.Options.of(self.currency, self.dates)


def is_real(gate: Gate, config: Config) -> bool:
    return bool(_paths(config)) or has_books(gate)


def open_desk(gate: Gate, config: Config, demo: bool) -> Desk:
    options, samples = _options(config), [SAMPLES / name for name in SAMPLE_FILES if demo]
    close = Close(gate, Library(gate, samples, reading.Options.of(options.currency, options.dates)))
    desk = _desk(close)
    if paths := _paths(config):
        gate.settings.declare(desk)  # an import reads the desk's settings
        try:
            receipt = intake.take_in(close, SERVER, files_at(paths))
        except Unreadable as error:
            raise Invalid(str(error)) from None
        for warning in receipt["warnings"]:
            logging.getLogger("remit").warning("%s", warning)
    return desk


def _desk(close: Close) -> Desk:
    gate = close.gate

    def leave_the_demo() -> None:
        """Once real books arrive, at this server or at another that shares its log."""
        if gate.desks["books"].demo and not close.demo:
            gate.install(gate.desks["books"]._replace(demo=False))

    def upload(request: Request, caller: Caller) -> Response:
        response = intake.upload(close, request, caller)
        leave_the_demo()
        return response

    handover = HandoverTools(close)
    tools = (TaskTools, ReportTools, BriefingTools, EntryTools, LockTools, intake.IntakeTools)
    return Desk(
        "books",
        frozenset({"controller", "cfo"}),
        shared=True,
        demo=close.demo,
        offers=[*(each(close) for each in tools), handover, Policy(close), BriefingPrompt()],
        lifecycles=[accruals.lifecycle(close)],
        rules=RULES,
        settings=SETTINGS,
        timers=[leave_the_demo],
        routes=[
            Route("POST", "/books/import", "settle", upload, FILE_BYTES_MAX),
            Route("GET", "/books/exports/{id}", "read", handover.download),
            Route("GET", "/books/pack/{period}", "read", partial(pack.download, close)),
        ],
    )


def check(config: Config) -> Iterable[Finding]:
    """The books use no outside service."""
    _options(config)
    return ()


def _options(config: Config) -> Options:
    options: Options = parse(Options, config.sections.get("books", {}), "books")
    return options


def _paths(config: Config) -> list[Path]:
    return [*(config.folder / name for name in _options(config).files), *config.books]


class Policy:
    def __init__(self, close: Close) -> None:
        self._close = close

    @resource("remit://books/policy")
    def accrual_policy(self) -> str:
        """The rules in force for accruals, and the months that are locked."""
        settings, rules = self._close.gate.settings, self._close.gate.rules
        policy = {
            "how": "Deny beats ask, and ask beats allow. Totals count entries that still wait.",
            "rules": [plain(rule) | {"reason": rule.words} for rule in rules.of_kind(KIND)],
            "proposer_may_approve": self._close.demo or settings.get("self_approval"),
            "locked_through": self._close.locked_through() or "No month is locked.",
        }
        return json.dumps(policy, indent=1, ensure_ascii=False)
