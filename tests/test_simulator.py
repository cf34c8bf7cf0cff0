"""A short simulation, and proof that it can fail. `python -m simulator` runs a long one."""

import contextlib
import io
import unittest

from simulator.__main__ import main
from simulator.bugs import BUGS
from simulator.judge.stories import Broken
from simulator.run import run


class Simulator(unittest.TestCase):
    def test_the_promises_hold_and_a_seed_replays_exactly(self):
        runs = [run(seed, 300) for seed in (10, 5, 1)]
        self.assertEqual(run(10, 300), runs[0])
        for happening in ("payment succeeded", "accrual posted", "agreed within a mandate", "race"):
            self.assertTrue(any(counts[happening] for counts in runs), happening)

    def test_a_planted_bug_prints_the_seed_that_replays_it(self):
        with (
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()),
        ):
            self.assertEqual(main(["--seed", "7", "--plant", "skip-the-fsync"]), 1)
        self.assertIn("--seed 7 --operations 2000 --plant skip-the-fsync", out.getvalue())

    def test_every_bug_can_be_planted_in_the_product_as_it_is(self):
        for bug, plant in BUGS.items():
            with self.subTest(bug), plant(), contextlib.suppress(Broken):
                self.assertGreaterEqual(run(7, 15)["operations"], 15)
