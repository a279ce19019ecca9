"""Means, intervals and paired differences over episodes and training seeds."""

import math
from typing import Any

import numpy as np
import pandas as pd

from oco_gym.evaluation import Estimate, estimate
from oco_gym.evaluation.plots import Curve
from oco_gym.numerics.arrays import Array
from oco_gym.problem import Problem

_MEANS = ("dynamic_regret", "switching_regret", "bound")


def crossed_estimate(samples: Array) -> Estimate:
    """The mean of `samples` shaped (training seeds, episodes), with a 95% interval.

    Every seed plays the same episodes, so the cells are not independent. The margin is the root
    of the summed squares of two Student margins, one over the seeds' means and one over the
    episodes' means. It errs on the wide side, and is NaN where neither varies.
    """
    parts = [estimate(samples.mean(axis=axis)) for axis in (0, 1)]
    mean = parts[0].mean
    margin = math.hypot(*np.nan_to_num([part.high - part.mean for part in parts])) or math.nan
    return Estimate(mean, mean - margin, mean + margin)


def pooled_curve(curves: list[Curve]) -> Curve:
    """One curve for several training seeds, with a band built as in `crossed_estimate`."""
    if len(curves) == 1:
        return curves[0]
    seeds = Curve.of(curves[0].rounds, np.array([curve.mean for curve in curves]))
    episodes = np.mean([curve.margin for curve in curves], axis=0)
    return seeds._replace(margin=np.hypot(seeds.margin, episodes))


def summarise(results: pd.DataFrame, reference: str | None = None) -> pd.DataFrame:
    """A row for each env, horizon and agent, with its paired difference from the `reference`."""
    rows = []
    if results.empty:
        return pd.DataFrame(columns=["env", "horizon", "agent", "regret"])
    for (env, horizon), env_config in results.groupby(["env", "horizon"], sort=False):
        agents: dict[Any, pd.DataFrame] = dict(list(env_config.groupby("agent", sort=False)))
        for name, group in agents.items():
            regret = _by_seed(group)
            row: dict[str, Any] = {"env": env, "horizon": horizon, "agent": name}
            row["training_seeds"] = (
                group["training_seed"].nunique() if "training_seed" in group else 0
            )
            row["episodes"] = regret.shape[1]
            row |= _columns("regret", crossed_estimate(regret))
            if reference in agents and name != reference:
                theirs = _by_seed(agents[reference])
                # Two trained agents pair seed by seed, which they cannot if a training failed.
                if len(theirs) in (1, len(regret)) or len(regret) == 1:
                    row |= _columns("difference", crossed_estimate(regret - theirs))
            row |= {"worst_regret": regret.max(), "regret_gap": group["regret_gap"].max()}
            row |= {metric: group[metric].mean() for metric in _MEANS if metric in group}
            if "wealth" in group and group["wealth"].notna().all():
                loss = group["cumulative_loss"].mean()
                with np.errstate(over="ignore"):
                    row["wealth"], row["comparator_wealth"] = np.exp([-loss, row["regret"] - loss])
            rows.append(row)
    return pd.DataFrame(rows)


def trivial_bound(problem: Problem) -> float:
    """T times the loss's range, which no agent's regret exceeds; infinite if it is not known."""
    floor, ceiling = problem.constants.loss_floor, problem.constants.loss_ceiling
    if floor is None or ceiling is None or not problem.constants_hold:
        return math.inf
    return problem.horizon * float(ceiling - floor)


def interval(row: Any, metric: str) -> Estimate:
    """The estimate of "regret" or "difference" in a summary's `row`."""
    return Estimate(*(row.get(metric + end, math.nan) for end in ("", "_low", "_high")))


def _by_seed(group: pd.DataFrame) -> Array:
    return group["regret"].to_numpy().reshape(-1, group["episode"].nunique())


def _columns(metric: str, value: Estimate) -> dict[str, float]:
    return {metric: value.mean, f"{metric}_low": value.low, f"{metric}_high": value.high}
