"""The cube."""

import math

import numpy as np

from oco_gym.compiled import Array, kernel, row_dots
from oco_gym.domains.base import CompiledDomain
from oco_gym.domains.programmes import solve_bounded


@kernel
def project_rows(points: Array, low: float, high: float) -> None:
    flat = points.ravel()
    for i in range(flat.size):
        flat[i] = min(max(flat[i], low), high)


@kernel
def _corners(directions: Array, low: float, high: float, out: Array) -> None:
    slopes, flat, middle = directions.ravel(), out.ravel(), (low + high) / 2
    for i in range(flat.size):
        flat[i] = low if slopes[i] > 0 else high if slopes[i] < 0 else middle


class Box(CompiledDomain):
    """All points whose coordinates lie within `radius` of `centre`."""

    def __init__(self, dim: int, radius: float = 1.0, centre: float = 0.0) -> None:
        super().__init__(dim, radius * math.sqrt(dim), centre)
        self.low, self.high = float(centre - radius), float(centre + radius)
        self.extent = abs(centre) + radius
        self.inradius = radius

    def project_in_place(self, points: Array) -> None:
        project_rows(points, self.low, self.high)

    def minimize_linear(self, directions: Array) -> tuple[Array, Array]:
        points = np.empty(directions.shape)
        _corners(directions, self.low, self.high, points)
        return points, row_dots(directions, points)

    def _solve_quadratic(self, matrix: Array, slope: Array, x: Array) -> Array:
        solve_bounded(matrix, slope, x, self.low, self.high, False)
        return x
