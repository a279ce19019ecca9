"""The layout of the source."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = [path for top in ("oco_gym", "baselines") for path in (ROOT / top).rglob("*.py")]


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imports(path):
    """The project's modules that a file imports anywhere, even for type checking alone."""
    modules = set(map(module_of, FILES))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield from {name if name in modules else node.module} & modules


@pytest.mark.parametrize("depth", [2, 9], ids=["folders", "modules"])
def test_oco_gym_has_no_import_circle(depth):
    graph = {}
    for path in FILES:
        source, *targets = (tuple(m.split(".")[:depth]) for m in (module_of(path), *imports(path)))
        if source[0] == "oco_gym":
            assert all(target[0] == "oco_gym" for target in targets)
            graph.setdefault(source, set()).update(set(targets) - {source})
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 15


def test_the_architecture_page_shows_every_folder():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    for folder in {path.parent.relative_to(ROOT).as_posix() for path in FILES}:
        assert f"`{folder}`" in page
