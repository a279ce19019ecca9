"""Several agents on the same episodes."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from baselines import LEARNERS
from baselines.study.agent_configs import Agents, parse_agents
from baselines.study.env_configs import home_of
from baselines.study.grid import Study, run_plan
from baselines.study.plan import Plan, refusal
from baselines.study.summary import pooled_curve, summarise, trivial_bound
from baselines.study.workers import Workers
from oco_gym._support import checks
from oco_gym.evaluation.plots import Curve, plot_curves
from oco_gym.problem import Problem

# Following the leader wins the first and is broken by the second.
_SHOWCASE = ("OCO/Experts-Stochastic-v0", "OCO/Experts-Alternating-v0")
_USUAL = {
    "full": ("constant", "ftl", "ogd", "hedge", "adahedge", "meta", "portfolioons"),
    "bandit": ("constant", "exp3", "banditgd"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Study):
    """What `compare` returns: a study's `results`, `failures`, `notes` and `folder`, and more.

    Attributes:
        summary: A row for each env and agent. `regret` and `difference` are means, with 95%
            intervals in the columns ending `_low` and `_high`. A `bound` guarantees something
            only below `trivial_bound`, which is T times the loss's range.
        reference: The agent whose regret is subtracted, episode by episode, in `difference`.
    """

    summary: pd.DataFrame
    reference: str

    def plot(self) -> Figure:
        """The mean regret curves, in one panel an env."""
        panels: dict[str, dict[str, list[Curve]]] = {}
        for record in self.records:
            panel = panels.setdefault(record["labels"]["env"], {})
            curve = Curve(*np.array(record["curve"]))
            panel.setdefault(record["labels"]["agent"], []).append(curve)
        return plot_curves(
            {
                env: {agent: pooled_curve(curves) for agent, curves in panel.items()}
                for env, panel in panels.items()
            }
        )


def compare(
    env_ids: str | Iterable[str] | None = None,
    agents: Agents | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    tune: bool = False,
    training_seeds: int = 1,
    steps: int | None = None,
    reference: str | None = None,
    comparator_switches: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    jobs: int | None = None,
    backend: str = "local",
    progress: bool = True,
    **env_options: Any,
) -> Comparison:
    """Play every agent on the same episodes of every env.

    Args:
        env_ids: By default, where the first saved agent was trained, or two Experts ids.
        agents: Names as on the command line, or agent objects, in a list or in a dict by the
            names to show. By default, the usual learners that can play.
        episodes: How many for each agent: 256 by default, or 1 where each would be the same data.
        seed: Chooses the episodes. Training seeds count up from it.
        tune: Also play each learner that has a step size with a tuned one.
        training_seeds: How many times each RL algorithm is trained.
        steps: Each training's budget, in place of the preset's.
        reference: The agent that differences are taken from: "ogd", or else the first.
        comparator_switches: Also measure regret against the best sequence of experts with at
            most this many switches.
        out: A folder to save in and to resume from. "auto" names one after the settings.
        overwrite: Replace the results in `out`, and start again.
        resume: Also keep the finished jobs that ran your own code, files or objects, which
            otherwise run again. Built-in jobs are always kept.
        jobs: How many jobs run at once, or -1 for one a core. By default 1, and -1 on Ray.
        backend: "local", or "ray" for an existing cluster.
        progress: Whether to show a bar on a terminal.
        **env_options: Options for every env.

    Raises:
        ValueError: Before any work, for a bad id, option or agent, or a folder that is taken.
            An agent that fails later raises nothing, and is listed in `failures`.

    >>> study = compare("OCO/Linear-Alternating-v0", "ftl,constant", episodes=2, dim=1)
    >>> study.summary[["agent", "regret"]].values.tolist()
    [['ftl', 199.5], ['constant', 0.5]]
    """
    workers = Workers(jobs, backend)
    plan = Plan("compare", episodes, seed, training_seeds, comparator_switches)
    agent_configs = None if agents is None else parse_agents(agents, tune, steps)
    ids = [env_ids] if isinstance(env_ids, str) else list(env_ids or ())
    if not ids:
        home, needed = home_of(agent_configs or [], env_options)
        ids, env_options = [home] if home else _default_ids(env_options), needed | env_options
    played = (plan.env_config(env_id, env_options) for env_id in ids)
    env_configs = list({env_config.env_id: env_config for env_config in played}.values())
    problems = {env_config.env_id: plan.problem(env_config) for env_config in env_configs}
    if agent_configs is None:
        names = _usual_learners(list(problems.values()))
        if not env_ids and tuple(ids) == _SHOWCASE and find_spec("stable_baselines3"):
            names.append("ppo")
        agent_configs = parse_agents(names, tune, steps)
    names = [agent_config.name for agent_config in agent_configs]
    reference = reference or next((name for name in names if name.lower() == "ogd"), names[0])
    checks.one_of("reference", reference, names)
    for env_config in env_configs:
        for agent_config in agent_configs:
            plan.add(agent_config, [env_config], home=env_config)

    with run_plan(plan, workers, out, overwrite, resume, progress) as study:
        summary = summarise(study.results, reference)
        summary["trivial_bound"] = [trivial_bound(problems[env]) for env in summary["env"]]
        comparison = Comparison(**vars(study), summary=summary, reference=reference)
        comparison.save_outputs({"regret.png": comparison.plot})
    return comparison


def _default_ids(options: dict[str, Any]) -> list[str]:
    if "data" in options:
        raise ValueError("name the game that the data is for, such as OCO/Regression-Replay-v0")
    return ["OCO/Portfolio-Replay-v0"] if {"prices", "relatives"} & set(options) else [*_SHOWCASE]


def _usual_learners(problems: list[Problem]) -> list[str]:
    usual = _USUAL[problems[0].feedback]
    return [name for name in usual if not any(refusal(LEARNERS[name](), p) for p in problems)]
