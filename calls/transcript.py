"""A line heard, as the person reads it: with a translation that says who made it, and a verdict."""

from typing import NamedTuple

from calls import wording
from calls.cues import cue_of
from calls.errand import Entry
from calls.gatekeeper import Ruling
from calls.hearing import Heard
from gate.operations import iso


class Reader(NamedTuple):
    language: str
    currency: str

    def entry(self, heard: Heard, ruling: Ruling, gloss: str, by_model: str, at: int) -> Entry:
        entry = Entry(at=iso(at), who="them", text=heard.text, language=heard.lang)
        terms = wording.terms(ruling.offers, self.currency)
        if heard.lang == self.language:
            entry["translation"], entry["translated_by"] = heard.text, "same"
        elif gloss and (self.language == "en" or not by_model):
            entry["translation"], entry["translated_by"] = gloss, "script"
        elif by_model:
            entry["translation"], entry["translated_by"] = by_model, "model"
        else:
            about = cue_of(heard, bool(terms)) if wording.speaks(heard.lang) else "unchecked"
            summary = wording.render(wording.phrase(f"about.{about}", terms=terms), self.language)
            entry["translation"], entry["translated_by"] = summary, "summary"
        if ruling.verdict != "none":
            entry["verdict"], entry["reasons"] = ruling.verdict, list(ruling.reasons)
            entry["terms"] = wording.render(terms, self.language)
        return entry
