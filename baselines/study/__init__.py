"""Studies: grids of agents and envs that run in parallel, resume, and summarise fairly."""

from baselines.study.tuning import tune

__all__ = ["tune"]
