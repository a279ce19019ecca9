"""Ending a training on its best weights."""

import copy
import math
from collections.abc import Callable
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback


class KeepBest(BaseCallback):
    """Scores the policy after each update, and puts the least-scoring weights back at the end.

    An adaptive adversary exploits any flaw of the noiseless policy, so its regret jumps from
    update to update in a way that the regret in training does not show.
    """

    def __init__(self, score: Callable[[Any], float]) -> None:
        super().__init__()
        self._score, self._least = score, math.inf

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if (score := self._score(self.model)) < self._least:
            self._least, self._weights = score, copy.deepcopy(self.model.policy.state_dict())

    def _on_training_end(self) -> None:
        self._on_rollout_start()
        self.model.policy.load_state_dict(self._weights)
