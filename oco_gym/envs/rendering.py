"""The `rgb_array` picture of a game: its regret so far, and the last point and gradient."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oco_gym.core.engine import Engine
from oco_gym.draws import Keys
from oco_gym.numerics.arrays import Array
from oco_gym.numerics.composition import Rows
from oco_gym.regret.ledger import REGRET
from oco_gym.spec import Spec

Frame = NDArray[np.uint8]
_WIDTH, _HEIGHT, _MARGIN = 480, 320, 16
_SAMPLES, _MOST_BARS = 224, 64
_INK, _AXIS, _BLUE, _ORANGE = "#222222", "#bbbbbb", "#0072b2", "#d55e00"


class RenderedEngine(Engine):
    """An engine that keeps enough of the past to draw it."""

    def __init__(self, spec: Spec, keys: Keys, **settings: Any) -> None:
        settings["shown"] = None
        super().__init__(spec, keys, **settings)
        self._curve = np.zeros((min(self.horizon, _SAMPLES) + 1, self.games))
        self._drawn = 0
        self._bars = self._latest_bars()

    def play(self, action: Any) -> None:
        super().play(action)
        self._drawn = -(-self.t * (len(self._curve) - 1) // self.horizon)
        self._curve[self._drawn] = self.metrics()[REGRET]
        self._bars = self._latest_bars()

    def keep(self, rows: Rows) -> None:
        super().keep(rows)
        self._curve = self._curve[:, rows]
        self._bars = {name: bars[rows] for name, bars in self._bars.items()}

    def _latest_bars(self) -> dict[str, Array]:
        shown = self.round.feedback.revealed()
        return {
            name: shown[name][:, :_MOST_BARS].copy() for name in shown.keys() & {"x", "gradient"}
        }

    def frame(self, row: int) -> Frame:
        """The picture of one game."""
        from PIL import Image, ImageDraw

        image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
        pen, problem = ImageDraw.Draw(image), self.spec.problem
        curve = self._curve[: self._drawn + 1, row]
        title = f"{problem.game}, round {self.t} of {self.horizon}: regret {curve[-1]:.4g}"
        pen.text((_MARGIN, 8), title, fill=_INK, font_size=15)
        low, high = curve.min(), curve.max()
        heights = 180 - 144 * (np.append(curve, 0) - low) / (high - low or 1.0)
        places = np.linspace(_MARGIN, _WIDTH - _MARGIN, len(self._curve))
        pen.line([(places[0], heights[-1]), (places[-1], heights[-1])], fill=_AXIS)
        pen.line(list(zip(places, heights[:-1], strict=False)), fill=_BLUE, width=2)
        _draw_bars(pen, _MARGIN, "point", self._bars["x"][row] / problem.domain.extent, _BLUE)
        if "gradient" in self._bars:
            gradient = self._bars["gradient"][row]
            heights = gradient / max(
                np.abs(gradient).max(), problem.constants.gradient_bound or 0, 1e-300
            )
            _draw_bars(pen, (_WIDTH + _MARGIN) // 2, "gradient", heights, _ORANGE)
        return np.array(image)


def _draw_bars(pen: Any, left: int, title: str, heights: Array, colour: str) -> None:
    width, zero = (_WIDTH - 3 * _MARGIN) / 2, 264
    pen.text((left, 194), title, fill=_INK, font_size=13)
    pen.line([(left, zero), (left + width, zero)], fill=_AXIS)
    pitch = width / len(heights)
    for index, height in enumerate(heights):
        top, bottom = sorted((zero, zero - 46 * height))
        start = left + (index + 0.15) * pitch
        pen.rectangle((start, top, start + 0.7 * pitch, bottom), fill=colour)


def frame(engine: Engine | None, row: int) -> Frame | None:
    """The picture of a game, or None if it has not begun or was made without a render mode."""
    return engine.frame(row) if isinstance(engine, RenderedEngine) else None
