"""Studies: grids of agents and envs that run in parallel, resume, and summarise fairly.

The names load when first used, so that the command line starts without pandas or matplotlib.
"""

from typing import TYPE_CHECKING

from oco_gym._support.lazy import loader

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

__getattr__ = loader(__name__, _HOMES)
