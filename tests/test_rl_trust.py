"""Opening a file of ours imports and unpickles nothing that the user did not name."""

import importlib
import os
import sys

import gymnasium as gym
import pytest

if not os.environ.get("CI"):
    pytest.importorskip("sb3_contrib")

from stable_baselines3 import PPO

from baselines import rl
from baselines.study import audit, compare

LINEAR = "OCO/Linear-Stochastic-v1"
MARKER = """
import oco_gym
from oco_gym.domains import DOMAINS
from oco_gym.losses import LinearLoss

Loss, Ball = LinearLoss, DOMAINS["ball"]
oco_gym.register("Marker/Own-v0", adversary="Stochastic")

def schedule(left):
    return 1e-3
"""
NAMES = [{"env_id": "marker:Marker/Own-v0"}, {"loss": "marker:Loss"}, {"domain": "marker:Ball"}]


@pytest.fixture(autouse=True)
def marker(tmp_path, monkeypatch):
    (tmp_path / "marker.py").write_text(MARKER)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    forget()


def forget():
    sys.modules.pop("marker", None)
    gym.registry.pop("Marker/Own-v0", None)


@pytest.fixture(scope="module")
def ppo():
    return rl.train(LINEAR, steps=1, horizon=3)


def saved(agent, folder, env_id=LINEAR, **options):
    metadata = agent.metadata | {"env_id": env_id, "options": agent.metadata["options"] | options}
    return rl.TrainedAgent(agent.model, metadata).save(folder / "agent.zip")


@pytest.mark.parametrize("study", [compare, audit])
@pytest.mark.parametrize("names", NAMES, ids=str)
def test_a_name_in_the_metadata_is_not_imported(ppo, tmp_path, study, names):
    with pytest.raises(ValueError, match=r"agent\.zip .* import it first or pass the .*marker:"):
        study(agents=[saved(ppo, tmp_path, **names)], episodes=2)
    assert "marker" not in sys.modules


@pytest.mark.parametrize("loss", ["os:marker.Loss", "os:marker.__class__", "marker:__class__"])
def test_nor_is_it_imported_by_a_detour(ppo, tmp_path, monkeypatch, loss):
    monkeypatch.setattr(os, "__getattr__", importlib.import_module, raising=False)
    with pytest.raises(ValueError, match="not imported"):
        compare(agents=[saved(ppo, tmp_path, loss=loss)], episodes=2)
    assert "marker" not in sys.modules


@pytest.mark.parametrize("imported", [True, False])
@pytest.mark.parametrize("names", NAMES, ids=str)
def test_it_plays_once_the_user_imports_or_names_it(ppo, tmp_path, names, imported):
    path, given = saved(ppo, tmp_path, **names), {} if imported else dict(names)
    if imported:
        importlib.import_module("marker")
    study = compare(given.pop("env_id", None), [path], episodes=2, **given)
    assert (study.failures, len(study.results)) == ({}, 2)


@pytest.mark.parametrize("loss", ["oco_gym.losses:LinearLoss", "oco_gym.losses.linear:LinearLoss"])
def test_a_built_in_class_needs_no_naming(ppo, tmp_path, loss):
    assert not compare(agents=[saved(ppo, tmp_path, loss=loss)], episodes=2).failures


def test_an_sb3_file_in_a_results_folder_is_not_unpickled(tmp_path):
    folder = tmp_path / "results"
    settings = {"steps": 1, "training_seeds": 1, "episodes": 2, "horizon": 3, "out": folder}
    compare(LINEAR, "ppo", **settings)
    (planted,) = folder.glob("agents/*")
    PPO("MlpPolicy", gym.make(LINEAR), importlib.import_module("marker").schedule).save(planted)
    content = planted.read_bytes()
    forget()
    with pytest.raises(ValueError, match="pickles"):
        rl.load(planted, allow_pickle=False)
    for job in folder.glob("jobs/*"):
        job.unlink()
    compare(LINEAR, "ppo", **settings)
    assert "marker" not in sys.modules
    planted.write_bytes(content)  # the study trained again in its place
    rl.load(planted)
    assert "marker" in sys.modules
