"""The two kinds of adversary: one sees the player's point, the other does not."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Self

import numpy as np

from oco_gym.compiled import Array
from oco_gym.draws import Draws

if TYPE_CHECKING:
    from oco_gym.games import Game


class Adversary(ABC):
    """Picks the outcomes for a batch of episodes, after seeing the player's points.

    The constructor's keyword arguments become options of the env. Each batch of episodes gets a
    shallow copy, so create whatever changes during play in `start`. Take all randomness from
    `random`, so that a game does not depend on its batch.

    Attributes:
        game: The game, with its `domain` and `loss`.
        horizon: The number of rounds, T.
        dim: The length of a point.
        games: The number of episodes in the batch.
        random: The episodes' random numbers.
        deviation: A bound on D_p that learners may tune to, if there is one.
        switches: How often the best point changes, if learners may know.
        optimum: The points of least expected loss, if they are fixed and known.
    """

    game: Game
    horizon: int
    dim: int
    games: int
    random: Draws
    deviation: float | None = None
    switches: int | None = None
    optimum: Array | None = None

    def start(self) -> None:  # noqa: B027
        """Prepare a batch of episodes."""

    @abstractmethod
    def respond(self, t: int, x: Array) -> Array:
        """The outcomes (games, width) of round `t`, counted from 1, given `x` (games, dim)."""

    def bind(self, game: Game, horizon: int) -> Self:
        """Attach to a game, once for an env. Override it to check options against the game."""
        self.game, self.horizon, self.dim = game, horizon, game.domain.dim
        return self

    def block(self, t: int) -> range:
        """Rounds from `t` on: many, to spread the cost of a call, but few enough for the cache."""
        length = min(max(196608 // (self.games * self.game.loss.width), 1), 200)
        return range(t, min(t + length, self.horizon + 1))

    def started(self, random: Draws) -> Self:
        """A copy that is ready for the first round of the episodes of `random`."""
        fresh = copy.copy(self)
        fresh.random, fresh.games = random, len(random.keys)
        fresh.start()
        return fresh


class Oblivious(Adversary):
    """An adversary that ignores the player, and so can supply many rounds at once."""

    _ahead = np.empty((0, 0, 0))

    @abstractmethod
    def outcomes(self, rounds: range) -> Array:
        """The outcomes (len(rounds), games, width). Rounds count from 1 and come in order."""

    def respond(self, t: int, x: Array) -> Array:
        if not len(self._ahead):
            self._ahead = self.outcomes(self.block(t))
        outcomes, self._ahead = self._ahead[0], self._ahead[1:]
        return outcomes


class Seesaw(Oblivious):
    """An oblivious adversary that moves between two opposite outcomes along a hidden direction."""

    def start(self) -> None:
        self._up, self._down = (pole - self.game.rest for pole in self.game.poles(self.random))

    def tilted(self, tilts: Array) -> Array:
        """The outcomes for `tilts` in [-1, 1], shaped (rounds, games) or (rounds, 1)."""
        tilts = tilts[..., None]
        signals = np.where(tilts > 0, self._up, self._down)
        signals *= np.abs(tilts)
        signals += self.game.rest
        return self.game.outcomes(signals)
