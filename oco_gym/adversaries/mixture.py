"""A different adversary each episode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from oco_gym._support import checks
from oco_gym.draws import Draws
from oco_gym.games import Game
from oco_gym.games.adversary import Adversary
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import Rows
from oco_gym.registration import ADVERSARIES

_MEMBERS = {name: path for name, path in ADVERSARIES.items() if name not in ("Mixture", "Replay")}


class Mixture(Adversary, built_in=True):
    """Draws one of the other adversaries, with its default options, for each episode.

    Args:
        members: The names to draw from, with equal chances. A name may be repeated.
    """

    def __init__(self, members: Sequence[str] = tuple(_MEMBERS)) -> None:
        if not isinstance(members, list | tuple) or not members:
            raise ValueError(f"members must be a list of adversaries' names, got {members!r}")
        self.members = [checks.one_of("a member", name, _MEMBERS) for name in members]

    def bind(self, game: Game, horizon: int) -> Self:
        names = list(dict.fromkeys(self.members))
        classes = [checks.part_class("a member", name, Adversary, _MEMBERS) for name in names]
        self._choices = [cls().bind(game, horizon) for cls in classes]
        self._tickets = np.array([names.index(name) for name in self.members])
        return super().bind(game, horizon)

    def start(self) -> None:
        drawn = self._tickets[self.random.integers("member", len(self._tickets))]
        self._playing = []
        for choice in set(drawn.tolist()):
            rows = np.flatnonzero(drawn == choice)
            member = self._choices[choice].started(Draws(self.random.keys[rows]))
            self._playing.append((rows, member))

    def respond(self, t: int, x: Array) -> Array:
        outcomes = np.empty((self.games, self.game.loss.width))
        for rows, member in self._playing:
            outcomes[rows] = member.respond(t, x.take(rows, axis=0))
        return outcomes

    def outcomes_ahead(self, rounds: range) -> Array:
        outcomes = np.empty((len(rounds), self.games, self.game.loss.width))
        for rows, member in self._playing:
            if (ahead := member.outcomes_ahead(rounds)) is not None:
                outcomes[:, rows] = ahead
        return outcomes

    def reaction(self) -> tuple[Rows, Any] | None:
        found = [(rows, own) for rows, member in self._playing if (own := member.reaction())]
        assert len(found) <= 1, "the round takes one reacting rule"
        return next(((rows[among], part) for rows, (among, part) in found), None)
