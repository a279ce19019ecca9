"""The online Newton step as it is used for portfolios."""

import numpy as np

from baselines.learner import Feedback, Stepped
from baselines.learners.regularizers import Matrix
from oco_gym._support import checks
from oco_gym.losses import PortfolioLoss
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.kernels import kernel
from oco_gym.problem import Problem


@kernel
def _slope(
    gradient: Array, delta: Array, beta: float, matrix: Array, x: Array, pull: Array, out: Array
) -> None:
    """The slope of x'Ax/2 - delta b.x along the simplex.

    `matrix` is A for the centred gradients. `pull` sums what their means and b add to its slope.
    """
    games, dim = x.shape
    for i in range(games):
        mean = 0.0
        for j in range(dim):
            mean += gradient[i, j] / dim
        for j in range(dim):
            pull[i, j] += (mean + delta[i] * (1 + 1 / beta)) * (gradient[i, j] - mean)
            total = pull[i, j]
            for k in range(dim):
                total += matrix[i, j, k] * x[i, k]
            out[i, j] = total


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
        gradient, slope = feedback["gradient"], np.empty(self.x.shape)
        self._geometry.grow(gradient, self._ones, self._ones)
        _slope(gradient, self.eta, self.beta, self._geometry.matrix, self.x, self._pull, slope)
        self.x = self.domain.minimize_quadratic(self._geometry.matrix, slope, self.x)
