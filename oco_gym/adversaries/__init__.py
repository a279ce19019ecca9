"""Adversaries: who picks each round's outcome."""

from oco_gym.games.adversary import Adversary, Oblivious

__all__ = ["Adversary", "Oblivious"]
