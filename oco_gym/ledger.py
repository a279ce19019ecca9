"""The figures of an episode that depend on the outcomes alone, not on the player."""

import warnings

import numpy as np

from oco_gym.compiled import Array, kernel
from oco_gym.hindsight import FINAL_GAP
from oco_gym.losses import Loss
from oco_gym.measures import Measures
from oco_gym.solver import target_gap

#: Rows of a round's figures. The ledger fills in what the player's total is compared with.
FIGURES = 5
LOSS, REGRET, DYNAMIC_REGRET, REGRET_GAP, PAID = range(FIGURES)
#: Rows of the player's accounts.
TOTAL_PAID, LAST_REGRET, REGRET_FALL = range(3)


@kernel
def _tally(best: Array, gap: Array, minima: Array, least: Array, out: Array) -> None:
    rounds, games = best.shape
    for k in range(rounds):
        for i in range(games):
            out[k, DYNAMIC_REGRET, i] = least[i] = least[i] + minima[k * games + i]
            out[k, REGRET, i], out[k, REGRET_GAP, i] = best[k, i], gap[k, i]
            if gap[k, i]:  # no fixed point beats each round's own minimiser
                out[k, REGRET_GAP, i] = min(gap[k, i], max(best[k, i] - least[i], 0.0))


@kernel
def settle(accounts: Array, figures: Array) -> None:
    """Charge the round's loss to the `accounts`, and turn the comparators' totals into regrets."""
    for i in range(figures.shape[1]):
        paid = accounts[TOTAL_PAID, i] + figures[LOSS, i]
        regret = paid - figures[REGRET, i]
        figures[REGRET, i], figures[PAID, i] = regret, paid
        figures[DYNAMIC_REGRET, i] = paid - figures[DYNAMIC_REGRET, i]
        accounts[REGRET_FALL, i] = accounts[LAST_REGRET, i] - regret
        accounts[TOTAL_PAID, i], accounts[LAST_REGRET, i] = paid, regret


class Ledger:
    """The benchmarks of regret and dynamic regret, taken in blocks of rounds."""

    def __init__(self, loss: Loss, games: int, horizon: int, tolerance: float | None) -> None:
        self._loss, self._least = loss, np.zeros(games)
        self._left, self._tolerance, self._warned = horizon, tolerance, False
        self.hindsight = loss.hindsight(games, horizon, tolerance)
        self.measures = Measures(loss, games)

    def extend(self, outcomes: Array) -> Array:
        """Take in `outcomes` (rounds, games, width); return (rounds, FIGURES, games)."""
        rounds, games, width = outcomes.shape
        minimizers, minima = self._loss.minimize(outcomes.reshape(-1, width))
        figures = np.empty((rounds, FIGURES, games))
        _tally(*self.hindsight.extend(outcomes), minima, self._least, figures)
        self.measures.add_outcomes(outcomes, minimizers.reshape(rounds, games, -1))
        self._left -= rounds
        if self._tolerance is not None:
            self._check(figures, np.inf, self._tolerance)
        if not self._left and figures[-1, REGRET_GAP].any():
            self._check(figures[-1:], FINAL_GAP, np.inf)
        return figures

    def _check(self, figures: Array, relative_gap: float, absolute_gap: float) -> None:
        gaps = figures[:, REGRET_GAP]
        missed = gaps > target_gap(figures[:, REGRET], relative_gap, absolute_gap)
        if missed.any() and not self._warned:
            self._warned = True
            warnings.warn(
                f"regret is certain only to within regret_gap = {gaps[missed].max():.3g}: the loss "
                "is not smooth, or its gradients times the radius are too large for float64",
                RuntimeWarning,
                stacklevel=2,
            )
