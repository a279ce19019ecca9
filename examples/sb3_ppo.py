"""SB3's own PPO on the native env. Usage: python examples/sb3_ppo.py [STEPS]"""

import sys

from stable_baselines3 import PPO

import baselines
import oco_gym
from oco_gym.sb3 import RegretLogger, make_vec_env

env_id, steps = "OCO/Linear-Stochastic-v1", int(sys.argv[1]) if sys.argv[1:] else 300_000
env = make_vec_env(env_id, n_envs=256)
# This adversary ignores the player, so a point affects only its own round's reward: gamma is 0.
model = PPO("MlpPolicy", env, 2e-3, n_steps=16, batch_size=512, n_epochs=4, gamma=0, seed=0)
model.learn(steps, RegretLogger())
for name, agent in {"PPO": model, "OGD": baselines.OGD()}.items():
    print(name, "regret:", oco_gym.evaluate(agent, env_id).interval())
