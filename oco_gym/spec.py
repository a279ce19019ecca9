"""An env's options, checked and turned into parts."""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import Any

import numpy as np

from oco_gym import checks
from oco_gym.adversaries import Adversary, Oblivious
from oco_gym.adversaries.replay import Replay
from oco_gym.compiled import Array, all_finite, as_rows
from oco_gym.domains import DOMAINS, Domain
from oco_gym.games import Game
from oco_gym.losses import Constants, Loss
from oco_gym.problem import Problem
from oco_gym.registration import ADVERSARIES, GAMES, registered_options
from oco_gym.running import TINY


class UnknownOptionError(ValueError, TypeError):
    """Also a TypeError in Python's own words, which is how TorchRL probes an env's options."""


class Spec:
    """Everything that an env's options fix.

    Args:
        game: A game's name, class or "module:Class".
        adversary: An adversary's name, class or "module:Class".
        horizon: The number of rounds: 200, or the data's length.
        dim: The length of a point: the game's default, or the data's width.
        domain: "ball", "box", "simplex", "l1", or a `Domain` class.
        radius: The size of the domain.
        loss: A `Loss` class to use in place of the game's.
        reward: "loss" for minus the loss; "regret" for minus the round's change in regret.
        feedback: "full", or "bandit" to hide all of the loss but its value at the point played.
        observation: "summary", "history" (the last rounds) or "leader" (the summary and the best
            point so far).
        history: How many rounds "history" shows; 4 by default.
        regret_tolerance: Keep `regret_gap` below this in every round.
        constants: A dict of `Constants` to declare; "past" to estimate them from the rounds
            played (Replay's default); or "data" to take them from all of Replay's rows.
        **adversary_options: The adversary's own options.

    Attributes:
        problem: What learners are told.
        adversary: The adversary, bound to the game.
        columns: The name of each coordinate, if the data gave any.
        constants_from: "game", "user", "past" or "data".
        default_episodes: How many episodes an evaluation plays unless told.
        foreign: Whether the user wrote a part.
        trusted: Whether the parts and the constants are all built in.
        vets: Whether outcomes must pass `vetted`.
    """

    def __init__(
        self,
        game: Any,
        adversary: Any,
        horizon: int | None = None,
        dim: int | None = None,
        domain: Any = None,
        radius: float = 1.0,
        loss: Any = None,
        reward: str = "loss",
        feedback: str = "full",
        observation: str = "summary",
        history: int | None = None,
        regret_tolerance: float | None = None,
        constants: dict[str, float] | str | None = None,
        **adversary_options: Any,
    ) -> None:
        self.reward = checks.one_of("reward", reward, ("loss", "regret"))
        self.tolerance = checks.optional_positive("regret_tolerance", regret_tolerance)
        _check_observation(observation, history, feedback)
        game_class = checks.part_class("game", game, Game, GAMES)
        loss_class = checks.part_class("loss", loss or game_class.loss_class, Loss, {})
        opponent = _make_adversary(adversary, adversary_options)
        self.columns: tuple[str, ...] | None = None
        default_dim, default_horizon = game_class.default_dim, 200
        if isinstance(opponent, Replay):
            default_dim, default_horizon = opponent.load(game_class, loss_class.labels)
            if dim not in (None, default_dim):
                raise ValueError(f"dim is {dim!r}, but the data has {default_dim} coordinates")
            self.columns = opponent.columns
        dim = checks.whole("dim", default_dim if dim is None else dim, 1, checks.MAX_DIM)
        horizon = default_horizon if horizon is None else horizon
        horizon = checks.whole("horizon", horizon, 1, checks.MAX_HORIZON)

        rules: Game = game_class(_make_domain(game_class, domain, dim, radius))
        if loss is not None:
            rules.loss = loss_class(rules.domain)
        self.adversary = opponent.bind(rules, horizon)
        self.foreign = not all(
            type(part).__module__.startswith("oco_gym.")
            for part in (opponent, rules, rules.loss, rules.domain)
        )
        own = constants is None and loss is None and not isinstance(opponent, Replay)
        declared = rules.constants() if own else self._constants(rules.loss, constants)
        unverified = isinstance(constants, dict) and not isinstance(opponent, Replay)
        self.problem = self._batch = Problem(
            game=game_class.__name__,
            loss=rules.loss,
            horizon=horizon,
            constants=declared,
            constants_hold=_hold(constants, declared, rules.loss, opponent),
            deviation=opponent.deviation if loss is None else None,
            switches=opponent.switches,
            oblivious=isinstance(opponent, Oblivious),
            feedback=feedback,
            observation=observation,
            history=history or Problem.history,
        )
        self.constants_from = "user" if isinstance(constants, dict) else constants or "past"
        if own:
            self.constants_from = "game"
        repeats = isinstance(opponent, Replay) and opponent.window == "start" and feedback == "full"
        self.default_episodes = 1 if repeats else 256
        self.trusted = own and not self.foreign
        self._verifies = unverified or (own and self.foreign)
        self.vets = self.foreign or unverified

    @classmethod
    def of(cls, env_id: str, **options: Any) -> Spec:
        """The spec of a registered id, with `options` over its defaults."""
        return cls(**registered_options(env_id) | options)

    def batched(self, games: int, name: str = "num_envs") -> Problem:
        """The problem for a batch of `games`, or a ValueError if that is too large."""
        games = checks.whole(name, games, 1, checks.MAX_GAMES)
        if self._batch.batch_shape == (games,):
            return self._batch
        problem = self.problem
        checks.within_limit(f"{name} x dim", games * problem.dim, checks.MAX_BATCH)
        size = games * problem.observation_size
        checks.within_limit(f"{name} x observation size", size, checks.MAX_STORED)
        self._batch = replace(problem, batch_shape=(games,))
        return self._batch

    def vetted(self, outcomes: Any, shape: tuple[int, ...]) -> Array:
        """An untrusted adversary's `outcomes` as a new array, or a ValueError on what is wrong."""
        who = type(self.adversary).__name__
        outcomes = np.array(outcomes, dtype=np.float64, order="C")
        if outcomes.shape != shape:
            raise ValueError(f"{who} must return outcomes of shape {shape}, got {outcomes.shape}")
        if not all_finite(outcomes):
            raise ValueError(f"{who} returned an outcome with NaN or infinity")
        if fault := self.problem.loss.fault(as_rows(outcomes)):
            raise ValueError(f"{who} returned an impossible outcome: {fault}")
        if self._verifies:
            problem = self.problem
            if name := problem.constants.broken_by(problem.loss.constants(as_rows(outcomes))):
                raise ValueError(
                    f"{who} played an outcome that breaks {name}="
                    f"{getattr(problem.constants, name):g}; declare true values with "
                    "constants={...}, or estimate them with constants='past'"
                )
        return outcomes

    def _constants(self, loss: Loss, given: Any) -> Constants:
        if isinstance(given, dict):
            declared = Constants.parse(given)
        elif checks.one_of("constants", given or "past", ("past", "data")) == "past":
            declared = Constants()
        elif isinstance(self.adversary, Replay):
            worst = loss.constants(self.adversary.rows).worst().known()
            # Flat data has no gradient, and step sizes divide by it.
            floors = {name: max(worst[name], TINY) for name in worst if name.startswith("gradient")}
            declared = Constants(**worst | floors)
        else:
            raise ValueError("constants='data' needs a Replay id")
        # A constant that the loss gives as one number does not depend on the outcome.
        return replace(
            declared,
            **{
                k: v
                for k, v in _stated(loss).items()
                if np.ndim(v) == 0 and k not in declared.known()
            },
        )


def _stated(loss: Loss) -> dict[str, Any]:
    """The constants that the loss can work out, for sample outcomes."""
    return loss.constants(np.ones((2, loss.width))).known()


def _hold(constants: Any, declared: Constants, loss: Loss, adversary: Adversary) -> bool:
    """Whether the user's constants are true of the data, or can be checked during play."""
    if not isinstance(constants, dict):
        return True
    if constants.keys() - _stated(loss).keys():
        return False
    return not (
        isinstance(adversary, Replay) and declared.broken_by(loss.constants(adversary.rows))
    )


def _check_observation(observation: str, history: int | None, feedback: str) -> None:
    checks.one_of("feedback", feedback, ("full", "bandit"))
    checks.one_of("observation", observation, ("summary", "history", "leader"))
    if observation == "leader" and feedback == "bandit":
        raise ValueError("observation='leader' would give away what feedback='bandit' hides")
    if history is not None:
        checks.whole("history", history, 1, 10_000)
        if observation != "history":
            raise ValueError("history= needs observation='history'")


def _make_adversary(adversary: Any, options: dict[str, Any]) -> Adversary:
    cls = checks.part_class("adversary", adversary, Adversary, ADVERSARIES)
    own = inspect.signature(cls).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in own.values()):
        for name in options:
            if name not in own:
                known = ", ".join([*list(inspect.signature(Spec).parameters)[2:-1], *own])
                raise UnknownOptionError(
                    f"unknown option {name!r}; with {cls.__name__} there are: {known} "
                    f"(unexpected keyword argument {name!r})"
                )
    return cls(**options)


def _make_domain(game_class: type[Game], domain: Any, dim: int, radius: float) -> Domain:
    allowed = {name: DOMAINS[name] for name in game_class.domains}
    chosen = game_class.domains[0] if domain is None else domain
    domain_class = checks.part_class(f"{game_class.__name__}'s domain", chosen, Domain, allowed)
    if len(allowed) == 1 and not issubclass(domain_class, *allowed.values()):
        raise ValueError(f"{game_class.__name__} is played on the {game_class.domains[0]} only")
    if not 1e-30 <= checks.positive("radius", radius) <= 1e30:
        raise ValueError(f"radius must be from 1e-30 to 1e30, got {radius!r}")
    return game_class.make_domain(domain_class, dim, float(radius))
