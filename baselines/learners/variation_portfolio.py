"""Hazan and Kale's variation-bounded learner for portfolios."""

import numpy as np

from baselines.learner import Bound, Feedback, Learner
from oco_gym._support import checks
from oco_gym.losses import PortfolioLoss
from oco_gym.problem import Problem
from oco_gym.regret.solved import solve


class VariationPortfolio(Learner):
    """Plays the minimiser of the past losses plus (N/2) |x - c|^2 (after Hazan and Kale, 2009).

    Each round solves over the whole past, so time grows as T^2.

    Bound: N/2 + 1.5 k^2 N ln(1 + Q/N^2) + 1.5 k^4 (2 + ln(1 + Q)), for relatives scaled to
    [1/k, 1] and Q their variation.
    """

    uses = ("loss_floor", "loss_ceiling")

    def check(self, problem: Problem) -> None:
        self.require(isinstance(problem.loss, PortfolioLoss), "the Portfolio game", problem)
        stored = problem.games * problem.horizon * problem.dim
        checks.within_limit("episodes x horizon x dim", stored, checks.MAX_STORED)

    def start(self) -> None:
        self._history = np.empty((self.problem.games, self.problem.horizon, self.problem.dim))

    def learn(self, feedback: Feedback) -> None:
        self._history[:, self.t - 1] = feedback["outcome"]
        past = self._history[:, : self.t]
        self.x = solve(self.problem.loss, past, self.x, ridge=self.problem.dim)[0]

    def regret_bound(self, summary: Feedback) -> Bound:
        dim, floor = self.problem.dim, self.constants.loss_floor
        k, q = np.exp(self.constants.loss_ceiling - floor), summary["variation"] * np.exp(2 * floor)
        return dim / 2 + 1.5 * k**2 * (dim * np.log1p(q / dim**2) + k**2 * (2 + np.log1p(q)))
