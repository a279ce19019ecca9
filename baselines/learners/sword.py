"""Sword++, for dynamic regret on smooth losses that change gradually."""

import math

import numpy as np

from baselines.ensemble import Ensemble
from baselines.learner import Feedback
from oco_gym.compiled import Array, as_rows, kernel


@kernel
def _charge(
    gradient: Array, points: Array, before: Array, smoothness: Array, moves: Array, hints: Array
) -> None:
    """Fill in each member's penalty for moving, and that plus its loss under the last gradient."""
    games, size, dim = points.shape
    for i in range(games):
        for k in range(size):
            square = score = 0.0
            for j in range(dim):
                square += (points[i, k, j] - before[i, k, j]) ** 2
                score += gradient[i, j] * points[i, k, j]
            moves[i, k] = 2 * smoothness[i] * square
            hints[i, k] = moves[i, k] + score


@kernel
def _retune(gradient: Array, last: Array, errors: Array, fixed: Array, rate: Array) -> None:
    """`fixed` holds the rate's cap, 4G^2, and 2 ln(K)/D^2."""
    for i in range(len(rate)):
        for j in range(last.shape[1]):
            errors[i] += (gradient[i, j] - last[i, j]) ** 2
            last[i, j] = gradient[i, j]
        rate[i] = min(fixed[0, i], math.sqrt(fixed[2, i] / (fixed[1, i] + errors[i])))


class SwordPP(Ensemble):
    """Optimistic Hedge over K copies of Euclidean META (Zhao, Zhang, Zhang and Zhou, 2021).

    Copy i has the step 2^-i/(8L), where L is at least G/(D sqrt(T)); `step_size` replaces the
    first. K = max(2, 1 + ceil(log2(G sqrt(T)/(2LD)))). Each copy is also charged 2L times its
    squared move. The weights' rate is min(1/(2LD^2), sqrt(2 ln(K)/(4G^2 + E))/D), for E the summed
    squared change of the gradient.

    Bound: 2.13 sqrt(A D_2) + 4LA + 2D sqrt(D_2 ln K) + GD sqrt(2 ln K) + (10/3) L D^2 ln K, with
    A = D^2 + 2D (the comparators' path length). `dynamic_bound` gives it for the rounds' own
    minimisers.
    """

    uses = ("gradient_bound", "smoothness")

    def start(self) -> None:
        steps = self.problem.horizon / 2  # the most that any constants ask for
        if not self._running.undeclared:
            reach = self.constants.gradient_bound[0] * math.sqrt(self.problem.horizon)
            steps = reach / (2 * self._effective_smoothness()[0] * self.domain.diameter)
        self.enlist(max(2, 1 + math.ceil(math.log2(steps) - 1e-9)))
        self._bases = as_rows(self.points).copy()
        self._moves, self._hints = np.zeros((2, *self.totals.shape))
        self._errors, self._rate = np.zeros((2, self.problem.games))
        self._last = np.zeros_like(self.x)

    def theory_step(self) -> Array:
        return 1 / (8 * self._effective_smoothness())

    def tune(self) -> None:
        super().tune()
        self._steps = np.outer(self.eta, 0.5 ** np.arange(self.size)).ravel()
        self._smoothness, square = self._effective_smoothness(), self.domain.diameter**2
        self._fixed = np.empty((3, self.problem.games))
        self._fixed[0] = 1 / (2 * self._smoothness * square)
        self._fixed[1] = 4 * self.constants.gradient_bound**2
        self._fixed[2] = 2 * math.log(self.size) / square

    def learn(self, feedback: Feedback) -> None:
        gradient = self.domain.tangent(feedback["gradient"])
        gradients, scores = self.share(gradient)
        self.totals = self.weighing.step(self.totals, scores + self._moves)
        self._bases = self.descent.step(self._bases, gradients, self._steps)
        before = self.points
        self.points = self.descent.step(self._bases, gradients, self._steps).reshape(before.shape)
        _charge(gradient, self.points, before, self._smoothness, self._moves, self._hints)
        _retune(gradient, self._last, self._errors, self._fixed, self._rate)
        self.blend(self.weighing.step(self.totals, self._hints), self._rate)

    def path_bound(self, spread: Array, summary: Feedback) -> Array:
        diameter, log, smoothness = self.domain.diameter, math.log(self.size), self._smoothness
        deviation = self.problem.loss.euclidean(summary["played_deviation"])
        return (
            2.13 * np.sqrt(spread * deviation)
            + 4 * smoothness * spread
            + diameter
            * (2 * np.sqrt(deviation) + math.sqrt(2) * self.constants.gradient_bound)
            * log**0.5
            + 10 / 3 * smoothness * diameter**2 * log
        )

    def _effective_smoothness(self) -> Array:
        least = self.constants.gradient_bound / (self.domain.diameter * self.problem.horizon**0.5)
        return np.maximum(self.constants.smoothness, least)
