"""The sequence that breaks follow-the-leader."""

import numpy as np

from oco_gym.adversaries.seesaw import Seesaw
from oco_gym.numerics.arrays import Array


class Alternating(Seesaw, built_in=True):
    """Tilts -0.5, 1, -1, 1, ... along a hidden direction, so the leader is always wrong."""

    def outcomes(self, rounds: range) -> Array:
        t = np.arange(rounds.start, rounds.stop)[:, None]
        return self.tilted(np.where(t == 1, -0.5, 1.0 - 2 * (t % 2)))
