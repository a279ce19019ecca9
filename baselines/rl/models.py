"""Building SB3 models without disturbing the rest of the process."""

import copy
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import VecEnv

_CLASSES: dict[str, tuple[Any, Any]] = {
    "ppo": (PPO, "MlpPolicy"),
    "sac": (SAC, "MlpPolicy"),
    "recurrent_ppo": (RecurrentPPO, "MlpLstmPolicy"),
}


@contextmanager
def isolated() -> Iterator[None]:
    """Use one torch thread; then restore that and the global generators, which SB3 reseeds."""
    threads, python_state = torch.get_num_threads(), random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def build(algo: str, env: VecEnv | None, settings: dict[str, Any], **extra: Any) -> Any:
    """A new model on the CPU, from a preset's `settings` with `extra` arguments over them."""
    algorithm, policy = _CLASSES[algo]
    return algorithm(policy, env, device="cpu", **copy.deepcopy(settings) | extra)


def rebuild(
    algo: str,
    settings: dict[str, Any],
    observations: spaces.Box,
    actions: spaces.Box,
    weights: dict[str, np.ndarray],
) -> Any:
    """A model without an env, whose policy has the given `weights`."""
    with isolated():
        # These are the steps of SB3's own `load`.
        model = build(algo, None, settings, _init_setup_model=False)
        model.observation_space, model.action_space, model.n_envs = observations, actions, 1
        model._setup_model()
    model.policy.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return model
