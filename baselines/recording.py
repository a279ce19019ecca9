"""How env options are written into JSON records."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np


def jsonable(option: Any, describe_data: Callable[[Any], str]) -> Any:
    """A JSON value for an option that is not one. Data is described, never stored."""
    if isinstance(option, np.generic):
        return option.item()
    if isinstance(option, os.PathLike):
        return os.fspath(option)
    if isinstance(option, type):
        return f"{option.__module__}:{option.__qualname__}"
    return describe_data(option)
