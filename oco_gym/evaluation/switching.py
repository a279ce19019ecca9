"""The best sequence of experts with a limited number of switches."""

import numpy as np

from oco_gym import checks
from oco_gym.compiled import Array, kernel
from oco_gym.problem import Problem


@kernel
def _advance(losses: Array, totals: Array) -> None:
    games, levels, experts = totals.shape
    for i in range(games):
        best_with_fewer = np.inf
        for level in range(levels):
            best = np.inf
            for j in range(experts):
                best = min(best, totals[i, level, j])
                totals[i, level, j] = min(totals[i, level, j], best_with_fewer) + losses[i, j]
            best_with_fewer = best


class BestSwitching:
    """Keeps the least loss of ending on each expert after at most each number of switches."""

    def __init__(self, problem: Problem, switches: int) -> None:
        if not (problem.loss.is_linear and problem.domain.is_simplex):
            raise ValueError(
                "comparator_switches needs linear losses on the simplex, as in Experts"
            )
        levels = min(checks.whole("comparator_switches", switches, low=0) + 1, problem.horizon)
        size = problem.games * levels * problem.dim
        checks.within_limit("episodes x comparator_switches x dim", size, checks.MAX_STORED)
        self._totals = np.zeros((problem.games, levels, problem.dim))

    def add(self, losses: Array) -> None:
        """Take in a round's losses (games, experts)."""
        _advance(losses, self._totals)

    def total(self) -> Array:
        """The least total loss so far."""
        return self._totals[:, -1].min(axis=1)
