"""An exact quadratic programme for boxes and simplices: the primal active-set method."""

import math

import numpy as np
from numpy.typing import NDArray

from oco_gym.compiled import Array, kernel


@kernel
def _newton_step(
    matrix: Array, slope: Array, free: NDArray[np.int64], pivot: int, factor: Array, step: Array
) -> None:
    """Solve for the `free` coordinates by Cholesky; a `pivot` >= 0 moves against their sum."""
    count = len(free)
    for a in range(count):
        i = free[a]
        step[a] = -slope[i]
        for b in range(a + 1):
            j = free[b]
            entry = matrix[i, j]
            if pivot >= 0:
                entry += matrix[pivot, pivot] - matrix[i, pivot] - matrix[pivot, j]
            for c in range(b):
                entry -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = entry / factor[b, b]
            else:
                # A flat direction gets a faint curvature, so that it runs to a bound.
                scale = matrix[i, i] + (matrix[pivot, pivot] if pivot >= 0 else 0.0)
                factor[a, a] = math.sqrt(max(entry, 1e-14 * scale, 1e-150))
        if pivot >= 0:
            step[a] += slope[pivot]
        for c in range(a):
            step[a] -= factor[a, c] * step[c]
        step[a] /= factor[a, a]
    for a in range(count - 1, -1, -1):
        step[a] /= factor[a, a]
        for c in range(a):
            step[c] -= factor[a, c] * step[a]


@kernel
def _solve_one(
    matrix: Array, slope: Array, x: Array, low: float, high: float, fixed_sum: bool, factor: Array
) -> None:
    dim = len(x)
    free, step = np.empty(dim, np.int64), np.empty(dim)
    entering = -1
    for _ in range(20 * dim + 20):
        pivot, count = -1, 0
        for j in range(dim if fixed_sum else 0):
            if pivot < 0 or x[j] > x[pivot]:
                pivot = j
        for j in range(dim):
            if j != pivot and (low < x[j] < high or j == entering):
                free[count] = j
                count += 1
        _newton_step(matrix, slope, free[:count], pivot, factor, step)
        if fixed_sum:
            free[count], step[count] = pivot, 0.0
            for a in range(count):
                step[count] -= step[a]
            count += 1

        length, blocker = 1.0, -1
        for a in range(count):
            if step[a] != 0:
                room = ((low if step[a] < 0 else high) - x[free[a]]) / step[a]
                if room < length:
                    length, blocker = room, a
        if length == 0:  # only rounding made the entering coordinate look promising
            return
        for a in range(count):
            i = free[a]
            moved = min(max(x[i] + length * step[a], low), high)
            if a == blocker:
                moved = low if step[a] < 0 else high
            for j in range(dim):
                slope[j] += matrix[i, j] * (moved - x[i])
            x[i] = moved

        entering, pull = -1, 0.0
        if blocker >= 0:
            continue
        level = slope[pivot] if fixed_sum else 0.0
        for j in range(dim):
            inward = level - slope[j] if x[j] <= low else slope[j] if x[j] >= high else 0.0
            if inward > max(pull, 1e-14 * abs(level)):
                entering, pull = j, inward
        if entering < 0:
            return


@kernel
def solve_bounded(
    matrix: Array, slope: Array, x: Array, low: float, high: float, fixed_sum: bool
) -> None:
    """Minimise each quadratic with Hessian `matrix` and gradient `slope` at `x`, in place.

    Coordinates stay in [low, high], and keep their sum if `fixed_sum`. `slope` is overwritten.
    """
    factor = np.empty(matrix.shape[1:])
    for i in range(len(x)):
        _solve_one(matrix[i], slope[i], x[i], low, high, fixed_sum, factor)
