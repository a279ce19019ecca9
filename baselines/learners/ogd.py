"""Online gradient descent."""

import math

from baselines.learner import Bound, Feedback, Stepped, harmonic
from baselines.regularizers import Euclidean
from oco_gym import checks
from oco_gym.compiled import Array
from oco_gym.problem import Problem

_DECAY = {"fixed": 0.0, "anytime": 0.5, "strongly_convex": 1.0}


class OGD(Stepped):
    """Online gradient descent (Zinkevich, 2003): x <- P(x - eta_t g).

    | schedule | eta_t | bound |
    |---|---|---|
    | "fixed" | r / (G sqrt(T)) | rG sqrt(T) |
    | "anytime" | D / (G sqrt(2t)) | DG sqrt(2T) |
    | "strongly_convex" | 1 / (mu t) | G^2 H_T / (2 mu) |

    `step_size` replaces eta_1. A fixed one has the bound r^2/(2 eta) + eta G^2 T/2.

    >>> import oco_gym
    >>> result = oco_gym.evaluate(OGD(), "OCO/Linear-Adaptive-v0", episodes=1, horizon=100)
    >>> result.regret.round(1), result.bound
    (array([10.]), array([10.]))
    """

    uses = ("gradient_bound",)

    def __init__(self, step_size: float | None = None, schedule: str = "fixed") -> None:
        super().__init__(step_size)
        self.schedule = checks.one_of("schedule", schedule, _DECAY)
        self._decay = _DECAY[schedule]

    def check(self, problem: Problem) -> None:
        curved = self.schedule != "strongly_convex" or problem.loss.strong_convexity > 0
        self.require(curved, "a strongly convex loss for this schedule", problem)

    def start(self) -> None:
        self._geometry = Euclidean(self.problem)

    def theory_step(self) -> Array | float:
        if self.schedule == "strongly_convex":
            return 1 / self.problem.loss.strong_convexity
        if self.schedule == "anytime":
            return self.domain.diameter / (self.constants.gradient_bound * math.sqrt(2))
        return self.domain.radius / (self.constants.gradient_bound * self.problem.horizon**0.5)

    def learn(self, feedback: Feedback) -> None:
        eta = self.eta / self.t**self._decay if self._decay else self.eta
        self.x = self._geometry.step(self.x, feedback["gradient"], eta)

    def regret_bound(self, summary: Feedback) -> Bound:
        square, horizon, eta = self.constants.gradient_bound**2, self.problem.horizon, self.eta
        if self.schedule == "fixed":
            return self.domain.radius**2 / (2 * eta) + eta * square * horizon / 2
        if self.schedule == "anytime":
            return (self.domain.diameter**2 / (2 * eta) + eta * square) * math.sqrt(horizon)
        return None if self.step_size else eta * square * harmonic(horizon) / 2
