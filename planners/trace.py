"""An MCP message as the trace shows it: secrets removed, and phone and account numbers masked."""

import re
from typing import Any

from gate.redact import WHOLE_NUMBER, Redactor

NUMBER = re.compile(rf"(?<![\w:.,-]){WHOLE_NUMBER}(?![\w.]\w|:)")
DATE = re.compile(r"\d{4}-\d\d-\d\d")
# A person's own details, whatever they look like.
PRIVATE = {"share", "facts", "token", "meter_token", "rows"}


def masked(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, dict):
        # A result's text blocks only repeat its structured content.
        repeated = "content" if "structuredContent" in value else None
        return {
            key: "[private]" if key in PRIVATE else masked(item, redactor)
            for key, item in value.items()
            if key != repeated
        }
    if isinstance(value, list):
        return [masked(item, redactor) for item in value]
    return NUMBER.sub(_last_four, redactor.text(value)) if isinstance(value, str) else value


def _last_four(match: re.Match[str]) -> str:
    return match[0] if DATE.match(match[0]) else "…" + re.sub(r"\D", "", match[0])[-4:]
