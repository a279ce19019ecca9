"""A study's folder: what it holds, when it may be resumed, and how to load it."""

import json
import os
import platform
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from baselines.study.job_files import is_record, is_sound
from baselines.study.jobs import Job, Play

#: Goes up when a release writes folders that earlier ones would misread.
FORMAT_VERSION = 2
RUN = "run.json"
_OUTPUTS = ("results.csv", "regret.png", "audit.csv", "audit.png", "matrix.png")
_PACKAGES = ("oco-gym", "gymnasium", "numpy", "numba", "scipy", "pandas", "joblib")
_EXTRAS = ("stable-baselines3", "sb3-contrib", "torch", "ray")
_FIRST_COLUMNS = ["env", "agent", "episode", "regret"]
_TYPES = {"training_seed": "Int64", "trained_horizon": "Int64", "step_size": "float64"}


class Folder:
    """Holds `run.json`, a file for each finished job, and the tables and plots made from them."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the folder's only writer. The lock ends with the process, however that ends."""
        if self.path.exists() and not self.path.is_dir():
            raise NotADirectoryError(f"{self.path} is a file; results need a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise ValueError(
                f"another study is running in {self.path}; wait for it, or choose another --out"
            ) from None
        with lock:
            yield

    def claim(
        self, settings: dict[str, Any], jobs: list[Job], overwrite: bool, resume: bool
    ) -> dict[str, Any]:
        """Begin a study here, or resume it. Refuses to mix two studies, unless to `overwrite`.

        Afterwards the folder holds the files of only those jobs that need not run again.

        Args:
            settings: What the results depend on.
            jobs: All its jobs, each after the one that it needs.
            overwrite: Delete the earlier results, and start again.
            resume: Also keep the jobs that ran the user's code.

        Returns:
            The content of `run.json`.
        """
        run = {
            "format_version": FORMAT_VERSION,
            "settings": json.loads(json.dumps(settings)),
            "versions": _versions(),
            "results": [job.file for job in jobs if isinstance(job, Play)],
        }
        if overwrite:
            self._clear(job.file for job in jobs)
        elif self.has(RUN):
            earlier = self.run()
            if change := _change(earlier, run):
                raise self._taken(f"a study with {change}")
            if earlier["versions"] != run["versions"]:
                earlier["resumed_with"] = run["versions"]
            run = earlier
            self._drop_stale(jobs, resume, run["format_version"])
        elif taken := [name for name in (*_OUTPUTS, *(j.file for j in jobs)) if self.has(name)]:
            raise self._taken(taken[0])
        self.write_run(run)
        return run

    def has(self, name: str) -> bool:
        """Whether the file is there."""
        return (self.path / name).exists()

    def read(self, name: str) -> bytes:
        """A file's content."""
        return (self.path / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        """Write the whole file, or leave it as it was."""
        path = self.path / name
        draft = path.with_name(f".{secrets.token_hex(8)}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError as error:
            raise OSError(
                f"cannot write {path}: {error.strerror}; finished jobs are kept, and --resume "
                "goes on from them"
            ) from error
        finally:
            with suppress(OSError):
                draft.unlink()

    def write_run(self, run: dict[str, Any]) -> None:
        """Write `run.json`, if it has changed."""
        content = (json.dumps(run, indent=2) + "\n").encode()
        if not self.has(RUN) or self.read(RUN) != content:
            self.write(RUN, content)

    def discard_outputs(self) -> None:
        """Delete the tables and plots, which the job files can give again."""
        for name in _OUTPUTS:
            (self.path / name).unlink(missing_ok=True)

    def run(self) -> dict[str, Any]:
        """The content of `run.json`, or a ValueError if this release cannot read it."""
        if not self.has(RUN):
            raise ValueError(f"{self.path} is not a study's folder: it has no {RUN}")
        run = self._json(RUN, lambda run: isinstance(run, dict), "choose another folder")
        found = run.get("format_version")
        if isinstance(found, int) and found > FORMAT_VERSION:
            raise ValueError(
                f"{self.path} has format version {found}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade oco-gym"
            )
        if not {"format_version", "settings", "versions", "results"} <= run.keys():
            raise ValueError(f"{self.path / RUN} was not written by oco-gym; choose another folder")
        return run

    def records(self) -> list[dict[str, Any]]:
        """The record of each finished evaluation, in the study's order."""
        names = filter(self.has, self.run()["results"])
        return [self._json(name, is_record, "run the study again") for name in names]

    def _json(self, name: str, fits: Callable[[Any], bool], advice: str) -> dict[str, Any]:
        with suppress(ValueError):
            if fits(content := json.loads(self.read(name))):
                return content
        raise ValueError(f"{self.path / name} is damaged; {advice}")

    def _drop_stale(self, jobs: list[Job], resume: bool, format_version: int) -> None:
        """Done before any job runs, so that a failure or an interruption leaves no old number."""
        kept = set()
        for job in filter(lambda job: self.has(job.file), jobs):
            current = (resume or job.built_in) and (not job.needs or job.needs.file in kept)
            if current and is_sound(job, self.read(job.file), format_version):
                kept.add(job.file)
        # Plays go first: none may outlast the preparation that it was made from.
        if stale := [job.file for job in reversed(jobs) if job.file not in kept]:
            self.discard_outputs()
        for name in stale:
            (self.path / name).unlink(missing_ok=True)

    def _clear(self, files: Iterable[str]) -> None:
        """Delete only what a study writes. Agents that this one will not train again stay."""
        earlier: list[str] = []
        with suppress(ValueError):
            earlier = [f"jobs/{Path(name).name}" for name in self.run()["results"]]
        self.discard_outputs()
        for name in (*earlier, *files):
            (self.path / name).unlink(missing_ok=True)

    def _taken(self, what: str) -> ValueError:
        return ValueError(f"{self.path} holds {what}; choose another --out, or pass --overwrite")


def load_results(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A study's results, a row an episode, with every number and name exactly as measured.

    A study that was interrupted gives the jobs that it finished. `attrs["run"]` holds `run.json`.

    Raises:
        ValueError: If the folder holds no study, a damaged one, or one in a newer format.
    """
    study = Folder(folder)
    frame = to_frame(study.records())
    frame.attrs["run"] = study.run()
    return frame


def to_frame(records: list[dict[str, Any]]) -> pd.DataFrame:
    """The rows of all `records`. A column that applies to no row is left out."""
    frames = [
        pd.DataFrame(record["figures"]).assign(
            **{name: label for name, label in record["labels"].items() if label is not None}
        )
        for record in records
    ]
    if not frames:
        return pd.DataFrame(columns=_FIRST_COLUMNS)
    frame = pd.concat(frames, ignore_index=True)
    frame = frame.astype({name: kind for name, kind in _TYPES.items() if name in frame})
    return frame[_FIRST_COLUMNS + [name for name in frame if name not in _FIRST_COLUMNS]]


def to_csv(frame: pd.DataFrame) -> bytes:
    """`frame` as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].str.replace(r"^(\s*[=+\-@]|[\t\r])", r"'\1", regex=True)
    return safe.to_csv(index=False, lineterminator="\n").encode()


def _change(earlier: dict[str, Any], run: dict[str, Any]) -> str | None:
    """What keeps `run` from resuming the `earlier` one."""
    if earlier["versions"].get("oco-gym") != run["versions"].get("oco-gym"):
        return f"oco-gym {earlier['versions'].get('oco-gym')}"
    old, new = earlier["settings"], run["settings"]
    for before, now in zip(old["envs"], new["envs"], strict=False):
        first, second = before["options"], now["options"]
        changed = [key for key in first | second if first.get(key) != second.get(key)]
        if changed and before["id"] == now["id"]:
            return f"other settings ({', '.join(changed)})"
    if changed := [key for key in new if old.get(key) != new[key]]:
        return f"other settings ({changed[0]})"
    return None


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _PACKAGES + _EXTRAS:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
