"""`oco-gym audit`."""

from typing import Annotated

from typer import Argument, Option

from baselines.cli import studies
from baselines.cli.options import EnvOptions, parse_options


def audit(
    agents: Annotated[list[str], Argument(metavar="AGENT", help=studies.AGENTS_HELP)],
    game: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The game, or an id of your own.  [default: a saved agent's own, or Linear]",
        ),
    ] = None,
    train_on: Annotated[
        str, Option(metavar="A,B,...", help="Train or tune on each of these adversaries.")
    ] = "Stochastic",
    episodes: Annotated[int, Option(metavar="N", help="Episodes an adversary and horizon.")] = 64,
    horizon: studies.Horizon = None,
    seed: studies.Seed = 0,
    option: EnvOptions = None,
    training_seeds: studies.TrainingSeeds = 1,
    steps: studies.Steps = None,
    out: studies.Out = "auto",
    overwrite: studies.Overwrite = False,
    resume: studies.Resume = False,
    jobs: studies.Jobs = None,
    backend: studies.Backend = "local",
) -> None:
    """Find the adversaries that give an agent linear regret.

    Plays every adversary of a game at 1, 3, 10 and, where that is quick, 100 times the horizon.
    Writes audit.csv, audit.png, results.csv and run.json, and for several agents matrix.png.
    """
    from baselines import study
    from baselines.cli.tables import show_audit

    studies.run_study(
        study.audit,
        show_audit,
        parse_options(option, horizon=horizon),
        agents=agents,
        game=game,
        train_on=train_on,
        episodes=episodes,
        seed=seed,
        training_seeds=training_seeds,
        steps=steps,
        out=out,
        overwrite=overwrite,
        resume=resume,
        jobs=jobs,
        backend=backend,
    )
