"""Games that come down to forecasting a coin under log loss."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, gammaln, softmax, xlogy

from oco_gym.draws import Keys
from oco_gym.games.base import Game
from oco_gym.games.rules.base import Chord, Rule, nudge, write_labelled
from oco_gym.numerics.arrays import Array, copy_into, dot
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel

_MOST_COUNTS = 256


def best_log_likelihoods(horizon: int, least: float) -> tuple[Array, Array]:
    """For each count of heads, the best bias in [least, 1 - least] and its log likelihood."""
    heads = np.arange(horizon + 1.0)
    bias = np.clip(heads / horizon, least, 1 - least)
    return bias, xlogy(heads, bias) + xlogy(horizon - heads, 1 - bias)


@composable
class _Urn(NamedTuple):
    """The reference forecaster: `weights` on the counts of heads, or biases, in `pool`."""

    keys: Keys
    horizon: int
    exact: bool
    pool: Array
    weights: Array
    drawn: Array


@kernel
def _toss(urn: _Urn, i: int, t: int, forecast: float) -> bool:
    """Whether game i shows heads: whether the player's chance of it is below the reference's."""
    pool, weights, drawn = urn.pool, urn.weights, urn.drawn[i]
    size = urn.horizon - t + 1.0 if urn.exact else 1.0
    total = expected = 0.0
    for j in range(len(pool)):
        total += weights[i, j]
        expected += weights[i, j] * (pool[j] - drawn)
    heads = (forecast + nudge(urn.keys, i, t, 0)) * total * size <= expected
    base, sign = (-drawn, 1.0) if heads else (size + drawn, -1.0)
    scale = 1 / (total * size)
    for j in range(len(pool)):
        # The floor keeps weights clear of slow subnormal numbers.
        weight = weights[i, j] * scale * (base + sign * pool[j])
        weights[i, j] = weight if weight > 1e-200 else 1e-200
    urn.drawn[i] += 1.0 if heads and urn.exact else 0.0
    return heads


class _CoinRule(Rule, built_in=True):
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

    def urn(self) -> _Urn:
        """The reference before the first round."""
        weights, drawn = np.repeat(self._prior[None], self.games, axis=0), np.zeros(self.games)
        return _Urn(self.random.keys, self.horizon, self._exact, self._pool, weights, drawn)


@composable
class _TwoMarkets(NamedTuple):
    urn: _Urn
    heads: Array
    tails: Array

    @kernel
    def react(self, t: int, x: Array, outcomes: Array) -> None:
        for i in range(len(x)):
            # The two returns sum to 3/2, so their shares are a forecast.
            heads = _toss(self.urn, i, t, dot(self.heads[i], x[i]) / 1.5)
            copy_into(self.heads[i] if heads else self.tails[i], outcomes[i])


class PortfolioRule(_CoinRule, built_in=True):
    """Halves one or the other hidden half of the assets."""

    def bind(self, game: Game, horizon: int) -> Self:
        self.set_reference(horizon, 1 / 3)
        return super().bind(game, horizon)

    def start(self) -> None:
        self.state = _TwoMarkets(self.urn(), *map(self.game.outcomes, self.game.poles(self.random)))


@composable
class _Labelling(NamedTuple):
    urn: _Urn
    chord: Chord

    @kernel
    def react(self, t: int, x: Array, outcomes: Array) -> None:
        for i in range(len(x)):
            forecast = 1 / (1 + math.exp(min(-dot(self.chord.axis[i], x[i]), 700.0)))
            write_labelled(
                self.chord, i, 1.0 if _toss(self.urn, i, t, forecast) else -1.0, outcomes
            )


class LogisticRule(_CoinRule, built_in=True):
    """Picks the label, with a hidden chord's axis as the features."""

    def bind(self, game: Game, horizon: int) -> Self:
        super().bind(game, horizon)
        half = self.chord(np.arange(1.0, self.dim + 1)[None]).half
        self.set_reference(horizon, expit(-half[0]))
        return self

    def start(self) -> None:
        self.state = _Labelling(self.urn(), self.chord())
