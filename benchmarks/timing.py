"""Workloads, and how they are timed."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import oco_gym
from oco_gym.registration import latest


class Workload(NamedTuple):
    """A function to time, and the game-rounds that one call plays."""

    run: Callable[[], object]
    rounds: int


def rates(*workloads: Workload, seconds: float, warm_up: bool = True) -> list[float]:
    """Each workload's best rate in rounds a CPU second. They take turns, to share any noise."""
    for workload in workloads * warm_up:
        workload.run()  # compiles
    best = [math.inf] * len(workloads)
    deadline, turns = time.process_time() + seconds, 0
    while turns < 1 or time.process_time() < deadline:
        for index, workload in enumerate(workloads):
            started = time.process_time()
            workload.run()
            best[index] = min(best[index], time.process_time() - started)
        turns += 1
    return [workload.rounds / spent for workload, spent in zip(workloads, best, strict=True)]


def short(rate: float) -> str:
    """A rate in three digits."""
    return f"{rate / 1e6:.3g}M" if rate >= 999_500 else f"{rate / 1e3:.3g}k"


def sized(env_id: str, dim: int, horizon: int) -> dict[str, Any]:
    """The options for an id at that size. Replay gets what Stochastic played."""
    options: dict[str, Any] = {"horizon": horizon, "dim": 1 if "Guessing" in env_id else dim}
    if "Replay" not in env_id:
        return options
    env = gym.make(latest(env_id.replace("Replay", "Stochastic")), **options)
    env.reset(seed=0)
    rows = np.array([env.step(env.action_space.sample())[4]["outcome"] for _ in range(horizon)])
    return options | {"relatives" if "Portfolio" in env_id else "data": rows}


def _actions(*shape: int) -> list[Any]:
    """float32 actions as a policy would give, about half of them outside the unit ball."""
    noise = np.random.default_rng(0).standard_normal((8, *shape)) / math.sqrt(shape[-1])
    return list(noise.astype(np.float32))


def single(env: Any, horizon: int = 200) -> Workload:
    """One episode of a single env, with its reset."""
    actions = (_actions(*env.action_space.shape) * horizon)[:horizon]

    def run() -> None:
        env.reset()
        for action in actions:
            env.step(action)

    return Workload(run, horizon)


def batched(env: Any, games: int, dim: int, horizon: int = 200, resets: int = 0) -> Workload:
    """One episode of a vector env that resets itself, in that many extra steps."""
    actions = (_actions(games, dim) * horizon)[: horizon + resets]
    env.reset()

    def run() -> None:
        for action in actions:
            env.step(action)

    return Workload(run, games * horizon)


def evaluation(learner: Any, env_id: str, episodes: int, horizon: int, **options: Any) -> Workload:
    """One call of `evaluate`."""
    return Workload(
        lambda: oco_gym.evaluate(learner, env_id, episodes, horizon=horizon, **options),
        episodes * horizon,
    )
