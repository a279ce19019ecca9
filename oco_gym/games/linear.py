"""Linear losses with gradients in the unit ball."""

import math

from oco_gym.domains import Ball
from oco_gym.draws import Draws
from oco_gym.games.adversary import Adversary
from oco_gym.games.base import Game
from oco_gym.games.laws import leaning
from oco_gym.games.rules.ball import BallRule
from oco_gym.games.rules.walk import LineRule
from oco_gym.losses import Constants, LinearLoss
from oco_gym.numerics.arrays import Array


class Linear(Game, built_in=True):
    """z.x, with z of norm at most 1.

    Law: independent signs scaled to norm 1, of mean tanh(s sqrt(N) u) for a hidden unit vector u.
    The signal s is 0.2 by default.
    """

    loss_class = LinearLoss
    strength = 0.2

    def constants(self) -> Constants:
        reach = self.domain.max_norm
        return Constants(1.0, math.sqrt(2), 0.0, 0.0, -reach, reach)

    def hidden(self, random: Draws, label: str) -> Array:
        return leaning(random, label, self.domain.dim, self.strength)

    def sample(self, hidden: Array, random: Draws, rounds: range) -> Array:
        return random.leaning_signs("noise", hidden, rounds, self.stride)

    def optimum(self, hidden: Array) -> Array:
        return self.domain.linear_minimizer(hidden - 0.5)

    def adaptive_rule(self) -> Adversary:
        return BallRule() if isinstance(self.domain, Ball) and self.domain.dim > 1 else LineRule()
