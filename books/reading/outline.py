"""A report's tree of accounts, rebuilt from its closing rows.

Headings show only a leaf name, and leaf names repeat. But every section between a heading and
that heading's total lies under it, and where two headings could be meant the figure says which.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from books.ledger import Account, leaf
from books.reading.layouts import DOTTED
from books.reading.names import (
    ACCOUNT_LEVELS_MAX,
    NAMESAKES_MAX,
    account_named,
    spelling,
    unnumbered,
)

TOTAL = re.compile(r"(?:grand |report |sub-?)?totals?(?: for | [-–] |: ?| |$)(.*)", re.I | re.S)
TOTAL_AFTER = re.compile(r"(.*) total", re.I)  # as a spreadsheet's own subtotals are labelled
BRANCH = re.compile(r" with sub(?:-? ?accounts|s)$", re.I)


@dataclass(eq=False)
class Section:
    account: Account  # its own name at first, and its whole path once the outline is walked
    line: int
    start: int  # how many rows of figures come before it
    end: int | None = None  # and before whatever follows its own rows
    totalled: bool = False
    closed: bool = False
    levels: int = 1
    children: list["Section"] = field(default_factory=list)


class Outline:
    def __init__(self) -> None:
        self.top: list[Section] = []
        self._named: dict[str, list[Section]] = defaultdict(list)

    def open(self, account: Account, line: int, start: int) -> Section:
        section = Section(account, line, start)
        self.top.append(section)
        self._named[name_key(account.path)].append(section)
        return section

    def candidates(self, name: str) -> list[Section]:
        """The sections that a total of this name may close, the likeliest first."""
        named = self._named[name_key(name)]
        found = [section for section in named[: -NAMESAKES_MAX - 1 : -1] if not section.closed]
        if code := account_named(name, (DOTTED,)).code:
            found = [section for section in found if section.account.code in ("", code)]
        if found and found[0] is self.top[-1] and (found[0].totalled or BRANCH.search(name)):
            found.append(found.pop(0))
        return found

    def close(
        self,
        name: str,
        fits: Callable[[Section], bool],
        awaited: Callable[[Section], int] = lambda section: 1,
    ) -> Section | None:
        """Close the section whose rows add up to the total, with all since as its children.

        A parent and a child of the same name may both add up. Then it matters how many totals
        that could close each are `awaited`, this one included: every heading needs a total, and
        the last of them is the parent's, since two children of one parent never share a name.
        """
        fitting = list(filter(fits, self.candidates(name)))
        if not fitting:
            return None
        bare, alike = [one for one in fitting if not one.totalled], awaited(fitting[0])
        section = bare[0] if len(bare) >= max(alike, 1) else fitting[0]
        if fitting[1:] and not bare and alike == 1:
            reach = takewhile(lambda one: one in fitting or not awaited(one), reversed(self.top))
            section = [section, *(one for one in reach if one in fitting)][-1]
        while self.top[-1] is not section:
            section.children.append(child := self.top.pop())
            child.closed, section.closed = True, True
            section.levels = max(section.levels, child.levels + 1)
        if section.levels > ACCOUNT_LEVELS_MAX:
            raise ValueError(f"an account has at most {ACCOUNT_LEVELS_MAX} levels")
        section.children.reverse()
        section.totalled = True
        return section

    def walk(self) -> Iterator[Section]:
        """Every section from the top of the report, each with its whole path."""
        waiting = [("", section) for section in reversed(self.top)]
        while waiting:
            parent, section = waiting.pop()
            path = section.account.path
            if spelling(path) == spelling(f"{leaf(parent)} - other"):  # Desktop: the parent's own
                path = parent
            elif parent and not path.startswith(parent + ":"):
                path = f"{parent}:{path}"
            section.account = section.account._replace(path=path)
            waiting += [(path, child) for child in reversed(section.children)]
            yield section


def total_in(label: str) -> re.Match[str] | None:
    """If the label is a total's, a match whose first group is what it is the total of."""
    return TOTAL.match(label) or TOTAL_AFTER.fullmatch(label)


def name_key(name: str) -> str:
    return spelling(unnumbered(leaf(BRANCH.sub("", name))))
