"""A joblib backend on Ray's tasks.

Ray's own backend returns nothing until every job has ended, so it could not save jobs one by one.
"""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from typing import Any

import ray
from joblib import ParallelBackendBase
from ray._private import ray_constants

# Older versions of Ray have no tokens.
_TOKEN_ERRORS: Any = getattr(ray.exceptions, "AuthenticationError", ())


@ray.remote(num_cpus=1, max_retries=0)
def _call(batch: Callable[[], Any]) -> Any:
    return batch()


@contextmanager
def _no_upload() -> Iterator[None]:
    """Under `uv run`, `ray.init` would upload the current folder and rebuild the environment.

    Ray reads the environment variable of this name only as it is imported, which may be long past.
    """
    flag = "RAY_ENABLE_UV_RUN_RUNTIME_ENV"
    before = getattr(ray_constants, flag, False)
    setattr(ray_constants, flag, False)
    try:
        yield
    finally:
        setattr(ray_constants, flag, before)


class RayTasks(ParallelBackendBase):
    """Runs each batch as a task on an existing cluster."""

    supports_retrieve_callback = True

    def __init__(self) -> None:
        super().__init__(nesting_level=0)
        self._running: set[Any] = set()

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Use the caller's connection, or else the cluster at RAY_ADDRESS or on this machine."""
        if ray.is_initialized():
            yield
            return
        try:
            with _no_upload():
                ray.init(address="auto", logging_level=logging.ERROR)
        except _TOKEN_ERRORS as error:
            raise ConnectionError(f"Ray's auth token is missing or wrong: {error}") from error
        except ConnectionError as error:
            raise ConnectionError(
                "found no Ray cluster: set RAY_ADDRESS, or start one with "
                "`ray get-auth-token --generate` and `ray start --head --disable-usage-stats`"
            ) from error
        try:
            yield
        finally:
            ray.shutdown()

    def cores(self) -> int:
        """The cluster's cores, and at least 1."""
        return max(int(ray.cluster_resources().get("CPU", 0)), 1)

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        task = _call.remote(func)
        self._running.add(task)
        future = task.future()
        future.add_done_callback(lambda _: self._running.discard(task))
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except ray.exceptions.RayTaskError as error:
            raise ImportError(
                f"a Ray worker could not load a job ({error.cause!r}); every node needs the same "
                "packages and modules as this machine"
            ) from error
        except ray.exceptions.RayError as error:
            raise BrokenExecutor(str(error)) from error

    def abort_everything(self, ensure_ready: bool = True) -> None:
        for task in list(self._running):
            ray.cancel(task, force=True)
