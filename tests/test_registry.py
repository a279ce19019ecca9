"""One suite over every registered id."""

import copy
import pickle
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support import ALL_IDS, PLAIN_IDS, SOLVED, assert_same, losses, needs, options_for, play
from trajectories import CASES, PINNED, trajectory

from oco_gym import contracts
from oco_gym.domains import Ball, Simplex

every_id = pytest.mark.parametrize("env_id", ALL_IDS)


def actions(rounds, *shape):
    return np.random.default_rng(1).normal(0, 0.5, (rounds, *shape)).astype(np.float32)


@every_id
@pytest.mark.parametrize("feedback", ["full", "bandit"])
def test_gymnasium_checker(env_id, feedback):
    check_env(gym.make(env_id, feedback=feedback, **options_for(env_id)).unwrapped)


@every_id
def test_sb3_checker(env_id):
    needs("stable_baselines3")
    from stable_baselines3.common.env_checker import check_env

    check_env(gym.make(env_id, **options_for(env_id)))


@every_id
def test_contracts(env_id):
    contracts.check_env(env_id, horizon=8, **options_for(env_id))


@every_id
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("make", [gym.make, partial(gym.make_vec, num_envs=3)])
def test_copy_in_mid_episode_plays_on_alike(env_id, clone, make):
    env = make(env_id, horizon=6, **options_for(env_id))
    moves = actions(6, *env.action_space.shape)
    env.reset(seed=3)
    for move in moves[:3]:
        env.step(move)
    twin = clone(env)
    for move in moves[3:]:
        assert_same(twin.step(move), env.step(move))
    assert_same(twin.reset(), env.reset())
    assert_same(twin.step(moves[0]), env.step(moves[0]))


@every_id
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_vector_env_matches_sync_vector_env(env_id, mode):
    options = {"horizon": 4, "reward": "regret"} | options_for(env_id)
    ours = gym.make_vec(env_id, 3, autoreset_mode=mode, **options)
    theirs = SyncVectorEnv([partial(gym.make, env_id, **options)] * 3, autoreset_mode=mode)
    assert_same(ours.reset(seed=5), theirs.reset(seed=5))
    for index, move in enumerate(actions(16, *ours.action_space.shape)):
        step = ours.step(move)
        assert_same(step, theirs.step(move))
        mask = step[2] & (mode is AutoresetMode.DISABLED)
        mask[1] |= index == 5
        if mask.any():
            assert_same(*(env.reset(options={"reset_mask": mask.copy()}) for env in (ours, theirs)))


@every_id
def test_sb3_env_matches_dummy_vec_env(env_id):
    needs("stable_baselines3")
    from stable_baselines3.common.vec_env import DummyVecEnv

    from oco_gym.sb3 import make_vec_env

    options = {"horizon": 4} | options_for(env_id)
    ours = make_vec_env(env_id, 3, seed=5, step_info=True, **options)
    theirs = DummyVecEnv([partial(gym.make, env_id, **options)] * 3)
    theirs.seed(5)
    assert_same(ours.reset(), theirs.reset())
    for index, move in enumerate(actions(10, 3, *ours.action_space.shape)):
        step = ours.step(move)
        for info in step[3]:
            info.pop("episode", None)
        assert_same(step, theirs.step(move))
        if index == 5:
            ours = pickle.loads(pickle.dumps(ours))


@every_id
def test_losses_and_rewards_follow_from_points_and_outcomes(env_id):
    game, options = env_id[4:].split("-")[0], {"horizon": 25} | options_for(env_id)
    run = play(env_id, **options)
    paid = losses(game, run["x"], run["outcome"])
    assert run["loss"] == pytest.approx(paid, abs=1e-12)
    assert run["reward"] == pytest.approx(-paid, abs=1e-12)
    best = losses(game, run["last"]["comparator"], run["outcome"]).sum()
    assert run["last"]["regret"] == pytest.approx(paid.sum() - best, abs=1e-9)
    assert (run["dynamic_regret"] >= run["regret"] - 1e-9).all()
    assert run["last"]["played_deviation"] <= run["last"]["deviation"] * (1 + 1e-9)
    rewards = play(env_id, reward="regret", **options)["reward"]
    assert -rewards.cumsum() == pytest.approx(run["regret"], abs=1e-9)


@every_id
def test_bandit_feedback_shows_only_the_loss(env_id):
    run = play(env_id, horizon=5, feedback="bandit", **options_for(env_id))
    assert set(run["last"]) == {"loss", "regret", "dynamic_regret", "regret_gap", "x"}


@pytest.mark.parametrize("env_id", PLAIN_IDS)
def test_declared_constants_hold(env_id):
    problem = gym.make(env_id).unwrapped.problem
    assert problem.constants.broken_by(problem.loss.constants(play(env_id)["outcome"])) is None


@pytest.mark.parametrize("env_id", PLAIN_IDS)
def test_spec_survives_json(env_id):
    env = gym.make(env_id, horizon=7)
    again = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert again.unwrapped.problem.horizon == 7


def by_their_losses(game, variant, columns):
    """A solved game's best points need not be unique, so their mean losses stand in for them."""
    outcomes, means = columns.get("outcome"), {}
    if outcomes is None:
        return columns

    def mean_losses(points, rounds):
        return [losses(game, x, outcomes[:rounds, row]).mean() for row, x in enumerate(points)]

    means["comparator"] = mean_losses(columns["comparator"][0], len(outcomes))
    if variant == "leader":
        dim = columns["x"].shape[-1]
        domain = (Simplex if game == "Portfolio" else Ball)(dim)
        means["observation"], scaled = np.split(columns["observation"], [-dim], axis=-1)
        leaders = domain.centre + scaled * domain.radius / dim**0.5
        means["leader"] = [mean_losses(points, t + 1) for t, points in enumerate(leaders)]
    return columns | means


@pytest.fixture(scope="module")
def pinned():
    with np.load(PINNED) as records:
        yield records


@pytest.mark.parametrize(("env_id", "variant"), CASES)
def test_released_trajectories_stay(env_id, variant, pinned):
    """Published numbers rest on these. A change of draws, losses or observations needs a new -v."""
    record = pinned[f"{env_id} {variant}"]
    columns = trajectory(env_id, variant, regret_tolerance=1e-8)
    assert tuple(columns) == record.dtype.names
    expected = {name: record[name].astype(np.float64) for name in columns}
    if (game := env_id[4:].split("-")[0]) in SOLVED:
        columns, expected = (by_their_losses(game, variant, c) for c in (columns, expected))
    for name, values in columns.items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-6, atol=1e-6, err_msg=name)
