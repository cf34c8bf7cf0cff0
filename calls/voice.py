"""The only way from the agent to the line. Every sentence is checked before it is spoken."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from calls import wording
from calls.deal import Deal
from calls.errand import Brief, Entry, Story, local
from calls.interpreter import Interpreter
from calls.line import Line
from calls.mandate import Offer
from calls.speaking import vet
from calls.wording import Phrase, phrase
from gate.operations import iso


class Voice:
    """Gathers one turn's sentences, and hands them to the line together."""

    def __init__(
        self, brief: Brief, story: Story, deal: Deal, interpreter: Interpreter, reader: str
    ) -> None:
        self._brief, self._story, self._deal = brief, story, deal
        self._interpreter, self.reader = interpreter, reader  # the person's language
        self.language = brief.mandate.language
        self.now = 0
        self.incoming = self.recorded = self.introduced = False
        self.trusted = True  # that this is the company: caller ID alone does not show it
        self.released: set[str] = set()  # facts that the person let go in this call
        self.public = {"reference": brief.reference}  # numbers that are no secret from them
        self.last: list[tuple[str, str]] = []
        self._turn: list[tuple[str, str]] = []  # each sentence, and the same for the reader
        self._relayed = False
        self._translator: Literal["wording", "model"] = "wording"

    def may_share(self, fact: str) -> bool:
        allowed = fact in self.released or (self.trusted and fact in self._deal.mandate.share)
        return allowed and fact in self._brief.facts

    def objections(self, text: str, language: str, agreed: Sequence[Offer] = ()) -> list[str]:
        mandate = self._deal.mandate
        if not self.trusted:
            mandate = replace(mandate, share=())
        public = {name: value for name, value in self.public.items() if value}
        facts, shared = {**self._brief.facts, **public}, {*self.released, *public}
        now = local(self.now, mandate.zone)
        return list(vet(text, mandate, facts, agreed, shared, language, now, self._story.spent))

    def say(self, *choices: Phrase, agreed: Sequence[Offer] = ()) -> bool:
        """Say the first of these that passes the check, after the greeting if that is owed."""
        self.introduce()
        return any(self.add(choice, agreed) for choice in choices)

    def introduce(self) -> None:
        if self.introduced:
            return
        self.introduced = True
        if self.incoming:
            self.add(phrase("greet_caller"))
        elif not (
            self.may_share("name")
            and self.add(phrase("greet_named", name=self._brief.facts["name"]))
        ):
            self.add(phrase("greet"))
        if self.recorded:
            self.add(phrase("recorded"))

    def add(self, words: Phrase, agreed: Sequence[Offer] = ()) -> bool:
        language = self.language if wording.speaks(self.language) else "en"
        text = wording.render(words, language)
        if self.blocks(text, self.objections(text, language, agreed)):
            return False
        if language != self.language:  # only stock sentences come here: such a call only relays
            text = self._interpreter.translate(text, self.language) or text
        self._turn.append((text, wording.render(words, self.reader)))
        return True

    def add_checked(self, text: str, meaning: str, *, relayed: bool = False) -> None:
        """Words that are not Remit's own, which the caller has checked."""
        self.introduce()
        if relayed and meaning in text:  # there was nothing to translate
            meaning = text
        elif relayed:
            self._translator = "model"
        self._turn.append((text, meaning))
        self._relayed |= relayed

    def blocks(self, text: str, reasons: list[str]) -> bool:
        if reasons:
            at = iso(self.now)
            entry = Entry(at=at, who="agent", text=text, delivery="blocked", reasons=reasons)
            self._story.transcript.append(entry)
        return bool(reasons)

    def flush(self, line: Line) -> int | None:
        """Speak the turn, if there is one, and return its place in the transcript."""
        if not self._turn:
            return None
        text, meaning = (
            wording.render(phrase("gap"), language).join(said[side] for said in self._turn)
            for side, language in enumerate((self.language, self.reader))
        )
        entry: Entry = {
            "at": iso(self.now),
            "who": "you" if self._relayed else "agent",
            "text": text,
            "language": self.language,
            "translation": meaning,
            "translated_by": "same" if meaning == text else self._translator,
            "delivery": "queued",
        }
        self.last, self._turn = self._turn, []
        self._relayed, self._translator = False, "wording"
        self._story.transcript.append(entry)
        line.say(len(self._story.transcript) - 1, text, self.language)
        return len(self._story.transcript) - 1
