"""One switch has bounded deviation and linear variation, which tells the two measures apart."""

import numpy as np

from baselines import META, Learner, VariationFTRL, VariationHedge, VariationPortfolio
from baselines.reproduce.findings import Check, Curve, Finding, Panel
from baselines.reproduce.measures import (
    Recorder,
    Sweep,
    exponent,
    means,
    power_guide,
    share_of_bound,
    with_bound,
)
from oco_gym.evaluation import Result, evaluate
from oco_gym.numerics.arrays import Array

_HORIZONS = (128, 512, 2048, 8192)
_GAMES = {"Linear": _HORIZONS, "Experts": _HORIZONS, "Portfolio": (64, 256, 1024)}


def leaders_variation(losses: Array) -> float:
    """W: the largest variation so far that any round's leader had, for losses (rounds, experts).

    >>> leaders_variation(np.array([[0.0, 1.0], [1.0, 1.0]]))
    0.5
    """
    sums, rounds = losses.cumsum(axis=0), np.arange(1, len(losses) + 1)
    variations = (losses**2).cumsum(axis=0) - sums**2 / rounds[:, None]
    return float(variations[rounds - 1, sums.argmin(axis=1)].max())


def separation(seed: int) -> Finding:
    """Each variation-bounded learner is told the true variation of the sequence it will meet."""
    sweeps = {game: _sweeps(game, seed) for game in _GAMES}
    deviation, variation = (means(sweeps["Linear"][0], name) for name in ("deviation", "variation"))
    checks = [
        Check.near("deviation: exponent of T", exponent(_HORIZONS, deviation), 0, 0.02),
        Check.near("variation: exponent of T", exponent(_HORIZONS, variation), 1, 0.02),
    ]
    measures = [Curve("variation V", variation), Curve("deviation D", deviation)]
    panels = [
        Panel("V grows as T; D is constant", "horizon T", _HORIZONS, measures, y_label="V and D")
    ]
    for game, (meta, rival) in sweeps.items():
        horizons, regrets = _GAMES[game], means(rival)
        name = {"Linear": "VariationFTRL", "Experts": "VariationHedge"}.get(game)
        curves = with_bound("META", meta, "constant")
        checks.append(Check.at_most(f"{game}: META / its constant bound", share_of_bound(meta)))
        power = exponent(horizons, regrets)
        if name:
            checks.append(Check.near(f"{game}: {name}'s exponent of T", power, 0.5, 0.1))
            curves += [Curve(name, regrets), power_guide("sqrt(T)", horizons, regrets, 0.5)]
        else:
            checks.append(Check.near(f"{game}: VariationPortfolio's exponent of T", power, 0, 0.05))
            what = f"{game}: VariationPortfolio / ln Q bound"
            checks.append(Check.at_most(what, share_of_bound(rival)))
            curves += with_bound("VariationPortfolio", rival, "order N ln Q")
        positive = (means(meta) > 0).all()
        title = f"{game}: the rival {'grows as sqrt(T)' if name else 'stays level'}"
        panels.append(Panel(title, "horizon T", horizons, curves, "log" if positive else "symlog"))
    return Finding(
        "After one switch, META's regret is at most a constant, while bounds in the variation "
        "grow with T",
        checks,
        panels,
        "A negative ratio is negative regret. For VariationPortfolio, N ln Q is only an upper "
        "bound on this sequence.",
    )


def _sweeps(game: str, seed: int) -> tuple[Sweep, Sweep]:
    metas, rivals = [], []
    for horizon in _GAMES[game]:
        meta = Recorder(META())
        metas.append(_play(meta, game, horizon, seed))
        rival: Learner
        if game == "Linear":
            rival = VariationFTRL(variation=float(metas[-1].variation[0]))
        elif game == "Experts":
            rival = VariationHedge(variation=leaders_variation(np.concatenate(meta.outcomes)))
        else:
            rival = VariationPortfolio()  # it has nothing to tune
        rivals.append(_play(rival, game, horizon, seed))
    return metas, rivals


def _play(agent: Learner | Recorder, game: str, horizon: int, seed: int) -> Result:
    env_id = f"OCO/{game}-Gradual-v0"
    return evaluate(agent, env_id, 1, seed, horizon=horizon, dim=2, pattern="switch")
