"""Ader, for dynamic regret."""

import math

import numpy as np

from baselines.ensemble import Ensemble
from baselines.learner import Feedback
from oco_gym.compiled import Array, as_rows


class Ader(Ensemble):
    """Hedge over K = 1 + ceil(log2(2T)/2) copies of OGD (Zhang, Lu and Zhou, 2018).

    Copy i has the step 2^i D/(G sqrt(T)); `step_size` replaces the first. The weights' rate is
    sqrt(8 ln(K)/T)/(GD).

    Bound: 1.07 G sqrt(TA) + GD sqrt(T ln(K)/2), with A = D^2 + 2D (the comparators' path length).
    `dynamic_bound` gives it for the rounds' own minimisers.
    """

    uses = ("gradient_bound",)

    def start(self) -> None:
        self.enlist(1 + math.ceil(math.log2(2 * self.problem.horizon) / 2))

    def theory_step(self) -> Array:
        return self.domain.diameter / (self.constants.gradient_bound * self.problem.horizon**0.5)

    def tune(self) -> None:
        super().tune()
        self._steps = np.outer(self.eta, 2.0 ** np.arange(self.size)).ravel()
        span = self.constants.gradient_bound * self.domain.diameter
        self._rate = math.sqrt(8 * math.log(self.size) / self.problem.horizon) / span

    def learn(self, feedback: Feedback) -> None:
        gradients, scores = self.share(self.domain.tangent(feedback["gradient"]))
        self.totals = self.weighing.step(self.totals, scores)
        moved = self.descent.step(as_rows(self.points), gradients, self._steps)
        self.points = moved.reshape(self.points.shape)
        self.blend(self.totals, self._rate)

    def path_bound(self, spread: Array, summary: Feedback) -> Array:
        hedging = self.domain.diameter * math.sqrt(math.log(self.size) / 2)
        scale = self.constants.gradient_bound * math.sqrt(self.problem.horizon)
        return scale * (1.07 * np.sqrt(spread) + hedging)
