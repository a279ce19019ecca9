"""From a network's outputs, which are of order 1 about 0, to points of the domain."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from oco_gym.domains import DOMAINS, Domain


@dataclass(frozen=True)
class ActionMap:
    """The point for an output a is the projection of centre + scale * a. All fields are JSON.

    Attributes:
        centre: The domain's centre.
        scale: The action scale.
        limit: The largest absolute output.
        domain: A built-in domain's name; None for the user's own, which the env projects onto.
        half_width: How far the domain reaches from its centre along an axis.
    """

    centre: list[float]
    scale: float
    limit: float
    domain: str | None
    half_width: float

    @classmethod
    def onto(cls, domain: Domain, gain: float, limit: float) -> Self:
        """The map whose scale is `gain` times the half-width of `domain`."""
        name = next((name for name, kind in DOMAINS.items() if type(domain) is kind), None)
        half = 1.0 if domain.is_simplex else domain.extent - float(np.abs(domain.centre).max())
        return cls(domain.centre.tolist(), gain * half, limit, name, half)

    @property
    def space(self) -> spaces.Box:
        """The space of the outputs."""
        return spaces.Box(-self.limit, self.limit, (len(self.centre),), np.float32)

    def unprojected(self, outputs: np.ndarray) -> np.ndarray:
        """Actions that the env will project."""
        return np.add(self.centre, self.scale * outputs.astype(np.float64))

    def points(self, outputs: np.ndarray) -> np.ndarray:
        """Points of a built-in domain, so that they lie in the env's action space."""
        points = self.unprojected(outputs)
        if self.domain is not None:
            about_origin = DOMAINS[self.domain](len(self.centre), self.half_width)
            shift = self.centre - about_origin.centre
            points = about_origin.project(points - shift) + shift
        return points.astype(np.float32)


class MappedActions(VecEnvWrapper):
    """An env that takes the outputs of an `ActionMap` as its actions."""

    def __init__(self, venv: VecEnv, actions: ActionMap) -> None:
        super().__init__(venv, action_space=actions.space)
        self._actions = actions

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(self._actions.unprojected(actions))

    def step_wait(self) -> Any:
        return self.venv.step_wait()
