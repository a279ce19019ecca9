"""Linear losses on a ball of dimension 2 or more."""

import math

import numpy as np

from oco_gym.adversaries.rules.base import Rule
from oco_gym.compiled import Array, kernel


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
def _remove(vector: Array, unit: Array) -> tuple[float, float]:
    """Take the part along `unit` out of `vector`; return that part and the norm of the rest."""
    along = square = 0.0
    for j in range(len(unit)):
        along += vector[j] * unit[j]
    for j in range(len(unit)):
        vector[j] -= along * unit[j]
        square += vector[j] ** 2
    return along, math.sqrt(square)


@kernel
def _respond(x: Array, total: Array, left: int) -> None:
    """Overwrite `x`, which is in units of the radius, with the outcomes; add them to `total`."""
    dim = x.shape[1]
    unit = np.empty(dim)
    for i in range(len(x)):
        lead = 0.0
        for j in range(dim):
            lead += total[i, j] ** 2
        lead = math.sqrt(lead)
        for j in range(dim):
            unit[j] = total[i, j] / lead if lead else 0.0
        along, _ = _remove(x[i], unit)
        _, across = _remove(x[i], unit)  # again, since what is left may be mostly rounding
        cosine = _best_cosine(along, across, lead, left) if lead else 0.0
        sine = math.sqrt(1 - cosine * cosine) if across else 0.0
        for j in range(dim):
            x[i, j] = cosine * unit[j] + (sine * x[i, j] / across if across else 0.0)
            total[i, j] += x[i, j]


class BallRule(Rule):
    """Maximises z.x + r sqrt(norm(S + z)^2 + T - t) over unit z, for S the summed outcomes.

    That forces the value r sqrt(T).
    """

    def start(self) -> None:
        self._total = np.zeros((self.games, self.dim))

    def respond(self, t: int, x: Array) -> Array:
        outcomes = x / self.game.domain.radius + 10 * self.nudge(t, self.dim)
        _respond(outcomes, self._total, self.horizon - t)
        return outcomes
