"""The geometries of mirror descent.

Each can `move` a *state* by a mirror step, and `read` a point off it. Both write to `out`, which
may be the state itself.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from oco_gym._support import checks
from oco_gym.numerics.arrays import Array, copy_into
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.problem import Problem

MAX_MATRIX_DIM = 2000


@kernel
def _descend(x: Array, gradient: Array, eta: Array, out: Array) -> None:
    for i in range(len(x)):
        rate = eta[i]
        for j in range(x.shape[1]):
            out[i, j] = x[i, j] - rate * gradient[i, j]


@kernel
def scale_into(eta: Array, factor: float, out: Array) -> None:
    """The step sizes of a round, from those of the first."""
    for i in range(len(out)):
        out[i] = eta[i] * factor


@kernel
def _add_losses(totals: Array, losses: Array, out: Array) -> None:
    """Add, then measure from the least, so that a shared offset never piles up."""
    for i in range(len(out)):
        least = math.inf
        for j in range(out.shape[1]):
            least = min(least, totals[i, j] + losses[i, j])
        for j in range(out.shape[1]):
            out[i, j] = totals[i, j] + losses[i, j] - least


@kernel
def _softmin(totals: Array, eta: Array, out: Array) -> None:
    for i in range(len(out)):
        total = 0.0
        for j in range(out.shape[1]):
            # The floor keeps later products clear of slow subnormal numbers.
            exponent = -eta[i] * totals[i, j]
            out[i, j] = math.exp(exponent if exponent > -600 else -600.0)
            total += out[i, j]
        scale = 1 / total
        for j in range(out.shape[1]):
            out[i, j] *= scale


@composable
class Euclidean(NamedTuple):
    """Half the squared norm: the state is the point, and a step is projected gradient descent."""

    domain: Any

    def move(self, state: Array, gradient: Array, eta: Array, out: Array) -> None:
        _descend(state, gradient, eta, out)
        self.domain.project_in_place(out)

    def read(self, state: Array, eta: Array, out: Array) -> None:
        copy_into(state, out)


@composable
class Entropic(NamedTuple):
    """Negative entropy: the state is the options' summed losses, and the point softmax(-eta state).

    Keeping sums and not weights means that an option whose weight underflows can still recover.
    """

    options: int

    def move(self, state: Array, gradient: Array, eta: Array, out: Array) -> None:
        _add_losses(state, gradient, out)

    def read(self, state: Array, eta: Array, out: Array) -> None:
        _softmin(state, eta, out)


def moved(geometry: Any, state: Array, gradient: Array, eta: Array) -> Array:
    """The state after a mirror step, as a new array."""
    out = np.empty(state.shape)
    geometry.move(state, gradient, eta, out)
    return out


def point(geometry: Any, state: Array, eta: Array) -> Array:
    """The point that a state stands for, as a new array."""
    out = np.empty(state.shape)
    geometry.read(state, eta, out)
    return out


class Matrix:
    """Half the squared norm of `matrix`, which grows with the gradients; projections use it too."""

    def __init__(self, problem: Problem) -> None:
        self._domain = problem.domain
        games, dim = problem.games, problem.dim
        checks.within_limit("dim for a learner with a matrix", dim, MAX_MATRIX_DIM)
        checks.within_limit("episodes x dim^2", games * dim * dim, checks.MAX_STORED // 8)
        self._gram = np.zeros((games, dim, dim))
        self.matrix = np.zeros((games, dim, dim))

    def grow(self, gradient: Array, ridge: Array, weight: Array) -> None:
        """Make `matrix` ridge I + weight (the sum of g g' so far, `gradient` included)."""
        _grow(self._gram, self._domain.tangent(gradient), ridge, weight, self.matrix)

    def move(self, state: Array, gradient: Array, eta: Array, out: Array) -> None:
        slope = eta[:, None] * self._domain.tangent(gradient)
        out[...] = self._domain.minimize_quadratic(self.matrix, slope, state)

    def read(self, state: Array, eta: Array, out: Array) -> None:
        out[...] = state


@kernel
def _grow(gram: Array, gradient: Array, ridge: Array, weight: Array, matrix: Array) -> None:
    games, dim = gradient.shape
    for i in range(games):
        for j in range(dim):
            for k in range(dim):
                gram[i, j, k] += gradient[i, j] * gradient[i, k]
                matrix[i, j, k] = weight[i] * gram[i, j, k]
            matrix[i, j, j] += ridge[i]


@kernel
def self_tune(scale: float, offset: Array, squares: Array, eta: Array) -> None:
    """Set each game's step to scale / sqrt(offset + squares)."""
    for i in range(len(eta)):
        eta[i] = scale / math.sqrt(offset[i] + squares[i])
