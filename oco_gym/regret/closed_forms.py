"""Comparators that have a formula."""

from typing import Any, NamedTuple

import numpy as np

from oco_gym.numerics.arrays import (
    Array,
    Scratch,
    accumulate_into,
    add_to,
    copy_into,
    row_dots,
)
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.regret.hindsight import extended


@composable
class SummedGradient(NamedTuple):
    """For linear losses, whose total is the loss of the summed outcome."""

    domain: Any
    summed: Array
    least: Array

    def extend_into(self, outcomes: Array, best: Array, gap: Array, scratch: Scratch) -> None:
        sums = scratch.vectors[: len(best)]
        accumulate_into(outcomes, self.summed, sums)
        self.domain.least_into(sums, best)

    def follow(self, outcome: Array, leader: Array) -> None:
        add_to(self.summed, outcome)
        self.domain.minimize_into(self.summed, leader, self.least)

    def extend(self, outcomes: Array) -> tuple[Array, Array]:
        return extended(self, outcomes)

    def point(self) -> Array:
        points = np.empty(self.summed.shape)
        self.domain.minimize_into(self.summed, points, self.least)
        return points

    def total(self, x: Array) -> Array:
        return row_dots(self.summed, x)

    def shortfall(self) -> float:
        return 0.0


@kernel
def _welford(
    outcomes: Array, seen: int, mean: Array, scatter: Array, means: Array, scatters: Array
) -> None:
    games, dim = mean.shape
    for k in range(len(outcomes) // games):
        share, new, out = 1 / (seen + k + 1), outcomes[k * games :], means[k * games :]
        for i in range(games):
            square = 0.0
            for j in range(dim):
                surprise = new[i, j] - mean[i, j]
                square += surprise * surprise
                out[i, j] = mean[i, j] = mean[i, j] + share * surprise
            scatters[k * games + i] = scatter[i] = scatter[i] + (1 - share) * square


@kernel
def _add_distances(means: Array, points: Array, seen: int, games: int, best: Array) -> None:
    for k in range(len(best) // games):
        for n in range(k * games, (k + 1) * games):
            square = 0.0
            for j in range(means.shape[1]):
                square += (points[n, j] - means[n, j]) ** 2
            best[n] += (seen + k + 1) * square


@composable
class RunningMean(NamedTuple):
    """For squared distances: the total at u is the scatter plus t |u - the mean|^2."""

    domain: Any
    mean: Array
    scatter: Array
    seen: Any  # shaped (1,)

    def extend_into(self, outcomes: Array, best: Array, gap: Array, scratch: Scratch) -> None:
        means, points = scratch.vectors[: len(best)], scratch.points[: len(best)]
        _welford(outcomes, self.seen[0], self.mean, self.scatter, means, best)
        copy_into(means, points)
        self.domain.project_in_place(points)
        _add_distances(means, points, self.seen[0], len(self.mean), best)
        self.seen[0] += len(outcomes) // len(self.mean)

    def follow(self, outcome: Array, leader: Array) -> None:
        _welford(outcome, self.seen[0], self.mean, self.scatter, leader, self.scatter)
        self.domain.project_in_place(leader)
        self.seen[0] += 1

    def extend(self, outcomes: Array) -> tuple[Array, Array]:
        return extended(self, outcomes)

    def point(self) -> Array:
        points = self.mean.copy()
        self.domain.project_in_place(points)
        return points

    def total(self, x: Array) -> Array:
        return self.scatter + self.seen[0] * row_dots(x - self.mean, x - self.mean)

    def shortfall(self) -> float:
        return 0.0
