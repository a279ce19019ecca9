"""Squared error of a linear prediction."""

from typing import NamedTuple

import numpy as np

from oco_gym.losses.base import Constants
from oco_gym.losses.scored import ScoredLoss
from oco_gym.numerics.arrays import Array, lengths, preceding
from oco_gym.numerics.composition import composable
from oco_gym.regret.hindsight import Accuracy, Hindsight
from oco_gym.regret.least_squares import LeastSquares
from oco_gym.regret.solved import SolvedHindsight


@composable
class _SquareLink(NamedTuple):
    floor: float = 0.0

    def at_score(self, score: float, label: float) -> tuple[float, float]:
        return (score - label) ** 2, 2 * (score - label)

    def curvature(self, slope: float) -> float:
        return 0 * slope + 2

    def best_score(self, label: float, low: float, high: float) -> float:
        return min(max(label, low), high)


class RegressionLoss(ScoredLoss, built_in=True):
    """(a.x - y)^2, for the outcome (a, y)."""

    labels = 1
    link = _SquareLink()

    def _comparator(self, games: int, accuracy: Accuracy) -> Hindsight:
        if self._factorises():
            return LeastSquares(self.domain, games, accuracy)
        return SolvedHindsight(self, games, accuracy, default_tolerance=0.0)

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
