"""Constants that nobody declared, estimated from the rounds played so far and from no others."""

from collections.abc import Iterable, Mapping

import numpy as np

from oco_gym.compiled import Array, kernel
from oco_gym.losses import Constants
from oco_gym.losses.constants import LOWER_BOUNDS
from oco_gym.problem import Problem

# Before any round: extreme, yet safe to square and to divide by.
_UNSEEN = {"beta": 1e60, "loss_floor": 1e60, "loss_ceiling": -1e60}
TINY = 1e-60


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


class RunningConstants:
    """The named constants as arrays (games,): declared values, or else the worst seen so far.

    Attributes:
        values: The constants. The arrays change in place.
        undeclared: The names that are being estimated.
    """

    def __init__(self, problem: Problem, names: Iterable[str]) -> None:
        self._loss = problem.loss
        declared = problem.constants.known()
        starts = {name: declared.get(name, _UNSEEN.get(name, TINY)) for name in names}
        self.values = Constants(
            **{name: np.full(problem.games, float(start)) for name, start in starts.items()}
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

    def loss_span(self) -> Array:
        """The ceiling less the floor, kept above 0."""
        return np.maximum(self.values.loss_ceiling - self.values.loss_floor, TINY)

    def centred_loss(self, loss: Array) -> Array:
        """`loss` mapped from [floor, ceiling] to [-1, 1]."""
        return (2 * loss - self.values.loss_floor - self.values.loss_ceiling) / self.loss_span()
