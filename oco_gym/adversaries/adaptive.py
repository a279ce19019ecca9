"""The adversary that sees the player's point."""

from __future__ import annotations

from typing import Any, Self

from oco_gym.games import Game
from oco_gym.games.adversary import Adversary
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import Rows


class Adaptive(Adversary, built_in=True):
    """Sees x_t, then maximises this round's loss plus the regret that it can still force."""

    def bind(self, game: Game, horizon: int) -> Self:
        self._rule = game.adaptive_rule().bind(game, horizon)
        return super().bind(game, horizon)

    def start(self) -> None:
        self._rule = self._rule.started(self.random)

    def respond(self, t: int, x: Array) -> Array:
        return self._rule.respond(t, x)

    def reaction(self) -> tuple[Rows, Any] | None:
        return self._rule.reaction()
