"""`make_vec_env` in the place of SB3's function of that name."""

import os
import pickle

import gymnasium as gym
import numpy as np
import pytest

if not os.environ.get("CI"):
    pytest.importorskip("sb3_contrib")

from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor, load_results
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from oco_gym.sb3 import make_vec_env

LINEAR = "OCO/Linear-Stochastic-v1"


@pytest.mark.parametrize("ours_trains", [True, False])
def test_eval_callback_pairs_it_with_a_dummy_vec_env(ours_trains):
    ours = VecNormalize(make_vec_env(LINEAR, 2, horizon=3))
    theirs = VecNormalize(DummyVecEnv([lambda: Monitor(gym.make(LINEAR, horizon=3))]))
    training, held_out = (ours, theirs) if ours_trains else (theirs, ours)
    held_out.training = False
    callback = EvalCallback(held_out, n_eval_episodes=2, eval_freq=4, verbose=0)
    PPO("MlpPolicy", training, n_steps=4, batch_size=4, n_epochs=1).learn(8, callback)
    assert np.isfinite(callback.last_mean_reward)
    np.testing.assert_array_equal(held_out.obs_rms.mean, training.obs_rms.mean)


def test_evaluate_policy_reports_returns_from_before_normalisation():
    ours, theirs = (
        VecNormalize(make(LINEAR, 2, 0, env_kwargs={"horizon": 3}))
        for make in (make_vec_env, env_util.make_vec_env)
    )
    model = PPO("MlpPolicy", ours, seed=0)
    found, expected = (evaluate_policy(model, env, 4) for env in (ours, theirs))
    assert found == pytest.approx(expected, abs=1e-5)


def test_env_kwargs_and_monitor_dir_give_what_sb3s_do(tmp_path):
    for name, make in {"ours": make_vec_env, "theirs": env_util.make_vec_env}.items():
        env = make(LINEAR, 3, 5, monitor_dir=tmp_path / name, env_kwargs={"horizon": 2, "dim": 1})
        env.reset()
        for t in range(5):
            env = pickle.loads(pickle.dumps(env)) if (name, t) == ("ours", 3) else env
            env.step(np.full((3, 1), 0.5))
        env.close()
    assert set(os.listdir(tmp_path / "ours")) == set(os.listdir(tmp_path / "theirs"))
    ours, theirs = (load_results(tmp_path / name).sort_values("r") for name in ("ours", "theirs"))
    np.testing.assert_allclose(ours[["r", "l"]], theirs[["r", "l"]], atol=1e-6)
    assert len(ours["regret"].dropna()) == 6


def test_an_option_given_twice_is_refused():
    with pytest.raises(TypeError, match="horizon"):
        make_vec_env(LINEAR, env_kwargs={"horizon": 2}, horizon=3)
