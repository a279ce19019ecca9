"""Follow the regularised leader."""

import math
from typing import NamedTuple

import numpy as np

from baselines.learner import Bound, Feedback, Stepped
from baselines.learners.kernel_learner import KernelLearner
from baselines.learners.regularizers import Euclidean, scale_into
from oco_gym.numerics.arrays import Array, add_to
from oco_gym.numerics.composition import composable


@composable
class _LazyStep(NamedTuple):
    geometry: Euclidean
    decays: bool
    centres: Array
    summed: Array
    rate: Array

    def learn(self, t: int, x: Array, eta: Array, gradient: Array, outcome: Array) -> None:
        self.geometry.domain.tangent_into(gradient, x)
        add_to(self.summed, x)
        scale_into(eta, 1 / math.sqrt(t + 1) if self.decays else 1.0, self.rate)
        self.geometry.move(self.centres, self.summed, self.rate, x)


class FTRL(KernelLearner, Stepped, built_in=True):
    """Plays P(c - eta_t S), for S the summed gradients and eta_t = r / (G sqrt(2t)).

    Bound: rG sqrt(2T). With a constant `step_size`, r^2/(2 eta) + eta G^2 T/2.
    """

    uses = ("gradient_bound",)

    def start(self) -> None:
        geometry, total = Euclidean(self.domain.as_part), np.zeros_like(self.x)
        self.rule = _LazyStep(geometry, self._decays(), self.x.copy(), total, np.empty(len(total)))

    def theory_step(self) -> Array | float:
        return self.domain.radius / (self.constants.gradient_bound * math.sqrt(2))

    def _decays(self) -> bool:
        return not self.step_size

    def regret_bound(self, summary: Feedback) -> Bound:
        r, g, horizon = self.domain.radius, self.constants.gradient_bound, self.problem.horizon
        if self.step_size:
            return r**2 / (2 * self.eta) + self.eta * g**2 * horizon / 2
        return r * g * math.sqrt(2 * horizon)
