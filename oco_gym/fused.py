"""A whole round in one compiled call, for the built-in domains under linear or quadratic loss.

For one game, calls cost more than arithmetic. This chains the parts' own kernels, in the order
of the engine's general round, and adds no arithmetic of its own.
"""

import functools
import inspect
import itertools
import os
from typing import Any

import numba
import numpy as np

from oco_gym import compiled, ledger, summary
from oco_gym.compiled import Array, kernel
from oco_gym.domains import Ball, Box, L1Ball, Simplex, ball, box, simplex
from oco_gym.losses import ExpertsLoss, LinearLoss, Loss, QuadraticLoss, linear, quadratic

_BALL, _BOX, _SIMPLEX, _L1 = range(4)
_DOMAINS: dict[type, int] = {Ball: _BALL, Box: _BOX, Simplex: _SIMPLEX, L1Ball: _L1}


def recipe(loss: Loss) -> Array | None:
    """The numbers that tell `play` the loss and its domain, or None if it does not know them."""
    domain = loss.domain
    if type(loss) not in (LinearLoss, ExpertsLoss, QuadraticLoss) or type(domain) not in _DOMAINS:
        return None
    low, high = (domain.low, domain.high) if isinstance(domain, Box) else (0.0, domain.extent)
    return np.array([_DOMAINS[type(domain)], low, high, loss.is_linear])


def _build(stamp: int) -> Any:
    """The kernel. numba caches a closure by its values, so a new `stamp` recompiles it."""

    @kernel
    def play(
        recipe: Array,
        accounts: Array,
        vectors: Array,
        outcomes: Array,
        figures: Array,
        state: Any,
        seen: Any,
        k: int,
    ) -> bool:
        """Fill in round `k` of a block, or return False if its action is not finite.

        `vectors` holds the block's points, then its gradients. `state` is the observer's and
        `seen` is for the block's observations, or both are None.
        """
        x, gradient, now = vectors[0, k], vectors[1, k], figures[k]
        if stamp < 0 or not compiled.all_finite(x):
            return False
        shape, low, high, is_linear = recipe[0], recipe[1], recipe[2], recipe[3]
        if shape == _BALL:
            ball.project_rows(x, high)
        elif shape == _BOX:
            box.project_rows(x, low, high)
        else:
            simplex.project_rows(x, high, shape == _L1)
        if is_linear:
            linear.evaluate_rows(x, outcomes[k], now[ledger.LOSS], gradient)
        else:
            quadratic.evaluate_rows(x, outcomes[k], now[ledger.LOSS], gradient)
        ledger.settle(accounts, now)
        if seen is not None:
            summary.summarise(gradient, x, state, seen[k])
        return True

    return play


@functools.cache
def _entry_point(observed: bool) -> Any:
    """The compiled function itself, which skips numba's look at the arguments' types."""
    called = compiled, ledger, summary, ball, box, simplex, linear, quadratic
    play = _build(sum(int(os.stat(inspect.getfile(module)).st_mtime) for module in called))
    f8, observer = numba.float64, (numba.none, numba.none)
    if observed:
        observer = f8[::1], numba.float32[:, :, ::1]
    block = f8[:, :, :, ::1], f8[:, :, ::1], f8[:, :, ::1]
    return play.compile((f8[::1], f8[:, ::1], *block, *observer, numba.intp))


class Block:
    """The arrays of a block of rounds, and the kernel that fills them in.

    Attributes:
        rounds: Yields each coming round's number in the block, point, gradient, outcome, figures
            and observation (or None), as views with no axis of games if `single`.
        play: Takes a round's number once its action is written into its point.
    """

    def __init__(
        self,
        recipe: Array,
        accounts: Array,
        outcomes: Array,
        figures: Array,
        observer: Any,
        single: bool,
    ) -> None:
        state = seen = None
        if observer is not None and observer.plain:
            state, seen = observer.state, np.empty((len(outcomes), *observer.shape), np.float32)
        outcomes = np.ascontiguousarray(outcomes, np.float64)
        vectors = np.empty((2, *outcomes.shape))
        self._arrays = recipe, accounts, vectors, outcomes, figures, state, seen
        self._single = single
        self.seek(0)

    def seek(self, k: int) -> None:
        """Make round `k` the next."""
        _, _, vectors, outcomes, figures, _, seen = self._arrays
        rest = (slice(k, None), 0) if self._single else slice(k, None)
        self.rounds = zip(
            range(k, len(outcomes)),
            vectors[0][rest],
            vectors[1][rest],
            outcomes[rest],
            figures[k:, :, 0] if self._single else figures[k:],
            itertools.repeat(None) if seen is None else seen[rest],
            strict=False,
        )
        self.play = functools.partial(_entry_point(seen is not None), *self._arrays)

    def __getstate__(self) -> dict[str, Any]:
        # A copy of a view would not share its array's memory; `seek` makes them anew.
        return {"_arrays": self._arrays, "_single": self._single}
