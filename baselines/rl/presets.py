"""The settings that `train` uses, by algorithm and adversary."""

from dataclasses import dataclass
from typing import Any

from oco_gym import checks
from oco_gym.spec import Spec

ALGORITHMS = ("ppo", "sac", "recurrent_ppo")


@dataclass(frozen=True)
class Preset:
    """How to train one agent.

    Attributes:
        algo: One of `ALGORITHMS`.
        steps: The budget, in rounds summed over all games.
        n_envs: How many games are played side by side.
        reward: The env's reward option.
        gain: The action scale, in units of the domain's half-width.
        settings: The algorithm's keyword arguments, all JSON. The learning rate falls linearly.
    """

    algo: str
    steps: int
    n_envs: int
    reward: str
    gain: float
    settings: dict[str, Any]


def algorithm_name(algo: str) -> str:
    """The entry of `ALGORITHMS` that `algo` spells, in any letter case, or a ValueError."""
    spelt = algo.lower().replace("-", "_") if isinstance(algo, str) else algo
    return checks.one_of("algo", "recurrent_ppo" if spelt == "recurrentppo" else spelt, ALGORITHMS)


def choose(algo: str, spec: Spec, steps: int | None = None) -> Preset:
    """The preset for the game and adversary of `spec`."""
    problem = spec.problem
    by_regret = not problem.oblivious and problem.feedback == "full"
    settings: dict[str, Any] = {"gamma": 0.9 if by_regret else 0.0, "learning_rate": 2e-3}
    if algo == "sac":
        budget, n_envs = 100_000, 64
        settings |= {"target_entropy": -float(problem.dim), "buffer_size": 100_000}
    else:
        budget, n_envs = 400_000, 256
        settings |= {"n_steps": 16, "batch_size": 512, "n_epochs": 4}
        settings["policy_kwargs"] = {"log_std_init": -0.5}
    gain = 3.0 if problem.domain.is_simplex else 1.0
    return Preset(algo, steps or budget, n_envs, "regret" if by_regret else "loss", gain, settings)
