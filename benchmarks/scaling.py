"""Start-up time, and how time and memory grow with the job."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
import oco_gym
from benchmarks import timing
from benchmarks.cartpole import SOLVED
from oco_gym.registration import GAMES, latest

Row = tuple[str, float, float | None]

_MEASURE = """
import time, gymnasium
{before}
started = time.process_time()
{code}
peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(time.process_time() - started, int(*peak) / 1024)
"""
_STEP = "e = gymnasium.make('oco_gym:{}'); e.reset(); e.step(e.action_space.sample())"
_WARM = "import oco_gym, baselines as b; oco_gym.evaluate(b.OGD(), 'OCO/Linear-Stochastic-v1', 2)"


def _fresh_process(code: str, before: str = "", **variables: str) -> list[float]:
    """The CPU seconds that `code` takes, and the process's peak memory in MB (on Linux)."""
    command = [sys.executable, "-c", _MEASURE.format(code=code, before=before)]
    return [float(v) for v in subprocess.check_output(command, env=os.environ | variables).split()]


def start_up() -> Iterator[Row]:
    yield "import oco_gym after gymnasium, ms", 1000 * _fresh_process("import oco_gym")[0], 50
    # The least to compile, and the most.
    for name in ("Linear-Stochastic", "Logistic-Adaptive", "Portfolio-Adaptive"):
        step = _STEP.format(latest(f"OCO/{name}"))
        with tempfile.TemporaryDirectory() as cache:
            for state, limit in (("cold", 10), ("warm", 2)):
                seconds = _fresh_process(step, NUMBA_CACHE_DIR=cache)[0]
                yield f"first step of {name}, {state} cache, s", seconds, limit


def _growth(games: Iterable[str], workload: Callable[[str, int], timing.Workload]) -> float:
    """The time for 10,000 rounds over that for 1,000, in the worst of these games' ids."""
    ratios = []
    for env_id in (env_id for game in games for env_id in oco_gym.ids(game)):
        short, long = timing.rates(workload(env_id, 1000), workload(env_id, 10_000), seconds=0.2)
        ratios.append(10 * short / long)
    return max(ratios)


def _every_round(env_id: str, horizon: int) -> timing.Workload:
    envs: Any = gym.make_vec(env_id, 16, horizon=horizon)
    episode = timing.batched(envs, 16, envs.problem.dim, horizon)
    return timing.Workload(lambda: (envs.reset(seed=0), episode.run()), episode.rounds)


def horizons() -> Iterator[Row]:
    def evaluation(learner: Any) -> Callable[[str, int], timing.Workload]:
        return lambda env_id, horizon: timing.evaluation(learner, env_id, 16, horizon)

    title = "time for 10,000 rounds over 1,000"
    yield f"{title}: `evaluate` OGD, any id", _growth(GAMES, evaluation(baselines.OGD())), 15
    yield f"{title}: `make_vec`, solved games", _growth(SOLVED, _every_round), 25
    yield f"{title}: `evaluate` FTL, solved games", _growth(SOLVED, evaluation(baselines.FTL())), 25


def long_runs() -> Iterator[Row]:
    code = "oco_gym.evaluate(b.OGD(), 'OCO/Linear-Stochastic-v1', 256, horizon=10**6, dim=10)"
    yield "10^6 rounds of 256 episodes, peak MB", _fresh_process(code, _WARM)[1], 500
    with tempfile.TemporaryDirectory() as folder:
        path, measured = Path(folder, "relatives.csv"), []
        for rows in (10**3, 10**5, 10**6):
            relatives = np.exp(np.random.default_rng(0).normal(0, 0.01, (rows, 10)))
            np.savetxt(path, relatives, fmt="%.6f", delimiter=",")
            code = (
                f"oco_gym.evaluate(b.Hedge(), 'OCO/Portfolio-Replay-v0', relatives={str(path)!r})"
            )
            # The least of several: the first may compile, and the differences are small.
            measured.append(np.min([_fresh_process(code, _WARM) for _ in range(7)], axis=0))
        small, large = np.subtract(measured[1:], measured[0])
        yield "load and play a file of 10^6 x 10, s", measured[-1][0], None
        yield "the same, peak MB", measured[-1][1], None
        yield "added time, 10^6 rows over 10^5", large[0] / small[0], 15
        yield "added memory, 10^6 rows over 10^5", large[1] / small[1], 15


def main() -> bool:
    """Print a Markdown table; return whether every limit was kept."""
    print("| case | measured | limit |\n|---|--:|--:|")
    met = True
    for group in (start_up, horizons, long_runs):
        for name, value, limit in group():
            missed = limit is not None and float(value) > limit
            met &= not missed
            print(f"| {name} | {value:.3g} | {limit or ''}{' MISSED' * missed} |", flush=True)
    return met
