"""Keeping an agent from being evaluated on rows that it was trained or tuned on.

An agent carries a record of its rows, as JSON values. It holds hashes of their content, so that
rows are known again in any container, in data that has grown, and in another slice of it.
"""

import hashlib
from typing import Any

import numpy as np

from oco_gym.adversaries.replay import Replay, part_of
from oco_gym.agents import seen_rows
from oco_gym.numerics.arrays import Array
from oco_gym.spec import Spec

_MAX_RUNS = 1000


def record_rows(spec: Spec) -> list[dict[str, Any]]:
    """The `seen_rows` of an agent that practises on `spec`."""
    if not isinstance(replay := spec.adversary, Replay):
        return []
    start, stop = replay.played.start, replay.played.stop
    hashes = _row_hashes(replay.series[start:stop])
    # Rows can recur by chance, but hardly a run four times as long as any that recurs here.
    length, runs = 1, hashes
    while len(np.unique(runs)) < len(runs):
        length, runs = 2 * length, _doubled(runs, length)
    runs = _run_hashes(hashes, 4 * length)
    kept = runs[np.linspace(0, len(runs) - 1, min(len(runs), _MAX_RUNS), dtype=int)]
    record = {"start": start, "stop": stop, "digest": _digest(hashes), "run_length": 4 * length}
    return [record | {"runs": kept.astype("<u8").tobytes().hex()}]


def check_unseen(agent: Any, spec: Spec, name: str = "the agent") -> None:
    """Raise ValueError if `spec` plays any of the agent's `seen_rows`, and does not allow that."""
    if not isinstance(replay := spec.adversary, Replay) or replay.allow_seen_rows:
        return
    for record in seen_rows(agent):
        if _overlaps(record, replay):
            verb = "was" if "digest" in record else "does not record its data, and may have been"
            raise ValueError(
                f"{name} {verb} trained or tuned on rows that overlap those to be evaluated; use "
                "split=train and then split=test with one train_fraction, or pass the option "
                "allow_seen_rows=True"
            )


def _overlaps(record: dict[str, Any], replay: Replay) -> bool:
    played = replay.played
    if "digest" not in record:  # Only its split is known, so take the data to be the same.
        seen = part_of(len(replay.series), record["split"], record["train_fraction"])
    else:
        hashes, seen = _row_hashes(replay.series), range(record["start"], record["stop"])
        if _digest(hashes[seen.start : seen.stop]) != record["digest"]:
            runs = _run_hashes(hashes[played.start : played.stop], record["run_length"])
            return bool(np.isin(np.frombuffer(bytes.fromhex(record["runs"]), "<u8"), runs).any())
    return max(seen.start, played.start) < min(seen.stop, played.stop)


def _row_hashes(rows: Array) -> Any:
    """Saved agents depend on these hashes. They ignore the last bits, in which parsers differ."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes = _joined(hashes, ((column + 0.0).view(np.uint64) + 2**27) >> 28)
    return hashes


def _run_hashes(hashes: Any, length: int) -> Any:
    """A hash for each run of `length` rows, which is a power of 2."""
    for power in range(length.bit_length() - 1):
        hashes = _doubled(hashes, 2**power)
    return hashes


def _doubled(runs: Any, length: int) -> Any:
    return _joined(runs[:-length], runs[length:])


def _joined(first: Any, second: Any) -> Any:
    mixed = (first * 0x9E3779B97F4A7C15 + second + 1) * 0xBF58476D1CE4E5B9
    return mixed ^ (mixed >> 31)


def _digest(hashes: Any) -> str:
    return hashlib.sha256(hashes.astype("<u8").tobytes()).hexdigest()
