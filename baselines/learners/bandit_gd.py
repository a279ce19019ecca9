"""Gradient descent without a gradient."""

import math

import numpy as np

from baselines.learner import Bound, Feedback
from baselines.learners.bandit import BanditLearner
from baselines.learners.regularizers import Euclidean, moved
from oco_gym.numerics.arrays import Array, row_dots
from oco_gym.problem import Problem


class BanditGD(BanditLearner):
    """Plays y + delta u for a random unit u, and steps y against (n/delta) loss u.

    This is the method of Flaxman, Kalai and McMahan (2005). y stays in the domain shrunk about
    its centre by 1 - delta/rho, for rho the inradius; n is the domain's own dimension. Losses are
    measured from the middle of their range, which is 2C. With j = 2 + r/rho,
    delta = min(rho/2, sqrt(rnC/(jG)) T^(-1/4)) and eta = r delta/(nC sqrt(T)). Where G or C is
    not declared, C/G is taken to be r.

    Bound: in expectation, r^2/(2 eta) + eta (nC/delta)^2 T/2 + jG delta T, of order T^(3/4).

    Attributes:
        anchor: y.
    """

    def check(self, problem: Problem) -> None:
        self.require(problem.domain.inradius > 0, "a domain that states its inradius", problem)

    def start(self) -> None:
        super().start()
        domain, problem = self.domain, self.problem
        self._freedom = max(problem.dim - domain.is_simplex, 1)
        self._slack = 2 + domain.radius / domain.inradius
        reach, gradient_bound = domain.radius, problem.constants.gradient_bound
        if gradient_bound and not self._running.undeclared:
            reach = float(self._running.loss_span()[0]) / (2 * gradient_bound)
        delta = math.sqrt(domain.radius * self._freedom * reach / self._slack)
        self._delta = min(domain.inradius / 2, delta * problem.horizon**-0.25)
        self._shrink = 1 - self._delta / domain.inradius
        self._geometry = Euclidean(domain.as_part)
        self._unshrunk = self.x
        self._probe()

    def theory_step(self) -> Array:
        largest = self._freedom * self._running.loss_span() / (2 * self._delta)
        return self.domain.radius / (largest * math.sqrt(self.problem.horizon))

    def learn(self, feedback: Feedback) -> None:
        loss = feedback["loss"] - (self.constants.loss_floor + self.constants.loss_ceiling) / 2
        estimate = (self._freedom / self._delta * loss)[:, None] * self._direction
        self._unshrunk = moved(self._geometry, self._unshrunk, estimate, self.eta / self._shrink)
        self._probe()

    def regret_bound(self, summary: Feedback) -> Bound:
        gradient_bound = self.problem.constants.gradient_bound
        if gradient_bound is None or not self.problem.oblivious:
            return None
        largest = self._freedom * self._running.loss_span() / (2 * self._delta)
        per_round = self.eta * largest**2 / 2 + self._slack * gradient_bound * self._delta
        return self.domain.radius**2 / (2 * self.eta) + per_round * self.problem.horizon

    def _probe(self) -> None:
        direction = self.domain.tangent(self.rng.standard_normal(self.x.shape))
        self._direction = direction / np.sqrt(row_dots(direction, direction) + 1e-300)[:, None]
        self.anchor = self.domain.centre + self._shrink * (self._unshrunk - self.domain.centre)
        self.x = self.anchor + self._delta * self._direction
