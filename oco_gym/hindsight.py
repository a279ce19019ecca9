"""The best fixed point in hindsight, tracked as rounds arrive."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from oco_gym import checks
from oco_gym.compiled import Array, accumulate, as_rows, row_dots
from oco_gym.solver import duality_gap, minimize, target_gap

if TYPE_CHECKING:
    from oco_gym.losses import Loss

#: The last round's gap is below this times max(1, |total loss|).
FINAL_GAP = 1e-6
_SOLVER_GAP, _LAST_SOLVE_GAP = 1e-8, 1e-9  # what the solver aims at: relative, absolute
_NEWTON_AT_ONCE, _NEWTON_AT_ALL = 64, 2000  # largest dims
_CHUNK, _HESSIANS = 1 << 19, 1 << 24  # numbers in the solver's outcomes and matrices at a time


class Hindsight(ABC):
    """Follows a batch of episodes and knows the best fixed point for each so far."""

    @abstractmethod
    def extend(self, outcomes: Array) -> tuple[Array, Array]:
        """Take in the next `outcomes` (rounds, games, width).

        Returns:
            After each round, the comparator's total loss and how far above the least it can be.
        """

    @abstractmethod
    def point(self) -> Array:
        """The comparators now, as a new array."""

    @abstractmethod
    def total(self, x: Array) -> Array:
        """The total loss so far of the fixed points `x`."""

    def fresh_rounds(self) -> list[int] | None:
        """The rounds after which the comparator is up to date, or None if that is all of them."""
        return None


class CertifiedHindsight(Hindsight):
    """A comparator from the solver, with its duality gap.

    The comparator's running loss and gradient give both in O(dim) a round. It is solved anew on
    a schedule, and whenever the gap passes `tolerance`.
    """

    def __init__(self, loss: Loss, games: int, horizon: int, tolerance: float | None) -> None:
        self._loss, self._horizon, self._tolerance = loss, horizon, tolerance
        capacity = horizon if loss.compress is None else min(horizon, 2 * loss.width + 64)
        stored = games * capacity * loss.width
        checks.within_limit("games x stored rounds x outcome width", stored, checks.MAX_STORED)
        self._history = np.empty((games, capacity, loss.width))
        self._stored = self._seen = 0
        self._next_solve = 1
        self._point = loss.domain.centres(games)
        self._value, self._gradient = np.zeros(games), np.zeros_like(self._point)

    def extend(self, outcomes: Array) -> tuple[Array, Array]:
        best, gap = np.empty((2, *outcomes.shape[:2]))
        done = 0
        while done < len(outcomes):
            until_solve = self._next_solve - self._seen if self._tolerance is None else 1
            stretch = outcomes[done : done + min(until_solve, self._make_room())]
            span = slice(done, done := done + len(stretch))
            best[span], gap[span] = self._follow(stretch)
            due = self._due(gap[done - 1])
            if due.size:
                self._solve(due)
                best[done - 1] = self._value
                gap[done - 1] = duality_gap(self._loss.domain, self._point, self._gradient)
        return best, gap

    def point(self) -> Array:
        return self._point.copy()

    def total(self, x: Array) -> Array:
        return self._loss.total(x, self._history[:, : self._stored])[0]

    def fresh_rounds(self) -> list[int] | None:
        rounds = [1]
        while rounds[-1] < self._horizon:
            rounds.append(_next_solve(rounds[-1], self._horizon))
        return rounds if self._tolerance is None else None

    def _make_room(self) -> int:
        if self._stored == self._history.shape[1] and self._loss.compress is not None:
            shorter = self._loss.compress(self._history)
            self._stored = shorter.shape[1]
            self._history[:, : self._stored] = shorter
        return self._history.shape[1] - self._stored

    def _follow(self, outcomes: Array) -> tuple[Array, Array]:
        """Store `outcomes` and charge them to the present comparator."""
        rounds, games, _ = outcomes.shape
        self._history[:, self._stored : self._stored + rounds] = outcomes.transpose(1, 0, 2)
        self._stored += rounds
        self._seen += rounds
        points = as_rows(self._point[None].repeat(rounds, axis=0))
        values, gradients = self._loss.evaluate(points, as_rows(outcomes))
        summed = accumulate(gradients.reshape(rounds, games, -1), self._gradient)
        gap = duality_gap(self._loss.domain, points, as_rows(summed))
        return accumulate(values.reshape(rounds, games), self._value), gap.reshape(rounds, games)

    def _due(self, gap: Array) -> NDArray[np.intp]:
        if self._seen == self._next_solve:
            self._next_solve = _next_solve(self._seen, self._horizon)
            return np.arange(len(gap))
        if self._tolerance is None:
            return np.empty(0, dtype=np.intp)
        return np.flatnonzero(gap > target_gap(self._value, math.inf, self._tolerance))

    def _solve(self, rows: NDArray[np.intp]) -> None:
        width = self._loss.width
        tolerance = self._tolerance or math.inf
        if self._seen == self._horizon:
            tolerance = min(tolerance, _LAST_SOLVE_GAP)
        at_a_time = max(1, min(_CHUNK // (self._stored * width), _HESSIANS // width**2))
        for first in range(0, len(rows), at_a_time):
            some = rows[first : first + at_a_time]
            history = self._history[some, : self._stored]
            solution = solve(self._loss, history, self._point[some], tolerance)
            self._point[some], self._value[some], self._gradient[some] = solution


def _next_solve(seen: int, horizon: int) -> int:
    """A quarter as many rounds again, but at most a twentieth of the horizon: O(T) in all."""
    return min(seen + math.ceil(min(seen / 4, horizon / 20)), horizon)


def solve(
    loss: Loss, history: Array, start: Array, tolerance: float = math.inf, ridge: float = 0.0
) -> tuple[Array, Array, Array]:
    """Minimise the total loss on `history` (games, rounds, width) + ridge |x - centre|^2 / 2.

    Returns:
        The points, their values and their gradients.
    """
    dim = loss.domain.dim
    newton = loss.total_hessian is not None and dim <= _NEWTON_AT_ALL
    # A Newton step costs about `dim` gradient steps, so in high dimension those go first.
    gradient_steps = 5000 if not newton else 0 if dim <= _NEWTON_AT_ONCE else dim
    return minimize(
        _TotalLoss(loss, history, ridge),
        loss.domain,
        start,
        relative_gap=_SOLVER_GAP,
        absolute_gap=tolerance,
        gradient_steps=gradient_steps,
        newton_steps=100 * newton,
    )


@dataclass
class _TotalLoss:
    loss: Loss
    history: Array
    ridge: float

    def __call__(self, x: Array) -> tuple[Array, Array]:
        value, gradient = self.loss.total(x, self.history)
        if not self.ridge:
            return value, gradient
        offset = x - self.loss.domain.centre
        return value + self.ridge * row_dots(offset, offset) / 2, gradient + self.ridge * offset

    def hessian(self, x: Array) -> Array:
        assert self.loss.total_hessian is not None
        matrix = self.loss.total_hessian(x, self.history)
        # A little damping keeps the point still where the loss is flat; else rounding would steer.
        diagonal = np.einsum("gii->gi", matrix)
        diagonal += 1e-9 * diagonal + self.ridge
        return matrix

    def select(self, rows: NDArray[np.bool_]) -> _TotalLoss:
        return _TotalLoss(self.loss, self.history[rows], self.ridge)
