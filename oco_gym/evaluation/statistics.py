"""Means with confidence intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Estimate(NamedTuple):
    """A mean and its confidence interval.

    The ends are NaN where there is no spread to estimate one from: a single sample, or samples
    that are all the same, as when a deterministic agent meets a deterministic adversary.
    """

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        half = self.high - self.mean
        if not half > 0:
            return f"{self.mean:.4g}" if abs(self.mean) < 1e4 else f"{self.mean:.6g}"
        decimals = 1 - math.floor(math.log10(half))
        if not -4 <= decimals <= 4:
            return f"{self.mean:.4g} ± {half:.1e}"
        return " ± ".join(f"{round(v, decimals):.{max(decimals, 0)}f}" for v in (self.mean, half))


def estimate(samples: ArrayLike, confidence: float = 0.95) -> Estimate:
    """The mean of independent `samples`, with Student's t interval.

    >>> print(estimate([1.0, 2.0, 3.0]))
    2.0 ± 2.5
    """
    from scipy.special import stdtrit

    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, got {confidence!r}")
    values = np.asarray(samples, dtype=np.float64)
    mean = float(values.mean())
    if np.ptp(values) <= 1e-5 * abs(mean):  # a float32 policy's rounding, at most
        return Estimate(mean, math.nan, math.nan)
    error = values.std(ddof=1) / math.sqrt(len(values))
    half = float(stdtrit(len(values) - 1, (1 + confidence) / 2) * error)
    return Estimate(mean, mean - half, mean + half)
