"""What the adaptive rules share."""

from typing import Any, NamedTuple

import numpy as np

from oco_gym.draws import Keys, label_code, uniform_at
from oco_gym.games.adversary import Adversary
from oco_gym.numerics.arrays import Array, row_dots
from oco_gym.numerics.composition import Rows, composable
from oco_gym.numerics.kernels import kernel

_TIES = label_code("ties")


@kernel
def nudge(keys: Keys, game: int, t: int, coordinate: int) -> float:
    """Noise that decides ties and is too small to cost anything."""
    return 1e-14 * (uniform_at(keys[game], _TIES, t, coordinate) - 0.5)


class Rule(Adversary, built_in=True):
    """An adaptive adversary whose `start` makes `state`: a composable with `react`."""

    state: Any

    def respond(self, t: int, x: Array) -> Array:
        outcomes = np.empty((self.games, self.game.loss.width))
        self.state.react(t, np.ascontiguousarray(x, np.float64), outcomes)
        return outcomes

    def reaction(self) -> tuple[Rows, Any]:
        return np.arange(self.games), self.state

    def chord(self, directions: Array | None = None) -> "Chord":
        """The chords between the extremes of `directions`; by default, of hidden ones."""
        directions = self.game.axis(self.random) if directions is None else directions
        domain = self.game.domain
        axis = domain.minimize_linear(-directions)[0] - domain.minimize_linear(directions)[0]
        axis /= np.maximum(np.sqrt(row_dots(axis, axis)), 1e-300)[:, None]
        low, high = domain.linear_minimum(axis), -domain.linear_minimum(-axis)
        return Chord(axis, (low + high) / 2, np.maximum((high - low) / 2, 1e-300))


@composable
class Chord(NamedTuple):
    """A long chord of the domain, along which a rule plays a game of one dimension.

    Attributes:
        axis: The chord's unit direction, a row a game.
        middle: The middle of the range of axis.x over the domain.
        half: Half that range.
    """

    axis: Array
    middle: Array
    half: Array


@kernel
def position(chord: Chord, x: Array, game: int) -> float:
    """Where a game's point lies along its chord, from -1 to 1."""
    score = 0.0
    for j in range(x.shape[1]):
        score += chord.axis[game, j] * x[game, j]
    return (score - chord.middle[game]) / chord.half[game]


@kernel
def write_labelled(chord: Chord, game: int, label: float, outcomes: Array) -> None:
    """Give a game the outcome that has the axis as its features."""
    for j in range(chord.axis.shape[1]):
        outcomes[game, j] = chord.axis[game, j]
    outcomes[game, -1] = label
