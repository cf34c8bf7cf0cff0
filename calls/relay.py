"""Other people's words in the agent's mouth: checked, translated if need be, and never added to.

A person may say what they like, except a code or a card number. Their agent's words pass the same
check as Remit's own, so relaying is no way round the mandate.
"""

import re
from datetime import datetime

from calls import wording
from calls.errand import holds_secret
from calls.events import Words
from calls.hearing import hear
from calls.interpreter import Interpreter
from calls.mandate import Mandate, Offer
from calls.speaking import says_yes
from calls.voice import Voice
from calls.wording import phrase, render
from language import grammar
from language.spoken import find_amounts
from language.when import find_when

SECRET = "Codes and card numbers are never spoken. Take the call on your phone instead."
CODE_DIGITS_MIN = 3
ONLY_QUESTIONS = re.compile(r"[^.!。！]*[?？]")


class Unsayable(Exception):
    """Nothing was relayed, for the reasons given."""


def prepare(
    message: str,
    voice: Voice,
    interpreter: Interpreter,
    *,
    by_agent: bool,
    secret_wanted: bool,
    offer_open: bool,
) -> Words:
    has_code = secret_wanted and sum(map(str.isdigit, message)) >= CODE_DIGITS_MIN
    if has_code or holds_secret(message):
        raise Unsayable(SECRET)
    if not wording.speaks(voice.language):
        if by_agent:
            raise Unsayable("Remit cannot check this language, so only you can speak in it.")
        return Words(interpreter.translate(message, voice.language) or message, message, False)
    source = grammar.detect(message, voice.language)
    objections = voice.objections(message, source)
    if by_agent and objections:
        raise Unsayable(*objections)
    text = translated(message, voice.language, interpreter)
    if text != message and not objections and voice.objections(text, voice.language):
        raise Unsayable("The model's translation says more than you did, so I did not use it.")
    acts = hear(message, source).acts
    said = [phrase("relay", words=text)]
    if by_agent and offer_open:
        # No grammar knows every way to say yes, so here only a question or a no may pass, and
        # the other side is told that it is no agreement.
        if not (acts & {"no", "refuses"} or ONLY_QUESTIONS.fullmatch(message)):
            raise Unsayable("An offer is open, so only you can answer it. I can relay a question.")
        said.append(phrase("not_agreeing"))
    spoken = render(phrase("gap"), voice.language).join(render(s, voice.language) for s in said)
    return Words(spoken, message, not by_agent and "no" not in acts and says_yes(message, source))


def translated(text: str, into: str, interpreter: Interpreter) -> str:
    """The text in a language that Remit can check, with the same amounts, options and answer."""
    source = grammar.detect(text, into)
    if source == into:
        return text
    name = grammar.load(into).name
    result = interpreter.translate(text, into)
    if not result:
        raise Unsayable(f"I cannot put that into {name} without a model. Write it in {name}.")
    if holds_secret(result) or _gist(result, into) != _gist(text, source):
        raise Unsayable("The model's translation changed the meaning, so I did not use it.")
    return result


def counter_offers(words: str, mandate: Mandate, now: datetime) -> tuple[Offer, ...]:
    """The terms in a person's counter-offer, such as "10 dollars" or "Friday at 3"."""
    heard = hear(words, None, now)
    if "no" in heard.acts or "waives" in heard.acts:
        return ()
    offers = [offer for offer in heard.offers if offer.type == "credit" and offer.amount]
    when = find_when(words, now)
    if when.day or when.start:
        offers.append(Offer("time", day=when.day, start=when.start, end=when.end))
    if not any(offer.type == "credit" for offer in offers):
        amounts = [a for a in find_amounts(words, bare=not offers) if a.value > 0 and not a.doubt]
        if amounts:  # of several, the least is the one that cannot overstate what they meant
            least = min(amounts, key=lambda amount: amount.value)
            offers.append(Offer("charge", least.value, least.currency or mandate.currency))
        offers += [Offer("option", option=option) for option in heard.options]
    return tuple(offers)


def _gist(text: str, language: str) -> tuple[object, ...]:
    heard = hear(text, language)
    amounts = sorted((amount.value, amount.currency) for amount in heard.amounts)
    return amounts, set(heard.options), heard.acts & {"yes"}
