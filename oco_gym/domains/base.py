"""What every domain offers, derived from a projection and a linear minimiser."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oco_gym.compiled import Array, as_rows, convert_results, row_dots
from oco_gym.solver import duality_gap, minimize


class Domain(ABC):
    """A closed, bounded convex set. Methods take batches shaped (rows, dim).

    A subclass is built as `cls(dim, radius)` from the env's options. It implements `project` and
    `linear_minimizer`, and may tighten the attributes.

    Attributes:
        centre: A point of the set, where learners start.
        radius: The largest Euclidean distance from the centre, or a bound on it.
        diameter: The largest distance between two points, or a bound on it.
        max_norm: The largest Euclidean norm of a point, or a bound on it.
        extent: The largest absolute coordinate, or a bound on it: the action space's half-width.
        inradius: The radius of a ball about the centre inside the set; 0 if none is known.
        is_simplex: Whether this is the probability simplex, on which a constant added to a
            gradient changes nothing.
    """

    is_simplex = False

    def __init_subclass__(cls) -> None:
        convert_results(cls, "project", "linear_minimizer")

    def __init__(self, dim: int, radius: float, centre: ArrayLike = 0.0) -> None:
        self.dim = dim
        self.centre: Array = np.full(dim, centre, dtype=np.float64)
        self.radius = float(radius)
        self.diameter = 2 * self.radius
        self.max_norm = float(np.linalg.norm(self.centre)) + self.radius
        self.extent = float(np.abs(self.centre).max()) + self.radius
        self.inradius = 0.0

    @abstractmethod
    def project(self, points: Array) -> Array:
        """The nearest points of the set in the Euclidean norm."""

    @abstractmethod
    def linear_minimizer(self, directions: Array) -> Array:
        """For each direction g, a point u of the set with the least g.u."""

    def project_in_place(self, points: Array) -> None:
        """Overwrite C-contiguous float64 `points` with their projections."""
        points[...] = self.project(points)

    def minimize_linear(self, directions: Array) -> tuple[Array, Array]:
        """The `linear_minimizer` and the least values."""
        points = self.linear_minimizer(directions)
        return points, row_dots(directions, points)

    def linear_minimum(self, directions: Array) -> Array:
        """For each direction g, the least g.u over the set."""
        return self.minimize_linear(directions)[1]

    def minimize_quadratic(self, matrix: Array, gradient: Array, start: Array) -> Array:
        """Minimise g.(u - s) + (u - s)'A(u - s)/2 over the set, from its point s = `start`.

        `matrix` is A: positive semidefinite, shaped (rows, dim, dim).
        """
        return self._descend_quadratic(matrix, gradient, start, steps=2000)[0]

    def project_in_norm(self, points: Array, matrix: Array) -> Array:
        """The nearest points of the set in the norm sqrt(u'Au), where `matrix` is A."""
        start = self.project(points)
        return self.minimize_quadratic(matrix, times(matrix, start - points), start)

    def tangent(self, gradients: Array) -> Array:
        """The part of each gradient that tells points of the set apart."""
        return gradients

    def squared_reach(self, points: Array) -> Array:
        """The largest squared distance from each point to the set.

        Exact where all extreme points are equally far from the centre; otherwise a bound.
        """
        offset = points - self.centre
        against = self.linear_minimum(offset) - (offset * self.centre).sum(axis=1)
        return self.radius**2 + row_dots(offset, offset) - 2 * against

    def centres(self, rows: int) -> Array:
        """A new batch of `rows` copies of the centre."""
        return self.centre[None].repeat(rows, axis=0)

    def _descend_quadratic(
        self, matrix: Array, gradient: Array, start: Array, steps: int
    ) -> tuple[Array, NDArray[np.bool_]]:
        """`minimize_quadratic` by gradient steps, and the rows that they have not finished."""
        size = np.maximum(self.radius * np.sqrt(row_dots(gradient, gradient)), 1e-150)
        model = _QuadraticModel(matrix, gradient, start, size)
        x, _, slope = minimize(
            model, self, start, relative_gap=1e-12, absolute_gap=np.inf, gradient_steps=steps
        )
        return x, duality_gap(self, x, slope) > 1e-11


class CompiledDomain(Domain):
    """A domain whose kernels supply `project_in_place` and `minimize_linear` directly."""

    def project(self, points: ArrayLike) -> Array:
        projected = np.array(points, dtype=np.float64, order="C")
        self.project_in_place(as_rows(projected))
        return projected

    def linear_minimizer(self, directions: Array) -> Array:
        return self.minimize_linear(as_rows(directions))[0].reshape(directions.shape)

    def minimize_quadratic(self, matrix: Array, gradient: Array, start: Array) -> Array:
        if self.dim <= 64:
            return self._solve_quadratic(matrix, gradient.copy(), start.copy())
        # A factorisation costs hundreds of gradient steps, which are often enough.
        x, rest = self._descend_quadratic(matrix, gradient, start, steps=100)
        if rest.any():
            slope = gradient[rest] + times(matrix[rest], x[rest] - start[rest])
            x[rest] = self._solve_quadratic(matrix[rest], slope, x[rest])
        return x

    @abstractmethod
    def _solve_quadratic(self, matrix: Array, slope: Array, x: Array) -> Array:
        """`minimize_quadratic` by an exact method, which may overwrite `slope` and `x`."""


def times(matrix: Array, vectors: Array) -> Array:
    """Each matrix times its vector."""
    return (matrix @ vectors[:, :, None])[:, :, 0]


@dataclass
class _QuadraticModel:
    matrix: Array
    gradient: Array
    start: Array
    size: Array  # of its values, so that the solver's gap is a relative one

    def __call__(self, x: Array) -> tuple[Array, Array]:
        slope = self.gradient + times(self.matrix, x - self.start)
        value = row_dots(x - self.start, self.gradient + slope) / 2
        return value / self.size, slope / self.size[:, None]

    def hessian(self, x: Array) -> Array:
        return self.matrix / self.size[:, None, None]

    def select(self, rows: NDArray[np.bool_]) -> _QuadraticModel:
        return _QuadraticModel(
            self.matrix[rows], self.gradient[rows], self.start[rows], self.size[rows]
        )
