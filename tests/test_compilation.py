"""The compiled round against the interpreted one, and the cache of compiled code."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from support import ALL_IDS, options_for
from trajectories import trajectory

import baselines as b
import oco_gym
from baselines.learners.kernel_learner import KernelLearner
from oco_gym import domains
from oco_gym.evaluation import stretch
from oco_gym.numerics import composition
from oco_gym.numerics.kernels import kernel
from oco_gym.registration import latest


@pytest.mark.parametrize("env_id", ALL_IDS)
@pytest.mark.parametrize("variant", ["default", "bandit history", "leader", "long"])
def test_the_compiled_and_the_interpreted_round_agree(env_id, variant, monkeypatch):
    compiled = trajectory(env_id, variant)
    monkeypatch.setattr(composition, "is_compilable", lambda part: False)
    for name, values in trajectory(env_id, variant).items():
        np.testing.assert_allclose(values, compiled[name], rtol=1e-9, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_every_built_in_id_plays_compiled(env_id):
    envs = gym.make_vec(env_id, 30, **options_for(env_id))
    envs.reset(seed=0)
    assert composition.is_compilable(envs._cohorts[0].engine.round)


def counted(learner, monkeypatch):
    """The rounds that the learner is given from Python."""
    rounds, update = [], type(learner).update
    monkeypatch.setattr(type(learner), "update", lambda *a: rounds.append(update(*a)))
    return rounds


REPLAY = {"data": np.random.default_rng(0).normal(size=(1100, 3))}
STRETCHES = [
    *[
        (cls(), "Experts-Switching", {})
        for cls in b.LEARNERS.values()
        if issubclass(cls, KernelLearner)
    ],
    (b.OGD(schedule="anytime"), "Experts-Replay", REPLAY),
    (b.Hedge(schedule="anytime"), "Experts-Replay", REPLAY),
    (b.META(), "Experts-Replay", REPLAY),
    (b.META(), "Quadratic-Gradual", {}),
    (b.OGD(), "Portfolio-Mixture", {}),
]


@pytest.mark.parametrize(("learner", "name", "options"), STRETCHES, ids=str)
def test_a_compiled_stretch_plays_as_the_learner_does(learner, name, options, monkeypatch):
    def run():
        return oco_gym.evaluate(learner, latest(f"OCO/{name}"), 3, horizon=1100, **options)

    from_python = counted(learner, monkeypatch)
    compiled = run()
    assert (len(from_python) < 40, learner.t) == (True, 1100)
    monkeypatch.setattr(stretch, "SHORTEST_COMPILED", 10**9)
    stepped = run()
    assert len(from_python) >= 1100
    assert compiled.regret_curve == pytest.approx(stepped.regret_curve, abs=1e-8)
    for metric, values in stepped.figures().items():
        assert compiled.figures()[metric] == pytest.approx(values, abs=1e-8)


def test_a_subclass_of_a_compiled_learner_plays_its_own_update():
    class Frozen(b.OGD):
        def learn(self, feedback):
            before = self.x
            super().learn(feedback)
            self.x = before

    frozen, still = (
        oco_gym.evaluate(agent, "OCO/Experts-Switching-v0", 2, horizon=1100)
        for agent in (Frozen(), b.Constant())
    )
    assert frozen.regret.tolist() == still.regret.tolist()


def test_a_wrapped_or_patched_learner_is_not_bypassed():
    class Still:
        def __init__(self):
            self.inner = b.OGD()

        def act(self, observation):
            return self.inner.domain.centres(2)

        def __getattr__(self, name):
            return getattr(self.inner, name)

    wrapper, patched = Still(), b.OGD()
    wrapper.reset, wrapper.update = wrapper.inner.reset, wrapper.inner.update
    patched.learn = lambda feedback: None
    still, *others = (
        oco_gym.evaluate(agent, "OCO/Experts-Switching-v0", 2, horizon=1100).regret.tolist()
        for agent in (b.Constant(), wrapper, patched)
    )
    assert others == [still, still]


def test_a_stretch_stops_at_a_point_that_is_not_finite():
    data = np.full((1100, 2), 1e150)
    with pytest.raises(ValueError, match="NaN or inf"):
        oco_gym.evaluate(
            b.OGD(step_size=1e300), "OCO/Experts-Replay-v0", data=data, constants="data"
        )


@composition.composable
class _FaultyKernels(NamedTuple):
    radius: float

    @kernel
    def project_in_place(self, points):
        if points[0, 0] == 0.125:
            raise ValueError("a kernel failed")

    @kernel
    def minimize_into(self, directions, points, values):
        points[:], values[:] = 0.0, 0.0

    @kernel
    def least_into(self, directions, values):
        values[:] = 0.0


def test_a_kernel_that_raises_is_heard_and_the_round_does_not_count():
    class Faulty(domains.Ball, built_in=True):
        def _make_kernels(self):
            return _FaultyKernels(1.0)

    env = gym.make("OCO/Linear-Replay-v0", data=[[1.0], [2.0]], domain=Faulty)
    env.reset()
    with pytest.raises(ValueError, match="a kernel failed"):
        env.step(np.array([0.125]))
    assert [env.step(np.array([0.5]))[1] for _ in range(2)] == [-0.5, -1.0]


def run_python(code, folder=None, **variables):
    command, variables = [sys.executable, "-c", code], {k: str(v) for k, v in variables.items()}
    done = subprocess.run(
        command, env=os.environ | variables, cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_import_only_registers():
    heavy = "{'numba', 'torch', 'pandas', 'matplotlib', 'scipy', 'baselines'}"
    assert run_python(f"import sys, oco_gym; print({heavy} & set(sys.modules))") == "set()\n"
    assert len(oco_gym.ids("Experts", replay=True)) == 7


STEP = (
    "import gymnasium as g; e = g.make('oco_gym:OCO/Linear-Stochastic-v1'); e.reset(seed=0); "
    "print(e.step([0.25] * 5)[1])"
)


def test_a_second_process_compiles_nothing():
    run_python(STEP)
    log = run_python(STEP, NUMBA_DEBUG_CACHE=1)
    assert "data loaded" in log
    assert "data saved" not in log


def test_it_steps_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    only_here, blocked = "UserProvidedCacheLocator", tmp_path / "file" / "cache"
    log = run_python(STEP, NUMBA_CACHE_LOCATOR_CLASSES=only_here, NUMBA_CACHE_DIR=blocked)
    assert log == run_python(STEP)


def test_it_steps_with_a_full_disk_and_a_cold_cache(tmp_path):
    pytest.importorskip("resource")
    full = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, 100)); "
    log = run_python(full + STEP, NUMBA_CACHE_DIR=tmp_path, PYTHONDONTWRITEBYTECODE=1)
    assert log == run_python(STEP)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_without_the_compiler_the_numbers_are_the_same():
    code = """
import baselines, oco_gym
for env_id in oco_gym.ids():
    print(*oco_gym.evaluate(baselines.Constant(), env_id, 2, horizon=6).regret)
for learner in baselines.LEARNERS.values():
    for game in ("Experts", "Portfolio"):
        try:
            print(*oco_gym.evaluate(learner(), f"OCO/{game}-Gradual-v0", 2, horizon=6).regret)
        except ValueError:
            pass
"""
    plain, compiled = (run_python(code, NUMBA_DISABLE_JIT=flag).split() for flag in (1, 0))
    assert len(plain) > 130
    differences = np.abs(np.array(plain, float) - np.array(compiled, float))
    assert np.sort(differences)[-3] <= 1e-9
    assert differences.max() <= 1e-3  # in FTL's two episodes, rounding picks among tied portfolios


KERNEL = "from oco_gym.numerics.kernels import kernel\n"


def test_two_processes_that_compile_at_once_cannot_swap_their_files(tmp_path):
    """They meet two signatures in opposite orders, and the second's code lands on the first's."""
    (tmp_path / "sizes.py").write_text(KERNEL + "@kernel\ndef size(a):\n    return a.itemsize\n")
    code = "import numpy, sizes; print([sizes.size(numpy.zeros(1, kind)) for kind in {}])"
    run_python(code.format(["f4", "f8"]), tmp_path, NUMBA_CACHE_DIR=tmp_path / "first")
    run_python(code.format(["f8", "f4"]), tmp_path, NUMBA_CACHE_DIR=tmp_path / "second")
    index = shutil.ignore_patterns("*.nbi")
    shutil.copytree(tmp_path / "second", tmp_path / "first", ignore=index, dirs_exist_ok=True)
    after = run_python(code.format(["f4", "f8"]), tmp_path, NUMBA_CACHE_DIR=tmp_path / "first")
    assert after == "[4, 8]\n"


def test_an_edited_callee_or_a_damaged_file_is_compiled_again(tmp_path):
    (tmp_path / "caller.py").write_text(
        KERNEL + "from callee import inner\n@kernel\ndef outer():\n    return inner() + 1\n"
    )
    for value in (1, 100):
        (tmp_path / "callee.py").write_text(KERNEL + f"@kernel\ndef inner():\n    return {value}\n")
        assert int(run_python("import caller; print(caller.outer())", tmp_path)) == value + 1
    files = list(tmp_path.rglob("*.nbc"))
    assert len(files) == 2
    for path in files:
        path.write_bytes(path.read_bytes()[:50])
    assert int(run_python("import caller; print(caller.outer())", tmp_path)) == 101
