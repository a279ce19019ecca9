"""The Euclidean ball."""

import math
from typing import NamedTuple

import numpy as np

from oco_gym.domains.base import CompiledDomain
from oco_gym.numerics.arrays import Array, copy_into
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.numerics.programmes import OnBall


@kernel
def _project(points: Array, radius: float) -> None:
    rows, dim = points.shape
    for i in range(rows):
        square = 0.0
        for j in range(dim):
            square += points[i, j] ** 2
        scale = radius / np.sqrt(square)
        scale = scale if scale < 1 - 5e-15 else 1.0  # a boundary point stays despite rounding
        if square == math.inf:
            square = 0.0
            for j in range(dim):
                points[i, j] = math.ldexp(points[i, j], -600)
                square += points[i, j] ** 2
            scale = radius / math.sqrt(square)
        for j in range(dim):
            points[i, j] *= scale


@kernel
def _least_values(directions: Array, radius: float, values: Array) -> None:
    for i in range(len(values)):
        square = 0.0
        for j in range(directions.shape[1]):
            square += directions[i, j] ** 2
        values[i] = square
    for i in range(len(values)):
        values[i] = -radius * math.sqrt(values[i])


@kernel
def _least_points(directions: Array, radius: float, values: Array, points: Array) -> None:
    for i in range(len(points)):
        scale = radius * radius / values[i] if values[i] else 0.0
        for j in range(points.shape[1]):
            points[i, j] = scale * directions[i, j]


@composable
class _BallKernels(NamedTuple):
    radius: float

    def project_in_place(self, points: Array) -> None:
        _project(points, self.radius)

    def minimize_into(self, directions: Array, points: Array, values: Array) -> None:
        _least_values(directions, self.radius, values)
        _least_points(directions, self.radius, values, points)

    def least_into(self, directions: Array, values: Array) -> None:
        _least_values(directions, self.radius, values)

    def tangent_into(self, gradients: Array, out: Array) -> None:
        copy_into(gradients, out)


class Ball(CompiledDomain, built_in=True):
    """All points of Euclidean norm at most `radius`.

    >>> Ball(2).project([[3.0, 4.0], [0.3, 0.4]])
    array([[0.6, 0.8],
           [0.3, 0.4]])
    """

    def __init__(self, dim: int, radius: float = 1.0) -> None:
        super().__init__(dim, radius)
        self.inradius = self.radius

    def _make_kernels(self) -> _BallKernels:
        return _BallKernels(float(self.radius))

    def programme(self) -> OnBall:
        return OnBall(float(self.radius))
