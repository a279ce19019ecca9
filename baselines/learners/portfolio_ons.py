"""The online Newton step as it is used for portfolios."""

import numpy as np

from baselines.learner import Feedback, Stepped
from baselines.regularizers import Matrix
from oco_gym import checks
from oco_gym.domains.base import times
from oco_gym.losses import PortfolioLoss
from oco_gym.problem import Problem


class PortfolioONS(Stepped):
    """The form of Agarwal, Hazan, Kale and Schapire (2006), at their experiments' settings.

    With g = v/(v.x), A = I + the sum of g g' and b = (1 + 1/beta) (the sum of g), it plays the
    projection of delta A^-1 b onto the simplex in the norm of A.

    Bound: none at these settings.

    Args:
        step_size: delta; 1/8 by default.
        beta: beta.
    """

    def __init__(self, step_size: float | None = None, beta: float = 1.0) -> None:
        super().__init__(step_size)
        self.beta = checks.positive("beta", beta)

    def check(self, problem: Problem) -> None:
        self.require(isinstance(problem.loss, PortfolioLoss), "the Portfolio game", problem)

    def start(self) -> None:
        self._geometry = Matrix(self.problem)
        self._ones, self._pull = np.ones(self.problem.games), np.zeros_like(self.x)

    def theory_step(self) -> float:
        return 1 / 8

    def learn(self, feedback: Feedback) -> None:
        # Only the objective's slope along the simplex matters. There the identity contributes
        # x - c, and a round contributes h (g.x - delta (1 + 1/beta)), for h its centred g.
        gradient = feedback["gradient"]
        self._geometry.grow(gradient, self._ones, self._ones)
        offset = gradient.mean(axis=1) + self.eta * (1 + 1 / self.beta)
        self._pull += offset[:, None] * self.domain.tangent(gradient)
        slope = times(self._geometry.matrix, self.x - self.domain.centre) + self._pull
        self.x = self._geometry.step(self.x, slope, self._ones)
