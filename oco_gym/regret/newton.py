"""The comparator of Logistic and Portfolio, certified in every round without a pass in each.

The total loss F is modelled by its value, gradient g and Hessian H at an *anchor* z, to which each
new round adds its own. The history is passed over again, at a new anchor, only when the model's
error could pass the tolerance.

That error is bounded as follows. For a step d, let q = d'Hd and R = sum_j K_j |d_j|, where K_j is
the largest of a round's steepness times |a_j|. Along the step each round's curvature stays between
exp(-R) and (1 - R/2)^-2 times that at z. By integration, with h = 1 - R/2:

- F(z + d) lies between the model's value less qR/6 and that plus qR/(6h).
- The gradient differs from the model's by at most e = R sqrt(q)/(2h), in the norm of H^-1.
- On a further step v, with its own R', F exceeds its tangent by at least h^2 v'Hv/(2 + R').

So no point lies further below z + d than the model's duality gap plus e^2 (2 + R')/(4h^2), for the
largest R' in the domain. Where a large domain inflates that, `_near_fall` has a bound that does
not depend on its size.
"""

import math
from typing import Any

import numpy as np

from oco_gym._support import checks
from oco_gym.numerics.arrays import Array, copy_into, dot
from oco_gym.numerics.kernels import allocating_kernel, helper, pasted
from oco_gym.numerics.programmes import (
    DAMPING,
    FAINT_DAMPING,
    damp,
    factorise,
    substitute,
)
from oco_gym.regret.hindsight import (
    LEADER_TOLERANCE,
    ROUNDING,
    TOLERANCE,
    Accuracy,
    IterativeHindsight,
    LossFamily,
    reference_column,
)
from oco_gym.regret.solved import solve_by_cuts

_CHUNK = 128  # rounds whose columns are summed at a time
_MOST_PASSES, _PATIENCE = 200, 4
_LAST_GAP = 1e-10
#: A slope is faint if, against its own curvature, it is worth less than this many nats.
_FAINT = 1e-16
#: Rows of a game's model: z, the comparator, g, K, and from the last on, H.
_ANCHOR, _POINT, _GRADIENT, _SPREAD, _HESSIAN = range(5)


class AnchoredNewton(IterativeHindsight):
    """The model of each game's total loss, and its history.

    On the simplex, features are taken less their `reference_column`.

    Args:
        link: The loss as a function of the score; see `oco_gym.losses.scored`.
    """

    def __init__(self, loss: LossFamily, link: Any, games: int, accuracy: Accuracy) -> None:
        domain: Any = loss.domain
        stored = games * accuracy.horizon * loss.width
        checks.within_limit("games x stored rounds x outcome width", stored, checks.MAX_STORED)
        checks.within_limit("games x dim^2", games * domain.dim**2, checks.MAX_STORED // 2)
        shape = domain.as_part, domain.programme(), domain.is_simplex, float(domain.diameter)
        self._loss, self._accuracy, self._rules = loss, accuracy, (link, *shape, accuracy)
        self._history = np.empty((games, accuracy.horizon, loss.width))
        self._models = np.zeros((games, _HESSIAN + domain.dim, domain.dim))
        self._models[:, _ANCHOR] = self._models[:, _POINT] = domain.centre
        self._values, self.missed = np.zeros(games), np.zeros(games)
        self._seen, self._modelled = 0, np.zeros(games, np.intp)

    def extend_into(self, outcomes: Array, best: Array, gap: Array, scratch: Any) -> None:
        rounds = len(outcomes) // len(self._history)
        if self._seen + rounds > self._history.shape[1]:
            raise ValueError("there are more outcomes than the horizon allows")
        state = self._history, self._models, self._values, self._seen, self._modelled
        if _extend(*self._rules, *state, outcomes, best, gap):
            self._rescue(best, gap)
        self._seen += rounds

    def point(self) -> Array:
        return self._models[:, _POINT].copy()

    def total(self, x: Array) -> Array:
        return self._loss.total(x, self._history[:, : self._seen])[0]

    def _rescue(self, best: Array, gap: Array) -> None:
        """Go on with cuts where the gap is too wide: with scores in the thousands, F has kinks."""
        promise = self._accuracy.tolerance or TOLERANCE
        for n in np.flatnonzero(gap > np.maximum(promise, ROUNDING * np.abs(best))).tolist():
            k, i = divmod(n, len(self._history))
            t, model = self._seen + k + 1, self._models[i]
            # Cuts are slow, so where they have failed once, only their start is tried.
            aim = math.inf if self.missed[i] else promise / 2
            past, start = self._history[i, None, :t], model[None, _POINT]
            x, (upper,), (width,) = solve_by_cuts(self._loss, past, start, aim)
            lower = max(best[n] - gap[n], upper - width)
            if upper < best[n] and t == self._modelled[i]:
                model[_ANCHOR] = model[_POINT] = x[0]
                self._modelled[i] = 0
            best[n] = min(best[n], upper)
            gap[n] = max(best[n] - lower, 0.0)
            if gap[n] > max(promise, 10 * ROUNDING * abs(best[n])):
                self.missed[i] = max(self.missed[i], gap[n])


@allocating_kernel
def _extend(
    link: Any,
    domain: Any,
    programme: Any,
    on_simplex: bool,
    diameter: float,
    accuracy: Accuracy,
    history: Array,
    models: Array,
    values: Array,
    seen: int,
    modelled: Any,
    outcomes: Array,
    best: Array,
    gaps: Array,
) -> bool:
    """Store the `outcomes`, and solve the rounds that are shown. True if a gap is too wide."""
    games, dim, short = len(models), models.shape[2], False
    work = (
        np.empty((dim + 3, _CHUNK)),
        np.empty((dim + 2, dim)),
        np.empty((1, dim)),
        np.empty(dim),
        np.empty(1),
    )
    for i in range(games):
        for k in range(len(outcomes) // games):
            t = seen + k + 1
            copy_into(outcomes[k * games + i], history[i, t - 1])
            upper = gap = math.nan
            if accuracy.shows(t):
                promise = accuracy.tolerance or TOLERANCE
                goal = LEADER_TOLERANCE * t if accuracy.leader else promise
                goal = min(goal, _LAST_GAP) if t == accuracy.horizon else goal
                rules = link, domain, programme, on_simplex, diameter
                values[i], upper, gap = _solve(
                    rules, history[i, :t], modelled[i], models[i], values[i], goal, work
                )
                modelled[i] = t
                short = short or not gap <= max(promise, ROUNDING * abs(upper))
            best[k * games + i], gaps[k * games + i] = upper, gap
    return short


@pasted
def _solve(
    rules: Any, rows: Array, first: int, model: Array, value: float, goal: float, work: Any
) -> tuple[float, float, float]:
    """Add the `rows` from `first` on to one game's model, then take the Newton steps it needs.

    Returns:
        The total loss at the anchor, a bound from above on that at the point, and its gap.
    """
    link, domain, programme, on_simplex, diameter = rules
    columns, room, slopes, step, least = work
    matrix = room[: len(step)]
    reference = reference_column(rows[0], len(step)) if on_simplex else -1
    anchor, x, gradient, slope = model[_ANCHOR], model[_POINT], model[_GRADIENT], slopes[0]
    lower, upper = len(rows) * link.floor, math.inf
    before, descent, narrowest, idle = math.inf, 0.0, math.inf, 0
    for attempt in range(_MOST_PASSES + 1):
        if attempt or not first:
            value, first = 0.0, 0
            _clear(model[_GRADIENT:])
        value += _add_rounds(link, reference, rows[first:], model, columns)
        upper, rounding = value, 1e-2 * ROUNDING * abs(value)
        if attempt == _MOST_PASSES:
            copy_into(anchor, x)
            break
        # Near the optimum values drown in rounding, but a slope still downhill proves descent.
        if not (value <= before + 1e-4 * descent + rounding or dot(gradient, step) <= 0):
            descent /= 2
            for j in range(len(x)):
                step[j] /= 2
                x[j] = anchor[j] = anchor[j] - step[j]
            continue
        _slope_at_point(model, slope, step)
        damp(model[_HESSIAN:], FAINT_DAMPING if idle or attempt >= 8 else DAMPING, matrix)
        programme.solve(matrix, slope, x)
        domain.project_in_place(model[_POINT : _POINT + 1])
        low, high, slip, shrink = _model_bounds(model, _slope_at_point(model, slope, step), step)
        domain.least_into(slopes, least)
        fall = max(dot(slope, x) - least[0], 0.0) + _far_fall(model, slip, shrink, diameter)
        if fall > goal > 2 * (high - low):
            _split_faint(model, slope, room[-1])
            domain.least_into(slopes, least)
            fall = min(fall, dot(slope, x) - least[0] + _near_fall(model, slip, shrink, room))
        domain.least_into(model[_GRADIENT : _GRADIENT + 1], least)  # the anchor's own certificate
        below = max(low - fall, least[0] - dot(gradient, anchor))
        lower, upper = max(lower, value + below - rounding / 4), value + min(high, 0.0)
        idle = 0 if upper - lower < narrowest / 2 or value < before - rounding else idle + 1
        if upper - lower <= max(goal, rounding) or idle == _PATIENCE:
            if not high <= rounding:
                copy_into(anchor, x)
            break
        _restrain(model, step)
        before, descent, narrowest = value, dot(gradient, step), upper - lower
        copy_into(x, anchor)
    return value, upper, max(upper - lower, 0.0)


@helper
def _clear(values: Array) -> None:
    flat = values.flat
    for n in range(values.size):
        flat[n] = 0.0


@helper
def _add_rounds(link: Any, reference: int, rows: Array, model: Array, columns: Array) -> float:
    """Add these rounds to the model's g, K and H, and return their loss at its anchor."""
    dim, value = model.shape[1], 0.0
    slopes, curvatures, weighted = dim, dim + 1, dim + 2  # the last rows of `columns`
    for start in range(0, len(rows), _CHUNK):
        count = min(_CHUNK, len(rows) - start)
        for s in range(count):
            score = 0.0
            for j in range(dim):
                score += rows[start + s, j] * model[_ANCHOR, j]
            loss, slope = link.at_score(score, rows[start + s, -1])
            value += loss
            columns[slopes, s], columns[curvatures, s] = slope, link.curvature(slope)
            level = rows[start + s, reference] if reference >= 0 else 0.0
            steepness = link.steepness(slope)
            for j in range(dim):
                columns[j, s] = feature = rows[start + s, j] - level
                model[_SPREAD, j] = max(model[_SPREAD, j], steepness * abs(feature))
        for j in range(dim):
            total = 0.0
            for s in range(count):
                total += columns[slopes, s] * columns[j, s]
                columns[weighted, s] = columns[curvatures, s] * columns[j, s]
            model[_GRADIENT, j] += total
            for m in range(j + 1):
                total = model[_HESSIAN + j, m]
                for s in range(count):
                    total += columns[weighted, s] * columns[m, s]
                model[_HESSIAN + j, m] = model[_HESSIAN + m, j] = total
    return value


@helper
def _slope_at_point(model: Array, slope: Array, step: Array) -> float:
    """Fill in the step from anchor to point, and the model's gradient there. Return q."""
    bend = 0.0
    for j in range(len(step)):
        change = 0.0
        for m in range(len(step)):
            change += model[_HESSIAN + j, m] * (model[_POINT, m] - model[_ANCHOR, m])
        step[j], slope[j] = model[_POINT, j] - model[_ANCHOR, j], model[_GRADIENT, j] + change
        bend += change * step[j]
    return max(bend, 0.0)


@helper
def _restrain(model: Array, step: Array) -> None:
    """Shorten a step that is far beyond the model. Where H is nearly 0, it runs to any edge."""
    reach, allowed = 0.0, 100.0
    for j in range(len(step)):
        reach += model[_SPREAD, j] * abs(step[j])
        allowed += model[_SPREAD, j] * abs(model[_ANCHOR, j])
    for j in range(len(step) if reach > allowed else 0):
        step[j] *= allowed / reach
        model[_POINT, j] = model[_ANCHOR, j] + step[j]


@helper
def _model_bounds(model: Array, bend: float, step: Array) -> tuple[float, float, float, float]:
    """Bounds on F(z + `step`) - F(z), then e and h. They are infinite if the step is too long."""
    reach, change = 0.0, bend / 2
    for j in range(len(step)):
        reach += model[_SPREAD, j] * abs(step[j])
        change += model[_GRADIENT, j] * step[j]
    if not reach <= 1:
        return -math.inf, math.inf, math.inf, 1.0
    shrink, error = 1 - reach / 2, bend * reach / 6
    return change - error, change + error / shrink, reach * math.sqrt(bend) / (2 * shrink), shrink


@helper
def _far_fall(model: Array, slip: float, shrink: float, diameter: float) -> float:
    """How far the gradient's error can lower F, anywhere in the domain."""
    farthest = math.sqrt(dot(model[_SPREAD], model[_SPREAD])) * diameter
    return (slip / shrink) ** 2 * (2 + farthest) / 4


@helper
def _split_faint(model: Array, slope: Array, faint: Array) -> None:
    """Move to `faint` the entries of `slope` that rounding and damping may have left."""
    for j in range(len(slope)):
        faint[j] = slope[j] if slope[j] ** 2 <= _FAINT * model[_HESSIAN + j, j] else 0.0
        slope[j] -= faint[j]


@helper
def _near_fall(model: Array, slip: float, shrink: float, room: Array) -> float:
    """How far the gradient's error and the faint slope in room[-1] can lower F, at any radius.

    Let s bound them in the norm of H^-1, and let R' <= c sqrt(v'Hv). If cs <= h^2/2, then F rises
    again before R' reaches 2, and falls by at most (s/h)^2.
    """
    dim = model.shape[1]
    factor, solved, faint = room[:dim], room[dim], room[-1]
    factorise(model[_HESSIAN:], None, -1, 0.0, factor)
    size, ratio = slip, 0.0
    for j in range(dim + 1):  # the unit vectors, then the faint slope
        for m in range(dim):
            solved[m] = faint[m] if j == dim else m == j
        substitute(factor, dim, solved)
        if j < dim:
            ratio += model[_SPREAD, j] * math.sqrt(abs(solved[j]))
    size += math.sqrt(abs(dot(faint, solved)))
    return (size / shrink) ** 2 if ratio * size <= shrink**2 / 2 else math.inf
