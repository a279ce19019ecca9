"""Follow the leader."""

from baselines.learner import Bound, Feedback, Learner, harmonic
from oco_gym.compiled import Array, row_dots
from oco_gym.hindsight import FINAL_GAP
from oco_gym.problem import Problem


class FTL(Learner):
    """Plays a minimiser of the past losses, and the centre in round 1.

    On Logistic and Portfolio each round solves over the whole past, so time grows as T^2.

    Bound: for mu-strongly convex losses, (|g_1|^2 + G^2 (H_T - 1)) / (2 mu), which on Guessing
    is at most H_T - 3/4. Otherwise none.
    """

    def check(self, problem: Problem) -> None:
        self.uses = ("gradient_bound",) if problem.loss.strong_convexity else ()

    def start(self) -> None:
        problem = self.problem
        self._leader = problem.loss.hindsight(problem.games, problem.horizon, FINAL_GAP)
        self._first_square: Array | None = None

    def learn(self, feedback: Feedback) -> None:
        if self.t == 1:
            gradient = self.domain.tangent(feedback["gradient"])
            self._first_square = row_dots(gradient, gradient)
        self._leader.extend(feedback["outcome"][None])
        self.x = self._leader.point()

    def regret_bound(self, summary: Feedback) -> Bound:
        if not (mu := self.problem.loss.strong_convexity):
            return None
        square = self.constants.gradient_bound**2
        first = square if self._first_square is None else self._first_square
        return (first + square * (harmonic(self.problem.horizon) - 1)) / (2 * mu)
