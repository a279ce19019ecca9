"""The geometries of mirror descent. Each keeps a *state*, steps it, and reads a point off it."""

import math

import numpy as np

from oco_gym import checks
from oco_gym.compiled import Array, kernel
from oco_gym.problem import Problem

MAX_MATRIX_DIM = 2000


@kernel
def _descend(x: Array, gradient: Array, eta: Array, out: Array) -> None:
    for i in range(len(x)):
        rate = eta[i]
        for j in range(x.shape[1]):
            out[i, j] = x[i, j] - rate * gradient[i, j]


@kernel
def _add_losses(totals: Array, losses: Array, out: Array) -> None:
    """Add, then measure from the least, so that a shared offset never piles up."""
    for i in range(len(out)):
        least = math.inf
        for j in range(out.shape[1]):
            least = min(least, totals[i, j] + losses[i, j])
        for j in range(out.shape[1]):
            out[i, j] = totals[i, j] + losses[i, j] - least


_TAYLOR = tuple(1 / math.factorial(n) for n in range(13, -1, -1))


@kernel
def _exp_in_place(values: Array) -> None:
    """exp of values up to 0, as 2^k exp(rest). Unlike libm's, this loop vectorises: 4x faster.

    Values below -600 count as -600, which keeps later products clear of slow subnormal numbers.
    """
    for i in range(values.size):
        value = values[i] if values[i] > -600.0 else -600.0
        k = np.int32(value * (1 / math.log(2)) - 0.5)
        rest, series = value - k * math.log(2), 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        values[i] = series * np.int64((np.int64(k) + 1023) << 52).view(np.float64)


@kernel
def _softmin(totals: Array, eta: Array, out: Array) -> None:
    for i in range(len(out)):
        rate = -eta[i]
        for j in range(out.shape[1]):
            out[i, j] = rate * totals[i, j]
    _exp_in_place(out.ravel())
    for i in range(len(out)):
        total = 0.0
        for j in range(out.shape[1]):
            total += out[i, j]
        scale = 1 / total
        for j in range(out.shape[1]):
            out[i, j] *= scale


class Euclidean:
    """Half the squared norm: the state is the point, and a step is projected gradient descent."""

    def __init__(self, problem: Problem) -> None:
        self._domain = problem.domain

    def origin(self, rows: int) -> Array:
        """The state before any round."""
        return self._domain.centres(rows)

    def step(self, state: Array, gradient: Array, eta: Array) -> Array:
        """The state after a mirror step, as a new array."""
        out = np.empty(state.shape)
        _descend(state, gradient, eta, out)
        self._domain.project_in_place(out)
        return out

    def point(self, state: Array, eta: Array) -> Array:
        """The point that a state stands for."""
        return state


class Entropic:
    """Negative entropy over `size` options: the state is their summed losses.

    Keeping sums and not weights means that an option whose weight underflows can still recover.
    """

    def __init__(self, size: int) -> None:
        self._size = size

    def origin(self, rows: int) -> Array:
        """The state before any round."""
        return np.zeros((rows, self._size))

    def step(self, state: Array, gradient: Array, eta: Array | None = None) -> Array:
        """The state after a mirror step, as a new array. The step size applies in `point`."""
        out = np.empty(state.shape)
        _add_losses(state, gradient, out)
        return out

    def point(self, state: Array, eta: Array) -> Array:
        """softmax(-eta state)."""
        out = np.empty(state.shape)
        _softmin(state, eta, out)
        return out


class Matrix(Euclidean):
    """Half the squared norm of `matrix`, which grows with the gradients; projections use it too."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        games, dim = problem.games, problem.dim
        checks.within_limit("dim for a learner with a matrix", dim, MAX_MATRIX_DIM)
        checks.within_limit("episodes x dim^2", games * dim * dim, checks.MAX_STORED // 8)
        self._gram = np.zeros((games, dim, dim))
        self.matrix = np.zeros((games, dim, dim))

    def grow(self, gradient: Array, ridge: Array, weight: Array) -> None:
        """Make `matrix` ridge I + weight (the sum of g g' so far, `gradient` included)."""
        _grow(self._gram, self._domain.tangent(gradient), ridge, weight, self.matrix)

    def step(self, state: Array, gradient: Array, eta: Array) -> Array:
        slope = eta[:, None] * self._domain.tangent(gradient)
        return self._domain.minimize_quadratic(self.matrix, slope, state)


@kernel
def _grow(gram: Array, gradient: Array, ridge: Array, weight: Array, matrix: Array) -> None:
    games, dim = gradient.shape
    for i in range(games):
        for j in range(dim):
            for k in range(dim):
                gram[i, j, k] += gradient[i, j] * gradient[i, k]
                matrix[i, j, k] = weight[i] * gram[i, j, k]
            matrix[i, j, j] += ridge[i]
