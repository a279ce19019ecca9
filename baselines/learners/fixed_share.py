"""Exponential weights that can follow a changing best expert."""

import math

import numpy as np

from baselines.learner import Bound, Feedback, Stepped, log_experts
from baselines.learners.regularizers import Entropic, point
from oco_gym._support import checks
from oco_gym.numerics.arrays import Array
from oco_gym.problem import Problem


class FixedShare(Stepped):
    """Hedge's step, then p <- (1 - a) p + a/N with a = m/(T - 1) (Herbster and Warmuth, 1998).

    With C = (m + 1) ln N - m ln a - (T - 1 - m) ln(1 - a), the step is sqrt(8C/T) / b.
    The paper shares among the other N - 1 experts; its share is a (N - 1)/N in these terms.

    Bound: C/eta + eta b^2 T/8, by default b sqrt(TC/2), even against the best sequence of
    experts with at most m switches.

    Args:
        step_size: Replaces the theory's step.
        switches: m. By default what the adversary declares, or else 3.
    """

    uses = ("gradient_range",)

    def __init__(self, step_size: float | None = None, switches: int | None = None) -> None:
        super().__init__(step_size)
        self.switches = None if switches is None else checks.whole("switches", switches)

    def check(self, problem: Problem) -> None:
        self.require(problem.domain.is_simplex, "the simplex as its domain", problem)

    def start(self) -> None:
        problem = self.problem
        chances = max(problem.horizon - 1, 1)
        declared = 3 if problem.switches is None else max(problem.switches, 1)
        switches = min(self.switches or declared, chances)
        self._share = switches / chances
        self._complexity = (switches + 1) * log_experts(problem) - switches * math.log(self._share)
        if switches < chances:
            self._complexity -= (chances - switches) * math.log1p(-self._share)
        self._geometry = Entropic(problem.dim)

    def theory_step(self) -> Array:
        return (
            math.sqrt(8 * self._complexity / self.problem.horizon) / self.constants.gradient_range
        )

    def learn(self, feedback: Feedback) -> None:
        totals = np.log(self.x) / -self.eta[:, None]
        self._geometry.move(totals, feedback["gradient"], self.eta, totals)
        weights = point(self._geometry, totals, self.eta)
        self.x = (1 - self._share) * weights + self._share / self.problem.dim

    def regret_bound(self, summary: Feedback) -> Bound:
        noise = self.constants.gradient_range**2 * self.problem.horizon / 8
        return self._complexity / self.eta + self.eta * noise
