"""Saying what the person wants: to someone in words, or to a menu in keys."""

import re

from calls import wording
from calls.deal import Deal, costs
from calls.errand import Brief
from calls.hearing import Heard, hear
from calls.interpreter import Interpreter
from calls.voice import Voice
from calls.wording import Phrase, phrase

NEAREST_TOPICS = {"cancel": ("billing",), "refund": ("return", "billing"), "return": ("refund",)}


class Purpose:
    def __init__(self, brief: Brief, deal: Deal, voice: Voice) -> None:
        self._brief, self._deal, self._voice = brief, deal, voice
        self.stated = False
        self._reworded: tuple[str, str] | None = None

    def prepare(self, interpreter: Interpreter) -> None:
        """While they say hello, let a model word the purpose, if it says that and no more."""
        voice, wish = self._voice, self._wishes("en")[0]
        if self._brief.words or not wording.speaks(voice.language):
            return
        if not (text := interpreter.reword(wording.render(wish, "en"), voice.language)):
            return
        said, reasons = hear(text, voice.language), voice.objections(text, voice.language)
        if said.options != (self._deal.mandate.goal,) or said.amounts or re.search(r"\d", text):
            reasons.append("The model's sentence says something other than the goal.")
        if not voice.blocks(text, reasons):
            self._reworded = text, wording.render(wish, voice.reader)

    def say(self) -> None:
        brief, mandate, voice = self._brief, self._deal.mandate, self._voice
        self.stated = True
        if brief.words:  # the person confirmed these very words
            said = phrase("purpose_words", words=brief.words)
            voice.add_checked(
                *(wording.render(said, each) for each in (voice.language, voice.reader))
            )
        elif self._reworded:
            voice.add_checked(*self._reworded)
            self._reworded = None
        else:
            voice.say(*self._wishes(voice.language), phrase("purpose_plain"))
        if mandate.windows and self._deal.lacks_time():
            voice.say(phrase("windows", windows=wording.windows(mandate.windows)))

    def _wishes(self, language: str) -> list[Phrase]:
        """The goal's sentence: about the person's own subject if it can be, else a stock one."""
        goal, subject = self._deal.mandate.goal, self._brief.subject
        subjects: list[Phrase | str] = [phrase(f"subject.{wording.STOCK_SUBJECTS[goal]}")]
        if wording.has(f"subject.{subject}", "en"):
            subjects.insert(0, phrase(f"subject.{subject}"))
        elif subject and language == "en":
            subjects.insert(0, subject)
        return [phrase(f"purpose.{goal}", subject=each) for each in subjects]


def menu_keys(heard: Heard, goal: str) -> list[str]:
    """The keys to try, nearest to the goal first. A key can agree too, so none is for a cost."""
    wanted = ["agent"] if costs(heard.offers) else [goal, *NEAREST_TOPICS.get(goal, ()), "agent"]
    free = [choice for choice in heard.menu if not costs(hear(choice.label).offers)]
    keys = [choice.key for topic in wanted for choice in free if choice.topic == topic]
    if all(choice.key != "0" for choice in heard.menu):
        keys.append("0")  # by custom, the operator
    return keys
