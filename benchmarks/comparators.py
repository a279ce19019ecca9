"""What regret in every round costs where the compiled solvers slow down or do not apply."""

from typing import Any

import gymnasium as gym
import numpy as np

import oco_gym
from benchmarks import timing
from benchmarks.cartpole import SOLVED
from oco_gym.registration import latest


class Huber(oco_gym.Loss):
    """Smooth, in plain NumPy."""

    labels, knee = 1, 0.25

    def evaluate(self, x: Any, outcomes: Any) -> Any:
        residual = (outcomes[:, :-1] * x).sum(axis=1) - outcomes[:, -1]
        slope = np.clip(residual, -self.knee, self.knee)
        return slope * (residual - slope / 2), slope[:, None] * outcomes[:, :-1]


class Absolute(oco_gym.Loss):
    """With a kink, in plain NumPy."""

    labels = 1

    def evaluate(self, x: Any, outcomes: Any) -> Any:
        residual = (outcomes[:, :-1] * x).sum(axis=1) - outcomes[:, -1]
        return np.abs(residual), np.sign(residual)[:, None] * outcomes[:, :-1]


def _microseconds(game: str, **options: Any) -> list[str]:
    """For a round of `gym.make`, over 200 rounds and over 2000."""
    cells = []
    for horizon in (200, 2000):
        env = gym.make(latest(f"OCO/{game}-Stochastic"), horizon=horizon, **options)
        env.reset(seed=0)
        (rate,) = timing.rates(timing.single(env, horizon), seconds=0.5, warm_up=horizon == 200)
        cells.append(f"{1e6 / rate:,.0f}")
    return cells


def main() -> bool:
    """Print a Markdown table."""
    print("| loss | dim | us a round, T = 200 | T = 2000 |\n|---|--:|--:|--:|")
    cases: list[tuple[str, str, dict[str, Any]]] = [
        (game, game, {"dim": dim}) for game in ("Linear", *SOLVED) for dim in (5, 100, 1000)
    ]
    for loss in (Huber, Absolute):
        name = f"a user's {loss.__name__}"
        cases += [(name, "Regression", {"dim": dim, "loss": loss}) for dim in (5, 20)]
    for name, game, options in cases:
        cells = name, str(options["dim"]), *_microseconds(game, **options)
        print(f"| {' | '.join(cells)} |", flush=True)
    return True
