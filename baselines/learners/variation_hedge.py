"""Hazan and Kale's variation-bounded learner for experts."""

import math

import numpy as np

from baselines.learner import Bound, Feedback, Stepped, log_experts
from baselines.learners.regularizers import Entropic, moved, point
from oco_gym._support import checks
from oco_gym.problem import Problem


class VariationHedge(Stepped):
    """Hedge that also charges each expert for its variation (Hazan and Kale, 2010).

    With losses z scaled to [0, 1] and S their past sum, it multiplies each weight by
    exp(-eta z - 4 eta^2 (z - S/t)^2), where eta = min(0.1, sqrt(ln(N)/(4W))).

    Bound: (8 sqrt(W ln N) + 10 ln N) times the losses' range, if no round's leader has had a
    variation above W; otherwise infinite.

    Args:
        step_size: Replaces the theory's step.
        variation: W, for the scaled losses. By default the worst case, T/4.
    """

    uses = ("gradient_range",)

    def __init__(self, step_size: float | None = None, variation: float | None = None) -> None:
        super().__init__(step_size)
        self.variation = checks.optional_positive("variation", variation)

    def check(self, problem: Problem) -> None:
        experts = problem.loss.is_linear and problem.domain.is_simplex
        self.require(experts, "linear losses on the simplex", problem)

    def start(self) -> None:
        self._geometry = Entropic(self.problem.dim)
        self._charges, self._sums, self._squares = np.zeros((3, *self.x.shape))
        self._budget = self.variation or self.problem.horizon / 4
        self._leaders_variation = np.zeros(self.problem.games)

    def theory_step(self) -> float:
        return min(0.1, math.sqrt(log_experts(self.problem) / (4 * self._budget)))

    def learn(self, feedback: Feedback) -> None:
        losses, span = feedback["gradient"], self.constants.gradient_range[:, None]
        # A round's offset changes no regret, so a round outside [0, 1] is moved into it.
        low, high = losses.min(axis=1, keepdims=True), losses.max(axis=1, keepdims=True)
        losses = (losses - np.where((low < 0) | (high > span), low, 0.0)) / span
        surprise = (losses - self._sums / self.t) ** 2
        self._charges = moved(
            self._geometry, self._charges, losses + 4 * self.eta[:, None] * surprise, self.eta
        )
        self.x = point(self._geometry, self._charges, self.eta)
        self._sums += losses
        self._squares += losses**2
        leader = np.arange(len(losses)), self._sums.argmin(axis=1)
        variation = self._squares[leader] - self._sums[leader] ** 2 / self.t
        np.maximum(self._leaders_variation, variation, out=self._leaders_variation)

    def regret_bound(self, summary: Feedback) -> Bound:
        if self.step_size:
            return None
        log = log_experts(self.problem)
        bound = self.constants.gradient_range * (8 * math.sqrt(self._budget * log) + 10 * log)
        return np.where(self._leaders_variation <= self._budget * (1 + 1e-9), bound, np.inf)
