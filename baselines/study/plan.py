"""A study's jobs, checked before any of them runs."""

from dataclasses import dataclass, field, replace
from typing import Any

from baselines.study.agent_configs import AgentConfig
from baselines.study.env_configs import EnvConfig
from baselines.study.jobs import Job, Play, Preparation
from baselines.study.tuning import MAX_SEED, practice_options
from oco_gym._support import checks
from oco_gym.evaluation.loop import switching_comparator
from oco_gym.evaluation.seen_rows import check_unseen
from oco_gym.problem import Problem
from oco_gym.spec import Spec

MAX_TRAINING_SEEDS = 1000


@dataclass
class Plan:
    """The grid of a study. Each method raises ValueError for what could not be played.

    Attributes:
        command: "compare" or "audit".
        episodes: The episodes of each play; None for the env's default.
        seed: Chooses the episodes. Training seeds count up from it.
        training_seeds: How many times each RL algorithm is trained.
        comparator_switches: As in `evaluate`.
        plays: The evaluations, in the order of the results.
    """

    command: str
    episodes: int | None
    seed: int
    training_seeds: int
    comparator_switches: int | None = None
    plays: list[Play] = field(default_factory=list)
    _specs: dict[EnvConfig, Spec] = field(default_factory=dict)

    def __post_init__(self) -> None:
        count = checks.whole("training_seeds", self.training_seeds, 1, MAX_TRAINING_SEEDS)
        self.training_seeds = count
        self.seed = checks.whole("seed", self.seed, 0, MAX_SEED - count + 1)

    def env_config(self, env_id: str, options: dict[str, Any]) -> EnvConfig:
        """Check an id with its options."""
        env_config, spec = EnvConfig.checked(env_id, options)
        self._specs[env_config] = spec
        problem = self.problem(env_config)
        if self.comparator_switches is not None:
            switching_comparator(problem, self.comparator_switches)
        return env_config

    def problem(self, env_config: EnvConfig) -> Problem:
        """What agents will be told in the `env`."""
        spec = self._specs[env_config]
        episodes = spec.default_episodes if self.episodes is None else self.episodes
        return replace(spec.batched(episodes, "episodes"), seed=self.seed)

    def add(self, agent_config: AgentConfig, env_configs: list[EnvConfig], home: EnvConfig) -> None:
        """Have `agent` play at each of the `envs`, after any training or tuning at `home`."""
        trains = agent_config.kind == "algorithm"
        needs: list[Preparation | None] = [None]
        if trains or agent_config.tuned:
            practice_options(home.env_id, **home.options)
            seeds = range(self.seed, self.seed + (self.training_seeds if trains else 1))
            unguarded = replace(agent_config, fallback=None)
            needs = [Preparation(home, unguarded, seed) for seed in seeds]
        # Until it is trained, any learner can stand in for a policy to check its safeguard.
        agent = (AgentConfig("", "class", "constant") if trains else agent_config).build()
        for env_config in env_configs:
            problem = self.problem(env_config)
            if reason := refusal(agent_config.guarded(agent), problem):
                raise ValueError(f"{agent_config.name} cannot play {env_config.env_id}: {reason}")
            check_unseen(agent, self._specs[env_config], agent_config.name)
            self.plays += [
                Play(
                    env_config,
                    agent_config,
                    need,
                    problem.games,
                    self.seed,
                    self.comparator_switches,
                )
                for need in needs
            ]

    def jobs(self) -> list[Job]:
        """All preparations, each once, and then all plays."""
        needs = {play.needs.file: play.needs for play in self.plays if play.needs}
        return [*needs.values(), *self.plays]

    def settings(self) -> dict[str, Any]:
        """All that the results depend on, as JSON values, but for the user's code and agents."""
        env_configs = dict.fromkeys(play.env_config for play in self.plays)
        return {
            "command": self.command,
            "envs": [env_config.recipe() for env_config in env_configs],
            "agents": {play.agent_config.name: play.agent_config.recipe() for play in self.plays},
            "episodes": list(dict.fromkeys(play.episodes for play in self.plays)),
            "seed": self.seed,
            "training_seeds": self.training_seeds,
            "comparator_switches": self.comparator_switches,
            "preparations": [job.file for job in self.jobs() if isinstance(job, Preparation)],
        }


def refusal(agent: Any, problem: Problem) -> str | None:
    """Why `agent` will not play the `problem`, or None if it will."""
    try:
        agent.reset(problem)
    except ValueError as error:
        return str(error) or repr(error)
    except (Exception, SystemExit):  # The agent's own fault, which its job will report.
        pass
    return None
