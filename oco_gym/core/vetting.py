"""The check of outcomes that a user's part or constants may have made wrong."""

from typing import Any

import numpy as np

from oco_gym.games.adversary import Adversary, Oblivious
from oco_gym.numerics.arrays import Array, all_finite, as_rows
from oco_gym.numerics.composition import Rows
from oco_gym.spec import Spec


class Vetted(Adversary, built_in=True):
    """Stands in for a started adversary, and calls only its documented methods."""

    def __init__(self, adversary: Adversary, spec: Spec) -> None:
        self._adversary, self._spec = adversary, spec
        self.games, self.game = adversary.games, adversary.game
        self._ahead = np.empty(0)

    def respond(self, t: int, x: Array) -> Array:
        return self._checked(self._adversary.respond(t, x.copy()))

    def outcomes_ahead(self, rounds: range) -> Array | None:
        if not isinstance(self._adversary, Oblivious):
            return None
        own_blocks = type(self._adversary).block is not Adversary.block
        while len(self._ahead) < len(rounds):
            drawn = self._adversary.block(rounds[len(self._ahead)]) if own_blocks else rounds
            outcomes = self._checked(self._adversary.outcomes(drawn), len(drawn))
            self._ahead = np.concatenate([self._ahead, outcomes]) if len(self._ahead) else outcomes
        outcomes, rest = self._ahead[: len(rounds)], self._ahead[len(rounds) :]
        self._ahead = rest if len(rest) else np.empty(0)
        return outcomes

    def reaction(self) -> tuple[Rows, Any] | None:
        return None if isinstance(self._adversary, Oblivious) else super().reaction()

    def _checked(self, outcomes: Any, *rounds: int) -> Array:
        who, problem = type(self._adversary).__name__, self._spec.problem
        outcomes = np.array(outcomes, dtype=np.float64, order="C")
        if outcomes.shape != (shape := (*rounds, self.games, problem.loss.width)):
            raise ValueError(f"{who} must return outcomes of shape {shape}, got {outcomes.shape}")
        if not all_finite(outcomes):
            raise ValueError(f"{who} returned an outcome with NaN or infinity")
        rows = as_rows(outcomes)
        if fault := problem.loss.fault(rows):
            raise ValueError(f"{who} returned an impossible outcome: {fault}")
        if self._spec.verifies and (
            name := problem.constants.broken_by(problem.loss.constants(rows))
        ):
            raise ValueError(
                f"{who} played an outcome that breaks {name}="
                f"{getattr(problem.constants, name):g}; declare true values with "
                "constants={...}, or estimate them with constants='past'"
            )
        return outcomes
