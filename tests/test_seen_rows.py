"""An agent is refused on rows that it was trained or tuned on."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from support import needs

import baselines
from baselines.cli import main
from baselines.study import compare, tune
from oco_gym import evaluate
from oco_gym.evaluation.seen_rows import check_unseen, record_rows
from oco_gym.spec import Spec

EXPERTS = "OCO/Experts-Replay-v0"
ROWS = np.random.default_rng(0).random((100, 3))
COINS = np.random.default_rng(0).integers(2, size=(4000, 1))
ONE_HOT = np.eye(3)[np.random.default_rng(0).integers(3, size=400)]
TRAIN, TEST = {"split": "train"}, {"split": "test"}


@pytest.fixture(scope="module")
def rl():
    needs("sb3_contrib")
    return baselines.rl


@pytest.fixture(scope="module")
def leaky(rl):
    return rl.train(EXPERTS, steps=1, data=ROWS, split="train", train_fraction=0.95)


@pytest.mark.parametrize(
    ("then", "now", "refused"),
    [
        (TRAIN, TEST, False),
        (TEST, TRAIN, False),
        (TRAIN | {"train_fraction": 0.71}, TEST, True),
        ({}, TEST, True),
        (TRAIN, {}, True),
        ({"horizon": 70}, TEST, False),
        ({"horizon": 70, "window": "random"}, TEST, True),
        (TEST, {"horizon": 70}, False),
        ({"data": ROWS[:71]}, TEST, True),
        ({"data": ROWS[:70]}, TEST, False),
        ({}, {"data": ROWS[40:44]}, True),
        ({}, {"data": np.nextafter(ROWS[40:60], 1)}, True),
        ({"data": ROWS[:50]}, {"data": ROWS[46:]}, True),
        ({"data": ROWS[:50]}, {"data": ROWS[50:]}, False),
        ({"data": ROWS[:1]}, {"data": ROWS[1:2]}, False),
        ({"data": COINS[:2000]}, {"data": COINS[2000:]}, False),
        ({"data": COINS[:2000]}, {"data": COINS[1500:]}, True),
        ({"data": ONE_HOT[:200]}, {"data": ONE_HOT[200:]}, False),
        (TRAIN | {"data": np.ones((20, 3))}, TEST | {"data": np.ones((20, 3))}, False),
        ({}, {"allow_seen_rows": True}, False),
    ],
)
def test_shared_rows_are_found_and_chance_repeats_are_not(then, now, refused):
    then, now = (Spec.of("OCO/Linear-Replay-v0", **{"data": ROWS} | o) for o in (then, now))
    agent = baselines.Constant()
    agent.seen_rows = json.loads(json.dumps(record_rows(then)))
    if refused:
        with pytest.raises(ValueError, match=r"overlap.*allow_seen_rows=True"):
            check_unseen(agent, now)
    else:
        check_unseen(agent, now)


def test_the_hashes_that_saved_agents_hold_do_not_change():
    (record,) = record_rows(Spec.of(EXPERTS, data=np.arange(8).reshape(4, 2)))
    assert (record["runs"], record["digest"][:16]) == ("3ba1bcd5e4484f74", "c2d2fbfda32170ef")


def test_a_tuned_learner_is_refused_also_inside_a_safeguard():
    tuned = tune(baselines.Hedge, EXPERTS, data=ROWS, split="test", train_fraction=0.95)
    evaluate(tuned, EXPERTS, data=ROWS, split="test", train_fraction=0.95)
    for agent in (tuned, baselines.Safeguard(tuned), baselines.Safeguard(baselines.OGD(), tuned)):
        with pytest.raises(ValueError, match="overlap"):
            evaluate(agent, EXPERTS, data=ROWS, split="test")


def test_tuning_on_the_evaluated_rows_can_be_asked_for():
    assert not compare(EXPERTS, "tuned(hedge)", data=ROWS, allow_seen_rows=True).failures
    with pytest.raises(ValueError, match="True or False"):
        compare(EXPERTS, "hedge", data=ROWS, allow_seen_rows="no")


def test_a_trained_agent_is_refused_however_it_travels(rl, leaky, tmp_path):
    path = leaky.save(tmp_path / "agent.zip")
    for agent in (leaky, rl.load(path), pickle.loads(pickle.dumps(leaky))):
        with pytest.raises(ValueError, match="overlap"):
            evaluate(agent, EXPERTS, deterministic=False, data=pd.DataFrame(ROWS), split="test")
    for agent in (path, f"safeguard({path})", leaky):
        with pytest.raises(ValueError, match="overlap"):
            compare(EXPERTS, [agent], data=ROWS, split="test")
    assert not compare(EXPERTS, [path], data=ROWS, split="test", train_fraction=0.95).failures


def test_an_agent_without_hashes_is_judged_by_its_split(rl, leaky):
    metadata = {name: value for name, value in leaky.metadata.items() if name != "seen_rows"}
    agent = rl.TrainedAgent(leaky.model, metadata)
    evaluate(agent, EXPERTS, data=ROWS, split="test", train_fraction=0.95)
    with pytest.raises(ValueError, match="may have been trained"):
        evaluate(agent, EXPERTS, data=ROWS, split="test")


def test_the_command_refuses_until_asked_by_name(rl, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(ROWS, columns=list("abc")).to_csv("rows.csv", index=False)
    assert main(f"train {EXPERTS} --steps 1 --option data=rows.csv --out a.zip".split()) == 0
    command = f"compare {EXPERTS} --data rows.csv -a a.zip -o split=test"
    assert main(command.split()) == 2
    assert "a.zip was trained or tuned on rows that overlap" in capsys.readouterr().err
    assert main(f"{command} -o allow_seen_rows=True".split()) == 0
