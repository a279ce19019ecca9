"""Independent draws whose law changes now and then."""

from __future__ import annotations

from itertools import groupby

import numpy as np

from oco_gym import checks
from oco_gym.adversaries.base import Oblivious
from oco_gym.compiled import Array


class Switching(Oblivious):
    """Stochastic, but the hidden parameter is drawn again at a few random times.

    Args:
        switches: How many times, m. Switch j falls uniformly within half a spacing of jT/(m + 1).
            At most one falls in a round.
    """

    switches: int

    def __init__(self, switches: int = 3) -> None:
        self.switches = checks.whole("switches", switches, low=0)

    def start(self) -> None:
        self._spacing = max(self.horizon / (self.switches + 1), 1.0)
        self._window = 0
        self._before = self._after = self.game.hidden(self.random, "hidden")
        self._times = np.zeros((self.games, 1))

    def outcomes(self, rounds: range) -> Array:
        pieces = []
        for window, group in groupby(rounds, self._window_of):
            members = list(group)
            pieces.append(self._within(window, range(members[0], members[-1] + 1)))
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def _window_of(self, t: int) -> int:
        """The number of the one switch that can fall near round `t`."""
        return min(int((t - 1) / self._spacing + 0.5), self.switches)

    def _within(self, window: int, rounds: range) -> Array:
        if window != self._window:
            self._window, self._before = window, self._after
            self._after = self.game.hidden(self.random, f"hidden {window}")
            jitter = self.random.uniform(f"time {window}", 1) - 0.5
            self._times = 1 + (window + jitter) * self._spacing
        early = np.arange(rounds.start, rounds.stop)[:, None, None] < self._times
        if (early[0] == early[-1]).all():
            hidden = np.where(early[0], self._before, self._after)
            return self.game.sample(hidden, self.random, rounds)
        before, after = (
            self.game.sample(hidden, self.random, rounds) for hidden in (self._before, self._after)
        )
        np.copyto(after, before, where=early)
        return after
