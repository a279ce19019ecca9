"""Recovery from a collapse in training against the Adaptive adversary."""

import copy
import math
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback


class Rollback(BaseCallback):
    """Goes back to the best policy so far if training regret passes `factor` times its regret.

    The adversary can drive a policy into states where it plays far outside the domain, on the
    wrong side. Projection then hides the exploration noise, and learning would stop for good.
    Regret must be positive, as it always is against that adversary.
    """

    def __init__(self, factor: float = 3.0) -> None:
        super().__init__()
        self._factor, self._least = factor, math.inf
        self._best: Any = None
        self._opening: Any = None  # the policy that began the current episodes
        self._collapsed = False

    def _on_training_start(self) -> None:
        self._opening = self._snapshot()

    def _on_step(self) -> bool:
        if self.locals["dones"][0]:
            infos = self.locals["infos"]
            regret = sum(info["regret"] for info in infos) / len(infos)
            self._collapsed = regret > self._factor * self._least
            if regret < self._least:
                self._least, self._best = regret, self._opening
            self._opening = self._snapshot()
        return True

    def _on_rollout_start(self) -> None:
        if self._collapsed and self._best is not None:
            weights, optimiser = copy.deepcopy(self._best)
            self.model.policy.load_state_dict(weights)
            self.model.policy.optimizer.load_state_dict(optimiser)
            self._opening, self._collapsed = self._best, False

    def _on_training_end(self) -> None:
        self._on_rollout_start()

    def _snapshot(self) -> Any:
        policy = self.model.policy
        return copy.deepcopy((policy.state_dict(), policy.optimizer.state_dict()))
