"""Games: a domain, a loss family, and what the built-in adversaries may play in it."""

from oco_gym.games.base import Game

__all__ = ["Game"]
