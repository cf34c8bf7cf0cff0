"""Run Remit under faults that a seed chooses. Exit 1, with the seed, if a promise is broken."""

import argparse
import contextlib
import secrets
import sys
import traceback
from collections import Counter

from simulator.bugs import BUGS
from simulator.judge.stories import Broken
from simulator.machine import CHANCES
from simulator.run import OPERATIONS_A_SEED, run

SEEDS_A_BUG_MAX = 100
PROGRESS_SEEDS = 50


def simulate(first: int, operations: int, bug: str | None) -> int:
    counts: Counter[str] = Counter()
    seeds = range(first, first - (-operations // OPERATIONS_A_SEED))
    for done, seed in enumerate(seeds, 1):
        size = min(operations, OPERATIONS_A_SEED)
        try:
            with BUGS[bug]() if bug else contextlib.nullcontext():
                counts += run(seed, size)
        except (Broken, Exception):
            traceback.print_exc()
            replay = f"--seed {seed} --operations {size}" + (f" --plant {bug}" if bug else "")
            print(f"A promise is broken. Replay it with: python -m simulator {replay}")
            return 1
        if done % PROGRESS_SEEDS == 0:
            print(f"{counts['operations']:,} operations so far", file=sys.stderr)
    total = counts.pop("operations")
    print(f"Every promise held through {total:,} operations (seeds {first} to {seeds[-1]}).")
    for title, faults in (("Faults", True), ("Outcomes", False)):
        found = [
            f"{name} {n:,}" for name, n in sorted(counts.items()) if (name in CHANCES) == faults
        ]
        print(f"{title}: {', '.join(found)}")
    return 0


def catch(bug: str, first: int) -> str | None:
    """How a planted bug was caught, or None if it was not."""
    for seed in range(first, first + SEEDS_A_BUG_MAX):
        try:
            with BUGS[bug]():
                run(seed)
            continue
        except Broken as broken:
            promise = str(broken).partition(":")[0]
        run(seed)  # it counts only if the same seed holds without the bug
        return f"seed {seed}, {promise}"
    return None


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m simulator", description=__doc__)
    parser.add_argument("--seed", type=int, help="the first seed; random unless given")
    parser.add_argument("--operations", type=int, default=20_000, help="in all")
    parser.add_argument(
        "--plant", choices=[*BUGS, "each"], metavar="BUG", help=", ".join([*BUGS, "or each"])
    )
    options = parser.parse_args(arguments)
    if options.operations < 1:
        parser.error("--operations must be at least 1")
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    if options.plant != "each":
        return simulate(seed, options.operations, options.plant)
    missed = 0
    for bug in BUGS:
        how = catch(bug, seed)
        missed += not how
        print(f"caught {bug}: {how}" if how else f"MISSED {bug} from seed {seed}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
