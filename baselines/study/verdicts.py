"""Judging how regret grows with the horizon."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from baselines import OGD, minimax_value
from oco_gym.evaluation import Estimate
from oco_gym.problem import Problem

#: Exponents from the first up are linear, and those up to the second are sublinear.
LINEAR, SUBLINEAR = 0.9, 0.8


class Growth(NamedTuple):
    """The exponent p of regret ~ T^p, NaN unless every mean is clearly above 0, and a verdict."""

    exponent: float
    verdict: str


def judge(horizons: Sequence[int], regrets: Sequence[Estimate], bound: float) -> Growth:
    """Call the growth of `regrets` "linear", "near-linear", "sublinear" or "unclear".

    Args:
        horizons: At least two, rising.
        regrets: The mean regret at each.
        bound: OGD's bound at the last, which decides where noise or a change of sign rules out
            a fit.
    """
    means, lows, highs = np.array(regrets).T
    lows, highs = np.fmin(lows, means), np.fmax(highs, means)
    # A sum over T rounds that is truly 0 comes out as rounding error.
    zero = 1e-9 * (bound if math.isfinite(bound) else 1.0)
    # A small linear term shows first between the last two horizons.
    steep_end = lows[-1] >= highs[-2] * (horizons[-1] / horizons[-2]) ** LINEAR
    if not (lows > zero).all():
        if means[-1] <= np.fmax(bound, zero):
            return Growth(math.nan, "sublinear")
        return Growth(math.nan, "linear" if steep_end and lows[-1] > bound else "unclear")
    exponent = float(np.polyfit(np.log(horizons), np.log(means), 1)[0])
    if exponent >= LINEAR:
        return Growth(exponent, "linear")
    return Growth(exponent, "near-linear" if exponent > SUBLINEAR or steep_end else "sublinear")


def ogd_bound(problem: Problem) -> float:
    """OGD's bound under full feedback, or NaN if the problem's constants are not declared."""
    learner = OGD()
    learner.reset(replace(problem, feedback="full", batch_shape=()))
    bound = learner.bound()
    return math.nan if bound is None else float(bound)


def yardstick(problem: Problem) -> tuple[str, float]:
    """What to hold a worst case against: the minimax value where known, or else OGD's bound."""
    value = minimax_value(problem)
    return ("OGD's bound", ogd_bound(problem)) if value is None else ("minimax value", value)
