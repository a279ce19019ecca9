"""The three calls that every agent answers, and the adapter for RL policies."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from oco_gym._support.sb3_models import is_inner_network, normalizer_of
from oco_gym.problem import Problem


class Batched(dict[str, Any]):
    """Feedback that is known to be complete, with float64 arrays that have a row a game."""


@runtime_checkable
class Agent(Protocol):
    """A player. Besides the three calls it may have any of these, and callers look for no more.

    | attribute | if absent | meaning |
    |---|---|---|
    | `needs_observation` | True | Whether `act` reads its argument. If not, it may be given None. |
    | `needs_gradient` | True | False for a bandit agent, whose bound holds in expectation. |
    | `bound(summary)` | no bound | A bound on regret, given the last step's `info`; or None. |
    | `seen_rows` | none | Records of the data that it was fitted to, which `evaluate` refuses. |
    | `update_kernel()` | None | For built-in learners: `act` and `update`, to be compiled. |
    """

    def reset(self, problem: Problem) -> None:
        """Begin an episode, or a batch of `problem.batch_shape` episodes."""

    def act(self, observation: Any) -> Any:
        """The point to play, shaped `problem.batch_shape + (problem.dim,)`."""

    def update(self, info: Mapping[str, Any]) -> None:
        """Learn from the round's `loss`, `x`, and with full feedback `gradient` and `outcome`."""


def needs_observation(agent: Any) -> bool:
    """Whether the agent's `act` reads its argument."""
    return getattr(agent, "needs_observation", True)


def needs_gradient(agent: Any) -> bool:
    """Whether the agent needs full feedback."""
    return getattr(agent, "needs_gradient", True)


def seen_rows(agent: Any) -> list[dict[str, Any]]:
    """The records of the rows that the agent was trained or tuned on."""
    return list(getattr(agent, "seen_rows", ()))


def stated_bound(agent: Any, summary: Mapping[str, Any]) -> Any:
    """The agent's bound on its regret, or None."""
    return agent.bound(summary) if hasattr(agent, "bound") else None


def update_kernel(agent: Any) -> Any:
    """The agent's update as a composable, or None.

    That has `x`, the points to play, and `absorb(t, feedback)`, which moves them in place. If
    `absorb` returns False it has changed nothing: the caller gives the round to `update`, and asks
    for the kernel again. The caller also keeps `agent.t` at the number of rounds absorbed.
    """
    # Asked of the class, since a wrapper may pass unknown attributes on to the learner inside.
    return agent.update_kernel() if hasattr(type(agent), "update_kernel") else None


class PolicyAgent:
    """Plays anything with SB3's `predict`, carrying a recurrent policy's state along."""

    def __init__(self, policy: Any, deterministic: bool = True) -> None:
        self.policy, self.deterministic = policy, deterministic
        self.seen_rows = seen_rows(policy)

    def reset(self, problem: Problem) -> None:
        if isinstance(self.policy, Agent):
            self.policy.reset(problem)  # so that it can refuse the game
        for name in ("observation_space", "action_space"):
            theirs, ours = getattr(self.policy, name, None), getattr(problem, name)
            if theirs is not None and theirs.shape != ours.shape:
                raise ValueError(
                    f"the policy's {name} has shape {theirs.shape}, but this game's has "
                    f"{ours.shape}; it was trained with another game, dim, feedback or observation"
                )
        self._normalizer = normalizer_of(self.policy, problem.horizon)
        self._problem, self._state = problem, None
        self._starts = np.ones(problem.games, dtype=bool)

    def act(self, observation: Any) -> Any:
        observations = np.reshape(observation, (self._problem.games, -1))
        if self._normalizer is not None:
            observations = self._normalizer.normalize_obs(observations)
        action, self._state = self.policy.predict(
            observations,
            state=self._state,
            episode_start=self._starts,
            deterministic=self.deterministic,
        )
        self._starts = np.zeros_like(self._starts)
        return action if self._problem.batch_shape else action[0]

    def update(self, info: Mapping[str, Any]) -> None:
        """A policy learns nothing in play; it sees the past through its observations."""


def as_agent(player: Any, deterministic: bool = True) -> Agent:
    """`player` itself if it answers the three calls, or an adapter if it has `predict`."""
    if isinstance(player, type):
        raise ValueError(f"an agent must be an instance: write {player.__name__}()")
    if isinstance(player, Agent) and (deterministic or not hasattr(player, "predict")):
        return player
    if is_inner_network(player):
        raise ValueError(
            "this is the model inside a trained agent, and its outputs are not points; "
            "pass the agent itself, as baselines.rl.train or baselines.rl.load returns it"
        )
    if hasattr(player, "predict"):
        return PolicyAgent(player, deterministic)
    raise ValueError(f"an agent needs reset, act and update, or else predict; got {player!r}")
