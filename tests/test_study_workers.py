"""Real worker processes and a real Ray cluster, killed half-way."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from unittest import mock

import pytest

from baselines.cli import main
from baselines.study import compare, load_results

pytestmark = pytest.mark.skipif(os.name != "posix", reason="kills process groups")

AGENTS = """
import os, pathlib, signal, time
import baselines

HERE = pathlib.Path(__file__).parent

class Gated(baselines.OGD):
    def learn(self, feedback):
        for _ in range(2400):
            if not (HERE / "hold").exists():
                break
            time.sleep(0.05)
        super().learn(feedback)

class Fatal(baselines.FTL):
    def learn(self, feedback):
        if (HERE / "fatal").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        super().learn(feedback)
"""

# Ray's API server asks cloud metadata hosts where it runs, even with usage reporting off.
HEAD = """
import sys
from unittest import mock
import ray
from ray._private.node import Node

with mock.patch.object(Node, "start_api_server"):
    context = ray.init(
        "local", num_cpus=2, include_dashboard=False, object_store_memory=80_000_000,
        _temp_dir=sys.argv[1],
    )
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""
LOOPBACK = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

COMMAND = ["compare", "OCO/Linear-Stochastic-v1"]
COMMAND += ["--agents", "ogd,constant,mine:Gated,mine:Fatal,tuned(ogd)"]
COMMAND += ["--episodes", "4", "--horizon", "10", "--out", "out"]


@contextmanager
def started(folder, *flags, env=None, stdout=subprocess.DEVNULL):
    """The study, in a process group of its own that ends with the block."""
    (folder / "mine.py").write_text(AGENTS)
    with (
        (folder / "stderr").open("w") as errors,
        subprocess.Popen(
            [sys.executable, "-m", "baselines.cli", *COMMAND, *flags],
            cwd=folder,
            env=os.environ | (env or {}),
            stdout=stdout,
            stderr=errors,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finished_here(folder):
    """The results, once this process has run what is left of the study."""
    (folder / "mine.py").write_text(AGENTS)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        assert main(COMMAND) == 0
    sys.modules.pop("mine")
    return (folder / "out" / "results.csv").read_bytes()


def wait_half_way(folder, process):
    for _ in range(6000):
        assert process.poll() is None, (folder / "stderr").read_text()
        if all(any(folder.glob(f"out/jobs/{name}-*")) for name in ("ogd", "constant")):
            break
        time.sleep(0.05)


def stop_half_way(folder, how, *flags, env=None):
    """Signal the study once two evaluations are saved, while a third cannot end."""
    (folder / "hold").touch()
    with started(folder, *flags, env=env) as process:
        wait_half_way(folder, process)
        with pytest.raises(ValueError, match="another study is running"):
            compare(COMMAND[1], "ftl", out=folder / "out", overwrite=True)
        os.killpg(process.pid, how)
        status = process.wait(60)
    (folder / "hold").unlink()
    assert {"ogd", "constant"} <= agents(folder) <= {"ogd", "constant", "mine:Fatal"}
    return status


def agents(folder):
    return set(load_results(folder / "out")["agent"])


@pytest.fixture(scope="module", autouse=True)
def shared_bytecode(tmp_path_factory):
    """Where bytecode is not kept, each of the many processes would compile every import again."""
    with pytest.MonkeyPatch.context() as patch:
        if sys.dont_write_bytecode:
            patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return finished_here(tmp_path_factory.mktemp("unbroken"))


@pytest.fixture
def cluster():
    """The environment that leads to a Ray cluster of our own, on loopback."""
    if os.environ.get("CI") != "true":
        pytest.importorskip("ray")
    # Ray needs short paths for its sockets, and writes a token into HOME.
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            [sys.executable, "-c", HEAD, folder],
            env=os.environ | LOOPBACK | {"HOME": folder, "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as head,
    ):
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield LOOPBACK | {"RAY_ADDRESS": address, "RAY_TMPDIR": folder, "HOME": folder}


def survive_a_killed_study_and_a_killed_worker(folder, unbroken, *flags, env=None):
    assert stop_half_way(folder, signal.SIGKILL, *flags, env=env) == -signal.SIGKILL
    kept = {path: path.stat().st_mtime_ns for path in folder.glob("out/jobs/[oc]*")}
    for path in folder.glob("out/jobs/mine-Fatal-*"):
        path.unlink()

    (folder / "fatal").touch()
    with started(folder, *flags, env=env) as process:
        assert process.wait(300) == 1
    assert "mine:Fatal on OCO/Linear-Stochastic-v1, horizon 10: its worker process died" in (
        (folder / "stderr").read_text()
    )
    assert agents(folder) == {"ogd", "constant", "mine:Gated", "tuned(ogd)"}

    (folder / "fatal").unlink()
    assert finished_here(folder) == unbroken
    assert {path: path.stat().st_mtime_ns for path in kept} == kept


def test_local_workers(tmp_path, unbroken):
    survive_a_killed_study_and_a_killed_worker(tmp_path, unbroken, "--jobs", "2")


def test_ray(tmp_path, unbroken, cluster):
    survive_a_killed_study_and_a_killed_worker(tmp_path, unbroken, "--backend", "ray", env=cluster)


def test_ray_uploads_nothing_under_uv_run_though_imported_first():
    if os.environ.get("CI") != "true":
        pytest.importorskip("ray")
    from ray._private import ray_constants, worker
    from ray._private.runtime_env import uv_runtime_env_hook as uv

    def init(**_):
        assert worker._maybe_modify_runtime_env(None, False) is None
        raise ConnectionError

    with (
        mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", True),
        mock.patch.object(uv, "_get_uv_run_cmdline", return_value=["uv", "run", "script.py"]),
        mock.patch.object(uv, "hook", return_value={"working_dir": "."}),
        mock.patch("ray.init", init),
    ):
        with pytest.raises(ConnectionError):
            compare(COMMAND[1], "ogd", backend="ray")
        # The script's own connections are left as they were.
        assert worker._maybe_modify_runtime_env(None, False) == {"working_dir": "."}


@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_workers_end_with_their_parent(tmp_path, how):
    (tmp_path / "hold").touch()
    with started(tmp_path, "--jobs", "2", stdout=subprocess.PIPE) as process:
        wait_half_way(tmp_path, process)
        process.send_signal(getattr(signal, how))
        process.communicate(timeout=20)  # The pipe closes once every descendant has ended.


def test_ctrl_c(tmp_path, unbroken):
    assert stop_half_way(tmp_path, signal.SIGINT) == 130
    (line,) = (tmp_path / "stderr").read_text().splitlines()
    assert "--resume" in line
    assert finished_here(tmp_path) == unbroken
