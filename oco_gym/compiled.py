"""The kernel decorator, and the array kernels that several parts share.

A kernel may call only kernels of its own file, because numba's cache does not notice edits
elsewhere; `oco_gym.fused` is the one exception and keys its cache itself.
Kernels are serial, so that they survive a fork.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, cached on disk if any folder is writable."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def convert_results(cls: type, *methods: str, several: bool = False) -> None:
    """Make these methods of a user's class return one or `several` new float64 arrays."""

    def converting(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def convert(*arguments: Any, **keywords: Any) -> Any:
            results = method(*arguments, **keywords)
            if several:
                return tuple(np.array(each, np.float64, order="C") for each in results)
            return np.array(results, np.float64, order="C")

        return convert

    for name in methods if not cls.__module__.startswith("oco_gym.") else ():
        if name in vars(cls):
            setattr(cls, name, converting(vars(cls)[name]))


@kernel
def all_finite(values: Array) -> bool:
    """Whether a C-contiguous array holds neither NaN nor infinity."""
    flat = values.ravel()
    poison = 0.0
    for i in range(flat.size):
        poison += flat[i] - flat[i]
    return poison == 0.0


@kernel
def _row_dots(left: Array, right: Array, out: Array) -> None:
    for i in range(len(out)):
        total = 0.0
        for j in range(right.shape[1]):
            total += left[i, j] * right[i, j]
        out[i] = total


def row_dots(left: Array, right: Array) -> Array:
    """The dot product of each pair of rows, over the columns of `right`."""
    out = np.empty(len(right))
    _row_dots(left, right, out)
    return out


@kernel
def _accumulate(steps: Array, total: Array, out: Array) -> None:
    added, carry, result = steps.ravel(), total.ravel(), out.ravel()
    size = np.uint64(carry.size)
    for i in range(size):
        result[i] = carry[i] + added[i]
    for i in range(np.uint64(result.size) - size):
        result[size + i] = result[i] + added[size + i]
    for i in range(size):
        carry[i] = result[np.uint64(result.size) - size + i]


def accumulate(steps: Array, total: Array) -> Array:
    """Add the `steps` to `total` in turn, in place, and return the total after each."""
    out = np.empty(steps.shape)
    _accumulate(steps, total, out)
    return out


@kernel
def copy_into(source: NDArray[Any], out: NDArray[Any]) -> None:
    """Copy between C-contiguous arrays.

    On some processors memcpy is ten times slower between arrays a multiple of 4 kB long, as those
    of a batch of 1024 games are.
    """
    source, out = source.ravel(), out.ravel()
    for i in range(out.size):
        out[i] = source[i] * 1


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


def as_rows(values: Array) -> Array:
    """`values` with all axes but the last merged."""
    return values.reshape(-1, values.shape[-1])
