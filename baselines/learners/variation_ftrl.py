"""Hazan and Kale's variation-bounded learner for linear losses."""

import math

from baselines.learner import Bound, Feedback
from baselines.learners.ftrl import FTRL
from oco_gym._support import checks
from oco_gym.numerics.arrays import Array
from oco_gym.problem import Problem


class VariationFTRL(FTRL, built_in=True):
    """Plays P(c - eta S) with eta = r/sqrt(V), for linear losses (Hazan and Kale, 2010).

    Bound: r^2/(2 eta) + eta V/2 + rG, which is r (sqrt(V) + G) when V is known.

    Args:
        step_size: Replaces the theory's step.
        variation: V, or a bound on it. By default the worst case, G^2 T.
    """

    def __init__(self, step_size: float | None = None, variation: float | None = None) -> None:
        super().__init__(step_size)
        self.variation = checks.optional_positive("variation", variation)

    def check(self, problem: Problem) -> None:
        self.require(problem.loss.is_linear, "linear losses", problem)

    def theory_step(self) -> Array | float:
        worst = self.constants.gradient_bound * math.sqrt(self.problem.horizon)
        return self.domain.radius / (math.sqrt(self.variation) if self.variation else worst)

    def _decays(self) -> bool:
        return False

    def regret_bound(self, summary: Feedback) -> Bound:
        r, eta = self.domain.radius, self.eta
        return r**2 / (2 * eta) + eta * summary["variation"] / 2 + r * self.constants.gradient_bound
