"""Sequences within a deviation budget."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Self

import numpy as np

from oco_gym._support import checks
from oco_gym.adversaries.seesaw import Seesaw
from oco_gym.games import Game
from oco_gym.numerics.arrays import Array, accumulate, add_to, copy_into
from oco_gym.numerics.composition import Runner, composable


@composable
class _Walk(NamedTuple):
    """Turns the steps in `path` into the places that `signal` reaches, kept within `signals`."""

    signals: Any
    signal: Array
    path: Array

    def run(self, rounds: int) -> None:
        for k in range(rounds):
            add_to(self.signal, self.path[k])
            self.signals.project_in_place(self.signal)
            copy_into(self.signal, self.path[k])


class Gradual(Seesaw, built_in=True):
    """Changes the gradient by no more than a budget D_p in all, the first round included.

    Args:
        deviation: The budget. By default, the first round's cost plus that of one jump between
            opposite outcomes.
        pattern: How the budget is spent. "walk" is a random walk in equal steps. "burst" tosses
            coins between opposite outcomes while the budget lasts, then holds the outcome that
            suits the leader: no learner can foresee the coins. "switch" holds one outcome for a
            third of the rounds, then its opposite: its variation grows with the horizon.
    """

    def __init__(self, deviation: float | None = None, pattern: str = "walk") -> None:
        self.deviation = checks.optional_positive("deviation", deviation)
        self.pattern = checks.one_of("pattern", pattern, ("walk", "burst", "switch"))

    def bind(self, game: Game, horizon: int) -> Self:
        own_loss = game.loss_class(game.domain)  # the budget is for it, even if `loss=` is given
        opening = float(own_loss.deviation(game.outcomes(game.rest[None, None]), None)[0, 0])
        if self.deviation is None:
            self.deviation = opening + (game.sensitivity * game.span) ** 2
        if self.deviation < opening * (1 - 1e-12):
            raise ValueError(
                f"deviation must be at least {opening:.6g} in this game, the cost of the first "
                f"gradient, got {self.deviation:g}"
            )
        # The squared distance that the signal may travel, less a margin for rounding.
        travel = max(self.deviation * (1 - 1e-10) - opening, 0.0) / game.sensitivity**2
        self._step = game.stride * math.sqrt(travel / max(horizon - 1, 1))
        jumps = travel / game.span**2
        self._tilt, self._flips = min(1.0, math.sqrt(jumps / 2)), max(1, int(jumps) - 1)
        return super().bind(game, horizon)

    def start(self) -> None:
        super().start()
        self._signal = np.repeat(self.game.rest[None], self.games, axis=0)
        self._coin, self._flipped, self._sum, self._tossed = np.zeros((4, self.games))

    def outcomes(self, rounds: range) -> Array:
        if self.pattern == "walk":
            return self._walk(rounds)
        if self.pattern == "burst":
            return self.tilted(self._tilt * self._burst(rounds))
        t = np.arange(rounds.start, rounds.stop)[:, None]
        return self.tilted(self._tilt * (t > 1) * np.where(3 * t <= self.horizon + 3, 1.0, -1.0))

    def _walk(self, rounds: range) -> Array:
        path = self.random.signs("walk", self.dim, rounds, self._step)
        if rounds.start == 1:
            path[0] = 0
        Runner(_Walk(self.game.signals.as_part, self._signal, path)).run(len(path))
        return self.game.outcomes(path)

    def _burst(self, rounds: range) -> Array:
        # On a curved loss fair coins would leave the optimum at the centre, where learners start.
        linear = self.game.loss.is_linear
        chances = self.random.uniform("coins", 1, rounds)[..., 0]
        coins = np.where(chances < (0.5 if linear else 0.7), 1.0, -1.0)
        if rounds.start == 1:
            coins[0] = 0
        changed = coins != np.vstack([self._coin, coins[:-1]])
        self._coin = coins[-1]
        tossing = accumulate(changed.astype(np.float64), self._flipped) <= self._flips
        total = accumulate(coins * tossing, self._sum)
        mean = total / accumulate(tossing.astype(np.float64), self._tossed)
        return np.where(tossing, coins, np.copysign(1.0, mean) if linear else mean)
