"""Independent formulas, and ways to play, that the tests share."""

import os
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import oco_gym
from oco_gym.registration import GAMES, latest

DOMAINS = ["ball", "box", "simplex", "l1"]
SOLVED = ["Logistic", "Regression", "Portfolio"]
GAME_DOMAINS = [
    ("Guessing", "box"),
    ("Experts", "simplex"),
    ("Portfolio", "simplex"),
    *[(game, d) for game in ("Linear", "Quadratic", "Logistic", "Regression") for d in DOMAINS],
]


class Distance(oco_gym.Loss):
    def evaluate(self, x, outcomes):
        return np.abs(x - outcomes).sum(axis=1), np.where(x > outcomes, 1, -1)


def needs(module):
    """Import an optional module: a skip for a user who lacks it, a failure in CI."""
    return __import__(module) if os.environ.get("CI") else pytest.importorskip(module)


def data_file(name):
    if "OCO_GYM_DATA" not in os.environ:
        pytest.skip("OCO_GYM_DATA does not name the folder of public data")
    return Path(os.environ["OCO_GYM_DATA"], name)


def replay_options(game, rounds=40):
    """Data for a game's Replay id: what its Stochastic adversary played."""
    outcomes = play(latest(f"OCO/{game}-Stochastic"), horizon=rounds)["outcome"]
    return {"relatives" if game == "Portfolio" else "data": outcomes}


def options_for(env_id):
    """What an id needs beyond its defaults."""
    game, adversary, _ = env_id.removeprefix("OCO/").split("-")
    return replay_options(game) if adversary == "Replay" else {}


ALL_IDS = [env_id for game in GAMES for env_id in oco_gym.ids(game, replay=True)]
PLAIN_IDS = [env_id for env_id in ALL_IDS if "Replay" not in env_id]


def play(env_id, player=None, seed=0, **options):
    """One episode of a single env: each step's info stacked, and the last under "last".

    The player is a learner, or None for random actions, some of them outside the domain.
    """
    env, rng = gym.make(env_id, **options), np.random.default_rng(seed)
    problem = env.unwrapped.problem
    if player is not None:
        player.reset(problem)
    observation, _ = env.reset(seed=seed)
    steps = []
    for _ in range(problem.horizon):
        action = rng.normal(0, 0.6, problem.dim) if player is None else player.act(observation)
        observation, reward, _, _, info = env.step(action)
        if player is not None:
            player.update(info)
        steps.append(info | {"reward": reward, "observation": observation})
    return {name: np.array([step[name] for step in steps]) for name in steps[0]} | {"last": info}


def points(learner, game, rows, **options):
    """The points that a learner plays on these outcomes, and one more after them."""
    source = "relatives" if game == "Portfolio" else "data"
    rows = np.array([*rows, rows[-1]], dtype=float)
    return play(f"OCO/{game}-Replay-v0", learner, **{source: rows}, **options)["x"]


def losses(game, x, outcomes):
    """Each outcome's loss at x, which is one point or a row an outcome."""
    if game in ("Linear", "Experts"):
        return (outcomes * x).sum(axis=1)
    if game in ("Guessing", "Quadratic"):
        return ((outcomes - x) ** 2).sum(axis=1)
    if game == "Portfolio":
        return -np.log((outcomes * x).sum(axis=1))
    scores, labels = (outcomes[:, :-1] * x).sum(axis=1), outcomes[:, -1]
    return (scores - labels) ** 2 if game == "Regression" else np.log1p(np.exp(-labels * scores))


def constraints(domain, u, radius=1.0):
    import cvxpy as cp

    return {
        "ball": [cp.norm2(u) <= radius],
        "box": [cp.abs(u) <= radius],
        "l1": [cp.norm1(u) <= radius],
        "simplex": [u >= 0, cp.sum(u) == 1],
        "interval": [u >= 0, u <= radius],
    }[domain]


def solved(objective, constraints):
    import warnings

    import cvxpy as cp

    problem = cp.Problem(cp.Minimize(objective), constraints)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    return problem.value


def least_total(game, domain, outcomes, radius=1.0):
    """The best fixed point's total loss, by cvxpy."""
    import cvxpy as cp

    labelled = game in ("Logistic", "Regression")
    u = cp.Variable(outcomes.shape[1] - labelled)
    if game in ("Linear", "Experts"):
        total = outcomes.sum(axis=0) @ u
    elif game in ("Guessing", "Quadratic"):
        total = sum(cp.sum_squares(u - y) for y in outcomes)
    elif game == "Portfolio":
        total = -cp.sum(cp.log(outcomes @ u))
    elif game == "Regression":
        total = cp.sum_squares(outcomes[:, :-1] @ u - outcomes[:, -1])
    else:
        total = cp.sum(cp.logistic(-(outcomes[:, -1:] * outcomes[:, :-1]) @ u))
    return solved(total, constraints("interval" if game == "Guessing" else domain, u, radius))


def assert_same(ours, theirs):
    """Nested results have the same structure, types and numbers."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for name in theirs:
            assert_same(ours[name], theirs[name])
    elif isinstance(theirs, tuple | list) or getattr(theirs, "dtype", None) == np.dtype(object):
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    elif theirs is None:
        assert ours is None
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)
