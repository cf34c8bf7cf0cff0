"""What a request in a person's words says about an errand, and nothing that it does not.

The wording is in `requests.toml`. Where a request can be read two ways, the reading that allows
less is taken: the person sees the result, and can widen it before they confirm.
"""

import re
from datetime import datetime
from decimal import Decimal

from calls.errand import Changes
from calls.mandate import Goal
from calls.request_words import compiled, is_negated, pattern, tables
from calls.windows import read_windows
from language import grammar
from language.spoken import Amount, find_amounts
from language.when import find_when

AGAINST = ("negation", "negation_before", "negation_after", "aversion")
AMOUNTS_MAX = 5  # read in one clause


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
        for fact, words in tables()["facts"].items():
            named = f"(?<![a-z])(?:{words['name']}){tables()['words']['link']}"
            either = f"(?:{named})?" if words.get("alone") else named
            if found := compiled(f"{either}(?P<value>{words['value']})").search(text):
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
        for code, names in tables()["languages"].items():
            if not any(name in text.lower() for name in names.split("|")):
                continue
            said = compiled(tables()["words"]["in_language"].replace("{}", names))
            if said.search(text):
                self.changes["language"] = code
                return " ".join(said.sub("", text).split())
        if (written_in := grammar.detect(text, "en")) != "en":
            self.changes["language"] = written_in
        return text

    def _company(self, text: str) -> str:
        for source in tables()["words"]["company"]:
            for found in compiled(source).finditer(text):
                group = found.lastgroup or "company"
                name = re.sub(r"^(?:my|our) ", "the ", found[group].strip(' "“”'), flags=re.I)
                if group == "plain" and pattern("ordinary").fullmatch(name):
                    continue
                starts_clause = re.match(r"(?:to|and|about|for|I)\b", name)
                is_no_name = starts_clause or pattern("not_a_company").fullmatch(name)
                if not (is_no_name or _is_a_time(name, text[found.end(group) :])):
                    self.changes["company"] = name
                    return text[: found.start(group)] + text[found.end(group) :].lstrip(" ")
        return text

    def _goal(self, clauses: list[str], known: Goal | None) -> None:
        """The first clause that names a goal settles it. A revision keeps the goal that it has."""
        for clause in [] if known else clauses:
            for goal, words in tables()["goals"].items():
                found = compiled(words).search(clause)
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
        facts = tables()["facts"]
        named = [f for f in facts if compiled(rf"\b(?:{facts[f]['name']})\b").search(clause)]
        if re.search(r"\b(?:anything|nothing|personal|details)\b", clause, re.I):
            named = [fact for fact in facts if (fact in named) != ("except" in clause)] or [*facts]
        self.private += named
        return bool(named)

    def _options(self, clause: str, goal: Goal | None) -> None:
        for option, words in tables()["options"].items():
            found = compiled(words).search(clause)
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
        negated = any(pattern(name).search(clause) for name in AGAINST)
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


def _is_a_time(name: str, rest: str) -> bool:
    """Whether a capitalised word is only a day or a month: "at Friday's", "from March 3"."""
    return " " not in name and find_when(name + rest[:3], datetime(2000, 1, 1)).day is not None


def _welcomes(clause: str) -> bool:
    names_errand = any(compiled(words).search(clause) for words in tables()["goals"].values())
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
