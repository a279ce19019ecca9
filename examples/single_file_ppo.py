"""PPO in one file, in the style of CleanRL, on the native vector env. It needs only torch.

Usage: python examples/single_file_ppo.py [STEPS]
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Normal

import baselines
import oco_gym

ENV_ID = "OCO/Linear-Stochastic-v1"
GAMES, ROLLOUT, BATCH, EPOCHS = 256, 16, 512, 4
RATE, CLIP = 3e-3, 0.2
GAMMA, LAMBDA = 0.0, 0.5  # Raise gamma against an adversary that reacts to the player.


class Policy(nn.Module):
    def __init__(self, inputs: int, dim: int) -> None:
        super().__init__()
        self.actor = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, dim))
        self.critic = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 1))
        self.log_std = nn.Parameter(torch.full((dim,), -0.5))

    def forward(self, observation: Tensor) -> tuple[Normal, Tensor]:
        return Normal(self.actor(observation), self.log_std.exp()), self.critic(observation)[..., 0]

    @torch.no_grad()
    def predict(self, observation: np.ndarray, **_: object) -> tuple[np.ndarray, None]:
        """SB3's call, which is all that `oco_gym.evaluate` asks of a policy."""
        return self.actor(torch.from_numpy(observation)).numpy(), None


@torch.no_grad()
def collect(
    policy: Policy, envs: gym.vector.VectorEnv, observation: np.ndarray
) -> tuple[list[Tensor], np.ndarray]:
    """A rollout's observations, actions, log chances, advantages and returns; and what is next."""
    rounds = []
    for _ in range(ROLLOUT):
        seen = torch.from_numpy(observation)
        law, value = policy(seen)
        action = law.sample()  # The env projects it onto the domain.
        observation, reward, ended, _, info = envs.step(action.numpy())
        outcome = torch.from_numpy(reward).float(), torch.from_numpy(~ended)
        rounds.append((seen, action, law.log_prob(action).sum(1), value, *outcome))
        if ended.all():
            print(f"training regret {info['final_info']['regret'].mean():.1f}")
    columns = map(torch.stack, zip(*rounds, strict=True))
    seen, actions, log_chances, values, rewards, going = columns

    following = torch.cat([values[1:], policy(torch.from_numpy(observation))[1][None]])
    advantages = rewards + GAMMA * going * following - values
    for t in reversed(range(ROLLOUT - 1)):
        advantages[t] += GAMMA * LAMBDA * going[t] * advantages[t + 1]
    rollout = seen, actions, log_chances, advantages, advantages + values
    return [part.flatten(0, 1) for part in rollout], observation


def improve(policy: Policy, optimiser: torch.optim.Optimizer, rollout: list[Tensor]) -> None:
    """Take PPO's clipped steps."""
    for _ in range(EPOCHS):
        for rows in torch.randperm(GAMES * ROLLOUT).split(BATCH):
            seen, actions, log_chances, advantages, returns = (part[rows] for part in rollout)
            law, values = policy(seen)
            ratio = (law.log_prob(actions).sum(1) - log_chances).exp()
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
            optimiser.zero_grad()
            (0.5 * (values - returns) ** 2 - gain).mean().backward()
            optimiser.step()


def main(steps: int = 400_000) -> None:
    torch.manual_seed(0)
    # With same-step autoreset every step is a round, so there are no reset steps to mask.
    envs = gym.make_vec(ENV_ID, GAMES, autoreset_mode=gym.vector.AutoresetMode.SAME_STEP)
    observation, _ = envs.reset(seed=0)
    policy = Policy(observation.shape[1], envs.unwrapped.problem.dim)
    optimiser = torch.optim.Adam(policy.parameters())
    for done in range(0, steps, GAMES * ROLLOUT):
        optimiser.param_groups[0]["lr"] = RATE * (1 - done / steps)
        rollout, observation = collect(policy, envs, observation)
        improve(policy, optimiser, rollout)
    for name, agent in {"PPO": policy, "OGD": baselines.OGD()}.items():
        print(name, "regret:", oco_gym.evaluate(agent, ENV_ID).interval())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
