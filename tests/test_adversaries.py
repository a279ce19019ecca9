"""The mathematics of each adversary."""

import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import GAME_DOMAINS, play

import baselines
import oco_gym
from oco_gym.draws import Draws
from oco_gym.games.linear import Linear
from oco_gym.registration import latest


class Scripted(baselines.Learner):
    """Plays whatever `rule(self, feedback)` returns."""

    def __init__(self, rule):
        self.rule, self.rng = rule, np.random.default_rng(0)

    def learn(self, feedback):
        self.x = self.rule(self, feedback)


def hostile_players():
    """Some of these steer an adversary that maximises the present loss to regret 0."""
    return [
        baselines.Constant(),
        baselines.OGD(),
        baselines.FTRL(),
        baselines.META(),
        Scripted(lambda me, _: me.rng.normal(size=me.x.shape)),
        Scripted(lambda me, _: me.domain.centre + 1e-6 * me.rng.normal(size=me.x.shape)),
        Scripted(lambda me, seen: me.domain.centre - 1e-6 * seen["gradient"]),
        Scripted(lambda me, seen: me.domain.centre + 1e-6 * seen["gradient"]),
    ]


def regret(player, game, horizon=100, **options):
    return oco_gym.evaluate(player, f"OCO/{game}-Adaptive-v0", 8, horizon=horizon, **options).regret


def walk(steps):
    return steps * math.comb(steps - 1, (steps - 1) // 2) / 2 ** (steps - 1)


@pytest.mark.parametrize(
    ("game", "options", "value"),
    [
        ("Linear", {"dim": 2}, 10),
        ("Linear", {"dim": 7, "radius": 3}, 30),
        ("Linear", {"dim": 1}, 7.958924),
        ("Experts", {"dim": 2}, 3.979462),
        ("Guessing", {}, 0.887154),
        ("Quadratic", {}, 4 * 0.887154),
        ("Quadratic", {"domain": "box", "dim": 3}, 12 * 0.887154),
        ("Portfolio", {"dim": 2}, 1.312060),
    ],
)
def test_solved_games_give_the_best_player_the_value_and_others_more(game, options, value):
    assert regret(baselines.Minimax(), game, **options) == pytest.approx(value, rel=1e-6)
    for player in hostile_players():
        assert regret(player, game, **options).min() >= value * (1 - 1e-6)
    assert regret(baselines.FTL(), game, **options).min() > 1.5 * value


@pytest.mark.parametrize(
    ("game", "options", "floor"),
    [
        ("Experts", {"dim": 3}, walk(100) / 2),
        ("Experts", {"dim": 10}, (2 * walk(33) + walk(34)) / 2),
        ("Experts", {"dim": 32}, 5 * walk(20) / 2),
        ("Linear", {"domain": "box", "dim": 4}, 2 * walk(100)),
        ("Linear", {"domain": "l1"}, walk(100)),
        ("Linear", {"domain": "simplex"}, walk(100) / 2**0.5),
        ("Quadratic", {"domain": "l1"}, 4 * 0.887153),
        ("Quadratic", {"domain": "simplex"}, 0.8 * 4 * 0.887153),
        ("Regression", {}, 4 * 0.887153),
        ("Regression", {"domain": "simplex"}, 2 * 0.887153),
        # A bias within [1/3, 2/3] is Portfolio's game; these ranges contain it.
        ("Logistic", {}, 1.31205),
        ("Logistic", {"domain": "simplex"}, 1.31205),
        ("Portfolio", {}, 1.31205),
        ("Portfolio", {"horizon": 1000}, 2.0),
        ("Logistic", {"horizon": 1000, "domain": "l1"}, 2.0),
    ],
)
def test_no_player_steers_regret_below_the_floor(game, options, floor):
    for player in hostile_players():
        assert regret(player, game, **options).min() >= floor - 1e-9


@pytest.mark.parametrize("horizon", [1, 2, 7, 5001])
def test_the_line_game_at_other_horizons(horizon):
    assert regret(baselines.Minimax(), "Linear", horizon, dim=1) == pytest.approx(walk(horizon))


def test_ties_break_at_random():
    for game in ("Guessing", "Linear", "Experts", "Logistic", "Regression", "Portfolio"):
        options = {"dim": 1} if game in ("Linear", "Logistic", "Regression") else {}
        envs = gym.make_vec(f"OCO/{game}-Adaptive-v0", 64, **options)
        envs.reset(seed=0)
        outcomes = envs.step(envs.unwrapped.problem.domain.centres(64))[4]["outcome"]
        assert 16 < (outcomes[:, -1] == outcomes[0, -1]).sum() < 48


def test_alternating_breaks_ftl():
    run = play("OCO/Linear-Alternating-v0", baselines.FTL(), dim=1, horizon=51)
    assert run["outcome"][:4, 0].tolist() == [-0.5, 1, -1, 1]
    assert run["regret"][-1] == 50.5
    assert play("OCO/Linear-Alternating-v0", baselines.FTL())["regret"][-1] == pytest.approx(199.5)
    assert play("OCO/Experts-Alternating-v0", baselines.FTL())["regret"][-1] > 99


@pytest.mark.parametrize(("game", "domain"), GAME_DOMAINS)
@pytest.mark.parametrize("pattern", ["walk", "burst", "switch"])
@pytest.mark.parametrize("budget", [None, 21, 900])
def test_gradual_keeps_its_budget(game, domain, pattern, budget):
    env_id, options = (
        f"OCO/{game}-Gradual-v0",
        {"domain": domain, "pattern": pattern, "deviation": budget},
    )
    spent = oco_gym.evaluate(baselines.Constant(), env_id, 4, horizon=60, **options).deviation
    assert spent.max() <= gym.make(env_id, **options).unwrapped.problem.deviation


@given(st.floats(1e-6, 30), st.integers(2, 300))
def test_a_linear_walk_spends_most_of_its_budget(budget, horizon):
    result = oco_gym.evaluate(
        baselines.Constant(), "OCO/Experts-Gradual-v0", 16, horizon=horizon + 30, deviation=budget
    )
    assert 0.9 * budget <= result.deviation.mean() <= budget


def test_a_burst_forces_the_root_of_the_budget_on_every_learner():
    for learner in (baselines.META(), baselines.OGD(), baselines.FTL()):
        options = {"dim": 1, "horizon": 400, "deviation": 400, "pattern": "burst"}
        result = oco_gym.evaluate(learner, "OCO/Linear-Gradual-v0", **options)
        assert result.regret.mean() > 0.45 * 400**0.5  # about 200 coins: sqrt(400/pi)


def outcomes_of(env_id, games, **options):
    envs = gym.make_vec(env_id, games, **options)
    envs.reset(seed=0)
    action = np.zeros(envs.action_space.shape)
    return np.array(
        [envs.step(action)[4]["outcome"] for _ in range(envs.unwrapped.problem.horizon)]
    )


def test_stochastic_laws():
    experts = np.sort(outcomes_of("OCO/Experts-Stochastic-v0", 8, horizon=4000).mean(axis=0))
    assert experts[:, 0] == pytest.approx(0.3, abs=0.03)
    assert experts[:, 1:] == pytest.approx(0.5, abs=0.03)
    linear = outcomes_of("OCO/Linear-Stochastic-v1", 8, horizon=4000)
    assert np.linalg.norm(linear.mean(axis=0), axis=1) == pytest.approx(0.2, abs=0.02)
    spreads = 1 / 5 - linear[:, 0].mean(axis=0) ** 2  # of independent signs over sqrt(5)
    assert np.cov(linear[:, 0].T) == pytest.approx(np.diag(spreads), abs=0.01)
    guessing = outcomes_of("OCO/Guessing-Stochastic-v0", 100, horizon=2000)[..., 0]
    means = guessing.mean(axis=0)
    assert stats.kstest(means, stats.uniform(0.1, 0.8).cdf).pvalue > 0.01
    assert guessing.var(axis=0) == pytest.approx(means * (1 - means) / 6, rel=0.25)


@pytest.mark.parametrize("switches", [0, 1, 4])
def test_switching_switches_that_often_at_random_times(switches):
    class Telling(Linear):
        def sample(self, hidden, random, rounds):
            return np.tile(hidden / 2, (len(rounds), 1, 1))

    hidden = outcomes_of("OCO/Linear-Switching-v1", 50, game=Telling, switches=switches)
    changes = np.abs(np.diff(hidden, axis=0)).max(axis=2) > 1e-9
    assert (changes.sum(axis=0) == switches).all()
    assert changes.any(axis=1).sum() >= 20 * switches


def test_mixture_plays_each_member_as_it_plays_alone():
    mixed = outcomes_of("OCO/Linear-Mixture-v1", 200, horizon=20)
    members = ("Stochastic", "Alternating", "Gradual", "Adaptive", "Switching")
    same = [
        (outcomes_of(latest(f"OCO/Linear-{m}"), 200, horizon=20) == mixed).all(axis=(0, 2))
        for m in members
    ]
    assert (np.sum(same, axis=0) == 1).all()
    assert np.sum(same, axis=1).min() >= 25


def test_draws_follow_their_laws():
    random, rounds = Draws(np.arange(50, dtype=np.uint64)), range(1, 401)
    assert stats.kstest(random.uniform("u", 3, rounds).ravel(), "uniform").pvalue > 0.001
    assert stats.kstest(random.normal("n", 3, rounds).ravel(), "norm").pvalue > 0.001
    for a, b in ((0.5, 4.5), (2.5, 2.5), (4.2, 0.8)):
        sample = random.beta("b", np.full(50, a), np.full(50, b), rounds).ravel()
        assert stats.kstest(sample, stats.beta(a, b).cdf).pvalue > 0.001
    signs = random.signs("s", 150, rounds).reshape(-1, 150)
    assert signs.T @ signs / len(signs) == pytest.approx(np.eye(150), abs=0.04)
    assert (
        abs(np.corrcoef(*(random.uniform(label, 1, rounds).ravel() for label in "ab"))[0, 1]) < 0.03
    )
