"""Squared distance."""

from typing import Any, NamedTuple

import numpy as np

from oco_gym.losses.base import CompiledLoss, Constants
from oco_gym.numerics.arrays import Array, Scratch, copy_into, squared_steps
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.regret.closed_forms import RunningMean
from oco_gym.regret.hindsight import Accuracy, Hindsight


@kernel
def _evaluate(x: Array, targets: Array, values: Array, gradients: Array) -> None:
    for i in range(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            gradients[i, j] = 2 * (x[i, j] - targets[i, j])
            total += gradients[i, j] ** 2
        values[i] = total / 4


@composable
class _QuadraticKernels(NamedTuple):
    domain: Any

    def evaluate_into(self, x: Array, outcomes: Array, values: Array, gradients: Array) -> None:
        _evaluate(x, outcomes, values, gradients)

    def minima_into(self, outcomes: Array, points: Array, values: Array, scratch: Scratch) -> None:
        copy_into(outcomes, points)
        self.domain.project_in_place(points)
        _evaluate(points, outcomes, values, scratch.vectors)


class QuadraticLoss(CompiledLoss, built_in=True):
    """The squared Euclidean distance from x to the outcome y."""

    strong_convexity = 2.0
    constant_shift = True

    def _make_kernels(self) -> _QuadraticKernels:
        return _QuadraticKernels(self.domain.as_part)

    def constants(self, outcomes: Array) -> Constants:
        return self.constants_within(self.domain.squared_reach(outcomes))

    def constants_within(self, squared_distance: Array | float) -> Constants:
        """The constants for outcomes within that squared distance of every point."""
        return Constants(
            gradient_bound=2 * squared_distance**0.5,
            gradient_range=2 * (2 * squared_distance) ** 0.5,
            smoothness=2.0,
            beta=1 / (4 * squared_distance),
            loss_floor=0.0,
            loss_ceiling=squared_distance,
        )

    def _comparator(self, games: int, accuracy: Accuracy) -> Hindsight:
        mean, scatter = np.zeros((games, self.width)), np.zeros(games)
        return RunningMean(self.domain.as_part, mean, scatter, np.zeros(1, np.intp))

    def deviation(self, outcomes: Array, previous: Array | None) -> Array:
        steps = squared_steps(outcomes, outcomes[0] if previous is None else previous)
        if previous is None:
            steps[0] = self.domain.squared_reach(outcomes[0])
        return 4 * steps

    def signature(self, outcomes: Array) -> Array:
        return -2 * outcomes  # the gradient at the centre, but for a constant
