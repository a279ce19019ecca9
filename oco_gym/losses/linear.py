"""Linear losses."""

import math

import numpy as np

from oco_gym.compiled import Array, accumulate, as_rows, kernel, row_dots, squared_steps
from oco_gym.hindsight import Hindsight
from oco_gym.losses.base import Constants, Loss, lengths


@kernel
def evaluate_rows(x: Array, outcomes: Array, values: Array, gradients: Array) -> None:
    for i in range(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            total += outcomes[i, j] * x[i, j]
        values[i] = total
    source, target = outcomes.ravel(), gradients.ravel()
    for n in range(target.size):
        target[n] = source[n]


class LinearLoss(Loss):
    """z.x, for the outcome z."""

    is_linear = True
    constant_shift = True

    def evaluate(self, x: Array, outcomes: Array) -> tuple[Array, Array]:
        values, gradients = np.empty(len(x)), np.empty(x.shape)
        evaluate_rows(x, outcomes, values, gradients)
        return values, gradients

    def constants(self, outcomes: Array) -> Constants:
        return Constants(
            gradient_bound=lengths(self.domain.tangent(outcomes)),
            gradient_range=np.ptp(outcomes, axis=1),
            smoothness=0.0,
            beta=0.0,
            loss_floor=self.domain.linear_minimum(outcomes),
            loss_ceiling=-self.domain.linear_minimum(-outcomes),
        )

    def hindsight(self, games: int, horizon: int, tolerance: float | None = None) -> Hindsight:
        return _SummedGradient(self, games)

    def minimize(self, outcomes: Array) -> tuple[Array, Array]:
        return self.domain.minimize_linear(outcomes)

    def deviation(self, outcomes: Array, previous: Array | None) -> Array:
        previous = np.zeros_like(outcomes[0]) if previous is None else previous
        return self._squared_steps(outcomes, previous)

    def signature(self, outcomes: Array) -> Array:
        return outcomes

    def _squared_steps(self, path: Array, start: Array) -> Array:
        return squared_steps(path, start)


@kernel
def _squared_max_steps(path: Array, start: Array, out: Array) -> None:
    for k in range(len(path)):
        before, after = (path[k - 1] if k else start), path[k]
        for i in range(len(after)):
            largest = 0.0
            for j in range(after.shape[1]):
                largest = max(largest, abs(after[i, j] - before[i, j]))
            out[k, i] = largest * largest


class ExpertsLoss(LinearLoss):
    """z.x, with deviation measured in the maximum norm."""

    deviation_norm = math.inf

    def squared_norms(self, gradients: Array) -> Array:
        return np.abs(gradients).max(axis=1) ** 2

    def _squared_steps(self, path: Array, start: Array) -> Array:
        out = np.empty(path.shape[:2])
        _squared_max_steps(path, start, out)
        return out


class _SummedGradient(Hindsight):
    def __init__(self, loss: Loss, games: int) -> None:
        self._domain = loss.domain
        self._sum = np.zeros((games, loss.width))

    def extend(self, outcomes: Array) -> tuple[Array, Array]:
        best = self._domain.linear_minimum(as_rows(accumulate(outcomes, self._sum)))
        return best.reshape(outcomes.shape[:2]), np.zeros(outcomes.shape[:2])

    def point(self) -> Array:
        return self._domain.minimize_linear(self._sum)[0]

    def total(self, x: Array) -> Array:
        return row_dots(self._sum, x)
