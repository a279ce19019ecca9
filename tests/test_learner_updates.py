"""Each learner's update and tuning, computed by hand."""

from math import exp, log, sqrt

import cvxpy as cp
import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit, softmax
from support import least_total, losses, play, points, solved

import baselines as b
import oco_gym
from baselines.learners.regularizers import Entropic, point
from oco_gym.registration import latest

approx = pytest.approx
UNIT = {"constants": {"gradient_bound": 1.0, "gradient_range": 1.0}}
SLOPES = [[1], [-0.5], [1]]  # `points` plays them and one more: T = 4
FLIPS = [[1, 0], [0, 1], [1, 0]]


def line(learner, rows=SLOPES, game="Linear", **options):
    return points(learner, game, rows, **UNIT | options)[:, 0]


def test_constant():
    assert points(b.Constant(), "Experts", FLIPS) == approx(0.5)


def test_ftl():
    assert line(b.FTL(), [[0.2], [0.6], [0.1]], "Guessing") == approx([0.5, 0.2, 0.4, 0.3])
    run = play("OCO/Guessing-Stochastic-v0", b.FTL())
    identity = ((run["x"] - run["outcome"])[:, 0] ** 2 / np.arange(1, 201)).cumsum()
    assert run["regret"] == approx(identity, abs=1e-9)


@pytest.mark.parametrize("game", ["Logistic", "Regression", "Portfolio"])
def test_ftl_plays_the_leader_of_any_loss(game):
    run, domain = (
        play(latest(f"OCO/{game}-Stochastic"), b.FTL(), horizon=30),
        "simplex" if game == "Portfolio" else "ball",
    )
    past = run["outcome"][:22]
    assert losses(game, run["x"][22], past).sum() == approx(
        least_total(game, domain, past), abs=2e-6
    )


def test_ftl_does_not_wander_where_the_leader_is_not_unique():
    run = play("OCO/Regression-Alternating-v0", b.FTL(), horizon=20, domain="box")
    again = play(
        "OCO/Regression-Replay-v0", b.FTL(), data=run["outcome"] * (1 + 1e-15), domain="box"
    )
    assert again["x"] == approx(run["x"], abs=1e-4)


def test_ftrl():
    assert line(b.FTRL()) == approx([0, -1 / sqrt(4), -0.5 / sqrt(6), -1.5 / sqrt(8)])
    assert line(b.FTRL(step_size=2)) == approx([0, -1, -1, -1])


def test_ogd():
    assert line(b.OGD()) == approx([0, -0.5, -0.25, -0.75])
    assert line(b.OGD(step_size=2)) == approx([0, -1, 0, -1])
    assert line(b.OGD(schedule="anytime")) == approx([0, -1, -0.5, -1])
    means = line(b.OGD(schedule="strongly_convex"), [[0.2], [0.6], [0.1]], "Guessing")
    assert means == approx([0.5, 0.2, 0.4, 0.3])


def test_ogd_without_constants_uses_the_largest_gradient_so_far():
    assert line(b.OGD(), [[2], [-8], [1]], constants="past") == approx([0, -0.5, 0, -1 / 16])


def test_adagrad():
    assert line(b.AdaGrad(), [[0], [3], [-4]]) == approx([0, 0, -1, -1 + 4 * sqrt(2) / 5])


def test_hedge():
    eta = sqrt(8 * log(2) / 4)
    assert line(b.Hedge(), FLIPS, "Experts") == approx([0.5, expit(-eta), 0.5, expit(-eta)])
    anytime = [0.5, expit(-2 * sqrt(log(2) / 2)), 0.5, expit(-2 * sqrt(log(2) / 4))]
    assert line(b.Hedge(schedule="anytime"), FLIPS, "Experts") == approx(anytime)
    assert line(b.Hedge(step_size=3), [[2, 1]], "Portfolio") == approx([0.5, expit(3 / 1.5)])


def test_hedge_recovers_after_a_long_lead():
    rows = np.repeat([[0, 1], [1, 0]], [100_000, 100_002], axis=0)
    result = oco_gym.evaluate(b.Hedge(step_size=50), "OCO/Experts-Replay-v0", data=rows)
    assert result.last_point[0] == approx([0, 1])


@given(arrays(float, (3, 7), elements=st.floats(0, 500)), st.floats(1e-9, 1))
def test_the_softmax_agrees_with_scipy(totals, eta):
    totals -= totals.min(axis=1, keepdims=True)
    assert point(Entropic(7), totals, np.full(3, eta)) == approx(
        softmax(-eta * totals, axis=1), rel=1e-12, abs=0
    )


def test_adahedge():
    first = 0.5  # the mean loss less the least
    second = 0.8 + log(0.2 + 0.8 / 4) / log(4)  # eta = ln(2)/first = ln 4
    expected = [0.5, 0.2, 0.5, expit(-log(2) / (first + second + gap_at_even_odds(first + second)))]
    assert line(b.AdaHedge(), FLIPS, "Experts") == approx(expected)


def gap_at_even_odds(gaps):
    eta = log(2) / gaps
    return 0.5 + log((1 + exp(-eta)) / 2) / eta


def test_fixed_share():
    share = 1 / 3
    eta = sqrt(2 * (2 * log(2) - log(share) - 2 * log(1 - share)))
    p = (1 - share) * expit(-eta) + share / 2
    q = (1 - share) * p / (p + (1 - p) * exp(-eta)) + share / 2
    assert line(b.FixedShare(switches=1), FLIPS, "Experts")[:3] == approx([0.5, p, q])


def test_coin_betting():
    # Wealth reaches 5/2. The bet -15/8 is outside, so the fourth gradient is ignored; the fifth
    # costs the bet of 3/2, which leaves wealth 1 and the sum 2.
    assert line(b.CoinBetting(), [[1], [1], [1], [1], [-1]]) == approx(
        [0, -0.5, -1, -1, -1, -2 / 6]
    )
    assert line(b.CoinBetting(), [[1], [-0.5], [1]]) == approx(
        [0, -1 / 2, -0.75 * 0.5 / 3, -0.875 * 1.5 / 4]
    )


def test_ons():
    # beta = 1/4, r = 1/2: A starts at 16, and the step is 2 g/A.
    second = 0.5 - 2 / 17
    g = 2 * (second - 1)
    expected = [0.5, second, second - 2 * g / (17 + g * g)]
    assert line(b.ONS(), [[0], [1]], "Guessing", constants={"beta": 0.25}) == approx(expected)


def test_ons_projects_in_the_matrix_norm():
    rows, u = [[1, 0.2, 9], [1, 0.5, 9]], cp.Variable(2)
    x, matrix = (
        points(b.ONS(step_size=9), "Regression", rows, domain="box", radius=0.3),
        81 / 0.18 * np.eye(2),
    )
    for t, (*a, y) in enumerate(rows):
        g = 2 * (x[t] @ a - y) * np.array(a)
        matrix = matrix + np.outer(g, g)
        target = x[t] - 9 * np.linalg.solve(matrix, g)
        solved(cp.quad_form(u - target, matrix), [cp.abs(u) <= 0.3])
        assert x[t + 1] == approx(u.value, abs=1e-6)
    assert np.abs(x[2] - target.clip(-0.3, 0.3)).max() > 1e-3


@pytest.mark.parametrize("delta", [1 / 8, 1])
def test_portfolio_ons(delta):
    rows, u = np.array([[1.2, 0.9, 1], [0.7, 1.1, 1]]), cp.Variable(3)
    x, matrix, pull = points(b.PortfolioONS(step_size=delta), "Portfolio", rows), np.eye(3), 0
    for t, v in enumerate(rows):
        g = v / (v @ x[t])
        matrix, pull = matrix + np.outer(g, g), pull + 2 * g
        solved(
            cp.quad_form(u - delta * np.linalg.solve(matrix, pull), matrix),
            [u >= 0, cp.sum(u) == 1],
        )
        assert x[t + 1] == approx(u.value, abs=1e-6)


def test_portfolio_ons_by_default_follows_the_leader_on_quadratics_under_the_losses():
    rows, u = np.array([[1.05, 0.95, 1], [0.8, 1.2, 1], [1.1, 0.9, 1.1]]), cp.Variable(3)
    x = points(b.PortfolioONS(), "Portfolio", rows)
    beta = 2 * (0.5 - np.log(1.5)) / 0.5**2  # the widest day's ratio is 1.5
    for t in (2, 3):
        gains = (rows / (rows * x[:3]).sum(axis=1, keepdims=True))[:t] @ u - 1
        curved = beta / 2 * (cp.sum_squares(u) + cp.sum_squares(gains))
        solved(curved - cp.sum(gains), [u >= 0, cp.sum(u) == 1])
        assert x[t] == approx(u.value, abs=1e-6)


def test_portfolio_ons_moves_to_the_winner():
    x = points(b.PortfolioONS(), "Portfolio", np.tile([1.01, 0.99], (500, 1)))
    assert x[100:, 0] == approx(1)


def test_meta_euclidean():
    # eta = 1/4: bases -1/4, -1/8, -3/8, and then the last gradient's step again.
    assert line(b.META(deviation=16)) == approx([0, -0.5, 0, -0.625])
    first, second = 1 / sqrt(4), 1 / sqrt(4 + 1)
    assert line(b.META())[:3] == approx(
        [0, -first - second, -first + second / 2 + 0.5 / sqrt(4 + 1 + 2.25)]
    )
    smooth = line(b.META(deviation=1), [[0.0]], "Guessing", constants="data")
    assert smooth == approx([0.5, 0.5 - 2 / (2 * sqrt(8))])


def test_meta_entropic():
    eta = sqrt(2 * log(2) / 8)
    assert line(b.META(deviation=8), FLIPS, "Experts") == approx(
        expit(eta * np.array([0, -2, 1, -2]))
    )
    tuned = [0.5, expit(-2 * sqrt(log(2) / 1.25)), expit(sqrt(log(2) / 2.25))]
    assert line(b.META(), FLIPS, "Experts")[:3] == approx(tuned)


def test_meta_matrix():
    constants = {"gradient_bound": 2, "beta": 0.25}  # h = 4L + beta G^2 = 9
    x = line(b.META(regularizer="matrix"), [[0]], "Guessing", constants=constants)
    assert x == approx([0.5, 0.5 - 1 / 9 - 1 / 9.25])


@pytest.mark.parametrize(
    ("game", "form"),
    [
        ("Experts", "entropic"),
        ("Linear", "euclidean"),
        ("Logistic", "euclidean"),
        ("Portfolio", "matrix"),
    ],
)
def test_meta_chooses_its_form(game, form):
    learner = b.META()
    learner.reset(gym.make(f"OCO/{game}-Gradual-v0").unwrapped.problem)
    assert learner.form == form


@pytest.mark.parametrize(("plain", "game"), [(b.OGD, "Linear"), (b.Hedge, "Experts")])
def test_meta_with_no_hint_is_mirror_descent(plain, game):
    learners = plain(step_size=0.3), b.META(step_size=0.3, hint=lambda _, g: 0 * g)
    expected, got = (play(latest(f"OCO/{game}-Stochastic"), learner)["x"] for learner in learners)
    assert got == approx(expected)


def test_meta_gains_from_a_learnt_hint():
    class Autoregression:
        def reset(self, problem):
            self.last, self.cross, self.square = 0.0, 0.0, 1e-9

        def update(self, feedback):
            self.cross += np.sum(self.last * feedback["gradient"])
            self.square += np.sum(np.square(self.last))
            self.last = feedback["gradient"].copy()

        def __call__(self, observation, gradient):
            return self.cross / self.square * gradient

    env_id = "OCO/Linear-Alternating-v0"
    assert oco_gym.evaluate(b.META(hint=Autoregression()), env_id, 1).regret < -30
    assert oco_gym.evaluate(b.META(), env_id, 1).regret > 10
    with pytest.raises(ValueError, match=r"hint failed in round 1.*NaN"):
        oco_gym.evaluate(b.META(hint=lambda _, g: g * np.nan), env_id, 1)


def test_variation_ftrl():
    assert line(b.VariationFTRL(variation=25)) == approx([0, -0.2, -0.1, -0.3])


def test_variation_hedge():
    first = 0.1 + 0.04  # the second round charges (0 - 1/2)^2 and 1 + (1 - 0)^2
    assert line(b.VariationHedge(), FLIPS, "Experts")[:3] == approx(
        [0.5, expit(-first), expit(-0.01)]
    )


def test_variation_ftrl_tunes_itself():
    # The sums are 1, 1/2 and 3/2, and the variations 0, 9/8 and 3/2.
    assert line(b.VariationFTRL()) == approx([0, -1 / sqrt(8), -0.5 / sqrt(10.25), -1.5 / sqrt(11)])
    result = oco_gym.evaluate(b.VariationFTRL(), "OCO/Linear-Replay-v0", data=SLOPES, **UNIT)
    assert result.bound == approx((1 + sqrt(2)) * (sqrt(1.5) + 1))


def test_variation_hedge_restarts_when_the_leaders_variation_passes_its_guess():
    # The leader's losses alternate. Their variation passes 25 ln 2 = 17.33 in round 70: 70/4.
    rows = [[0, 1], [1, 1]] * 40
    x = line(b.VariationHedge(), rows, "Experts")
    assert x[69] > 0.9
    assert x[70:72] == approx([0.5, expit(0.05 + 4 * 0.05**2)])
    result = oco_gym.evaluate(b.VariationHedge(), "OCO/Experts-Replay-v0", data=rows, **UNIT)
    assert result.bound == approx(50 * log(2) + 1 + 90 * log(2))


@pytest.mark.parametrize(
    ("learner", "game", "row", "limit"),
    [
        (b.VariationFTRL(), "Linear", [1], 1 + sqrt(2)),
        (b.VariationHedge(), "Experts", [0, 1], 10 * log(2)),
    ],
)
def test_regret_is_bounded_without_variation(learner, game, row, limit):
    short, long = (
        oco_gym.evaluate(learner, f"OCO/{game}-Replay-v0", data=[row] * horizon, **UNIT).regret
        for horizon in (300, 3000)
    )
    assert long == approx(short)
    assert long <= limit


def test_variation_portfolio():
    # -ln(1 + w) + 2 (w - 1/2)^2 is least where 4w^2 + 2w - 3 = 0.
    assert line(b.VariationPortfolio(), [[2, 1]], "Portfolio") == approx([0.5, (sqrt(13) - 1) / 4])


def test_ader():
    # T = 4: three members with steps 1, 2 and 4, and the rate sqrt(2 ln 3)/2.
    first, second = np.array([-0.1, -0.2, -0.4]), np.array([0.1, 0.2, 0.4])
    weights = softmax(-sqrt(2 * log(3)) / 2 * -0.2 * first)
    assert line(b.Ader(), [[0.1], [-0.2], [0]])[:3] == approx([0, first.mean(), weights @ second])


def test_sword():
    # T = 4: L = 1/4, two members with steps 1/2 and 1/4.
    members = -2 * 0.4 * np.array([0.5, 0.25])
    rate = min(0.5, sqrt(2 * log(2) / 4.16) / 2)
    weights = softmax(-rate * (0.4 * members + members**2 / 2))
    assert line(b.SwordPP(), [[0.4], [0], [0]])[:2] == approx([0, weights @ members])


def test_minimax():
    on_ball = points(b.Minimax(), "Linear", [[1, 0], [0, 1], [0, 0]], **UNIT)
    assert on_ball[1:3] == approx(-np.array([[1 / sqrt(1 + 3), 0], [1 / sqrt(2 + 2)] * 2]))
    assert line(b.Minimax(), [[1], [1], [-1]]) == approx([0, -0.5, -1, -1])


@pytest.mark.parametrize(("horizon", "value"), [(2, 0.3125), (10, 0.506972), (100, 0.887154)])
def test_minimax_value(horizon, value):
    problem = gym.make("OCO/Guessing-Adaptive-v0", horizon=horizon).unwrapped.problem
    assert b.minimax_value(problem) == approx(value, abs=1e-6)


def test_exp3():
    learner, env = (
        b.EXP3(),
        gym.make(
            "OCO/Experts-Replay-v0",
            data=[[0.5, 0.5]] * 4,
            feedback="bandit",
            constants={"loss_floor": 0, "loss_ceiling": 1},
        ),
    )
    learner.reset(env.unwrapped.problem)
    env.reset()
    arm = learner.act()
    learner.update(env.step(arm)[4])
    assert sorted(arm) == [0, 1]
    assert learner.weights[0] @ arm == approx(expit(-sqrt(2 * log(2) / 8) * 0.5 / 0.5))


def test_bandit_gd():
    learner, env = (
        b.BanditGD(),
        gym.make("OCO/Linear-Alternating-v0", dim=1, horizon=256, feedback="bandit"),
    )
    learner.reset(env.unwrapped.problem)
    env.reset()
    delta, x = sqrt(1 / 3) / 4, learner.act()
    learner.update(env.step(x)[4])
    assert abs(x[0]) == approx(delta)
    assert learner.anchor[0, 0] == approx(
        delta / 16 * 0.5
    )  # in one dimension the estimate is exact


def test_published_bounds():
    def bound(learner, game):
        return oco_gym.evaluate(learner, f"OCO/{game}-Alternating-v0", 1, horizon=100).bound[0]

    assert bound(b.OGD(), "Linear") == approx(10)
    assert bound(b.OGD(schedule="anytime"), "Linear") == approx(2 * sqrt(200))
    assert bound(b.Hedge(), "Experts") == approx(sqrt(50 * log(10)))
    assert bound(b.Hedge(schedule="anytime"), "Experts") == approx(sqrt(100 * log(10)))
    assert bound(b.EXP3(), "Experts") == approx(sqrt(2000 * log(10)))
    assert bound(b.ONS(), "Guessing") == approx(1 + log(1 + 25))
    assert oco_gym.evaluate(b.FTL(), "OCO/Linear-Alternating-v0", 1).bound is None
    assert oco_gym.evaluate(b.EXP3(), "OCO/Experts-Adaptive-v0", 1).bound is None


def test_fixed_share_follows_a_switching_expert():
    shared, plain = (
        oco_gym.evaluate(p, "OCO/Experts-Switching-v0", comparator_switches=3)
        for p in (b.FixedShare(), b.Hedge())
    )
    assert shared.difference(plain).high < 0
    assert (shared.switching_regret <= shared.bound).all()


@pytest.mark.parametrize("ensemble", [b.Ader, b.SwordPP])
def test_ensembles_follow_a_drift(ensemble):
    learner = ensemble()
    ours, ogd = (
        oco_gym.evaluate(p, "OCO/Quadratic-Gradual-v0", 32, deviation=100)
        for p in (learner, b.OGD())
    )
    assert ours.difference(ogd, "dynamic_regret").high < 0
    assert (ours.dynamic_regret <= learner.dynamic_bound(ours.figures())).all()
