"""The comparator of Regression, exact to rounding at a fixed cost a round."""

import math
from typing import Any

import numpy as np

from oco_gym._support import checks
from oco_gym.numerics.arrays import Array, copy_into, dot, lengths, times
from oco_gym.numerics.kernels import allocating_kernel, helper, pasted
from oco_gym.numerics.programmes import DAMPING, FAINT_DAMPING, damp
from oco_gym.regret.hindsight import ROUNDING, Accuracy, IterativeHindsight, reference_column

_MOST_STEPS, _PATIENCE = 100, 3


class LeastSquares(IterativeHindsight):
    """Keeps the triangular factor of the rows (a, y), which has the same sum of squares.

    The Hessian only proposes steps. Values and gradients come from the factor, so that large
    targets do not cancel. On the simplex, rows are taken less their `reference_column`.
    """

    def __init__(self, domain: Any, games: int, accuracy: Accuracy) -> None:
        dim = domain.dim
        checks.within_limit("games x dim^2", games * dim * dim, checks.MAX_STORED // 2)
        self._rules = domain.as_part, domain.programme(), domain.is_simplex, accuracy
        self._factor = np.zeros((games, dim + 1, dim + 1))
        self._hessian, self._point = np.zeros((games, dim, dim)), domain.centres(games)
        self._references = np.zeros(games, np.intp)
        self._seen, self.missed = 0, np.zeros(games)

    def extend_into(self, outcomes: Array, best: Array, gap: Array, scratch: Any) -> None:
        state = self._factor, self._hessian, self._point, self._references, self.missed
        _extend(*self._rules, *state, self._seen, outcomes, best, gap)
        self._seen += len(outcomes) // len(self._point)

    def point(self) -> Array:
        return self._point.copy()

    def total(self, x: Array) -> Array:
        return lengths(times(self._factor[..., :-1], x) - self._factor[..., -1]) ** 2


@allocating_kernel
def _extend(
    domain: Any,
    programme: Any,
    on_simplex: bool,
    accuracy: Accuracy,
    factors: Array,
    hessians: Array,
    points: Array,
    references: Any,
    missed: Array,
    seen: int,
    outcomes: Array,
    best: Array,
    gaps: Array,
) -> None:
    (games, dim), row = points.shape, np.empty(outcomes.shape[1])
    work = np.empty((dim, dim)), np.empty((2, dim)), np.empty((1, dim)), np.empty(2)
    for i in range(games):
        factor, hessian, point = factors[i], hessians[i], points[i]
        if not seen:
            references[i] = reference_column(outcomes[i], dim)
        for k in range(len(outcomes) // games):
            t, n = seen + k + 1, k * games + i
            level = outcomes[n, references[i]] if on_simplex else 0.0
            for j in range(len(row)):
                row[j] = outcomes[n, j] - level
            _add_row(row, factor, hessian)
            value = gap = math.nan
            if accuracy.shows(t):
                goal = accuracy.tolerance if t < accuracy.horizon else 0.0
                value, gap, noise = _solve(domain, programme, factor, hessian, point, goal, work)
                # The gap is of first order in the point's error, and the value's of second.
                promise = accuracy.tolerance or 1e-6 * (value + _mean_square_target(factor, t))
                if gap > max(promise, ROUNDING * value + 1e3 * noise):
                    missed[i] = max(missed[i], gap)
            best[n], gaps[n] = value, gap


@helper
def _mean_square_target(factor: Array, rounds: int) -> float:
    total = 0.0
    for j in range(len(factor)):
        total += factor[j, -1] ** 2
    return total / rounds


@helper
def _add_row(row: Array, factor: Array, hessian: Array) -> None:
    """Rotate `row` into the factor, by Givens rotations."""
    for j in range(len(hessian)):
        for m in range(len(hessian)):
            hessian[j, m] += 2 * row[j] * row[m]
    for j in range(len(row)):
        # A column that rounding alone sets apart from the earlier ones gets no pivot. Such pivots
        # would shrink from column to column until a rotation lost its precision.
        rounding = 1e-28 * hessian[j, j] if j < len(hessian) else 0.0
        if factor[j, j] or row[j] ** 2 > rounding:
            size = math.sqrt(factor[j, j] ** 2 + row[j] ** 2)
            cosine, sine = factor[j, j] / size, row[j] / size
            for m in range(j, len(row)):
                kept = factor[j, m]
                factor[j, m], row[m] = cosine * kept + sine * row[m], cosine * row[m] - sine * kept


@helper
def _evaluate(factor: Array, x: Array, gradient: Array) -> tuple[float, float]:
    """Fill in the gradient at `x`; return the total loss there, and its rounding error."""
    value = noise = 0.0
    for j in range(len(x)):
        gradient[j] = 0.0
    for j in range(len(factor)):
        residual, error = -factor[j, -1], 1e-15 * abs(factor[j, -1])
        for m in range(j, len(x)):
            residual += factor[j, m] * x[m]
            error += 1e-15 * abs(factor[j, m] * x[m])
        for m in range(j, len(x)):
            gradient[m] += 2 * residual * factor[j, m]
        value += residual * residual
        noise += (2 * abs(residual) + error) * error
    return value, noise


@helper
def _charge_faint(factor: Array, gradient: Array, budget: float, rest: Array) -> float:
    """Split the `gradient` into 2 R'w, for the factor R, and the `rest`. Return |w|^2.

    The first part can lower the loss by no more than that at any radius, where a duality gap would
    multiply it by the radius. It takes each entry that costs less than the `budget`.
    """
    cost = 0.0
    copy_into(gradient, rest)
    for j in range(len(rest)):
        if 0 < abs(rest[j]) <= 2 * math.sqrt(budget) * abs(factor[j, j]):
            w, rest[j] = rest[j] / (2 * factor[j, j]), 0.0
            cost += w * w
            for m in range(j + 1, len(rest)):
                rest[m] -= 2 * w * factor[j, m]
    return cost


@pasted
def _solve(
    domain: Any, programme: Any, factor: Array, hessian: Array, point: Array, goal: float, work: Any
) -> tuple[float, float, float]:
    """Move `point` to the optimum; return its total loss, its gap, and the loss's rounding."""
    matrix, slopes, trials, least = work
    slope, rest, x = slopes[0], slopes[1], trials[0]
    # The factor's last entry is the residual of the fit without constraints.
    upper, lower, noise, idle = math.inf, factor[-1, -1] ** 2, 0.0, 0
    copy_into(point, x)
    for step in range(_MOST_STEPS):
        before = upper - lower
        value, noise = _evaluate(factor, x, slope)
        cost = _charge_faint(factor, slope, noise, rest)
        domain.least_into(slopes, least)
        fall = min(dot(slope, x) - least[0], dot(rest, x) - least[1] + cost)
        lower = max(lower, value - noise - fall)
        fell = value < upper - noise
        if fell or step < 2:
            upper = value
            copy_into(x, point)
        idle = 0 if fell or upper - lower < before / 2 else idle + 1
        if idle == _PATIENCE or (step and upper - lower <= max(goal, ROUNDING * upper + 2 * noise)):
            break
        damp(hessian, DAMPING if step < 2 else FAINT_DAMPING, matrix)
        programme.solve(matrix, slope, x)
        domain.project_in_place(trials)
    return upper, max(upper - lower, 0.0), noise
