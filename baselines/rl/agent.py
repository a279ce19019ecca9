"""A trained policy, with what it was trained on."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from baselines.learner import CannotPlayError
from baselines.rl import files
from baselines.rl.actions import ActionMap
from oco_gym._support.sb3_models import METADATA
from oco_gym.adversaries.replay import SOURCES
from oco_gym.agents import PolicyAgent
from oco_gym.problem import Problem


def rules_of(problem: Problem) -> dict[str, Any]:
    """All that fixes what a policy's inputs and outputs mean."""
    return {
        "game": problem.game,
        "loss": type(problem.loss).__name__,
        "dim": problem.dim,
        "domain": type(problem.domain).__name__,
        "radius": problem.domain.extent,
        "feedback": problem.feedback,
        "observation": problem.observation,
        "history": problem.history,
    }


def _seen_rows(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    if "seen_rows" in metadata:
        return list(metadata["seen_rows"])
    # Release 0.1.0 recorded only the options.
    home = gym.registry.get(metadata.get("env_id", "").rpartition(":")[2])
    options = (home.kwargs if home else {}) | metadata.get("options", {})
    if not options.keys() & SOURCES:
        return []
    defaults = {"split": "all", "train_fraction": 0.7}
    return [{name: options.get(name, default) for name, default in defaults.items()}]


class TrainedAgent:
    """What `train` and `load` return. It has SB3's `predict` and a learner's three calls.

    Attributes:
        model: The SB3 model. Its own `predict` gives the network's outputs, not points.
        metadata: How it was trained, as JSON values. A plain SB3 file gives only `algo`, `seed`
            and `steps`.
        seen_rows: Records of the data that it was trained on, which `evaluate` refuses.
    """

    def __init__(self, model: Any, metadata: dict[str, Any]) -> None:
        self.model, self.metadata = model, metadata
        self.seen_rows = _seen_rows(metadata)
        self._actions = ActionMap(**metadata["action"]) if "action" in metadata else None
        self._player: PolicyAgent | None = None
        if self._actions is not None:
            setattr(model, METADATA, metadata)  # so that `model.save` loses nothing

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[np.ndarray, Any]:
        """The points for one observation or a batch, and a recurrent policy's next state."""
        outputs, state = self.model.predict(observation, state, episode_start, deterministic)
        return self._points(outputs), state

    def reset(self, problem: Problem) -> None:
        """Begin an episode or a batch. The adversary, horizon and reward are free to differ.

        Raises:
            ValueError: If the game, dim, domain, radius, feedback or observation is another.
        """
        here = rules_of(problem)
        for name, trained in self.metadata.get("rules", {}).items():
            if here[name] != trained:
                raise CannotPlayError(
                    f"{self!r} was trained with {name}={trained!r}, "
                    f"and cannot play with {name}={here[name]!r}"
                )
        player = PolicyAgent(self.model)
        player.reset(problem)
        self._player = player

    def act(self, observation: Any) -> np.ndarray:
        """The point to play, without exploration noise."""
        if self._player is None:
            raise ValueError(f"call reset(problem) before {self!r} plays")
        return self._points(self._player.act(observation))

    def update(self, info: Mapping[str, Any]) -> None:
        """Nothing: a policy sees the past through its observations."""

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write a zip file for `load` at exactly `path`, whole or not at all. Returns the path.

        Raises:
            FileExistsError: If the path is taken and `overwrite` is false.
        """
        path = Path(path).expanduser()
        files.write(path, files.pack(self.model, self.metadata), overwrite)
        return path

    def __getstate__(self) -> dict[str, Any]:
        playing = None if self._player is None else vars(self._player) | {"policy": None}
        return {"file": files.pack(self.model, self.metadata), "playing": playing}

    def __setstate__(self, state: dict[str, Any]) -> None:
        TrainedAgent.__init__(self, *files.unpack(state["file"], "the pickled agent"))
        if state["playing"] is not None:
            self._player = PolicyAgent(self.model)
            vars(self._player).update(state["playing"], policy=self.model)

    def __repr__(self) -> str:
        home = f" from {self.metadata['env_id']}" if "env_id" in self.metadata else ""
        return f"<{type(self.model).__name__} agent{home}>"

    def _points(self, outputs: np.ndarray) -> np.ndarray:
        return outputs if self._actions is None else self._actions.points(outputs)


def load(path: str | os.PathLike[str], *, allow_pickle: bool = True) -> TrainedAgent:
    """Open a file from `TrainedAgent.save`, or from the `save` of an SB3 or sb3-contrib model.

    Args:
        path: The file. As in SB3, the name may leave out ".zip".
        allow_pickle: False refuses SB3's own files, whose pickles can run code. Ours hold none.

    Raises:
        ValueError: If the file is no agent, is damaged, or comes from a newer format.
    """
    path = Path(path).expanduser()
    if not path.is_file() and (zipped := Path(f"{path}.zip")).is_file():
        path = zipped
    return TrainedAgent(*files.unpack(path.read_bytes(), str(path), allow_pickle))
