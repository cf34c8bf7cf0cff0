"""One written amount, as a person or an accounting system spells it. A bad one is never zero."""

import re
from decimal import Decimal

DIGITS_MAX = 18
FIGURE = re.compile(r"-?(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?")


def parse_number(value: str | int | float | Decimal) -> Decimal:
    """The exact value of a tool argument or a setting: `5000`, `5000.5` or `"5,000.50"`."""
    if isinstance(value, str) and not FIGURE.fullmatch(value.strip()):
        raise ValueError(f"{value[:40]!r} is not an amount such as 1250.00")
    number = Decimal(str(value).replace(",", ""))
    if not number.is_finite() or abs(number.adjusted()) >= DIGITS_MAX:
        raise ValueError(f"an amount is a number of at most {DIGITS_MAX} digits")
    return number
