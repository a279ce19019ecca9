"""What the adaptive rules share."""

import numpy as np

from oco_gym.adversaries.base import Adversary
from oco_gym.compiled import Array, row_dots


class Rule(Adversary):
    """An adaptive adversary with random tie-breaking."""

    _nudges = np.empty((0, 0, 0))

    def nudge(self, t: int, width: int = 1) -> Array:
        """Noise that decides ties and is too small to cost anything, shaped (games, width)."""
        if not len(self._nudges):
            self._nudges = 1e-14 * (self.random.uniform("ties", width, self.block(t)) - 0.5)
        nudge, self._nudges = self._nudges[0], self._nudges[1:]
        return nudge


class ChordRule(Rule):
    """A rule that plays a one-dimensional game along a hidden long chord of the domain.

    Attributes:
        axis: The chord's unit direction, a row a game.
        middle: The middle of the range of axis.x over the domain.
        half: Half that range.
    """

    def start(self) -> None:
        self.axis, self.middle, self.half = self.chord(self.game.axis(self.random))

    def chord(self, directions: Array) -> tuple[Array, Array, Array]:
        """The axis, middle and half-range of the chord between each direction's extremes."""
        domain = self.game.domain
        axis = domain.minimize_linear(-directions)[0] - domain.minimize_linear(directions)[0]
        axis /= np.maximum(np.sqrt(row_dots(axis, axis)), 1e-300)[:, None]
        low, high = domain.linear_minimum(axis), -domain.linear_minimum(-axis)
        return axis, (low + high) / 2, np.maximum((high - low) / 2, 1e-300)

    def position(self, x: Array) -> Array:
        """Where each point lies along the chord, from -1 to 1."""
        return (row_dots(self.axis, x) - self.middle) / self.half

    def labelled(self, labels: Array) -> Array:
        """Outcomes with the axis as their features."""
        return np.concatenate([self.axis, labels[:, None]], axis=1)
