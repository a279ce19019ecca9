"""Smooth convex minimisation over a set, for a batch of functions, with a certificate."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from oco_gym.numerics.arrays import Array, row_dots

_MEMORY = 8  # a step must improve on the worst of this many earlier values
_HALVINGS = 60
_PATIENCE, _NEWTON_PATIENCE = 40, 5  # steps in a row that may improve neither value nor gap


class ConvexSet(Protocol):
    """What the solvers need of a domain."""

    radius: float

    def project(self, points: Array) -> Array: ...

    def tangent(self, gradients: Array) -> Array: ...

    def linear_minimum(self, directions: Array) -> Array: ...

    def minimize_quadratic(self, matrix: Array, gradient: Array, start: Array) -> Array: ...


class Objective(Protocol):
    """A batch of independent convex functions."""

    def __call__(self, x: Array) -> tuple[Array, Array]:
        """The value and gradient of each function at its row of `x`."""

    def hessian(self, x: Array) -> Array:
        """The Hessian of each function; needed for Newton steps only."""

    def goal(self, value: Array) -> Array | float:
        """The gap that is small enough at these values."""

    def select(self, rows: NDArray[np.bool_]) -> Objective:
        """The batch of the chosen functions."""


def duality_gap(domain: ConvexSet, x: Array, gradient: Array) -> Array:
    """max over u of gradient.(x - u), which bounds how far a convex value is above the least."""
    return np.maximum(row_dots(gradient, x) - domain.linear_minimum(gradient), 0.0)


def minimize(
    objective: Objective,
    domain: ConvexSet,
    start: tuple[Array, Array, Array],
    *,
    gradient_steps: int,
    newton_steps: int = 0,
    step_lengths: Array | None = None,
) -> tuple[Array, Array, Array]:
    """Descend from `start` until each row's duality gap is small, or progress or the steps run out.

    A step heads for the minimiser over the domain of a quadratic model. The model's curvature
    is a Barzilai-Borwein scalar for the first `gradient_steps`, then the Hessian. Rows stop one
    by one, so none depends on the rest of its batch. `step_lengths` carries the scalars' inverses
    from one call to the next, in place; 0 stands for none yet.

    Returns:
        The points, their values and their gradients, which is also the form of `start`.
    """
    x, value, gradient = start
    solution = x.copy(), value.copy(), gradient.copy()
    rows = np.arange(len(x))
    recent = np.repeat(value[:, None], _MEMORY, axis=1)
    length = domain.radius / np.maximum(np.sqrt(row_dots(gradient, gradient)), 1e-150)
    step_lengths = np.zeros(len(x)) if step_lengths is None else step_lengths
    length = np.where(step_lengths > 0, np.minimum(step_lengths, length), length)
    least, idle = np.full((2, len(x)), np.inf), np.zeros(len(x), dtype=int)
    for step in range(gradient_steps + newton_steps):
        gap = duality_gap(domain, x, gradient)
        better = (gap < 0.9 * least[0]) | (value < least[1] - 1e-9 * np.abs(value))
        least = np.where(better, np.minimum(least, [gap, value]), least)
        idle = np.where(better | (step == gradient_steps), 0, idle + 1)
        patience = (
            _NEWTON_PATIENCE if step >= gradient_steps else np.inf if newton_steps else _PATIENCE
        )
        going = (gap > objective.goal(value)) & (idle < patience)
        if not going.any():
            break
        if not going.all():
            objective, rows = objective.select(going), rows[going]
            x, value, gradient = x[going], value[going], gradient[going]
            recent, length, least, idle = recent[going], length[going], least[:, going], idle[going]
        if step < gradient_steps:
            target, ceiling = domain.project(x - length[:, None] * gradient), recent.max(axis=1)
        else:
            target, ceiling = domain.minimize_quadratic(objective.hessian(x), gradient, x), value
        new_x, value, new_gradient = _line_search(objective, x, gradient, target, ceiling)
        shift = new_x - x
        distance, bend = row_dots(shift, shift), row_dots(shift, new_gradient - gradient)
        length = np.divide(distance, bend, out=np.minimum(10 * length, 1e100), where=bend > 1e-200)
        x, gradient, recent[:, step % _MEMORY] = new_x, new_gradient, value
        for whole, part in zip(solution, (x, value, gradient), strict=True):
            whole[rows] = part
        step_lengths[rows] = length
    return solution


def _line_search(
    objective: Objective, x: Array, gradient: Array, target: Array, ceiling: Array
) -> tuple[Array, Array, Array]:
    """Halve the way to `target` until the value is enough below the `ceiling`."""
    rounding = 1e-13 * np.abs(ceiling)
    for _ in range(_HALVINGS):
        value, new_gradient = objective(target)
        shift = target - x
        enough = value <= ceiling + 1e-4 * row_dots(gradient, shift) + rounding
        # Near the optimum values drown in rounding, but a slope still downhill proves descent.
        overshot = ~(enough | (row_dots(new_gradient, shift) <= 0))
        if not overshot.any():
            return target, value, new_gradient
        target = np.where(overshot[:, None], x + shift / 2, target)
    return target, *objective(target)
