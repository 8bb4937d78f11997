"""What the plots of a histogram draw."""

import awkward as ak
import numpy as np
import pytest
from helpers import error_of
from matplotlib.figure import Figure

from triggerstudy import Study


def sample(role, *values, **keys):
    return {"role": role, "events": ak.Array({"x": np.array(values, float)}), **keys}


def histogram_of(samples, bins=(0, 1, 2), **keys):
    return (
        Study({"samples": samples, "histograms": {"h": {"x": "x", "bins": list(bins)}}, **keys}).run().histograms["h"]
    )


def drawn(histogram, kind=None):
    """The axes, and the heights of each labelled outline."""
    ax = histogram.plot(kind, ax=Figure().add_subplot())
    steps = [patch for patch in ax.patches if hasattr(patch, "get_data")]
    return ax, {patch.get_label(): patch.get_data().values.tolist() for patch in steps}


SAMPLES = {
    "s": sample("signal", 0.5, 1.5, 1.5, scale=1),
    "small": sample("background", 0.5, 1.5, scale=1),
    "large": sample("background", 0.5, 0.5, 1.5, scale=2),
    "d": sample("data", 0.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5),
}


def test_backgrounds_are_stacked_under_data_with_a_ratio():
    ax, heights = drawn(histogram_of(SAMPLES))
    assert (heights["small"], heights["large"], heights["s"]) == ([1, 1], [5, 3], [1, 2])
    (panel,) = [other for other in ax.figure.axes if other is not ax]
    assert list(panel.containers[0].lines[0].get_ydata()) == pytest.approx([1 / 5, 6 / 3])


def test_nothing_is_stacked_on_a_logarithmic_axis():
    ax, heights = drawn(histogram_of(SAMPLES), "log")
    assert ax.get_yscale() == "log"
    assert (heights["large"], heights["All background"]) == ([4, 2], [5, 3])


def test_the_band_shows_the_systematic_error_too():
    _, heights = drawn(histogram_of(SAMPLES, variations={"v": {"up": {"weight": 2}, "samples": ["large"]}}))
    statistical = np.subtract(heights["Stat. error"], [5, 3])
    assert heights["Stat. and syst."] == pytest.approx(np.add([5, 3], np.hypot(statistical, [4, 2])))


def test_unequal_bins_have_areas_that_follow_their_contents():
    ax, heights = drawn(histogram_of({"b": sample("background", 0.5, 2, 3)}, bins=(0, 1, 5)))
    assert heights["b"] == [1, 0.5]
    assert "per width of 1" in ax.get_ylabel()


def test_shapes_are_the_default_where_yields_are_not_comparable():
    _, heights = drawn(histogram_of({"s": sample("signal", 0.5, 9), "b": sample("background", 1.5, rate="1 kHz")}))
    assert (heights["s"], heights["b"]) == ([0.5, 0], [0, 1])


def test_many_backgrounds_and_a_faint_signal_stay_legible():
    samples = {f"b{number}": sample("background", 0.5, scale=number) for number in range(1, 21)}
    _, heights = drawn(histogram_of({"s": sample("signal", 0.5, scale=0.1), **samples}))
    assert heights["15 others"] == [210, 0]
    assert heights["s × 1000"] == [100, 0]


def test_a_window_is_drawn_with_its_sides_shaded():
    study = Study({"samples": {"s": sample("signal", *np.linspace(0, 10, 50))}, "cuts": {"c": "2 < x < 7"}})
    ax, _ = drawn(study.run().histograms["c"])
    assert [line.get_xdata()[0] for line in ax.lines if line.get_gid() == "cut"] == [2, 7]
    shaded = [
        (patch.get_x(), patch.get_x() + patch.get_width()) for patch in ax.patches if patch.get_gid() == "rejected"
    ]
    assert shaded == [(ax.get_xlim()[0], 2), (7, pytest.approx(ax.get_xlim()[1]))]


def test_an_empty_histogram_says_so():
    assert "no entries" in error_of(lambda: drawn(histogram_of({"s": sample("signal", 9)})))
