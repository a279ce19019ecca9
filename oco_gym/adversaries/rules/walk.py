"""Linear losses on an interval, whose value is the mean distance of a random walk, and experts."""

import math

import numpy as np

from oco_gym.adversaries.rules.base import ChordRule, Rule
from oco_gym.compiled import Array, kernel, row_dots


@kernel
def _chance(steps: int, place: float) -> float:
    """The chance that a fair walk of that many steps ends at `place`, which has their parity."""
    if abs(place) > steps:
        return 0.0
    ways = math.lgamma(steps + 1) - math.lgamma((steps + place) / 2 + 1)
    return math.exp(ways - math.lgamma((steps - place) / 2 + 1) - steps * math.log(2))


@kernel
def _play(positions: Array, left: int, total: Array, outlook: Array) -> None:
    """Overwrite `positions` in [-1, 1] with the signs played against them.

    `outlook` is E sign(total + a fair walk over the `left` later rounds). Minus that is the
    optimal position. It is carried from round to round, where a binomial sum would cost O(T).
    """
    for i in range(len(total)):
        sign = 1.0 if positions[i] >= -outlook[i] else -1.0
        if left:
            if (int(total[i]) + left) % 2:
                outlook[i] += sign * _chance(left - 1, total[i])
            else:
                beside = _chance(left - 1, total[i] - 1) + _chance(left - 1, total[i] + 1)
                outlook[i] += sign * beside / 2
        total[i] += sign
        positions[i] = sign


class LineRule(ChordRule):
    """Plays plus or minus the chord's axis: forces half the chord times E abs(sum of T signs)."""

    def start(self) -> None:
        super().start()
        self._total, self._outlook = np.zeros((2, self.games))

    def respond(self, t: int, x: Array) -> Array:
        signs = self.position(x) + self.nudge(t)[:, 0]
        _play(signs, self.horizon - t, self._total, self._outlook)
        return signs[:, None] * self.axis


class HalvingRule(Rule):
    """Cover's two-expert game between halves of the surviving experts, in floor(log2 N) phases.

    The better half survives a phase, and the rest lose 1 from then on. That forces the sum of
    the phases' values, each E abs(sum of its signs)/2.
    """

    def start(self) -> None:
        self._phases = min(max(self.dim.bit_length() - 1, 1), self.horizon)
        self._phase = self._phase_end = 0
        self._ranks = self.random.uniform("order", self.dim).argsort(axis=1)
        self._survivors = np.ones((self.games, self.dim), dtype=bool)
        self._total = np.zeros(self.games)

    def respond(self, t: int, x: Array) -> Array:
        if t > self._phase_end:
            self._next_phase()
        signs = row_dots(self._sides, x) + self.nudge(t)[:, 0]
        _play(signs, self._phase_end - t, self._total, self._outlook)
        return (self._sides * signs[:, None] >= 0).astype(np.float64)

    def _next_phase(self) -> None:
        if self._phase:
            self._survivors = self._sides == np.where(self._total > 0, -1.0, 1.0)[:, None]
        # The next bit of a hidden rank splits the survivors.
        halves = 2.0 * ((self._ranks >> self._phase) & 1) - 1
        self._sides: Array = halves * self._survivors
        self._phase += 1
        self._phase_end = self._phase * self.horizon // self._phases
        self._total, self._outlook = np.zeros((2, self.games))
