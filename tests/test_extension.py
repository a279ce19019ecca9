"""Users' own parts in plain NumPy, and the contract checks' power to reject them."""

import gymnasium as gym
import numpy as np
import pytest
from support import DOMAINS, assert_same, least_total, needs, play

import baselines as b
import oco_gym
from oco_gym import contracts, domains
from oco_gym.draws import Draws
from oco_gym.registration import latest


class Sine(oco_gym.Oblivious):
    def __init__(self, height=0.4):
        self.height = height

    def outcomes(self, rounds):
        phases = 6.28 * self.random.uniform("phase", self.dim)
        return self.height * np.sin(np.array(rounds)[:, None, None] / 5 + phases)


class Mirror(oco_gym.Adversary):
    def respond(self, t, x):
        x *= 0.5  # must not reach the point played
        return x


class Logistic(oco_gym.Loss):
    labels = 1

    def evaluate(self, x, outcomes):
        z = outcomes[:, -1:] * outcomes[:, :-1]
        margins = (z * x).sum(axis=1)
        return np.log1p(np.exp(-margins)), -z / (1 + np.exp(margins))[:, None]


class Disc(oco_gym.Domain):
    def project(self, points):
        return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True) / self.radius, 1)

    def linear_minimizer(self, directions):
        return -self.radius * directions / (np.linalg.norm(directions, axis=1)[:, None] + 1e-300)


@pytest.mark.parametrize(
    "parts",
    [
        {"adversary": Sine, "height": 0.3},
        {"adversary": Mirror},
        {"adversary": Sine, "domain": Disc},
        {"adversary": "Stochastic", "game": "Logistic", "loss": Logistic, "domain": Disc},
    ],
)
def test_one_registration_serves_every_interface(register, parts):
    needs("stable_baselines3")
    from oco_gym.sb3 import make_vec_env

    env_id = register(horizon=6, **parts)
    contracts.check_env(env_id, horizon=6)
    contracts.check_learner(b.OGD(), env_id)
    env, alone = make_vec_env(env_id, 2, seed=0), play(env_id, b.Constant(), seed=1)
    env.reset()
    infos = [env.step(np.zeros((2, 5)))[3] for _ in range(6)][-1]
    assert infos[1]["regret"] == pytest.approx(alone["regret"][-1])


def test_an_adversary_cannot_alter_the_point(register):
    run = play(register(adversary=Mirror), horizon=3)
    assert_same(run["x"], 2 * run["outcome"])


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_loss_with_only_gradients_gets_certified_regret(domain):
    run = play("OCO/Logistic-Switching-v0", horizon=40, loss=Logistic, domain=domain)
    built_in = play("OCO/Logistic-Switching-v0", horizon=40, domain=domain)
    expected = run["loss"].sum() - least_total("Logistic", domain, run["outcome"])
    assert run["regret"][-1] == pytest.approx(expected, abs=1e-6)
    assert run["dynamic_regret"] == pytest.approx(built_in["dynamic_regret"], abs=1e-6)


@pytest.mark.parametrize("learner", [b.OGD, b.ONS, b.META])
def test_a_numpy_ball_plays_like_ours(learner):
    ours, theirs = (
        play("OCO/Regression-Stochastic-v1", learner(), horizon=20, domain=d)
        for d in ("ball", Disc)
    )
    assert theirs["regret"][-1] == pytest.approx(ours["regret"][-1], abs=1e-4)


@pytest.mark.parametrize("game", ["Linear", "Quadratic"])
@pytest.mark.parametrize("adversary", ["Gradual", "Mixture"])
def test_a_numpy_domain_plays_the_same_round(game, adversary):
    options = {"horizon": 600, "observation": "leader", "seed": 1}
    ours, theirs = (
        play(latest(f"OCO/{game}-{adversary}"), domain=d, **options) for d in ("ball", Disc)
    )
    for name in ("x", "gradient", "regret", "dynamic_regret"):
        assert theirs[name] == pytest.approx(ours[name], abs=1e-9)
    assert theirs["observation"] == pytest.approx(ours["observation"], abs=1e-5)


def test_outcomes_beyond_the_declared_constants_are_refused(register):
    env_id = register(adversary=Sine, height=9)
    with pytest.raises(ValueError, match="Sine played an outcome that breaks gradient_bound=1"):
        oco_gym.evaluate(b.OGD(), env_id, 2)
    assert oco_gym.evaluate(b.OGD(), env_id, 2, constants="past").bound is None
    assert oco_gym.evaluate(
        b.OGD(), env_id, 2, horizon=100, constants={"gradient_bound": 21}
    ).bound == pytest.approx(210)


@pytest.mark.parametrize(
    ("reply", "cause"), [(lambda x: x[0], "shape"), (lambda x: x * np.nan, "NaN")]
)
def test_bad_outcomes_are_named(register, reply, cause):
    broken = type("Broken", (oco_gym.Adversary,), {"respond": lambda self, t, x: reply(x)})
    with pytest.raises(ValueError, match=f"Broken .*{cause}"):
        play(register(adversary=broken))


def test_a_loss_that_gives_nan_is_named():
    class Undefined(Logistic):
        def evaluate(self, x, outcomes):
            value, gradient = super().evaluate(x, outcomes)
            return np.where(x[:, 0] == 0.125, np.nan, value), gradient

    env = gym.make("OCO/Logistic-Gradual-v0", loss=Undefined, horizon=3)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="Undefined gave"):
        env.step([0.125, 0, 0, 0, 0])
    assert env.step(np.zeros(5))[1] == pytest.approx(-np.log(2))


@pytest.mark.parametrize("adversary", ["Stochastic", "Adaptive"])
@pytest.mark.parametrize("failing_call", [1, 2, 9])
def test_a_round_that_was_cut_short_never_yields_numbers(adversary, failing_call):
    calls = []

    class Interrupted(Logistic):
        def evaluate(self, x, outcomes):
            calls.append(None)
            if len(calls) == failing_call:
                raise KeyboardInterrupt
            return super().evaluate(x, outcomes)

    env = gym.make(f"OCO/Logistic-{adversary}-v0", loss=Interrupted, horizon=9)
    env.reset(seed=0)
    with pytest.raises(KeyboardInterrupt):
        [env.step(np.zeros(5)) for _ in range(9)]
    if (adversary, failing_call) != ("Stochastic", 1):  # there, nothing had changed yet
        with pytest.raises(gym.error.ResetNeeded, match="cut a round short"):
            env.step(np.zeros(5))
        env.reset(seed=0)
    regret = [env.step(np.zeros(5))[4]["regret"] for _ in range(9)]
    expected = play(f"OCO/Logistic-{adversary}-v0", b.Constant(), horizon=9)["regret"]
    assert regret == pytest.approx(expected, abs=2e-3)


def test_an_adversary_gets_the_blocks_that_it_asks_for(register):
    class Epochs(oco_gym.Oblivious):
        def block(self, t):
            return range(t, min(2 * t, self.horizon + 1))

        def outcomes(self, rounds):
            return np.full((len(rounds), self.games, self.dim), 1 / rounds.start)

    outcomes = play(register(adversary=Epochs), horizon=1100, dim=1)["outcome"][:, 0]
    assert_same(outcomes, 0.5 ** np.floor(np.log2(np.arange(1, 1101))))


def test_a_loss_may_bring_its_own_tracker():
    class Sums:
        def __init__(self, games):
            self.sum = np.zeros((games, 5))

        def extend(self, outcomes):
            sums = self.sum + outcomes.cumsum(axis=0)
            self.sum = sums[-1]
            return -np.linalg.norm(sums, axis=2), np.zeros(outcomes.shape[:2])

        def point(self):
            return -self.sum / np.linalg.norm(self.sum, axis=1, keepdims=True).clip(1e-12)

        def total(self, x):
            return (self.sum * x).sum(axis=1)

    class Dot(oco_gym.Loss):
        def evaluate(self, x, outcomes):
            return (x * outcomes).sum(axis=1), outcomes

        def hindsight(self, games, horizon, tolerance=None):
            assert tolerance is None or tolerance > 0
            return Sums(games)

    def last_regrets(**options):
        envs = gym.make_vec("OCO/Linear-Stochastic-v1", 8, horizon=30, **options)
        envs.reset(seed=0)
        for half in (np.arange(8) < 6, np.arange(8) < 3):
            envs.reset(options={"reset_mask": half})
        return [envs.step(np.ones((8, 5))) for _ in range(30)][-1][4]["regret"]

    assert last_regrets(loss=Dot, observation="leader") == pytest.approx(last_regrets())


def test_a_part_passes_its_subclasses_on_to_a_mixin():
    class Tagged:
        def __init_subclass__(cls, tag=None):
            cls.tag = tag

    for base in (oco_gym.Adversary, oco_gym.Loss, oco_gym.Domain, oco_gym.Game):
        assert type("Own", (base, Tagged), {}, tag="x").tag == "x"


def test_the_contracts_reject_broken_parts(register):
    class Rescaling(domains.Box):
        def project(self, points):
            return points / np.maximum(np.abs(points).max(axis=1, keepdims=True), 1)

    class Halved(Logistic):
        def evaluate(self, x, outcomes):
            value, gradient = super().evaluate(x, outcomes)
            return value, gradient / 2

    class Unseeded(oco_gym.Adversary):
        def respond(self, t, x):
            return np.random.default_rng().uniform(0, 0.1, x.shape)

    class Boastful(b.Constant):
        def regret_bound(self, summary):
            return 1.0

    class Unprojected(b.Learner):
        def learn(self, feedback):
            self.x = self.x - feedback["gradient"]

    for check, fault in (
        (lambda: contracts.check_domain(Rescaling(3)), "nearest"),
        (lambda: contracts.check_loss(Halved(Disc(2, 1)), [[0.5, 0.5, 1]]), "finite differences"),
        (lambda: contracts.check_env(register(adversary=Unseeded)), "self.random"),
        (lambda: contracts.check_learner(Boastful(), "OCO/Linear-Stochastic-v1"), "bound"),
        (lambda: contracts.check_learner(Unprojected(), "OCO/Linear-Stochastic-v1"), "outside"),
    ):
        with pytest.raises(contracts.ContractError, match=fault):
            check()


def test_a_users_adversary_must_play_outcomes_of_the_game(register):
    zeros = type("Zeros", (oco_gym.Adversary,), {"respond": lambda *_: np.zeros((1, 6))})
    with pytest.raises(ValueError, match="Zeros returned an impossible outcome: labels"):
        play(register(adversary=zeros, game="Logistic"))


def test_nothing_unconfirmed_is_claimed_for_a_users_loss():
    options = {"loss": Logistic, "horizon": 5, "constants": {"gradient_bound": 1e-3}}
    result = oco_gym.evaluate(b.OGD(), "OCO/Logistic-Stochastic-v0", 2, **options)
    assert (result.bound, result.pseudo_regret) == (None, None)


def test_parts_may_return_lists_and_their_own_arguments():
    class Dot(oco_gym.Loss):
        def evaluate(self, x, outcomes):
            return (x * outcomes).sum(axis=1).tolist(), outcomes

    class Listed(Disc):
        def project(self, points):
            return super().project(points).tolist()

    ours, theirs = (
        oco_gym.evaluate(b.AdaGrad(), "OCO/Linear-Stochastic-v1", 900, horizon=4, **parts)
        for parts in ({}, {"loss": Dot, "domain": Listed})
    )
    for name in ("regret", "dynamic_regret", "played_deviation", "variation"):
        assert getattr(theirs, name) == pytest.approx(getattr(ours, name))


def test_draws_broadcast_their_parameters():
    random = Draws(np.arange(4, dtype=np.uint64))
    assert random.coins("c", [0, 1], range(1, 3)).tolist() == [[[0, 1]] * 4] * 2
    assert (np.abs(random.signs("s", 2, centre=[5, 7]) - [5, 7]) == 1).all()
