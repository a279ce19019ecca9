"""The array kernels that several parts share. Arrays are C-contiguous."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel

Array = NDArray[np.float64]


@composable
class Scratch(NamedTuple):
    """Room for a call's passing results, of which it takes as many rows as it needs."""

    vectors: Array
    points: Array
    values: Array

    @classmethod
    def of(cls, rows: int, dim: int) -> "Scratch":
        return cls(np.empty((rows, dim)), np.empty((rows, dim)), np.empty(rows))


@kernel
def all_finite(values: Array) -> bool:
    """Whether an array holds neither NaN nor infinity."""
    flat, poison = values.flat, 0.0
    for n in range(values.size):
        poison += flat[n] - flat[n]
    return poison == 0.0


def as_points(action: Any, shape: tuple[int, ...]) -> Array:
    """`action` as a new float64 array, or a ValueError unless it is finite and of that `shape`."""
    try:
        points = np.array(np.asarray(action), np.float64, order="C", ndmin=1)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the action must be an array of numbers: {error}") from None
    if points.shape != shape:
        raise ValueError(f"the action must have shape {shape}, got {points.shape}")
    if not all_finite(points):
        where = np.argwhere(~np.isfinite(points))[0].tolist()
        raise ValueError(f"the action must have no NaN or inf, got {points[*where]} at {where}")
    return points


def as_rows(values: Array) -> Array:
    """`values` with all axes but the last merged."""
    return values.reshape(-1, values.shape[-1])


@kernel
def copy_into(source: Array, out: Array) -> None:
    """Fill `out` with the first numbers of `source`."""
    given, target = source.flat, out.flat
    for n in range(out.size):
        target[n] = given[n]


@kernel
def add_to(total: Array, term: Array) -> None:
    """total += term."""
    given, target = term.flat, total.flat
    for n in range(total.size):
        target[n] += given[n]


@kernel
def dot(left: Array, right: Array) -> float:
    """The dot product of two vectors, over the entries of `right`."""
    total = 0.0
    for j in range(len(right)):
        total += left[j] * right[j]
    return total


@kernel
def row_dots_into(left: Array, right: Array, out: Array) -> None:
    """`row_dots`, written to `out`."""
    for i in range(len(out)):
        total = 0.0
        for j in range(right.shape[1]):
            total += left[i, j] * right[i, j]
        out[i] = total


def row_dots(left: Array, right: Array) -> Array:
    """The dot product of each pair of rows, over the columns of `right`."""
    out = np.empty(len(right))
    row_dots_into(left, right, out)
    return out


@kernel
def centre_rows(vectors: Array, out: Array) -> None:
    """Each row less its mean."""
    rows, dim = out.shape
    for i in range(rows):
        total = 0.0
        for j in range(dim):
            total += vectors[i, j]
        for j in range(dim):
            out[i, j] = vectors[i, j] - total / dim


def times(matrix: Array, vectors: Array) -> Array:
    """Each matrix times its vector."""
    return (matrix @ vectors[:, :, None])[:, :, 0]


@kernel
def accumulate_into(steps: Array, total: Array, out: Array) -> None:
    """Add consecutive `steps` of its size to `total`, and write the total after each to `out`."""
    added, carry, result, size = steps.flat, total.flat, out.flat, total.size
    for n in range(size):
        result[n] = carry[n] + added[n]
    for n in range(steps.size - size):
        result[size + n] = result[n] + added[size + n]
    for n in range(size):
        carry[n] = result[steps.size - size + n]


def accumulate(steps: Array, total: Array) -> Array:
    """Add the `steps` to `total` in turn, in place, and return the total after each."""
    out = np.empty(steps.shape)
    accumulate_into(steps, total, out)
    return out


@kernel
def _squared_steps(path: Array, start: Array, out: Array) -> None:
    for k in range(len(path)):
        before, after = (path[k - 1] if k else start), path[k]
        for i in range(len(after)):
            total = 0.0
            for j in range(after.shape[1]):
                total += (after[i, j] - before[i, j]) ** 2
            out[k, i] = total


def squared_steps(path: Array, start: Array) -> Array:
    """The squared length of each step of `path` (rounds, games, width), which leaves `start`."""
    out = np.empty(path.shape[:2])
    _squared_steps(path, start, out)
    return out


def preceding(outcomes: Array, previous: Array | None) -> Array:
    """The outcome before each of `outcomes`; zeros stand before the first round."""
    first = np.zeros_like(outcomes[0]) if previous is None else previous
    return np.concatenate([first[None], outcomes[:-1]])


def lengths(vectors: Array) -> Array:
    """Euclidean norms along the last axis."""
    rows = as_rows(np.ascontiguousarray(vectors))
    return np.sqrt(row_dots(rows, rows)).reshape(vectors.shape[:-1])
