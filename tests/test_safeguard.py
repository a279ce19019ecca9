import numpy as np
import pytest
from support import play

import baselines as b
import oco_gym


class Harmful(b.Learner):
    """Plays the worst point for the gradients so far."""

    def start(self):
        self.total = np.zeros_like(self.x)

    def learn(self, feedback):
        self.total += feedback["gradient"]
        self.x = 5 * self.domain.linear_minimizer(-self.total)


class Contrarian:
    """A policy that wins on Alternating: it bets on the gradient flipping."""

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return 9 * observation[:, 1:6], None


@pytest.mark.parametrize(
    "env_id", [i for g in ("Linear", "Experts", "Quadratic") for i in oco_gym.ids(g)]
)
def test_it_keeps_its_bound_around_a_harmful_policy(env_id):
    safe = b.Safeguard(Harmful())
    result = oco_gym.evaluate(safe, env_id, 8, horizon=1000)
    assert (result.regret <= result.bound).all()
    assert (result.cumulative_loss <= safe.losses.min(axis=1) + safe.overhead()).all()
    if "Stochastic" in env_id:
        assert (oco_gym.evaluate(Harmful(), env_id, 8, horizon=1000).regret > result.bound).any()


def test_it_keeps_what_a_good_policy_gains():
    alone, safe = (
        oco_gym.evaluate(p, "OCO/Linear-Alternating-v0", 4)
        for p in (Contrarian(), b.Safeguard(Contrarian()))
    )
    assert alone.regret == pytest.approx(-198.5)
    assert (safe.regret < alone.regret + 3).all()


def test_the_fallback_learns_from_its_own_gradients():
    safe, env_id = b.Safeguard(Harmful(), fallback=b.ONS()), "OCO/Regression-Stochastic-v1"
    play(env_id, safe)
    assert safe.losses[0, 1] == pytest.approx(play(env_id, b.ONS())["loss"].sum())


def test_a_policy_that_returns_nan_is_named():
    policy = Contrarian()
    policy.predict = lambda observation, **_: (np.full((len(observation), 5), np.nan), None)
    with pytest.raises(ValueError, match=r"Safeguard's policy failed in round 1.*NaN"):
        oco_gym.evaluate(b.Safeguard(policy), "OCO/Linear-Stochastic-v1", 2)


def test_the_fallbacks_bound_takes_the_deviation_over_the_whole_domain():
    safe = b.Safeguard(Harmful(), fallback=b.META(deviation="unknown"))
    last = play("OCO/Regression-Stochastic-v1", safe)["last"]
    assert last["played_deviation"] < last["deviation"] / 2
    widest = safe.fallback.bound({"played_deviation": last["deviation"]})
    assert safe.bound(last) == pytest.approx(widest + safe.overhead()[0])
