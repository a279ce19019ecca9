"""Constants that nobody declared, estimated from the rounds played so far and from no others."""

from collections.abc import Iterable, Mapping

import numpy as np

from oco_gym.compiled import Array, row_dots
from oco_gym.losses import Constants
from oco_gym.losses.constants import LOWER_BOUNDS
from oco_gym.problem import Problem

# Before any round: extreme, yet safe to square and to divide by.
_UNSEEN = {"beta": 1e60, "loss_floor": 1e60, "loss_ceiling": -1e60}
_TINY = 1e-60


class RunningConstants:
    """The named constants as arrays (games,): declared values, or else the worst seen so far.

    Attributes:
        values: The constants. The arrays change in place.
        undeclared: The names that are being estimated.
    """

    def __init__(self, problem: Problem, names: Iterable[str]) -> None:
        self._loss = problem.loss
        declared = problem.constants.known()
        starts = {name: declared.get(name, _UNSEEN.get(name, _TINY)) for name in names}
        self.values = Constants(
            **{name: np.full(problem.games, float(start)) for name, start in starts.items()}
        )
        self.undeclared = [name for name in starts if name not in declared]

    def update(self, feedback: Mapping[str, Array]) -> None:
        """Take in a round's batched `loss`, `gradient` and `outcome`, as far as they are needed."""
        curvature = None
        for name in self.undeclared:
            if name == "gradient_bound":
                gradient = self._loss.domain.tangent(feedback["gradient"])
                seen = np.sqrt(row_dots(gradient, gradient))
            elif name == "gradient_range":
                seen = feedback["gradient"].max(axis=1) - feedback["gradient"].min(axis=1)
            elif name.startswith("loss"):
                seen = feedback["loss"]
            else:
                curvature = curvature or self._loss.constants(feedback["outcome"])
                if (seen := getattr(curvature, name)) is None:
                    raise ValueError(f"this loss states no {name}; declare it with constants=")
            worst = getattr(self.values, name)
            (np.minimum if name in LOWER_BOUNDS else np.maximum)(worst, seen, out=worst)

    def loss_span(self) -> Array:
        """The ceiling less the floor, kept above 0."""
        return np.maximum(self.values.loss_ceiling - self.values.loss_floor, _TINY)

    def centred_loss(self, loss: Array) -> Array:
        """`loss` mapped from [floor, ceiling] to [-1, 1]."""
        return (2 * loss - self.values.loss_floor - self.values.loss_ceiling) / self.loss_span()
