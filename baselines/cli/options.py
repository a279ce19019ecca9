"""`--option key=value`, which every subcommand shares."""

import json
from collections.abc import Iterable
from typing import Annotated, Any

import typer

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


def parse_value(text: str) -> Any:
    """`text` as JSON if it is that, or else as it stands. Python's True, False and None count."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def parse_options(pairs: Iterable[str] | None, **flags: Any) -> dict[str, Any]:
    """The options given as "key=value", together with those `flags` that are not None.

    >>> parse_options(["dim=3", "domain=box"], horizon=50, target=None)
    {'horizon': 50, 'dim': 3, 'domain': 'box'}
    """
    options = {key: value for key, value in flags.items() if value is not None}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (equals and key.isidentifier()):
            raise ValueError(f"expected key=value, such as dim=10, got {pair!r}")
        if key in options:
            raise ValueError(f"{key} is given twice")
        options[key] = parse_value(text)
    return options
