"""A study's jobs, checked before any of them runs."""

from dataclasses import dataclass, field, replace
from typing import Any

from baselines.study.entrants import Entrant
from baselines.study.jobs import Job, Play, Preparation
from baselines.study.tuning import MAX_SEED, practice_options
from baselines.study.venues import Venue
from oco_gym import checks
from oco_gym.evaluation.switching import BestSwitching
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
    _specs: dict[Venue, Spec] = field(default_factory=dict)

    def __post_init__(self) -> None:
        count = checks.whole("training_seeds", self.training_seeds, 1, MAX_TRAINING_SEEDS)
        self.training_seeds = count
        self.seed = checks.whole("seed", self.seed, 0, MAX_SEED - count + 1)

    def venue(self, env_id: str, options: dict[str, Any]) -> Venue:
        """Check an id with its options."""
        venue, spec = Venue.checked(env_id, options)
        self._specs[venue] = spec
        problem = self.problem(venue)
        if self.comparator_switches is not None:
            BestSwitching(problem, self.comparator_switches)
        return venue

    def problem(self, venue: Venue) -> Problem:
        """What agents will be told at the `venue`."""
        spec = self._specs[venue]
        episodes = spec.default_episodes if self.episodes is None else self.episodes
        return replace(spec.batched(episodes, "episodes"), seed=self.seed)

    def add(self, entrant: Entrant, venues: list[Venue], home: Venue) -> None:
        """Have `entrant` play at each of the `venues`, after any training or tuning at `home`."""
        trains = entrant.kind == "algorithm"
        needs: list[Preparation | None] = [None]
        if trains or entrant.tuned:
            practice_options(home.env_id, **home.options)
            seeds = range(self.seed, self.seed + (self.training_seeds if trains else 1))
            needs = [Preparation(home, entrant, seed) for seed in seeds]
        # Until it is trained, any learner can stand in for a policy to check its safeguard.
        agent = (Entrant("", "class", "constant") if trains else entrant).build()
        for venue in venues:
            problem = self.problem(venue)
            if reason := refusal(entrant.guarded(agent), problem):
                raise ValueError(f"{entrant.name} cannot play {venue.env_id}: {reason}")
            self.plays += [
                Play(venue, entrant, need, problem.games, self.seed, self.comparator_switches)
                for need in needs
            ]

    def jobs(self) -> list[Job]:
        """All preparations, each once, and then all plays."""
        needs = {play.needs.file: play.needs for play in self.plays if play.needs}
        return [*needs.values(), *self.plays]

    def settings(self) -> dict[str, Any]:
        """All that the results depend on, as JSON values, but for the content of the agents."""
        venues = dict.fromkeys(play.venue for play in self.plays)
        return {
            "command": self.command,
            "envs": [venue.recipe() for venue in venues],
            "agents": {play.entrant.name: play.entrant.recipe() for play in self.plays},
            "episodes": list(dict.fromkeys(play.episodes for play in self.plays)),
            "seed": self.seed,
            "training_seeds": self.training_seeds,
            "comparator_switches": self.comparator_switches,
            "preparations": [job.file for job in self.jobs() if isinstance(job, Preparation)],
        }

    def digests(self) -> dict[str, str]:
        """A digest of the file, object or source behind each agent that has one."""
        entrants = {play.entrant.name: play.entrant for play in self.plays}
        return {name: digest for name, entrant in entrants.items() if (digest := entrant.digest())}


def refusal(agent: Any, problem: Problem) -> str | None:
    """Why `agent` will not play the `problem`, or None if it will."""
    try:
        agent.reset(problem)
    except ValueError as error:
        return str(error) or repr(error)
    except (Exception, SystemExit):  # The agent's own fault, which its job will report.
        pass
    return None
