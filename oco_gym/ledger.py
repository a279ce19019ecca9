"""The figures of an episode that depend on the outcomes alone, not on the player."""

import numpy as np

from oco_gym.compiled import Array, as_rows, kernel, squared_steps
from oco_gym.losses import Loss

#: Rows of a round's figures. The ledger fills in what the player's total is compared with.
FIGURES = 5
LOSS, REGRET, DYNAMIC_REGRET, REGRET_GAP, PAID = range(FIGURES)
#: Rows of the player's accounts.
TOTAL_PAID, LAST_REGRET, REGRET_FALL = range(3)
_LEAST, _DEVIATION, _PATH = range(3)


@kernel
def _tally(
    best: Array, gap: Array, minima: Array, shifts: Array, moves: Array, totals: Array, out: Array
) -> None:
    for k in range(len(out)):
        for i in range(out.shape[2]):
            totals[_PATH, i] += np.sqrt(moves[k, i])
        for i in range(out.shape[2]):
            totals[_DEVIATION, i] += shifts[k, i]
            out[k, DYNAMIC_REGRET, i] = totals[_LEAST, i] = totals[_LEAST, i] + minima[k, i]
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


@kernel
def _scatter(vectors: Array, seen: int, mean: Array, scatter: Array) -> None:
    """Welford's update, coordinate by coordinate."""
    for k in range(len(vectors)):
        share = 1 / (seen + k + 1)
        for i in range(len(mean)):
            surprise = vectors[k, i] - mean[i]
            mean[i] += share * surprise
            scatter[i] += (1 - share) * surprise * surprise


class Ledger:
    """Comparators, deviation, variation and path length, taken in blocks of rounds."""

    def __init__(self, loss: Loss, games: int, horizon: int, tolerance: float | None) -> None:
        self._loss = loss
        self.hindsight = loss.hindsight(games, horizon, tolerance)
        self._seen = 0
        self._totals = np.zeros((3, games))
        self._mean, self._scatter = np.zeros((2, games * loss.domain.dim))
        self._last_outcome: Array | None = None
        self._last_minimizer: Array | None = None

    def extend(self, outcomes: Array) -> Array:
        """Take in `outcomes` (rounds, games, width); return (rounds, FIGURES, games)."""
        loss, (rounds, games, _), rows = self._loss, outcomes.shape, as_rows(outcomes)
        best, gap = self.hindsight.extend(outcomes)
        minimizers, minima = loss.minimize(rows)
        path = minimizers.reshape(rounds, games, -1)
        start = path[0] if self._last_minimizer is None else self._last_minimizer
        moves = squared_steps(path, start)
        shifts = loss.deviation(outcomes, self._last_outcome)
        if not self._seen:
            self.opening_deviation = shifts[0]
        figures = np.empty((rounds, FIGURES, games))
        _tally(best, gap, minima.reshape(rounds, games), shifts, moves, self._totals, figures)
        _scatter(loss.signature(rows).reshape(rounds, -1), self._seen, self._mean, self._scatter)
        self._seen += rounds
        self._last_outcome, self._last_minimizer = +outcomes[-1], path[-1]
        return figures

    def summary(self) -> dict[str, Array]:
        """The comparator, deviation, variation and path length so far, as new arrays."""
        return {
            "comparator": self.hindsight.point(),
            "deviation": self._totals[_DEVIATION].copy(),
            "variation": self._scatter.reshape(-1, self._loss.domain.dim).sum(axis=1),
            "path_length": self._totals[_PATH].copy(),
        }
