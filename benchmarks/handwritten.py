"""What a skilled user would write in NumPy in place of this package, for Linear-Stochastic.

The envs give the same observation and per-step info as ours. They check no input, and leave out
the last step's deviation, variation and path length.
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box

HORIZON = 200


class LeanEnv(gym.Env[Any, Any]):
    """One game, with the episode's outcomes drawn at reset."""

    def __init__(self, dim: int = 10) -> None:
        self.dim, self.scale = dim, math.sqrt(dim)
        self.action_space = Box(-1, 1, (dim,), np.float32)
        self.observation_space = Box(-1e6, 1e6, (1 + 3 * dim,), np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        lean = self.np_random.standard_normal(self.dim)
        chances = (1 + np.tanh(0.2 * self.scale / math.sqrt(lean @ lean) * lean)) / 2
        up = self.np_random.random((HORIZON, self.dim)) < chances
        self.outcomes = up * (2 / self.scale) - 1 / self.scale
        self.t, self.paid, self.least, self.total = 0, 0.0, 0.0, np.zeros(self.dim)
        return np.zeros(1 + 3 * self.dim, np.float32), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        x, z, dim = np.array(action, np.float64), self.outcomes[self.t], self.dim
        if (square := x.dot(x)) > 1:
            x /= math.sqrt(square)
        loss = float(z.dot(x))
        self.t += 1
        self.paid += loss
        self.least -= math.sqrt(z.dot(z))
        self.total += z
        observation = np.empty(1 + 3 * dim, np.float32)
        observation[0] = self.t / HORIZON
        observation[1 : 1 + dim] = self.scale * z
        observation[1 + dim : 1 + 2 * dim] = self.scale / math.sqrt(self.t) * self.total
        observation[1 + 2 * dim :] = self.scale * x
        info = {
            "loss": loss,
            "regret": self.paid + math.sqrt(self.total.dot(self.total)),
            "dynamic_regret": self.paid - self.least,
            "regret_gap": 0.0,
            "x": x,
            "gradient": z.copy(),
            "outcome": z,
        }
        return observation, -loss, self.t == HORIZON, False, info


class BatchedEnv:
    """Many games in lockstep, starting again after the last round."""

    def __init__(self, games: int, dim: int = 10) -> None:
        self.shape, self.scale = (games, dim), math.sqrt(dim)
        self.rng = np.random.default_rng(0)
        self.reset()

    def reset(self) -> None:
        lean = self.rng.standard_normal(self.shape)
        levels = 2**15 * (1 + np.tanh(0.2 * self.scale * lean / _norms(lean)[:, None]))
        words = self.rng.bit_generator.random_raw(HORIZON * lean.size // 4).view(np.uint16)
        self.bits = words.reshape(HORIZON, *self.shape) < levels.astype(np.uint16)
        self.t, self.total = 0, np.zeros(self.shape)
        self.paid, self.least = np.zeros((2, self.shape[0]))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        (games, dim), x = self.shape, np.array(actions, np.float64)
        x /= np.maximum(_norms(x), 1.0)[:, None]
        z = 2 / self.scale * self.bits[self.t] - 1 / self.scale
        loss = np.einsum("ij,ij->i", z, x)
        self.t += 1
        self.paid += loss
        self.least -= _norms(z)
        self.total += z
        observations = np.empty((games, 1 + 3 * dim), np.float32)
        observations[:, 0] = self.t / HORIZON
        observations[:, 1 : 1 + dim] = self.scale * z
        observations[:, 1 + dim : 1 + 2 * dim] = self.scale / math.sqrt(self.t) * self.total
        observations[:, 1 + 2 * dim :] = self.scale * x
        info = {
            "loss": loss,
            "regret": self.paid + _norms(self.total),
            "dynamic_regret": self.paid - self.least,
            "regret_gap": np.zeros(games),
            "x": x,
            "gradient": z.copy(),
            "outcome": z,
        }
        done = self.t == HORIZON
        if done:
            self.reset()
        return observations, -loss, np.full(games, done), np.zeros(games, bool), info


def bare_ogd(gradients: Any) -> Any:
    """OGD on the unit ball over ready gradients, with no losses and no regret."""
    x, eta = np.zeros(gradients.shape[1]), 1 / math.sqrt(len(gradients))
    for gradient in gradients:
        x = x - eta * gradient
        if (norm := np.linalg.norm(x)) > 1:
            x /= norm
    return x


def bare_hedge(gradients: Any) -> Any:
    """Hedge over ready gradients, with no losses and no regret."""
    rounds, experts = gradients.shape
    x, eta = np.full(experts, 1 / experts), math.sqrt(8 * math.log(experts) / rounds)
    for gradient in gradients:
        x = x * np.exp(-eta * gradient)
        x /= x.sum()
    return x


def _norms(rows: Any) -> Any:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))
