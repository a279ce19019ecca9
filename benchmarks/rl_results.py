"""Rebuild the tables and pictures of docs/results.md. An interrupted run resumes.

Usage: python benchmarks/rl_results.py [FOLDER]

FOLDER, results-rl by default, keeps the agents and the classical learners' regrets. Delete it
after a change to a preset, a learner or an env.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from rl_agents import trained
from rl_pictures import home_and_away

from baselines import LEARNERS, OGD, Safeguard, minimax_value
from baselines.learner import CannotPlayError
from baselines.study import tune
from baselines.study.summary import crossed_estimate
from oco_gym import evaluate
from oco_gym.registration import latest
from oco_gym.spec import Spec

DOCS = Path(__file__).parents[1] / "docs"
GAMES = ("Guessing", "Linear", "Experts")
PURE = ("Stochastic", "Alternating", "Gradual", "Switching", "Adaptive")


def env(game: str, adversary: str) -> str:
    return latest(f"OCO/{game}-{adversary}")


def classical(folder: Path, env_id: str) -> dict[str, dict[str, float]]:
    """The mean regret of every learner that can play, by "theory" or "tuned" and then by name."""
    path = folder / f"classical-{env_id.removeprefix('OCO/')}.json"
    if not path.exists():
        regrets: dict[str, dict[str, float]] = {"theory": {}, "tuned": {}}
        for learner in LEARNERS.values():
            try:
                players = {"theory": learner(), "tuned": tune(learner, env_id)}
                for step, player in players.items():
                    regrets[step][learner.__name__] = evaluate(player, env_id).regret.mean()
            except CannotPlayError:
                continue
        folder.mkdir(parents=True, exist_ok=True)
        (draft := path.with_suffix(".part")).write_text(json.dumps(regrets))
        draft.replace(path)
    return json.loads(path.read_text())


def played(agents: list, env_id: str, figure: str = "regret", **options: int) -> np.ndarray:
    """A figure shaped (training seeds, episodes)."""
    return np.array([getattr(evaluate(agent, env_id, **options), figure) for agent in agents])


def number(value: float) -> str:
    return f"{value:.2f}" if abs(value) < 10 else f"{value:.1f}"


def spread(samples: np.ndarray) -> str:
    """The mean, and the range of the training seeds' means."""
    means = samples.mean(axis=1)
    return f"{number(means.mean())} ({number(means.min())} to {number(means.max())})"


def best(regrets: dict[str, float]) -> str:
    """The least regret and its learner. Of learners that tie, the first listed."""
    name = min(regrets, key=lambda name: round(regrets[name], 6))
    return f"{number(regrets[name])} {name}"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def at_home(folder: Path, game: str) -> str:
    usual, rows = "Hedge" if game == "Experts" else "OGD", []
    for adversary in (*PURE, "Mixture"):
        env_id = env(game, adversary)
        regrets = played(trained(folder, env_id)[0], env_id)
        theory, tuned = classical(folder, env_id).values()
        rival = tune(LEARNERS[min(tuned, key=tuned.get).lower()], env_id)
        lead = crossed_estimate(regrets - evaluate(rival, env_id).regret)
        verdict = "wins" if lead.high < 0 else "loses" if lead.low > 0 else "unclear"
        known = [number(theory["FTL"]), f"{number(theory[usual])} / {number(tuned[usual])}"]
        rows.append([adversary, spread(regrets), *known, best(theory), best(tuned), verdict])
    header = ["Adversary", "PPO", "FTL", f"{usual}, theory / tuned", "Best, theory", "Best, tuned"]
    return table([*header, "PPO against best tuned"], rows)


def algorithms(folder: Path) -> str:
    rows = []
    for game in GAMES:
        env_id = env(game, "Stochastic")
        tuned = classical(folder, env_id)["tuned"]
        for algo in ("ppo", "sac", "recurrent_ppo"):
            agents, seconds = trained(folder, env_id, algo)
            regrets = played(agents, env_id)
            ratios = [regrets.mean() / other for other in (min(tuned.values()), tuned["Constant"])]
            name = type(agents[0].model).__name__
            rows.append([game, name, spread(regrets), *map(number, ratios), f"{seconds:.0f} s"])
    header = ["Game", "Algorithm", "Regret", "Over best tuned", "Over Constant", "Training"]
    return table(header, rows)


def landmarks(folder: Path) -> str:
    flip, foe = env("Linear", "Alternating"), env("Linear", "Adaptive")
    dynamic = evaluate(OGD(), flip).dynamic_regret.mean()
    cases = [
        (flip, "dynamic_regret", "OGD", dynamic),
        (foe, "regret", "the minimax value", minimax_value(Spec.of(foe).problem)),
    ]
    rows = []
    for env_id, figure, name, value in cases:
        agents, seconds = trained(folder, env_id)
        samples = played(agents, env_id, figure)
        row = [env_id, figure.replace("_", " "), spread(samples), f"{number(value)}, {name}"]
        rows.append([*row, f"{samples.mean() / value:.3f}", f"{seconds:.0f} s"])
    return table(["Id", "Figure", "PPO", "Yardstick", "Ratio", "Training"], rows)


def safeguarded(folder: Path) -> str:
    agents = trained(folder, env("Linear", "Mixture"))[0]
    guarded, ids = [Safeguard(agent) for agent in agents], [env("Linear", a) for a in PURE]
    rows = []
    for name, players in {"PPO": agents, "Safeguard(PPO)": guarded}.items():
        regrets = np.array([played(players, env_id) for env_id in ids])
        rows.append([name, *(number(part.mean()) for part in regrets), spread(regrets.mean(0))])
    for step, label in {"theory": "Best, theory: {}", "tuned": "Best, tuned on each: {}"}.items():
        tables = [classical(folder, env_id)[step] for env_id in ids]
        name = min(tables[0], key=lambda name: sum(regrets[name] for regrets in tables))
        figures = [regrets[name] for regrets in tables]
        rows.append([label.format(name), *map(number, [*figures, np.mean(figures)])])
    long = [[evaluate(player, env_id, horizon=2000) for player in guarded] for env_id in ids]
    means = [np.mean([result.regret for result in results]) for results in long]
    rows.append(["Safeguard(PPO), 2000 rounds", *map(number, [*means, np.mean(means)])])
    shares = [max((result.regret / result.bound).max() for result in results) for results in long]
    rows.append(["Its largest regret over its bound", *map(number, shares), ""])
    return table(["Agent", *PURE, "Mean"], rows)


def main(folder: Path) -> None:
    tables = {game.lower(): at_home(folder, game) for game in GAMES}
    tables |= {build.__name__: build(folder) for build in (algorithms, landmarks, safeguarded)}
    page = (DOCS / "results.md").read_text(encoding="utf-8")
    for name, text in tables.items():
        between = rf"(?<=<!-- {name} -->).*?(?=<!-- end -->)"
        page = re.sub(between, f"\n\n{text}\n\n", page, flags=re.DOTALL)
        print(f"{name}\n{text}\n")
    (DOCS / "results.md").write_text(page, encoding="utf-8")
    picture = home_and_away(trained(folder, env("Linear", "Alternating"))[0])
    picture.savefig(DOCS / "images" / "rl-home-and-away.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "results-rl"))
