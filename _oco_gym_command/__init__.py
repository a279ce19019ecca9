"""The entry point of `oco-gym`. It lies outside `baselines`, which another module may hide."""

import sys
from importlib.util import find_spec
from pathlib import Path


def main() -> int:
    """Run the command, or name the module that hides ours, without running it, and give 2."""
    spec = find_spec("baselines")
    if spec and spec.origin and not _is_ours(Path(spec.origin)):
        print(
            f"error: {spec.origin} hides oco-gym's package `baselines`; "
            "rename it, or take it off Python's path",
            file=sys.stderr,
        )
        return 2
    from baselines import cli

    return cli.main()


def _is_ours(origin: Path) -> bool:
    return origin.stem == "__init__" and (origin.parent / "cli" / "studies.py").exists()
