"""Adversaries: who picks each round's outcome."""

from oco_gym.adversaries.base import Adversary, Oblivious

__all__ = ["Adversary", "Oblivious"]
