import io
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import baselines
from oco_gym import evaluate
from oco_gym.evaluation.plots import Curve, plot_curves, plot_regret


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def straight(final):
    return Curve(np.array([1, 2]), np.array([final / 2, final]), np.zeros(2))


@pytest.fixture(scope="module")
def ftl():
    return evaluate(baselines.FTL(), "OCO/Linear-Alternating-v0", 2, dim=1, horizon=4)


def test_band_is_students_interval():
    curve = Curve.of([1, 2], np.array([[1.0, 5.0], [2.0, 5.0], [3.0, 5.0]]))
    assert curve.mean.tolist() == [2, 5]
    assert curve.margin == pytest.approx([4.302653 / 3**0.5, 0])
    assert Curve.of([1], np.array([[7.0]])).margin.tolist() == [0]


def test_each_env_gets_a_panel_and_pyplot_is_untouched(ftl, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    other = evaluate(baselines.OGD(), "OCO/Linear-Stochastic-v1", 2, horizon=4)
    first, second = plot_regret({"ftl": ftl, "ogd": other}).axes
    assert first.lines[0].get_ydata().tolist() == [0, 0.5, 1.5, 2.5, 3.5]
    assert second.get_title("left") == "OCO/Linear-Stochastic-v1"


def test_draws_another_figure_on_given_axes(ftl):
    figure = Figure()
    assert plot_regret({"ftl": ftl}, "loss", figure.add_subplot()) is figure
    assert figure.axes[0].lines[0].get_ydata().tolist() == [0, 0, 1, 2, 3]


def test_refusals(ftl):
    with pytest.raises(ValueError, match="no results"):
        plot_regret({})
    with pytest.raises(ValueError, match="figure must be one of"):
        plot_regret({"ftl": ftl}, "wealth")


def test_names_stay_text():
    figure = plot_curves({r"$\nope$": {"_hidden": straight(2), r"$\frac$": straight(1)}})
    figure.savefig(io.BytesIO())
    assert legend(figure.axes[0]) == ["_hidden: 2", r"$\frac$: 1"]


def test_ten_agents_with_negative_regret_can_be_told_apart():
    finals = [2000, 30, 12, 8, 5, 3, 1, -4, -90, -1900]
    figure = plot_curves({"env": {f"a{i}": straight(v) for i, v in enumerate(finals[::-1])}})
    figure.savefig(io.BytesIO())
    whole, close = figure.axes
    assert len({(line.get_color(), line.get_linestyle()) for line in whole.lines[:10]}) == 10
    assert [line.get_color() for line in close.lines[:8]] == [
        line.get_color() for line in whole.lines[1:9]
    ]
    for axes, shown in ((whole, finals), (close, finals[1:-1])):
        assert [float(text.split()[1]) for text in legend(axes)] == shown
        heights = axes.transData.transform([(2, final) for final in shown])[:, 1]
        assert axes.bbox.y0 < heights.min() < heights.max() < axes.bbox.y1
        assert figure.bbox.contains(*axes.get_legend().get_window_extent().min)
    assert np.diff(heights).max() < -4  # pixels


def test_linear_regret_is_a_straight_line_beside_a_small_one():
    results = {
        str(learner): evaluate(learner, "OCO/Linear-Alternating-v0", 2)
        for learner in (baselines.FTL(), baselines.OGD())
    }
    figure = plot_regret(results)
    figure.savefig(io.BytesIO())
    whole, close = figure.axes
    x, y = whole.transData.transform(whole.lines[0].get_xydata()).T
    assert np.abs(y - np.interp(x, x[[0, -1]], y[[0, -1]])).max() < 2  # pixels
    assert [text[:3] for text in legend(close)] == ["OGD"]
