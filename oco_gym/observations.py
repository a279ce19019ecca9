"""Observations: what has happened so far, scaled so that a typical coordinate is of order 1."""

import math

import numpy as np

from oco_gym.compiled import Array
from oco_gym.hindsight import FINAL_GAP
from oco_gym.problem import OBSERVATION_BOUND, Problem
from oco_gym.running import RunningConstants
from oco_gym.summary import NUMBERS, Observation, summarise


class Observer:
    """Builds each round's observation for a batch of episodes.

    Gradients are scaled by sqrt(dim)/G, and points, taken from the centre, by sqrt(dim)/radius.
    Under bandit feedback the scaled loss times the scaled point stands in for the gradient, and
    the scaled loss is appended.

    Attributes:
        plain: Whether `summarise` makes the whole observation.
        state: Its state.
        shape: The shape that it fills.
    """

    def __init__(self, problem: Problem, trusted: bool) -> None:
        domain, games = problem.domain, problem.games
        self._problem, self._domain = problem, domain
        self._bandit = problem.feedback == "bandit"
        needed = ("loss_floor", "loss_ceiling") if self._bandit else ("gradient_bound",)
        self._constants = RunningConstants(problem, needed)
        self._point_scale = math.sqrt(domain.dim) / domain.radius
        self._bounds = slice(NUMBERS + domain.dim, NUMBERS + domain.dim + games)
        self.state = np.zeros(self._bounds.stop + games * domain.dim)
        flags = domain.is_simplex, domain.centre.any()
        self.state[:NUMBERS] = 0, problem.horizon, self._point_scale, *flags
        self.state[NUMBERS : self._bounds.start] = domain.centre
        bound = self._constants.values.gradient_bound
        self.state[self._bounds] = domain.radius if self._bandit else bound
        self.shape = (games, 1 + 3 * domain.dim + self._bandit)
        self._unvaried = trusted and problem.observation == "summary"
        self.plain = self._unvaried and not self._bandit
        if problem.observation == "history":
            self._window = self.blank()
        elif problem.observation == "leader":
            self._leader = problem.loss.hindsight(games, problem.horizon, FINAL_GAP)

    def blank(self) -> Observation:
        """The observation before the first round."""
        return np.zeros((self._problem.games, self._problem.observation_size), np.float32)

    def observe(self, x: Array, loss: Array, gradient: Array, outcome: Array) -> Observation:
        """A new array with the observation after the next round."""
        if self._constants.undeclared:
            feedback = {"loss": loss, "gradient": gradient}
            if self._constants.update(feedback) and not self._bandit:
                self.state[self._bounds] = self._constants.values.gradient_bound
        out = np.empty(self.shape, np.float32)
        if self._bandit:
            out[:, -1] = loss = self._constants.centred_loss(loss)
            gradient = loss[:, None] * (x - self._domain.centre)
        summarise(gradient, x, self.state, out)
        return out if self._unvaried else self._vary(out, outcome)

    def _vary(self, summary: Observation, outcome: Array) -> Observation:
        dim, out = self._domain.dim, summary
        if self._problem.observation == "leader":
            self._leader.extend(outcome[None])
            leader = self._point_scale * (self._leader.point() - self._domain.centre)
            out = np.concatenate([summary, leader], axis=1, dtype=np.float32)
        elif self._problem.observation == "history":
            newest = [summary[:, : 1 + dim], summary[:, 1 + 2 * dim :]]
            older = self._window[:, 1 : -(2 * dim + self._bandit)]
            out = self._window = np.concatenate([*newest, older], axis=1)
        # Only declared constants that the data breaks can carry a value this far.
        return out.clip(-OBSERVATION_BOUND, OBSERVATION_BOUND)
