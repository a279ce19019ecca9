"""Rates and ratios of a sweep: a list of results, one for each value of a swept quantity."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from baselines.learner import Learner
from baselines.reproduce.findings import Curve
from oco_gym.evaluation import Result
from oco_gym.numerics.arrays import Array
from oco_gym.problem import Problem

Sweep = Sequence[Result]


class Recorder:
    """Plays as `learner` does, and keeps each round's `outcomes`."""

    needs_observation = False

    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.act, self.bound = learner.act, learner.bound

    def reset(self, problem: Problem) -> None:
        self.outcomes: list[Array] = []
        self.learner.reset(problem)

    def update(self, info: Mapping[str, Any]) -> None:
        self.outcomes.append(info["outcome"].copy())
        self.learner.update(info)


def means(sweep: Sweep, metric: str = "regret") -> Array:
    """The mean of a metric over each result's episodes."""
    return np.array([result.figures()[metric].mean() for result in sweep])


def with_bound(learner: str, sweep: Sweep, bound: str) -> list[Curve]:
    """The curves of a learner's mean regret and of its `bound`."""
    return [Curve(learner, means(sweep)), Curve(f"bound: {bound}", means(sweep, "bound"), "bound")]


def share_of_bound(sweep: Sweep) -> float:
    """The largest ratio, over all episodes, of the most that regret can be to its bound."""
    bounds = np.concatenate([result.figures()["bound"] for result in sweep])
    regrets = np.concatenate([result.regret + result.regret_gap for result in sweep])
    # An infinite bound means that the learner's assumptions were broken.
    return float((regrets / bounds).max()) if np.isfinite(bounds).all() else math.nan


def gain_per_log(x: ArrayLike, y: ArrayLike) -> float:
    """The b of the least-squares fit y = a + b ln x.

    >>> round(gain_per_log([1, 10, 100], [5, 6, 7]) * math.log(10), 9)
    1.0
    """
    return float(np.polyfit(np.log(x), np.asarray(y, dtype=np.float64), 1)[0])


def exponent(x: ArrayLike, y: ArrayLike) -> float:
    """The p of the fit y = c x^p on logarithmic axes, or NaN unless y is positive.

    >>> round(exponent([1, 4, 16], [3, 6, 12]), 9)
    0.5
    """
    return gain_per_log(x, np.log(y)) if (np.asarray(y) > 0).all() else math.nan


def bend(y: ArrayLike) -> float:
    """The last gain of `y` over its first, for x in equal ratios: 1 for a logarithm.

    >>> bend([1, 2, 3, 4]), bend([1, 2, 4, 8])
    (1.0, 4.0)
    """
    gains = np.diff(y)
    return float(gains[-1] / gains[0]) if gains[0] > 0 else math.nan


def power_guide(label: str, x: ArrayLike, y: Array, power: float) -> Curve:
    """A line of slope `power` on logarithmic axes, a little under the last of `y`."""
    points = np.asarray(x, dtype=np.float64)
    return Curve(f"slope of {label}", 0.8 * y[-1] * (points / points[-1]) ** power, "guide")
