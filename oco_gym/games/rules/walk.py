"""Linear losses on an interval, whose value is the mean distance of a random walk, and experts."""

import math
from typing import Any, NamedTuple

import numpy as np

from oco_gym.draws import Keys
from oco_gym.games.rules.base import Chord, Rule, nudge, position
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel


@kernel
def _chance(steps: int, place: float) -> float:
    """The chance that a fair walk of that many steps ends at `place`, which has their parity."""
    if abs(place) > steps:
        return 0.0
    ways = math.lgamma(steps + 1) - math.lgamma((steps + place) / 2 + 1)
    return math.exp(ways - math.lgamma((steps - place) / 2 + 1) - steps * math.log(2))


@kernel
def _play(place: float, left: int, walks: Array, i: int) -> float:
    """The sign that game i plays against a `place` in [-1, 1].

    A row of `walks` is the sum of the signs, and the outlook: E sign(that sum + a fair walk over
    the `left` later rounds). Minus the outlook is the optimal place. It is carried from round to
    round, where a binomial sum would cost O(T).
    """
    total, outlook = walks[i, 0], walks[i, 1]
    sign = 1.0 if place >= -outlook else -1.0
    if left:
        if (int(total) + left) % 2:
            outlook += sign * _chance(left - 1, total)
        else:
            outlook += sign * (_chance(left - 1, total - 1) + _chance(left - 1, total + 1)) / 2
    walks[i, 0], walks[i, 1] = total + sign, outlook
    return sign


@composable
class _OnLine(NamedTuple):
    keys: Keys
    chord: Chord
    horizon: int
    walks: Array

    @kernel
    def react(self, t: int, x: Array, outcomes: Array) -> None:
        for i in range(len(x)):
            place = position(self.chord, x, i) + nudge(self.keys, i, t, 0)
            sign = _play(place, self.horizon - t, self.walks, i)
            for j in range(x.shape[1]):
                outcomes[i, j] = sign * self.chord.axis[i, j]


class LineRule(Rule, built_in=True):
    """Plays plus or minus the chord's axis: forces half the chord times E abs(sum of T signs)."""

    def start(self) -> None:
        walks = np.zeros((self.games, 2))
        self.state = _OnLine(self.random.keys, self.chord(), self.horizon, walks)


@composable
class _Halving(NamedTuple):
    """`sides` is -1 or 1 for the two halves of the survivors, and 0 for the other experts."""

    keys: Keys
    horizon: int
    phases: int
    ranks: Any
    sides: Array
    walks: Array

    @kernel
    def react(self, t: int, x: Array, outcomes: Array) -> None:
        games, dim = x.shape
        sides, walks = self.sides, self.walks
        phase = (t * self.phases - 1) // self.horizon
        first, last = (
            phase * self.horizon // self.phases + 1,
            (phase + 1) * self.horizon // self.phases,
        )
        for i in range(games):
            if t == first:  # the next bit of a hidden rank splits the survivors
                better = -1.0 if walks[i, 0] > 0 else 1.0
                for j in range(dim):
                    survives = phase == 0 or sides[i, j] == better
                    sides[i, j] = 2.0 * ((self.ranks[i, j] >> phase) & 1) - 1 if survives else 0.0
                walks[i, 0] = walks[i, 1] = 0.0
            place = 0.0
            for j in range(dim):
                place += sides[i, j] * x[i, j]
            sign = _play(place + nudge(self.keys, i, t, 0), last - t, walks, i)
            for j in range(dim):
                outcomes[i, j] = 1.0 if sides[i, j] * sign >= 0 else 0.0


class HalvingRule(Rule, built_in=True):
    """Cover's two-expert game between halves of the surviving experts, in floor(log2 N) phases.

    The better half survives a phase, and the rest lose 1 from then on. That forces the sum of
    the phases' values, each E abs(sum of its signs)/2.
    """

    def start(self) -> None:
        phases = min(max(self.dim.bit_length() - 1, 1), self.horizon)
        ranks = self.random.uniform("order", self.dim).argsort(axis=1)
        sides, walks = np.zeros(ranks.shape), np.zeros((self.games, 2))
        self.state = _Halving(self.random.keys, self.horizon, phases, ranks, sides, walks)
