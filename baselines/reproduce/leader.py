"""The lecture's claims about following the leader."""

import numpy as np

from baselines import FTL
from baselines.reproduce.findings import Check, Curve, Finding, Panel
from baselines.reproduce.measures import Recorder, exponent, gain_per_log
from oco_gym.evaluation import evaluate
from oco_gym.losses import Loss
from oco_gym.numerics.arrays import Array

_ROUNDS = np.arange(1, 1001)
_SETTLED = slice(9, None)  # rates are fitted from round 10 on


def summed_sensitivity(loss: Loss, outcomes: list[Array]) -> Array:
    """One episode's running sum of l_t(previous leader) - l_t(new leader), from the centre."""
    leaders = loss.hindsight(1, len(outcomes))
    previous, terms = loss.domain.centres(1), []
    for outcome in outcomes:
        leaders.extend(outcome[None])
        new = leaders.point()
        terms.append(loss.evaluate(previous, outcome)[0] - loss.evaluate(new, outcome)[0])
        previous = new
    return np.cumsum(terms)


def ftl(seed: int) -> Finding:
    """Against the worst guesses a round adds about 1/(4t) to regret; on Alternating, 1."""
    guessing, guessing_bound = _play("OCO/Guessing-Adaptive-v0", seed)
    flipping, flipping_bound = _play("OCO/Linear-Alternating-v0", seed)
    gain = gain_per_log(_ROUNDS[_SETTLED], guessing[_SETTLED])
    power = exponent(_ROUNDS[_SETTLED], flipping[_SETTLED])
    shares = (guessing / guessing_bound).max(), (flipping / flipping_bound).max()
    checks = [
        Check.near("Guessing: regret gained per unit of ln T", gain, 0.25, 0.02),
        Check.at_most("Guessing: worst regret / summed sensitivity", shares[0]),
        Check.near("Alternating: exponent of T", power, 1, 0.02),
        Check.at_most("Alternating: worst regret / summed sensitivity", shares[1]),
    ]
    bound = "bound: summed sensitivity"
    logarithmic = [
        Curve("FTL", guessing),
        Curve(bound, guessing_bound, "bound"),
        Curve("(ln T)/4", np.log(_ROUNDS) / 4, "guide"),
    ]
    linear = [
        Curve("FTL", flipping),
        Curve(bound, flipping_bound, "bound"),
        Curve("slope of T", _ROUNDS / 2, "guide"),
    ]
    return Finding(
        "FTL's regret is logarithmic on Guessing, linear on Alternating, and at most the "
        "leader's summed sensitivity in both",
        checks,
        [
            Panel("Guessing: straight in ln T", "rounds T", _ROUNDS, logarithmic, "linear"),
            Panel("Alternating: linear in T", "rounds T", _ROUNDS, linear),
        ],
    )


def _play(env_id: str, seed: int) -> tuple[Array, Array]:
    player = Recorder(FTL())
    result = evaluate(player, env_id, 1, seed, horizon=len(_ROUNDS), dim=1)
    return result.regret_curve[0], summed_sensitivity(player.learner.problem.loss, player.outcomes)
