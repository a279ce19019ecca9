"""Agents against every adversary of a game, at growing horizons."""

import inspect
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from baselines.study.agent_configs import Agents, parse_agents
from baselines.study.audit_plots import plot_growth, plot_matrix
from baselines.study.env_configs import home_of
from baselines.study.grid import Output, Study, run_plan
from baselines.study.notation import split_commas
from baselines.study.plan import Plan
from baselines.study.summary import interval, summarise
from baselines.study.verdicts import judge, ogd_bound, yardstick
from baselines.study.workers import Workers
from oco_gym._support import checks
from oco_gym.problem import Problem
from oco_gym.registration import ADVERSARIES, GAMES, registered_options

SCALES = (1, 3, 10)
_OPPONENTS = [name for name in ADVERSARIES if name != "Replay"]


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Study):
    """What `audit` returns: a study's `results`, `failures`, `notes` and `folder`, and more.

    Attributes:
        game: The game's name.
        summary: A row for each adversary, horizon and agent, with the mean `regret`, its 95%
            interval, and the `trained_on` adversary.
        verdicts: A row for each agent and adversary: the mean regret at each horizon, the fitted
            `exponent` (NaN unless each mean is clearly above 0) and the `verdict`.
        worst_cases: A row for each agent and horizon: its worst episode's `regret` and
            `adversary`, the `yardstick` with its `value`, and their `ratio`.
    """

    game: str
    summary: pd.DataFrame
    verdicts: pd.DataFrame
    worst_cases: pd.DataFrame

    def plot(self) -> Figure:
        """Mean regret against the horizon, in one panel an agent."""
        return plot_growth(self.game, self.summary, self.verdicts, self.worst_cases)

    def plot_matrix(self) -> Figure:
        """The trained-on by played-on matrix, at the shortest and the longest horizon."""
        return plot_matrix(self.game, self.summary, self.worst_cases)


def audit(
    agents: Agents,
    game: str | None = None,
    *,
    train_on: str | Iterable[str] = "Stochastic",
    episodes: int = 64,
    seed: int = 0,
    training_seeds: int = 1,
    steps: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    backend: str = "local",
    progress: bool = True,
    **env_options: Any,
) -> Audit:
    """Play agents against every built-in adversary of a game at 1, 3 and 10 times the horizon.

    The arguments not listed here are as in `compare`.

    Args:
        agents: As in `compare`.
        game: A game's name, or any of its ids. By default that of the first saved agent, whose
            dim, domain, horizon and so on are also the defaults; or else "Linear".
        train_on: The adversaries on which RL algorithms are trained and `tuned(...)` learners are
            tuned, at the shortest horizon. Each gives an agent of its own.
        **env_options: Env options. One that belongs to an adversary goes to that one only.

    >>> found = audit("ftl", "Linear", episodes=2, horizon=20).verdicts.set_index("adversary")
    >>> found.loc["Alternating", "verdict"]
    'linear'
    """
    workers, plan = Workers(jobs, backend), Plan("audit", episodes, seed, training_seeds)
    agent_configs = parse_agents(agents, steps=steps)
    home, needed = home_of(agent_configs, env_options, game)
    game, options = _game_of(game or home or "Linear"), needed | env_options
    homes = split_commas(train_on) if isinstance(train_on, str) else list(train_on)
    homes = [checks.one_of("train_on", name.title(), _OPPONENTS) for name in homes or [""]]
    env_configs = {}
    for name in _OPPONENTS:
        env_id, own = f"OCO/{game}-{name}-v0", _options_for(name, options)
        first = env_configs[name, 1] = plan.env_config(env_id, own)
        for scale in SCALES[1:]:
            env_configs[name, scale] = plan.env_config(
                env_id, own | {"horizon": scale * first.horizon}
            )
    for agent_config in agent_configs:
        prepared = agent_config.kind == "algorithm" or agent_config.tuned
        for name in dict.fromkeys(homes if prepared else homes[:1]):
            named = (
                replace(agent_config, name=f"{agent_config.name} on {name}")
                if prepared
                else agent_config
            )
            plan.add(named, list(env_configs.values()), home=env_configs[name, 1])

    study = run_plan(plan, workers, out, overwrite, progress)
    problems = {env_config.horizon: plan.problem(env_config) for env_config in env_configs.values()}
    summary = _summary(study)
    found = Audit(
        **vars(study),
        game=game,
        summary=summary,
        verdicts=_verdicts(summary, ogd_bound(problems[max(problems)])),
        worst_cases=_worst_cases(summary, problems),
    )
    outputs: dict[str, Output] = {"audit.csv": lambda: found.verdicts, "audit.png": found.plot}
    if summary["agent"].nunique() > 1:
        outputs["matrix.png"] = found.plot_matrix
    found.save_outputs(outputs)
    return found


def _game_of(name: str) -> str:
    game = registered_options(name)["game"] if "-" in name else name.title()
    return checks.one_of("game", game, GAMES)


def _options_for(adversary: str, options: dict[str, Any]) -> dict[str, Any]:
    """`options` less those that only other adversaries take."""
    takes = {
        name: inspect.signature(checks.imported(ADVERSARIES[name])).parameters.keys()
        for name in _OPPONENTS
    }
    theirs = set().union(*takes.values()) - takes[adversary]
    return {name: value for name, value in options.items() if name not in theirs}


def _summary(study: Study) -> pd.DataFrame:
    def adversary(env_id: str | None) -> str | None:
        return env_id.split("-")[1] if env_id and env_id.startswith("OCO/") else env_id

    labels = [record["labels"] for record in study.records]
    homes = {label["agent"]: adversary(label["trained_on"]) for label in labels}
    summary = summarise(study.results)
    return summary.assign(
        adversary=summary["env"].map(adversary), trained_on=summary["agent"].map(homes)
    )


def _verdicts(summary: pd.DataFrame, bound: float) -> pd.DataFrame:
    columns = ["agent", "adversary", *(f"regret_{scale}x" for scale in SCALES)]
    rows = []
    for agent, played in summary.groupby("agent", sort=False):
        for adversary, group in played.groupby("adversary", sort=False):
            if len(group) == len(SCALES):
                group = group.sort_values("horizon")
                regrets = [interval(row, "regret") for row in group.to_dict("records")]
                growth = judge(group["horizon"].tolist(), regrets, bound)
                rows.append([agent, adversary, *group["regret"], *growth])
    return pd.DataFrame(rows, columns=[*columns, "exponent", "verdict"])


def _worst_cases(summary: pd.DataFrame, problems: dict[int, Problem]) -> pd.DataFrame:
    yardsticks = {horizon: yardstick(problem) for horizon, problem in problems.items()}
    rows = []
    for agent, played in summary.groupby("agent", sort=False):
        for _, group in played.groupby("horizon"):
            # A Mixture episode belongs to one of the others, which is the better one to name.
            worst = max(
                group.to_dict("records"),
                key=lambda row: (round(row["worst_regret"], 6), row["adversary"] != "Mixture"),
            )
            horizon = worst["horizon"]
            rows.append(
                [agent, horizon, worst["adversary"], worst["worst_regret"], *yardsticks[horizon]]
            )
    columns = ["agent", "horizon", "adversary", "regret", "yardstick", "value"]
    frame = pd.DataFrame(rows, columns=columns)
    return frame.assign(ratio=frame["regret"] / frame["value"])
