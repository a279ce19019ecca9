"""Squared error of a linear prediction."""

import numpy as np

from oco_gym.compiled import Array, kernel
from oco_gym.losses.base import Constants, lengths, preceding
from oco_gym.losses.scored import ScoredLoss


@kernel
def _link(scores: Array, outcomes: Array, slopes: Array) -> None:
    for i in range(len(scores)):
        residual = scores[i] - outcomes[i, -1]
        scores[i], slopes[i] = residual * residual, 2 * residual


class RegressionLoss(ScoredLoss):
    """(a.x - y)^2, for the outcome (a, y)."""

    labels = 1

    def link(self, scores: Array, outcomes: Array, slopes: Array) -> None:
        _link(scores, outcomes, slopes)

    def curvature(self, slopes: Array) -> Array:
        return np.full(slopes.shape, 2.0)

    def compress(self, history: Array) -> Array:
        """The triangular factor of the rows (a, y), which has the same sum of squares."""
        return np.asarray(np.linalg.qr(history, mode="r"))

    def constants(self, outcomes: Array) -> Constants:
        features, targets = self.features(outcomes), outcomes[:, -1]
        low, high = self.score_range(features)
        residuals = np.maximum(np.maximum(high - targets, targets - low), 1e-150)
        norms = lengths(self.domain.tangent(features))
        return self.constants_within(norms, np.ptp(features, axis=1), residuals)

    def constants_within(
        self, norm: Array | float, spread: Array | float, residual: Array | float
    ) -> Constants:
        """The constants for features of that norm and range, and residuals of that size."""
        return Constants(
            gradient_bound=2 * residual * norm,
            gradient_range=2 * residual * spread,
            smoothness=2 * norm**2,
            beta=1 / (4 * residual**2),
            loss_floor=0.0,
            loss_ceiling=residual**2,
        )

    def minimize(self, outcomes: Array) -> tuple[Array, Array]:
        """Of the minimisers, the one between the points of least and largest score."""
        features, targets = self.features(outcomes), outcomes[:, -1]
        bottom, low = self.domain.minimize_linear(features)
        top, minus_high = self.domain.minimize_linear(-features)
        scores, span = np.minimum(np.maximum(targets, low), -minus_high), -minus_high - low
        share = np.divide(scores - low, span, out=np.zeros_like(span), where=span > 0)
        return bottom + share[:, None] * (top - bottom), (scores - targets) ** 2

    def deviation(self, outcomes: Array, previous: Array | None) -> Array:
        # The change at the centre, plus the radius times the norm of the change of Hessian.
        earlier = preceding(outcomes, previous)
        now, before = outcomes[..., :-1], earlier[..., :-1]
        at_centre = self._centre_gradient(outcomes) - self._centre_gradient(earlier)
        bend = np.abs(lengths(now) ** 2 - lengths(before) ** 2)
        bend += lengths(now - before) * lengths(now + before)
        return (lengths(at_centre) + self.domain.radius * bend) ** 2

    def _centre_gradient(self, outcomes: Array) -> Array:
        return self.signature(outcomes.reshape(-1, self.width)).reshape(*outcomes.shape[:2], -1)
