"""How hard a sequence was: deviation, variation and path length.

Only the last round reports these, so rounds that arrive one by one wait to be measured together.
"""

from collections.abc import Callable

import numpy as np

from oco_gym.compiled import Array, accumulate, as_rows, kernel, squared_steps
from oco_gym.losses import Loss
from oco_gym.losses.base import preceding


class _Backlog:
    """Pairs of arrays shaped (rounds, games, width), held until they are worth a call."""

    def __init__(self) -> None:
        self._pairs: list[tuple[Array, Array]] = []
        self._size = 0

    def add(self, first: Array, second: Array, measure: Callable[[Array, Array], None]) -> None:
        self._size += first.size + 32  # at most 128 rounds wait, however small
        if self._size < 4096 and len(first) == 1:
            self._pairs.append((first.copy(), second.copy()))
        else:
            self._pairs.append((first, second))
            self.clear(measure)

    def clear(self, measure: Callable[[Array, Array], None]) -> None:
        pairs, self._pairs, self._size = self._pairs, [], 0
        if len(pairs) == 1:
            measure(*pairs[0])
        elif pairs:
            measure(*(np.concatenate(arrays) for arrays in zip(*pairs, strict=True)))


@kernel
def _add_up(shifts: Array, moves: Array, deviation: Array, path_length: Array) -> None:
    for k in range(len(shifts)):
        for i in range(len(deviation)):
            deviation[i] += shifts[k, i]
            path_length[i] += np.sqrt(moves[k, i])


@kernel
def _scatter(vectors: Array, seen: int, mean: Array, scatter: Array) -> None:
    """Welford's update, coordinate by coordinate."""
    for k in range(len(vectors)):
        share = 1 / (seen + k + 1)
        for i in range(len(mean)):
            surprise = vectors[k, i] - mean[i]
            mean[i] += share * surprise
            scatter[i] += (1 - share) * surprise * surprise


class Measures:
    """The measures of a batch of episodes."""

    def __init__(self, loss: Loss, games: int) -> None:
        self._loss, self._seen = loss, 0
        self._sequence, self._plays = _Backlog(), _Backlog()
        self._deviation, self._path_length, self._played = np.zeros((3, games))
        self._mean, self._scatter = np.zeros((2, games * loss.domain.dim))
        self._last_outcome: Array | None = None
        self._last_minimizer: Array | None = None
        self._last_played: Array | None = None

    def add_outcomes(self, outcomes: Array, minimizers: Array) -> None:
        """Take in the next rounds' outcomes and own minimisers, shaped (rounds, games, width)."""
        self._sequence.add(outcomes, minimizers, self._measure_sequence)

    def add_play(self, x: Array, outcome: Array) -> None:
        """Take in a round's points. For a loss with a constant shift, only the first round's."""
        self._plays.add(x[None], outcome[None], self._measure_plays)

    def summary(self) -> dict[str, Array]:
        """The measures so far, as new arrays."""
        self._sequence.clear(self._measure_sequence)
        self._plays.clear(self._measure_plays)
        played = self._played.copy()
        if self._loss.constant_shift:  # then the two deviations differ in the first round alone
            played += self._deviation - self._opening
        return {
            "deviation": self._deviation.copy(),
            "played_deviation": played,
            "variation": self._scatter.reshape(-1, self._loss.domain.dim).sum(axis=1),
            "path_length": self._path_length.copy(),
        }

    def _measure_sequence(self, outcomes: Array, minimizers: Array) -> None:
        shifts = self._loss.deviation(outcomes, self._last_outcome)
        if self._last_minimizer is None:
            self._opening, self._last_minimizer = shifts[0], minimizers[0]
        moves = squared_steps(minimizers, self._last_minimizer)
        _add_up(shifts, moves, self._deviation, self._path_length)
        signatures = self._loss.signature(as_rows(outcomes)).reshape(len(outcomes), -1)
        _scatter(signatures, self._seen, self._mean, self._scatter)
        self._seen += len(outcomes)
        self._last_outcome, self._last_minimizer = +outcomes[-1], minimizers[-1]

    def _measure_plays(self, x: Array, outcomes: Array) -> None:
        games, rows, first = x.shape[1], as_rows(x), self._last_played is None
        change = self._loss.evaluate(rows, as_rows(outcomes))[1]
        later = slice(games * first, None)  # the loss before the first round is 0
        if len(x) > first:
            before = as_rows(preceding(outcomes, self._last_played))
            change[later] -= self._loss.evaluate(rows[later], before[later])[1]
        accumulate(self._loss.squared_norms(change).reshape(-1, games), self._played)
        self._last_played = outcomes[-1].copy()
