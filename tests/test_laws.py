"""The games' laws keep their secret, and their optima are right."""

import gymnasium as gym
import numpy as np
import pytest
from support import GAME_DOMAINS, losses

import baselines
import oco_gym
from oco_gym.draws import Draws
from oco_gym.registration import GAMES, latest
from oco_gym.spec import Spec


def law(game, rounds, games=4, **options):
    """The started adversary, and its outcomes shaped (games, rounds, width)."""
    options |= {} if game == "Guessing" else {"dim": 3}
    spec = Spec.of(f"OCO/{game}-Stochastic", horizon=rounds, **options)
    adversary = spec.adversary.started(Draws(np.arange(games, dtype=np.uint64)))
    return adversary, adversary.outcomes(range(1, rounds + 1)).swapaxes(0, 1)


@pytest.mark.parametrize(("game", "domain"), [p for p in GAME_DOMAINS if p[0] != "Guessing"])
def test_the_same_outcomes_occur_under_every_hidden_parameter(game, domain):
    _, outcomes = law(game, 20_000, domain=domain)
    if game == "Regression":  # the outermost labels are too rare to count on
        outcomes = [rows[np.abs(rows[:, -1]) < 0.2] for rows in outcomes]
    first, *others = (np.unique(rows, axis=0) for rows in outcomes)
    assert 1 < len(first) <= 24
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("signal", [None, 0.15, 1])
@pytest.mark.parametrize(("game", "domain"), GAME_DOMAINS)
def test_the_stated_optimum_is_that_of_a_long_sample(game, domain, signal):
    adversary, outcomes = law(game, 100_000, 1, domain=domain, signal=signal)
    result = oco_gym.evaluate(
        baselines.Constant(),
        f"OCO/{game}-Replay",
        domain=domain,
        **{"relatives" if game == "Portfolio" else "data": outcomes[0]},
    )
    least = result.cumulative_loss[0] - result.regret[0]
    # The sample's own best gains only a few variances on the law's.
    assert 0 <= losses(game, adversary.optimum[0], outcomes[0]).sum() - least + 1e-6 < 15


@pytest.mark.parametrize("game", GAMES)
def test_signal_sets_what_there_is_to_learn(game):
    none, weak, full = (
        oco_gym.evaluate(
            baselines.Constant(), f"OCO/{game}-Stochastic", 16, horizon=2000, signal=signal
        ).pseudo_regret.mean()
        for signal in (0, 0.4, 1)
    )
    assert abs(none) < weak / 5
    assert 2 < weak < full


@pytest.mark.parametrize("game", GAMES)
def test_switching_takes_the_same_signal(game):
    stochastic, switching = (
        oco_gym.evaluate(baselines.Constant(), f"OCO/{game}-{name}", 2, signal=0.3, **more).regret
        for name, more in (("Stochastic", {}), ("Switching", {"switches": 0}))
    )
    assert switching == pytest.approx(stochastic)


@pytest.mark.parametrize("signal", [-0.1, 1.5, "strong", float("nan")])
def test_a_bad_signal_is_refused(signal):
    with pytest.raises(ValueError, match="signal must be"):
        gym.make(latest("OCO/Linear-Switching"), signal=signal)
