"""The one place that decides what a round reveals."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import composable


@composable
class Feedback(NamedTuple):
    """All that the observation, `info`, an agent or a picture may draw on, besides regret.

    The arrays hold the last round, with a row a game. One that is hidden has no rows.
    """

    loss: Array
    x: Array
    gradient: Array
    outcome: Array

    @classmethod
    def of(cls, mode: str, loss: Array, x: Array, gradient: Array, outcome: Array) -> Feedback:
        """What feedback of that `mode` shows of the round's own arrays."""
        if mode == "bandit":
            gradient = outcome = np.empty((0, 0))
        return cls(loss, x, gradient, outcome)

    def is_full(self) -> bool:
        """Whether the losses are known, so that measures of the whole sequence reveal nothing."""
        return len(self.outcome) > 0

    def revealed(self) -> dict[str, Array]:
        """The arrays that are not hidden, by name."""
        return {name: array for name, array in zip(self._fields, self, strict=True) if len(array)}
