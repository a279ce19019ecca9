"""Writes games.md and learners.md from the registries. Run it after changing a part's docstring."""

import inspect
import re
from pathlib import Path
from typing import Any

import gymnasium as gym

import baselines
import oco_gym
from oco_gym._support import checks
from oco_gym.registration import ADVERSARIES, GAMES, latest

NOTICE = "<!-- Written by docs/generate.py from the docstrings. -->"

GAMES_INTRO = """# Games and ids

An id is `OCO/<Game>-<Adversary>-v<N>`, and every game meets every adversary. A game is a domain
and a loss family. Each round the adversary picks an *outcome*, a flat vector that fixes the loss.
[Envs](envs.md) has the options that all ids share. Our functions and the command take an id without
its version as the latest.

A game's *law* drives Stochastic and Switching. Its hidden parameter changes only the chances of the
outcomes, never which can occur, so it has to be estimated and cannot be solved for."""

LEARNERS_INTRO = """# Learners

Every learner works with no arguments and tunes itself from the problem's constants. Where it has a
step size, `step_size=` replaces the theory's. Learners start at the centre of the domain. One that
is given a game it cannot play raises `ValueError`.

`learner.bound(info)`, and `result.bound` from `evaluate`, give the bound below for round T. They
give None if no bound applies, or if a constant was estimated and not declared.
[Sources](sources.md) says where the bounds' constants come from.

| symbol | meaning |
|---|---|
| T, t | the horizon; the round, from 1 |
| N | `dim` |
| c, r, D | the domain's centre, radius and diameter |
| P | Euclidean projection onto the domain |
| g, G, b | the gradient at the point played; bounds on its norm and on its range |
| L, mu, beta | smoothness, strong convexity and beta-convexity |
| H_T | 1 + 1/2 + ... + 1/T |
| D_p, V, Q | [deviation and variation](regret.md#how-hard-a-sequence-is) |

On the simplex a constant added to a gradient changes nothing, so G bounds the gradient less its
mean: on Experts G = sqrt(N)/2."""


def described(cls: type) -> str:
    """A class's docstring as Markdown, with its arguments as a list and no examples."""
    text = re.split(r"\n\n(?:Attributes:|>>>)", inspect.cleandoc(cls.__doc__ or ""))[0]
    body, _, arguments = text.partition("\n\nArgs:\n")
    arguments = re.sub(r"^    (\w+):", r"- `\1`:", arguments, flags=re.MULTILINE)
    return f"{body}\n\n{arguments.replace(' ' * 8, '  ')}".strip()


def games_page() -> str:
    parts = [NOTICE, GAMES_INTRO, "## Games"]
    for name, path in GAMES.items():
        game = checks.imported(path)
        ids = ", ".join(f"`{env_id}`" for env_id in oco_gym.ids(name, replay=True))
        domains = ", ".join(f"`{domain}`" for domain in game.domains)
        facts = f"Default dim: {game.default_dim}. Domains, the default first: {domains}."
        parts += [f"### {name}", f"Loss: {described(game)}", facts, f"Ids: {ids}."]
    parts.append("## Adversaries")
    for name, path in ADVERSARIES.items():
        parts += [f"### {name}", described(checks.imported(path))]
    return "\n\n".join(parts) + "\n"


def plays(learner: Any, game: str) -> bool:
    try:
        learner.reset(gym.make(latest(f"OCO/{game}-Stochastic")).get_wrapper_attr("problem"))
    except ValueError:
        return False
    return True


def learners_page() -> str:
    rows = [
        f"| [{cls.__name__}](#{name}) | "
        + " | ".join("yes" if plays(cls(), game) else "" for game in GAMES)
        + " |"
        for name, cls in baselines.LEARNERS.items()
    ]
    header = [f"| learner | {' | '.join(GAMES)} |", "|---" * (len(GAMES) + 1) + "|"]
    parts = [NOTICE, LEARNERS_INTRO, "## Who plays what"]
    parts += ["At the default dim and domain:", "\n".join(header + rows)]
    for cls in (*baselines.LEARNERS.values(), baselines.Safeguard):
        parts += [f"## {cls.__name__}", described(cls)]
    return "\n\n".join(parts) + "\n"


PAGES = {"games.md": games_page, "learners.md": learners_page}

if __name__ == "__main__":
    for file_name, page in PAGES.items():
        Path(__file__).with_name(file_name).write_text(page(), encoding="utf-8")
