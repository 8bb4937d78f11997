"""A distribution never misleads about what its cut keeps."""

import awkward as ak
import numpy as np
import pytest
from helpers import lists, study_of
from matplotlib.patches import StepPatch

from triggerstudy import Results

RANDOM = np.random.default_rng(1)
NORMAL = RANDOM.normal(size=750)
POSITIVE = RANDOM.uniform(5, 6, 750)
FLT_MAX = float(np.finfo("float32").max)


def with_repeats(real, *values):
    return np.concatenate([real, np.repeat(values, 250)])


def curve_of(x, cut):
    return study_of({"x": x}, cuts={"c": cut}).run().scans["c"]


def seen_as_kept_and_rejected(ax):
    """The sums of the bins that a reader sees outside the shading, and within it."""
    shaded = [
        sorted([span.get_x(), span.get_x() + span.get_width()]) for span in ax.patches if span.get_gid() == "rejected"
    ]
    left, right = ax.get_xlim()
    kept = 0
    rejected = 0
    for outline in ax.patches:
        if isinstance(outline, StepPatch) and not outline.get_fill():
            shares, edges, _ = outline.get_data()
            assert left <= edges[0] < edges[-1] <= right
            for share, middle in zip(shares, (edges[1:] + edges[:-1]) / 2):
                if any(low < middle < high for low, high in shaded):
                    rejected += share
                else:
                    kept += share
    return kept, rejected


@pytest.mark.parametrize(
    ("x", "comparison", "threshold"),
    [
        (with_repeats(NORMAL, -999), ">", 1),
        (with_repeats(NORMAL, -999), "<", 1),
        (with_repeats(NORMAL, -999), ">", -900),
        (with_repeats(NORMAL, -999), "<=", -999),
        (with_repeats(POSITIVE, -1e50, -FLT_MAX, -999, -1, 9999), "<=", 5.5),
        (with_repeats(POSITIVE, 0), "<", 5.5),
        (with_repeats(POSITIVE, 0), ">", 0),
        (with_repeats(POSITIVE, 0), "<=", 0),
        (with_repeats(POSITIVE, 255.5), ">=", 255.5),
        (with_repeats(POSITIVE, 91.1876), ">", 50),
        (np.append(np.repeat([3, 4, 5], 400), 1), ">=", 3),
        (np.append(POSITIVE, 2), ">", 4.5),
        (NORMAL.round(1).astype("float32"), ">", 0.1),
        (NORMAL.round(1).astype("float32"), ">=", 0.7),
        (1e-10 * RANDOM.random(750), "<", 3e-11),
        (np.append(np.full(10, 7.5), 8), ">", 7.5),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else str(value),
)
def test_every_event_is_seen_on_its_own_side_of_the_cut(x, comparison, threshold):
    curve = curve_of(x, f"x {comparison} {threshold}")
    passes = {">": x > threshold, ">=": x >= threshold, "<": x < threshold, "<=": x <= threshold}[comparison]
    assert curve.chosen.row.efficiency.value == pytest.approx(passes.mean())
    assert seen_as_kept_and_rejected(curve.plot("distribution")) == pytest.approx((passes.mean(), 1 - passes.mean()))


def test_a_placeholder_value_does_not_squeeze_a_distribution():
    x = with_repeats(NORMAL, -999)
    found = curve_of(x, "x > 1").distribution
    assert found.placeholder == -999
    assert found.missing["signal"] == pytest.approx(0.25)
    assert found.edges[0] > -5
    assert found.shares["signal"][found.edges[:-1] > 0.999].sum() == pytest.approx(np.mean(x > 1))
    assert curve_of(x, "x > -900").distribution.edges[0] > -5


def test_placeholders_are_named_with_what_the_cut_does_to_them(tmp_path):
    results = study_of({"x": with_repeats(POSITIVE, -999, -1, 9999)}, cuts={"c": "x < 5.5"}).run()
    ax = Results.load(results.save(tmp_path, plots=False)).scans["c"].plot("distribution")
    assert {label.get_text() for label in ax.get_xticklabels(minor=True)} == {
        "−999 kept",
        "−1 kept",
        "9999 rejected",
    }


@pytest.mark.parametrize(("placeholder", "cut"), [(9999, "x < 9999"), (-9999, "x > -9999"), (-99.9, "x > -99.9")])
def test_a_placeholder_is_known_though_a_large_table_rounds_it(placeholder, cut):
    curve = curve_of(with_repeats(np.random.default_rng(2).normal(size=200_000), placeholder), cut)
    assert [each.value for each in curve.distribution.placeholders] == [placeholder]
    _, rejected = seen_as_kept_and_rejected(curve.plot("distribution"))
    assert rejected == pytest.approx(250 / 200_250)


@pytest.mark.parametrize(
    ("cut", "remark"), [("all(x < 2)", "25 % pass any threshold"), ("any(x < 2)", "25 % fail with no value")]
)
def test_events_without_a_value_are_said_to_pass_or_to_fail(cut, remark):
    ax = curve_of(ak.Array(lists([[1.5], [2.5], [3.5, 1.0], []])), cut).plot("distribution")
    assert ax.get_legend().texts[0].get_text() == f"Signal ({remark})"


def test_distributions_are_compared_by_their_numbers():
    x = with_repeats(NORMAL, -999)
    assert curve_of(x, "x > 1").distribution == curve_of(x, "x > 1").distribution
    assert curve_of(x, "x > 1").distribution != curve_of(x[1:], "x > 1").distribution
