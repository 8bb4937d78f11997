"""Nothing overlaps. The boxes are those of the drawn figure, and what lies under a legend is read from its pixels."""

from functools import cache
from itertools import combinations

import awkward as ak
import numpy as np
import pytest
from matplotlib import pyplot

from triggerstudy import Study, StudyError

LONG = r"Isolated $\mu$ with $p_T^\mathrm{miss}$ and a rather long explanation, number {}"


@cache
def results_with(curves, experiment, is_long):
    random = np.random.default_rng(curves)

    def sample(role, size, shift):
        columns = {f"x{number}": random.normal(shift * (number % 7 - 2) / 3, 1, size) for number in range(curves)}
        return {"role": role, "events": ak.Array({**columns, "flat": random.random(size)})}

    samples = {f"b{number}": sample("background", 40, 0) for number in range(min(curves, 8))}
    samples |= {"s": sample("signal", 200, 1), "d": sample("data", 90, 0)}
    cuts = {f"c{number}": f"x{number} > -2" for number in range(curves)}
    labels = {name: LONG.replace("{}", name) for name in [*cuts, *samples, "x0"]} if is_long else {}
    style = {"experiment": experiment, "label": "Work in progress", "energy": "13.6 TeV", "text": "One line of text"}
    histograms = {"flat": {"x": "flat", "bins": {"min": 0, "max": 1, "step": 0.1}}}
    keys = {"samples": samples, "cuts": cuts, "histograms": histograms, "labels": labels, "style": style}
    return Study({**keys, "luminosity": "2e34 cm^-2 s^-1"}).run()


def assert_nothing_overlaps(ax):
    figure = ax.figure
    figure.canvas.draw()
    figure.set_layout_engine("none")
    legend = ax.get_legend()
    texts = [text for text in (*ax.texts, ax.xaxis.label, ax.yaxis.label) if text.get_text()]
    boxes = {artist: artist.get_window_extent() for artist in (legend, *texts)}
    for (first, first_box), (second, second_box) in combinations(boxes.items(), 2):
        assert not first_box.padded(-0.5).overlaps(second_box.padded(-0.5)), (first, second)
    for artist, box in boxes.items():
        assert figure.bbox.padded(1).contains(*box.p0) and figure.bbox.padded(1).contains(*box.p1), artist

    legend.set_visible(False)
    figure.canvas.draw()
    left, bottom, right, top = boxes[legend].extents.round().astype(int)
    under_legend = np.asarray(figure.canvas.buffer_rgba())[::-1][bottom:top, left:right]
    assert (under_legend >= 236).all()  # white, or the pale shading of what a cut rejects


PLOTS = {
    "roc": lambda results: results.scans.plot("roc"),
    "purity": lambda results: results.scans.plot("n_minus_one_purity"),
    "rates": lambda results: results.scans.plot("rate_vs_threshold"),
    "cutflow": lambda results: results.cuts.plot(),
    "thresholds": lambda results: results.scans["c0"].plot("thresholds"),
    "distribution": lambda results: results.scans["c0"].plot("distribution"),
    "flat yields": lambda results: results.histograms["flat"].plot("yields"),
    "n-1 log": lambda results: results.histograms["c0"].plot("log"),
    "shapes": lambda results: results.histograms["flat"].plot("shapes"),
    "fixed range": lambda results: results.histograms["flat"].plot("yields", y_range=(0, 5)),
}


@pytest.mark.slow
@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize(
    ("curves", "experiment", "is_long"),
    [(2, None, True), (2, "CMS", False), (6, "ATLAS", True), (9, "LHCb", False), (20, None, False), (20, "CMS", True)],
)
def test_nothing_overlaps(plot, curves, experiment, is_long):
    assert_nothing_overlaps(PLOTS[plot](results_with(curves, experiment, is_long)))


@pytest.mark.slow
@pytest.mark.parametrize("curves", [2, 20])
def test_a_cutflows_numbers_stay_within_its_frame(curves):
    ax = results_with(curves, "CMS" if curves == 20 else None, True).cuts.plot()
    ax.figure.canvas.draw()
    assert all(text.get_window_extent().x1 < ax.bbox.x1 for text in ax.texts if text.get_text().endswith("%"))


def test_a_legend_gets_headroom_above_an_error_band():
    assert_nothing_overlaps(PLOTS["flat yields"](results_with(2, None, False)))


@pytest.mark.slow
def test_curves_that_are_overlaid_one_by_one_take_no_more_room_than_together():
    scans = results_with(20, None, False).scans
    ax = None
    for curve in scans.values():
        ax = curve.plot("roc", ax)
    together = scans.plot("roc")
    assert ax.figure.get_figwidth() == pytest.approx(together.figure.get_figwidth(), abs=0.2)
    assert ax.get_ylim() == pytest.approx(together.get_ylim())
    assert_nothing_overlaps(ax)


@pytest.mark.slow
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_a_long_legend_stays_within_a_users_figure(layout):
    figure, (ax, neighbour) = pyplot.subplots(1, 2, figsize=(16, 5), layout=layout)
    results_with(20, None, False).scans.plot("roc", ax)
    assert_nothing_overlaps(ax)
    assert figure.get_figwidth() == 16
    assert not ax.get_legend().get_window_extent().overlaps(neighbour.get_tightbbox())


def test_a_users_own_short_lines_are_left_alone():
    _, ax = pyplot.subplots()
    (rug,) = ax.plot([0.1, 0.2, 0.3], [0.02] * 3, "|", transform=ax.get_xaxis_transform())
    short = ax.axvline(0.3, ymax=0.2)
    results_with(2, None, False).histograms["flat"].plot(ax=ax)
    assert list(rug.get_ydata()) == [0.02] * 3
    assert list(short.get_ydata()) == [0, 0.2]


def test_axes_that_were_placed_by_hand_share_their_place_with_a_ratio_panel():
    figure = pyplot.figure()
    histogram = results_with(2, None, False).histograms["flat"]
    histogram.plot(ax=figure.add_axes((0.1, 0.1, 0.8, 0.8)))
    upper, lower = [ax.get_position() for ax in figure.axes]
    assert (lower.y0, upper.y1) == pytest.approx((0.1, 0.9))
    assert lower.y1 < upper.y0
    with pytest.raises(StudyError, match="an inset cannot hold"):
        histogram.plot(ax=figure.axes[0].inset_axes((0.5, 0.5, 0.4, 0.4)))
