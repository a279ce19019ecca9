"""Independent draws."""

from oco_gym.games.adversary import Oblivious
from oco_gym.numerics.arrays import Array


class Stochastic(Oblivious, built_in=True):
    """Independent draws from the game's law, whose hidden parameter is new each episode."""

    def start(self) -> None:
        self._hidden = self.game.hidden(self.random, "hidden")
        if self.game.has_own_loss():
            self.optimum = self.game.optimum(self._hidden)

    def outcomes(self, rounds: range) -> Array:
        return self.game.sample(self._hidden, self.random, rounds)
