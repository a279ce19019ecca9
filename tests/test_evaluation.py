import gymnasium as gym
import numpy as np
import pytest
from scipy import stats
from support import needs

import baselines as b
import oco_gym
from oco_gym.evaluation import estimate

LINEAR = "OCO/Linear-Stochastic-v1"


class Recorder(b.OGD):
    def start(self):
        super().start()
        self.seen = []

    def learn(self, feedback):
        self.seen.append(feedback)
        super().learn(feedback)


def outcomes(seed, episodes=64):
    recorder = Recorder()
    oco_gym.evaluate(recorder, LINEAR, episodes, seed, horizon=1, dim=64)
    return [tuple(row) for row in recorder.seen[0]["outcome"]]


def test_seeds_pair_agents_and_share_no_episode_with_others_or_with_training():
    assert outcomes(0)[:5] == outcomes(0, episodes=5)
    envs = gym.make_vec(LINEAR, 64, horizon=1, dim=64, autoreset_mode="SameStep")
    envs.reset(seed=0)
    steps = [envs.step(np.zeros((64, 64)))[4]["final_info"]["outcome"] for _ in range(4)]
    assert len({*outcomes(0), *outcomes(1), *map(tuple, np.vstack(steps))}) == 6 * 64


def test_figures_follow_from_what_the_agent_saw():
    recorder = Recorder()
    result = oco_gym.evaluate(recorder, LINEAR, 3, horizon=2500)
    assert set(recorder.seen[-1]) == {"loss", "x", "gradient", "outcome"}
    z, x = (np.array([step[name] for step in recorder.seen]) for name in ("outcome", "x"))
    paid, at = (z * x).sum(axis=2).cumsum(axis=0), result.rounds - 1
    assert (len(at), at[-1]) == (1000, 2499)
    assert result.loss_curve == pytest.approx(paid[at].T)
    assert result.regret_curve == pytest.approx(
        (paid + np.linalg.norm(z.cumsum(axis=0), axis=2))[at].T
    )
    assert result.dynamic_regret == pytest.approx(paid[-1] + np.linalg.norm(z, axis=2).sum(axis=0))
    assert result.to_frame()["regret"].tolist() == result.regret_curve[:, -1].tolist()


def test_a_bandit_agent_is_handed_only_its_loss():
    class Spy(b.Constant):
        def learn(self, feedback):
            self.names = set(feedback)

    spy = Spy()
    oco_gym.evaluate(spy, LINEAR, 2, feedback="bandit")
    assert spy.names == {"loss", "x"}


def test_a_recurrent_policy_gets_its_state_back():
    class Counter:
        def predict(self, observation, state, episode_start, deterministic):
            assert episode_start.tolist() == [state is None] * 2
            assert observation[0, 0] == pytest.approx((state or 0) / 4)
            return np.full((2, 5), (state or 0) / 10), (state or 0) + 1

    assert oco_gym.evaluate(Counter(), LINEAR, 2, horizon=4).last_point == pytest.approx(0.3)


def test_intervals():
    ours, theirs = (oco_gym.evaluate(learner, LINEAR, 30) for learner in (b.FTL(), b.OGD()))
    paired = stats.ttest_rel(ours.regret, theirs.regret).confidence_interval()
    assert ours.difference(theirs)[1:] == pytest.approx(paired)
    for change in ({"seed": 1}, {"horizon": 9}, {"dim": 2}):
        with pytest.raises(ValueError, match="paired"):
            ours.difference(oco_gym.evaluate(b.OGD(), LINEAR, 30, **change))
    assert str(oco_gym.evaluate(b.FTL(), "OCO/Linear-Alternating-v0", 30).interval()) == "199.5"
    assert str(estimate([1000, 1500, 2000, 2500])) == "1800 ± 1000"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((b.OGD(), "OCO/Linear-Stochastik-v0"), "did you mean OCO/Linear-Stochastic-v1"),
        ((b.OGD(), "CartPole-v1"), "unknown env id"),
        ((b.OGD, LINEAR), r"OGD\(\)"),
        ((object(), LINEAR), "predict"),
        ((b.OGD(), LINEAR, 0), "episodes"),
        ((b.OGD(), LINEAR, 1, -1), "seed"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        oco_gym.evaluate(*arguments)


def test_a_model_trained_behind_vec_normalize_sees_what_it_was_trained_on(tmp_path):
    sb3 = needs("stable_baselines3")
    from stable_baselines3.common.vec_env import VecNormalize

    from oco_gym.sb3 import make_vec_env

    env = VecNormalize(make_vec_env(LINEAR, 4, seed=0))
    model = sb3.PPO("MlpPolicy", env, n_steps=8, batch_size=32, n_epochs=1, seed=0).learn(32)
    expected = model.predict(env.normalize_obs(np.zeros((1, 16), np.float32)), deterministic=True)[
        0
    ]
    assert expected.any()
    assert oco_gym.evaluate(model, LINEAR, 1, horizon=1).last_point == pytest.approx(expected)
    model.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="VecNormalize"):
        oco_gym.evaluate(sb3.PPO.load(tmp_path / "model.zip"), LINEAR, 1)


def test_a_trained_agent_explores_on_request_and_rounding_is_no_spread():
    needs("sb3_contrib")
    agent = b.rl.train(LINEAR, steps=64, horizon=4)
    calm, noisy = (
        oco_gym.evaluate(agent, LINEAR, 8, horizon=1, deterministic=d).last_point
        for d in (True, False)
    )
    assert np.ptp(calm, axis=0).max() < 1e-6 < np.ptp(noisy, axis=0).min()
    with pytest.raises(ValueError, match="trained with"):
        oco_gym.evaluate(agent, LINEAR, 1, domain="box", deterministic=False)
    assert str(estimate([20.19, 20.190001])) == "20.19"
