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
    """The exponent p of regret ~ T^p, NaN unless every mean is above 0, and a verdict."""

    exponent: float
    verdict: str


def judge(horizons: Sequence[int], regrets: Sequence[Estimate], bound: float) -> Growth:
    """Call the growth of `regrets` over rising `horizons` "linear", "sublinear" or "unclear".

    Args:
        horizons: At least two.
        regrets: The mean regret at each.
        bound: OGD's bound at the last, which decides where noise or a change of sign rules out
            a fit.
    """
    means, lows, highs = np.array(regrets).T
    lows, highs = np.fmin(lows, means), np.fmax(highs, means)
    # A sum over T rounds that is truly 0 comes out as rounding error.
    zero = 1e-9 * (bound if math.isfinite(bound) else 1.0)
    fits = bool((means > zero).all())
    exponent = float(np.polyfit(np.log(horizons), np.log(means), 1)[0]) if fits else math.nan
    if means[-1] <= zero:
        return Growth(exponent, "sublinear")
    # A small linear term shows first between the last two horizons.
    steep_end = lows[-1] >= highs[-2] * (horizons[-1] / horizons[-2]) ** LINEAR
    if (lows > zero).all():
        linear, sublinear = exponent >= LINEAR, exponent <= SUBLINEAR and not steep_end
    else:
        linear, sublinear = steep_end and lows[-1] > bound, means[-1] <= bound
    return Growth(exponent, "linear" if linear else "sublinear" if sublinear else "unclear")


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
