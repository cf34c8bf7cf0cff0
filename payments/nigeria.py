"""Nigerian phone numbers, accounts, networks, billers and banks, as people write them.

Each reader gives one spelling, so that limits and the check for repeats see one recipient, or
raises the question to ask.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise

from protocol.catalog import ToolError

# By the id that Remit uses: the name that is shown, then the other names that people use.
Names = Mapping[str, tuple[str, ...]]
NETWORKS: Names = {
    "mtn": ("MTN",),
    "airtel": ("Airtel",),
    "glo": ("Glo", "Globacom"),
    "9mobile": ("9mobile", "nine mobile", "Etisalat", "T2"),
}
ELECTRICITY: Names = {
    "aba": ("Aba Power", "APLE"),
    "abuja": ("Abuja Electric", "AEDC"),
    "benin": ("Benin Electric", "BEDC"),
    "eko": ("Eko Electric", "EKEDC", "EKEDP"),
    "enugu": ("Enugu Electric", "EEDC"),
    "ibadan": ("Ibadan Electric", "IBEDC"),
    "ikeja": ("Ikeja Electric", "IKEDC"),
    "jos": ("Jos Electric", "JED", "JEDC"),
    "kaduna": ("Kaduna Electric", "KAEDCO"),
    "kano": ("Kano Electric", "KEDCO"),
    "portharcourt": ("Port Harcourt Electric", "PHED", "PHEDC"),
    "yola": ("Yola Electric", "YEDC"),
}
TV: Names = {"dstv": ("DStv",), "gotv": ("GOtv",), "startimes": ("StarTimes",)}
BILLERS: Names = {**ELECTRICITY, **TV}
BANKS: Names = {
    "044": ("Access Bank",),
    "050": ("Ecobank",),
    "070": ("Fidelity Bank",),
    "011": ("First Bank", "FBN"),
    "214": ("FCMB", "First City Monument Bank"),
    "058": ("GTBank", "GTB", "GTCO", "Guaranty Trust Bank"),
    "50211": ("Kuda",),
    "50515": ("Moniepoint",),
    "999992": ("OPay", "Paycom"),
    "999991": ("PalmPay",),
    "221": ("Stanbic IBTC", "Stanbic"),
    "232": ("Sterling Bank",),
    "033": ("UBA", "United Bank for Africa"),
    "032": ("Union Bank",),
    "035": ("Wema Bank", "ALAT"),
    "057": ("Zenith Bank",),
}
SHOWN = {id: names[0] for id, names in {**NETWORKS, **BILLERS, **BANKS}.items()}

# The network that first held each range, from libphonenumber's data. Numbers can be ported.
PREFIXES = {
    "mtn": "07025 07026 0703 0704 0706 0707 0803 0806 0810 0813 0814 0816 0903 0906 0910 0913 0916",
    "airtel": "0701 0708 0802 0808 0812 0901 0902 0904 0907 0911 0912",
    "glo": "0705 0805 0807 0811 0815 0905 0915",
    "9mobile": "0809 0817 0818 0908 0909",
}
PHONE = r"(?:(?:\+|00|009)?234)?0?((?:7[012]|[89][01])[0-9]{8})"
FILLER = r"\b(?:bank|plc|ltd|limited|of|nigeria|ng|mfb|microfinance|electric|electricity|disco)\b"


class Question(ToolError):
    """A detail is missing or ambiguous. The message is what to ask the person."""

    def __init__(self, words: str, missing: str, choices: Iterable[str] = ()) -> None:
        listed = list(choices)
        super().__init__(words, missing=missing, **({"choices": listed} if listed else {}))


def phone(text: str) -> str:
    match = re.fullmatch(PHONE, _unspaced(text))
    if not match:
        raise Question(
            "That is not a Nigerian mobile number, which has 11 digits and starts 07, 08 or 09."
            " What is the number?",
            "recipient",
        )
    return f"0{match[1]}"


def account(text: str) -> str:
    number = _unspaced(text)
    if re.fullmatch("[0-9]{10}", number):
        return number
    what = "That looks like a phone number, and a" if re.fullmatch(PHONE, number) else "A"
    raise Question(f"{what} bank account has 10 digits. What is the account number?", "recipient")


def customer_number(text: str, what: str) -> str:
    number = _unspaced(text)
    if not re.fullmatch("[0-9]{6,20}", number):
        raise Question(f"A {what} number has 6 to 20 digits. What is the number?", "recipient")
    return number


def network(text: str | None, number: str) -> str:
    """The network that the person named, or else the one that the number's range began with."""
    named = _chosen(text, NETWORKS, "network") if text else usual_network(number)
    if not named:
        raise Question("Which network is that number on?", "network", _shown(NETWORKS))
    return named


def usual_network(number: str) -> str | None:
    ranges = ((id, tuple(starts.split())) for id, starts in PREFIXES.items())
    return next((id for id, starts in ranges if number.startswith(starts)), None)


def biller(text: str | None) -> str:
    if not text:
        raise Question("Which electricity or TV company is it for?", "biller", _shown(BILLERS))
    return _chosen(text, BILLERS, "biller")


def bank(text: str | None) -> str:
    """A bank's code. A bank that is not listed here can be given by its code."""
    if not text:
        raise Question("Which bank is the account with?", "bank", _shown(BANKS))
    code = text.strip()
    return code if re.fullmatch("[0-9]{3}|[0-9]{5,6}", code) else _chosen(text, BANKS, "bank")


def fails_check_digit(number: str, bank_code: str) -> bool:
    """The NUBAN check. Six-digit codes are wallets, whose accounts are phone numbers."""
    institution = {3: "000", 5: "9"}.get(len(bank_code))
    if institution is None:
        return False
    weighted = zip(institution + bank_code + number[:9], (3, 7, 3) * 5, strict=True)
    return -sum(int(digit) * weight for digit, weight in weighted) % 10 != int(number[9])


def shown(provider: str) -> str:
    return SHOWN.get(provider, f"bank {provider}")


def masked(number: str) -> str:
    return f"***{number[-4:]}"


def without_numbers(text: str) -> str:
    """Free text with anything as long as a phone, account or meter number masked."""
    return re.sub(r"\d(?:[ ()-]{0,2}\d){8,}", lambda run: masked(_unspaced(run[0])), text)


def mentioned(text: str, names: Names) -> list[str]:
    """The ids whose names appear in a free query."""
    words = re.findall(r"\w+", text.casefold())
    phrases = {*words, *map("".join, pairwise(words))}
    return [id for id, known in names.items() if phrases & {_key(name) for name in (id, *known)}]


def _chosen(text: str, names: Names, argument: str) -> str:
    ids = {_key(name): id for id, known in names.items() for name in (id, *known)}
    key = _key(text)
    if found := ids.get(key):
        return found
    import difflib  # only a misspelling needs it

    close = [SHOWN[ids[near]] for near in difflib.get_close_matches(key[:40], ids, n=1, cutoff=0.7)]
    question = f"Did you mean {close[0]}?" if close else f"Which {argument} is it?"
    words = f"I do not know the {argument} {without_numbers(text[:40])!r}. {question}"
    raise Question(words, argument, _shown(names))


def _key(name: str) -> str:
    return re.sub(rf"{FILLER}|[\W_]", "", name.casefold()).removesuffix("bank")


def _shown(names: Names) -> list[str]:
    return [known[0] for known in names.values()]


def _unspaced(text: str) -> str:
    # Dashes of every width, and the direction marks that come with a number copied from contacts.
    return re.sub(r"[\s().\-\u2010-\u2015\u200e\u200f\u202a-\u202e]", "", text)
