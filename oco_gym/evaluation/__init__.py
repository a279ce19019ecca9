"""One loop that measures every kind of agent, and its results."""

from oco_gym.evaluation.loop import evaluate
from oco_gym.evaluation.result import Result
from oco_gym.evaluation.statistics import Estimate, estimate

__all__ = ["Estimate", "Result", "estimate", "evaluate"]
