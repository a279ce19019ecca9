"""The adversary that sees the player's point."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from oco_gym.adversaries.base import Adversary
from oco_gym.compiled import Array

if TYPE_CHECKING:
    from oco_gym.games import Game


class Adaptive(Adversary):
    """Sees x_t, then maximises this round's loss plus the regret that it can still force."""

    def bind(self, game: Game, horizon: int) -> Self:
        self._rule = game.adaptive_rule().bind(game, horizon)
        return super().bind(game, horizon)

    def start(self) -> None:
        self._rule = self._rule.started(self.random)

    def respond(self, t: int, x: Array) -> Array:
        return self._rule.respond(t, x)
