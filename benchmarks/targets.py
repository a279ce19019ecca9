"""The package against what a user could pick instead, on one core at dim 10."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import baselines
import oco_gym
from benchmarks import handwritten, timing
from benchmarks.timing import Workload, short

LINEAR, EXPERTS, DIM = "OCO/Linear-Stochastic-v1", "OCO/Experts-Stochastic-v0", 10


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
    for games, target in ((64, 2), (1024, 1.2)):
        theirs = timing.batched(handwritten.BatchedEnv(games), games, DIM)
        yield Case(f"make_vec, {games}", "hand-batched", target, _vector(LINEAR, games), theirs)
    theirs = timing.batched(gym.vector.SyncVectorEnv([lean] * 1024), 1024, DIM, horizon=10)
    yield Case("make_vec, 1024", "SyncVectorEnv", 100, _vector(LINEAR, 1024), theirs)
    ours = timing.batched(make_vec_env(LINEAR, 256, dim=DIM), 256, DIM)
    theirs = timing.batched(DummyVecEnv([lean] * 256), 256, DIM, horizon=20)
    yield Case("SB3 env, 256", "DummyVecEnv", 30, ours, theirs)


def _gradients(env_id: str, horizon: int) -> Any:
    return timing.sized(env_id.replace("Stochastic", "Replay"), DIM, horizon)["data"]


def _bare_loop(env_id: str, horizon: int) -> Workload:
    loop = handwritten.bare_ogd if env_id == LINEAR else handwritten.bare_hedge
    return Workload(partial(loop, _gradients(env_id, horizon)), horizon)


def episode_cases(horizon: int = 20_000) -> Iterator[Case]:
    """`evaluate` on one long episode."""
    for env_id in (LINEAR, EXPERTS):
        bare, game = _bare_loop(env_id, horizon), env_id[4:].partition("-")[0]
        for name in ("ogd", "hedge", "ftl", "ftrl", "adagrad", "meta"):
            if (name, env_id) != ("hedge", LINEAR):
                learner = baselines.LEARNERS[name]()
                ours = timing.evaluation(learner, env_id, 1, horizon, dim=DIM)
                yield Case(f"evaluate {learner} on {game}, 1", "bare loop", 5, ours, bare)


def pynol_cases(horizon: int = 20_000) -> Iterator[Case]:
    """PyNOL's OGD at its fastest: called directly, with each gradient given and not derived."""
    try:
        from pynol.environment.domain import Ball
        from pynol.environment.environment import Environment
        from pynol.learner.base import OGD
    except ImportError as error:
        print(f"PyNOL left out: {error}")
        return
    rounds = [Environment(func=z.dot, grad=z) for z in _gradients(LINEAR, horizon)]

    def run() -> None:
        learner = OGD(Ball(DIM), horizon**-0.5, prior=np.zeros(DIM))
        for environment in rounds:
            learner.opt_by_gradient(environment)

    ours = timing.evaluation(baselines.OGD(), LINEAR, 1, horizon, dim=DIM)
    yield Case("evaluate OGD on Linear, 1", "PyNOL", 2, ours, Workload(run, horizon))


def learner_cases() -> Iterator[Case]:
    """`evaluate`, over 2000 rounds."""
    horizon = 2000
    for learner, env_id in ((baselines.OGD(), LINEAR), (baselines.Hedge(), EXPERTS)):
        for episodes, target in ((32, 10), (256, 30 if env_id == LINEAR else 20)):
            ours = timing.evaluation(learner, env_id, episodes, horizon, dim=DIM)
            name = f"evaluate {learner}, {episodes}"
            yield Case(name, "bare loop", target, ours, _bare_loop(env_id, horizon))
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
        (baselines.PortfolioONS(step_size=0.125), algos.ONS, 30),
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
            if env_id != LINEAR and env_id.split("-")[1] not in ("Adaptive", "Mixture"):
                name = f"{env_id[4:-3]}, 1024"
                yield Case(name, "Linear-Stochastic", 1 / 5, _vector(env_id, 1024), reference)


GROUPS = {
    "envs": env_cases,
    "episodes": episode_cases,
    "pynol": pynol_cases,
    "learners": learner_cases,
    "nyse": portfolio_cases,
    "ids": id_cases,
}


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
