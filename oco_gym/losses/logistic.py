"""Logistic loss."""

import math
from typing import NamedTuple

import numpy as np

from oco_gym.losses.base import Constants
from oco_gym.losses.scored import LogLoss
from oco_gym.numerics.arrays import Array, lengths, preceding
from oco_gym.numerics.composition import composable


@composable
class _LogisticLink(NamedTuple):
    floor: float = 0.0

    def at_score(self, score: float, label: float) -> tuple[float, float]:
        margin = label * score
        odds = math.exp(-abs(margin))
        slope = -label * (odds if margin > 0 else 1.0) / (1 + odds)
        return math.log1p(odds) + max(-margin, 0.0), slope

    def curvature(self, slope: float) -> float:
        return abs(slope) * (1 - abs(slope))

    def steepness(self, slope: float) -> float:
        return 1.0

    def best_score(self, label: float, low: float, high: float) -> float:
        return high if label > 0 else low


class LogisticLoss(LogLoss, built_in=True):
    """ln(1 + exp(-y a.x)), for the outcome (a, y) with y = +-1."""

    labels = 1
    link = _LogisticLink()

    def fault(self, outcomes: Array) -> str | None:
        return None if (np.abs(outcomes[:, -1]) == 1).all() else "labels must be -1 or 1"

    def constants(self, outcomes: Array) -> Constants:
        features = self.features(outcomes)
        low, high = self.score_range(features)
        norms = lengths(self.domain.tangent(features))
        return self.constants_within(norms, np.ptp(features, axis=1), np.maximum(-low, high))

    def constants_within(
        self, norm: Array | float, spread: Array | float, score: Array | float
    ) -> Constants:
        """The constants for features of that norm and range, and scores of that size."""
        return Constants(
            gradient_bound=norm,
            gradient_range=spread,
            smoothness=norm**2 / 4,
            beta=np.exp(-np.minimum(score, 130)) / 2,
            loss_floor=np.logaddexp(0.0, -score),
            loss_ceiling=np.logaddexp(0.0, score),
        )

    def deviation(self, outcomes: Array, previous: Array | None) -> Array:
        # The gradient is -z sigmoid(-z.x), and the sigmoid's slope is at most 1/4.
        now, before = self._signed(outcomes), self._signed(preceding(outcomes, previous))
        return (lengths(now - before) * (1 + lengths(before) * self.domain.max_norm / 4)) ** 2

    def _signed(self, outcomes: Array) -> Array:
        return outcomes[..., -1:] * outcomes[..., :-1]
