"""One suite over every learner."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from support import PLAIN_IDS, assert_same, play, replay_options

import baselines as b
import oco_gym
from baselines.learner import CannotPlayError
from oco_gym.contracts import check_learner
from oco_gym.registration import GAMES, latest

MAKERS = {
    **b.LEARNERS,
    "ogd anytime": lambda: b.OGD(schedule="anytime"),
    "ogd strongly convex": lambda: b.OGD(schedule="strongly_convex"),
    "hedge anytime": lambda: b.Hedge(schedule="anytime"),
    "meta self-tuning": lambda: b.META(deviation="unknown"),
    "meta euclidean": lambda: b.META(regularizer="euclidean"),
    "meta entropic": lambda: b.META(regularizer="entropic"),
    "meta matrix": lambda: b.META(regularizer="matrix"),
    "meta with a bad hint": lambda: b.META(hint=bad_hint),
    "meta euclidean with a hint": lambda: b.META(regularizer="euclidean", hint=bad_hint),
    "variationftrl told": lambda: b.VariationFTRL(variation=10),
    "variationhedge told": lambda: b.VariationHedge(variation=10),
    "safeguard": lambda: b.Safeguard(b.Constant()),
}
every_learner = pytest.mark.parametrize("name", MAKERS)


def bad_hint(observation, gradient):
    return -9 * gradient


def accepts(name, env_id, **options):
    try:
        MAKERS[name]().reset(gym.make(env_id, **options).unwrapped.problem)
    except CannotPlayError:
        return False
    return True


def settings(name, env_ids, variants=({}, {"dim": 2})):
    """The ids, with options, that the learner accepts; there must be some."""
    accepted = [
        (env_id, options)
        for env_id in env_ids
        for options in (variants[:1] if "Guessing" in env_id else variants)
        if accepts(name, env_id, **options)
    ]
    assert accepted
    return accepted


def replays(name, sources, size):
    """The Replay ids, with options, that it accepts: if it must, with constants of this size."""
    for declared in ({}, {"constants": {"gradient_bound": size, "gradient_range": size}}):
        cases = [(f"OCO/{game}-Replay-v0", data | declared) for game, data in sources.items()]
        if accepted := [case for case in cases if accepts(name, case[0], **case[1])]:
            return accepted
    raise AssertionError(f"{name} accepts none of {list(sources)}")


def stochastic_settings(name):
    return settings(name, [latest(f"OCO/{game}-Stochastic") for game in GAMES])


def assert_within_bounds(learner, result):
    slack = result.bound * (1 + 1e-9) + 1e-9 - result.regret - result.regret_gap
    assert (slack.min() if learner.needs_gradient else slack.mean()) >= 0, result


@every_learner
def test_contract(name):
    for env_id, options in dict(stochastic_settings(name)).items():
        check_learner(MAKERS[name](), env_id, horizon=20, **options)


@every_learner
def test_bound_holds_against_every_adversary(name):
    plain = dict(settings(name, PLAIN_IDS)[::-1])
    variants = [
        (i, {"pattern": p, "dim": 1 if "Guess" in i else 2})
        for i in plain
        if "Gradual" in i
        for p in ("burst", "switch")
    ] + [
        (i, {"domain": d})
        for i in plain
        if "Linear-A" in i or "Quadratic-A" in i
        for d in ("box", "simplex", "l1")
    ]
    cases = [*plain.items(), *(case for case in variants if accepts(name, case[0], **case[1]))]
    checked = 0
    for env_id, options in cases:
        learner = MAKERS[name]()
        result = oco_gym.evaluate(
            learner, env_id, 6 if learner.needs_gradient else 64, horizon=60, **options
        )
        assert np.isfinite(result.regret).all()
        if result.bound is not None:
            assert_within_bounds(learner, result)
            checked += np.isfinite(result.bound).all()
        if hasattr(learner, "dynamic_bound"):
            assert (result.dynamic_regret <= learner.dynamic_bound(result.figures())).all(), env_id
    states_a_bound = type(learner).regret_bound is not b.Learner.regret_bound
    assert bool(checked) == states_a_bound


@pytest.mark.parametrize(
    ("name", "env_id", "options"),
    [
        ("ftl", "Guessing-Adaptive", {}),
        ("ogd strongly convex", "Guessing-Adaptive", {}),
        ("ons", "Guessing-Adaptive", {}),
        ("minimax", "Guessing-Adaptive", {}),
        ("meta matrix", "Guessing-Gradual", {"pattern": "burst", "deviation": 9, "horizon": 2000}),
        ("meta", "Quadratic-Gradual", {}),
        ("meta self-tuning", "Quadratic-Gradual", {"horizon": 1000}),
        ("meta", "Linear-Gradual", {}),
        ("meta self-tuning", "Linear-Gradual", {}),
        ("meta", "Experts-Gradual", {}),
        ("meta self-tuning", "Experts-Gradual", {}),
        ("meta with a bad hint", "Linear-Gradual", {"horizon": 1000}),
        ("variationhedge", "Experts-Replay", {"data": [[0, 1], [1, 1]] * 500, "constants": "data"}),
        *[
            (name, "Linear-Gradual", {"horizon": 2000})
            for name in (
                "ftrl",
                "ogd",
                "ogd anytime",
                "adagrad",
                "coinbetting",
                "variationftrl",
                "ader",
                "swordpp",
                "safeguard",
            )
        ],
        *[
            (name, "Experts-Stochastic", {"horizon": 3000})
            for name in (
                "hedge",
                "hedge anytime",
                "adahedge",
                "fixedshare",
                "exp3",
            )
        ],
        (
            "variationportfolio",
            "Portfolio-Replay",
            {"relatives": [[1, 0.5], [1, 0.6]] * 200, "constants": "data"},
        ),
        ("portfolioons", "Portfolio-Stochastic", {"horizon": 3000}),
        ("banditgd", "Linear-Gradual", {"dim": 1, "horizon": 30000}),
    ],
)
def test_bound_rejects_a_learner_that_never_moves(name, env_id, options):
    learner = MAKERS[name]()
    result, frozen = (
        oco_gym.evaluate(p, latest(f"OCO/{env_id}"), 16, **options) for p in (learner, b.Constant())
    )
    assert_within_bounds(learner, result)
    assert frozen.regret.mean() > result.bound.mean()


@pytest.mark.parametrize("name", b.LEARNERS)
def test_by_default_regret_is_sublinear_on_the_stochastic_ids(name):
    learner, ids = MAKERS[name](), [latest(f"OCO/{game}-Stochastic") for game in GAMES]
    learner.update_kernel = lambda: None  # compiling for each game takes longer than playing
    variants = [{"horizon": 20_000}, {"horizon": 20_000, "dim": 2}]
    for env_id, options in dict(settings(name, ids, variants)[::-1]).items():
        short, long = (
            oco_gym.evaluate(learner, env_id, 2, **options | {"horizon": horizon})
            for horizon in (2000, 20_000)
        )
        if learner.needs_gradient:
            moves = (learner.x != learner.domain.centre).any()
            assert (long.regret.mean() < 10**0.9 * max(short.regret.mean(), 0.1)) == moves, env_id
        elif long.bound is not None:
            assert_within_bounds(learner, long)


@pytest.mark.parametrize("name", [n for n in MAKERS if hasattr(MAKERS[n](), "dynamic_bound")])
def test_dynamic_bound_holds_under_same_step_autoreset(name):
    learner = MAKERS[name]()
    for env_id, _ in settings(name, PLAIN_IDS, ({},)):
        envs = gym.make_vec(env_id, 4, horizon=60, autoreset_mode="SameStep")
        learner.reset(envs.unwrapped.problem)
        envs.reset(seed=0)
        for _ in range(60):
            info = envs.step(learner.act())[4]
            learner.update(info)
        assert (info["final_info"]["dynamic_regret"] <= learner.dynamic_bound(info)).all(), env_id


@every_learner
def test_flat_losses_give_finite_numbers(name):
    flat = {"Portfolio": np.full((6, 2), 1.01), "Experts": np.full((6, 2), 0.3)}
    played = 0
    for game, rows in (flat | {"Quadratic": np.zeros((6, 2))}).items():
        options = {"relatives" if game == "Portfolio" else "data": rows, "constants": "data"}
        try:
            result = oco_gym.evaluate(MAKERS[name](), f"OCO/{game}-Replay-v0", **options)
        except CannotPlayError:
            continue
        played += 1
        assert np.isfinite(result.regret).all()
        assert result.bound is None or np.isfinite(result.bound).all()
    assert played


@every_learner
def test_the_same_calls_play_a_single_and_a_vector_env(name):
    env_id, options = stochastic_settings(name)[-1]
    learner = MAKERS[name]()
    envs = gym.make_vec(env_id, 3, horizon=10, autoreset_mode="SameStep", **options)
    learner.reset(envs.unwrapped.problem)
    observations, _ = envs.reset(seed=0)
    for _ in range(10):
        action = learner.act(observations)
        observations, _, _, _, info = envs.step(action)
        action[...] = np.nan  # nothing that a learner handed out or took in may be its state
        learner.update(info)
        for name_ in ("gradient", "outcome", "x"):
            info.get("final_info", info)[name_][...] = np.nan
        learner = pickle.loads(pickle.dumps(learner))
    regret = info["final_info"]["regret"]
    assert np.isfinite(regret).all()
    if learner.needs_gradient:  # a bandit learner's draws depend on its batch
        alone = play(env_id, learner, seed=2, horizon=10, **options)["last"]
        assert regret[2] == pytest.approx(alone["regret"], abs=1e-9)
        assert isinstance(learner.bound(alone), float | None)


@every_learner
@pytest.mark.parametrize("horizon", [1, 2])
def test_the_smallest_games(name, horizon):
    for env_id, options in stochastic_settings(name):
        for dim in {options.get("dim", 1), 1}:
            if not accepts(name, env_id, horizon=horizon, dim=dim):
                continue
            result = oco_gym.evaluate(MAKERS[name](), env_id, 2, horizon=horizon, dim=dim)
            assert np.isfinite(result.regret).all()


@every_learner
def test_bandit_feedback_is_played_or_refused(name):
    learner, (env_id, options) = MAKERS[name](), stochastic_settings(name)[0]
    if learner.needs_gradient:
        with pytest.raises(ValueError, match="bandit"):
            oco_gym.evaluate(learner, env_id, 2, feedback="bandit", **options)
    else:
        hidden, shown = (
            oco_gym.evaluate(learner, env_id, 2, feedback=f, **options) for f in ("bandit", "full")
        )
        assert_same(hidden.regret, shown.regret)


@every_learner
def test_data_after_a_round_changes_nothing_before_it(name):
    games = {env_id.split("/")[1].split("-")[0] for env_id, _ in stochastic_settings(name)}
    for env_id, options in replays(name, {game: replay_options(game, 16) for game in games}, 1e4):
        source, guessing = next(iter(options)), "Guessing" in env_id
        rows = options[source]
        changed = rows.copy()
        changed[8:, : 1 if guessing else -1] *= 0.5 if guessing else 50
        before, after = (
            play(env_id, MAKERS[name](), **options | {source: data}) for data in (rows, changed)
        )
        assert_same(before["x"][:9], after["x"][:9])
        assert_same(before["observation"][:8], after["observation"][:8])
        assert np.isfinite(after["observation"]).all()


@every_learner
def test_extreme_gradients_leave_points_finite_and_feasible(name):
    sizes = np.array([0, 0, 1e-12, 1e-12, 1e10, 1, 1e10, 0, 1e-12, 1])[:, None]
    rows = sizes * np.random.default_rng(0).normal(size=(10, 3))
    sources = {game: {"data": rows} for game in ("Experts", "Linear", "Quadratic")}
    sources["Portfolio"] = {"relatives": 1 + np.abs(rows)}
    env_id, options = replays(name, sources, 1e11)[0]
    check_learner(MAKERS[name](), env_id, **options)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, make in MAKERS.items()
        if make().needs_gradient and accepts(name, "OCO/Experts-Replay-v0", data=np.eye(4))
    ],
)
def test_a_constant_added_to_all_losses_changes_nothing(name):
    rows = np.random.default_rng(0).integers(0, 64, (40, 4)) / 64
    rows -= rows.min(axis=1, keepdims=True)
    plain, shifted = (
        play("OCO/Experts-Replay-v0", MAKERS[name](), data=rows + c)["x"] for c in (0, 4096)
    )
    assert shifted == pytest.approx(plain, abs=1e-8)


@pytest.mark.parametrize(
    ("learner", "game", "need"),
    [
        (b.Hedge(), "Linear", "simplex"),
        (b.AdaHedge(), "Quadratic", "simplex"),
        (b.META(regularizer="entropic"), "Linear", "simplex"),
        (b.META(regularizer="matrix"), "Experts", "beta-convex"),
        (b.ONS(), "Linear", "beta-convex"),
        (b.OGD(schedule="strongly_convex"), "Logistic", "strongly convex"),
        (b.PortfolioONS(), "Experts", "Portfolio"),
        (b.Minimax(), "Experts", "exactly solved"),
    ],
)
def test_a_game_that_it_cannot_play_is_named(learner, game, need):
    with pytest.raises(ValueError, match=f"{learner} needs .*{need}.*{game}"):
        learner.reset(gym.make(latest(f"OCO/{game}-Stochastic")).unwrapped.problem)


def test_misuse_is_named():
    for bad, cause in (
        (lambda: b.OGD(step_size=0), "step_size"),
        (lambda: b.Hedge(schedule="x"), "anytime"),
        (b.OGD().act, "reset"),
    ):
        with pytest.raises(ValueError, match=cause):
            bad()
    envs, learner = gym.make_vec("OCO/Linear-Stochastic-v1", 2, horizon=1), b.META()
    learner.reset(envs.unwrapped.problem)
    envs.reset()
    info = envs.step(learner.act())[4]
    with pytest.raises(ValueError, match="reset"):
        learner.update(envs.step(learner.act())[4])
    with pytest.raises(ValueError, match="shape"):
        learner.update({"gradient": np.ones(5)})
    learner.update(info)
    with pytest.raises(ValueError, match="ended"):
        learner.update(info)
    with pytest.raises(ValueError, match="last step's info"):
        learner.bound()
