"""What the desk starts with: the tiers for accruals, and the settings of a set of books."""

from datetime import date
from decimal import Decimal
from typing import Literal

from books.words import MONTHS
from gate.desk import Setting
from gate.zones import zone
from policy import Rule

KIND = "accrual"

# `vendor` is the key of the vendor whom the counterparty counts as: see `vendors.py`.
TERMS = ("period", "account", "credit", "vendor", "memo")
RULES = (
    Rule("books.automatic", KIND, "allow", "An accrual within every limit posts by itself."),
    Rule(
        "books.vendor-approval",
        KIND,
        "ask",
        "Once a vendor's accruals for the month pass {limit}, the CFO must approve.",
        over=Decimal(5_000),
        per=("period", "vendor"),
        approvers=("cfo",),
    ),
    Rule(
        "books.account-approval",
        KIND,
        "ask",
        "Once an account's accruals for the month pass {limit}, the CFO must approve.",
        over=Decimal(5_000),
        per=("period", "account"),
        approvers=("cfo",),
    ),
    Rule(
        "books.automatic-cap",
        KIND,
        "ask",
        "Once the month's automatic accruals pass {limit} in all, the CFO must approve.",
        over=Decimal(25_000),
        per=("period",),
        automatic_only=True,
        approvers=("cfo",),
    ),
    Rule(
        "books.two-people",
        KIND,
        "ask",
        "Once a vendor's accruals for the month pass {limit}, a controller and the CFO must "
        "both approve.",
        over=Decimal(25_000),
        per=("period", "vendor"),
        approvers=("controller", "cfo"),
        enabled=False,
    ),
    Rule(
        "books.vendor-ceiling",
        KIND,
        "deny",
        "A vendor's accruals for the month may not pass {limit}.",
        over=Decimal(50_000),
        per=("period", "vendor"),
    ),
)

SETTINGS = (
    Setting("accrued_account", str, "", "The account that accruals credit. Empty finds it."),
    Setting("fiscal_year_start", Literal[MONTHS], "January", "The fiscal year's first month."),
    Setting("books_zone", str, "UTC", "The time zone that the close counts days in.", check=zone),
    Setting("holidays", list[date], [], "Weekdays on which nobody works on the close."),
    Setting(
        "materiality_amount",
        Decimal,
        Decimal(0),
        "A variance is material past this amount and the percentage, or past five times this "
        "amount alone. Zero takes about 5% of a month's costs.",
    ),
    Setting("materiality_percent", Decimal, Decimal(10), "The percentage for materiality."),
    Setting("materiality_by_account", dict[str, Decimal], {}, "Amounts for single accounts."),
    Setting("export_day_first", bool, False, "Journal files give the day before the month."),
    Setting("xero_tax_rate", str, "Tax Exempt", "What your Xero calls the rate for no tax."),
    Setting("netsuite_subsidiary", str, "", "The subsidiary that NetSuite journals name."),
)
