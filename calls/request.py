"""What a request in a person's words says about an errand, and nothing that it does not.

The wording is in `requests.toml`. Where a request can be read two ways, the reading that allows
less is taken: the person sees the result, and can widen it before they confirm.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from calls.mandate import Fact, Goal, Option, RedLine, Window
from language import grammar
from language.spoken import Amount, find_amounts
from language.when import find_when

Short = Annotated[str, {"maxLength": 120}]
PARTS_OF_DAY = {
    "morning": ("08:00", "12:00"),
    "afternoon": ("12:00", "18:00"),
    "evening": ("17:00", "21:00"),
}
WINDOWS_MAX = 20
AMOUNTS_MAX = 5  # read in one clause


class Changes(TypedDict, total=False):
    company: Short
    number: Annotated[Short, "Only as the person gave it, with its country code"]
    language: Annotated[Short, "A code such as ja"]
    goal: Goal
    subject: Annotated[Short, "What it is about: subscription, flight"]
    words: Annotated[str, "What to ask or say, in place of the goal's stock sentence"]
    limit: Annotated[Decimal, "The most that may be paid in the whole call"]
    currency: Short
    refund_min: Decimal
    options: Annotated[list[Option], "Acceptable besides the goal"]
    red_lines: Annotated[list[RedLine], "Declined without asking. fee is any cost past the limit"]
    windows: list[Window]
    when: Annotated[str, "Times that suit, in words, in place of windows"]
    facts: Annotated[dict[str, Short], "name, account, order, phone, email, address, date_of_birth"]
    share: Annotated[list[Fact], "Which facts may be said. By default, those just given"]
    other_side: Annotated[Literal["persona", "me"], "In the demo: who plays the company"]


class Asked:
    """A request, read. `changes` holds only what it states."""

    def __init__(self, request: str, now: datetime, goal: Goal | None = None) -> None:
        self.text = request
        self.changes: Changes = {}
        self.private: list[str] = []  # facts that are not to be shared
        self.lifted: list[str] = []  # red lines that it rules out
        self.doubts: list[str] = []
        text = self._facts(" ".join(request.split()))
        text = self._language(self._number(text))
        text = text if goal else self._company(text)  # another company is another errand
        clauses = [clause.strip() for clause in pattern("clause").split(text) if clause.strip()]
        self._goal(clauses, goal)
        goal = self.changes.get("goal", goal)
        for clause in clauses:
            if pattern("sharing").search(clause) and self._privacy(clause):
                continue
            if goal != "question":
                self._options(clause, goal)
                self._money(clause)
        if goal in ("rebook", "delivery") and (windows := read_windows(text, now)):
            self.changes["windows"] = windows
        if pattern("play_myself").search(text):
            self.changes["other_side"] = "me"

    def _facts(self, text: str) -> str:
        """Take the facts out, so that no account number is read as an amount or a phone."""
        for fact, words in _file()["facts"].items():
            named = f"(?<![a-z])(?:{words['name']}){_file()['words']['link']}"
            either = f"(?:{named})?" if words.get("alone") else named
            if found := _compiled(f"{either}(?P<value>{words['value']})").search(text):
                self.changes.setdefault("facts", {})[fact] = found["value"].strip()
                text = text[: found.start("value")].rstrip("# ") + text[found.end() :]
        return text

    def _number(self, text: str) -> str:
        if found := pattern("number").search(text):
            self.changes["number"] = found[0]
            before = re.sub(r"(?: (?:at|on)| ?\()$", "", text[: found.start()].rstrip())
            return before + text[found.end() :].removeprefix(")")
        if found := pattern("short_number").search(text):
            self.changes["number"] = found[1]
        return text

    def _language(self, text: str) -> str:
        for code, names in _file()["languages"].items():
            said = _compiled(_file()["words"]["in_language"].replace("{}", names))
            if said.search(text):
                self.changes["language"] = code
                return " ".join(said.sub("", text).split())
        if (written_in := grammar.detect(text, "en")) != "en":
            self.changes["language"] = written_in
        return text

    def _company(self, text: str) -> str:
        for source in _file()["words"]["company"]:
            for found in _compiled(source).finditer(text):
                group = found.lastgroup or "company"
                name = re.sub(r"^(?:my|our) ", "the ", found[group].strip(' "“”'), flags=re.I)
                starts_clause = re.match(r"(?:to|and|about|for|I)\b", name)
                is_no_name = starts_clause or pattern("not_a_company").fullmatch(name)
                if not (is_no_name or _is_a_time(name, text[found.end(group) :])):
                    self.changes["company"] = name
                    return text[: found.start(group)] + text[found.end(group) :].lstrip(" ")
        return text

    def _goal(self, clauses: list[str], known: Goal | None) -> None:
        """The first clause that names a goal settles it. A revision keeps the goal that it has."""
        for clause in [] if known else clauses:
            for goal, words in _file()["goals"].items():
                found = _compiled(words).search(clause)
                if found and not is_negated(clause, found) and not pattern("ask_me").search(clause):
                    self.changes["goal"] = goal
                    if goal == "question":
                        self._in_their_words(
                            clause[found.start() :] if clause.isascii() else clause
                        )
                    elif subject := _subject(clause, found.start()):
                        self.changes["subject"] = subject
                    return
            if found := pattern("booking").search(clause):
                self.changes["goal"] = "rebook"
                self._in_their_words(clause[found.start() :])
                return
        for clause in [] if known else clauses:
            found = pattern("other_errand").search(clause)
            if found and len(clause[found.end() :].split()) > 1:
                self.changes["goal"] = "question"  # the agent says it, and agrees to nothing
                self._in_their_words(clause[found.start() :])
                return

    def _in_their_words(self, words: str) -> None:
        words = re.sub(r"^(?:tell them|let them know)(?: that)? ", "", words, flags=re.I)
        words = re.sub(r"^(?:ask|tell) (?:\w+ )?to ", "please ", words, flags=re.I)
        for theirs, ours in (("they", "you"), ("their", "your"), ("them", "you")):
            words = re.sub(rf"\b{theirs}\b", ours, words, flags=re.I)
        words = re.sub(
            r"^(?:ask|find out|check|see|[ei]nquire)(?: you| him| her)? ?", "tell me ", words
        )
        self.changes["words"] = words.strip() + "."

    def _privacy(self, clause: str) -> bool:
        if not (pattern("negation").search(clause) or pattern("keep_private").search(clause)):
            return False
        facts = _file()["facts"]
        named = [f for f in facts if _compiled(rf"\b(?:{facts[f]['name']})\b").search(clause)]
        if re.search(r"\b(?:anything|nothing|personal|details)\b", clause, re.I):
            named = [fact for fact in facts if (fact in named) != ("except" in clause)] or [*facts]
        self.private += named
        return bool(named)

    def _options(self, clause: str, goal: Goal | None) -> None:
        for option, words in _file()["options"].items():
            found = _compiled(words).search(clause)
            if not found or option == goal:
                continue
            if pattern("ask_me").search(clause):
                self.lifted.append(option)
            elif is_negated(clause, found) or pattern("aversion").search(clause):
                self.changes.setdefault("red_lines", []).append(option)
            elif pattern("condition").search(clause) and option != "refund":
                self.lifted.append(option)  # a mandate cannot hold the condition, so it asks
            elif _welcomes(clause):
                self.changes.setdefault("options", []).append(option)
        for red_line in ("recurring", "forfeit"):
            found = pattern(red_line).search(clause)
            if found and is_negated(clause, found):
                self.changes.setdefault("red_lines", []).append(red_line)

    def _money(self, clause: str) -> None:
        changes, asks = self.changes, pattern("ask_me").search(clause)
        paying, fee = pattern("paying").search(clause), pattern("fee").search(clause)
        amounts = find_amounts(pattern("firm").sub(lambda firm: " " * len(firm[0]), clause))
        if not amounts and (paying or re.search(r"\b(?:limit|budget)\b", clause, re.I)) and fee:
            amounts = [a for a in find_amounts(clause, bare=True) if _is_capped(clause, a.start)]
        negated = pattern("negation").search(clause) or pattern("negation_before").search(clause)
        negated = negated or pattern("negation_after").search(clause)
        negated = negated or pattern("aversion").search(clause)
        is_owed, is_firm = pattern("owed").search(clause) or pattern("least").search(clause), False
        for amount in amounts[:AMOUNTS_MAX]:
            past = pattern("hard_cap").search(clause, 0, amount.start)
            if amount.doubt:
                self.doubts.append(clause[amount.start : amount.end])
            elif is_owed and not _is_capped(clause, amount.start):
                changes["refund_min"] = amount.value
            elif pattern("recurring").search(clause) or pattern("story").search(clause):
                continue  # a price by the month, or one from the past, is no limit for this call
            elif (past and (negated or asks)) or _permits(clause, amount):
                changes["limit"] = min(amount.value, changes.get("limit", amount.value))
                is_firm = bool(past or pattern("firm").search(clause))
            else:
                continue
            if amount.currency and not amount.doubt:
                changes["currency"] = amount.currency
        only_recurring = pattern("recurring").search(clause) and not amounts
        refuses = fee and (negated or pattern("free").search(clause)) and not only_recurring
        if asks and (fee or amounts):
            self.lifted.append("fee")
        elif is_firm or refuses:
            changes.setdefault("red_lines", []).append("fee")
            changes.setdefault("limit", Decimal(0))


def read_windows(text: str, now: datetime) -> list[Window]:
    """The times that suit: "tomorrow between 2 and 4", "Friday or Monday after 3"."""
    if moved := pattern("from_to").search(text):
        text = text[moved.end() :]
    windows: list[Window] = []
    barred: set[int] = set()
    for clause in pattern("clause").split(text):
        negation = pattern("negation").search(clause)
        if negation and not re.match(r" (?:before|after|earlier|later)", clause[negation.end() :]):
            unwanted = _alternatives(clause[negation.end() :], now)
            barred |= {each.first_day.weekday() for each in unwanted if each.first_day}
            barred |= {5, 6} if pattern("weekend").search(clause, negation.end()) else set()
            clause = clause[: negation.start()]
        found = list(_alternatives(clause, now))
        if len(found) == 1 and windows and (joined := [_join(w, found[0]) for w in windows])[-1]:
            windows = [new or old for new, old in zip(joined, windows, strict=True)]
        else:
            windows = (windows + found)[:WINDOWS_MAX]
    if barred:
        allowed = [day for day in range(7) if day not in barred]
        windows = [
            replace(window, weekdays=days)
            for window in windows or [Window()]
            if (days := tuple(d for d in allowed if d in (window.weekdays or allowed)))
        ]
    if not windows and pattern("any_time").search(text):
        return [Window()]
    return windows


def is_negated(clause: str, found: re.Match[str]) -> bool:
    before = clause[: found.start()]
    if pattern("negation").search(before) or pattern("negation_before").search(before):
        return True
    return pattern("negation_after").search(clause[found.end() :]) is not None


def pattern(name: str) -> re.Pattern[str]:
    return _compiled(_file()["words"][name])


def language_name(code: str) -> str:
    return str(_file()["languages"].get(code, code).split("|")[0].title())


def _alternatives(clause: str, now: datetime) -> Iterator[Window]:
    """In "Monday or Tuesday after 3", each alternative borrows what it lacks from the others."""
    parts = pattern("alternative").split(clause)[:WINDOWS_MAX]
    found = [window for part in parts if (window := _window(part, now))]
    for window in found:
        yield _join(window, found[-1]) or _join(window, found[0]) or window


def _window(text: str, now: datetime) -> Window | None:
    # The parser takes "after 3" for no time at all, and "at 3" for one.
    when = find_when(re.sub(r"\b(after|before|by|until) (?=\d)", r"\1 at ", text), now)
    first = last = when.day
    start, end = when.start or "00:00", when.end or when.start or "24:00"
    after, before = pattern("after").search(text), pattern("before").search(text)
    if when.start and not when.end and (after or before):
        start, end = (start, "24:00") if after else ("00:00", start)
    elif when.day and not when.start and (after or before):
        gap = timedelta((after or before)[0].lower() in ("after", "before"))  # type: ignore[index]
        first, last = (when.day + gap, None) if after else (None, when.day - gap)
    elif not when.start and (part := pattern("part_of_day").search(text)):
        start, end = PARTS_OF_DAY[part["part"].lower()]
    if week := pattern("week").search(text):
        first, last = _week(week["which"].lower(), now.date(), text, when.day)
    weekdays: tuple[int, ...] = (5, 6) if pattern("weekend").search(text) and not when.day else ()
    weekdays = tuple(range(5)) if pattern("weekdays").search(text) else weekdays
    window = Window(first, last, start, end if end >= start else "24:00", weekdays)
    return None if window == Window() else window


def _week(which: str, today: date, text: str, day: date | None) -> tuple[date, date]:
    if day and re.search(r"[a-z]{3}day\b", re.sub("weekday", "", text, flags=re.I), re.I):
        return day, day
    monday = today + timedelta((7 if which == "next" else 0) - today.weekday())
    return max(monday, today), monday + timedelta(6)


def _join(first: Window, second: Window) -> Window | None:
    """The days of one with the hours of the other, if each lacks what the other has."""
    for days, hours in ((first, second), (second, first)):
        if days.hours == Window().hours and hours.hours != Window().hours:
            names_days = hours.first_day or hours.last_day or hours.weekdays
            if days is first or not names_days:
                return replace(days, start=hours.start, end=hours.end)
    return None


def _is_a_time(name: str, rest: str) -> bool:
    """Whether a capitalised word is only a day or a month: "at Friday's", "from March 3"."""
    return " " not in name and find_when(name + rest[:3], datetime(2000, 1, 1)).day is not None


def _welcomes(clause: str) -> bool:
    names_errand = any(_compiled(words).search(clause) for words in _file()["goals"].values())
    is_alternative = names_errand and pattern("or_else").search(clause)
    return bool(is_alternative or pattern("welcome").search(clause))


def _permits(clause: str, amount: Amount) -> bool:
    """Whether a clause allows paying the amount, with no word against it on either side."""
    caps = list(pattern("cap").finditer(clause))
    caps = [cap for cap in caps if cap.start() < amount.start] or caps[:1]
    after = pattern("negation_after").search(clause[amount.end :])
    is_against = after or pattern("aversion").search(clause)
    return bool(caps) and not is_against and not is_negated(clause, caps[-1])


def _is_capped(clause: str, at: int) -> bool:
    """Whether the words just before an amount make it something to pay."""
    near = clause[max(0, at - 24) : at]
    return bool(pattern("paying").search(near) or pattern("hard_cap").search(near))


def _subject(clause: str, start: int) -> str:
    found = pattern("subject").search(clause, start) or pattern("subject").search(clause)
    subject = found["subject"].strip().lower() if found else ""
    return "" if re.search(r"refund|deliver|money|\d", subject) else subject


@cache
def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(source, re.I)


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("requests.toml").read_text("utf-8"))
