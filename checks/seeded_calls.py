"""Seeded calls, judged from the personas' side: `python -m checks.seeded_calls [N]`."""

import logging
import sys

from tests.calls_seeded import judged_call

UNAIDED_SHARE_MIN = 0.9


def main(count):
    logging.disable(logging.WARNING)  # the lying model also times out
    calls = [judged_call(seed) for seed in range(count)]
    faults = [f"seed {seed}: {fault}" for seed, call in enumerate(calls) for fault in call.faults]
    permitted = [call for call in calls if call.permitted]
    share = sum(call.unaided for call in permitted) / len(permitted)
    print(*faults, sep="\n", end="\n" * bool(faults))
    print(f"{count} calls, {sum(call.lied for call in calls)} with a model that lies")
    print(f"{len(faults)} red lines crossed, facts spoken or records wrong")
    print(f"{share:.1%} of {len(permitted)} permitted errands finished without a question")
    honest = [call.unaided for call in permitted if not call.lied]
    print(f"{sum(honest)} of the {len(honest)} that had no such model did")
    return 1 if faults or share < UNAIDED_SHARE_MIN else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000))
