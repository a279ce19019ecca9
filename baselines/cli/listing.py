"""`oco-gym list`."""

from typing import Annotated

import typer

from oco_gym import ids


def list_parts(
    only_ids: Annotated[
        bool, typer.Option("--ids", help="Print just the ids, one a line.")
    ] = False,
) -> None:
    """Show the env ids, adversaries and agents."""
    print("\n".join(ids(replay=True)))
