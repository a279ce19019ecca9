"""Optimistic mirror descent, for losses that change gradually."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from baselines.learner import Bound, Feedback, Stepped, log_experts
from baselines.learners.kernel_learner import KernelLearner
from baselines.learners.regularizers import Entropic, Euclidean, Matrix, self_tune
from oco_gym._support import checks
from oco_gym.losses.constants import TINY
from oco_gym.numerics.arrays import Array, as_points, copy_into
from oco_gym.numerics.composition import composable
from oco_gym.numerics.kernels import kernel
from oco_gym.problem import Problem

_USES = {
    "euclidean": ("gradient_bound", "smoothness"),
    "entropic": ("gradient_range",),
    "matrix": ("gradient_bound", "smoothness", "beta"),
}


@kernel
def _add_errors(gradient: Array, guess: Array, entropic: bool, errors: Array) -> None:
    """Add the squared differences, in the norm dual to the regulariser's.

    For the entropy that is half the range.
    """
    for i in range(len(errors)):
        low, high, square = math.inf, -math.inf, 0.0
        for j in range(gradient.shape[1]):
            error = gradient[i, j] - guess[i, j]
            low, high, square = min(low, error), max(high, error), square + error * error
        errors[i] += ((high - low) / 2) ** 2 if entropic else square


@composable
class _Optimism(NamedTuple):
    """Where `scale` is not 0, the step tunes itself to scale / sqrt(offset + errors)."""

    geometry: Any
    domain: Any
    entropic: bool
    scale: float
    offset: Array
    errors: Array
    base: Array
    guess: Array

    def correct(self, gradient: Array, eta: Array) -> None:
        """Move the base point along the true gradient."""
        self.geometry.move(self.base, gradient, eta, self.base)
        _add_errors(gradient, self.guess, self.entropic, self.errors)
        if self.scale:
            self_tune(self.scale, self.offset, self.errors, eta)

    def lean(self, guess: Array, eta: Array, x: Array) -> None:
        """Set `x` to the base point's step along a hint."""
        copy_into(guess, self.guess)
        self.geometry.move(self.base, self.guess, eta, x)
        self.geometry.read(x, eta, x)

    def learn(self, t: int, x: Array, eta: Array, gradient: Array, outcome: Array) -> None:
        self.domain.tangent_into(gradient, x)
        self.correct(x, eta)
        self.lean(x, eta, x)


class META(KernelLearner, Stepped, built_in=True):
    """The algorithm of Chiang et al. (2012), whose regret follows the deviation and not T.

    From a base point z it plays the mirror step along a hint, by default the last gradient. Then
    it moves z by the mirror step along the true gradient. Below, B is a known deviation budget,
    E the hints' summed squared error so far, m = max(G, LD), and D_p the played deviation.

    | regularizer | eta | bound |
    |---|---|---|
    | "euclidean", linear, with B | r/sqrt(B) | r sqrt(B) |
    | "euclidean", smooth, with B | min(1/(sqrt(8) L), r/sqrt(4B)) | r^2/(2 eta) + 2 eta D_2 |
    | "euclidean", no B | D/sqrt(16m^2 + 4E) | 2D sqrt(2 D_2) + 2Dm + 2LD^2 |
    | "entropic", linear, with B | sqrt(2 ln(N)/B) | sqrt(2B ln N) |
    | "entropic", linear, no B | sqrt(ln(N)/(b^2 + E)) | 2 sqrt((b^2 + D_inf) ln N) |
    | "matrix" | H^-1 | h r^2/2 + (8N/beta) ln(1 + beta D_2/(8LN)) |

    The matrix is H = hI + beta (the sum of past g g'), with h = 4L + beta G^2. With a `hint`, the
    Euclidean bound is D sqrt(4m^2 + E) + D sqrt(E)/2 and the entropic one has E for D_inf.

    Args:
        step_size: A constant step in place of the theory's.
        regularizer: By default "entropic" on Experts, "matrix" for other losses on the simplex
            that are beta-convex but not strongly convex (up to dim 100), else "euclidean".
        deviation: B. By default the adversary's, if it declares one. "unknown" ignores that.
        hint: A predictor of the next gradient: `hint(observation, last_gradient)`, on arrays
            with a row a game. If it has `reset(problem)` or `update(feedback)` they are called
            too. Hints larger than the gradients' bound are scaled down to it.
    """

    def __init__(
        self,
        step_size: float | None = None,
        regularizer: str | None = None,
        deviation: float | str | None = None,
        hint: Callable[[Any, Array], Any] | None = None,
    ) -> None:
        super().__init__(step_size)
        if regularizer is not None:
            checks.one_of("regularizer", regularizer, _USES)
        if deviation != "unknown":
            checks.optional_positive("deviation", deviation)
        if hint is not None and not callable(hint):
            raise ValueError(f"hint must be a function of (observation, gradient), got {hint!r}")
        self.regularizer, self.deviation, self.hint = regularizer, deviation, hint
        self.needs_observation = hint is not None

    def check(self, problem: Problem) -> None:
        form = self.regularizer or _default_form(problem)
        simplex, beta = problem.domain.is_simplex, problem.constants.beta
        self.require(form != "entropic" or simplex, "the simplex for 'entropic'", problem)
        self.require(form != "matrix" or beta != 0, "a beta-convex loss for 'matrix'", problem)
        self.form, self.uses = form, _USES[form]

    def start(self) -> None:
        problem, domain, entropic = self.problem, self.domain, self.form == "entropic"
        self._last = np.zeros_like(self.x)
        self._offset, self._errors = np.zeros(problem.games), np.zeros(problem.games)
        self._norm_factor = 1.0 if entropic else problem.loss.euclidean(1.0)
        budget = self.deviation
        if budget is None and self.hint is None:
            budget = problem.deviation
        self._budget = None if isinstance(budget, str | None) else budget * self._norm_factor
        self._self_tuning = not (self.step_size or self._budget or self.form == "matrix")
        geometry: Any
        if entropic:
            geometry, base, scale = Entropic(problem.dim), self._last, log_experts(problem) ** 0.5
        else:
            geometry = Matrix(problem) if self.form == "matrix" else Euclidean(domain.as_part)
            base, scale = self.x, domain.diameter / 2
        state = self._offset, self._errors, base.copy(), self._last.copy()
        self.rule = _Optimism(geometry, domain.as_part, entropic, scale * self._self_tuning, *state)
        if self.hint is not None and hasattr(self.hint, "reset"):
            self.hint.reset(problem)

    def theory_step(self) -> Array | float:
        constants, domain = self.constants, self.domain
        if self.form == "matrix":
            return 1.0
        if not self._budget:
            entropic, eta = self.form == "entropic", np.empty(self.problem.games)
            self._offset[:] = (constants.gradient_range if entropic else 2 * self._scale()) ** 2
            self_tune(self.rule.scale, self._offset, self._errors, eta)
            return eta
        if self.form == "entropic":
            return math.sqrt(2 * log_experts(self.problem) / self._budget)
        step = domain.radius / math.sqrt(self._budget)
        if self.problem.loss.is_linear:
            return step
        return 1 / np.maximum(2 / step, math.sqrt(8) * constants.smoothness)

    def act(self, observation: Any = None) -> Array:
        if self.hint is not None and hasattr(self, "problem"):
            self._lean(self._predicted(self.hint, observation))
        return super().act()

    def learn(self, feedback: Feedback) -> None:
        if self.hint is None and self.form != "matrix":
            return super().learn(feedback)
        self._last = gradient = self.domain.tangent(feedback["gradient"]).copy()
        if self.form == "matrix":
            # H holds the past gradients only, but the constants may just have changed.
            self._grow(np.zeros_like(gradient))
        self.rule.correct(gradient, self.eta)
        if self.form == "matrix":
            self._grow(gradient)
        if self.hint is None:
            self._lean(gradient)
        elif hasattr(self.hint, "update"):
            self.hint.update(feedback)

    def update_kernel(self) -> Any:
        return super().update_kernel() if self.hint is None else None

    def regret_bound(self, summary: Feedback) -> Bound:
        constants, domain, eta = self.constants, self.domain, self.eta
        # The hints' own errors serve where the losses' deviation does not.
        by_errors = self.hint is not None or (
            self.form == "entropic" and not self.problem.loss.is_linear
        )
        if by_errors and (self.t < self.problem.horizon or self.form == "matrix"):
            return None
        deviation = self._errors if by_errors else summary["played_deviation"] * self._norm_factor
        if self.form == "matrix":
            dim, beta = self.problem.dim, constants.beta
            smoothness = np.maximum(constants.smoothness, TINY)
            growth = 8 * dim / beta * np.log1p(beta * deviation / (8 * smoothness * dim))
            return None if self.step_size else self._ridge() * domain.radius**2 / 2 + growth
        if self.form == "entropic":
            if self._self_tuning:
                return 2 * np.sqrt(
                    (constants.gradient_range**2 + deviation) * log_experts(self.problem)
                )
            return log_experts(self.problem) / eta + eta * deviation / 2
        diameter, scale = domain.diameter, self._scale()
        if self._self_tuning and by_errors:
            return diameter * (np.sqrt(4 * scale**2 + deviation) + np.sqrt(deviation) / 2)
        if self._self_tuning:
            return 2 * diameter * (np.sqrt(2 * deviation) + scale + constants.smoothness * diameter)
        if by_errors or self.problem.loss.is_linear:
            return domain.radius**2 / (2 * eta) + eta * deviation / 2
        stable = (math.sqrt(8) * constants.smoothness * eta <= 1 + 1e-12).all()
        return domain.radius**2 / (2 * eta) + 2 * eta * deviation if stable else None

    def _lean(self, guess: Array) -> None:
        self.x = np.empty(guess.shape)
        self.rule.lean(guess, self.eta, self.x)

    def _predicted(self, hint: Callable[[Any, Array], Any], observation: Any) -> Array:
        if observation is not None:
            observation = np.reshape(observation, (self.problem.games, -1))
        predicted = hint(observation, self._last.copy())
        try:
            guess = self.domain.tangent(as_points(predicted, self.x.shape))
        except ValueError as error:
            raise ValueError(f"META's hint failed in round {self.t + 1}: {error}") from None
        if self.form == "matrix" and not self.t:
            self._grow(np.zeros_like(guess))
        constants = self.constants
        limit = (
            constants.gradient_range / 2 if self.form == "entropic" else constants.gradient_bound
        )
        squares = np.zeros(len(guess))
        _add_errors(guess, np.zeros_like(guess), self.rule.entropic, squares)
        return guess * (limit / np.maximum(np.sqrt(squares), limit))[:, None]

    def _scale(self) -> Array:
        constants = self.constants
        return np.maximum(constants.gradient_bound, constants.smoothness * self.domain.diameter)

    def _ridge(self) -> Array:
        return (
            4 * self.constants.smoothness + self.constants.beta * self.constants.gradient_bound**2
        )

    def _grow(self, gradient: Array) -> None:
        self.rule.geometry.grow(gradient, self._ridge(), self.constants.beta)


def _default_form(problem: Problem) -> str:
    loss = problem.loss
    if loss.deviation_norm == math.inf:
        return "entropic"
    curved = not (loss.is_linear or loss.strong_convexity or problem.constants.beta == 0)
    return "matrix" if curved and problem.domain.is_simplex and problem.dim <= 100 else "euclidean"
