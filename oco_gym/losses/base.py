"""What every loss family offers, derived from its value and gradient."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from oco_gym.compiled import Array, as_rows, convert_results, row_dots
from oco_gym.domains import Domain
from oco_gym.hindsight import CertifiedHindsight, Hindsight, solve
from oco_gym.losses.constants import Constants

__all__ = ["Constants", "Loss"]


class Loss(ABC):
    """A family of convex losses on one domain. An *outcome*, a flat vector, picks a member.

    A subclass implements `evaluate`, and sets `labels` if an outcome is longer than a point. All
    else has a general default, which a closed form may replace.

    Attributes:
        labels: How many numbers an outcome has beyond `dim`.
        is_linear: Whether the gradient is the outcome.
        strong_convexity: mu, or 0.
        constant_shift: Whether two losses' gradients differ by the same vector at every point.
            Then `deviation` is exact; otherwise it is an upper bound.
        deviation_norm: The p of D_p.
    """

    labels = 0
    is_linear = False
    strong_convexity = 0.0
    constant_shift = False
    deviation_norm = 2.0

    #: Optional: (x, history) -> the Hessian of `total`, which lets the solver take Newton steps.
    total_hessian: Callable[..., Array] | None = None
    #: Optional: history -> fewer outcomes with the same `total`.
    compress: Callable[..., Array] | None = None

    def __init_subclass__(cls) -> None:
        convert_results(cls, "evaluate", "minimize", several=True)

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.width = domain.dim + self.labels

    @abstractmethod
    def evaluate(self, x: Array, outcomes: Array) -> tuple[Array, Array]:
        """The losses (rows,) and gradients (rows, dim) at `x` (rows, dim)."""

    def fault(self, outcomes: Array) -> str | None:
        """The rule that some of these outcomes break, if they are not of this family."""
        return None

    def constants(self, outcomes: Array) -> Constants:
        """The constants of each outcome's loss over the whole domain, as far as they are known."""
        return Constants()

    def hindsight(self, games: int, horizon: int, tolerance: float | None = None) -> Hindsight:
        """A tracker of the best fixed point for a batch of episodes."""
        return CertifiedHindsight(self, games, horizon, tolerance)

    def minimize(self, outcomes: Array) -> tuple[Array, Array]:
        """Each outcome's own minimiser and least loss."""
        return solve(self, outcomes[:, None], self.domain.centres(len(outcomes)))[:2]

    def total(self, x: Array, history: Array) -> tuple[Array, Array]:
        """The summed loss and gradient at `x` over `history` (games, rounds, width)."""
        games, rounds, _ = history.shape
        value, gradient = self.evaluate(np.repeat(x, rounds, axis=0), as_rows(history))
        return value.reshape(games, -1).sum(axis=1), gradient.reshape(games, rounds, -1).sum(axis=1)

    def deviation(self, outcomes: Array, previous: Array | None) -> Array:
        """Each round's largest squared change of gradient over the domain, or a bound on it.

        Args:
            outcomes: Consecutive rounds, shaped (rounds, games, width).
            previous: The round before them, or None before the first, where the loss is 0.
        """
        return np.full(outcomes.shape[:2], np.inf)

    def squared_norms(self, gradients: Array) -> Array:
        """The squared norms in which deviation is measured."""
        return row_dots(gradients, gradients)

    def euclidean(self, deviation: Any) -> Any:
        """A bound on D_2, given D_p."""
        return deviation * self.domain.dim ** (1 - 2 / self.deviation_norm)

    def signature(self, outcomes: Array) -> Array:
        """The vectors whose scatter is the variation: the gradients at the centre."""
        return self.evaluate(self.domain.centres(len(outcomes)), outcomes)[1]


def preceding(outcomes: Array, previous: Array | None) -> Array:
    """The outcome before each of `outcomes`; zeros stand before the first round."""
    first = np.zeros_like(outcomes[0]) if previous is None else previous
    return np.concatenate([first[None], outcomes[:-1]])


def lengths(vectors: Array) -> Array:
    """Euclidean norms along the last axis."""
    rows = as_rows(np.ascontiguousarray(vectors))
    return np.sqrt(row_dots(rows, rows)).reshape(vectors.shape[:-1])
