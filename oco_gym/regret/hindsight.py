"""What it means to track the best fixed point in hindsight, and how closely."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np

from oco_gym.domains import Domain
from oco_gym.numerics.arrays import Array, Scratch, as_rows
from oco_gym.numerics.composition import RowState, composable
from oco_gym.numerics.kernels import helper

#: Regret's default tolerance: in nats on a log loss, and else as a share of a typical round's loss.
TOLERANCE = 1e-3
#: The same, for each round so far, when the comparator is itself played or observed.
LEADER_TOLERANCE = 1e-8
#: A gap below this share of the total loss may be rounding alone.
ROUNDING = 1e-12


@composable
class Accuracy(NamedTuple):
    """What is asked of a tracker. The last round is always solved as far as rounding allows.

    Attributes:
        horizon: The number of rounds.
        shown: How many of them, evenly spaced and ending with the last, anyone will read.
        tolerance: The largest gap in those rounds, or 0 for the loss's default.
        leader: Whether the point itself is wanted, and not only its total loss.
    """

    horizon: int
    shown: int
    tolerance: float = 0.0
    leader: bool = False

    @classmethod
    def for_leader(cls, horizon: int) -> Accuracy:
        """The best point so far, after every round."""
        return cls(horizon, horizon, leader=True)

    def shows(self, t: int) -> bool:
        """Whether round `t` will be read."""
        return t * self.shown // self.horizon > (t - 1) * self.shown // self.horizon


@helper
def reference_column(first_row: Array, dim: int) -> int:
    """On the simplex, the feature to take off all the others, so that no common level is left.

    That changes no loss. It is the first, unless that is large enough to drown another.
    """
    least = 0
    for j in range(dim):
        least = j if abs(first_row[j]) < abs(first_row[least]) else least
    return least if abs(first_row[0]) > 1e3 * abs(first_row[least]) else 0


class Hindsight(Protocol):
    """Follows a batch of episodes and knows the best fixed point for each so far."""

    def extend(self, outcomes: Array) -> tuple[Array, Array]:
        """Take in the next `outcomes` (rounds, games, width).

        Returns:
            After each round, a bound from above on the least total loss, and how far above it can
            be. Both may be NaN in a round that is not shown.
        """

    def extend_into(self, outcomes: Array, best: Array, gap: Array, scratch: Scratch) -> None:
        """`extend`, on arrays with a row for each game of each round. `gap` starts at 0."""

    def follow(self, outcome: Array, leader: Array) -> None:
        """Take in one round, and write the `point` to `leader`."""

    def point(self) -> Array:
        """The comparators of the last round shown, as a new array."""

    def total(self, x: Array) -> Array:
        """The total loss so far of the fixed points `x`."""

    def shortfall(self) -> float:
        """The widest gap that has missed its tolerance, or 0."""


def extended(hindsight: Hindsight, outcomes: Array) -> tuple[Array, Array]:
    """`Hindsight.extend`, by way of `extend_into`."""
    outcomes = np.ascontiguousarray(outcomes, np.float64)
    best, gap = np.zeros((2, *outcomes.shape[:2]))
    scratch = Scratch.of(best.size, outcomes.shape[2])
    hindsight.extend_into(as_rows(outcomes), best.ravel(), gap.ravel(), scratch)
    return best, gap


class IterativeHindsight(RowState, ABC):
    """A tracker with a solver, which is too large to compile into its callers.

    Attributes:
        missed: Each game's widest gap beyond the tolerance, or 0.
    """

    missed: Array

    @abstractmethod
    def extend_into(self, outcomes: Array, best: Array, gap: Array, scratch: Any) -> None: ...

    @abstractmethod
    def point(self) -> Array: ...

    @abstractmethod
    def total(self, x: Array) -> Array: ...

    def extend(self, outcomes: Array) -> tuple[Array, Array]:
        return extended(self, outcomes)

    def follow(self, outcome: Array, leader: Array) -> None:
        self.extend_into(outcome, np.empty(len(outcome)), np.empty(len(outcome)), None)
        leader[...] = self.point()

    def shortfall(self) -> float:
        return float(self.missed.max())


class ForeignHindsight(IterativeHindsight):
    """A user's tracker, which has only `extend`, `point` and `total`, and cannot drop games."""

    def __init__(self, tracker: Any, games: int) -> None:
        self._tracker, self._games = [tracker], games  # in a list, which `select_rows` leaves alone
        self._rows, self.missed = np.arange(games), np.zeros(games)

    def extend_into(self, outcomes: Array, best: Array, gap: Array, scratch: Any) -> None:
        outcomes = outcomes.reshape(-1, len(self._rows), outcomes.shape[1])
        found = self._tracker[0].extend(self._padded(outcomes))
        best[:], gap[:] = (np.asarray(values)[:, self._rows].ravel() for values in found)

    def point(self) -> Array:
        return np.asarray(self._tracker[0].point(), np.float64)[self._rows]

    def total(self, x: Array) -> Array:
        return np.asarray(self._tracker[0].total(self._padded(x[None])[0]))[self._rows]

    def _padded(self, values: Array) -> Array:
        padded = values[:, :1].repeat(self._games, axis=1)
        padded[:, self._rows] = values
        return padded


class LossFamily(Protocol):
    """What this package needs of a `Loss`, which documents it."""

    domain: Domain
    width: int
    constant_shift: bool

    @property
    def total_hessian(self) -> Any: ...

    @property
    def compress(self) -> Any: ...

    def evaluate(self, x: Array, outcomes: Array) -> tuple[Array, Array]: ...

    def total(self, x: Array, history: Array) -> tuple[Array, Array]: ...

    def deviation(self, outcomes: Array, previous: Array | None) -> Array: ...

    def squared_norms(self, gradients: Array) -> Array: ...

    def signature(self, outcomes: Array) -> Array: ...
