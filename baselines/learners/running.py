"""Constants that nobody declared, estimated from the rounds played so far and from no others."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from oco_gym.losses import Constants
from oco_gym.losses.constants import LOWER_BOUNDS, TINY
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.problem import Problem


@kernel
def _raise_to_norms(gradients: Array, worst: Array) -> bool:
    changed = False
    for i in range(len(worst)):
        square = 0.0
        for j in range(gradients.shape[1]):
            square += gradients[i, j] ** 2
        if np.sqrt(square) > worst[i]:
            worst[i], changed = np.sqrt(square), True
    return changed


@kernel
def _raise_to_ranges(gradients: Array, worst: Array) -> bool:
    changed = False
    for i in range(len(worst)):
        low = high = gradients[i, 0]
        for j in range(gradients.shape[1]):
            low, high = min(low, gradients[i, j]), max(high, gradients[i, j])
        if high - low > worst[i]:
            worst[i], changed = high - low, True
    return changed


@composable
class _Watch(NamedTuple):
    """Copies of the estimated bounds on the gradient; empty where there is none."""

    domain: Any
    slope: Array
    norms: Array
    ranges: Array

    def is_passed(self, gradient: Array) -> bool:
        if len(self.norms):
            self.domain.tangent_into(gradient, self.slope)
        return _raise_to_norms(self.slope, self.norms) or _raise_to_ranges(gradient, self.ranges)


class RunningConstants:
    """The named constants as arrays (games,): declared values, or else the worst seen so far.

    Attributes:
        values: The constants. The arrays change in place.
        undeclared: The names that are being estimated.
    """

    def __init__(self, problem: Problem, names: Iterable[str]) -> None:
        self._loss, self._games = problem.loss, problem.games
        declared = problem.constants.known()
        starts = {name: problem.constants.first_estimate(name) for name in names}
        self.values = Constants(
            **{name: np.full(problem.games, start) for name, start in starts.items()}
        )
        self.undeclared = [name for name in starts if name not in declared]

    def update(self, feedback: Mapping[str, Array]) -> bool:
        """Take in a round's batched `loss`, `gradient` and `outcome`. True if a value changed."""
        curvature, changed = None, False
        for name in self.undeclared:
            worst = getattr(self.values, name)
            if name == "gradient_bound":
                changed |= _raise_to_norms(self._loss.domain.tangent(feedback["gradient"]), worst)
            elif name == "gradient_range":
                changed |= _raise_to_ranges(feedback["gradient"], worst)
            else:
                if name.startswith("loss"):
                    seen = feedback["loss"]
                else:
                    curvature = curvature or self._loss.constants(feedback["outcome"])
                    if (seen := getattr(curvature, name)) is None:
                        raise ValueError(f"this loss states no {name}; declare it with constants=")
                (np.minimum if name in LOWER_BOUNDS else np.maximum)(worst, seen, out=worst)
                changed = True
        return changed

    def watch(self) -> _Watch | None:
        """A composable that tells when `update` would change a value, if one can."""
        names = "gradient_bound", "gradient_range"
        if set(self.undeclared) - set(names):
            return None
        bounds = (getattr(self.values, n) if n in self.undeclared else () for n in names)
        domain = self._loss.domain
        return _Watch(
            domain.as_part, domain.centres(self._games), *(np.array(b, np.float64) for b in bounds)
        )

    def loss_span(self) -> Array:
        """The ceiling less the floor, kept above 0."""
        return np.maximum(self.values.loss_ceiling - self.values.loss_floor, TINY)
