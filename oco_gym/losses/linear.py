"""Linear losses."""

import math
from typing import Any, NamedTuple

import numpy as np

from oco_gym.losses.base import CompiledLoss, Constants
from oco_gym.numerics.arrays import Array, Scratch, lengths, squared_steps
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.regret.closed_forms import SummedGradient
from oco_gym.regret.hindsight import Accuracy, Hindsight


@kernel
def _evaluate(x: Array, outcomes: Array, values: Array, gradients: Array) -> None:
    for i in range(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            total += outcomes[i, j] * x[i, j]
            gradients[i, j] = outcomes[i, j]
        values[i] = total


@composable
class _LinearKernels(NamedTuple):
    domain: Any

    def evaluate_into(self, x: Array, outcomes: Array, values: Array, gradients: Array) -> None:
        _evaluate(x, outcomes, values, gradients)

    def minima_into(self, outcomes: Array, points: Array, values: Array, scratch: Scratch) -> None:
        self.domain.minimize_into(outcomes, points, values)


class LinearLoss(CompiledLoss, built_in=True):
    """z.x, for the outcome z."""

    is_linear = True
    constant_shift = True

    def _make_kernels(self) -> _LinearKernels:
        return _LinearKernels(self.domain.as_part)

    def constants(self, outcomes: Array) -> Constants:
        return Constants(
            gradient_bound=lengths(self.domain.tangent(outcomes)),
            gradient_range=np.ptp(outcomes, axis=1),
            smoothness=0.0,
            beta=0.0,
            loss_floor=self.domain.linear_minimum(outcomes),
            loss_ceiling=-self.domain.linear_minimum(-outcomes),
        )

    def _comparator(self, games: int, accuracy: Accuracy) -> Hindsight:
        return SummedGradient(self.domain.as_part, np.zeros((games, self.width)), np.zeros(games))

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


class ExpertsLoss(LinearLoss, built_in=True):
    """z.x, with deviation measured in the maximum norm."""

    deviation_norm = math.inf

    def squared_norms(self, gradients: Array) -> Array:
        return np.abs(gradients).max(axis=1) ** 2

    def _squared_steps(self, path: Array, start: Array) -> Array:
        out = np.empty(path.shape[:2])
        _squared_max_steps(path, start, out)
        return out
