"""A checklist from a spreadsheet, or from TOML with one `[[tasks]]` table a task."""

import datetime
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from books.checklist import State, Task, in_order
from books.names import words
from books.reading.dates import date_reader
from books.reading.table import File, Sheet, Unreadable, sheets
from protocol.schema import nearest

TASKS_MAX = 1_000
TASK_DAYS_MAX = 100
HEADER_ROWS_MAX = 30
TOML_TASKS = re.compile(rb"^[ \t]*\[\[ *tasks? *\]\]", re.M)
DAY_NUMBER = re.compile(r"(?:wd|bd|d|t|(?:work(?:ing)?|business)? ?day)? ?([-+]?\d{1,2})", re.I)
DURATION = re.compile(
    r"(\d{0,4}[.,]?\d{1,17}(?:e[-+]\d\d?)?) ?(?:(h|hrs?|hours?)|d|(?:working )?days?)?", re.I
)
HOURS_A_DAY = 8

# Each field's headings, likeliest first, as `names.words` leaves them.
HEADINGS = {
    "name": "task|task name|name|activity|step|checklist item|item|title|task description"
    "|description",
    "id": "id|task id|ref|no|number|task no|task number|#",
    "owner": "owner|preparer|prepared by|assignee|assigned to|responsible|who",
    "reviewer": "reviewer|reviewed by|approver",
    "due": "due|due day|working day|due working day|workday|work day|wd|day|due date|deadline",
    "days": "days|duration|duration days|effort|effort days",
    "after": "after|depends on|dependencies|dependency|prerequisites|prerequisite|predecessors"
    "|blocked by|waits for",
    "evidence": "evidence|support|deliverable",
    "state": "status|state|done|complete|completed",
}
STATES: Mapping[State, str] = {
    "open": "|open|not started|to do|todo|in progress|started|blocked|waiting|pending|on hold"
    "|late|overdue|no|n|false|0",
    "done": "done|complete|completed|finished|prepared|in review|ready for review|closed|yes|y|x"
    "|true|1|n a|not applicable|✓|✔",
    "reviewed": "reviewed|approved|signed off",
}

# For books that come without a checklist.
USUAL = File(
    "the usual checklist",
    b"""\
Id,Task,Owner,Reviewer,Due,Days,After,Evidence
cut-off,Cut off the month,Controller,CFO,1,1,,Cut-off notice
bank,Reconcile the bank,Accountant,Controller,2,1,cut-off,Statements
payables,Close payables,Payables,Controller,3,2,cut-off,Aged payables
receivables,Close receivables,Billing,Controller,2,1,cut-off,Aged receivables
payroll,Post payroll,Payroll,Controller,2,1,cut-off,Payroll register
accruals,Post accruals,Controller,CFO,4,1,payables;payroll,Entries and their basis
prepaids,Release prepaids,Accountant,Controller,4,0.5,payables,Prepaid schedule
depreciation,Post depreciation,Accountant,Controller,4,0.5,payables,Asset register
balances,Reconcile the balance sheet,Accountant,Controller,5,1,\
bank;receivables;accruals;prepaids;depreciation,Reconciliations
variances,Review variances,Controller,CFO,6,1,balances,Commentary
sign-off,Sign off,CFO,,7,0.5,variances,Close pack
lock,Lock the month,Controller,,7,0,sign-off,
""",
)

Fields = dict[str, str]


def is_checklist(file: File) -> bool:
    return _is_toml(file) or any(_header(sheet) for sheet in sheets(file))


def read_checklist(file: File) -> tuple[Task, ...]:
    given = list(islice(_toml(file) if _is_toml(file) else _table(file), TASKS_MAX + 1))
    if not 0 < len(given) <= TASKS_MAX:
        raise Unreadable(f"{file.name} must hold from 1 to {TASKS_MAX:,} tasks.")
    dates = [f["due"] for _, f in given if f.get("due") and not DAY_NUMBER.fullmatch(f["due"])]
    read_date, ids, tasks = date_reader(dates), _ids(file, given), []
    for place, fields in given:
        try:
            tasks.append(_task(fields, ids, read_date))
        except ValueError as error:
            raise Unreadable(f"{file.name}, {place}: {str(error).rstrip('.')}.") from None
    try:
        in_order(tasks)
    except ValueError as error:
        raise Unreadable(f"{file.name}: {error}.") from None
    return tuple(tasks)


def _is_toml(file: File) -> bool:
    return bool(TOML_TASKS.search(file.content[:65_536].removeprefix(b"\xef\xbb\xbf")))


def _toml(file: File) -> Iterator[tuple[str, Fields]]:
    try:
        document = tomllib.loads(file.content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{file.name} is not TOML in UTF-8: {error}.") from None
    tables = document.get("tasks") or document.get("task")
    for number, table in enumerate(tables if isinstance(tables, list) else (), 1):
        columns = _columns(keys := list(table) if isinstance(table, dict) else [])
        if unknown := [key for at, key in enumerate(keys) if at not in columns.values()]:
            hint = nearest(unknown[0], HEADINGS)
            raise Unreadable(f"{file.name}, task {number}: {unknown[0]} is not known.{hint}")
        values = {field: table[keys[at]] for field, at in columns.items()}
        lists = {field: v if isinstance(v, list) else [v] for field, v in values.items()}
        yield f"task {number}", {f: "\n".join(map(str, v)).strip() for f, v in lists.items()}


def _table(file: File) -> Iterator[tuple[str, Fields]]:
    for sheet in sheets(file):
        if header := _header(sheet):
            top, columns = header
            for line, cells in sheet.rows():
                fields = {f: _tidy(cells[at]) for f, at in columns.items() if at < len(cells)}
                filled = {field for field, text in fields.items() if text}
                # A row with no more than these heads a section, or adds up the days.
                if line > top and not filled <= {"id", "days", "due"}:
                    yield f"line {line}", fields
            return


def _tidy(cell: str) -> str:
    """A spreadsheet may save the number 3 as `3.0`."""
    text = unicodedata.normalize("NFKC", cell).strip()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def _header(sheet: Sheet) -> tuple[int, Mapping[str, int]] | None:
    for line, cells in islice(sheet.rows(), HEADER_ROWS_MAX):
        columns = _columns(cells)
        telling = columns.keys() & {"owner", "reviewer", "after", "days"}
        if "name" in columns and (telling or words(cells[columns["name"]])[0] == "task"):
            return line, columns
    return None


def _columns(cells: Sequence[str]) -> Mapping[str, int]:
    headings = [_key(cell) for cell in cells]
    found = {
        field: [headings.index(name) for name in names.split("|") if name in headings]
        for field, names in HEADINGS.items()
    }
    return {field: places[0] for field, places in found.items() if places}


def _key(text: str) -> str:
    return " ".join(words(text)) or text.strip()


def _id(fields: Fields) -> str:
    return _key(fields.get("id") or fields.get("name", "")).replace(" ", "-")


def _ids(file: File, given: Sequence[tuple[str, Fields]]) -> Mapping[str, str]:
    """Each task's id, by the id or the name that another task may call it."""
    ids: dict[str, str] = {}
    for place, fields in given:
        if not fields.get("name"):
            raise Unreadable(f"{file.name}, {place}: the task has no name.")
        if _key(_id(fields)) in ids:
            raise Unreadable(f"{file.name}, {place}: {_id(fields)} is there twice.")
        ids[_key(_id(fields))] = _id(fields)
    return {_key(fields["name"]): _id(fields) for _, fields in given} | ids


def _task(fields: Fields, ids: Mapping[str, str], read: Callable[[str], datetime.date]) -> Task:
    owner, reviewer, due = (fields.get(field, "") for field in ("owner", "reviewer", "due"))
    if owner and _key(owner) == _key(reviewer):
        raise ValueError(f"{owner} cannot both prepare and review a task")
    number = DAY_NUMBER.fullmatch(due)
    return Task(
        _id(fields),
        " ".join(fields["name"].split()),
        owner,
        reviewer,
        int(number[1]) if number else read(due) if due else None,
        _days(fields.get("days") or "1"),
        tuple(dict.fromkeys(_prerequisites(fields.get("after", ""), ids))),
        fields.get("evidence", ""),
        _state(fields.get("state", "")),
    )


def _days(text: str) -> float:
    if match := DURATION.fullmatch(text):
        days = float(match[1].replace(",", ".")) / (HOURS_A_DAY if match[2] else 1)
        if days <= TASK_DAYS_MAX:
            return days
    raise ValueError(f"{text[:40]!r} is not a number of days up to {TASK_DAYS_MAX}")


def _prerequisites(text: str, ids: Mapping[str, str], separators: str = "\n;|,") -> list[str]:
    """A name may itself hold a separator, so a list is cut only as far as it must be."""
    if _key(text) in ids and not ("," in text and text.replace(",", "").replace(" ", "").isdigit()):
        return [ids[_key(text)]]
    if _key(text) in ("", "-", "none", "n a"):
        return []
    if not separators:
        raise ValueError(f"it waits for {text.strip()[:80]!r}, which is no task's name or id")
    parts = text.split(separators[0])
    return [id for part in parts for id in _prerequisites(part, ids, separators[1:])]


def _state(text: str) -> State:
    for state, spellings in STATES.items():
        if _key(text) in spellings.split("|"):
            return state
    raise ValueError(f"{text[:40]!r} is not a status such as open, done or reviewed")
