"""Exponential weights under bandit feedback."""

import math

import numpy as np

from baselines.learner import Bound, Feedback, log_experts
from baselines.learners.bandit import BanditLearner
from baselines.learners.regularizers import Entropic, moved, point
from oco_gym.numerics.arrays import Array
from oco_gym.problem import Problem


class EXP3(BanditLearner):
    """Draws one arm, plays its vertex, and runs Hedge on loss/p for it (Auer et al., 2002).

    Losses are measured from their floor. With C their range, eta = sqrt(2 ln(N)/(NT)) / C.
    The paper's EXP3 estimates gains and mixes in uniform draws; on losses, none are needed.

    Bound: for linear losses, in expectation, ln(N)/eta + eta C^2 NT/2, by default
    C sqrt(2TN ln N).

    Attributes:
        weights: The chances from which the coming arm was drawn.
    """

    def check(self, problem: Problem) -> None:
        self.require(problem.domain.is_simplex, "the simplex as its domain", problem)

    def start(self) -> None:
        super().start()
        self._geometry = Entropic(self.problem.dim)
        self._totals = np.zeros_like(self.x)
        self._draw(self.x)

    def theory_step(self) -> Array:
        pulls = self.problem.dim * self.problem.horizon
        return math.sqrt(2 * log_experts(self.problem) / pulls) / self._running.loss_span()

    def learn(self, feedback: Feedback) -> None:
        estimate = (feedback["loss"] - self.constants.loss_floor) / self.weights[self._arms]
        self._totals = moved(self._geometry, self._totals, self.x * estimate[:, None], self.eta)
        self._draw(point(self._geometry, self._totals, self.eta))

    def regret_bound(self, summary: Feedback) -> Bound:
        if not (self.problem.loss.is_linear and self.problem.oblivious):
            return None
        noise = self._running.loss_span() ** 2 * self.problem.dim * self.problem.horizon / 2
        return log_experts(self.problem) / self.eta + self.eta * noise

    def _draw(self, weights: Array) -> None:
        edges = weights.cumsum(axis=1)
        darts = self.rng.random((len(weights), 1)) * edges[:, -1:]
        self.weights, self._arms = (
            weights,
            (np.arange(len(weights)), (edges > darts).argmax(axis=1)),
        )
        self.x = np.zeros(weights.shape)
        self.x[self._arms] = 1.0
