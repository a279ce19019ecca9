import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import baselines
from baselines.study import compare, tune, tuning
from baselines.study.summary import crossed_estimate, pooled_curve
from oco_gym import evaluate
from oco_gym.evaluation.plots import Curve

STOCHASTIC = "OCO/Linear-Stochastic-v1"


def test_interval_by_hand():
    # Seeds' means are 1, 2, 3 and episodes' means 1, 3; t(2) = 4.302653 and t(1) = 12.706205.
    mean, low, high = crossed_estimate(np.array([[0.0, 2], [1, 3], [2, 4]]))
    assert (mean, mean - low) == pytest.approx((2, high - mean))
    assert high - mean == pytest.approx(math.hypot(4.302653 / 3**0.5, 12.706205))


def test_repeating_one_sample_adds_no_precision():
    assert math.isnan(crossed_estimate(np.full((1, 256), 3.0)).low)
    seeds = np.array([[1.0], [2.0], [3.0]])
    assert crossed_estimate(seeds.repeat(256, axis=1)).high == pytest.approx(2 + 4.302653 / 3**0.5)


@pytest.mark.parametrize("seed_spread", [0.0, 0.2, 3.0])
def test_interval_covers_the_truth_whichever_source_of_noise_leads(seed_spread):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(500):
        samples = seed_spread * rng.normal(size=(3, 1)) + rng.normal(size=32)
        _, low, high = crossed_estimate(samples + 0.5 * rng.normal(size=(3, 32)))
        covered += low < 0 < high
    assert covered >= 0.93 * 500


def test_differences_are_paired():
    study = compare(STOCHASTIC, "ftl,ogd", episodes=16, horizon=30, seed=3)
    ftl, ogd = (
        evaluate(learner, STOCHASTIC, 16, 3, horizon=30)
        for learner in (baselines.FTL(), baselines.OGD())
    )
    row = study.summary.set_index("agent").loc["ftl"]
    found = row[["difference", "difference_low", "difference_high"]].tolist()
    assert found == pytest.approx(list(ftl.difference(ogd)))


@given(st.floats(-25, 25))
def test_search_widens_until_the_best_step_is_inside(best):
    power, _ = tuning._search(lambda power: abs(power - best))
    assert abs(power - best) <= 0.25 + 1e-9


def test_tuning_helps_on_episodes_that_it_never_saw(monkeypatch):
    env_id, seen = "OCO/Experts-Stochastic-v0", set()

    def watched(*arguments, **options):
        seen.update((result := evaluate(*arguments, **options)).keys)
        return result

    monkeypatch.setattr(tuning, "evaluate", watched)
    learner = tune(partial(baselines.Hedge, schedule="anytime"), env_id, horizon=50)
    tuned, theory = (
        evaluate(agent, env_id, horizon=50) for agent in (learner, baselines.Hedge(None, "anytime"))
    )
    assert learner.schedule == "anytime"
    assert tuned.difference(theory).high < 0
    assert seen
    assert seen.isdisjoint(tuned.keys)


def test_a_learner_without_a_step_comes_back_as_it_is():
    assert isinstance(tune(baselines.FTL, STOCHASTIC), baselines.FTL)


def test_tuning_on_replay_never_sees_the_evaluated_rows():
    env_id, rows = "OCO/Guessing-Replay-v0", np.random.default_rng(0).uniform(0.7, 0.9, 60)
    with pytest.raises(ValueError, match="split=test"):
        tune(baselines.OGD, env_id, data=rows)
    changed = np.concatenate([rows[:42], np.arange(18) % 2])
    first, second = (tune(baselines.OGD, env_id, data=d, split="test") for d in (rows, changed))
    assert first.step_size == second.step_size
    assert 0.1 < first.step_size < 1  # A step of 1/2 jumps to the last outcome.


def test_a_curves_band_joins_the_spread_of_training_seeds_to_that_of_episodes():
    curves = [Curve(np.array([9]), np.array([mean]), np.array([1.5])) for mean in (1.0, 2.0, 3.0)]
    pooled = pooled_curve(curves)
    assert pooled.mean == pytest.approx([2])
    assert pooled.margin == pytest.approx([math.hypot(4.302653 / 3**0.5, 1.5)])
