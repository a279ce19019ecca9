"""Exact quadratic programmes: on a ball, and by active sets on a box or simplex."""

import math

import numpy as np
from numpy.typing import NDArray

from oco_gym.compiled import Array, kernel


@kernel
def _factorise(
    matrix: Array, free: NDArray[np.int64], pivot: int, shift: float, factor: Array
) -> None:
    """The Cholesky factor of `matrix` + `shift` I on the `free` coordinates.

    A `pivot` >= 0 is a coordinate that moves against their sum. Unlike eigenvalues, the factor is
    accurate however unequal the coordinates' scales are.
    """
    for a in range(len(free)):
        i = free[a]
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
                factor[a, a] = math.sqrt(max(entry + shift, 0.0) + 1e-14 * scale + 1e-150)


@kernel
def _substitute(factor: Array, count: int, vector: Array) -> None:
    """Multiply the first `count` entries of `vector` by the factorised matrix's inverse."""
    for a in range(count):
        rest = vector[a]
        for c in range(a):
            rest -= factor[a, c] * vector[c]
        vector[a] = rest / factor[a, a]
    for a in range(count - 1, -1, -1):
        solved = vector[a] = vector[a] / factor[a, a]
        for c in range(a):
            vector[c] -= factor[a, c] * solved


@kernel
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@kernel
def solve_on_ball(matrix: Array, slope: Array, start: Array, radius: float, out: Array) -> None:
    """Minimise each quadratic with Hessian `matrix` and gradient `slope` at `start`, on a ball.

    Newton's method, kept within a bracket, finds the constraint's multiplier (Moré and Sorensen).
    """
    games, dim = start.shape
    free, factor, drift = np.arange(dim), np.empty((dim, dim)), np.empty(dim)
    for i in range(games):
        x, high = out[i], 0.0
        for j in range(dim):
            high += (_dot(matrix[i, j], start[i]) - slope[i, j]) ** 2
        low, high = -1.0, 2 * math.sqrt(high) / radius  # below 0 until 0 is known to be too small
        noise = 1e-14 * math.sqrt(_dot(slope[i], slope[i]))
        multiplier = min(max(-_dot(slope[i], start[i]) / radius**2, 0.0), high)
        for _ in range(100):
            _factorise(matrix[i], free, -1, multiplier, factor)
            for j in range(dim):
                x[j] = -slope[i, j] - multiplier * start[i, j]
            _substitute(factor, dim, x)
            for j in range(dim):
                drift[j] = x[j] = x[j] + start[i, j]
            square = _dot(x, x)
            excess = math.sqrt(square) / radius - 1
            if excess <= 0 and multiplier == 0:
                break
            _substitute(factor, dim, drift)
            rate = _dot(x, drift)
            change = excess * square / rate
            # Go on along the path of solutions to the boundary, if the error in the slope, which
            # is second order, is down to rounding.
            speed = _dot(drift, drift)
            room = rate**2 - speed * (square - radius**2)
            length = (square - radius**2) / (rate + math.sqrt(max(room, 0.0)))
            if room >= 0 and multiplier + length >= 0 and length**2 * math.sqrt(speed) <= noise:
                for j in range(dim):
                    x[j] -= length * drift[j]
                break
            low, high = (multiplier, high) if excess > 0 else (low, multiplier)
            multiplier = max(multiplier + change, 0.0)
            if not low < multiplier < high:
                multiplier = (max(low, 0.0) + high) / 2
            if high - low <= 1e-14 * high:
                break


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
        _factorise(matrix, free[:count], pivot, 0.0, factor)
        for a in range(count):
            step[a] = (slope[pivot] if fixed_sum else 0.0) - slope[free[a]]
        _substitute(factor, count, step)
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
