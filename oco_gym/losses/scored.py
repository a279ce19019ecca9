"""Losses that depend on x only through a score a.x."""

from abc import abstractmethod

import numpy as np

from oco_gym.compiled import Array, as_rows, kernel, row_dots
from oco_gym.domains.base import times
from oco_gym.losses.base import Loss


@kernel
def _scale_rows(slopes: Array, outcomes: Array, out: Array) -> None:
    for i in range(len(out)):
        slope = slopes[i]
        for j in range(out.shape[1]):
            out[i, j] = slope * outcomes[i, j]


class ScoredLoss(Loss):
    """A convex function of a.x, where the features a are the outcome's first `dim` numbers."""

    @abstractmethod
    def link(self, scores: Array, outcomes: Array, slopes: Array) -> None:
        """Overwrite `scores` (rows,) with their losses, and fill in the derivatives there."""

    @abstractmethod
    def curvature(self, slopes: Array) -> Array:
        """The second derivative of the link where its first is `slopes`."""

    def evaluate(self, x: Array, outcomes: Array) -> tuple[Array, Array]:
        values, slopes, gradients = row_dots(outcomes, x), np.empty(len(x)), np.empty(x.shape)
        self.link(values, outcomes, slopes)
        _scale_rows(slopes, outcomes, gradients)
        return values, gradients

    def total(self, x: Array, history: Array) -> tuple[Array, Array]:
        features, values, slopes = self._along(x, history)
        return values.sum(axis=1), (slopes[:, None] @ features)[:, 0]

    def total_hessian(self, x: Array, history: Array) -> Array:
        """The Hessian of `total`, as far as moves within the domain go."""
        features, _, slopes = self._along(x, history)
        if self.domain.is_simplex:  # an offset common to the features would drown the rest
            features = features - features[..., :1]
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
        values, slopes = times(features, x), np.empty(history.shape[:2])
        self.link(values.reshape(-1), as_rows(history), slopes.reshape(-1))
        return features, values, slopes
