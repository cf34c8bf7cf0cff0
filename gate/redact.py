"""Keeps keys, tokens, card numbers and labelled one-time codes out of the log and of errors."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
REMOVED = "[removed]"
SECRET_LENGTH_MIN = 8

# Remit's own tokens, and keys whose makers give them a known start.
TOKEN = r"\b(?:rmt_[\w-]{20,}|(?:sk|SK|pk|PK)[_-][\w-]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16})"
CODE_LABEL = (
    r"(?i:\b(?:otp|pin|cvv2?|cvc|passcode|password"
    r"|(?:one[- ]?time|verification|security|auth\w{0,10}|login|access|sms|2fa) ?(?:code|pin)"
    r"|código de (?:verificación|seguridad))(?![a-z])"
    r"|认证码|验证码|密码|認証コード|確認コード|暗証番号|ワンタイムパスワード)"
)
CODE = rf"(?P<label>{CODE_LABEL}[^\d\n]{{0,12}})\d(?:[ -]?\d){{2,9}}"
DIGITS = r"(?<![A-Za-z0-9])(?P<digits>\d(?:[ .-]?\d){13,})(?![A-Za-z0-9])"
MID_WORD = r"(?<=[A-Za-z0-9])[ -~]"  # none of them starts here, and it is most of any text
SENSITIVE = re.compile(f"(?!{MID_WORD})(?:{TOKEN}|{CODE}|{DIGITS})")
# Everything above is long or has three digits; most text is neither.
WORTH_A_LOOK = re.compile(r"\d[ .-]?\d[ .-]?\d|[\w-]{16}")
# A phone, account or meter number. It may be shown to its owner, but is no secret to remove.
WHOLE_NUMBER = r"\+?\d(?:[ ()-]{0,2}\d){9,}"
CARD = re.compile(r"3[47]\d{13}|3[068]\d{12}|(?:2[2-7]|35|[456]\d)\d{14}(?:\d{3})?")


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        """`secrets` are the configured keys, which are removed wherever they turn up."""
        self.term = lru_cache(maxsize=1024)(self.text)  # the same few come again and again
        self._secrets = [secret for secret in secrets if len(secret) >= SECRET_LENGTH_MIN]

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REMOVED)
        return SENSITIVE.sub(_replacement, text) if WORTH_A_LOOK.search(text) else text

    def value(self, value: T) -> T:
        """A JSON value as the log may hold it, and as replaying the log will give it back."""
        clean: Any = value
        if isinstance(value, str):
            clean = self.text(value)
        elif isinstance(value, dict):
            clean = {self.text(str(key)): self.value(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            clean = [self.value(item) for item in value]
        elif not (value is None or isinstance(value, int)):
            raise TypeError(f"the log cannot hold a {type(value).__name__}")
        return clean  # type: ignore[no-any-return]


def _replacement(match: re.Match[str]) -> str:
    if match["digits"] and not _holds_card(re.split(r"[ .-]", match["digits"])):
        return match[0]
    return (match["label"] or "") + REMOVED


def _holds_card(groups: list[str]) -> bool:
    """Whether some run of whole groups is a card number; an expiry date may follow it."""
    for start in range(len(groups)):
        digits = ""
        for group in groups[start : start + 19]:
            digits += group
            if CARD.fullmatch(digits) and _passes_luhn(digits):
                return True
    return False


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[-1::-2])) + sum(doubled)) % 10 == 0
