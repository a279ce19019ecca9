"""Observations: what has happened so far, scaled so that a typical coordinate is of order 1."""

import math

import numpy as np
from numpy.typing import NDArray

from oco_gym.compiled import Array, kernel
from oco_gym.problem import OBSERVATION_BOUND, Problem
from oco_gym.running import RunningConstants

Observation = NDArray[np.float32]


# An observer's state is one flat array, since each argument of a kernel costs time: these
# numbers, the domain's centre, each game's gradient bound, and each game's summed gradient.
_ROUND, _HORIZON, _POINT_SCALE, _CENTRING, _NUMBERS = range(5)


@kernel
def summarise(gradient: Array, x: Array, state: Array, out: Observation) -> None:
    """Count a round, and write t/T, the gradient, the summed gradient over sqrt(t), the point."""
    games, dim = x.shape
    centre, bound = state[_NUMBERS:], state[_NUMBERS + dim :]
    total = state[_NUMBERS + dim + games :]
    state[_ROUND] += 1
    progress, fade = state[_ROUND] / state[_HORIZON], 1 / math.sqrt(state[_ROUND])
    point_scale, root_dim, centring = state[_POINT_SCALE], math.sqrt(dim), state[_CENTRING]
    # Unsigned indices spare numba's test for negative ones.
    width, one = np.uint64(dim), np.uint64(1)
    steps = gradient.ravel()
    if centring:
        steps = steps.copy()
        for i in range(games):
            mean, row = 0.0, np.uint64(i * dim)
            for j in range(width):
                mean += steps[row + j]
            for j in range(width):
                steps[row + j] -= mean / dim
    for n in range(steps.size):
        total[n] += steps[n]
    for i in range(games):
        scale, row = root_dim / bound[i], np.uint64(i * dim)
        out[i, 0] = progress
        for j in range(width):
            out[i, one + j] = scale * steps[row + j]
        for j in range(width):
            out[i, one + width + j] = scale * fade * total[row + j]
        for j in range(width):
            out[i, one + width + width + j] = point_scale * (x[i, j] - centre[j])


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
        self._bounds = slice(_NUMBERS + domain.dim, _NUMBERS + domain.dim + games)
        self.state = np.zeros(self._bounds.stop + games * domain.dim)
        self.state[:_NUMBERS] = 0, problem.horizon, self._point_scale, domain.is_simplex
        self.state[_NUMBERS : self._bounds.start] = domain.centre
        bound = self._constants.values.gradient_bound
        self.state[self._bounds] = domain.radius if self._bandit else bound
        self.shape = (games, 1 + 3 * domain.dim + self._bandit)
        self._unvaried = trusted and problem.observation == "summary"
        self.plain = self._unvaried and not self._bandit
        self._window = self.blank()
        if problem.observation == "leader":
            self._leader = problem.loss.hindsight(games, problem.horizon)

    def blank(self) -> Observation:
        """The observation before the first round."""
        return np.zeros((self._problem.games, self._problem.observation_size), np.float32)

    def observe(self, x: Array, loss: Array, gradient: Array, outcome: Array) -> Observation:
        """A new array with the observation after the next round."""
        if self._constants.undeclared:
            self._constants.update({"loss": loss, "gradient": gradient, "outcome": outcome})
            if not self._bandit:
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
