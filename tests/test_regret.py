"""The figures in `info`, recomputed independently."""

import itertools
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import DOMAINS, GAME_DOMAINS, least_total, losses, play

import baselines
import oco_gym
from oco_gym.domains import DOMAINS as DOMAIN_CLASSES
from oco_gym.registration import latest

every_game = pytest.mark.parametrize(("game", "domain"), GAME_DOMAINS)
SOLVER_NOISE = 2e-7


def assert_certified(game, domain, run, rounds, radius=1.0):
    paid = run["loss"].cumsum()
    for t in rounds:
        least = least_total(game, domain, run["outcome"][:t], radius)
        low, noise = run["regret"][t - 1], SOLVER_NOISE * max(1, abs(least))
        assert low - noise <= paid[t - 1] - least <= low + run["regret_gap"][t - 1] + noise
    assert run["regret_gap"][-1] <= 1e-6 * max(1, abs(paid[-1] - run["regret"][-1]))


@every_game
@pytest.mark.parametrize("adversary", ["Stochastic", "Gradual", "Adaptive"])
def test_true_regret_lies_in_the_certified_interval(game, domain, adversary):
    run = play(latest(f"OCO/{game}-{adversary}"), horizon=90, domain=domain)
    assert_certified(game, domain, run, [1, 3, 22, 83, 90])


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("game", ["Linear", "Quadratic"])
def test_closed_forms_are_exact_in_every_round(game, domain):
    run = play(latest(f"OCO/{game}-Switching"), horizon=450, domain=domain)
    outcomes, paid = run["outcome"], losses(game, run["x"], run["outcome"]).cumsum()
    if game == "Linear":
        order = {"ball": 2, "box": 1, "l1": np.inf}.get(domain)

        def least(z):
            return z.min(axis=1) if order is None else -np.linalg.norm(z, order, axis=1)

        best, own = least(outcomes.cumsum(axis=0)), least(outcomes)
    else:  # the outcomes lie in the domain, and so does their mean
        best, own = [t * outcomes[:t].var(axis=0).sum() for t in range(1, 451)], np.zeros(450)
    assert run["regret"] == pytest.approx(paid - best, abs=1e-9)
    assert run["dynamic_regret"] == pytest.approx(paid - own.cumsum(), abs=1e-9)
    assert not run["regret_gap"].any()


@every_game
def test_dynamic_regret_uses_each_rounds_least_loss(game, domain):
    run = play(latest(f"OCO/{game}-Stochastic"), horizon=4, domain=domain)
    least = [least_total(game, domain, outcome[None]) for outcome in run["outcome"]]
    assert run["dynamic_regret"] == pytest.approx((run["loss"] - least).cumsum(), abs=1e-6)


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("game", ["Logistic", "Regression", "Quadratic"])
@pytest.mark.parametrize("kind", ["rank one", "duplicates", "separable", "scales", "zero", "wide"])
def test_awkward_data(game, domain, kind):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(100, 4))
    features = {
        "rank one": features[:, :1] * [1, -2, 0.5, 0],
        "duplicates": features[:, [0, 0, 1, 1]],
        "separable": 10 * features,
        "scales": features * [100, 1, 1, 0.01],
        "zero": 0 * features,
        "wide": rng.normal(size=(20, 70)),
    }[kind]
    labels = (
        features[:, 0] + features[:, 2] + (kind != "separable") * rng.normal(size=len(features))
    )
    data = np.c_[features, np.where(labels > 0, 1, -1) if game == "Logistic" else labels]
    radius = 1 if domain == "simplex" else 3
    run = play(f"OCO/{game}-Replay-v0", data=data, domain=domain, radius=radius)
    assert_certified(game, domain, run, [2, len(data) - 3, len(data)], radius)


def test_duplicate_constant_and_crashing_assets():
    relatives = np.exp(np.random.default_rng(0).normal(0, 0.1, (150, 5)))
    relatives[:, 1], relatives[:, 2], relatives[40, 3:] = relatives[:, 0], 1.0, (1e-6, 500)
    run = play("OCO/Portfolio-Replay-v0", baselines.Constant(), relatives=relatives)
    assert_certified("Portfolio", "simplex", run, [39, 41, 100, 150])
    best = run["last"]["comparator"]
    assert best.min() >= 0
    assert best.sum() == pytest.approx(1, abs=1e-12)
    assert np.log(relatives @ best).sum() >= np.log(relatives).sum(axis=0).max() - 1e-9


def gradients(game, x, outcome):
    """Central differences at each row of x."""
    outcomes, steps = np.tile(outcome, (len(x), 1)), 1e-5 * np.eye(x.shape[1])
    return (
        np.transpose([losses(game, x + h, outcomes) - losses(game, x - h, outcomes) for h in steps])
        / 2e-5
    )


@every_game
def test_gradient_deviation_and_variation(game, domain):
    options = {} if game == "Guessing" else {"dim": 2}
    run = play(latest(f"OCO/{game}-Stochastic"), horizon=12, domain=domain, **options)
    x, outcomes, last = run["x"], run["outcome"], run["last"]
    space = DOMAIN_CLASSES[domain](2)
    angles = np.linspace(0, 2 * np.pi, 4001)
    border = space.project(3 * np.c_[np.cos(angles), np.sin(angles)])
    probes, centre = (
        (np.array([[0.0], [1]]), [0.5]) if game == "Guessing" else (border, space.centre)
    )
    probes = np.vstack([x, centre, probes])
    fields = np.array([gradients(game, probes, outcome) for outcome in outcomes])
    own = np.arange(12)
    assert run["gradient"] == pytest.approx(fields[own, own], abs=1e-7)
    norm = np.inf if game == "Experts" else 2
    shifts = np.linalg.norm(np.diff(fields, axis=0, prepend=0), norm, axis=2) ** 2
    assert last["played_deviation"] == pytest.approx(shifts[own, own].sum(), rel=1e-6)
    if game in ("Logistic", "Regression", "Portfolio"):
        assert last["deviation"] >= shifts.max(axis=1).sum() * (1 - 1e-6)
    else:
        assert last["deviation"] == pytest.approx(shifts.max(axis=1).sum(), rel=1e-5)
    varied = outcomes if game == "Portfolio" else fields[:, 12]
    assert last["variation"] == pytest.approx(12 * varied.var(axis=0).sum(), rel=1e-6)


def test_path_length_by_hand():
    last = play("OCO/Linear-Replay-v0", data=[[2, 0], [0, 3], [0, -1], [0, -5]])["last"]
    assert last["path_length"] == pytest.approx(2**0.5 + 2)
    assert play("OCO/Guessing-Replay-v0", data=[0.5, 0.1, 0.9])["last"][
        "path_length"
    ] == pytest.approx(1.2)


@pytest.mark.parametrize(
    "game", ["Guessing", "Quadratic", "Logistic", "Regression", "Portfolio", "Linear", "Experts"]
)
def test_pseudo_regret_is_against_the_laws_optimum(game):
    """Against the true optimum the excess stays bounded; against another it would grow as T."""
    result = oco_gym.evaluate(
        baselines.Constant(), latest(f"OCO/{game}-Stochastic"), 24, horizon=4000
    )
    excess = result.regret - result.pseudo_regret
    assert excess.min() >= -1e-6
    assert excess.mean() < 0.04 * result.regret.mean()
    assert "pseudo_regret" not in play(latest(f"OCO/{game}-Switching"), horizon=3)["last"]


@given(arrays(float, (6, 3), elements=st.floats(0, 1)), st.integers(0, 6))
def test_switching_regret_against_brute_force(rows, switches):
    result = oco_gym.evaluate(
        baselines.Constant(), "OCO/Experts-Replay-v0", data=rows, comparator_switches=switches
    )
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    allowed = paths[np.count_nonzero(np.diff(paths), axis=1) <= switches]
    best = rows[np.arange(6), allowed].sum(axis=1).min()
    assert result.switching_regret[0] == pytest.approx(rows.mean(axis=1).sum() - best)


@pytest.mark.parametrize("game", ["Guessing", "Linear", "Experts", "Quadratic", "Regression"])
@pytest.mark.parametrize("adversary", ["Gradual", "Adaptive"])
def test_memory_does_not_grow_with_the_horizon(game, adversary):
    import gymnasium as gym

    def peak(horizon):
        tracemalloc.start()
        envs = gym.make_vec(latest(f"OCO/{game}-{adversary}"), 8, horizon=horizon)
        envs.reset(seed=0)
        for _ in range(horizon):
            envs.step(np.zeros(envs.action_space.shape))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(3)
    assert peak(2000) < peak(600) + 1400 * 8 * 8 / 2  # under half a number for each added step


@pytest.mark.parametrize("size", [1e6, 1.7e9])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_one_huge_feature_on_the_ball(size, order):
    """Its weight is tiny, so the optimum is that of the same data with the feature rescaled."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 3)) * [1, 1, 0.2] + [0, 0, 1]
    labels = np.where(rng.random(300) < 1 / (1 + np.exp(-2 * features[:, 0] - 0.5)), 1, -1)
    data = np.c_[(features * [1, 1, size])[:, order], labels]
    result = oco_gym.evaluate(baselines.Constant(), "OCO/Logistic-Replay-v0", data=data, radius=9)
    least = least_total("Logistic", "ball", np.c_[features, labels], radius=9)
    assert result.regret == pytest.approx([300 * np.log(2) - least], abs=1e-6)


def test_data_without_noise_is_certified_by_its_least_losses():
    features = 1e4 * np.random.default_rng(0).normal(size=(50, 3))
    data = np.c_[features, features @ [1, 2, 3]]
    assert play("OCO/Regression-Replay-v0", data=data, radius=1e4)["regret_gap"][-1] < 1e-6


@pytest.mark.parametrize("score", [0.01, 1, 6])
def test_logistic_beta_holds_between_all_margins_and_is_tight(score):
    env = gym.make("OCO/Logistic-Replay-v0", data=[[1.0, 1]], radius=score, constants="data")
    margins = np.linspace(-score, score, 1000)
    values, slopes = np.logaddexp(0, -margins), -1 / (1 + np.exp(margins))
    x, u = np.nonzero(~np.eye(1000, dtype=bool))
    linear = slopes[x] * (margins[u] - margins[x])
    largest = ((values[u] - values[x] - linear) / linear**2).min()
    assert 0.99 * largest < env.unwrapped.problem.constants.beta <= largest * (1 + 1e-4)
