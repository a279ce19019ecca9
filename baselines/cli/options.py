"""`--option key=value`, which every subcommand shares."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from baselines.study.notation import parse_pairs

#: The type of a subcommand's `option` parameter; its default is None.
EnvOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--option",
        "-o",
        metavar="KEY=VALUE",
        help="An env option, such as dim=10. The value is JSON, or else text. Repeat for more.",
    ),
]


def parse_options(pairs: Iterable[str] | None, **flags: Any) -> dict[str, Any]:
    """The options given as "key=value", together with those `flags` that are not None.

    >>> parse_options(["dim=3", "domain=box"], horizon=50, target=None)
    {'horizon': 50, 'dim': 3, 'domain': 'box'}
    """
    given = {key: value for key, value in flags.items() if value is not None}
    return given | parse_pairs(pairs or (), given)
