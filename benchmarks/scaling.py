"""Start-up time, and how time and memory grow with the job."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import baselines
import oco_gym
from benchmarks import timing
from oco_gym.registration import GAMES

Row = tuple[str, float, float | None]

_MEASURE = """
import time, gymnasium
{before}
started = time.process_time()
{code}
peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(time.process_time() - started, int(*peak) / 1024)
"""
_STEP = "e = gymnasium.make('oco_gym:OCO/Linear-Stochastic-v0'); e.reset(); e.step([0] * 5)"
_WARM = "import oco_gym, baselines as b; oco_gym.evaluate(b.OGD(), 'OCO/Linear-Stochastic-v0', 2)"


def _fresh_process(code: str, before: str = "", **variables: str) -> list[float]:
    """The CPU seconds that `code` takes, and the process's peak memory in MB (on Linux)."""
    command = [sys.executable, "-c", _MEASURE.format(code=code, before=before)]
    return [float(v) for v in subprocess.check_output(command, env=os.environ | variables).split()]


def start_up() -> Iterator[Row]:
    yield "import oco_gym after gymnasium, ms", 1000 * _fresh_process("import oco_gym")[0], 50
    with tempfile.TemporaryDirectory() as cache:
        yield "first step, cold cache, s", _fresh_process(_STEP, NUMBA_CACHE_DIR=cache)[0], 10
        yield "first step, warm cache, s", _fresh_process(_STEP, NUMBA_CACHE_DIR=cache)[0], 2


def horizons() -> Iterator[Row]:
    for game in GAMES:
        worst = 0.0
        for env_id in oco_gym.ids(game):
            pair = (
                timing.evaluation(baselines.OGD(), env_id, 16, rounds) for rounds in (1000, 10_000)
            )
            short, long = timing.rates(*pair, seconds=0.2)
            worst = max(worst, 10 * short / long)
        yield f"time for 10,000 rounds over 1,000, {game}'s worst id", worst, 15


def long_runs() -> Iterator[Row]:
    code = "oco_gym.evaluate(b.OGD(), 'OCO/Linear-Stochastic-v0', 256, horizon=10**6, dim=10)"
    yield "10^6 rounds of 256 episodes, peak MB", _fresh_process(code, _WARM)[1], 500
    with tempfile.TemporaryDirectory() as folder:
        path, measured = Path(folder, "relatives.csv"), []
        for rows in (10**3, 10**5, 10**6):
            relatives = np.exp(np.random.default_rng(0).normal(0, 0.01, (rows, 10)))
            np.savetxt(path, relatives, fmt="%.6f", delimiter=",")
            code = (
                f"oco_gym.evaluate(b.Hedge(), 'OCO/Portfolio-Replay-v0', relatives={str(path)!r})"
            )
            measured.append(_fresh_process(code, _WARM))
        _, small, large = np.subtract(measured, measured[0])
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
