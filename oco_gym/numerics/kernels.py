"""The decorators that compile a function. Kernels are serial, so that they survive a fork."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from oco_gym.numerics import cache

Function = Callable[..., Any]

#: Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cached on disk if any folder is writable.

    It must write to arrays that it is given, and return only numbers: numba refuses to compile one
    that allocates. In return it counts no references, which would cost more than its arithmetic.
    """
    return _compiled(function, _nrt=False)


def inner_kernel(function: Function) -> Function:
    """A kernel that Python never calls, which spares compiling an entry for it."""
    return _compiled(function, _nrt=False, no_cpython_wrapper=True)


def allocating_kernel(function: Function) -> Function:
    """A kernel that may create arrays for its own use. It is not copied into its callers."""
    return _compiled(function, _nrt=True, forceinline=False)


def helper(function: Function) -> Function:
    """A `kernel` that only kernels call. It is compiled with them, and not on its own."""
    cache.watch(function.__module__)
    return register_jitable(**OPTIONS | {"_nrt": False, "forceinline": False})(function)


def pasted(function: Function) -> Function:
    """A large piece of one kernel, pasted into it so that numba does not optimise it twice."""
    return _compiled(function, inline="always")


def _compiled(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)
    dispatcher = numba.njit(no_cfunc_wrapper=True, **OPTIONS | options)(function)
    cache.watch(function.__module__)
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = cache.KernelCache(function)
    return dispatcher
