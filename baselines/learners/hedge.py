"""Exponential weights."""

import math

from baselines.learner import Bound, Feedback, Stepped, log_experts
from baselines.regularizers import Entropic
from oco_gym import checks
from oco_gym.compiled import Array
from oco_gym.problem import Problem


class Hedge(Stepped):
    """Plays softmax(-eta_t S) on the simplex, for S the summed gradients. On a curved loss, EG.

    | schedule | eta_t | bound |
    |---|---|---|
    | "fixed" | sqrt(8 ln(N)/T) / b | b sqrt(T ln(N)/2) |
    | "anytime" | 2 sqrt(ln(N)/t) / b | b sqrt(T ln N) |

    `step_size` replaces eta_1. A fixed one has the bound ln(N)/eta + eta b^2 T/8.
    """

    uses = ("gradient_range",)

    def __init__(self, step_size: float | None = None, schedule: str = "fixed") -> None:
        super().__init__(step_size)
        self.schedule = checks.one_of("schedule", schedule, ("fixed", "anytime"))

    def check(self, problem: Problem) -> None:
        self.require(problem.domain.is_simplex, "the simplex as its domain", problem)

    def start(self) -> None:
        self._geometry = Entropic(self.problem.dim)
        self._totals = self._geometry.origin(self.problem.games)

    def theory_step(self) -> Array:
        factor = 8 / self.problem.horizon if self.schedule == "fixed" else 4
        return math.sqrt(factor * log_experts(self.problem)) / self.constants.gradient_range

    def learn(self, feedback: Feedback) -> None:
        eta = self.eta if self.schedule == "fixed" else self.eta / math.sqrt(self.t + 1)
        self._totals = self._geometry.step(self._totals, feedback["gradient"])
        self.x = self._geometry.point(self._totals, eta)

    def regret_bound(self, summary: Feedback) -> Bound:
        prior, horizon = log_experts(self.problem) / self.eta, self.problem.horizon
        noise = self.eta * self.constants.gradient_range**2
        if self.schedule == "fixed":
            return prior + noise * horizon / 8
        return (prior + noise / 4) * math.sqrt(horizon)
