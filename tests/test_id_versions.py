"""Ids without a version, and what was stored under a version that is gone."""

from pathlib import Path

import gymnasium as gym
import pytest

import baselines
import oco_gym
from baselines.study import audit, compare, load_results

OLD, NEW = "OCO/Linear-Stochastic-v0", "OCO/Linear-Stochastic-v1"
AGENT = str(Path(__file__).with_name("stored") / "agent-1.zip")  # saved by release 0.1.0


def test_nine_ids_are_at_version_1():
    assert {env_id[4:-3] for env_id in oco_gym.ids(replay=True) if env_id[-3:] != "-v0"} == {
        f"{game}-{adversary}"
        for game in ("Linear", "Quadratic", "Regression")
        for adversary in ("Stochastic", "Switching", "Mixture")
    }


def test_a_version_that_is_gone_names_the_next():
    outdated = pytest.warns(DeprecationWarning, match="out of date")
    with pytest.raises(gym.error.DeprecatedEnv, match=NEW), outdated:
        gym.make(OLD)
    with pytest.raises(ValueError, match=f"no {OLD}; use {NEW}"):
        oco_gym.evaluate(baselines.OGD(), OLD)


def test_an_id_without_a_version_is_recorded_as_the_latest(tmp_path):
    assert oco_gym.evaluate(baselines.OGD(), NEW[:-3], 1, horizon=2).env_id == NEW
    compare([NEW[:-3], NEW, "OCO/Linear-Gradual"], "ogd", episodes=1, horizon=9, out=tmp_path)
    assert load_results(tmp_path)["env"].tolist() == [NEW, "OCO/Linear-Gradual-v0"]


def test_an_agent_of_a_version_that_is_gone_plays_the_latest():
    (row,) = compare(agents=AGENT, episodes=1).results.to_dict("records")
    assert (row["trained_on"], row["env"]) == (OLD, NEW)
    assert set(audit(AGENT, episodes=2).summary["trained_on"]) == {"Stochastic"}
