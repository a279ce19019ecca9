"""The Euclidean ball."""

import math

import numpy as np

from oco_gym.compiled import Array, kernel
from oco_gym.domains.base import CompiledDomain, times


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


@kernel
def _trust_region(curvatures: Array, slopes: Array, start: Array, radius: float) -> None:
    """Solve the diagonal problem in place on `start`, by Newton's method on 1/norm."""
    rows, dim = start.shape
    for i in range(rows):
        # Flat directions get a faint pull towards the start, which makes the solution unique.
        floor = 1e-150
        for j in range(dim):
            floor = max(floor, 1e-16 * curvatures[i, j], 1e-16 * abs(slopes[i, j]) / radius)
        multiplier = 0.0
        for j in range(dim):
            curvatures[i, j] = max(curvatures[i, j], floor)
            slopes[i, j] = curvatures[i, j] * start[i, j] - slopes[i, j]
            multiplier = max(multiplier, abs(slopes[i, j]) / radius - curvatures[i, j])
        for _ in range(100):
            square = rate = 0.0
            for j in range(dim):
                start[i, j] = slopes[i, j] / (curvatures[i, j] + multiplier)
                square += start[i, j] ** 2
                rate += start[i, j] ** 2 / (curvatures[i, j] + multiplier)
            excess = math.sqrt(square) / radius - 1
            if excess <= 1e-15:
                break
            multiplier += excess * square / rate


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

    def minimize_quadratic(self, matrix: Array, gradient: Array, start: Array) -> Array:
        curvatures, axes = np.linalg.eigh(matrix)
        to_axes = axes.transpose(0, 2, 1)
        point = times(to_axes, start)
        _trust_region(curvatures, times(to_axes, gradient), point, self.radius)
        return self.project(times(axes, point))
