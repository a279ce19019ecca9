"""How hard a sequence was: its deviation and variation, which only the last round reports."""

import numpy as np

from oco_gym.numerics.arrays import Array, accumulate, as_rows, preceding
from oco_gym.numerics.composition import RowState
from oco_gym.numerics.kernels import kernel
from oco_gym.regret.hindsight import LossFamily


@kernel
def _scatter(vectors: Array, seen: int, mean: Array, scatter: Array) -> None:
    """Welford's update, coordinate by coordinate."""
    for k in range(len(vectors)):
        share = 1 / (seen + k + 1)
        for i in range(len(mean)):
            surprise = vectors[k, i] - mean[i]
            mean[i] += share * surprise
            scatter[i] += (1 - share) * surprise * surprise


class Measures(RowState):
    """The measures of a batch of episodes."""

    def __init__(self, loss: LossFamily, games: int) -> None:
        self._loss, self._seen = loss, 0
        self._deviation, self._played = np.zeros((2, games))
        self._mean, self._scatter = np.zeros((2, games, loss.domain.dim))
        self._last: Array | None = None

    def add(self, outcomes: Array, points: Array) -> None:
        """Take in the next rounds, shaped (rounds, games, width).

        If the loss has a constant shift, the two deviations differ in the first round alone, and
        only that round's `points` are read.
        """
        loss = self._loss
        shifts = np.ascontiguousarray(loss.deviation(outcomes, self._last), np.float64)
        accumulate(shifts, self._deviation)
        if not loss.constant_shift:
            shifts = self._played_shifts(points, outcomes)
        elif self._last is None:
            shifts = np.concatenate([self._played_shifts(points[:1], outcomes[:1]), shifts[1:]])
        accumulate(shifts, self._played)
        signatures = loss.signature(as_rows(outcomes)).reshape(len(outcomes), -1)
        _scatter(signatures, self._seen, self._mean.ravel(), self._scatter.ravel())
        self._seen += len(outcomes)
        self._last = outcomes[-1].copy()

    def report(self) -> dict[str, Array]:
        """The measures so far, as new arrays."""
        return {
            "deviation": self._deviation.copy(),
            "played_deviation": self._played.copy(),
            "variation": self._scatter.sum(axis=1),
        }

    def _played_shifts(self, x: Array, outcomes: Array) -> Array:
        games, rows, first = x.shape[1], as_rows(x), self._last is None
        change = self._loss.evaluate(rows, as_rows(outcomes))[1]
        later = slice(games * first, None)  # the loss before the first round is 0
        if len(x) > first:
            before = as_rows(preceding(outcomes, self._last))
            change[later] -= self._loss.evaluate(rows[later], before[later])[1]
        return self._loss.squared_norms(change).reshape(-1, games)
