"""Games of guessing a point of the domain."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oco_gym.domains import Box, Domain
from oco_gym.draws import Draws
from oco_gym.games.adversary import Adversary
from oco_gym.games.base import Game
from oco_gym.games.rules.shrinkage import FarthestRule
from oco_gym.losses import Constants, QuadraticLoss
from oco_gym.numerics.arrays import Array, as_rows

if TYPE_CHECKING:
    from oco_gym.data import Table


class Quadratic(Game, built_in=True):
    """norm(x - y)^2, with y in the domain.

    Law: the midpoint of a hidden and a fresh random extreme point.
    """

    loss_class = QuadraticLoss
    loss: QuadraticLoss

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self.signals, self.rest = domain, domain.centre
        self.span, self.sensitivity = domain.diameter, 2.0

    def constants(self) -> Constants:
        return self.loss.constants_within(self.domain.diameter**2)

    def hidden(self, random: Draws, label: str) -> Array:
        return self.domain.linear_minimizer(random.direction(label, self.domain.dim))

    def sample(self, hidden: Array, random: Draws, rounds: range) -> Array:
        noise = random.uniform("noise", self.domain.dim, rounds)
        noise -= 0.5
        outcomes = self.domain.minimize_linear(as_rows(noise))[0].reshape(noise.shape)
        outcomes += hidden
        outcomes *= 0.5
        return outcomes

    def optimum(self, hidden: Array) -> Array:
        return (hidden + self.domain.centre) / 2  # by symmetry, extreme points average the centre

    def adaptive_rule(self) -> Adversary:
        return FarthestRule()


class Guessing(Quadratic, built_in=True):
    """(x - y)^2, with x and y in [0, radius].

    Law: Beta(5m, 5(1 - m)), with the hidden mean m uniform on [0.1, 0.9].
    """

    default_dim = 1
    domains = ("box",)

    @classmethod
    def make_domain(cls, domain_class: type[Domain], dim: int, radius: float) -> Domain:
        if dim != 1:
            raise ValueError(f"Guessing has dim 1, got {dim}; Quadratic is the game in any dim")
        return Box(1, radius / 2, centre=radius / 2)

    def hidden(self, random: Draws, label: str) -> Array:
        return 0.1 + 0.8 * random.uniform(label, 1)

    def sample(self, hidden: Array, random: Draws, rounds: range) -> Array:
        shape = 5 * hidden[:, 0]
        return self.domain.extent * random.beta("noise", shape, 5 - shape, rounds)

    def optimum(self, hidden: Array) -> Array:
        return self.domain.extent * hidden

    def checked(self, table: Table) -> Array:
        top = self.domain.extent
        inside = (table.values >= 0) & (table.values <= top)
        table.require(inside, f"a Guessing outcome lies in [0, {top:g}]; radius= sets the top")
        return table.values
