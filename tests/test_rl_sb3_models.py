"""SB3's own models play rightly or are refused, whatever they were trained behind."""

import os

import gymnasium as gym
import pytest

if not os.environ.get("CI"):
    pytest.importorskip("sb3_contrib")

from sb3_contrib import ARS
from stable_baselines3 import PPO, SAC, TD3
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from baselines import rl
from oco_gym import evaluate
from oco_gym._support.sb3_models import METADATA
from oco_gym.sb3 import make_vec_env

LINEAR = "OCO/Linear-Stochastic-v1"
SETTINGS = {PPO: {"n_steps": 4, "batch_size": 4, "n_epochs": 1}, ARS: {"n_delta": 2}}
# In mid-episode, at an episode's end, and before the first one ends.
STOPS = [(7, 24), (4, 24), (100_003, 24)]


def regrets(player, horizon=7):
    return evaluate(player, LINEAR, episodes=3, horizon=horizon).regret.tolist()


def trained(algorithm, env, steps, callback=None):
    settings = SETTINGS.get(algorithm, {}) | {"policy_kwargs": {"net_arch": [4]}}
    return algorithm("MlpPolicy", env, seed=0, device="cpu", **settings).learn(steps, callback)


def reloaded(model, folder):
    model.save(folder / "model.zip")
    return rl.load(folder / "model.zip")


@pytest.mark.parametrize(("horizon", "steps"), STOPS)
@pytest.mark.parametrize(("algorithm", "wrapped"), [(PPO, True), (SAC, True), (TD3, False)])
def test_a_model_that_saw_raw_observations_plays(algorithm, wrapped, horizon, steps, tmp_path):
    env = make_vec_env(LINEAR, 2, horizon=horizon)
    model = trained(algorithm, VecNormalize(env, norm_obs=False) if wrapped else env, steps)
    assert regrets(reloaded(model, tmp_path), 5) == regrets(model, 5)


@pytest.mark.parametrize(("horizon", "steps"), STOPS)
@pytest.mark.parametrize("algorithm", [PPO, SAC, TD3])
def test_one_that_saw_normalised_ones_needs_its_wrapper(algorithm, horizon, steps, tmp_path):
    env = VecNormalize(make_vec_env(LINEAR, 2, horizon=horizon))
    model = trained(algorithm, env, steps)
    with pytest.raises(ValueError, match="VecNormalize"):
        regrets(reloaded(model, tmp_path))
    assert regrets(algorithm.load(tmp_path / "model.zip", env)) == regrets(model)


def test_so_does_ars(tmp_path):
    model = trained(ARS, VecNormalize(make_vec_env(LINEAR, horizon=3)), 1)
    with pytest.raises(ValueError, match="VecNormalize"):
        regrets(reloaded(model, tmp_path))


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_every_checkpoint_of_an_unmonitored_training_is_told_apart(algorithm, normalised, tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: gym.make(LINEAR, horizon=7)]), norm_obs=normalised)
    trained(algorithm, env, 12, CheckpointCallback(1, str(tmp_path)))
    for steps in range(2, 13):
        agent = rl.load(tmp_path / f"rl_model_{steps}_steps.zip")
        if normalised:
            with pytest.raises(ValueError, match="VecNormalize"):
                regrets(agent)
        else:
            regrets(agent)


@pytest.mark.parametrize("algo", ["ppo", "sac"])
def test_an_agents_model_loads_as_the_agent_and_does_not_play_alone(algo, tmp_path):
    agent = rl.train(LINEAR, algo, steps=40)
    for source in (agent, rl.load(agent.save(tmp_path / "agent.zip"))):
        loaded = reloaded(source.model, tmp_path)
        assert (regrets(loaded), loaded.metadata) == (regrets(agent), agent.metadata)
        with pytest.raises(ValueError, match="not points"):
            regrets(type(agent.model).load(tmp_path / "model.zip"))
    delattr(agent.model, METADATA)  # as in 0.1.0
    with pytest.raises(ValueError, match=r"use the file from agent\.save"):
        reloaded(agent.model, tmp_path)
