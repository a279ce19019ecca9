"""A batch of games as a stable-baselines3 `VecEnv`."""

import time
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from oco_gym._support.extras import needs_extra
from oco_gym.core.engine import split_rows
from oco_gym.core.observations import Observation
from oco_gym.envs import episodes
from oco_gym.envs.rendering import frame
from oco_gym.registration import registered_options
from oco_gym.regret.ledger import PAID, REWARD
from oco_gym.spec import Spec

with needs_extra("sb3", "An RL agent"):
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.vec_env import VecEnv, VecMonitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn


def make_vec_env(
    env_id: str, n_envs: int = 1, seed: int | None = None, **options: Any
) -> "EpisodeMonitor":
    """A native SB3 env of `n_envs` games, of which game i is seeded `seed` + i.

    Args:
        env_id: A registered id.
        n_envs: The number of games.
        seed: The first game's seed.
        **options: Env options, and `step_info=True` to fill `info` on every step, which is
            slower. By default only an episode's last step has it.
    """
    env = OCOVecEnv(n_envs, **registered_options(env_id) | options)
    if seed is not None:
        env.seed(seed)
    return EpisodeMonitor(env)


class OCOVecEnv(VecEnv):
    """The env behind `make_vec_env`.

    Attributes:
        problem: What to give a learner's `reset`.
    """

    def __init__(
        self, n_envs: int, step_info: bool = False, render_mode: str | None = None, **options: Any
    ) -> None:
        self.render_mode = episodes.checked_render_mode(render_mode)
        self._spec = Spec(**options)
        self.problem = self._spec.batched(n_envs, "n_envs")
        self._step_info = step_info
        self._keys = episodes.KeyStreams(n_envs)
        self._engine: Any = None
        super().__init__(n_envs, self.problem.observation_space, self.problem.action_space)
        self.metadata = dict(episodes.METADATA)

    def reset(self) -> Observation:
        given = self._options
        self._reset_options()
        for options in given:
            episodes.check_reset_options(options)
        self._keys.seed(dict(enumerate(self._seeds)))
        self._reset_seeds()
        return self._start()

    def step_async(self, actions: np.ndarray) -> None:
        if self._engine is None:
            raise ResetNeeded("call reset() before step()")
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        engine, games = self._engine, range(self.num_envs)
        engine.play(self._actions)
        metrics = engine.metrics()
        observations, rewards = engine.observation.copy(), metrics[REWARD].astype(np.float32)
        done = engine.t == engine.horizon
        if done or self._step_info:
            rows = split_rows(engine.reward_and_info()[1])
            infos = [info | {"TimeLimit.truncated": False} for info in rows]
        else:
            infos = [{} for _ in games]
        if done:
            losses = metrics[PAID].tolist()
            for info, observation, paid in zip(infos, observations, losses, strict=True):
                returned = -(paid if self._spec.reward == "loss" else info["regret"])
                info["terminal_observation"] = observation
                info["episode"] = {"r": returned, "l": engine.t, "regret": info["regret"]}
            observations = self._start()
        return observations, rewards, np.full(self.num_envs, done), infos

    def close(self) -> None:
        pass

    def get_images(self) -> list[Any]:
        return [frame(self._engine, row) for row in range(self.num_envs)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: options are fixed by make_vec_env")

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        raise AttributeError(f"cannot call {method_name!r}: the games are not separate envs")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _start(self) -> Observation:
        keys = self._keys.next(np.arange(self.num_envs))
        shown = None if self._step_info or self._spec.reward == "regret" else 1
        self._engine = episodes.start(self._spec, keys, self.render_mode, shown=shown)
        return self._engine.observation.copy()


class EpisodeMonitor(VecMonitor):
    """Takes episode returns from the engine, where `VecMonitor` would sum them in float32."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        if dones[0]:
            elapsed = round(time.time() - self.t_start, 6)
            for info in infos:
                info["episode"]["t"] = elapsed
        return observations, rewards, dones, infos

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.venv,)


class RegretLogger(BaseCallback):
    """A callback for `learn`: logs the last episodes' mean regret as `rollout/ep_regret_mean`."""

    _regret: float | None = None

    def _on_step(self) -> bool:
        if len(ended := np.flatnonzero(self.locals["dones"])):
            self._regret = float(np.mean([self.locals["infos"][i]["regret"] for i in ended]))
        if self._regret is not None:
            self.logger.record("rollout/ep_regret_mean", self._regret)
        return True
