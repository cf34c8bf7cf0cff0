"""Books coming in: an upload or `--books`, and what is loaded now."""

import email
import io
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, NotRequired, TypedDict

from books import names
from books.briefing import briefing
from books.close import Close
from books.figures import Figures
from books.locks import Moved, moved_since_lock, moved_words
from books.reading.table import File, Unreadable
from books.tasks import date_checklist
from books.words import counted, listed, month_words
from gate.callers import Caller
from protocol.catalog import ToolError, tool
from wire.messages import Request, Response, json_response

WARMED_POSTINGS_MIN = 50_000
UPLOAD_FILES_MAX = 50
LISTED_ACCOUNTS_MAX = 200
NAME_CHARACTERS_MAX = 120
PART_HEADER_BYTES_MAX = 4_096


class Receipt(TypedDict):
    summary: str
    proved: list[str]
    warnings: list[str]
    locked_months_changed: list[Moved]
    receipt: str


class Loaded(TypedDict):
    name: str
    layout: str
    holds: str
    rows: int
    proved: list[str]
    warnings: list[str]


class Described(TypedDict):
    summary: str
    demo: bool
    company: str
    currency: str
    period: NotRequired[Annotated[str, "The month being closed"]]
    first: NotRequired[str]
    last: NotRequired[str]
    locked_through: NotRequired[str]
    files: list[Loaded]
    warnings: list[str]
    accounts: list[dict[str, str]]
    account_count: int


def take_in(close: Close, by: Caller, files: Sequence[File]) -> Receipt:
    """Add files to the books, all or none. One that cannot be read raises `Unreadable`."""
    for file in filter(_is_own_journal, files):
        raise Unreadable(
            f"{file.name} holds only Remit's entries, and would replace all else on their dates."
            " Import it into your accounting system, then bring the whole ledger back."
        )
    imported = close.library.add(by, files)
    date_checklist(close, by)
    figures = Figures(close) if close.library.ledger().months and not close.demo else None
    moved = moved_since_lock(figures) if figures else []
    if figures and len(figures.ledger.postings) > WARMED_POSTINGS_MIN:
        # The briefing runs every report, which leaves their groupings ready for the first answer.
        briefing(figures, close.closing(figures.index))
    read = f"I read {listed([file.name for file in files])}"
    if figures:
        read += f", and the month being closed is {month_words(close.closing(figures.index))}"
    summary = f"{read}." if imported.new else "Those files were loaded already, so nothing changed."
    warnings = [moved_words(moved)] if moved else []
    warnings += imported.waiting
    return {
        "summary": " ".join([summary, *warnings[:1]]),
        "proved": [f"{each.name}: {words}" for each in imported.sources for words in each.proved],
        "warnings": [
            *warnings,
            *(f"{each.name}: {words}" for each in imported.sources for words in each.warnings),
            *close.library.ledger().warnings,
        ],
        "locked_months_changed": moved[:LISTED_ACCOUNTS_MAX],
        "receipt": imported.receipt,
    }


def _is_own_journal(file: File) -> bool:
    lines = filter(bytes.strip, islice(io.BytesIO(file.content), 1, None))
    return b"[remit:" in next(lines, b"") and all(b"[remit:" in line for line in lines)


def upload(close: Close, request: Request, caller: Caller) -> Response:
    """The body is one file, named by `?name=`, or several as `multipart/form-data`."""
    try:
        return json_response(take_in(close, caller, _files(request)))
    except Unreadable as error:
        raise ToolError(f"{error} Nothing was imported.") from None


def _files(request: Request) -> list[File]:
    described = email.message_from_string(f"Content-Type: {request.headers.get('content-type')}")
    if described.get_content_maintype() != "multipart":
        return [File(_plain_name(request.parameters().get("name")), request.body)]
    # The email package would take a large ledger apart line by line, so it reads only headers.
    delimiter = f"--{described.get_boundary()}".encode()
    *parts, end = request.body.split(b"\r\n" + delimiter, UPLOAD_FILES_MAX)
    if not (parts and end.startswith(b"--")):
        raise ToolError(f"That is not a whole form of at most {UPLOAD_FILES_MAX} files.")
    files = []
    for part in parts:
        head, _, content = part.partition(b"\r\n\r\n")
        headers = head[:PART_HEADER_BYTES_MAX].partition(b"\r\n")[2].decode(errors="replace")
        if name := email.message_from_string(headers).get_filename():
            files.append(File(_plain_name(name), content))
    if not files:
        raise ToolError("The form holds no file.")
    return files


def _plain_name(name: str | None) -> str:
    last = (name or "").replace("\\", "/").rpartition("/")[2]
    return "".join(filter(str.isprintable, last))[-NAME_CHARACTERS_MAX:] or "upload"


class IntakeTools:
    def __init__(self, close: Close) -> None:
        self._close = close

    @tool("read", card="books")
    def describe_books(
        self, query: Annotated[str, {"maxLength": 200}, "Only accounts with these words"] = ""
    ) -> Described:
        """Which files are loaded and what was proved of each, the months covered, and the
        accounts with their types."""
        close, ledger = self._close, self._close.library.ledger()
        wanted = names.words(query)
        accounts = [
            {"account": path, "type": account.type.value, "code": account.code}
            for path, account in ledger.accounts.items()
            if all(word in " ".join(names.words(f"{path} {account.code}")) for word in wanted)
        ]
        result: Described = {
            "summary": "No ledger is loaded yet.",
            "demo": close.demo,
            "company": ledger.company,
            "currency": ledger.currency,
            "files": [
                Loaded(
                    name=source.name,
                    layout=source.layout,
                    holds=source.holds,
                    rows=source.rows,
                    proved=list(source.proved),
                    warnings=list(source.warnings),
                )
                for source in ledger.sources
            ],
            "warnings": list(ledger.warnings),
            "accounts": accounts[:LISTED_ACCOUNTS_MAX],
            "account_count": len(accounts),
        }
        if ledger.months:
            first, last, closing = ledger.months[0], ledger.months[-1], close.closing(close.index())
            whose = "The demo's made-up books" if close.demo else "The books"
            result["summary"] = (
                f"{whose} hold {counted(len(ledger.postings), 'posting')} from {month_words(first)}"
                f" to {month_words(last)}. The month being closed is {month_words(closing)}."
            )
            result["period"], result["first"], result["last"] = closing, first, last
        if through := close.locked_through():
            result["locked_through"] = through
        return result
