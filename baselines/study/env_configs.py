"""Where agents play: an id with its options."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import joblib

import baselines
import oco_gym
from baselines.recording import jsonable
from baselines.study.agent_configs import AgentConfig, import_from
from oco_gym.adversaries.replay import SOURCES
from oco_gym.registration import full_id, latest, registered_options
from oco_gym.spec import Spec

# The options that fix what a saved agent's inputs and outputs mean, and its horizon.
_RULES = ("horizon", "dim", "domain", "radius", "loss", "feedback", "observation", "history")


@dataclass(frozen=True, eq=False)
class EnvConfig:
    """An env, with all that another process needs to make the same one.

    Attributes:
        env_id: The id, with its version.
        options: The user's options.
        horizon: The number of rounds.
        registration: What the id stands for.
        folder: The folder that relative paths and modules are found in.
        digests: A digest of each data file, by its option's name.
        built_in: Whether the id and all its parts are ours.
    """

    env_id: str
    options: dict[str, Any] = field(repr=False)
    horizon: int
    registration: dict[str, Any] = field(repr=False)
    folder: str
    digests: dict[str, str]
    built_in: bool

    @classmethod
    def checked(cls, env_id: str, options: dict[str, Any]) -> tuple[EnvConfig, Spec]:
        """The env and its spec, or a ValueError on what is wrong with the id or options."""
        import_from(os.getcwd())
        try:
            spec = Spec.of(env_id, **options)
        except TypeError as error:
            raise ValueError(f"bad option for {env_id}: {error}") from error
        env_id, registration = full_id(env_id), registered_options(env_id)
        digests = {
            name: _digest(os.path.expanduser(source))
            for name in SOURCES
            if isinstance(source := (registration | options).get(name), str | os.PathLike)
        }
        horizon, built_in = spec.problem.horizon, env_id.startswith("OCO/") and not spec.foreign
        return cls(env_id, options, horizon, registration, os.getcwd(), digests, built_in), spec

    def enter(self) -> dict[str, Any]:
        """Make the id work in this process, and return the options to pass with it."""
        import_from(self.folder)
        if ":" not in self.env_id and self.env_id not in gym.registry:
            oco_gym.register(self.env_id, **self.registration)
        options = dict(self.options)
        for name, digest in self.digests.items():
            given = (self.registration | options)[name]
            options[name] = os.path.join(self.folder, os.path.expanduser(given))
            if _digest(options[name]) != digest:
                raise ValueError(f"{given} has changed since the study began")
        return options

    def recipe(self) -> dict[str, Any]:
        """The id and options as JSON values. Data is there by its digest."""
        options = json.loads(json.dumps(self.registration | self.options, default=_described))
        for name, digest in self.digests.items():
            options[name] = f"{options[name]} (sha256 {digest})"
        return {"id": self.env_id, "options": options | {"horizon": self.horizon}}


def home_of(
    agent_configs: list[AgentConfig], given: dict[str, Any], game: str | None = None
) -> tuple[str | None, dict[str, Any]]:
    """The first saved agent's id and needed options, but for the user's `game` and `given` ones."""
    for agent_config in agent_configs:
        if agent_config.kind == "file" and "env_id" in (agent := agent_config.build()).metadata:
            metadata = agent.metadata
            options = {name: value for name, value in metadata["options"].items() if name in _RULES}
            if agent.seen_rows:  # the data gave the dim
                options["dim"] = metadata["rules"]["dim"]
            home = None if game else metadata["env_id"]
            options = {name: value for name, value in options.items() if name not in given}
            baselines.rl.check_imported(agent_config.source, home, options)
            return home and (latest(home) if home.startswith("OCO/") else home), options
    return None, {}


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _described(option: Any) -> Any:
    return jsonable(option, lambda data: f"{type(data).__name__} (md5 {joblib.hash(data)})")
