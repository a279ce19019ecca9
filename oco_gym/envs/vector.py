"""A batch of games as a `gymnasium.vector.VectorEnv`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from oco_gym import checks
from oco_gym.compiled import Array, copy_into
from oco_gym.engine import Engine, as_points
from oco_gym.envs import episodes
from oco_gym.envs.rendering import frame
from oco_gym.spec import Spec
from oco_gym.summary import Observation

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Step = tuple[Observation, Array, Mask, Mask, dict[str, Any]]


@dataclass
class _Cohort:
    """Games that began together: the engine's `rows` are the env's `places`.

    A partial reset takes games out of their cohorts and starts a new one.
    """

    engine: Engine
    rows: Rows
    places: Rows


class OCOVectorEnv(VectorEnv):
    """The env behind `gym.make_vec`. Its options are those of `oco_gym.spec.Spec`.

    Attributes:
        problem: What to give a learner's `reset`.
    """

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        disable_env_checker: bool | None = None,  # `make_vec` passes it on; there is no checker
        **options: Any,
    ) -> None:
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = episodes.METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = episodes.checked_render_mode(render_mode)
        self._spec = Spec(**options)
        self.problem = self._spec.batched(num_envs)
        self.num_envs = self.problem.games
        self.single_observation_space = self.problem.observation_space
        self.single_action_space = self.problem.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._step_limit = None
        if max_episode_steps not in (None, -1):
            self._step_limit = checks.whole("max_episode_steps", max_episode_steps)
        self._last_round = min(self.problem.horizon, self._step_limit or self.problem.horizon)
        self._shape = (self.num_envs, self.problem.dim)
        self._keys = episodes.KeyStreams(self.num_envs)
        self._cohorts: list[_Cohort] = []
        self._observations = np.zeros(self.observation_space.shape or (), np.float32)
        # So many steps of an episode involve no reset.
        self._plain_steps = self._last_round - (self.autoreset_mode is AutoresetMode.SAME_STEP)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        episodes.check_reset_options(options, ["reset_mask"])
        places = self._places((options or {}).get("reset_mask"))
        seeds = self._seeds(seed)
        self._keys.seed({place: seeds[place] for place in places.tolist()})
        if isinstance(seed, int):
            super().reset(seed=seed)
        self._restart(places)
        self._observations[places] = 0
        return self._observations.copy(), {}

    def step(self, actions: Any) -> Step:
        if len(self._cohorts) != 1 or self._cohorts[0].engine.t >= self._plain_steps:
            return self._step_cohorts(actions)
        engine = self._cohorts[0].engine
        engine.play(actions)
        copy_into(engine.observation, self._observations)
        info = engine.info()
        flags = np.zeros((len(info) + 2, self.num_envs), bool)
        flags[2:] = True
        if engine.t == self._last_round:
            flags[0], flags[1] = engine.t == engine.horizon, engine.t == self._step_limit
        for index, name in enumerate(list(info), 2):
            info["_" + name] = flags[index]
        return engine.observation, engine.rewards(), flags[0], flags[1], info

    def render(self) -> Any:
        frames = {
            place: frame(cohort.engine, row)
            for cohort in self._cohorts
            for row, place in zip(cohort.rows, cohort.places, strict=True)
        }
        return tuple(frames.get(place) for place in range(self.num_envs))

    def _step_cohorts(self, actions: Any) -> Step:
        """The general step: games may be at different rounds, ending, or ended."""
        if not self._cohorts:
            raise ResetNeeded("call reset() before step()")
        playing = [cohort for cohort in self._cohorts if cohort.engine.t < self._last_round]
        waiting = np.ones(self.num_envs, dtype=bool)
        for cohort in playing:
            waiting[cohort.places] = False
        if waiting.any():
            if self.autoreset_mode is AutoresetMode.DISABLED:
                ended = np.flatnonzero(waiting).tolist()
                raise ResetNeeded(f"the episodes of envs {ended} have ended; call reset()")
            if np.shape(actions) == self._shape:
                actions = np.where(waiting[:, None], 0.0, actions)
        points = as_points(actions, self._shape)

        observations = np.zeros((self.num_envs, self.problem.observation_size), np.float32)
        rewards = np.zeros(self.num_envs)
        terminated, truncated = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        info: dict[str, Any] = {}
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        for cohort in playing:
            engine, rows, places = cohort.engine, cohort.rows, cohort.places
            x = self.problem.domain.centres(engine.games)
            x[rows] = points[places]
            engine.play(x)
            observations[places], rewards[places] = (
                engine.observation[rows],
                engine.rewards()[rows],
            )
            terminated[places] = engine.t == engine.horizon
            truncated[places] = engine.t == self._step_limit
            final = same_step and engine.t == self._last_round
            self._scatter(
                engine.info(), cohort, info.setdefault("final_info", {}) if final else info
            )

        if same_step and "final_info" in info:
            waiting = terminated | truncated
            info["final_obs"] = np.full(self.num_envs, None, dtype=object)
            for place in np.flatnonzero(waiting):
                info["final_obs"][place] = observations[place].copy()
            info["_final_obs"], info["_final_info"] = waiting.copy(), waiting.copy()
            observations[waiting] = 0
        if waiting.any():
            self._restart(np.flatnonzero(waiting))
        copy_into(observations, self._observations)
        return observations, rewards, terminated, truncated, info

    def _scatter(self, values: dict[str, Array], cohort: _Cohort, info: dict[str, Any]) -> None:
        for name, value in values.items():
            if name not in info:
                info[name] = np.zeros((self.num_envs, *value.shape[1:]))
                info[f"_{name}"] = np.zeros(self.num_envs, dtype=bool)
            info[name][cohort.places] = value[cohort.rows]
            info[f"_{name}"][cohort.places] = True

    def _restart(self, places: Rows) -> None:
        engine = episodes.start(self._spec, self._keys.next(places), self.render_mode)
        staying = np.ones(self.num_envs, dtype=bool)
        staying[places] = False
        for cohort in self._cohorts:
            kept = staying[cohort.places]
            cohort.rows, cohort.places = cohort.rows[kept], cohort.places[kept]
        self._cohorts = [cohort for cohort in self._cohorts if len(cohort.rows)]
        self._cohorts.append(_Cohort(engine, np.arange(len(places)), places))

    def _places(self, mask: Any) -> Rows:
        if mask is None:
            return np.arange(self.num_envs)
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != (self.num_envs,) or not mask.any():
            raise ValueError(f"reset_mask must be {self.num_envs} bools, at least one of them True")
        if not self._cohorts and not mask.all():
            raise ResetNeeded("reset all envs before a partial reset")
        return np.flatnonzero(mask)

    def _seeds(self, seed: Any) -> Any:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, list | tuple):
            first = checks.whole("seed", seed, low=0)
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(f"a list of seeds must have {self.num_envs} entries, got {len(seed)}")
        return seed
