"""Coin betting, which has no step size."""

import math

import numpy as np

from baselines.learner import Bound, Feedback, Learner
from oco_gym.numerics.arrays import row_dots


class CoinBetting(Learner):
    """Krichevsky-Trofimov betting (Orabona and Pál, 2016), kept inside the domain.

    From a wealth W that starts at r it bets w = -(W/t) (the sum of past h), and plays P(c + w).
    Here h is g/G, less any part that would reward the bet for lying outside the domain.

    Bound: rG (1 + sqrt(T ln(1 + 24 T^2))).
    """

    uses = ("gradient_bound",)

    def start(self) -> None:
        self._wealth = np.full(self.problem.games, self.domain.radius)
        self._bet, self._total = np.zeros((2, *self.x.shape))

    def learn(self, feedback: Feedback) -> None:
        coin = self.domain.tangent(feedback["gradient"]) / self.constants.gradient_bound[:, None]
        outside = self._bet - (self.x - self.domain.centre)
        square = row_dots(outside, outside)
        pull = np.minimum(row_dots(coin, outside), 0.0)
        # A bet inside the domain differs from its projection by rounding, which has no direction.
        clear = square > (1e-6 * self.domain.max_norm) ** 2
        coin -= np.divide(pull, square, out=np.zeros_like(pull), where=clear)[:, None] * outside
        self._wealth -= row_dots(coin, self._bet)
        self._total += coin
        self._bet = self._total * (self._wealth / -(self.t + 1))[:, None]
        self.x = self.domain.project(self.domain.centre + self._bet)

    def regret_bound(self, summary: Feedback) -> Bound:
        horizon = self.problem.horizon
        growth = 1 + math.sqrt(horizon * math.log1p(24 * horizon**2))
        return self.domain.radius * self.constants.gradient_bound * growth
