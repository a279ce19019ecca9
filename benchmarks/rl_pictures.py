"""The picture at the top of docs/results.md."""

import numpy as np
from matplotlib.figure import Figure

from baselines import OGD, Safeguard
from oco_gym import evaluate
from oco_gym.registration import latest

PANELS = {
    "Alternating": "At home: Alternating",
    "Stochastic": "Away: Stochastic",
    "Adaptive": "Away: Adaptive",
}
STYLES = {
    "PPO": {"color": "#d55e00", "lw": 2.5},
    "OGD": {"color": "#555555", "lw": 2.5},
    "Safeguard(PPO)": {"color": "#56b4e9", "lw": 2.5, "ls": (0, (3, 2))},
}


def home_and_away(agents: list) -> Figure:
    """Mean regret curves of `agents`, trained on Linear-Alternating, with and without Safeguard."""
    players = {"PPO": agents, "OGD": [OGD()], "Safeguard(PPO)": list(map(Safeguard, agents))}
    figure = Figure(figsize=(10, 3.7), dpi=120, layout="constrained")
    panels = figure.subplots(1, len(PANELS))
    for axes, (adversary, title) in zip(panels, PANELS.items(), strict=True):
        for name, group in players.items():
            results = [evaluate(player, latest(f"OCO/Linear-{adversary}")) for player in group]
            curve = np.mean([result.regret_curve for result in results], axis=(0, 1))
            axes.plot(results[0].rounds, curve, label=f"{name}: {curve[-1]:.0f}", **STYLES[name])
        axes.set_title(title, loc="left", fontsize=11)
        axes.set_xlabel("round")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
        axes.legend(frameon=False, fontsize=9)
    panels[0].set_ylabel("regret (lower is better)")
    figure.suptitle(
        "PPO beats OGD at home and fails away. Safeguard stays close to the better of the two."
    )
    return figure
