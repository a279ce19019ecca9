"""RL agents: train one from a preset, save it, and load it again. Needs the extra `sb3`."""

from oco_gym._support.extras import needs_extra

with needs_extra("sb3", "An RL agent"):
    from baselines.rl.agent import TrainedAgent, load
    from baselines.rl.names import check_imported
    from baselines.rl.presets import ALGORITHMS, algorithm_name
    from baselines.rl.training import train

__all__ = ["ALGORITHMS", "TrainedAgent", "algorithm_name", "check_imported", "load", "train"]
