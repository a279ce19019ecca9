"""The probability simplex, and the L1 ball, which is a simplex in each orthant."""

import math

import numpy as np

from oco_gym.compiled import Array, kernel
from oco_gym.domains.base import CompiledDomain
from oco_gym.domains.programmes import solve_bounded


@kernel
def project_rows(points: Array, mass: float, signed: bool) -> None:
    """Lower all sizes by one threshold so that the positive ones sum to `mass` (Michelot)."""
    rows, dim = points.shape
    slack = mass * 1e-14  # a point of the set stays as it is despite rounding
    for i in range(rows):
        total, top, bottom = 0.0, -math.inf, math.inf
        for j in range(dim):
            size = abs(points[i, j]) if signed else points[i, j]
            total += size
            top, bottom = max(top, size), min(bottom, size)
        if total <= mass + slack and (signed or (bottom >= 0 and total >= mass - slack)):
            continue
        # Sizes are measured from the largest, so that 1e30 loses no precision.
        threshold, kept = -mass, dim + 1
        while True:
            total, count = 0.0, 0
            for j in range(dim):
                size = (abs(points[i, j]) if signed else points[i, j]) - top
                total += size if size > threshold else 0.0
                count += size > threshold
            if count >= kept:
                break
            threshold, kept = (total - mass) / count, count
        for j in range(dim):
            size = (abs(points[i, j]) if signed else points[i, j]) - top
            size = max(size - threshold, 0.0)
            points[i, j] = math.copysign(size, points[i, j]) if signed else size


@kernel
def _best_vertex(
    directions: Array, mass: float, signed: bool, points: Array, values: Array
) -> None:
    """Fill in the least values, and mark the vertices in `points` unless it is empty."""
    for i in range(len(values)):
        least, best = math.inf, 0
        for j in range(directions.shape[1]):
            value = -abs(directions[i, j]) if signed else directions[i, j]
            best = j if value < least else best
            least = min(least, value)
        values[i] = mass * least
        if len(points):
            points[i, best] = -mass * np.sign(directions[i, best]) if signed else mass


@kernel
def _centre_rows(gradients: Array, out: Array) -> None:
    rows, dim = out.shape
    for i in range(rows):
        total = 0.0
        for j in range(dim):
            total += gradients[i, j]
        for j in range(dim):
            out[i, j] = gradients[i, j] - total / dim


class _VertexHull(CompiledDomain):
    """The hull of `mass` times the unit vectors, and of their negatives if `signed`."""

    mass: float
    signed: bool

    def project_in_place(self, points: Array) -> None:
        project_rows(points, self.mass, self.signed)

    def minimize_linear(self, directions: Array) -> tuple[Array, Array]:
        points = np.zeros(directions.shape)
        return points, self._least(directions, points)

    def linear_minimum(self, directions: Array) -> Array:
        return self._least(directions, np.empty((0, 0)))

    def _least(self, directions: Array, points: Array) -> Array:
        values = np.empty(len(directions))
        _best_vertex(directions, self.mass, self.signed, points, values)
        return values


class Simplex(_VertexHull):
    """All points with non-negative coordinates that sum to 1. Ties go to the first vertex.

    >>> Simplex(3).project([1.0, 0.5, -2.0])
    array([0.75, 0.25, 0.  ])
    """

    is_simplex, mass, signed = True, 1.0, False

    def __init__(self, dim: int, radius: float = 1.0) -> None:
        if radius != 1:
            raise ValueError(f"the simplex has no radius to set, got radius={radius!r}")
        # One point has radius 0; any positive bound keeps the step sizes finite.
        super().__init__(dim, math.sqrt(1 - 1 / max(dim, 2)), 1 / dim)
        self.diameter, self.max_norm, self.extent = math.sqrt(2), 1.0, 1.0
        self.inradius = 1 / math.sqrt(dim * max(dim - 1, 1))

    def tangent(self, gradients: Array) -> Array:
        out = np.empty(gradients.shape)
        _centre_rows(gradients, out)
        return out

    def _solve_quadratic(self, matrix: Array, slope: Array, x: Array) -> Array:
        solve_bounded(matrix, slope, x, 0.0, math.inf, True)
        self.project_in_place(x)
        return x


class L1Ball(_VertexHull):
    """All points whose absolute coordinates sum to at most `radius`."""

    signed = True

    def __init__(self, dim: int, radius: float = 1.0) -> None:
        super().__init__(dim, radius)
        self.mass = self.radius
        self.inradius = radius / math.sqrt(dim)

    def _solve_quadratic(self, matrix: Array, slope: Array, x: Array) -> Array:
        dim = self.dim
        # The same problem on a simplex: positive parts, negative parts and the unused radius.
        unused = np.maximum(self.radius - np.abs(x).sum(axis=1, keepdims=True), 0)
        weights = np.hstack([np.maximum(x, 0), np.maximum(-x, 0), unused])
        lifted = np.zeros((len(x), 2 * dim + 1, 2 * dim + 1))
        lifted[:, :dim, :dim] = lifted[:, dim:-1, dim:-1] = matrix
        lifted[:, :dim, dim:-1] = lifted[:, dim:-1, :dim] = -matrix
        slopes = np.hstack([slope, -slope, np.zeros_like(unused)])
        solve_bounded(lifted, slopes, weights, 0.0, math.inf, True)
        return self.project(weights[:, :dim] - weights[:, dim:-1])
