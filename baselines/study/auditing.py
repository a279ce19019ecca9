"""Agents against every adversary of a game, at growing horizons."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from baselines.study.agent_configs import AgentConfig, Agents, parse_agents
from baselines.study.audit_plots import plot_growth, plot_matrix
from baselines.study.env_configs import home_of
from baselines.study.grid import Output, Study, run_plan
from baselines.study.notation import split_commas
from baselines.study.opponents import Opponent, opponents
from baselines.study.plan import Plan
from baselines.study.summary import interval, summarise
from baselines.study.verdicts import judge, ogd_bound, yardstick
from baselines.study.workers import Workers
from oco_gym._support import checks
from oco_gym.losses import QuadraticLoss
from oco_gym.problem import Problem
from oco_gym.registration import latest

# The most rounds, and rounds x episodes x dim, at 100 times the horizon.
_QUICK_ROUNDS, _QUICK_NUMBERS = 50_000, 50_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Study):
    """What `audit` returns: a study's `results`, `failures`, `notes` and `folder`, and more.

    Attributes:
        game: The game's name.
        summary: A row for each adversary, horizon and agent, with the mean `regret`, its 95%
            interval, and the `trained_on` adversary.
        verdicts: A row for each agent and adversary: the mean regret at each horizon, the
            `exponent` between the last two (NaN unless both are clearly above 0) and the `verdict`.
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
    resume: bool = False,
    jobs: int | None = None,
    backend: str = "local",
    progress: bool = True,
    **env_options: Any,
) -> Audit:
    """Play agents against every adversary of a game at 1, 3, 10 and 100 times the horizon.

    The last is played only where it is quick: in a small game with a closed-form comparator.
    The arguments not listed here are as in `compare`.

    Args:
        agents: As in `compare`.
        game: A game's name, or any of its ids. By default that of the first saved agent, whose
            dim, domain, horizon and so on are also the defaults; or else "Linear". An id of
            your own adds its adversary to the built-in ones, and its options hold for them all.
        train_on: The adversaries on which RL algorithms are trained and `tuned(...)` learners are
            tuned, at the shortest horizon. Each gives an agent of its own.
        **env_options: Env options. One that belongs to an adversary goes to that one only.
            `adversary=` adds one of your own.

    >>> found = audit("ftl", "Linear", episodes=2, horizon=20).verdicts.set_index("adversary")
    >>> found.loc["Alternating", "verdict"]
    'linear'
    """
    workers, plan = Workers(jobs, backend), Plan("audit", episodes, seed, training_seeds)
    agent_configs = parse_agents(agents, steps=steps)
    home, needed = home_of(agent_configs, env_options, game)
    with opponents(game or home or "Linear", needed | env_options) as (game, played):
        _fill(plan, played, agent_configs, train_on)
        with run_plan(plan, workers, out, overwrite, resume, progress) as study:
            found = _judged(study, plan, game, {o.env_id: name for name, o in played.items()})
            outputs: dict[str, Output] = {"audit.csv": lambda: found.verdicts}
            outputs["audit.png"] = found.plot
            if found.summary["agent"].nunique() > 1:
                outputs["matrix.png"] = found.plot_matrix
            found.save_outputs(outputs)
    return found


def _fill(
    plan: Plan,
    played: dict[str, Opponent],
    agent_configs: list[AgentConfig],
    train_on: str | Iterable[str],
) -> None:
    spelt = {name.lower(): name for name in played}
    homes = split_commas(train_on) if isinstance(train_on, str) else list(train_on)
    homes = [checks.one_of("train_on", spelt.get(n.lower(), n), played) for n in homes or [""]]
    env_configs = {}
    for name, (env_id, options) in played.items():
        first = env_configs[name, 1] = plan.env_config(env_id, options)
        for scale in _scales(plan.problem(first))[1:]:
            longer = options | {"horizon": scale * first.horizon}
            env_configs[name, scale] = plan.env_config(env_id, longer)
    for agent_config in agent_configs:
        prepared = agent_config.kind == "algorithm" or agent_config.tuned
        for name in dict.fromkeys(homes if prepared else homes[:1]):
            named = (
                replace(agent_config, name=f"{agent_config.name} on {name}")
                if prepared
                else agent_config
            )
            plan.add(named, list(env_configs.values()), home=env_configs[name, 1])


def _scales(problem: Problem) -> tuple[int, ...]:
    """The multiples of the horizon to play. The choice goes by size, so that it repeats."""
    loss, rounds = problem.loss, 100 * problem.horizon
    closed_form = loss.is_linear or isinstance(loss, QuadraticLoss)
    small = rounds <= _QUICK_ROUNDS and rounds * problem.games * problem.dim <= _QUICK_NUMBERS
    return (1, 3, 10, 100) if closed_form and loss.domain.built_in and small else (1, 3, 10)


def _judged(study: Study, plan: Plan, game: str, names: dict[str, str]) -> Audit:
    problems = {play.env_config.horizon: plan.problem(play.env_config) for play in plan.plays}
    summary = _summary(study, names)
    return Audit(
        **vars(study),
        game=game,
        summary=summary,
        verdicts=_verdicts(summary, sorted(problems), ogd_bound(problems[max(problems)])),
        worst_cases=_worst_cases(summary, problems),
    )


def _summary(study: Study, names: dict[str, str]) -> pd.DataFrame:
    labels = [record["labels"] for record in study.records]
    homes = {label["agent"]: label["trained_on"] for label in labels}
    homes = {agent: env_id and names.get(latest(env_id), env_id) for agent, env_id in homes.items()}
    summary = summarise(study.results)
    return summary.assign(
        adversary=summary["env"].map(names), trained_on=summary["agent"].map(homes)
    )


def _verdicts(summary: pd.DataFrame, horizons: list[int], bound: float) -> pd.DataFrame:
    columns = ["agent", "adversary", *(f"regret_{t // horizons[0]}x" for t in horizons)]
    rows = []
    for agent, played in summary.groupby("agent", sort=False):
        for adversary, group in played.groupby("adversary", sort=False):
            if len(group) == len(horizons):
                group = group.sort_values("horizon")
                regrets = [interval(row, "regret") for row in group.to_dict("records")]
                growth = judge(horizons, regrets, group["worst_regret"].tolist(), bound)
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
