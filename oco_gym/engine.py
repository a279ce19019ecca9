"""The one engine behind every interface: a batch of episodes played in lockstep."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from oco_gym.adversaries import Oblivious
from oco_gym.compiled import Array, all_finite, kernel
from oco_gym.draws import Draws, Keys
from oco_gym.ledger import DYNAMIC_REGRET, LOSS, PAID, REGRET, Ledger
from oco_gym.observations import Observation, Observer
from oco_gym.spec import Spec

_PAID, _REGRET, _REGRET_FALL = range(3)


@kernel
def _settle(loss: Array, accounts: Array, figures: Array) -> None:
    """Charge `loss` to the `accounts`, and turn the comparators' totals into regrets."""
    for i in range(len(loss)):
        paid = accounts[_PAID, i] + loss[i]
        regret = paid - figures[REGRET, i]
        figures[LOSS, i], figures[REGRET, i], figures[PAID, i] = loss[i], regret, paid
        figures[DYNAMIC_REGRET, i] = paid - figures[DYNAMIC_REGRET, i]
        accounts[_REGRET_FALL, i] = accounts[_REGRET, i] - regret
        accounts[_PAID, i], accounts[_REGRET, i] = paid, regret


def as_points(action: Any, shape: tuple[int, ...]) -> Array:
    """`action` as a new float64 array, or a ValueError unless it is finite and of that `shape`."""
    try:
        points = np.array(action, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"the action must be an array of numbers: {error}") from None
    if points.shape != shape:
        raise ValueError(f"the action must have shape {shape}, got {points.shape}")
    if not all_finite(points):
        where = np.argwhere(~np.isfinite(points))[0].tolist()
        raise ValueError(f"the action must have no NaN or inf, got {points[*where]} at {where}")
    return points


class Engine:
    """One episode for each key. No row depends on another.

    After `play`, the round's arrays are attributes. They are new each round and the engine does
    not read them in later rounds, so a caller may hand them out.

    Attributes:
        t: The rounds played.
        x: The points played (games, dim).
        loss: Their losses.
        gradient: Their gradients.
        outcome: The adversary's outcomes (games, width).
        figures: Loss, regret, dynamic regret, regret gap and total loss, shaped (5, games).
        paid: The total loss so far. This one changes in place.
    """

    def __init__(self, spec: Spec, keys: Keys, observed: bool = True) -> None:
        problem = spec.batched(len(keys))
        self.spec, self.horizon, self.games, self.t = spec, problem.horizon, len(keys), 0
        self._family, self._domain = problem.loss, problem.domain
        self._ledger = Ledger(problem.loss, self.games, problem.horizon, spec.tolerance)
        self._adversary = spec.adversary.started(Draws(keys))
        self._accounts = np.zeros((3, self.games))
        self._outcomes = self._figures = np.empty(0)
        self._block_start = self._block_end = 0
        self._played_deviation = np.zeros(self.games)
        self._previous: Array | None = None
        self._tracks_shift = True
        self._full = problem.feedback == "full"
        if observed:
            self.observer = Observer(problem, spec.trusted)

    @property
    def paid(self) -> Array:
        return self._accounts[_PAID]

    def play(self, x: Array) -> None:
        """Play a round at the projections of `x`, which is from `as_points` and is overwritten."""
        self._domain.project_in_place(x)
        if self.t == self._block_end:
            self._next_block(x)
        k = self.t - self._block_start
        self.x, self.outcome, self.figures = x, self._outcomes[k], self._figures[k]
        self.loss, self.gradient = self._family.evaluate(x, self.outcome)
        _settle(self.loss, self._accounts, self.figures)
        self.t += 1
        if self._tracks_shift:
            self._track_shift()

    def observe(self) -> Observation:
        """The observations after this round. Call it once a round."""
        return self.observer.observe(self.t, self.x, self.loss, self.gradient, self.outcome)

    def rewards(self) -> Array:
        """This round's rewards, as a new array."""
        if self.spec.reward == "loss":
            return -self.loss
        return self._accounts[_REGRET_FALL].copy()

    def info(self) -> dict[str, Any]:
        """What `info` may show of this round, with a row a game."""
        figures = self.figures
        info = self._named((figures[0], figures[1], figures[2], figures[3]), ...)
        return info | self.summary() if self.t == self.horizon and self._full else info

    def row_info(self, row: int, summary: dict[str, Array] | None = None) -> dict[str, Any]:
        """One game's `info`. A caller with many rows passes the last round's `summary` in."""
        info = self._named(self.figures[:PAID, row].tolist(), row)
        if self.t == self.horizon and self._full:
            for name, values in (summary or self.summary()).items():
                info[name] = values[row] if values.ndim > 1 else values.item(row)
        return info

    def summary(self) -> dict[str, Array]:
        """The figures of the whole episode, after its last round."""
        summary = self._ledger.summary()
        summary["played_deviation"] = self._played_deviation.copy()
        if self._family.constant_shift:
            summary["played_deviation"] += summary["deviation"]
        if self._adversary.optimum is not None:
            optimum = np.ascontiguousarray(self._adversary.optimum, dtype=np.float64)
            summary["pseudo_regret"] = self.paid - self._ledger.hindsight.total(optimum)
        return summary

    def _named(self, figures: Any, rows: Any) -> dict[str, Any]:
        loss, regret, dynamic_regret, regret_gap = figures
        info = {
            "loss": loss,
            "regret": regret,
            "dynamic_regret": dynamic_regret,
            "regret_gap": regret_gap,
            "x": self.x[rows],
        }
        if self._full:
            info["gradient"], info["outcome"] = self.gradient[rows], self.outcome[rows]
        return info

    def _next_block(self, x: Array) -> None:
        if self.t == self.horizon:
            raise ResetNeeded(f"the episode ended at round {self.horizon}; call reset()")
        adversary, spec = self._adversary, self.spec
        shape: tuple[int, ...] = (self.games, self._family.width)
        if isinstance(adversary, Oblivious):
            rounds = adversary.block(self.t + 1)
            outcomes, shape = adversary.outcomes(rounds), (len(rounds), *shape)
        else:
            outcomes = adversary.respond(self.t + 1, x.copy() if spec.foreign else x)
        if spec.vets:
            outcomes = spec.vetted(outcomes, shape)
        self._outcomes = outcomes.reshape(-1, *shape[-2:])
        self._figures = self._ledger.extend(self._outcomes)
        self._block_start, self._block_end = self.t, self.t + len(self._outcomes)

    def _track_shift(self) -> None:
        """Add the squared change of the gradient at the point played."""
        family, change = self._family, self.gradient
        if self._previous is not None:
            change = change - family.evaluate(self.x, self._previous)[1]
        self._played_deviation += family.squared_norms(change)
        if family.constant_shift:
            # From round 2 on this equals the deviation, which `summary` adds.
            self._played_deviation -= family.deviation(self.outcome[None], None)[0]
            self._tracks_shift = False
        self._previous = self.outcome.copy()
