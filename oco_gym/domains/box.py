"""The cube."""

import math
from typing import NamedTuple

from oco_gym.domains.base import CompiledDomain
from oco_gym.numerics.arrays import Array, copy_into, row_dots_into
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.numerics.programmes import Bounded


@kernel
def _project(points: Array, low: float, high: float) -> None:
    flat = points.flat
    for i in range(points.size):
        flat[i] = min(max(flat[i], low), high)


@kernel
def _corners(directions: Array, low: float, high: float, out: Array) -> None:
    slopes, flat, middle = directions.flat, out.flat, (low + high) / 2
    for i in range(out.size):
        flat[i] = low if slopes[i] > 0 else high if slopes[i] < 0 else middle


@composable
class _BoxKernels(NamedTuple):
    low: float
    high: float

    def project_in_place(self, points: Array) -> None:
        _project(points, self.low, self.high)

    def minimize_into(self, directions: Array, points: Array, values: Array) -> None:
        _corners(directions, self.low, self.high, points)
        row_dots_into(directions, points, values)

    @kernel
    def least_into(self, directions: Array, values: Array) -> None:
        for i in range(len(values)):
            total = 0.0
            for j in range(directions.shape[1]):
                total += directions[i, j] * (self.low if directions[i, j] > 0 else self.high)
            values[i] = total

    def tangent_into(self, gradients: Array, out: Array) -> None:
        copy_into(gradients, out)


class Box(CompiledDomain, built_in=True):
    """All points whose coordinates lie within `radius` of `centre`."""

    def __init__(self, dim: int, radius: float = 1.0, centre: float = 0.0) -> None:
        super().__init__(dim, radius * math.sqrt(dim), centre)
        self.low, self.high = float(centre - radius), float(centre + radius)
        self.extent = abs(centre) + radius
        self.inradius = radius

    def _make_kernels(self) -> _BoxKernels:
        return _BoxKernels(float(self.low), float(self.high))

    def programme(self) -> Bounded:
        return Bounded(float(self.low), float(self.high), fixed_sum=False)
