"""What the bandit learners share."""

import numpy as np

from baselines.learner import Stepped
from oco_gym._support import checks


class BanditLearner(Stepped):
    """A randomised learner that sees only the loss at its point.

    Its bound is on the expected regret against an oblivious adversary: one episode may exceed it.

    Args:
        step_size: Replaces the theory's step.
        seed: Seeds the learner's own draws, together with the seed of an evaluation.
    """

    uses: tuple[str, ...] = ("loss_floor", "loss_ceiling")
    needs_gradient = False

    def __init__(self, step_size: float | None = None, seed: int = 0) -> None:
        super().__init__(step_size)
        self.seed = checks.whole("seed", seed, low=0)
        self._own = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(3,)))

    def start(self) -> None:
        given = self.problem.seed
        self.rng = self._own if given is None else np.random.default_rng([self.seed, given])
