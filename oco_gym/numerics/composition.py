"""Code that is written once, and is compiled or interpreted according to its parts.

A *composable* is a named tuple of numbers, arrays and other parts. A method is a kernel, or plain
Python that calls kernels and the parts' methods. If a user's object is among the parts, the plain
methods run as they stand. If not, numba compiles the very same methods, as it would a `kernel`.
"""

import copy
import functools
import inspect
from typing import Any, TypeVar

import numba
import numpy as np
from numba.experimental import structref
from numba.extending import overload_method
from numpy.typing import NDArray

from oco_gym.numerics import cache
from oco_gym.numerics.kernels import OPTIONS, Function, allocating_kernel, inner_kernel

T = TypeVar("T")
Rows = NDArray[np.intp]

_PLAIN_TYPES: set[type] = {bool, int, float, np.float64, np.ndarray}
_COMPOSABLES: set[type] = set()
_ARITIES: dict[str, int] = {}


def composable(cls: type[T]) -> type[T]:
    """Let kernels call the public methods of this named tuple."""
    cache.watch(cls.__module__)
    _COMPOSABLES.add(cls)
    for name, method in vars(cls).items():
        if inspect.isfunction(_source(method)) and not name.startswith("_"):
            _offer(name, _source(method))
    return cls


def _source(method: Any) -> Any:
    return getattr(method, "py_func", method)


def _offer(name: str, method: Function) -> None:
    """numba takes one overload for a method's name, so that one looks up the tuple's class."""
    arity = len(inspect.signature(method).parameters)
    if name not in _ARITIES:
        _ARITIES[name] = arity

        @overload_method(numba.types.BaseNamedTuple, name, jit_options=OPTIONS, strict=False)
        @functools.wraps(method)
        def look_up(self: Any, *arguments: Any) -> Any:
            return _source(getattr(self.instance_class, name, None))

    if _ARITIES[name] != arity:
        raise TypeError(f"every composable's {name}() must take the same number of arguments")


def is_composable(part: Any) -> bool:
    """Whether `part` is a composable, whatever it is made of."""
    return type(part) in _COMPOSABLES


def is_compilable(part: Any) -> bool:
    """Whether `part` is made of composables, numbers and arrays alone."""
    parts = [part]
    for each in parts:
        if type(each) not in _COMPOSABLES:
            return False
        parts += [field for field in each if type(field) not in _PLAIN_TYPES]
    return not numba.config.DISABLE_JIT


class Runner:
    """A composable with a method `run` of one whole number, ready to be called often.

    Attributes:
        part: The composable, whose arrays `run` shares.
        run: Its method; compiled, if that is asked for and the part allows it.
    """

    def __init__(self, part: Any, compiled: bool = True) -> None:
        self.part, self.run = part, part.run
        self.compiled = compiled and is_compilable(part)
        if self.compiled:
            held = _hold(part)
            self.run = functools.partial(_entry_point(part.run.__func__, held._numba_type_), held)

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, (self.part, self.compiled)


@structref.register
class _HeldType(numba.types.StructRef):
    pass


class _Held(structref.StructRefProxy):
    """A part in numba's own form, so that a call need not convert each of its arrays."""


structref.define_proxy(_Held, _HeldType, ["part"])


@allocating_kernel
def _hold(part: Any) -> Any:
    return _Held(part)


@functools.cache
def _entry_point(method: Any, held_type: Any) -> Function:
    compiled = inner_kernel(method)

    @allocating_kernel  # only such a kernel can open `held`
    def run(held: Any, number: int) -> Any:
        return compiled(held.part, number)

    return run.compile((held_type, numba.intp))  # type: ignore[attr-defined]


class RowState:
    """An object whose arrays keep the rule of `select_rows`."""


def select_rows(state: Any, rows: Rows) -> Any:
    """The `state` of a batch of games, for only some of them.

    The first axis of each array in it counts games, or has length 0 or 1 if they share it.
    """
    if isinstance(state, np.ndarray):
        return state[rows] if len(state) > 1 else state
    if is_composable(state):
        return state._make(select_rows(field, rows) for field in state)
    if isinstance(state, RowState):
        state = copy.copy(state)
        vars(state).update({name: select_rows(value, rows) for name, value in vars(state).items()})
    return state
