"""A report's tree of accounts, rebuilt from its closing rows.

Headings show only a leaf name, and leaf names repeat. But every section between a heading and
that heading's total lies under it, and where two headings could be meant the figure mostly says
which. Where both add up, the shape of a report does: every heading has a total, and two children
of one parent never share a name. A report that two trees fit equally well is refused.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from books.ledger import Account, leaf
from books.reading.layouts import DOTTED, Table
from books.reading.names import (
    ACCOUNT_LEVELS_MAX,
    NAMESAKES_MAX,
    account_named,
    number_of,
    spelling,
    unnumbered,
)
from books.reading.table import Unreadable

TOTAL = re.compile(r"(?:grand |report |sub-?)?totals?(?: for | [-–] |: ?| |$)(.*)", re.I | re.S)
TOTAL_AFTER = re.compile(r"(.*) total", re.I)  # as a spreadsheet's own subtotals are labelled
BRANCH = re.compile(r" with sub(?:-? ?accounts|s)$", re.I)
DOUBTFUL_NAMES_MAX = 1_000  # names whose total fits several headings
TREES_MAX = 20  # only the likeliest so many are followed at once


@dataclass(eq=False)
class Section:
    account: Account  # its own name at first, and its whole path once the outline is walked
    line: int
    start: int  # how many rows of figures come before it
    end: int | None = None  # and before whatever follows its own rows
    totalled: bool = False
    is_parent: bool = False


Place = tuple[Section, int, bool]  # a heading, its depth, and whether a branch's total is its own


class Outline:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._rows: list[Section | list[Section]] = []  # a heading, or those that a total fits
        self._open: list[Section] = []  # neither a parent nor a child so far
        self._named: dict[str, list[Section]] = defaultdict(list)  # the same, by name
        self._in_doubt: set[Account] = set()

    def open(self, account: Account, line: int, start: int) -> Section:
        section = Section(account, line, start)
        self._rows.append(section)
        self._open.append(section)
        self._named[_name_key(account.path)].append(section)
        return section

    def candidates(self, name: str) -> list[Section]:
        """The sections that a total of this name may close, the nearest first."""
        found = self._named[_name_key(name)][: -NAMESAKES_MAX - 1 : -1]
        if code := account_named(name, (DOTTED,)).code:
            return [section for section in found if section.account.code in ("", code)]
        return found

    def close(self, name: str, fits: Callable[[Section], bool]) -> bool:
        """Take a total, if some heading's rows add up to it."""
        fitting = list(filter(fits, self.candidates(name)))
        if len(fitting) > 1:
            number = number_of(Account(BRANCH.sub("", name)))
            fitting = [one for one in fitting if number_of(one.account) == number] or fitting
        if not fitting:
            return False
        if (last := fitting[0]) is self._rows[-1]:  # with nothing under it, it is no parent
            if len(fitting) == 1 or not (last.totalled or BRANCH.search(name)):
                last.totalled = True
                return True
            del fitting[0]
        self._rows.append(fitting)
        self._in_doubt.update(one.account for one in fitting if fitting[1:])
        if len(self._in_doubt) > DOUBTFUL_NAMES_MAX:
            raise ValueError(f"the totals of over {DOUBTFUL_NAMES_MAX:,} names fit two headings")
        while self._open and self._open[-1].line >= fitting[0].line:  # whichever one is meant
            self._named[_name_key(self._open.pop().account.path)].pop()
        return True

    def sections(self) -> list[Section]:
        """Every section from the top of the report, each with its whole path."""
        above: list[Section] = []
        places = list(self._best_tree().places())
        for section, depth, closes in places:
            if depth >= ACCOUNT_LEVELS_MAX:
                cause = f"an account has at most {ACCOUNT_LEVELS_MAX} levels"
                raise self._table.fault(section.line, cause)
            section.totalled |= closes
            above[depth:] = [section]
            if depth:
                parent = above[-2]
                parent.is_parent = True
                path = _path_under(parent.account.path, section.account.path)
                section.account = section.account._replace(path=path)
        return [section for section, _, _ in places]

    def _best_tree(self) -> "_Tree":
        """From the foot up a total comes before its heading, so a wrong choice soon shows."""
        trees = [_Tree(_Branch())]
        for row in reversed(self._rows):
            if isinstance(row, Section):
                doubtful = row.account in self._in_doubt
                grown = (new for tree in trees for new in tree.up_to(row, doubtful))
                trees = sorted(grown, key=lambda tree: tree.flaws)[:TREES_MAX]
                if not trees:
                    raise self._undecided(row)
            else:
                for tree in trees:
                    tree.branch = _Branch(row, tree.branch, tree.branch.depth + 1)
        best, *others = trees
        for rival in (tree for tree in others if tree.flaws == best.flaws):
            for (section, *place), (_, *other) in zip(best.places(), rival.places(), strict=True):
                if place != other:
                    raise self._undecided(section)
        return best

    def _undecided(self, section: Section) -> Unreadable:
        return self._table.fault(
            section.line,
            f"several accounts are named {section.account.path!r}, and the totals do not show which"
            " lies under which. Export it with account numbers shown, or rename one of them",
        )


class _Branch(NamedTuple):
    """Read from the foot of a report, a total whose heading is still to come."""

    headings: Sequence[Section] = ()  # those that it fits, the nearest first
    outer: "_Branch | None" = None
    depth: int = 0
    children: frozenset[Account] = frozenset()  # only those whose names are in doubt


@dataclass(slots=True)
class _Tree:
    """One way to read a report, from its foot up to some heading."""

    branch: _Branch
    flaws: int = 0  # how often it goes against the shape of a report
    place: Place | None = None  # that heading's
    below: "_Tree | None" = None

    def up_to(self, section: Section, doubtful: bool) -> Iterator["_Tree"]:
        """The next heading is the one that the branch awaits, or else a child in the branch."""
        branch = self.branch
        ways = [(branch.outer, True)] if branch.outer and section in branch.headings else []
        for parent, closes in (*ways, (branch, False)):
            if parent.outer and parent.headings[-1].line >= section.line:
                continue  # no heading would be left for the parent's total
            flaws = (not closes and not section.totalled) + (section.account in parent.children)
            if doubtful:
                parent = parent._replace(children=parent.children | {section.account})
            yield _Tree(parent, self.flaws + flaws, (section, parent.depth, closes), self)

    def places(self) -> Iterator[Place]:
        tree = self
        while tree.place and tree.below:
            yield tree.place
            tree = tree.below


def total_in(label: str) -> re.Match[str] | None:
    """If the label is a total's, a match whose first group is what it is the total of."""
    return TOTAL.match(label) or TOTAL_AFTER.fullmatch(label)


def _name_key(name: str) -> str:
    return spelling(unnumbered(leaf(BRANCH.sub("", name))))


def _path_under(parent: str, name: str) -> str:
    if spelling(name) == spelling(f"{leaf(parent)} - other"):  # Desktop: the parent's own rows
        return parent
    return name if not parent or name.startswith(parent + ":") else f"{parent}:{name}"
