"""Squared distance."""

import numpy as np

from oco_gym.compiled import Array, as_rows, kernel, row_dots, squared_steps
from oco_gym.hindsight import Hindsight
from oco_gym.losses.base import Constants, Loss


@kernel
def evaluate_rows(x: Array, targets: Array, values: Array, gradients: Array) -> None:
    for i in range(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            gradients[i, j] = 2 * (x[i, j] - targets[i, j])
            total += gradients[i, j] ** 2
        values[i] = total / 4


class QuadraticLoss(Loss):
    """The squared Euclidean distance from x to the outcome y."""

    strong_convexity = 2.0
    constant_shift = True

    def evaluate(self, x: Array, outcomes: Array) -> tuple[Array, Array]:
        values, gradients = np.empty(len(x)), np.empty(x.shape)
        evaluate_rows(x, outcomes, values, gradients)
        return values, gradients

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

    def hindsight(self, games: int, horizon: int, tolerance: float | None = None) -> Hindsight:
        return _RunningMean(self, games)

    def minimize(self, outcomes: Array) -> tuple[Array, Array]:
        points = outcomes.copy()
        self.domain.project_in_place(points)
        return points, squared_steps(points[None], outcomes)[0]

    def deviation(self, outcomes: Array, previous: Array | None) -> Array:
        steps = squared_steps(outcomes, outcomes[0] if previous is None else previous)
        if previous is None:
            steps[0] = self.domain.squared_reach(outcomes[0])
        return 4 * steps

    def signature(self, outcomes: Array) -> Array:
        return -2 * outcomes  # the gradient at the centre, but for a constant


@kernel
def _welford(
    outcomes: Array, seen: int, mean: Array, scatter: Array, means: Array, scatters: Array
) -> None:
    for k in range(len(outcomes)):
        share = 1 / (seen + k + 1)
        for i in range(len(mean)):
            square = 0.0
            for j in range(mean.shape[1]):
                surprise = outcomes[k, i, j] - mean[i, j]
                square += surprise * surprise
                means[k, i, j] = mean[i, j] = mean[i, j] + share * surprise
            scatters[k, i] = scatter[i] = scatter[i] + (1 - share) * square


@kernel
def _add_distances(squares: Array, seen: int, best: Array) -> None:
    rounds, games = best.shape
    for k in range(rounds):
        for i in range(games):
            best[k, i] += (seen + k + 1) * squares[k * games + i]


class _RunningMean(Hindsight):
    """The total loss at u is the scatter plus t times the squared distance to the mean."""

    def __init__(self, loss: Loss, games: int) -> None:
        self._loss = loss
        self._seen = 0
        self._mean = np.zeros((games, loss.width))
        self._scatter = np.zeros(games)

    def extend(self, outcomes: Array) -> tuple[Array, Array]:
        means, best = np.empty(outcomes.shape), np.empty(outcomes.shape[:2])
        _welford(outcomes, self._seen, self._mean, self._scatter, means, best)
        _add_distances(self._loss.minimize(as_rows(means))[1], self._seen, best)
        self._seen += len(outcomes)
        return best, np.zeros(best.shape)

    def point(self) -> Array:
        return self._loss.minimize(self._mean)[0]

    def total(self, x: Array) -> Array:
        return self._scatter + self._seen * row_dots(x - self._mean, x - self._mean)
