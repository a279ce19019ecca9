"""Observations: what has happened so far, scaled so that a typical coordinate is of order 1."""

import math

import numpy as np
from numpy.typing import NDArray

from oco_gym.compiled import Array, kernel
from oco_gym.problem import OBSERVATION_BOUND, Problem
from oco_gym.running import RunningConstants

Observation = NDArray[np.float32]


@kernel
def _summarise(
    t: int, gradient: Array, x: Array, fixed: Array, bound: Array, total: Array, out: Observation
) -> None:
    """Write t/T, the gradient, the summed gradient over sqrt(t), and the point.

    `fixed` holds the domain's centre, then the horizon and the scale of a point.
    """
    games, dim = x.shape
    progress, point_scale, root_dim = t / fixed[dim], fixed[dim + 1], math.sqrt(dim)
    fade = 1 / math.sqrt(t)
    for i in range(games):
        scale = root_dim / bound[i]
        out[i, 0] = progress
        for j in range(dim):
            total[i, j] += gradient[i, j]
            out[i, 1 + j] = scale * gradient[i, j]
            out[i, 1 + dim + j] = scale * fade * total[i, j]
            out[i, 1 + 2 * dim + j] = point_scale * (x[i, j] - fixed[j])


class Observer:
    """Builds each round's observation for a batch of episodes.

    Gradients are scaled by sqrt(dim)/G, and points, taken from the centre, by sqrt(dim)/radius.
    Under bandit feedback the scaled loss times the scaled point stands in for the gradient, and
    the scaled loss is appended.
    """

    def __init__(self, problem: Problem, trusted: bool) -> None:
        domain, games = problem.domain, problem.games
        self._problem, self._domain = problem, domain
        self._bandit = problem.feedback == "bandit"
        needed = ("loss_floor", "loss_ceiling") if self._bandit else ("gradient_bound",)
        self._constants = RunningConstants(problem, needed)
        self._bound = self._constants.values.gradient_bound
        if self._bandit:
            self._bound = np.full(games, domain.radius)
        self._point_scale = math.sqrt(domain.dim) / domain.radius
        self._fixed = np.append(domain.centre, [problem.horizon, self._point_scale])
        self._total = np.zeros((games, domain.dim))
        self._shape = (games, 1 + 3 * domain.dim + self._bandit)
        self._plain = trusted and problem.observation == "summary"
        self._window = self.blank()
        if problem.observation == "leader":
            self._leader = problem.loss.hindsight(games, problem.horizon)

    def blank(self) -> Observation:
        """The observation before the first round."""
        return np.zeros((self._problem.games, self._problem.observation_size), np.float32)

    def observe(
        self, t: int, x: Array, loss: Array, gradient: Array, outcome: Array
    ) -> Observation:
        """A new array with the observation after round `t`."""
        if self._constants.undeclared:
            self._constants.update({"loss": loss, "gradient": gradient, "outcome": outcome})
        out = np.empty(self._shape, np.float32)
        if self._bandit:
            out[:, -1] = loss = self._constants.centred_loss(loss)
            gradient = loss[:, None] * (x - self._domain.centre)
        elif self._domain.is_simplex:
            gradient = self._domain.tangent(gradient)
        _summarise(t, gradient, x, self._fixed, self._bound, self._total, out)
        return out if self._plain else self._vary(out, outcome)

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
