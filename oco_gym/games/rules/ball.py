"""Linear losses on a ball of dimension 2 or more."""

import math
from typing import NamedTuple

import numpy as np

from oco_gym.draws import Keys
from oco_gym.games.rules.base import Rule, nudge
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel


@kernel
def _best_cosine(along: float, across: float, lead: float, left: int) -> float:
    """Maximise c along + sqrt(1 - c^2) across + sqrt(lead^2 + 2 lead c + 1 + left) by bisection.

    The function is concave. The answer lies between 0 and the maximiser, so it is never worse
    than 0, which by itself forces the value.
    """
    base = lead * lead + 1 + left
    side = 1.0 if along + lead / math.sqrt(base) > 0 else -1.0
    cosine, step = 0.0, side
    for _ in range(12):
        step /= 2
        c = cosine + step
        rise = side * (along + lead / math.sqrt(base + 2 * lead * c))
        cosine = c if rise * abs(rise) * (1 - c * c) > (across * c) ** 2 else cosine
    return cosine


@kernel
def _remove(vectors: Array, total: Array, i: int, scale: float) -> tuple[float, float]:
    """Take the part along the unit `scale` total[i] out of vectors[i].

    Returns:
        That part, and the norm of the rest.
    """
    along = square = 0.0
    for j in range(total.shape[1]):
        along += vectors[i, j] * (total[i, j] * scale)
    for j in range(total.shape[1]):
        vectors[i, j] -= along * (total[i, j] * scale)
        square += vectors[i, j] ** 2
    return along, math.sqrt(square)


@composable
class _OnBall(NamedTuple):
    keys: Keys
    radius: float
    horizon: int
    summed: Array

    @kernel
    def react(self, t: int, x: Array, outcomes: Array) -> None:
        games, dim = x.shape
        total = self.summed
        for i in range(games):
            lead = 0.0
            for j in range(dim):
                outcomes[i, j] = x[i, j] / self.radius + 10 * nudge(self.keys, i, t, j)
                lead += total[i, j] ** 2
            lead = math.sqrt(lead)
            scale = 1 / lead if lead else 0.0
            along, _ = _remove(outcomes, total, i, scale)
            _, across = _remove(outcomes, total, i, scale)  # what was left may be mostly rounding
            cosine = _best_cosine(along, across, lead, self.horizon - t) if lead else 0.0
            sideways = math.sqrt(1 - cosine * cosine) / across if across else 0.0
            for j in range(dim):
                outcomes[i, j] = cosine * scale * total[i, j] + sideways * outcomes[i, j]
                total[i, j] += outcomes[i, j]


class BallRule(Rule, built_in=True):
    """Maximises z.x + r sqrt(norm(S + z)^2 + T - t) over unit z, for S the summed outcomes.

    That forces the value r sqrt(T).
    """

    def start(self) -> None:
        radius, total = float(self.game.domain.radius), np.zeros((self.games, self.dim))
        self.state = _OnBall(self.random.keys, radius, self.horizon, total)
