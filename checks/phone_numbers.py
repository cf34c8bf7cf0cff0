"""Number screening against libphonenumber: nothing premium passes, and ordinary numbers do.

python -m checks.phone_numbers
"""

import random
import sys
import tomllib
from collections import Counter

import phonenumbers
from phonenumbers import PhoneNumberType as Type

from calls.phone import numbers
from tests.support import ROOT

E164 = phonenumbers.PhoneNumberFormat.E164
COSTLY = (Type.PREMIUM_RATE, Type.PERSONAL_NUMBER)
ORDINARY = (Type.FIXED_LINE, Type.MOBILE, Type.FIXED_LINE_OR_MOBILE, Type.TOLL_FREE)
ORDINARY_REFUSED_SHARE_MAX = 0.02


def screened(text):
    try:
        return numbers.screen(text)
    except numbers.Undiallable:
        return None


def main():
    plan = tomllib.loads((ROOT / "calls/phone/numbering.toml").read_text("utf-8"))["countries"]
    chance, counts, faults = random.Random(8), Counter(), []
    for name in plan:
        for kind in ORDINARY if name != "islands" else ():
            example = phonenumbers.example_number_for_type(name, kind)
            text = example and phonenumbers.format_number(example, E164)
            if text and kind != Type.TOLL_FREE and not screened(text):
                faults.append(f"{text}, an ordinary number in {name}, is refused")
    for code, (least, most) in {c["code"]: c["digits"] for c in plan.values()}.items():
        for start in range(1000):
            for length in range(least, most + 1):
                text = f"+{code}{start:03}{chance.randrange(10 ** (length - 3)):0{length - 3}}"
                theirs, ours = phonenumbers.parse(text), screened(text)
                if not ours and phonenumbers.format_number(theirs, E164) != text:
                    continue  # libphonenumber drops a trunk 0, where Remit asks for that
                kind = phonenumbers.number_type(theirs)
                group = "costly" if kind in COSTLY else "ordinary" if kind in ORDINARY else "other"
                region = phonenumbers.region_code_for_number(theirs)
                if ours and group == "costly":
                    faults.append(f"{text} is costly, and passes")
                if ours and code == "1" and kind != Type.TOLL_FREE and group == "ordinary":
                    faults += [f"{text} is in {region}"] * (region != ours.country)
                counts[group, bool(ours)] += 1
    refused, passed = counts["ordinary", False], counts["ordinary", True]
    print(f"{counts['costly', False]:,} costly numbers refused, {counts['costly', True]} passed")
    print(f"{passed:,} ordinary numbers passed, {refused:,} refused")
    if refused > ORDINARY_REFUSED_SHARE_MAX * passed:
        faults.append("too many ordinary numbers are refused")
    print(*faults[:50], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
