"""The figures of an episode that depend on the outcomes alone, not on the player."""

import numpy as np

from oco_gym.compiled import Array, kernel
from oco_gym.losses import Loss
from oco_gym.measures import Measures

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
        self.hindsight = loss.hindsight(games, horizon, tolerance)
        self.measures = Measures(loss, games)

    def extend(self, outcomes: Array) -> Array:
        """Take in `outcomes` (rounds, games, width); return (rounds, FIGURES, games)."""
        rounds, games, width = outcomes.shape
        minimizers, minima = self._loss.minimize(outcomes.reshape(-1, width))
        figures = np.empty((rounds, FIGURES, games))
        _tally(*self.hindsight.extend(outcomes), minima, self._least, figures)
        self.measures.add_outcomes(outcomes, minimizers.reshape(rounds, games, -1))
        return figures
