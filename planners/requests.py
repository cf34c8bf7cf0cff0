"""Tells a request from a question or a complaint, in English.

A request is a clause that, once its courtesies are gone, starts with what is to be done:
"hi, I was wondering if you could help me | pay my bill". "When do I have to pay my bill" has no
such clause, and neither has "don't pay it" or "I tried to pay it".

An order is stricter, since it may carry the person's own authority: only `ORDERING` may come
before it and only `ENDING` after. "Can you approve it" is one, and "can I approve it" is not.
"""

import re

CONTRACTIONS = {
    "i'd": "I would", "i'm": "I am", "im": "I am", "i've": "I have", "i'll": "I will",
    "it's": "it is", "that's": "that is", "what's": "what is", "whats": "what is",
    "who's": "who is", "where's": "where is", "how's": "how is", "let's": "let us",
    "lets": "let us", "we'd": "we would", "we're": "we are", "we've": "we have",
    "wanna": "want to", "gotta": "have to", "gonna": "going to", "pls": "please", "plz": "please",
    "u": "you", "wetin": "what", "why's": "why is", "how'd": "how did", "hows": "how is",
    "wheres": "where is", "whos": "who is", "dont": "don't", "lemme": "let me",
}  # fmt: skip
WORD = re.compile(r"[\w']+")

PAUSE = r"(?:[\s,.!?:;-]+|$)"
INTERJECTION = "ok|okay|alright|yes|yeah|yep|oh|um+|uh+|actually|please|kindly|abeg|biko|oya|thanks"
NAMES = r"alexa|siri|remit(?! [$₦N]?\d)"  # "remit 5k" is the verb
GREETING = f"(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening|day)|{NAMES}"
ORDERING = (
    f"{INTERJECTION}|{GREETING}|thank you|sure|great|well|just|now|and|then|also|so|go ahead"
    "|looks (?:good|fine|right)"
    "|let (?:me|us)|(?:can|could|will) you|(?:i|we) (?:want|would like)(?: you)? to|i need you to"
)
# A "Now" with a capital ends a name, as in "Freight Now".
ENDING = r"(?:[\s,]+(?:please|thanks|thank you|(?-i:now))){0,3}[\s.!]*"

WISHING = (
    "want(?:ed|ing)?|need(?:ed|ing)?|like|love|prefer|wish(?:ing)?|hop(?:e|ing)|require|ready"
    "|intend(?:ing)?|plan(?:ning)?|decided|looking|trying|meaning|thinking|calling|interested"
)
COURTESIES = (
    ORDERING,
    "ai|next|first|today|immediately|quickly|really|go|do me a favou?r|i (?:know|think|guess)",
    "(?:i|we) wan|make (?:you|i|we)|(?:you|i) fit|someone to",  # mostly Pidgin
    # may we, is it possible to
    "(?:can|could|will|would|may) (?:i|we|you|someone)|mind|possibly|(?:are|be) (?:you )?able to",
    r"(?:is it|it is|would it be) (?:possible|ok|okay|alright|time)(?: for \w+)? (?:to|if i)",
    "time to|is there (?:a|any) way (?:to|i can)|how about(?: we| you)?|make sure(?: that| to)?",
    "(?:do you think|(?:is there )?any (?:chance|way)(?: that)?) you (?:can|could|would)",
    "be (?:so )?(?:kind|good)(?: enough| as)? to",
    "(?:what|all) (?:i|we) (?:need|want|would like)(?: you)?(?: to do)?(?: today)? is(?: to)?",
    # I was wondering if you could, it would be great if you
    "(?:i (?:was|am) (?:just )?(?:wondering|hoping|calling to see)|tell me|see)"
    "(?: if| whether| that)?(?: (?:you|i|we) (?:can|could|would|might))?",
    r"(?:i|it) would (?:\w+ ){1,2}if you(?: can| could| would)?",
    # I would like to, we still need
    "(?:(?:i|we) )?(?:(?:am|was|are|will|would|could|do|have|also|just|really|now|still) )*"
    f"(?:(?:{WISHING}|got|have|look|going|here)(?: in)?(?: for)?(?: you)? to"
    "|want|need|(?:feel )?like|require|appreciate|interested in|in need of|(?:looking|ready) for"
    "|calling (?:about|for|regarding|in regards? to)|thinking (?:of|about))",
    "(?:i|we) (?:must|should|will(?: be)?|shall)|you (?:can|could|should|must)",
    r"(?:see|ask|inquire|(?:speak|talk) (?:to|with) someone) about|(?:start|try)(?= \w+ing\b)",
    # give me some help with
    "(?:(?:give me|provide(?: me)?(?: with)?|get|have|use) )?(?:(?:some|your|a little) )?"
    "(?:help|assist(?:ance)?|guidance|a hand|walk me through|guide)"
    "(?: me| us)?(?: out)?(?: (?:to|in|on|with|by|through|for))?",
)
# Backwards, so that the longer forms are tried before the single words that begin them.
COURTESY = re.compile(f"(?:{'|'.join(reversed(COURTESIES))}){PAUSE}", re.I)
BEFORE_AN_ORDER = re.compile(f"(?:(?:{ORDERING}){PAUSE})*", re.I)

CLAUSES_MAX = 12
CLAUSE_END = re.compile(r"[.!?;,:]+(?:\s+|$)|[!?;]|[.,](?=[a-z]{2})|\s(?:and|but|so|-)\s", re.I)
# Speech comes without commas, so these start a clause too, unless a question has begun before them.
RUN_ON = re.compile(
    r"\s(?=(?:please|help|(?:can|could|will|would) you"
    r"|i (?:want|need|would l|should|must|have to|am \w+ing to)\w*)\b)"
    r"|\b(?:goal|plan|aim|reason|purpose|like to do)\b[\w ]{0,25}? is to\s",
    re.I,
)
ASKING = re.compile(r"\b(?:wh(?:at|en|ere|ich|y|o)|how|if|whether|do|does|will|would|know)\b", re.I)
ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1}
ORDINAL = re.compile(rf"\b({'|'.join(ORDINALS)})(?: one\b|\W*$)", re.IGNORECASE)


def tidy(utterance: str) -> str:
    """One spelling for apostrophes, spaces and contractions."""
    text = " ".join(utterance.replace("’", "'").split())
    return WORD.sub(lambda word: CONTRACTIONS.get(word[0].casefold(), word[0]), text)


def asked_for(text: str) -> list[str]:
    """The rest of the text from each clause on, without that clause's courtesies."""
    starts = [0, *(end.end() for end in CLAUSE_END.finditer(text))][:CLAUSES_MAX]
    for start, end in zip(starts.copy(), [*starts[1:], len(text)], strict=True):
        run_on = RUN_ON.search(text, start, end)
        if run_on and not ASKING.search(text, start, run_on.start()):
            starts.append(run_on.end())
    return list(dict.fromkeys(_bare(text, start) for start in starts if start < len(text)))


def ordered(text: str) -> str:
    """The text without what may come before an order."""
    return BEFORE_AN_ORDER.sub("", text, count=1)


def ordinal(text: str) -> int | None:
    """The index that "the second one" or "the last" points to."""
    found = ORDINAL.search(text)
    return None if not found else ORDINALS[found[1].casefold()]


def _bare(text: str, start: int) -> str:
    while courtesy := COURTESY.match(text, start):
        start = courtesy.end()
    return text[start:]
