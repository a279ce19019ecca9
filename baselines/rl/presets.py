"""The settings that `train` uses, by algorithm and adversary."""

from dataclasses import dataclass
from typing import Any

from oco_gym import checks
from oco_gym.adversaries.mixture import Mixture
from oco_gym.adversaries.replay import Replay
from oco_gym.spec import Spec

ALGORITHMS = ("ppo", "sac", "recurrent_ppo")
NETWORKS = ("mlp", "span")
#: Most observed numbers that an algorithm keeps at once (1 GB).
MAX_BUFFER = 250_000_000
# Past this dim, a plain network learns too slowly for the budgets here.
_LARGEST_MLP_DIM = 16


@dataclass(frozen=True)
class Preset:
    """How to train one agent.

    Attributes:
        algo: One of `ALGORITHMS`.
        network: One of `NETWORKS`.
        steps: The budget, in rounds summed over all games.
        n_envs: How many games are played side by side.
        reward: The env's reward option.
        gain: The action scale, in units of the domain's half-width.
        limit: The largest absolute output of the network.
        settings: The algorithm's keyword arguments, all JSON. The learning rate falls linearly.
    """

    algo: str
    network: str
    steps: int
    n_envs: int
    reward: str
    gain: float
    limit: float
    settings: dict[str, Any]


def algorithm_name(algo: str) -> str:
    """The entry of `ALGORITHMS` that `algo` spells, in any letter case, or a ValueError."""
    spelt = algo.lower().replace("-", "_") if isinstance(algo, str) else algo
    return checks.one_of("algo", "recurrent_ppo" if spelt == "recurrentppo" else spelt, ALGORITHMS)


def choose(algo: str, spec: Spec, steps: int | None = None, network: str | None = None) -> Preset:
    """The preset for the game and adversary of `spec`, with `steps` and `network` if given."""
    problem, network = spec.problem, _network(algo, spec, network)
    # Only an adversary that reacts makes a point matter after its round, and then the least loss
    # is not the least regret. But regret would tell a bandit player of losses that it never saw.
    reacts = not problem.oblivious
    reward = "regret" if reacts and problem.feedback == "full" else "loss"
    gain = (6.0 if problem.domain.is_simplex else 1.0) * (0.3 if reacts else 1.0)
    if algo == "sac":
        steps = steps or 250_000
        n_envs, settings = _sac(steps, problem.horizon, problem.observation_size, problem.dim)
        gain = 3.0 if problem.domain.is_simplex else 1.5
    elif algo == "recurrent_ppo":
        steps = steps or 300_000
        n_envs, settings = _recurrent_ppo(steps, problem.horizon)
    else:
        steps = steps or 800_000
        n_envs, settings = _ppo(steps, problem.horizon, network, reacts)
    settings["gamma"] = 0.97 if reacts else 0.0
    size = n_envs * settings.get("n_steps", 1) * problem.observation_size
    checks.within_limit("rollout steps x observation size", size, MAX_BUFFER)
    limit = 1.0 if algo == "sac" else 100.0
    return Preset(algo, network, steps, n_envs, reward, gain, limit, settings)


def _network(algo: str, spec: Spec, asked: str | None) -> str:
    problem = spec.problem
    possible = algo == "ppo" and problem.feedback == "full" and problem.observation != "history"
    if asked is not None:
        if checks.one_of("network", asked, NETWORKS) == "span" and not possible:
            raise ValueError(
                "network='span' needs PPO, full feedback and the summary or leader observation"
            )
        return asked
    # In the user's data or classes, coordinates may differ in ways that are worth learning.
    symmetric = not spec.foreign and not isinstance(spec.adversary, Replay)
    hard = not problem.oblivious or problem.dim > _LARGEST_MLP_DIM
    return "span" if possible and symmetric and hard else "mlp"


def _games(steps: int, horizon: int, rollout: int, most: int) -> int:
    """As many games as leave the budget room for 40 rollouts, and for 4 episodes of each game."""
    return min(max(steps // max(40 * rollout, 4 * horizon) // 8 * 8, 8), most)


def _ppo(steps: int, horizon: int, network: str, reacts: bool) -> tuple[int, dict[str, Any]]:
    # The games run in lockstep, so only a long rollout mixes early rounds with late ones.
    rollout = 256
    policy: dict[str, Any] = {"log_std_init": -0.5}
    if network == "mlp":
        policy |= {"net_arch": [64], "activation_fn": "ReLU"}
        policy["optimizer_kwargs"] = {"eps": 1e-5, "weight_decay": 5e-4}
    settings = _on_policy(rollout, 2e-3, policy)
    return _games(steps, horizon, rollout, 48), settings


def _recurrent_ppo(steps: int, horizon: int) -> tuple[int, dict[str, Any]]:
    policy = {"log_std_init": -0.5, "net_arch": [64], "lstm_hidden_size": 32}
    settings = _on_policy(16, 4e-3, policy | {"enable_critic_lstm": False})
    return max(_games(steps, horizon, 16, 256) // 32 * 32, 32), settings


def _on_policy(rollout: int, rate: float, policy: dict[str, Any]) -> dict[str, Any]:
    return {
        "learning_rate": rate,
        "n_steps": rollout,
        "batch_size": 512,
        "n_epochs": 4,
        "gae_lambda": 0.5,
        "policy_kwargs": policy,
    }


def _sac(steps: int, horizon: int, observation_size: int, dim: int) -> tuple[int, dict[str, Any]]:
    return _games(steps, horizon, 50, 64), {
        "learning_rate": 3e-3,
        "buffer_size": min(steps, 250_000, MAX_BUFFER // (2 * observation_size)),
        "learning_starts": min(steps // 10, 2000),
        "ent_coef": "auto_0.1",
        "target_entropy": -float(dim),
        "policy_kwargs": {"net_arch": [64, 64]},
    }
