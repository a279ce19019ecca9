"""AdaGrad with one step size for all coordinates."""

import math

import numpy as np

from baselines.learner import Bound, Feedback, Stepped
from baselines.regularizers import Euclidean
from oco_gym.compiled import row_dots


class AdaGrad(Stepped):
    """Gradient descent with the step eta / sqrt(A_t), for A_t the summed squared gradient norms.

    The default eta is D / sqrt(2), which needs no bound on the gradients.

    Bound: (D^2/(2 eta) + eta) sqrt(A_T), by default D sqrt(2 A_T). It is known only after play.
    """

    def start(self) -> None:
        self._geometry = Euclidean(self.problem)
        self._squares = np.full(self.problem.games, 1e-300)

    def theory_step(self) -> float:
        return self.domain.diameter / math.sqrt(2)

    def learn(self, feedback: Feedback) -> None:
        gradient = self.domain.tangent(feedback["gradient"])
        self._squares += row_dots(gradient, gradient)
        self.x = self._geometry.step(self.x, gradient, self.eta / np.sqrt(self._squares))

    def regret_bound(self, summary: Feedback) -> Bound:
        if self.t < self.problem.horizon:
            return None
        return (self.domain.diameter**2 / (2 * self.eta) + self.eta) * np.sqrt(self._squares)
