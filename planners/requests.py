"""Tells a request from a question or a complaint, in English.

A request is a clause that, once its courtesies are gone, starts with what is to be done:
"hi, I was wondering if you could help me | pay my bill". "When do I have to pay my bill" has no
such clause, and neither has "don't pay it" or "I tried to pay it".
"""

import re

CONTRACTIONS = {
    "i'd": "I would", "i'm": "I am", "im": "I am", "i've": "I have", "i'll": "I will",
    "it's": "it is", "that's": "that is", "what's": "what is", "whats": "what is",
    "who's": "who is", "where's": "where is", "how's": "how is", "let's": "let us",
    "lets": "let us", "we'd": "we would", "we're": "we are", "wanna": "want to",
    "gotta": "have to", "gonna": "going to", "pls": "please", "plz": "please", "u": "you",
}  # fmt: skip
CONTRACTION = re.compile(rf"(?<![\w'])(?:{'|'.join(CONTRACTIONS)})(?![\w'])", re.IGNORECASE)

CLAUSES_MAX = 12
CLAUSE_END = re.compile(r"[.!?;,:]+(?:\s+|$)|[!?;]|[.,](?=[a-z]{2})|\s(?:and|but|so|-)\s", re.I)
# Speech comes without commas, so these start a clause too, unless a question has begun before them.
RUN_ON = re.compile(
    r"\s(?=(?:please|help|(?:can|could|will|would) you"
    r"|i (?:want|need|would l|should|must|have to|am \w+ing to)\w*)\b)",
    re.I,
)
ASKING = re.compile(r"\b(?:wh(?:at|en|ere|ich|y|o)|how|if|whether|do|does|will|would|know)\b", re.I)
COURTESY = re.compile(
    r"""(?:
      (?:hi|hello|hey)(?:\ there)? | good\ (?:morning|afternoon|evening|day) | ok(?:ay)?
    | yep | sure | oh | um+ | uh+ | well | great | thanks | thank\ you | alright | actually | also
    | yes | yeah
    | alexa | siri | remit | ai | abeg | oya | please | kindly | just | now | next | first | today
    | so | and | then | immediately | quickly | really | go\ ahead | go
    | let\ us | let\ me | do\ me\ a\ favou?r
    | (?:can|could|will|would|may)\ (?:you|i|we|someone)(?:\ mind)? | (?:are|be)\ (?:you\ )?able\ to
    | (?:is\ it|it\ is|would\ it\ be)\ (?:possible|ok|time)(?:\ for\ \w+)?\ to | time\ to
    | (?:i\ (?:was|am)\ (?:just\ )?(?:wondering|hoping|(?:calling\ to|want\ to)\ see)|tell\ me|see)
      \ (?:if|whether|that)?\ ?(?:(?:you|i)\ (?:can|could|would|might))?
    | (?:(?:i|we)\ )?(?:(?:am|was|are|will|would|do|also|just|really|now|still)\ )*
      (?:want(?:ed|ing)?|need(?:ed|ing)?|l[ia]ke|love|wish|require|(?:have\ )?got|have
        |look(?:ing)?|going|hoping|calling|ready|here|planning|wishing|trying|meaning)
      (?:\ for)?(?:\ you)?\ to
    | (?:(?:i|we)\ )?(?:(?:am|will|would|could|do|also|just|really)\ )*
      (?:want|need|like|require|appreciate|interested\ in|looking\ for|calling\ (?:about|for))
    | is\ there\ (?:a|any)\ way\ (?:to|i\ can) | (?:see|ask|inquire)\ about | start(?=\ \w+ing\b)
    | i\ (?:know|think|guess) | (?:i|we)\ (?:must|should|will(?:\ be)?|shall)
    | you\ (?:can|could|should|must)
    | (?:(?:give\ me|provide(?:\ me)?(?:\ with)?|get|have|use)\ )?(?:(?:some|your|a\ little)\ )?
      (?:help|assist(?:ance)?|guidance|a\ hand|walk\ me\ through|guide)
      (?:\ me|\ us)?(?:\ out)?(?:\ (?:to|in|on|with|by|through|for))?
    )(?:[\s,.!?:;-]+|$)""",
    re.IGNORECASE | re.VERBOSE,
)
ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1}
ORDINAL = re.compile(rf"\b({'|'.join(ORDINALS)})(?: one\b|\W*$)", re.IGNORECASE)


def tidy(utterance: str) -> str:
    """One spelling for apostrophes, spaces and contractions."""
    text = " ".join(utterance.replace("’", "'").split())
    return CONTRACTION.sub(lambda match: CONTRACTIONS[match[0].casefold()], text)


def asked_for(text: str) -> list[str]:
    """The rest of the text from each clause on, without that clause's courtesies."""
    starts = [0, *(end.end() for end in CLAUSE_END.finditer(text))][:CLAUSES_MAX]
    for start, end in zip(starts.copy(), [*starts[1:], len(text)], strict=True):
        run_on = RUN_ON.search(text, start, end)
        if run_on and not ASKING.search(text, start, run_on.start()):
            starts.append(run_on.end())
    return list(dict.fromkeys(bare(text[start:]) for start in starts if start < len(text)))


def bare(text: str) -> str:
    while courtesy := COURTESY.match(text):
        text = text[courtesy.end() :]
    return text


def ordinal(text: str) -> int | None:
    """The index that "the second one" or "the last" points to."""
    found = ORDINAL.search(text)
    return None if not found else ORDINALS[found[1].casefold()]
