"""What the three env interfaces share: seeding, and starting a batch of episodes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from oco_gym import checks
from oco_gym.engine import Engine
from oco_gym.envs.rendering import RenderedEngine
from oco_gym.spec import Spec

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 20}


def checked_render_mode(render_mode: str | None) -> str | None:
    """`render_mode`, or a ValueError."""
    if render_mode is not None:
        checks.one_of("render_mode", render_mode, METADATA["render_modes"])
    return render_mode


def check_reset_options(options: dict[str, Any] | None, allowed: Sequence[str] = ()) -> None:
    """Refuse options of `reset` that mean nothing here."""
    for name in options or ():
        if name not in allowed:
            raise ValueError(f"unknown option {name!r} of reset(); give env options to make()")


def generator(seed: int | None) -> np.random.Generator:
    """The generator that Gymnasium makes for `seed`."""
    return seeding.np_random(None if seed is None else checks.whole("seed", seed, low=0))[0]


def reseeded(
    generators: Sequence[np.random.Generator | None], seeds: Iterable[int | None]
) -> list[np.random.Generator]:
    """A generator for each game: new where it has a seed or had none, or else the old one."""
    return [
        old if old is not None and seed is None else generator(seed)
        for old, seed in zip(generators, seeds, strict=True)
    ]


def start(spec: Spec, generators: Iterable[Any], render_mode: str | None) -> Engine:
    """New episodes, each keyed by the next number of its generator."""
    keys = np.array([each.bit_generator.random_raw() for each in generators], dtype=np.uint64)
    return Engine(spec, keys) if render_mode is None else RenderedEngine(spec, keys)
