"""The agents of a study: how users name them, and how a job builds one."""

from __future__ import annotations

import os
import pickle
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, TypeGuard

import cloudpickle

import baselines
from baselines.study.notation import parse_pairs, split_commas
from oco_gym._support import checks
from oco_gym.agents import as_agent

Agents = str | Iterable[Any] | Mapping[str, Any]
_ALGORITHMS = ("ppo", "sac", "recurrent_ppo", "recurrentppo")


@dataclass(frozen=True)
class AgentConfig:
    """A recipe for an agent, which can travel to another machine.

    Attributes:
        name: What results call it.
        kind: A class to instantiate, an RL algorithm to train, a saved agent, or a given object.
        source: The learner's or algorithm's name, "module:Class", the path, or the object's type.
        arguments: The keyword arguments of the class, or of training.
        content: The saved agent's file, or the pickled object.
        tuned: Whether its step size is to be tuned.
        fallback: The learner that safeguards it, if any.
    """

    name: str
    kind: Literal["class", "algorithm", "file", "object"]
    source: str
    arguments: dict[str, Any] = field(default_factory=dict)
    content: bytes = field(default=b"", repr=False)
    tuned: bool = False
    fallback: AgentConfig | None = None

    def build(self, **arguments: Any) -> Any:
        """A fresh agent, without its safeguard. An algorithm must have been trained into a file."""
        if self.kind == "object":
            return pickle.loads(self.content)
        if self.kind in ("file", "algorithm"):
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "agent.zip")).write_bytes(self.content)
                try:
                    return baselines.rl.load(path, allow_pickle=self.kind == "file")
                except ValueError as error:
                    raise ValueError(str(error).replace(str(path), self.source)) from error
        maker = baselines.LEARNERS.get(self.source) or checks.imported(self.source)
        try:
            return maker(**self.arguments | arguments) if callable(maker) else maker
        except Exception as error:
            raise ValueError(f"cannot make the agent {self.name!r}: {error}") from error

    def guarded(self, agent: Any) -> Any:
        """`agent` as it plays: inside its safeguard, if it has one."""
        if self.fallback is None:
            return as_agent(agent)
        return baselines.Safeguard(agent, self.fallback.build())

    def tunable(self) -> bool:
        """Whether it has a step size that the user has left open."""
        if self.kind != "class" or "step_size" in self.arguments:
            return False
        return isinstance(self.build(), baselines.Stepped)

    def recipe(self) -> dict[str, Any]:
        """All but the name and the content, as JSON values."""
        return {
            "source": self.source,
            "arguments": self.arguments,
            "tuned": self.tuned,
            "fallback": self.fallback and self.fallback.recipe(),
        }

    @property
    def built_in(self) -> bool:
        """Whether the recipe says all that it does: it has no class, file or object of a user's."""
        named = self.kind == "class" and self.source in baselines.LEARNERS
        return (named or self.kind == "algorithm") and (not self.fallback or self.fallback.built_in)


def parse_agents(agents: Agents, tune: bool = False, steps: int | None = None) -> list[AgentConfig]:
    """The agents for `compare`'s argument `agents`, and with `tune` their tuned twins."""
    if isinstance(agents, Mapping):
        given = [replace(_agent_config(agent), name=str(name)) for name, agent in agents.items()]
    else:
        several = isinstance(agents, Iterable) and not isinstance(agents, str)
        given = [
            _agent_config(agent)
            for item in (agents if several else [agents])
            for agent in (split_commas(item) if _is_notation(item) else [item])
        ]
    agent_configs = []
    for agent_config in given:
        if agent_config.kind == "algorithm" and steps is not None:
            arguments = {"steps": checks.whole("steps", steps)} | agent_config.arguments
            agent_config = replace(agent_config, arguments=arguments)
        agent_configs.append(agent_config)
        if tune and not (agent_config.tuned or agent_config.fallback) and agent_config.tunable():
            twin = replace(agent_config, name=f"tuned({agent_config.name})", tuned=True)
            agent_configs += [] if twin in given else [twin]
    names = [agent_config.name for agent_config in agent_configs]
    if not names:
        raise ValueError("name at least one agent")
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two agents are called {name!r}; rename one, as in other={name}")
    return agent_configs


def import_from(folder: str) -> None:
    """Let "module:Class" name a file in `folder`."""
    if folder not in sys.path:
        sys.path.append(folder)


def _is_notation(item: Any) -> TypeGuard[str]:
    """A file's name is taken as it stands, whatever commas and brackets it has."""
    return isinstance(item, str) and not os.path.isfile(item)


def _agent_config(agent: Any) -> AgentConfig:
    if isinstance(agent, str | os.PathLike):
        text = os.fspath(agent).strip()
        named = re.fullmatch(r"([^=(]+)=(.+)", text) if _is_notation(text) else None
        return replace(_parse(named[2].strip()), name=named[1].strip()) if named else _parse(text)
    as_agent(agent)
    name = type(agent).__name__
    try:
        return AgentConfig(name, "object", name, content=cloudpickle.dumps(agent))
    except (TypeError, RuntimeError, pickle.PicklingError) as error:
        raise ValueError(f"a study's agents must pickle, and {name} does not: {error}") from error


def _parse(text: str) -> AgentConfig:
    call = re.fullmatch(r"([\w.:-]+)\s*\((.*)\)", text) if _is_notation(text) else None
    source, parts = (call[1], split_commas(call[2])) if call else (text, [])
    word = source.lower().replace("-", "_")
    if word in ("tuned", "safeguard"):
        return replace(_wrapped(word, parts), name=text)
    arguments = parse_pairs(parts)
    if word in baselines.LEARNERS:
        return AgentConfig(text, "class", word, arguments)
    if word in _ALGORITHMS:
        if arguments.keys() - {"steps"}:
            raise ValueError(f"{source} takes only steps=, got {text!r}")
        checks.whole("steps", arguments.get("steps", 1))
        return AgentConfig(text, "algorithm", baselines.rl.algorithm_name(word), arguments)
    for path in map(os.path.expanduser, (text, f"{text}.zip")):
        if os.path.isfile(path):
            return AgentConfig(text, "file", text, content=Path(path).read_bytes())
    if re.fullmatch(r"[\w.]+:[\w.]+", source):
        _check_import(source)
        return AgentConfig(text, "class", source, arguments)
    close = get_close_matches(word, [*baselines.LEARNERS, *_ALGORITHMS], n=1)
    hint = f"did you mean {close[0]}?" if close else "`oco-gym list` shows the names"
    raise ValueError(f"unknown agent {text!r}: no learner, algorithm or file has that name; {hint}")


def _wrapped(word: str, parts: list[str]) -> AgentConfig:
    if not 1 <= len(parts) <= 1 + (word == "safeguard"):
        raise ValueError("write tuned(LEARNER), safeguard(AGENT) or safeguard(AGENT,fallback=NAME)")
    inner = _parse(parts[0])
    if inner.fallback:
        raise ValueError(f"safeguard(...) must be outermost, but it is inside {word}(...)")
    if word == "tuned":
        if not inner.tunable():
            raise ValueError(f"{inner.name!r} has no step size left to tune")
        return replace(inner, tuned=True)
    fallback = _parse(re.sub(r"^fallback\s*=\s*", "", parts[1]) if parts[1:] else "ogd")
    if fallback.kind != "class" or fallback.tuned or fallback.fallback:
        raise ValueError(f"a fallback must be a plain learner, got {fallback.name!r}")
    return replace(inner, fallback=fallback)


def _check_import(path: str) -> None:
    import_from(os.getcwd())
    try:
        checks.imported(path)
    except ValueError:
        raise
    except Exception as error:
        raise ValueError(f"cannot import {path!r}: {error!r}") from error
