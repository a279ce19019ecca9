"""Hazan and Kale's variation-bounded learner for linear losses."""

import math
from typing import Any, NamedTuple

import numpy as np

from baselines.learner import Bound, Feedback
from baselines.learners.ftrl import FTRL
from baselines.learners.regularizers import self_tune
from oco_gym._support import checks
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.problem import Problem


@kernel
def _add_variation(t: int, gradient: Array, mean: Array, squares: Array) -> None:
    """Add twice the round's share of the variation, by Welford's update."""
    for i in range(len(mean)):
        for j in range(mean.shape[1]):
            surprise = gradient[i, j] - mean[i, j]
            mean[i, j] += surprise / t
            squares[i] += 2 * (1 - 1 / t) * surprise * surprise


@composable
class _SelfTuned(NamedTuple):
    step: Any
    domain: Any
    radius: float
    offset: Array
    squares: Array
    mean: Array

    def learn(self, t: int, x: Array, eta: Array, gradient: Array, outcome: Array) -> None:
        self.domain.tangent_into(gradient, x)
        _add_variation(t, x, self.mean, self.squares)
        self_tune(self.radius, self.offset, self.squares, eta)
        self.step.learn(t, x, eta, gradient, outcome)


class VariationFTRL(FTRL, built_in=True):
    """Plays P(c - eta S) with eta = r/sqrt(V), for linear losses (Hazan and Kale, 2010).

    Bound: r^2/(2 eta) + eta V/2 + rG, which is r (sqrt(V) + G) when V is known.

    By default it is not told V, and eta = r/sqrt(8G^2 + 2v) for v the variation so far. The bound
    is then (1 + sqrt(2)) r (sqrt(V) + G).

    Args:
        step_size: Replaces the theory's step.
        variation: V, or a bound on it.
    """

    def __init__(self, step_size: float | None = None, variation: float | None = None) -> None:
        super().__init__(step_size)
        self.variation = checks.optional_positive("variation", variation)
        self._self_tuning = not (self.step_size or self.variation)

    def check(self, problem: Problem) -> None:
        self.require(problem.loss.is_linear, "linear losses", problem)

    def start(self) -> None:
        super().start()
        if self._self_tuning:
            state = np.zeros(len(self.x)), np.zeros(len(self.x)), np.zeros_like(self.x)
            self.rule = _SelfTuned(self.rule, self.domain.as_part, self.domain.radius, *state)

    def theory_step(self) -> Array | float:
        if self.variation:
            return self.domain.radius / math.sqrt(self.variation)
        self.rule.offset[:] = 8 * self.constants.gradient_bound**2
        return self.domain.radius / np.sqrt(self.rule.offset + self.rule.squares)

    def _decays(self) -> bool:
        return False

    def regret_bound(self, summary: Feedback) -> Bound:
        r, g, variation = self.domain.radius, self.constants.gradient_bound, summary["variation"]
        if self._self_tuning:
            # Split each gradient at the running mean. The means cost r (sqrt(V) + G), summed by
            # parts; the remainders r sqrt(V/2); the regulariser r sqrt(2G^2 + V/2).
            return (1 + math.sqrt(2)) * r * (np.sqrt(variation) + g)
        return r**2 / (2 * self.eta) + self.eta * variation / 2 + r * g
