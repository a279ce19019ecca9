"""Squared losses, by the game of Takimoto and Warmuth."""

import math

import numpy as np

from oco_gym.adversaries.rules.base import ChordRule, Rule
from oco_gym.compiled import Array, kernel


@kernel
def _backwards(horizon: int) -> float:
    weight = 1 / horizon
    for _ in range(horizon):
        weight += weight * weight
    return weight


class Shrinkage:
    """The minimax guess: c_t times the sum of the past outcomes, all taken from the centre.

    Here c_T = 1/T and c_(t-1) = c_t + c_t^2. The game's value is r^2 (c_1 + ... + c_T).

    >>> guess = Shrinkage(2, (1,))
    >>> round(guess.weight, 12), guess.add(np.ones(1)).round(12)
    (0.75, array([0.5]))
    """

    def __init__(self, horizon: int, shape: tuple[int, ...]) -> None:
        self.weight: float = _backwards(horizon)
        self._total = np.zeros(shape)
        self.guess = self.add(np.zeros(shape))

    def add(self, offsets: Array) -> Array:
        """Take in a round's outcomes, and return the next guess."""
        self.weight = 2 * self.weight / (1 + math.sqrt(1 + 4 * self.weight))
        self._total += offsets
        self.guess = self.weight * self._total
        return self.guess


class FarthestRule(Rule):
    """Plays the extreme point on the far side of the minimax guess: forces r^2 sum c_t."""

    def start(self) -> None:
        self._minimax = Shrinkage(self.horizon, (self.games, self.dim))

    def respond(self, t: int, x: Array) -> Array:
        domain = self.game.domain
        error = x - domain.centre - self._minimax.guess + domain.radius * self.nudge(t, self.dim)
        outcomes = domain.minimize_linear(error)[0]
        self._minimax.add(outcomes - domain.centre)
        return outcomes


class ResidualRule(ChordRule):
    """The guessing game on the prediction along a chord: forces half the chord squared, sum c_t."""

    def start(self) -> None:
        super().start()
        self._minimax = Shrinkage(self.horizon, (self.games,))

    def respond(self, t: int, x: Array) -> Array:
        signs = np.copysign(1.0, self._minimax.guess - self.position(x) + self.nudge(t)[:, 0])
        self._minimax.add(signs)
        return self.labelled(self.middle + self.half * signs)
