"""Convex minimisation that needs no smoothness: the level method, for a batch of functions.

Each subgradient is kept as a *cut*, a plane below the function, and each projection as a plane
around the domain. A step goes to the nearest point at which all cuts are below a level between the
bounds (Lemaréchal, Nemirovskii and Nesterov, 1995). That is a least-distance programme, which
non-negative least squares solves. Its multipliers mix the cuts into one, whose least value over
the domain is a bound from below, however well they were computed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from oco_gym.numerics.arrays import Array, lengths, row_dots
from oco_gym.numerics.composition import Rows, RowState
from oco_gym.numerics.solver import ConvexSet, Objective


def slots(dim: int) -> int:
    """How many cuts are kept for a function: well above the dim + 1 that can bind at once."""
    return min(3 * dim + 12, 320)


class Cuts(RowState):
    """The planes value + slope.(u - point) of each function, which may be kept for the next solve.

    Attributes:
        of_function: 1 for a cut of the function, and 0 for one of the domain or an empty slot.
        weights: The mix that gave the last bound from below.
        idle: The steps since each plane last bound.
    """

    def __init__(self, start: Array) -> None:
        rows, dim = start.shape
        self.points = np.repeat(start[:, None], slots(dim), axis=1)
        self.slopes = np.zeros(self.points.shape)
        self.values, self.of_function, self.weights = np.zeros((3, rows, slots(dim)))
        self.idle = np.full(self.values.shape, 1e9)

    def add_term(self, rows: Rows, term: Callable[[Array], tuple[Array, Array]]) -> None:
        """Add to these functions a `term`, which gives values and slopes at their points."""
        values, slopes = term(self.points[rows])
        self.values[rows] += self.of_function[rows] * values
        self.slopes[rows] += self.of_function[rows, :, None] * slopes

    def minimize(
        self, objective: Objective, domain: ConvexSet, rows: Rows, start: Array, steps: int
    ) -> tuple[Array, Array, Array]:
        """Descend from `start` until the gap of each of these `rows` is small, or stops closing.

        Returns:
            The best points, their values and their gaps.
        """
        best, (upper, slope) = start.copy(), objective(start)
        lower = self._bound(domain, rows, best)
        lower = np.maximum(lower, upper - row_dots(slope, best) + domain.linear_minimum(slope))
        self._keep(rows, best, upper, domain.tangent(slope), of_function=True)
        going, caution = np.arange(len(rows)), np.full(len(rows), 0.5)
        narrowest, idle = np.full(len(rows), np.inf), np.zeros(len(rows))
        for _ in range(steps):
            gap = upper[going] - lower[going]
            closing = gap < 0.99 * narrowest[going]
            narrowest[going[closing]] = gap[closing]
            idle[going] = np.where(closing, 0, idle[going] + 1)
            stay = (gap > objective.goal(upper[going])) & (idle[going] < 4 * self.values.shape[1])
            if not stay.any():
                break
            if not stay.all():
                objective, going, gap = objective.select(stay), going[stay], gap[stay]
            some, centre = rows[going], best[going]
            level = lower[going] + caution[going] * gap
            target = self._nearest(some, centre, level, domain.radius)
            lower[going] = np.maximum(lower[going], self._bound(domain, some, centre))
            unreachable = lower[going] >= level
            target[unreachable] = centre[unreachable]
            x = domain.project(target)
            value, slope = objective(x)
            self._fence(domain, some, x, target - x)
            new = ~unreachable
            self._keep(some[new], x[new], value[new], domain.tangent(slope)[new], of_function=True)
            # Where the cuts foretold the value, they are likely to be right further down too.
            foretold = value <= level + 1e-3 * caution[going] * gap
            caution[going] = np.where(foretold, np.maximum(caution[going] ** 2, 1e-6), 0.5)
            better = value < upper[going]
            best[going[better]], upper[going[better]] = x[better], value[better]
        return best, upper, np.maximum(upper - lower, 0.0)

    def _fence(self, domain: ConvexSet, rows: Rows, x: Array, outward: Array) -> None:
        """Keep the domain's planes at `x`, where a projection has moved a point by `outward`."""
        size = lengths(outward)
        if (moved := size > 1e-14 * lengths(x)).any():
            # From far out, so that the plane's normal is not mostly rounding.
            far = x[moved] + outward[moved] * (domain.radius / size[moved, None])
            foot = domain.project(far)
            normal = domain.tangent(far - foot)
            slack = 1e-14 * domain.radius * lengths(foot)
            self._keep(rows[moved], foot, -slack, normal, of_function=False)

    def _heights(self, rows: Rows, x: Array) -> Array:
        return self.values[rows] + ((x[:, None] - self.points[rows]) * self.slopes[rows]).sum(2)

    def _bound(self, domain: ConvexSet, rows: Rows, x: Array) -> Array:
        weights = self.weights[rows]
        slope = (weights[..., None] * self.slopes[rows]).sum(axis=1)
        least = (weights * self._heights(rows, x)).sum(axis=1) - row_dots(slope, x)
        return np.where(weights.any(axis=1), least + domain.linear_minimum(slope), -np.inf)

    def _nearest(self, rows: Rows, centre: Array, level: Array, radius: float) -> Array:
        """The nearest point to `centre` under all planes at this `level`; also sets `weights`."""
        from scipy.optimize import nnls

        slopes, of_function = self.slopes[rows], self.of_function[rows]
        norms = np.maximum(lengths(slopes), 1e-150)
        beyond = (self._heights(rows, centre) - of_function * level[:, None]) / norms
        unit = np.clip(beyond.max(axis=1, keepdims=True), 1e-150, radius)
        planes = np.dstack([-slopes / norms[..., None], np.clip(beyond / unit, -1e8, 1e8)])
        aim, mix = np.eye(1, planes.shape[2], planes.shape[2] - 1)[0], np.zeros(norms.shape)
        for row, matrix in enumerate(planes):
            mix[row] = nnls(matrix.T, aim, maxiter=50 * len(matrix))[0]
        self.idle[rows] = np.where(mix > 0, 0, self.idle[rows] + 1)
        weights = of_function * mix / norms
        self.weights[rows] = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        residual = (mix[..., None] * planes).sum(axis=1) - aim
        return centre + unit * residual[:, :-1] / np.maximum(-residual[:, -1:], 1e-14)

    def _keep(self, rows: Rows, x: Array, value: Any, slope: Array, of_function: bool) -> None:
        at = rows, self.idle[rows].argmax(axis=1)
        self.points[at], self.values[at], self.slopes[at] = x, value, slope
        self.of_function[at], self.idle[at] = of_function, 0
        # A mix that has lost a member no longer sums to 1.
        self.weights[rows[self.weights[at] > 0]] = 0
