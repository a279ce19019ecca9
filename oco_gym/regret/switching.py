"""The best sequence of experts with a limited number of switches."""

import numpy as np

from oco_gym._support import checks
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.kernels import kernel


@kernel
def _advance(losses: Array, totals: Array) -> None:
    games, levels, experts = totals.shape
    for i in range(games):
        for k in range(len(losses)):
            best_with_fewer = np.inf
            for level in range(levels):
                best = np.inf
                for j in range(experts):
                    before = totals[i, level, j]
                    best = min(best, before)
                    totals[i, level, j] = min(before, best_with_fewer) + losses[k, i, j]
                best_with_fewer = best


class BestSwitching:
    """Keeps the least loss of ending on each expert after at most each number of switches."""

    def __init__(self, games: int, experts: int, horizon: int, switches: int) -> None:
        levels = min(checks.whole("comparator_switches", switches, low=0) + 1, horizon)
        size = games * levels * experts
        checks.within_limit("episodes x comparator_switches x dim", size, checks.MAX_STORED)
        self._totals = np.zeros((games, levels, experts))

    def add(self, losses: Array) -> None:
        """Take in the next rounds' losses (rounds, games, experts)."""
        _advance(losses, self._totals)

    def total(self) -> Array:
        """The least total loss so far."""
        return self._totals[:, -1].min(axis=1)
