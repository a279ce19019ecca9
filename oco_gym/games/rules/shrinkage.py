"""Squared losses, by the game of Takimoto and Warmuth."""

import math
from typing import Any, NamedTuple

import numpy as np

from oco_gym.draws import Keys
from oco_gym.games.rules.base import Chord, Rule, nudge, position, write_labelled
from oco_gym.numerics.arrays import Array, Scratch
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel


@kernel
def _backwards(horizon: int) -> float:
    weight = 1 / horizon
    for _ in range(horizon):
        weight += weight * weight
    return weight


@kernel
def _forwards(weight: float) -> float:
    return 2 * weight / (1 + math.sqrt(1 + 4 * weight))


@kernel
def _add(outcomes: Array, centre: Array, weight: Array, total: Array, guess: Array) -> None:
    weight[0] = _forwards(weight[0])
    for i in range(len(total)):
        for j in range(total.shape[1]):
            total[i, j] += outcomes[i, j] - centre[j]
            guess[i, j] = weight[0] * total[i, j]


@composable
class Shrinkage(NamedTuple):
    """The minimax guess: c_t times the sum of the past outcomes, all taken from the centre.

    Here c_T = 1/T and c_(t-1) = c_t + c_t^2. The game's value is r^2 (c_1 + ... + c_T).

    >>> minimax = Shrinkage.start(2, 1, np.zeros(1))
    >>> minimax.weight.round(12)
    array([0.75])
    >>> minimax.add(np.ones((1, 1)))
    >>> minimax.guess.round(12)
    array([[0.5]])
    """

    centre: Array
    weight: Array
    summed: Array
    guess: Array

    @classmethod
    def start(cls, horizon: int, games: int, centre: Array) -> "Shrinkage":
        weight, shape = np.array([_forwards(_backwards(horizon))]), (games, len(centre))
        return cls(centre, weight, np.zeros(shape), np.zeros(shape))

    def add(self, outcomes: Array) -> None:
        """Take in a round's outcomes, and set the next `guess`."""
        _add(outcomes, self.centre, self.weight, self.summed, self.guess)


@composable
class _Farthest(NamedTuple):
    keys: Keys
    domain: Any
    radius: float
    minimax: Shrinkage
    scratch: Scratch

    def react(self, t: int, x: Array, outcomes: Array) -> None:
        errors, values = self.scratch.vectors, self.scratch.values
        _errors(x, self.minimax, self.keys, t, self.radius, errors)
        self.domain.minimize_into(errors, outcomes, values)
        self.minimax.add(outcomes)


@kernel
def _errors(x: Array, minimax: Shrinkage, keys: Keys, t: int, radius: float, out: Array) -> None:
    for i in range(len(x)):
        for j in range(x.shape[1]):
            out[i, j] = x[i, j] - minimax.centre[j] - minimax.guess[i, j]
    # A pass of its own, so that the sum is not reordered and the noise rounded away.
    for i in range(len(x)):
        for j in range(x.shape[1]):
            out[i, j] += radius * nudge(keys, i, t, j)


class FarthestRule(Rule, built_in=True):
    """Plays the extreme point on the far side of the minimax guess: forces r^2 sum c_t."""

    def start(self) -> None:
        domain = self.game.domain
        minimax = Shrinkage.start(self.horizon, self.games, domain.centre)
        radius, scratch = float(domain.radius), Scratch.of(self.games, self.dim)
        self.state = _Farthest(self.random.keys, domain.as_part, radius, minimax, scratch)


@composable
class _Residual(NamedTuple):
    keys: Keys
    chord: Chord
    minimax: Shrinkage
    signs: Array

    @kernel
    def react(self, t: int, x: Array, outcomes: Array) -> None:
        chord = self.chord
        for i in range(len(x)):
            error = self.minimax.guess[i, 0] - position(chord, x, i)
            sign = self.signs[i, 0] = 1.0 if error >= -nudge(self.keys, i, t, 0) else -1.0
            write_labelled(chord, i, chord.middle[i] + chord.half[i] * sign, outcomes)
        self.minimax.add(self.signs)


class ResidualRule(Rule, built_in=True):
    """The guessing game on the prediction along a chord: forces half the chord squared, sum c_t."""

    def start(self) -> None:
        minimax = Shrinkage.start(self.horizon, self.games, np.zeros(1))
        self.state = _Residual(self.random.keys, self.chord(), minimax, np.zeros((self.games, 1)))
