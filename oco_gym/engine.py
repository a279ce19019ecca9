"""The one engine behind every interface: a batch of episodes played in lockstep."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from oco_gym import fused
from oco_gym.adversaries import Oblivious
from oco_gym.compiled import Array, all_finite
from oco_gym.draws import Draws, Keys
from oco_gym.ledger import (
    DYNAMIC_REGRET,
    LOSS,
    REGRET,
    REGRET_FALL,
    REGRET_GAP,
    TOTAL_PAID,
    Ledger,
    settle,
)
from oco_gym.observations import Observer
from oco_gym.spec import Spec

# glibc hands freed memory back to the system unless it has seen a larger block freed, and the
# page faults of taking it again each round double a large batch's time. This is never touched.
np.empty(30 << 20, np.uint8)


def as_points(action: Any, shape: tuple[int, ...]) -> Array:
    """`action` as a new float64 array, or a ValueError unless it is finite and of that `shape`."""
    try:
        points = np.array(np.asarray(action), np.float64, order="C")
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

    After `play`, the round's arrays are attributes. No two rounds share memory and the engine
    does not read a round's arrays again, so a caller may hand them out.

    Args:
        spec: The game.
        keys: The episodes' random keys.
        observed: Whether to build observations.
        single: Whether there is one game, and actions and attributes lack the axis of games.

    Attributes:
        t: The rounds played.
        x: The points played (games, dim).
        gradient: The gradients there.
        outcome: The adversary's outcomes (games, width).
        figures: Loss, regret, dynamic regret, regret gap and total loss, shaped (5, games).
        observation: The observations, also before the first round.
    """

    def __init__(self, spec: Spec, keys: Keys, observed: bool = True, single: bool = False) -> None:
        problem = spec.batched(len(keys))
        self.spec, self.horizon, self.games, self.t = spec, problem.horizon, len(keys), 0
        self._family, self._single, self._full = problem.loss, single, problem.feedback == "full"
        self._shape = (self.games, problem.dim)[single:]
        self._ledger = Ledger(problem.loss, self.games, problem.horizon, spec.tolerance)
        self._adversary = spec.adversary.started(Draws(keys))
        self._accounts = np.zeros((3, self.games))
        self._observer = Observer(problem, spec.trusted) if observed else None
        self.observation: Any = self._observer and self._shaped(self._observer.blank())
        self._recipe = fused.recipe(problem.loss) if problem.oblivious else None
        self._block_start = self._block_end = 0

    @property
    def paid(self) -> Array:
        """The total loss so far, shaped (games,). It changes in place."""
        return self._accounts[TOTAL_PAID]

    def fresh_rounds(self) -> list[int] | None:
        """The rounds in which regret is exact or tightly certified, or None if that is all."""
        return self._ledger.hindsight.fresh_rounds()

    def play(self, action: Any) -> None:
        """Play a round at the projections of `action`. A bad action changes nothing."""
        if self._recipe is None:
            return self._play_by_parts(action)
        if type(action) is not np.ndarray or action.shape != self._shape:
            action = as_points(action, self._shape)
        if self.t == self._block_end:
            self._next_block()
        block = self._block
        k, x, gradient, outcome, figures, observation = next(block.rounds)
        try:
            x[...] = action
            played = block.play(k)
        except (TypeError, ValueError):
            played = False
        if not played:
            block.seek(k)
            as_points(action, self._shape)
        self.t += 1
        self.x, self.gradient = x, gradient
        self.outcome, self.figures = outcome, figures
        if observation is not None:
            self.observation = observation
        elif self._observer is not None:
            self._observe(self._observer)
        if self.t == 1:
            self._ledger.measures.add_play(self._rows(x), self._rows(outcome))

    def rewards(self) -> Array:
        """This round's rewards as a new array, shaped (games,)."""
        if self.spec.reward == "loss":
            return -self.figures[LOSS]
        return self._accounts[REGRET_FALL].copy()

    def info(self) -> dict[str, Any]:
        """What `info` may show of this round."""
        figures = self.figures.tolist() if self._single else self.figures
        info = {
            "loss": figures[LOSS],
            "regret": figures[REGRET],
            "dynamic_regret": figures[DYNAMIC_REGRET],
            "regret_gap": figures[REGRET_GAP],
            "x": self.x,
            "gradient": self.gradient,
            "outcome": self.outcome,
        }
        if not self._full:
            del info["gradient"], info["outcome"]
        elif self.t == self.horizon:
            summary = self.summary()
            info |= split_rows(summary)[0] if self._single else summary
        return info

    def summary(self) -> dict[str, Array]:
        """The figures of the whole episode after its last round, with a row a game."""
        summary = {"comparator": self._ledger.hindsight.point()} | self._ledger.measures.summary()
        if self._adversary.optimum is not None:
            optimum = np.ascontiguousarray(self._adversary.optimum, dtype=np.float64)
            summary["pseudo_regret"] = self.paid - self._ledger.hindsight.total(optimum)
        return summary

    def _play_by_parts(self, action: Any) -> None:
        """The general round, which calls each part in turn."""
        x = self._rows(as_points(action, self._shape))
        self._family.domain.project_in_place(x)
        if self.t == self._block_end:
            self._next_block(x)
        k = self.t - self._block_start
        outcome, figures = self._outcomes[k], self._figures[k]
        figures[LOSS], gradient = self._family.evaluate(x, outcome)
        if self.spec.foreign and not (all_finite(figures[LOSS]) and all_finite(gradient)):
            raise ValueError(f"{type(self._family).__name__} gave a loss or gradient of NaN or inf")
        settle(self._accounts, figures)
        self.t += 1
        if self.t == 1 or not self._family.constant_shift:
            self._ledger.measures.add_play(x, outcome)
        if self._observer is not None:
            seen = self._observer.observe(x, figures[LOSS], gradient, outcome)
            self.observation = self._shaped(seen)
        if self._single:
            x, gradient, outcome, figures = x[0], gradient[0], outcome[0], figures[:, 0]
        self.x, self.gradient, self.outcome, self.figures = x, gradient, outcome, figures

    def _next_block(self, x: Any = None) -> None:
        """Get outcomes from the adversary, and the comparators' totals for them."""
        if self.t == self.horizon:
            raise ResetNeeded(f"the episode ended at round {self.horizon}; call reset()")
        adversary, spec = self._adversary, self.spec
        shape: tuple[int, ...] = self.games, self._family.width
        if isinstance(adversary, Oblivious):
            rounds = adversary.block(self.t + 1)
            outcomes, shape = adversary.outcomes(rounds), (len(rounds), *shape)
        else:
            outcomes = adversary.respond(self.t + 1, x.copy() if spec.foreign else x)
        if spec.vets:
            outcomes = spec.vetted(outcomes, shape)
        self._outcomes = outcomes = outcomes.reshape(-1, *shape[-2:])
        self._figures = self._ledger.extend(outcomes)
        self._block_start, self._block_end = self.t, self.t + len(outcomes)
        if self._recipe is not None:
            self._block = fused.Block(
                self._recipe, self._accounts, outcomes, self._figures, self._observer, self._single
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_block" in state:
            self._block.seek(self.t - self._block_start)

    def _observe(self, observer: Observer) -> None:
        arrays = self.x, self.gradient, self.outcome
        x, gradient, outcome = map(self._rows, arrays) if self._single else arrays
        loss = self.figures[:1] if self._single else self.figures[LOSS]
        self.observation = self._shaped(observer.observe(x, loss, gradient, outcome))

    def _rows(self, array: Any) -> Any:
        return array[None] if self._single else array

    def _shaped(self, rows: Any) -> Any:
        return rows[0] if self._single else rows


def split_rows(info: dict[str, Array]) -> list[dict[str, Any]]:
    """A dict for each game, with Python floats for its scalars."""
    columns = [values.tolist() if values.ndim == 1 else values for values in info.values()]
    return [dict(zip(info, row, strict=True)) for row in zip(*columns, strict=False)]
