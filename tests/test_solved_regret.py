"""Regret on Logistic, Regression and Portfolio, against cvxpy and least squares."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    DOMAINS,
    GAME_DOMAINS,
    SOLVED,
    constraints,
    data_file,
    least_total,
    losses,
    needs,
    options_for,
    play,
    solved,
)

import baselines
import oco_gym
from oco_gym.registration import ADVERSARIES, latest
from oco_gym.regret import newton

SOLVED_DOMAINS = [(game, domain) for game, domain in GAME_DOMAINS if game in SOLVED]


def assert_right(game, domain, run, rounds, radius=1.0):
    """True regret lies in the certified interval, which is as narrow as promised."""
    paid = run["loss"].cumsum()
    for t in rounds:
        least = least_total(game, domain, run["outcome"][:t], radius)
        low, noise = run["regret"][t - 1], 2e-7 * max(1, abs(least))  # cvxpy's own
        assert low - noise <= paid[t - 1] - least <= low + run["regret_gap"][t - 1] + noise
    assert run["regret_gap"].max() <= (1e-9 * paid[-1] if game == "Regression" else 1e-3)
    assert run["regret_gap"][-1] <= 1e-8 * max(1, abs(paid[-1]))


@pytest.mark.parametrize(("game", "domain"), SOLVED_DOMAINS)
@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_every_round_of_a_short_episode(game, domain, adversary):
    env_id = latest(f"OCO/{game}-{adversary}")
    run = play(env_id, baselines.OGD(), horizon=25, domain=domain, **options_for(env_id))
    assert_right(game, domain, run, range(1, 26))


@pytest.mark.parametrize(("game", "domain"), SOLVED_DOMAINS)
@pytest.mark.parametrize("adversary", [name for name in ADVERSARIES if name != "Replay"])
def test_sampled_rounds_of_a_long_episode(game, domain, adversary):
    run = play(latest(f"OCO/{game}-{adversary}"), baselines.OGD(), horizon=1500, domain=domain)
    assert_right(game, domain, run, [137, 513, 1499])


def test_sampled_rounds_of_nyse():
    options = {"relatives": data_file("markets/nyse-o.csv")}
    run = play("OCO/Portfolio-Replay-v0", baselines.OGD(), **options)
    assert_right("Portfolio", "simplex", run, [3, 250, 2001, 5650])
    result = oco_gym.evaluate(baselines.Constant(), "OCO/Portfolio-Replay-v0", **options)
    assert len(result.rounds) == 1000
    wealth = np.exp(-result.loss_curve[0])
    # Read from every day, the uniform portfolio's largest drawdown is 0.36596.
    assert (1 - wealth / np.maximum.accumulate(wealth)).max() == pytest.approx(0.36596, abs=0.01)


@pytest.mark.parametrize("game", SOLVED)
def test_the_regret_reward_is_each_rounds_true_change(game):
    run = play(f"OCO/{game}-Gradual-v0", baselines.OGD(), horizon=60, reward="regret")
    domain = "simplex" if game == "Portfolio" else "ball"
    least = [least_total(game, domain, run["outcome"][:t]) for t in range(1, 61)]
    assert -run["reward"] == pytest.approx(run["loss"] - np.diff(least, prepend=0), abs=1e-3)


@pytest.mark.parametrize("game", SOLVED)
@pytest.mark.parametrize("dim", [100, 200])
def test_high_dimension_on_either_side_of_the_factorised_solver(game, dim):
    run = play(latest(f"OCO/{game}-Stochastic"), horizon=30, dim=dim, radius=1.0)
    domain, paid = "simplex" if game == "Portfolio" else "ball", run["loss"].cumsum()
    for t in (2, 17, 29):
        true = paid[t - 1] - least_total(game, domain, run["outcome"][:t])
        assert run["regret"][t - 1] == pytest.approx(
            true, abs=1e-6 if game == "Regression" else 1e-3
        )


@pytest.mark.parametrize("game", SOLVED)
def test_a_flat_first_round_in_high_dimension_needs_no_warning(game):
    assert play(f"OCO/{game}-Gradual-v0", horizon=3, dim=1000)["regret_gap"][0] <= 1e-12


@pytest.mark.parametrize("game", ["Logistic", "Portfolio"])
def test_regret_tolerance_tightens_and_loosens(game):
    tight, usual, loose = (
        play(latest(f"OCO/{game}-Switching"), horizon=300, regret_tolerance=tolerance)
        for tolerance in (1e-8, None, 0.1)
    )
    assert tight["regret_gap"].max() <= 1e-8 < usual["regret_gap"].max() <= 1e-3
    assert 1e-2 < loose["regret_gap"].max() <= 0.1
    for run in (usual, loose):
        short = tight["regret"] - run["regret"]
        assert (short >= -1e-8).all()
        assert (short <= run["regret_gap"] + 1e-8).all()


@pytest.mark.parametrize("game", SOLVED)
def test_curves_are_as_fine_as_in_other_games_and_right(game):
    usual, tight = (
        oco_gym.evaluate(
            baselines.ONS(),
            latest(f"OCO/{game}-Switching"),
            2,
            horizon=2500,
            regret_tolerance=tolerance,
        )
        for tolerance in (None, 1e-8)
    )
    assert usual.rounds.tolist() == np.ceil(np.arange(1, 1001) * 2.5).tolist()
    assert usual.regret_curve == pytest.approx(tight.regret_curve, abs=1e-3)


def test_only_rounds_that_are_shown_are_solved(monkeypatch):
    needs("stable_baselines3")
    from oco_gym.sb3 import make_vec_env

    counts, extend = [], newton._extend

    def spy(*arguments):
        short = extend(*arguments)
        counts.append(np.isfinite(arguments[-2]).sum())
        return short

    def count(play):
        counts.clear()
        play()
        return sum(counts)

    def train(**options):
        env = make_vec_env("OCO/Logistic-Stochastic-v0", 1, horizon=30, **options)
        env.reset()
        assert np.isfinite([env.step(np.zeros((1, 5)))[1] for _ in range(30)]).all()

    monkeypatch.setattr(newton, "_extend", spy)
    assert (count(train), count(lambda: train(reward="regret"))) == (1, 30)
    long = {"env_id": "OCO/Logistic-Stochastic-v0", "episodes": 1, "horizon": 3000}
    assert count(lambda: oco_gym.evaluate(baselines.Constant(), **long)) == 1000


def sample(game, seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(30, 3))
    target = features @ [0.5, 0.3, 0.2] + rng.normal(size=30)
    if game == "Portfolio":
        return np.exp(0.3 * features)
    return np.c_[features, target if game == "Regression" else np.sign(target)]


units = st.floats(-9, 9).map(lambda exponent: 10**exponent)


@given(units, st.sampled_from(DOMAINS), st.sampled_from([1e-3, 1.0, 1e9]), st.integers(0, 99))
def test_regression_does_not_depend_on_the_datas_unit(unit, domain, radius, seed):
    options = {"domain": domain, "radius": 1.0 if domain == "simplex" else radius}
    plain, scaled = (
        play(
            "OCO/Regression-Replay-v0",
            baselines.FTL(),
            data=u * sample("Regression", seed),
            **options,
        )
        for u in (1, unit)
    )
    size = plain["loss"].sum()
    assert scaled["regret"] / unit**2 == pytest.approx(plain["regret"], abs=1e-5 * size)
    assert scaled["regret_gap"].max() / unit**2 <= 1e-9 * size
    assert scaled["x"] == pytest.approx(plain["x"], abs=1e-4 * np.abs(plain["x"]).max())
    assert scaled["last"]["comparator"] == pytest.approx(plain["last"]["comparator"], abs=1e-8)


@given(units, st.sampled_from(["ball", "box", "l1"]), st.integers(0, 99))
def test_log_losses_do_not_depend_on_the_datas_unit(unit, domain, seed):
    def runs(u):
        data = sample("Logistic", seed) * [u, u, u, 1]
        yield play(
            "OCO/Logistic-Replay-v0", baselines.Constant(), data=data, domain=domain, radius=2 / u
        )
        yield play(
            "OCO/Portfolio-Replay-v0", baselines.Constant(), relatives=u * sample("Portfolio", seed)
        )

    for plain, scaled, factor in zip(runs(1), runs(unit), (unit, 1), strict=True):
        assert scaled["regret"] == pytest.approx(plain["regret"], abs=1e-3)
        assert scaled["regret_gap"].max() <= 1e-3
        best = factor * scaled["last"]["comparator"]
        assert best == pytest.approx(plain["last"]["comparator"], abs=1e-4)


@given(units)
def test_intervals_and_constants_do_not_depend_on_the_datas_unit(unit):
    options = {"data": unit * sample("Regression", 0), "window": "random", "horizon": 9}
    result = oco_gym.evaluate(baselines.FTL(), "OCO/Regression-Replay-v0", 8, **options)
    assert result.interval().low < result.interval().high
    untrue = {"gradient_bound": 1e-3 * unit**2}
    env = gym.make("OCO/Regression-Replay-v0", constants=untrue, **options)
    assert not env.unwrapped.problem.constants_hold


@pytest.mark.parametrize("domain", ["ball", "box", "l1"])
@pytest.mark.parametrize("radius", [1e4, 1e30])
@pytest.mark.parametrize("scales", [[1, 1, 1], [1e6, 1, 1e-2]])
def test_a_radius_that_does_not_bind_changes_nothing(domain, radius, scales):
    options = {"player": baselines.Constant(), "domain": domain, "radius": radius}
    data = sample("Regression", 1)
    run = play("OCO/Regression-Replay-v0", data=data * [*scales, 1], **options)
    least = [np.linalg.lstsq(data[:t, :3], data[:t, 3])[1][0] for t in range(4, 31)]
    assert (run["loss"].cumsum() - run["regret"])[3:] == pytest.approx(least, rel=1e-9)
    data = sample("Logistic", 1)
    run = play("OCO/Logistic-Replay-v0", data=data * [*scales, 1], **options)
    least = [least_total("Logistic", "box", data[:t], radius=200) for t in range(1, 31)]
    assert run["loss"].cumsum() - run["regret"] == pytest.approx(least, abs=1e-3)


@pytest.mark.parametrize("game", ["Logistic", "Regression"])
@pytest.mark.parametrize("domain", DOMAINS)
def test_a_raw_timestamp_among_the_features_is_certified(game, domain):
    data = np.c_[1.7e9 + 60 * np.arange(30), np.ones(30), sample(game, 2)]
    run = play(f"OCO/{game}-Replay-v0", baselines.Constant(), data=data, domain=domain)
    assert run["regret_gap"].max() <= (1e-6 if game == "Regression" else 1e-3)


@given(st.integers(0, 10**6), st.sampled_from(["copies", "rare signs"]))
def test_many_columns_that_coincide(seed, kind):
    rng = np.random.default_rng(seed)
    features = rng.choice([-1.0, 1.0], (60, 30), p=[0.97, 0.03])
    if kind == "copies":
        features = rng.normal(size=(60, 2))[:, np.arange(30) % 2]
    y = rng.normal(size=60)
    run = play(
        "OCO/Regression-Replay-v0", baselines.Constant(), data=np.c_[features, y], radius=1e6
    )
    for t in (20, 60):
        fit = features[:t] @ np.linalg.lstsq(features[:t], y[:t])[0]
        assert run["regret"][t - 1] == pytest.approx(fit @ fit, abs=1e-8)


@pytest.mark.parametrize("unit", [1e5, 1e9])
@pytest.mark.parametrize("seed", range(4))
def test_logistic_scores_so_large_that_the_loss_is_a_hinge(unit, seed):
    import cvxpy as cp

    rng, u = np.random.default_rng(seed), cp.Variable(5)
    features, labels = rng.normal(size=(40, 5)), rng.choice([-1.0, 1.0], 40)
    data = np.c_[unit * features, labels]
    run = play("OCO/Logistic-Replay-v0", baselines.Constant(), data=data, domain="simplex")
    best = run["loss"].cumsum() - run["regret"]
    assert (run["regret_gap"] <= np.maximum(1e-3, 1e-11 * best)).all()
    for t in (7, 17, 40):
        hinge = cp.sum(cp.pos(-(labels[:t, None] * features[:t]) @ u))
        least = unit * solved(hinge, constraints("simplex", u))
        assert best[t - 1] == pytest.approx(least, abs=t * np.log(2))


def test_a_solver_that_falls_short_says_so():
    """Two features agree to eight digits, and the radius lets their difference matter."""
    data = np.c_[1.7e9 + 6 * np.arange(30), np.ones(30), sample("Regression", 2)]
    with pytest.warns(RuntimeWarning, match="certain only to within"):
        run = play("OCO/Regression-Replay-v0", baselines.Constant(), data=data, radius=1e12)
    data[:, 0] = np.arange(30)
    true = run["loss"].sum() - np.linalg.lstsq(data[:, :-1], data[:, -1])[1][0]
    assert run["regret"][-1] - 1e-5 <= true <= run["regret"][-1] + run["regret_gap"][-1] + 1e-5


@pytest.mark.parametrize("game", SOLVED)
def test_ftl_plays_the_leader_late_in_a_long_episode(game):
    run = play(latest(f"OCO/{game}-Switching"), baselines.FTL(), horizon=1500)
    domain = "simplex" if game == "Portfolio" else "ball"
    for t in (400, 1499):
        past = run["outcome"][:t]
        ours = losses(game, run["x"][t], past).sum()
        assert ours == pytest.approx(least_total(game, domain, past), abs=1e-5)
