"""The loop that plays an agent against a registered id."""

from dataclasses import replace
from typing import Any

import numpy as np

from oco_gym import checks
from oco_gym.agents import Batched, as_agent
from oco_gym.compiled import Array
from oco_gym.engine import Engine
from oco_gym.evaluation.result import Result
from oco_gym.evaluation.switching import BestSwitching
from oco_gym.ledger import DYNAMIC_REGRET, FIGURES, LOSS, PAID, REGRET, REGRET_GAP
from oco_gym.spec import Spec

_CURVE_POINTS = 1000
# Keys come from streams that no env's seed leads to, so evaluation never repeats training.
_EPISODE_STREAM, _AGENT_STREAM = 1, 2


def evaluate(
    agent: Any,
    env_id: str,
    episodes: int | None = None,
    seed: int = 0,
    *,
    deterministic: bool = True,
    comparator_switches: int | None = None,
    **options: Any,
) -> Result:
    """Play `agent` for a batch of episodes.

    The same `seed` gives every agent the same episodes. Different seeds share none, nor does any
    with training. The agent sees the problem, observations and permitted feedback, never regret.

    Args:
        agent: A learner, or anything with SB3's `predict`.
        env_id: A registered id.
        episodes: How many: 256 by default, or 1 where each would replay the same data.
        seed: Chooses the episodes.
        deterministic: Passed to a policy's `predict`.
        comparator_switches: Also measure regret against the best sequence of experts with at
            most this many switches.
        **options: Env options.

    >>> import baselines
    >>> evaluate(baselines.FTL(), "OCO/Linear-Alternating-v0", episodes=1, dim=1).regret
    array([199.5])
    """
    player = as_agent(agent, deterministic)
    spec = Spec.of(env_id, **options)
    problem = spec.batched(spec.default_episodes if episodes is None else episodes, "episodes")
    seed = checks.whole("seed", seed, low=0)
    keys = _stream(seed, _EPISODE_STREAM, problem.games)
    switching = None if comparator_switches is None else BestSwitching(problem, comparator_switches)
    points = min(problem.horizon, _CURVE_POINTS)
    checks.within_limit("episodes x curve points", problem.games * points, checks.MAX_STORED // 5)
    engine = Engine(spec, keys, observed=getattr(player, "needs_observation", True))
    rounds = np.array(
        engine.fresh_rounds() or -(-np.arange(1, points + 1) * problem.horizon // points)
    )
    player.reset(replace(problem, seed=int(_stream(seed, _AGENT_STREAM, 1)[0])))

    curves = _play(player, engine, rounds.tolist(), switching)
    summary = engine.summary()
    bound = player.bound(summary) if hasattr(player, "bound") else None
    if switching is not None:
        summary["switching_regret"] = engine.paid - switching.total()
    return Result(
        env_id=env_id,
        game=problem.game,
        keys=keys,
        rounds=rounds,
        regret_curve=curves[:, REGRET].T,
        dynamic_regret_curve=curves[:, DYNAMIC_REGRET].T,
        loss_curve=curves[:, PAID].T,
        regret=curves[-1, REGRET].copy(),
        regret_gap=curves[-1, REGRET_GAP].copy(),
        dynamic_regret=curves[-1, DYNAMIC_REGRET].copy(),
        cumulative_loss=engine.paid,
        bound=None if bound is None else np.full(problem.games, bound, dtype=np.float64),
        last_point=engine.x,
        columns=spec.columns,
        constants=spec.constants_from,
        **summary,
    )


def _stream(seed: int, stream: int, count: int) -> Any:
    return np.random.SeedSequence(seed, spawn_key=(stream,)).generate_state(count, np.uint64)


def _play(player: Any, engine: Engine, rounds: list[int], switching: BestSwitching | None) -> Array:
    """Play to the end; return the engine's figures after each of the `rounds`."""
    full = engine.spec.problem.feedback == "full"
    curves = np.empty((len(rounds), FIGURES, engine.games))
    for point, until in enumerate(rounds):
        while engine.t < until:
            engine.play(player.act(engine.observation))
            if switching is not None:
                switching.add(engine.outcome)
            feedback = Batched()
            feedback["loss"], feedback["x"] = engine.figures[LOSS], engine.x
            if full:
                feedback["gradient"], feedback["outcome"] = (engine.gradient, engine.outcome)
            player.update(feedback)
        curves[point] = engine.figures
    return curves
