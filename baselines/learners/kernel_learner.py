"""Learners whose update is a composable, so that `evaluate` can compile it into the round."""

from typing import Any, NamedTuple

import numpy as np

from baselines.learner import Feedback, Learner
from oco_gym._support.parts import Part
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import composable


class KernelLearner(Learner, Part):
    """A learner whose `start` makes `rule`.

    That is a composable with `learn(t, x, eta, gradient, outcome)`, which moves `x` in place.
    A user's subclass may change any step, so only classes with `built_in=True` are compiled.
    """

    rule: Any
    eta: Array = np.empty(0)

    def learn(self, feedback: Feedback) -> None:
        self.x = np.array(self.x, np.float64, order="C")
        self.rule.learn(self.t, self.x, self.eta, feedback["gradient"], feedback.get("outcome"))

    def update_kernel(self) -> Any:
        """The update for `oco_gym.agents.update_kernel`."""
        replaced = not self.built_in or vars(self).keys() & {"act", "update", "learn"}
        watch = self._running.watch()
        return None if replaced or watch is None else _Update(self.rule, watch, self.x, self.eta)


@composable
class _Update(NamedTuple):
    rule: Any
    watch: Any
    x: Array
    eta: Array

    def absorb(self, t: int, feedback: Any) -> bool:
        if self.watch.is_passed(feedback.gradient):
            return False
        self.rule.learn(t, self.x, self.eta, feedback.gradient, feedback.outcome)
        return True
