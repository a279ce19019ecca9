"""Losses that depend on x only through a score a.x."""

from abc import abstractmethod

import numpy as np

from oco_gym.compiled import Array, row_dots
from oco_gym.domains.base import times
from oco_gym.losses.base import Loss


class ScoredLoss(Loss):
    """A convex function of a.x, where the features a are the outcome's first `dim` numbers."""

    @abstractmethod
    def link(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        """The loss at each score, and its derivative. `labels` is the outcomes' last column."""

    @abstractmethod
    def curvature(self, slopes: Array) -> Array:
        """The second derivative of the link where its first is `slopes`."""

    def evaluate(self, x: Array, outcomes: Array) -> tuple[Array, Array]:
        values, slopes = self.link(row_dots(outcomes, x), outcomes[:, -1])
        return values, slopes[:, None] * outcomes[:, : self.domain.dim]

    def total(self, x: Array, history: Array) -> tuple[Array, Array]:
        features, values, slopes = self._along(x, history)
        return values.sum(axis=1), (slopes[:, None] @ features)[:, 0]

    def total_hessian(self, x: Array, history: Array) -> Array:
        """The Hessian of `total`, as far as moves within the domain go."""
        features, _, slopes = self._along(x, history)
        if self.domain.is_simplex:  # an offset common to the features would drown the rest
            features = features - features.mean(axis=2, keepdims=True)
        weighted = features * np.sqrt(self.curvature(slopes))[..., None]
        return weighted.transpose(0, 2, 1) @ weighted

    def features(self, outcomes: Array) -> Array:
        """The vectors a."""
        return np.ascontiguousarray(outcomes[..., : self.domain.dim])

    def score_range(self, features: Array) -> tuple[Array, Array]:
        """The least and the largest score over the domain."""
        return self.domain.linear_minimum(features), -self.domain.linear_minimum(-features)

    def _along(self, x: Array, history: Array) -> tuple[Array, Array, Array]:
        features = history[..., : self.domain.dim]
        return features, *self.link(times(features, x), history[..., -1])
