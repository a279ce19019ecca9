"""Users' data through the envs, and the published figures on public data."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from support import assert_same, data_file, play

import baselines as b
import oco_gym

PORTFOLIO, REGRESSION, LINEAR = (
    f"OCO/{g}-Replay-v0" for g in ("Portfolio", "Regression", "Linear")
)
ROWS = np.arange(100.0)[:, None]


def test_a_price_file_newest_first(tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text("Date;A;B\n2024-01-04;1,0;1,5\n2024-01-03;2,0;1,5\n2024-01-02;1,0;1,5\n")
    result = oco_gym.evaluate(b.Constant(), PORTFOLIO, prices=path)
    assert result.columns == ("A", "B")
    assert result.wealth == pytest.approx([1.5 * 0.75])
    assert result.comparator_wealth == pytest.approx([1.125])
    assert result.to_frame()["comparator[A]"].item() == pytest.approx(0.5, abs=1e-6)
    assert result.constants == "past"


def test_target_names_the_label_column():
    frame = pd.DataFrame({"a": [1.0, 2], "Load": [3.0, 4], "b": [5.0, 6]})
    for target in ("Load", "load", 1):
        assert play(REGRESSION, data=frame, target=target)["outcome"].tolist() == [
            [1, 5, 3],
            [2, 6, 4],
        ]
    assert oco_gym.evaluate(b.OGD(), REGRESSION, data=frame, target="Load").columns == ("a", "b")


def test_labels_may_be_0_and_1():
    assert play("OCO/Logistic-Replay-v0", data=[[2, 0], [3, 1]])["outcome"].tolist() == [
        [2, -1],
        [3, 1],
    ]


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("Portfolio", {"prices": [[1, 2], [1, 0]]}, "row 1, column '1'.*above 0"),
        ("Portfolio", {"relatives": [[1, -2]]}, "row 0, column '1'.*above 0"),
        ("Portfolio", {"data": [[1, 2]]}, "needs prices= or relatives="),
        ("Portfolio", {"prices": [[1]], "relatives": [[1]]}, "got prices= and relatives="),
        ("Portfolio", {"prices": [[1, 2]]}, "too few rows"),
        ("Logistic", {"data": [[1, 1], [1, -1], [1, 0]]}, "row 2, column '1'.*labels"),
        ("Guessing", {"data": [0.5, 60000]}, "row 1.*radius="),
        ("Linear", {"data": [[1, np.nan]]}, "row 0, column '1'"),
        ("Linear", {"data": ROWS, "horizon": 101}, "100 rounds"),
        ("Linear", {"data": ROWS, "dim": 2}, "1 coordinates"),
        ("Linear", {"data": ROWS, "window": "random"}, "horizon below"),
        ("Linear", {"data": ROWS, "target": 0}, "no y column"),
        ("Regression", {"data": ROWS}, "features"),
        ("Regression", {"data": [[1, 2]], "target": "y"}, "target='y'"),
    ],
)
def test_impossible_data_is_named(game, options, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make(f"OCO/{game}-Replay-v0", **options)


def test_random_windows_stay_on_their_side_of_the_split():
    def rounds(split):
        envs = gym.make_vec(LINEAR, 500, data=ROWS, split=split, window="random", horizon=5)
        envs.reset(seed=0)
        return np.hstack([envs.step(np.zeros((500, 1)))[4]["outcome"] for _ in range(5)])

    assert (np.diff(rounds("train")) == 1).all()
    assert set(rounds("train").flat) == set(range(70))
    assert set(rounds("test").flat) == set(range(70, 100))


def test_the_env_neither_shares_nor_changes_the_users_array():
    rows = ROWS.copy()
    env = gym.make(LINEAR, data=rows)
    rows[:] = -1
    for _ in range(2):
        env.reset()
        outcome = env.step([0])[4]["outcome"]
        assert outcome == [0]
        outcome[:] = 5


def test_a_bound_is_claimed_only_for_constants_that_hold():
    def result(constants):
        return oco_gym.evaluate(b.OGD(), LINEAR, data=ROWS, constants=constants)

    assert (result("data").constants, result("data").bound) == ("data", pytest.approx([990]))
    assert_same(result({"gradient_bound": 99}).regret, result("data").regret)
    assert result({"gradient_bound": 50}).bound is None
    assert result("past").bound is None


@pytest.mark.parametrize(
    "learner", [b.OGD, b.Hedge, b.ONS, b.AdaHedge, b.FTL, b.Ader, b.CoinBetting]
)
def test_forecast_combination_does_not_depend_on_units(learner):
    errors = np.random.default_rng(0).normal(size=(60, 4)) * [1, 2, 3, 0]
    small, large = (
        play(REGRESSION, learner(), data=d, domain="simplex") for d in (errors, 6e4 + 1500 * errors)
    )
    assert large["x"][5:] == pytest.approx(small["x"][5:], abs=1e-5)
    assert large["observation"][5:] == pytest.approx(small["observation"][5:], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("nyse-o", (54.1404, 27.0752, 250.5971, 27.0949, 109.1892)),
        ("djia", (1.1884, 0.8127, 1.2399, 0.8100, 1.5330)),
    ],
)
def test_published_wealth(name, figures):
    path = data_file(f"markets/{name}.csv")
    uniform, eg, ons = (
        oco_gym.evaluate(learner, PORTFOLIO, relatives=path)
        for learner in (b.Constant(), b.Hedge(step_size=0.05), b.PortfolioONS(step_size=0.125))
    )
    stocks = oco_gym.evaluate(
        b.Constant(), "OCO/Experts-Replay-v0", data=-np.log(np.loadtxt(path, delimiter=","))
    )
    best_stock = np.exp(stocks.regret - stocks.cumulative_loss)
    found = best_stock, uniform.wealth, uniform.comparator_wealth, eg.wealth, ons.wealth
    assert np.concatenate(found) == pytest.approx(figures, abs=5e-5)


def test_covers_pair_of_stocks():
    pair = np.loadtxt(data_file("markets/nyse-o.csv"), delimiter=",")[:, [19, 22]]
    result = oco_gym.evaluate(b.Constant(), PORTFOLIO, relatives=pair)
    assert result.comparator_wealth == pytest.approx([73.7012], abs=5e-5)


def test_published_load_forecasts():
    frame = pd.read_csv(data_file("load/experts.csv")).join(
        pd.read_csv(data_file("load/targets.csv"))
    )
    uniform, adaptive = (
        oco_gym.evaluate(p, REGRESSION, data=frame, domain="simplex")
        for p in (b.Constant(), b.AdaHedge())
    )
    single = oco_gym.evaluate(
        b.Constant(), "OCO/Experts-Replay-v0", data=frame.iloc[:, :3].sub(frame["x"], axis=0) ** 2
    )
    totals = (
        single.cumulative_loss - single.regret,
        uniform.cumulative_loss,
        uniform.cumulative_loss - uniform.regret,
    )
    assert np.sqrt(np.concatenate(totals) / 112) == pytest.approx(
        [1479.8, 1560.2, 1442.4], abs=0.05
    )
    assert uniform.comparator[0] == pytest.approx([0.7192, 0.2009, 0.0799], abs=5e-5)
    assert adaptive.cumulative_loss < uniform.cumulative_loss


@pytest.mark.parametrize("learner", [b.OGD, b.Hedge, b.SwordPP, b.CoinBetting, b.META])
def test_constants_from_flat_data(learner):
    flat = np.ones((9, 3))
    result = oco_gym.evaluate(learner(), "OCO/Experts-Replay-v0", data=flat, constants="data")
    assert result.regret == pytest.approx([0], abs=1e-12)
    assert np.isfinite(result.bound).all()


def test_minimax_claims_nothing_for_outcomes_outside_the_domain():
    rows = np.outer([3, -3] * 50, [1, 0, 0, 0, 0])
    options = {"data": rows, "domain": "box", "constants": "data"}
    assert oco_gym.evaluate(b.Minimax(), "OCO/Quadratic-Replay-v0", **options).bound == np.inf
