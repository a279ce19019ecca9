"""Negative log return."""

import math
from typing import NamedTuple

import numpy as np

from oco_gym.losses.base import Constants
from oco_gym.losses.scored import LogLoss
from oco_gym.numerics.arrays import Array, lengths, preceding
from oco_gym.numerics.composition import composable


@composable
class _ReturnLink(NamedTuple):
    floor: float = -math.inf

    def at_score(self, score: float, label: float) -> tuple[float, float]:
        return -math.log(score), -1 / score

    def curvature(self, slope: float) -> float:
        return slope * slope

    def steepness(self, slope: float) -> float:
        return -2 * slope

    def best_score(self, label: float, low: float, high: float) -> float:
        return high


class PortfolioLoss(LogLoss, built_in=True):
    """-ln(v.x) on the simplex, for the positive price relatives v."""

    link = _ReturnLink()

    def fault(self, outcomes: Array) -> str | None:
        return None if (outcomes > 0).all() else "price relatives must be above 0"

    def constants(self, outcomes: Array) -> Constants:
        low, high = outcomes.min(axis=1), outcomes.max(axis=1)
        return self.constants_within(lengths(self.domain.tangent(outcomes)), low, high)

    def constants_within(
        self, norm: Array | float, low: Array | float, high: Array | float
    ) -> Constants:
        """The constants for relatives in [low, high] with that norm about their mean."""
        swing = np.maximum(high / low - 1, 1e-4)  # below this the formula for beta cancels
        return Constants(
            gradient_bound=norm / low,
            gradient_range=high / low - 1,
            smoothness=(norm / low) ** 2,
            beta=(swing - np.log1p(swing)) / swing**2,
            loss_floor=-np.log(high),
            loss_ceiling=-np.log(low),
        )

    def deviation(self, outcomes: Array, previous: Array | None) -> Array:
        # v/(v.x) - w/(w.x) = (v - w)/(v.x) - w (v - w).x/((v.x)(w.x)); w = 0 before round 1.
        before = preceding(outcomes, previous)
        change, least = outcomes - before, before.min(axis=-1)
        steepest = lengths(before) / np.where(least > 0, least, 1.0)
        largest = lengths(change) + steepest * np.abs(change).max(axis=-1)
        return (largest / outcomes.min(axis=-1)) ** 2

    def signature(self, outcomes: Array) -> Array:
        return outcomes
