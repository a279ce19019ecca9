"""Every id but Replay against `gym.make("CartPole-v1")`, with default options and regret."""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import oco_gym
from benchmarks import timing
from benchmarks.timing import Workload, short

CLOSED = ("Guessing", "Linear", "Experts", "Quadratic")
SOLVED = ("Logistic", "Regression", "Portfolio")
OTHER_VIEWS = {"bandit": "feedback", "history": "observation", "leader": "observation"}

Cases = Iterator[tuple[str, Workload]]


def cartpole(steps: int = 1000) -> Workload:
    """Random play, with its resets."""
    env, actions = gym.make("CartPole-v1"), np.random.default_rng(0).integers(0, 2, steps).tolist()
    env.reset(seed=0)

    def run() -> None:
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return Workload(run, steps)


def _episodes(workload: Workload, count: int) -> Workload:
    """Several episodes as one, so that the best of many runs is not Mixture's easiest member."""
    return Workload(lambda: [workload.run() for _ in range(count)], count * workload.rounds)


def _single(games: tuple[str, ...], **options: Any) -> Cases:
    for env_id in (env_id for game in games for env_id in oco_gym.ids(game)):
        name = " ".join([env_id[4:].rpartition("-")[0], *options.values()])
        yield name, _episodes(timing.single(gym.make(env_id, **options)), 20)


def _other_views() -> Cases:
    for value, option in OTHER_VIEWS.items():
        yield from _single(CLOSED, **{option: value})


def _vector(games: tuple[str, ...], size: int) -> Cases:
    for env_id in (env_id for game in games for env_id in oco_gym.ids(game)):
        envs: Any = gym.make_vec(env_id, size)
        episode = timing.batched(envs, size, envs.problem.dim, resets=1)
        yield env_id[4:].rpartition("-")[0], _episodes(episode, max(80 // size, 1))


ROWS: list[tuple[str, float, Callable[[], Cases]]] = [
    ("`gym.make`, closed-form games", 1.5, lambda: _single(CLOSED)),
    ("the same, bandit or another observation", 1, _other_views),
    ("`make_vec`, 8 games, closed-form games", 5, lambda: _vector(CLOSED, 8)),
    ("`gym.make`, solved games", 0.5, lambda: _single(SOLVED)),
    ("`make_vec`, 256 games, solved games", 1, lambda: _vector(SOLVED, 256)),
]


def main(seconds: float = 0.4) -> bool:
    """Print a Markdown table; return whether every target was met."""
    print("| case | ratio | slowest id | its rounds/s | target |\n|---|--:|---|--:|--:|")
    met, reference = True, cartpole()
    for title, target, cases in ROWS:
        measured = []
        for name, workload in cases():
            ours, theirs = timing.rates(workload, reference, seconds=seconds)
            measured.append((ours / theirs, name, ours))
        (low, name, rate), high = min(measured), max(measured)[0]
        met &= low >= target
        verdict = f"{target}{' MISSED' * (low < target)}"
        print(
            f"| {title} | {low:.3g} to {high:.3g} | {name} | {short(rate)} | {verdict} |",
            flush=True,
        )
    return met
