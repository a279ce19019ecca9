"""The package against what a user could pick instead, on one core at dim 10."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np

import baselines
import oco_gym
from benchmarks import handwritten, timing
from benchmarks.timing import Workload, short

LINEAR, EXPERTS, DIM = "OCO/Linear-Stochastic-v0", "OCO/Experts-Stochastic-v0", 10


class Case(NamedTuple):
    """Ours should be `target` times as fast as theirs."""

    name: str
    against: str
    target: float
    ours: Workload
    theirs: Workload


def _vector(env_id: str, games: int) -> Workload:
    options = timing.sized(env_id, DIM, 200)
    envs = gym.make_vec(env_id, games, **options)
    return timing.batched(envs, games, options["dim"], resets=1)


def env_cases() -> Iterator[Case]:
    """The three env interfaces."""
    from stable_baselines3.common.vec_env import DummyVecEnv

    from oco_gym.sb3 import make_vec_env

    lean = handwritten.LeanEnv
    ours = timing.single(gym.make(LINEAR, dim=DIM))
    yield Case("gym.make", "lean NumPy env", 2, ours, timing.single(lean()))
    for games, target in ((64, 2), (1024, 1.5)):
        theirs = timing.batched(handwritten.BatchedEnv(games), games, DIM)
        yield Case(f"make_vec, {games}", "hand-batched", target, _vector(LINEAR, games), theirs)
    theirs = timing.batched(gym.vector.SyncVectorEnv([lean] * 1024), 1024, DIM, horizon=10)
    yield Case("make_vec, 1024", "SyncVectorEnv", 100, _vector(LINEAR, 1024), theirs)
    ours = timing.batched(make_vec_env(LINEAR, 256, dim=DIM), 256, DIM)
    theirs = timing.batched(DummyVecEnv([lean] * 256), 256, DIM, horizon=20)
    yield Case("SB3 env, 256", "DummyVecEnv", 30, ours, theirs)


def learner_cases() -> Iterator[Case]:
    """`evaluate`, over 2000 rounds."""
    horizon, rng = 2000, np.random.default_rng(0)
    linear = (0.2 + 0.8 * rng.choice([-1, 1], (horizon, DIM))) / np.sqrt(DIM)
    experts = rng.integers(0, 2, (horizon, DIM)).astype(float)
    for learner, env_id, bare in (
        (baselines.OGD(), LINEAR, lambda: handwritten.bare_ogd(linear)),
        (baselines.Hedge(), EXPERTS, lambda: handwritten.bare_hedge(experts)),
    ):
        for episodes, target in ((1, 0.6), (32, 10), (256, 30)):
            ours = timing.evaluation(learner, env_id, episodes, horizon, dim=DIM)
            name = f"evaluate {learner}, {episodes}"
            yield Case(name, "bare loop", target, ours, Workload(bare, horizon))
    ogd = timing.evaluation(baselines.OGD(), LINEAR, 1, horizon, dim=DIM)
    for ensemble in (baselines.Ader(), baselines.SwordPP()):
        ours = timing.evaluation(ensemble, LINEAR, 1, horizon, dim=DIM)
        yield Case(f"evaluate {ensemble}, 1", "our OGD", 1 / 3, ours, ogd)


def portfolio_cases() -> Iterator[Case]:
    """NYSE, if OCO_GYM_DATA names the data and universal-portfolios is installed."""
    path = Path(os.environ.get("OCO_GYM_DATA", ""), "markets", "nyse-o.csv")
    try:
        import pandas as pd
        from universal import algos

        relatives = np.loadtxt(path, delimiter=",")
    except (ImportError, OSError) as error:
        print(f"NYSE cases left out: {error}")
        return
    prices = pd.DataFrame(relatives.cumprod(axis=0))
    for learner, rival, target in (
        (baselines.PortfolioONS(), algos.ONS, 30),
        (baselines.Hedge(step_size=0.05), algos.EG, 10),
    ):
        replay = "OCO/Portfolio-Replay-v0"
        ours = timing.evaluation(learner, replay, 1, len(relatives), relatives=relatives)
        theirs = Workload(lambda rival=rival: rival().run(prices), len(relatives))
        yield Case(f"{learner} on NYSE", "universal-portfolios", target, ours, theirs)


def id_cases() -> Iterator[Case]:
    """The other oblivious ids with a closed-form comparator."""
    reference = _vector(LINEAR, 1024)
    for game in ("Guessing", "Linear", "Experts", "Quadratic"):
        for env_id in oco_gym.ids(game, replay=True):
            if env_id != LINEAR and not env_id.endswith(("Adaptive-v0", "Mixture-v0")):
                name = f"{env_id[4:-3]}, 1024"
                yield Case(name, "Linear-Stochastic", 1 / 5, _vector(env_id, 1024), reference)


GROUPS = {"envs": env_cases, "learners": learner_cases, "nyse": portfolio_cases, "ids": id_cases}


def main(groups: Iterable[str] = GROUPS, seconds: float = 2.0) -> bool:
    """Print a Markdown table; return whether every target was met."""
    print("| case | rounds/s | against | rounds/s | ratio | target |\n|---|--:|---|--:|--:|--:|")
    met = True
    for group in groups:
        for case in GROUPS[group]():
            ours, theirs = timing.rates(case.ours, case.theirs, seconds=seconds)
            ratio = ours / theirs
            met &= ratio >= case.target
            verdict = f"{round(case.target, 2):g}" + " MISSED" * (ratio < case.target)
            cells = (case.name, short(ours), case.against, short(theirs), f"{ratio:.3g}", verdict)
            print(f"| {' | '.join(cells)} |", flush=True)
    return met
