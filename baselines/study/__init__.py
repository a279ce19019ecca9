"""Studies: grids of agents and envs that run in parallel, resume, and summarise fairly.

The names load when first used, so that the command line starts without pandas or matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baselines.study.auditing import Audit, audit
    from baselines.study.comparison import Comparison, compare
    from baselines.study.folder import load_results
    from baselines.study.tuning import tune

__all__ = ["Audit", "Comparison", "audit", "compare", "load_results", "tune"]

_HOMES = {
    "Audit": "auditing",
    "Comparison": "comparison",
    "audit": "auditing",
    "compare": "comparison",
    "load_results": "folder",
    "tune": "tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baselines.study' has no attribute {name!r}")
    return getattr(import_module(f"baselines.study.{_HOMES[name]}"), name)
