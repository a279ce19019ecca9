"""Games that come down to forecasting a coin under log loss."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import expit, gammaln, softmax, xlogy

from oco_gym.adversaries.rules.base import ChordRule, Rule
from oco_gym.compiled import Array, kernel, row_dots

if TYPE_CHECKING:
    from oco_gym.games import Game

_MOST_COUNTS = 256


def best_log_likelihoods(horizon: int, least: float) -> tuple[Array, Array]:
    """For each count of heads, the best bias in [least, 1 - least] and its log likelihood."""
    heads = np.arange(horizon + 1.0)
    bias = np.clip(heads / horizon, least, 1 - least)
    return bias, xlogy(heads, bias) + xlogy(horizon - heads, 1 - bias)


@kernel
def _toss(forecasts: Array, pool: Array, size: float, drawn: Array, weights: Array) -> None:
    """Overwrite `forecasts` with 1 (heads) where they are below the reference's, else with 0."""
    for i in range(len(forecasts)):
        total = heads = 0.0
        for j in range(len(pool)):
            total += weights[i, j]
            heads += weights[i, j] * (pool[j] - drawn[i])
        forecasts[i] = 1.0 if forecasts[i] * total * size <= heads else 0.0
        base, sign = (-drawn[i], 1.0) if forecasts[i] else (size + drawn[i], -1.0)
        scale = 1 / (total * size)
        for j in range(len(pool)):
            # The floor keeps weights clear of slow subnormal numbers.
            weights[i, j] = max(weights[i, j] * scale * (base + sign * pool[j]), 1e-200)


class _CoinRule(Rule):
    """Shows the side that the player rates lower than a reference forecaster does.

    The player then loses at least as much as the reference. Up to 256 rounds the reference is
    the minimax one (normalised maximum likelihood), seen as drawing without replacement from an
    urn with an unknown count of heads, and the rule forces the game's value. Beyond that, to keep
    a round's cost fixed, counts are pooled into 257 biases and drawn with replacement.
    """

    def set_reference(self, horizon: int, least: float) -> None:
        """Prepare for a coin whose bias lies in [least, 1 - least]."""
        bias, likelihoods = best_log_likelihoods(horizon, least)
        heads = np.arange(horizon + 1.0)
        self._prior = softmax(likelihoods - gammaln(heads + 1) - gammaln(horizon - heads + 1))
        self._pool, self._exact = heads, horizon <= _MOST_COUNTS
        if not self._exact:
            self._pool = np.linspace(least, 1 - least, _MOST_COUNTS + 1)
            nearest = np.rint((bias - least) / max(1 - 2 * least, 1e-300) * _MOST_COUNTS)
            self._prior = np.bincount(nearest.astype(int), self._prior, _MOST_COUNTS + 1)

    def start(self) -> None:
        super().start()
        self._weights = np.repeat(self._prior[None], self.games, axis=0)
        self._drawn = np.zeros(self.games)

    def toss(self, t: int, forecasts: Array) -> Array:
        """1 for heads and 0 for tails, given the player's chances of heads."""
        heads = forecasts + self.nudge(t)[:, 0]
        size = self.horizon - t + 1.0 if self._exact else 1.0
        _toss(heads, self._pool, size, self._drawn, self._weights)
        if self._exact:
            self._drawn += heads
        return heads


class PortfolioRule(_CoinRule):
    """Halves one or the other hidden half of the assets."""

    def bind(self, game: Game, horizon: int) -> Self:
        self.set_reference(horizon, 1 / 3)
        return super().bind(game, horizon)

    def start(self) -> None:
        super().start()
        self._heads, self._tails = map(self.game.outcomes, self.game.poles(self.random))

    def respond(self, t: int, x: Array) -> Array:
        # The two returns sum to 3/2, so their shares are a forecast.
        heads = self.toss(t, row_dots(self._heads, x) / 1.5)
        return np.where(heads[:, None], self._heads, self._tails)


class LogisticRule(_CoinRule, ChordRule):
    """Picks the label, with a hidden chord's axis as the features."""

    def bind(self, game: Game, horizon: int) -> Self:
        super().bind(game, horizon)
        _, _, half = self.chord(np.arange(1.0, self.dim + 1)[None])
        self.set_reference(horizon, expit(-half[0]))
        return self

    def respond(self, t: int, x: Array) -> Array:
        return self.labelled(2 * self.toss(t, expit(row_dots(self.axis, x))) - 1)
