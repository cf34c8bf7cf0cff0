"""Money as whole minor units of one currency. No float ever holds an amount."""

from decimal import Decimal
from typing import NamedTuple

AMOUNT_DIGITS_MAX = 15

# ISO 4217 currencies whose minor unit is not a hundredth.
PLACES = {
    **dict.fromkeys(("BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW"), 0),
    **dict.fromkeys(("PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"), 3),
}
SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "NGN": "₦"}


class Priced(Decimal):
    """An amount that was written with a symbol or a code, and the currencies that it may be in."""

    currencies: tuple[str, ...]


class Money(NamedTuple):
    minor: int
    currency: str

    @classmethod
    def of(cls, major: Decimal | int | str, currency: str) -> "Money":
        """Exactly this many major units. A fraction of the minor unit is an error, not rounded."""
        if isinstance(major, Priced) and currency and currency not in major.currencies:
            raise ValueError(f"the amount is in {major.currencies[0]}, and must be in {currency}")
        value = Decimal(major)
        if not value.is_finite() or abs(value.adjusted()) >= AMOUNT_DIGITS_MAX:
            raise ValueError(f"an amount is a number of at most {AMOUNT_DIGITS_MAX} digits")
        numerator, denominator = value.as_integer_ratio()
        minor, fraction = divmod(numerator * 10 ** places(currency), denominator)
        if fraction:
            raise ValueError(f"{value:f} has more than {places(currency)} decimal places")
        return cls(minor, currency)

    @property
    def major(self) -> Decimal:
        return Decimal(self.minor).scaleb(-places(self.currency))

    @property
    def text(self) -> str:
        """The form that results carry: `5000.00`."""
        return str(self.major)

    def __str__(self) -> str:
        """The form that people read: `$5,000.00`, or `5,000.00 CHF`."""
        figure = f"{'-' if self.minor < 0 else ''}{SYMBOLS.get(self.currency, '')}"
        figure += f"{abs(self.major):,}"
        return figure if self.currency in SYMBOLS else f"{figure} {self.currency}".rstrip()


def places(currency: str) -> int:
    return PLACES.get(currency, 2)
