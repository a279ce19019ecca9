"""The Euclidean ball."""

import math

import numpy as np

from oco_gym.compiled import Array, kernel
from oco_gym.domains.base import CompiledDomain
from oco_gym.domains.programmes import solve_on_ball


@kernel
def project_rows(points: Array, radius: float) -> None:
    limit = radius * radius * (1 + 1e-14)  # a boundary point stays as it is despite rounding
    scales = np.empty(len(points))  # first the squared norms, negated where they overflowed
    for i in range(len(points)):
        square = 0.0
        for j in range(points.shape[1]):
            square += points[i, j] ** 2
        if square == math.inf:
            square = 0.0
            for j in range(points.shape[1]):
                points[i, j] = math.ldexp(points[i, j], -600)
                square += points[i, j] ** 2
            square = -square
        scales[i] = square
    for i in range(len(points)):
        scales[i] = 1.0 if 0 <= scales[i] <= limit else radius / math.sqrt(abs(scales[i]))
    for i in range(len(points)):
        scale = scales[i]
        for j in range(points.shape[1]):
            points[i, j] *= scale


@kernel
def _minimize_linear(directions: Array, radius: float, points: Array, values: Array) -> None:
    """Fill in the least values, and the minimisers unless `points` is empty."""
    for i in range(len(values)):
        square = 0.0
        for j in range(directions.shape[1]):
            square += directions[i, j] ** 2
        values[i] = square
    for i in range(len(values)):
        values[i] = -radius * math.sqrt(values[i])
    for i in range(len(points)):
        scale = radius * radius / values[i] if values[i] else 0.0
        for j in range(points.shape[1]):
            points[i, j] = scale * directions[i, j]


class Ball(CompiledDomain):
    """All points of Euclidean norm at most `radius`.

    >>> Ball(2).project([[3.0, 4.0], [0.3, 0.4]])
    array([[0.6, 0.8],
           [0.3, 0.4]])
    """

    def __init__(self, dim: int, radius: float = 1.0) -> None:
        super().__init__(dim, radius)
        self.inradius = self.radius

    def project_in_place(self, points: Array) -> None:
        project_rows(points, self.radius)

    def minimize_linear(self, directions: Array) -> tuple[Array, Array]:
        points, values = np.empty(directions.shape), np.empty(len(directions))
        _minimize_linear(directions, self.radius, points, values)
        return points, values

    def linear_minimum(self, directions: Array) -> Array:
        values = np.empty(len(directions))
        _minimize_linear(directions, self.radius, np.empty((0, 0)), values)
        return values

    def _solve_quadratic(self, matrix: Array, slope: Array, x: Array) -> Array:
        solution = np.empty(x.shape)
        solve_on_ball(matrix, slope, x, self.radius, solution)
        self.project_in_place(solution)
        return solution
