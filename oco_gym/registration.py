"""The registry of games and adversaries, by name only, so that it imports nothing heavy."""

import re
from typing import Any

import gymnasium as gym

ENTRY_POINT = "oco_gym.envs.single:OCOEnv"

GAMES = {
    "Guessing": "oco_gym.games.quadratic:Guessing",
    "Linear": "oco_gym.games.linear:Linear",
    "Experts": "oco_gym.games.experts:Experts",
    "Quadratic": "oco_gym.games.quadratic:Quadratic",
    "Logistic": "oco_gym.games.supervised:Logistic",
    "Regression": "oco_gym.games.supervised:Regression",
    "Portfolio": "oco_gym.games.experts:Portfolio",
}

ADVERSARIES = {
    "Stochastic": "oco_gym.adversaries.stochastic:Stochastic",
    "Alternating": "oco_gym.adversaries.alternating:Alternating",
    "Gradual": "oco_gym.adversaries.gradual:Gradual",
    "Adaptive": "oco_gym.adversaries.adaptive:Adaptive",
    "Switching": "oco_gym.adversaries.switching:Switching",
    "Mixture": "oco_gym.adversaries.mixture:Mixture",
    "Replay": "oco_gym.adversaries.replay:Replay",
}

#: The versions above 0, by game and adversary.
_VERSIONS = {
    (game, adversary): 1
    for game in ("Linear", "Quadratic", "Regression")
    for adversary in ("Stochastic", "Switching", "Mixture")
}


def register(env_id: str, *, adversary: Any, game: Any = "Linear", **defaults: Any) -> None:
    """Register an id for `gym.make`, `gym.make_vec`, `oco_gym.sb3` and `oco_gym.evaluate`.

    Args:
        env_id: The new id, such as "My/Sine-v0".
        adversary: An `Adversary` subclass, its "module:Class", or a built-in's name.
        game: A built-in's name, a `Game` subclass or its "module:Class".
        **defaults: Env options. `loss=` and `domain=` take classes too.
    """
    gym.register(
        env_id,
        entry_point=ENTRY_POINT,
        vector_entry_point="oco_gym.envs.vector:OCOVectorEnv",
        # The env checks its own input and order of calls, and faster than these wrappers.
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"game": game, "adversary": adversary, **defaults},
    )


def register_built_ins() -> None:
    """Register every game against every adversary."""
    for game in GAMES:
        for adversary in ADVERSARIES:
            version = _VERSIONS.get((game, adversary), 0)
            register(f"OCO/{game}-{adversary}-v{version}", game=game, adversary=adversary)


def ids(game: str | None = None, *, replay: bool = False) -> list[str]:
    """The registered ids, of one `game` or of all. Replay ids need data, so they are opt-in."""
    return [
        env_id
        for env_id, spec in gym.registry.items()
        if spec.entry_point == ENTRY_POINT
        and game in (None, spec.kwargs["game"])
        and (replay or spec.kwargs["adversary"] != "Replay")
    ]


def latest(env_id: str) -> str:
    """The highest registered version of `env_id`, or `env_id` itself if there is none."""
    module, colon, name = re.sub(r"-v\d+$", "", env_id).rpartition(":")
    found = [spec for key, spec in gym.registry.items() if key == f"{name}-v{spec.version}"]
    return module + colon + max(found, key=lambda spec: spec.version or 0).id if found else env_id


def full_id(env_id: str) -> str:
    """`env_id` with its version, which is the latest if it names none.

    "module:id" imports the module first. Raises ValueError unless the id is registered with us.
    """
    module, colon, name = env_id.rpartition(":")
    if module:
        __import__(module)
    if name not in gym.registry and not re.search(r"-v\d+$", name):
        name = latest(name)
    if name in gym.registry and gym.registry[name].entry_point == ENTRY_POINT:
        return module + colon + name
    if name not in gym.registry and latest(name) != name:
        raise ValueError(f"this release has no {name}; use {latest(name)}, whose figures differ")
    from difflib import get_close_matches

    close = get_close_matches(name, ids(replay=True), n=1)
    hint = f"did you mean {close[0]}?" if close else "`oco-gym list` shows the ids"
    raise ValueError(f"unknown env id {env_id!r}; {hint}")


def registered_options(env_id: str) -> dict[str, Any]:
    """The options that `env_id` stands for."""
    return dict(gym.registry[full_id(env_id).rpartition(":")[2]].kwargs)
