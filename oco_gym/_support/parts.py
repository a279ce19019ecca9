"""What adversaries, games, losses and domains share, so that users can subclass them safely."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np


class Part:
    """A piece of an env.

    Attributes:
        built_in: Whether the class was declared with `built_in=True`, so that its results need
            no checking. A subclass does not inherit this.
    """

    built_in: ClassVar[bool] = False

    def __init_subclass__(cls, built_in: bool = False, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.built_in = built_in


def is_outdated(cls: type, name: str, sources: Iterable[str]) -> bool:
    """Whether `cls` inherits `name` from a class whose methods `sources` it has since replaced."""
    owner = next(base for base in cls.__mro__ if name in vars(base))
    for source in sources:
        then = getattr(owner, source, None)
        written = then is not None and not getattr(then, "__isabstractmethod__", False)
        if written and then is not getattr(cls, source):
            return True
    return False


def drop_outdated(cls: type, base: type, names: Iterable[str], sources: Iterable[str]) -> None:
    """Go back to the general defaults of `base` for closed forms that no longer hold for `cls`."""
    for name in names:
        if is_outdated(cls, name, sources):
            setattr(cls, name, vars(base)[name])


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

    for name in methods:
        if name in vars(cls):
            setattr(cls, name, converting(vars(cls)[name]))
