"""What Alternating and Gradual share."""

import numpy as np

from oco_gym.games.adversary import Oblivious
from oco_gym.numerics.arrays import Array


class Seesaw(Oblivious, built_in=True):
    """An oblivious adversary that moves between two opposite outcomes along a hidden direction."""

    def start(self) -> None:
        self._up, self._down = (pole - self.game.rest for pole in self.game.poles(self.random))

    def tilted(self, tilts: Array) -> Array:
        """The outcomes for `tilts` in [-1, 1], shaped (rounds, games) or (rounds, 1)."""
        tilts = tilts[..., None]
        signals = np.where(tilts > 0, self._up, self._down)
        signals *= np.abs(tilts)
        signals += self.game.rest
        return self.game.outcomes(signals)
