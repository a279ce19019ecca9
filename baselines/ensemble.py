"""Learners that hedge over a ladder of step sizes, to follow a drifting comparator."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from baselines.learner import Bound, Feedback, Stepped
from baselines.regularizers import Entropic, Euclidean
from oco_gym import checks
from oco_gym.compiled import Array, as_rows, kernel


@kernel
def _share(gradient: Array, points: Array, copies: Array, scores: Array) -> None:
    games, size, dim = points.shape
    for i in range(games):
        for k in range(size):
            total = 0.0
            for j in range(dim):
                copies[i * size + k, j] = gradient[i, j]
                total += gradient[i, j] * points[i, k, j]
            scores[i, k] = total


@kernel
def _blend(weights: Array, points: Array, out: Array) -> None:
    games, size, dim = points.shape
    for i in range(games):
        for k in range(size):
            for j in range(dim):
                out[i, j] += weights[i, k] * points[i, k, j]


class Ensemble(Stepped):
    """Plays a weighted mean of `size` Euclidean learners that share one gradient.

    Attributes:
        points: The members' points, shaped (games, size, dim).
        totals: The state of the exponential weights.
    """

    def enlist(self, size: int) -> None:
        """Create the members."""
        games, dim = self.x.shape
        checks.within_limit(
            "episodes x step sizes x dim", games * size * dim, checks.MAX_STORED // 4
        )
        self.size = size
        self.descent, self.weighing = Euclidean(self.problem), Entropic(size)
        self.points = self.descent.origin(games * size).reshape(games, size, dim)
        self.totals = self.weighing.origin(games)
        self._copies = as_rows(np.empty(self.points.shape))

    def share(self, gradient: Array) -> tuple[Array, Array]:
        """The `gradient` repeated with a row a member, and each member's linearised loss."""
        scores = np.empty(self.totals.shape)
        _share(gradient, self.points, self._copies, scores)
        return self._copies, scores

    def blend(self, totals: Array, rate: Array) -> None:
        """Set `x` to the members' mean under the weights softmax(-rate totals)."""
        self.x = np.zeros(self.x.shape)
        _blend(self.weighing.point(totals, rate), self.points, self.x)

    @abstractmethod
    def path_bound(self, spread: Array, summary: Feedback) -> Array:
        """The bound against a sequence of comparators, for `spread` = D^2 + 2D (path length)."""

    def regret_bound(self, summary: Feedback) -> Bound:
        diameter = self.domain.diameter
        spread = diameter**2 + 2 * diameter * np.asarray(summary.get("comparator_path", 0.0))
        return None if self.step_size else self.path_bound(spread, summary)

    def dynamic_bound(self, summary: Mapping[str, Any]) -> Bound:
        """A bound on the dynamic regret, given the last step's `info`; None if none applies."""
        return self.bound({**summary, "comparator_path": summary["path_length"]})
