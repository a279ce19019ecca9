"""Lists and key=value pairs, as they are typed on a command line."""

import json
from collections.abc import Container, Iterable
from typing import Any


def parse_value(text: str) -> Any:
    """`text` as JSON if it is that, or else as it stands. Python's True, False and None count."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def parse_pairs(pairs: Iterable[str], taken: Container[str] = ()) -> dict[str, Any]:
    """The values of "key=value" `pairs`. No key may repeat, or be among those `taken`."""
    given: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (equals and key.isidentifier()):
            raise ValueError(f"expected key=value, got {pair!r}")
        if key in given or key in taken:
            raise ValueError(f"{key} is given twice")
        given[key] = parse_value(text)
    return given


def split_commas(text: str) -> list[str]:
    """The parts of `text` between commas that lie outside all brackets.

    >>> split_commas("ftl, ogd(step_size=1,schedule=anytime),")
    ['ftl', 'ogd(step_size=1,schedule=anytime)']
    """
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    if depth:
        raise ValueError(f"the brackets in {text!r} do not match")
    return [part.strip() for part in parts if part.strip()]
