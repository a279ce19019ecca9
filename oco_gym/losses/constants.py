"""The constants of a sequence of losses, from which step sizes and bounds follow."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from oco_gym._support import checks

#: Constants that bound from below; the others bound from above.
LOWER_BOUNDS = ("beta", "loss_floor")
#: Stands in for 0 in a constant that step sizes square and divide by.
TINY = 1e-60
_UNSEEN = {"beta": 1 / TINY, "loss_floor": 1 / TINY, "loss_ceiling": -1 / TINY}


@dataclass(frozen=True)
class Constants:
    """What holds for every loss at every point of the domain; None where that is not known.

    A value is a float, or an array with one entry an outcome or a game. On the simplex,
    gradients are measured after their mean is removed.

    Attributes:
        gradient_bound: G, the largest Euclidean norm of a gradient.
        gradient_range: b, the largest difference between two coordinates of a gradient.
        smoothness: L, the Lipschitz constant of the gradient.
        beta: A value with l(u) >= l(x) + g.(u - x) + beta (g.(u - x))^2, for g the gradient at x.
        loss_floor: The least loss.
        loss_ceiling: The largest loss.
    """

    gradient_bound: Any = None
    gradient_range: Any = None
    smoothness: Any = None
    beta: Any = None
    loss_floor: Any = None
    loss_ceiling: Any = None

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Constants:
        """The constants that a user declared, checked."""
        for name, value in given.items():
            checks.one_of("a constant's name", name, (field.name for field in fields(cls)))
            if name.startswith("gradient"):
                checks.positive(name, value)
            elif checks.number(name, value) < 0 and not name.startswith("loss"):
                raise ValueError(f"{name} must be at least 0, got {value!r}")
        return cls(**{name: float(value) for name, value in given.items()})

    def known(self) -> dict[str, Any]:
        """The values that are not None, by name."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def first_estimate(self, name: str) -> float:
        # The value if it is known, and else an extreme one that any round replaces.
        value = getattr(self, name)
        return _UNSEEN.get(name, TINY) if value is None else float(value)

    def worst(self) -> Constants:
        """The floats that hold for all entries of these arrays."""
        return Constants(
            **{
                name: float(np.min(value) if name in LOWER_BOUNDS else np.max(value))
                for name, value in self.known().items()
            }
        )

    def broken_by(self, actual: Constants) -> str | None:
        """The name of a constant that the `actual` values exceed, if there is one."""
        claimed, found = self.known(), actual.worst().known()
        losses = max((abs(found[name]) for name in found if name.startswith("loss")), default=0.0)
        for name, value in found.items():
            if name in claimed:
                excess = claimed[name] - value if name in LOWER_BOUNDS else value - claimed[name]
                if excess > 1e-9 * abs(claimed[name]) + 1e-14 * losses * name.startswith("loss"):
                    return name
        return None
