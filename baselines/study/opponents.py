"""The adversaries that an audit plays: the built-in ones of a game, and the user's own."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import gymnasium as gym

from oco_gym._support import checks
from oco_gym.games.adversary import Adversary
from oco_gym.registration import ADVERSARIES, GAMES, latest, register, registered_options

BUILT_IN = [name for name in ADVERSARIES if name != "Replay"]


class Opponent(NamedTuple):
    """An id, and the options to make it with."""

    env_id: str
    options: dict[str, Any]


@contextmanager
def opponents(game: str, options: dict[str, Any]) -> Iterator[tuple[str, dict[str, Opponent]]]:
    """The game's name, and its adversaries by name. Their ids work within the context.

    Args:
        game: A game's name or an id. An id's options hold against every adversary.
        options: Env options, over the id's. One that belongs to an adversary goes to that one only.
    """
    registered = registered_options(game) if "-" in game or "/" in game else {"game": game.title()}
    if registered.get("adversary") == "Replay":  # a recording cannot be played for longer
        registered = _without(registered, {"adversary", "constants", *_takes("Replay")})
    options = registered | options
    name = checks.one_of("game", options.pop("game"), GAMES)
    adversary = options.pop("adversary", BUILT_IN[0])
    anyones = set().union(*map(_takes, [*BUILT_IN, adversary]))

    def options_for(taker: Any) -> dict[str, Any]:
        return _without(options, anyones - _takes(taker))

    found = {
        known: Opponent(latest(f"OCO/{name}-{known}"), options_for(known)) for known in BUILT_IN
    }
    if adversary in BUILT_IN:
        yield name, found
        return
    label = _class_of(adversary).__name__
    own_id = f"Own/{name}-{label}-v0"
    found[f"own {label}" if label in found else label] = Opponent(own_id, options_for(adversary))
    register(own_id, game=name, adversary=adversary)
    try:
        yield name, found
    finally:
        del gym.registry[own_id]


def _class_of(adversary: Any) -> type:
    return checks.part_class("adversary", adversary, Adversary, ADVERSARIES)


def _takes(adversary: Any) -> set[str]:
    return set(inspect.signature(_class_of(adversary)).parameters)


def _without(options: dict[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in names}
