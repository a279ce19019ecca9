"""Counter-based random numbers.

A draw is a pure function of (the episode's key, a label, the round, the coordinate), by the
SplitMix64 mixer. So a game meets the same numbers whatever its batch and whoever plays it.
"""

import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oco_gym.numerics.arrays import Array
from oco_gym.numerics.kernels import kernel

Keys = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
#: The chances of `Draws.leaning_signs` are multiples of one over this.
SIGN_LEVELS = 2**16
_BEFORE_PLAY = range(1)  # rounds count from 1


@kernel
def _mix(state: Any, counter: Any) -> Any:
    """Output number `counter` of the SplitMix64 stream that starts at `state`."""
    z = state + np.uint64(counter + 1) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def _unit(bits: Any) -> float:
    """The top 52 bits as a number strictly between 0 and 1."""
    return (np.int64(bits >> np.uint64(12)) + 0.5) * 2.0**-52


def label_code(label: str) -> int:
    """The number that stands for a label in kernels."""
    return zlib.crc32(label.encode()) << 30


@kernel
def uniform_at(key: Any, label: int, t: int, coordinate: int) -> float:
    """One number of `Draws.uniform`, for use in kernels."""
    return _unit(_mix(_mix(key, label + t), coordinate))


@kernel
def _uniform(keys: Keys, label: int, first: int, out: Array) -> None:
    rounds, games, width = out.shape
    for k in range(rounds):
        for i in range(games):
            key = keys[i]
            for j in range(width):
                out[k, i, j] = uniform_at(key, label, first + k, j)


@kernel
def _coins(keys: Keys, label: int, first: int, chances: Array, out: Array) -> None:
    rounds, games, width = out.shape
    for k in range(rounds):
        for i in range(games):
            key = keys[i]
            for j in range(width):
                out[k, i, j] = 1.0 if uniform_at(key, label, first + k, j) < chances[i, j] else 0.0


@kernel
def _signs(keys: Keys, label: int, first: int, scale: float, centre: Array, out: Array) -> None:
    rounds, games, width = out.shape
    for word in range((width + 63) // 64):
        start, count = 64 * word, min(64, width - 64 * word)
        for k in range(rounds):
            for i in range(games):
                state = _mix(keys[i], label + first + k)
                bits = _mix(state, start) if word else state
                row, middle = out[k, i, start:], centre[i, start:]
                for j in range(count):
                    up = (bits >> np.uint64(j ^ 7)) & np.uint64(1)  # each byte from its top bit
                    row[j] = middle[j] + (scale if up else -scale)


@kernel
def _leaning_signs(
    keys: Keys, label: int, first: int, scale: float, levels: Any, out: Array
) -> None:
    """Four signs from each 64 random bits."""
    rounds, games, width = out.shape
    for k in range(rounds):
        for i in range(games):
            state, row, level = _mix(keys[i], label + first + k), out[k, i], levels[i]
            for j in range(width):
                bits = _mix(state, j & ~3) >> np.uint64(16 * (j & 3))
                row[j] = scale if np.uint16(bits) < level[j] else -scale


@kernel
def _beta(keys: Keys, label: int, first: int, a: Array, b: Array, out: Array) -> None:
    """Cheng's rejection method, which holds for all positive shapes."""
    for i in range(len(keys)):
        total, least = a[i] + b[i], min(a[i], b[i])
        spread = 1 / least if least <= 1 else math.sqrt((total - 2) / (2 * a[i] * b[i] - total))
        for k in range(len(out)):
            state, attempt = _mix(keys[i], label + first + k), 0
            while True:
                u1, u2 = _unit(_mix(state, attempt)), _unit(_mix(state, attempt + 1))
                v = spread * math.log(u1 / (1 - u1))
                w = a[i] * math.exp(v)
                height = total * math.log(total / (b[i] + w)) + (a[i] + 1 / spread) * v
                if height >= math.log(4 * u1 * u1 * u2):
                    break
                attempt += 2
            out[k, i, 0] = w / (b[i] + w)


class Draws:
    """Random numbers for a batch of episodes.

    Draws with different labels are independent; the same label and round give the same numbers.
    With `rounds` a method returns (len(rounds), games, width). Without, it makes one draw for the
    whole episode and returns (games, width).

    Attributes:
        keys: One 64-bit key an episode.
    """

    def __init__(self, keys: Keys) -> None:
        self.keys = keys

    def uniform(self, label: str, width: int, rounds: range | None = None) -> Array:
        """Uniform on (0, 1)."""
        return self._fill(_uniform, label, width, rounds)

    def coins(self, label: str, chances: Array, rounds: range) -> Array:
        """1 with the `chances` (games, width), and otherwise 0."""
        width = np.shape(chances)[-1]
        return self._fill(_coins, label, width, rounds, self._by_game(chances, width))

    def signs(
        self,
        label: str,
        width: int,
        rounds: range | None = None,
        scale: float = 1.0,
        centre: Array | None = None,
    ) -> Array:
        """`scale` times fair signs, plus `centre` (games, width) if given."""
        centre = (
            np.zeros((len(self.keys), width)) if centre is None else self._by_game(centre, width)
        )
        return self._fill(_signs, label, width, rounds, float(scale), centre)

    def leaning_signs(self, label: str, chances: Array, rounds: range, scale: float = 1.0) -> Array:
        """`scale` with the `chances` (games, width), taken to 16 bits, and otherwise -`scale`."""
        width = np.shape(chances)[-1]
        levels = (self._by_game(chances, width) * SIGN_LEVELS).astype(np.uint32)
        return self._fill(_leaning_signs, label, width, rounds, float(scale), levels)

    def normal(self, label: str, width: int, rounds: range | None = None) -> Array:
        """Standard normal, by the Box-Muller transform."""
        pairs = self.uniform(label, 2 * width, rounds)
        return np.sqrt(-2 * np.log(pairs[..., :width])) * np.cos(2 * np.pi * pairs[..., width:])

    def direction(self, label: str, width: int, rounds: range | None = None) -> Array:
        """Uniform on the unit sphere."""
        normal = self.normal(label, width, rounds)
        return normal / np.sqrt((normal * normal).sum(axis=-1, keepdims=True))

    def integers(self, label: str, count: int) -> NDArray[np.intp]:
        """One of 0, ..., count - 1 for each episode, shaped (games,)."""
        return (self.uniform(label, 1)[:, 0] * count).astype(np.intp)

    def beta(self, label: str, a: Array, b: Array, rounds: range) -> Array:
        """Beta(a, b), with one pair of shapes a game and width 1."""
        return self._fill(
            _beta,
            label,
            1,
            rounds,
            *(self._by_game(np.reshape(v, (-1, 1)), 1)[:, 0] for v in (a, b)),
        )

    def _by_game(self, values: Array, width: int) -> Array:
        """`values` with a row a game, since kernels do not check their bounds."""
        shape = (len(self.keys), width)
        if np.shape(values) != shape:
            values = np.broadcast_to(values, shape).copy()
        return np.ascontiguousarray(values, np.float64)

    def _fill(self, fill: Any, label: str, width: int, rounds: range | None, *law: Any) -> Array:
        span = _BEFORE_PLAY if rounds is None else rounds
        out = np.empty((len(span), len(self.keys), width))
        fill(self.keys, label_code(label), span.start, *law, out)
        return out[0] if rounds is None else out
