import errno
import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import baselines
from baselines.study import Comparison, compare, load_results
from oco_gym import evaluate

ID = "OCO/Linear-Stochastic-v1"
SMALL = {"episodes": 3, "horizon": 5}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return compare(ID, "ogd,ftl,constant", out=tmp_path_factory.mktemp("finished"), **SMALL).folder


def test_numbers_are_exact_and_the_run_is_described(finished):
    frame = load_results(finished)
    expected = evaluate(baselines.OGD(), ID, **SMALL).regret.tolist()
    assert frame.loc[frame["agent"] == "ogd", "regret"].tolist() == expected
    written = pd.read_csv(finished / "results.csv", converters={"regret": float})
    assert written["regret"].tolist() == frame["regret"].tolist()
    pd.testing.assert_frame_equal(written, frame)
    run = frame.attrs["run"]
    assert run == json.loads((finished / "run.json").read_text())
    assert (run["format_version"], run["versions"]["numpy"]) == (2, np.__version__)
    assert run["settings"]["envs"][0]["options"]["horizon"] == 5


def test_names_stay_text(tmp_path):
    names = ["=1+1", "@SUM(A1)", "-2", "NA", "007", "'quoted", "a,\n../b", "$\\x$", "学习"]
    compare(ID, dict.fromkeys(names, "constant"), out=tmp_path, episodes=1, horizon=2)
    assert load_results(tmp_path)["agent"].tolist() == names
    written = pd.read_csv(tmp_path / "results.csv", dtype=str, keep_default_na=False)
    assert written["agent"].tolist() == ["'=1+1", "'@SUM(A1)", "'-2", *names[3:]]


def test_a_finished_study_is_reused_untouched(finished):
    before = {path: path.stat().st_mtime_ns for path in finished.rglob("?*.*")}
    assert compare(ID, "ogd,ftl,constant", out=finished, **SMALL).resumed == 3
    assert {path: path.stat().st_mtime_ns for path in finished.rglob("?*.*")} == before


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"episodes": 4}, {"horizon": 6}, {"dim": 2}, {"agents": "ogd"}]
)
def test_other_settings_are_refused(finished, change):
    before = contents(finished)
    with pytest.raises(ValueError, match=rf"other settings \({next(iter(change))}\)"):
        compare(ID, out=finished, **{"agents": "ogd,ftl,constant"} | SMALL | change)
    assert contents(finished) == before


def test_changed_data_is_refused(tmp_path):
    (data := tmp_path / "y.csv").write_text("y\n0.25\n0.5\n")

    def run():
        return compare("OCO/Guessing-Replay-v0", "ogd", data=data, out=tmp_path)

    assert (run().resumed, run().resumed) == (0, 1)
    data.write_text("y\n0.25\n0.75\n")
    with pytest.raises(ValueError, match=r"other settings \(data\)"):
        run()


def test_overwrite_is_needed_and_spares_other_files(tmp_path):
    for name in ("results.csv", "notes.txt"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(ValueError, match=r"holds results\.csv"):
        compare(ID, "ogd", out=tmp_path, **SMALL)
    assert (tmp_path / "results.csv").read_text() == "mine"
    for agent in ("ogd", "ftl"):
        compare(ID, agent, out=tmp_path, overwrite=True, **SMALL)
    assert set(pd.read_csv(tmp_path / "results.csv")["agent"]) == {"ftl"}
    assert len(os.listdir(tmp_path / "jobs")) == 1
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_folder_is_locked_until_its_plots_are_written(tmp_path, monkeypatch):
    plot = Comparison.plot

    def intrude(study):
        monkeypatch.undo()
        with pytest.raises(ValueError, match="another study is running"):
            compare(ID, "ftl", out=tmp_path, overwrite=True, **SMALL)
        return plot(study)

    monkeypatch.setattr(Comparison, "plot", intrude)
    compare(ID, "ogd", out=tmp_path, **SMALL)
    assert set(load_results(tmp_path)["agent"]) == {"ogd"}


def test_a_full_disk_loses_nothing_finished(tmp_path, finished, monkeypatch):
    room = iter(range(2))  # run.json and one job

    def sync(descriptor):
        if next(room, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        with pytest.raises(OSError, match="No space left on device; finished jobs are kept"):
            compare(ID, "ogd,ftl,constant", out=tmp_path, **SMALL)
    assert set(load_results(tmp_path)["agent"]) == {"ogd"}
    assert compare(ID, "ogd,ftl,constant", out=tmp_path, **SMALL).resumed == 1
    assert contents(tmp_path) == contents(finished)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "no run.json"),
        ('{"format_version": 3}', "format version 3.*upgrade"),
        ('{"format_ver', "damaged"),
        ('{"epochs": 3}', "not written by oco-gym"),
    ],
)
def test_unreadable_folders(tmp_path, text, message):
    if text:
        (tmp_path / "run.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        load_results(tmp_path)


@pytest.mark.parametrize("text", ["", "{}", "[]", '{"step_size": 9.0}', "another seed's"])
@pytest.mark.parametrize(("name", "kept"), [("tuned-*seed0*", 1), ("ftl-*", 2)])
def test_a_damaged_job_runs_again_with_those_that_need_it(tmp_path, name, kept, text):
    def run():
        return compare(ID, "ftl,tuned(ogd)", out=tmp_path, resume=True, **SMALL)

    run()
    whole, (path,) = contents(tmp_path), tmp_path.glob(f"jobs/{name}")
    other = path.read_text().replace('"seed": 0', '"seed": 1')
    path.write_text(other if text == "another seed's" else text)
    assert run().resumed == kept
    assert contents(tmp_path) == whole


def test_loading_names_a_damaged_job(tmp_path, finished):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    next(tmp_path.glob("jobs/ftl-*")).write_text("{}")
    with pytest.raises(ValueError, match=r"ftl-.* is damaged"):
        load_results(tmp_path)


def test_an_agent_that_cannot_travel_is_refused():
    learner = baselines.OGD()
    learner.lock = threading.Lock()
    with pytest.raises(ValueError, match="must pickle"):
        compare(ID, learner)


def test_a_folder_of_format_1_opens_whole():
    """tests/stored is never rewritten: later releases must read what this one wrote."""
    frame = load_results(Path(__file__).parent / "stored" / "results-1")
    assert frame[["agent", "episode", "regret"]].to_numpy().tolist() == [
        ["ftl", 0, 2.5],
        ["ftl", 1, 2.5],
    ]
    assert frame.attrs["run"]["format_version"] == 1


def test_built_in_jobs_of_format_1_resume(tmp_path, monkeypatch):
    stored = Path(__file__).parent / "stored" / "results-1-prepared"
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    agents = ["ftl", "tuned(ogd)", "baselines:OGD"]
    assert load_results(stored)["agent"].tolist()[::2] == agents

    def run(**flags):
        small = {"episodes": 2, "horizon": 3, "dim": 1}
        study = compare("OCO/Linear-Alternating-v0", agents, out=tmp_path, **small, **flags)
        assert study.results["regret"].tolist() == pytest.approx(load_results(stored)["regret"])
        return study.resumed

    monkeypatch.setattr("baselines.study.folder.version", lambda name: "0.1.0")
    assert (run(resume=True), run(), run(resume=True)) == (4, 3, 4)
    next(tmp_path.glob("jobs/*seed0*")).write_text("{}")
    assert run(resume=True) == 2
