"""A figure that is laid out once looks as matplotlib would draw it."""

import io

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from triggerstudy.display.canvas import Canvas
from triggerstudy.display.layout import lay_out_once
from triggerstudy.display.style import PlotStyle, styled


def logarithmic(ax):
    ax.plot([1, 300], [1e-3, 20], label="rate")
    ax.set(xscale="log", yscale="log", xlim=(300, 1))
    ax.legend(loc="best")


def labelled_minor_ticks(ax):
    ax.set(yscale="log", ylim=(2, 7))


def ratio_panel(ax):
    ax.minorticks_on()
    Canvas(ax, PlotStyle()).ratio_panel().set_ylabel("Ratio")


def colour_bar(ax):
    ax.minorticks_on()
    ax.figure.colorbar(ax.pcolormesh([[1, 10], [100, 1000]], norm="log")).set_label("Rate")


def minor_grid(ax):
    ax.minorticks_on()
    ax.grid(which="minor")


def as_matplotlib_does(figure):
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)


def pixels(drawing, lay_out):
    with styled(PlotStyle()):
        figure = Figure((4, 3), 80, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        drawing(figure.add_subplot(xlabel="Threshold", ylabel="Efficiency"))
        lay_out(figure)
        canvas.draw()
    return np.asarray(canvas.buffer_rgba())


@pytest.mark.slow
@pytest.mark.parametrize("drawing", [logarithmic, labelled_minor_ticks, ratio_panel, colour_bar, minor_grid])
def test_no_pixel_changes(drawing):
    np.testing.assert_array_equal(pixels(drawing, lay_out_once), pixels(drawing, as_matplotlib_does))


@pytest.mark.slow
def test_an_experiments_font_is_not_declared_to_be_truetype():
    pdf = io.BytesIO()
    with styled(PlotStyle(experiment="CMS")):
        figure = Figure()
        figure.text(0.5, 0.5, "CMS")
        figure.savefig(pdf, format="pdf")
    assert b"TeXGyreHeros" in pdf.getvalue()
    assert b"/FontFile2" not in pdf.getvalue()
