"""The online Newton step as it is used for portfolios."""

import numpy as np

from baselines.learner import Bound, Feedback, Stepped
from baselines.learners.regularizers import Matrix
from oco_gym._support import checks
from oco_gym.losses import PortfolioLoss
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.kernels import kernel
from oco_gym.problem import Problem


@kernel
def _slope(
    gradient: Array, weight: Array, matrix: Array, x: Array, sums: Array, out: Array
) -> None:
    """The slope of x'Ax/2 - delta b.x along the simplex, for `weight` = delta (1 + 1/beta).

    `matrix` is A for the centred gradients. `sums` holds their sum, plain and times their means.
    """
    games, dim = x.shape
    for i in range(games):
        mean = 0.0
        for j in range(dim):
            mean += gradient[i, j] / dim
        for j in range(dim):
            sums[0, i, j] += gradient[i, j] - mean
            sums[1, i, j] += mean * (gradient[i, j] - mean)
            total = weight[i] * sums[0, i, j] + sums[1, i, j]
            for k in range(dim):
                total += matrix[i, j, k] * x[i, k]
            out[i, j] = total


class PortfolioONS(Stepped):
    """The online Newton step in the form of Agarwal, Hazan, Kale and Schapire (2006).

    With g = v/(v.x), A = I + the sum of g g' and b = (1 + 1/beta) (the sum of g), it plays the
    projection of delta A^-1 b onto the simplex in the norm of A.

    `step_size=0.125` gives the paper's experiments. That setting moves towards the assets that
    lost, which pays where prices revert and has linear regret elsewhere.

    Bound: beta/2 + (N/(2 beta)) ln(1 + G^2 T/N), with the default arguments.

    Args:
        step_size: delta; 1 by default.
        beta: By default twice the loss's beta-convexity, or 1 if `step_size` is given.
    """

    def __init__(self, step_size: float | None = None, beta: float | None = None) -> None:
        super().__init__(step_size)
        self.beta = checks.optional_positive("beta", beta)
        self._by_theory = step_size is None and beta is None
        self.uses = ("beta", "gradient_bound") if self._by_theory else ()

    def check(self, problem: Problem) -> None:
        self.require(isinstance(problem.loss, PortfolioLoss), "the Portfolio game", problem)
        self.require(not self._by_theory or problem.constants.beta != 0, "beta above 0", problem)

    def start(self) -> None:
        self._geometry = Matrix(self.problem)
        self._ones, self._sums = np.ones(self.problem.games), np.zeros((2, *self.x.shape))

    def theory_step(self) -> float:
        return 1.0

    def tune(self) -> None:
        super().tune()
        self._beta = 2 * self.constants.beta if self._by_theory else self.beta or 1.0
        self._weight = self.eta * (1 + 1 / self._beta)

    def learn(self, feedback: Feedback) -> None:
        gradient, slope = feedback["gradient"], np.empty(self.x.shape)
        self._geometry.grow(gradient, self._ones, self._ones)
        _slope(gradient, self._weight, self._geometry.matrix, self.x, self._sums, slope)
        self.x = self.domain.minimize_quadratic(self._geometry.matrix, slope, self.x)

    def regret_bound(self, summary: Feedback) -> Bound:
        if not self._by_theory:
            return None
        # It follows the leader on beta |x|^2/2 plus the quadratics that lie under the losses.
        dim, squares = self.problem.dim, self.constants.gradient_bound**2 * self.problem.horizon
        return self._beta / 2 + dim / (2 * self._beta) * np.log1p(squares / dim)
