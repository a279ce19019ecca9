"""Follow the regularised leader."""

import math

import numpy as np

from baselines.learner import Bound, Feedback, Stepped
from baselines.regularizers import Euclidean
from oco_gym.compiled import Array


class FTRL(Stepped):
    """Plays P(c - eta_t S), for S the summed gradients and eta_t = r / (G sqrt(2t)).

    Bound: rG sqrt(2T). With a constant `step_size`, r^2/(2 eta) + eta G^2 T/2.
    """

    uses = ("gradient_bound",)

    def start(self) -> None:
        self._geometry = Euclidean(self.problem)
        self._centres, self._total = self.x.copy(), np.zeros_like(self.x)

    def theory_step(self) -> Array | float:
        return self.domain.radius / (self.constants.gradient_bound * math.sqrt(2))

    def next_step(self) -> Array:
        """The step size for the coming round."""
        return self.eta if self.step_size else self.eta / math.sqrt(self.t + 1)

    def learn(self, feedback: Feedback) -> None:
        self._total += self.domain.tangent(feedback["gradient"])
        self.x = self._geometry.step(self._centres, self._total, self.next_step())

    def regret_bound(self, summary: Feedback) -> Bound:
        r, g, horizon = self.domain.radius, self.constants.gradient_bound, self.problem.horizon
        if self.step_size:
            return r**2 / (2 * self.eta) + self.eta * g**2 * horizon / 2
        return r * g * math.sqrt(2 * horizon)
