"""Logistic loss."""

import math

import numpy as np

from oco_gym.compiled import Array, kernel
from oco_gym.losses.base import Constants, lengths, preceding
from oco_gym.losses.scored import ScoredLoss


@kernel
def _link(scores: Array, outcomes: Array, slopes: Array) -> None:
    for i in range(len(scores)):
        margin = outcomes[i, -1] * scores[i]
        odds = math.exp(-abs(margin))
        scores[i] = math.log1p(odds) + max(-margin, 0.0)
        slopes[i] = -outcomes[i, -1] * (odds if margin > 0 else 1.0) / (1 + odds)


class LogisticLoss(ScoredLoss):
    """ln(1 + exp(-y a.x)), for the outcome (a, y) with y = +-1."""

    labels = 1

    def link(self, scores: Array, outcomes: Array, slopes: Array) -> None:
        _link(scores, outcomes, slopes)

    def curvature(self, slopes: Array) -> Array:
        return np.abs(slopes) * (1 - np.abs(slopes))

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
            beta=np.exp(-np.minimum(score, 130)) / 4,
            loss_floor=np.logaddexp(0.0, -score),
            loss_ceiling=np.logaddexp(0.0, score),
        )

    def minimize(self, outcomes: Array) -> tuple[Array, Array]:
        points, scores = self.domain.minimize_linear(-self._signed(outcomes))
        return points, np.logaddexp(0.0, scores)

    def deviation(self, outcomes: Array, previous: Array | None) -> Array:
        # The gradient is -z sigmoid(-z.x), and the sigmoid's slope is at most 1/4.
        now, before = self._signed(outcomes), self._signed(preceding(outcomes, previous))
        return (lengths(now - before) * (1 + lengths(before) * self.domain.max_norm / 4)) ** 2

    def _signed(self, outcomes: Array) -> Array:
        return outcomes[..., -1:] * outcomes[..., :-1]
