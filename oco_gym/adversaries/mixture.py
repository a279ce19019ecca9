"""A different adversary each episode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from oco_gym import checks
from oco_gym.adversaries.base import Adversary
from oco_gym.compiled import Array
from oco_gym.draws import Draws
from oco_gym.registration import ADVERSARIES

if TYPE_CHECKING:
    from oco_gym.games import Game

_MEMBERS = {name: path for name, path in ADVERSARIES.items() if name not in ("Mixture", "Replay")}


class Mixture(Adversary):
    """Draws one of the other adversaries, with its default options, for each episode.

    Args:
        members: The names to draw from, with equal chances. A name may be repeated.
    """

    def __init__(self, members: Sequence[str] = tuple(_MEMBERS)) -> None:
        if not isinstance(members, list | tuple) or not members:
            raise ValueError(f"members must be a list of adversaries' names, got {members!r}")
        self.members = [checks.one_of("a member", name, _MEMBERS) for name in members]

    def bind(self, game: Game, horizon: int) -> Self:
        classes = [checks.part_class("a member", n, Adversary, _MEMBERS) for n in self.members]
        self._choices = [cls().bind(game, horizon) for cls in classes]
        return super().bind(game, horizon)

    def start(self) -> None:
        drawn = self.random.integers("member", len(self._choices))
        self._playing = []
        for choice in np.unique(drawn):
            rows = np.flatnonzero(drawn == choice)
            member = self._choices[choice].started(Draws(self.random.keys[rows]))
            self._playing.append((rows, member))

    def respond(self, t: int, x: Array) -> Array:
        outcomes = np.empty((self.games, self.game.loss.width))
        for rows, member in self._playing:
            outcomes[rows] = member.respond(t, x.take(rows, axis=0))
        return outcomes
