"""What is drawn, judged by the artists on the axes."""

import dataclasses
import math

import awkward as ak
import matplotlib
import numpy as np
import pytest
from helpers import error_of, study_of, two_samples
from matplotlib import pyplot

from triggerstudy import Results, Study

FLT_MAX = float(np.finfo("float32").max)


def texts(ax):
    legend = ax.get_legend()
    return [text.get_text() for text in (*ax.texts, *(legend.texts if legend else ()))]


def tick_labels(axis, minor=False):
    """Those in view, by their place."""
    low, high = sorted(axis.get_view_interval())
    labels = axis.get_ticklabels(minor=minor)
    return {
        place: label.get_text() for place, label in zip(axis.get_ticklocs(minor=minor), labels) if low <= place <= high
    }


def line_named(ax, label):
    (line,) = [line for line in ax.lines if line.get_label() == label]
    return line


def run(size=50, samples=None, **keys):
    return Study({"samples": samples or two_samples(size), **keys}).run()


@pytest.mark.slow
def test_every_result_shows_draws_and_becomes_a_frame(demo, demo_results, tmp_path):
    results = Results.load(demo_results.save(tmp_path, plots=False))
    menu = results.menus["baseline"]
    best = Study.load(demo).replace(optimize={"front": 3}).optimize()
    parts = [
        results,
        results.cuts,
        results.cuts["muon"],
        results.cuts.selection,
        results.scans,
        results.scans["muon"],
        results.menus,
        menu,
        menu.paths["HT"],
        menu.groups["muons"],
        menu.overlaps,
        menu.rate_vs["pile-up"],
        results.compare(),
        results.turn_ons,
    ]
    before = dict(matplotlib.rcParams)
    for part in [*parts, *results.turn_ons.values(), best, best.front, best.profiles["met"]]:
        assert len(part.to_pandas())
        assert "─" in repr(part)
        assert "<table" in part._repr_html_()
        ax = part.plot()
        assert "Toy simulation" in texts(ax)
        pyplot.close(ax.figure)
    assert dict(matplotlib.rcParams) == before
    assert results.cuts.to_pandas().loc["muon", "efficiency_high"] == results.cuts["muon"].cumulative.efficiency.high


def test_a_roc_has_its_curve_band_cut_and_diagonal(demo_results):
    curve = demo_results.scans["muon"]
    _, ax = pyplot.subplots()
    assert curve.plot(ax=ax) is ax
    assert ax.lines[0].get_xdata() == pytest.approx(curve.background_efficiency.value)
    assert ax.containers[0][0].get_ydata()[0] == curve.chosen.row.efficiency.value
    assert ax.containers[0].has_xerr
    assert len(ax.patches) == 1
    assert "Random guess" in texts(ax)
    rejection = curve.plot("rejection")
    assert rejection.get_yscale() == "log"
    assert "1/" in rejection.get_ylabel()
    assert "It has: roc, rejection" in error_of(lambda: curve.plot("rock"))


def test_the_random_guess_stays_on_the_diagonal_of_a_log_axis():
    ax = run(cuts={"c": "met > 9"}).scans.plot("roc")
    ax.set(xscale="log", xlim=(1e-4, 1))
    drawn = ax.transData.transform(line_named(ax, "Random guess").get_xydata())
    for efficiency in (1e-3, 0.1, 0.5):
        x, y = ax.transData.transform((efficiency, efficiency))
        assert np.interp(x, *drawn.T) == pytest.approx(y, abs=1)  # a pixel


def test_a_curve_claims_no_efficiency_at_rates_below_its_first_point():
    signal = {"role": "signal", "events": ak.Array({"x": np.repeat([2, 1], 50)})}
    background = {"role": "background", "rate": "1 kHz", "events": ak.Array({"x": np.repeat([2, 1], [10, 990])})}
    ax = run(samples={"s": signal, "b": background}, scans={"x": "x"}).scans.plot("rate")
    assert ax.get_xscale() == "log"
    assert ax.lines[0].get_xydata() == pytest.approx(np.array([[10, 0.5], [1000, 1]]))


def test_a_second_result_leaves_the_first_in_view():
    first, second = (run(300, menus={"m": {"paths": {"A": f"met > {met}"}}}).menus for met in (10, 60))
    ax = second.plot("roc", ax=first.plot("roc"))
    for menus in (first, second):
        total = menus["m"].total
        assert ax.viewLim.contains(total.background_efficiency.value, total.efficiency.value)


def test_a_plot_that_cannot_be_drawn_leaves_no_figure():
    results = study_of({"x": np.arange(9.0)}, cuts={"c": "x > 1"}).run()
    assert "needs signal and background" in error_of(lambda: results.cuts.plot("confusion"))
    assert "nothing to plot" in error_of(results.menus.plot)
    assert pyplot.get_fignums() == []


@pytest.mark.parametrize("kind", [None, "map", "ratio_map"])
def test_a_map_with_several_thresholds_says_how_to_choose_one(kind):
    family = {"score": "met", "thresholds": [30, 60], "ratio": ["s", "b"]}
    bins = {"x": "met", "bins": [0, 50, 200], "y": "n", "y_bins": [0, 3, 9]}
    turn_on = run(turn_ons={"t": family | bins}).turn_ons["t"]
    assert ".thresholds['30']" in error_of(lambda: turn_on.plot(kind))
    assert turn_on.thresholds["30"].plot(kind).collections


def test_a_failed_fit_is_called_so_once_in_its_sentence():
    turn_ons = run(turn_ons={"t": {"pass": "met < 0", "x": "met", "bins": [0, 20, 40, 60, 99], "fit": "erf"}}).turn_ons
    assert "t in s: The fit failed: the efficiency does not change" in str(turn_ons)


def test_what_would_be_blank_is_refused():
    results = run(
        scans={"c": "max(Jet[pt < 0].pt)"},
        menus={"m": {"paths": {"A": "met < 0", "B": "met < -1"}}},
        turn_ons={
            "line": {"x": "met", "pass": "x > 0", "bins": [-9, -8, -7]},
            "map": {"x": "met", "y": "n", "pass": "x > 0", "bins": [-9, -8], "y_bins": [0, 9]},
        },
    )
    assert "no entry lies in these bins" in error_of(lambda: results.turn_ons["line"].plot("efficiency"))
    assert "no entry lies in these bins" in error_of(lambda: results.turn_ons["map"].plot("map"))
    assert "no path accepts any event" in error_of(lambda: results.menus["m"].plot("overlaps"))
    assert "no event has a value" in error_of(lambda: results.scans["c"].plot("thresholds"))


@pytest.mark.parametrize("experiment", ["CMS", "ATLAS", "LHCb", "ALICE"])
def test_an_experiments_style_claims_only_what_the_study_says(experiment):
    keys = {"style": {"experiment": experiment.lower(), "label": "Preliminary"}, "cuts": {"c": "met > 9"}}
    simulated = run(**keys).plot()
    assert {experiment, "Simulation Preliminary"} <= set(texts(simulated))
    assert "TeX Gyre" in simulated.xaxis.label.get_fontname()
    samples = two_samples(50, background={"role": "data"})
    with_data = texts(run(samples=samples, **keys).plot())
    assert "Preliminary" in with_data
    assert not any("TeV" in text for text in with_data)


def test_an_experiments_fonts_are_found_after_its_style_has_ended(caplog):
    ax = run(cuts={"c": "met > 9"}, style={"experiment": "CMS"}).scans.plot("rejection")
    ax.figure.canvas.draw()
    assert ax.yaxis.label.get_math_fontfamily() == "stixsans"
    assert "findfont" not in caplog.text


def test_the_heading_has_the_energy_and_the_luminosity():
    cuts = run(cuts={"c": "met > 9"}, style={"energy": "13 TeV"}).cuts
    assert "13 TeV" in texts(cuts.plot())
    cuts.style = dataclasses.replace(cuts.style, luminosity="59.8 /fb")
    assert "59.8 fb⁻¹ (13 TeV)" in texts(cuts.plot())


@pytest.mark.parametrize(("is_math", "shown"), [(True, "$p_T$"), (False, r"\$p_T\$")])
def test_axis_labels_are_the_users_and_math_only_on_request(is_math, shown):
    axis = {"x": "met", "bins": [0, 20, 50], "x_label": "$p_T$"}
    results = run(
        style={"math": is_math},
        turn_ons={
            "line": {**axis, "pass": "x > 1"},
            "map": {**axis, "pass": "x > 1", "y": "n", "y_bins": [0, 9], "y_label": "$p_T$"},
        },
        menus={"m": {"paths": {"A": "x > 1"}, "rate_vs": {"met": axis}}},
    )
    assert results.turn_ons["line"].plot().get_xlabel() == shown
    assert results.menus["m"].rate_vs["met"].plot().get_xlabel() == shown
    ax = results.turn_ons["map"].plot()
    assert [ax.get_xlabel(), ax.get_ylabel()] == [shown, shown]


@pytest.mark.parametrize("experiment", [None, "CMS"])
def test_each_tick_of_a_high_rate_has_its_unit(experiment):
    menu = run(
        samples=two_samples(50, background={"rate": "40 MHz"}),
        style={"experiment": experiment},
        menus={"m": {"paths": {"A": "met >= 0"}, "rate_vs": {"n": {"x": "n", "bins": [0, 3, 6]}}}},
    ).menus["m"]
    for axis in (menu.rate_vs["n"].plot().yaxis, menu.plot("rates").xaxis):
        assert tick_labels(axis)[40e6] == "40 MHz"
        assert axis.get_label_text() == "Rate"
        assert axis.get_major_formatter().get_offset() == ""


@pytest.mark.parametrize(("unit", "power"), [(1e7, "10^{7}"), (1e-9, "10^{-9}")])
def test_no_axis_has_a_factor_in_its_corner(unit, power):
    results = study_of({"x": unit * np.linspace(1, 9, 50)}, scans={"x": "x"}, style={"experiment": "CMS"}).run()
    axis = results.scans["x"].plot("distribution").xaxis
    assert all(power in label for label in tick_labels(axis).values())
    assert axis.get_major_formatter().get_offset() == ""


def turn_on_with(efficiency, **keys):
    """Each event fires at a threshold with the probability `efficiency(x - threshold)`."""
    random = np.random.default_rng(3)
    x = random.uniform(0, 100, 20_000)
    offsets = np.linspace(-100, 100, 2001)
    score = x - np.interp(random.random(len(x)), efficiency(offsets), offsets)
    turn_on = {"x": "x", "bins": {"min": 0, "max": 100, "step": 4}, "fit": "erf", **keys}
    return study_of({"x": x, "score": score}, turn_ons={"t": turn_on}).run().turn_ons["t"]


def one_step(x):
    return np.array([(1 + math.erf(each / 8)) / 2 for each in x])


def two_steps(x):
    return (one_step(3 * (x + 12)) + one_step(3 * (x - 12))) / 2


@pytest.mark.parametrize(("efficiency", "is_doubtful"), [(one_step, False), (two_steps, True)])
def test_doubtful_fits_are_marked_wherever_they_are_drawn(efficiency, is_doubtful):
    family = turn_on_with(efficiency, score="score", thresholds=[40, 60])
    single = turn_on_with(efficiency, regions={"all": "x >= 0", "most": "x > 2"}, **{"pass": "score > 50"})
    for ax, marks in [(family.plot(), 2), (family.plot("scaling"), 2), (single.plot(), 1), (single.plot("regions"), 2)]:
        assert sum("doubtful" in text.lower() for text in texts(ax)) == (marks if is_doubtful else 0)
        assert sum(line.get_linestyle() == ":" for line in ax.lines if line.get_gid() == "fit") == (
            marks if is_doubtful else 0
        )


def test_a_ratio_has_the_colour_of_its_numerator():
    turn_on = {"x": "met", "bins": [0, 20, 50, 200], "score": "x", "thresholds": [0, 1], "ratio": ["b", "s"]}
    ax = run(200, turn_ons={"t": turn_on}).turn_ons.plot()
    numerators = [bars[0].get_color() for bars in ax.containers if bars.get_label().startswith("b,")]
    assert [bars[0].get_color() for bars in ax.figure.axes[1].containers] == numerators


def test_a_threshold_plot_steps_at_a_placeholder_and_is_not_squeezed_by_it():
    x = np.append(np.linspace(20, 120, 600), np.full(400, -FLT_MAX))
    samples = {"b": {"role": "background", "events": ak.Array({"x": x})}}
    curve = run(samples=samples, menus={"m": {"paths": {"A": "x >= 50"}}}).menus["m"].paths["A"].curve
    for kind in ("rate_vs_threshold", "thresholds"):
        ax = curve.plot(kind)
        left, right = ax.get_xlim()
        assert 0 <= left < 50 < right < 300
        thresholds, kept = ax.lines[0].get_xydata()[::-1].T
        assert np.interp(-FLT_MAX / 2, thresholds, kept) == pytest.approx(0.6)


def test_scans_are_named_in_a_plot_of_their_rates():
    assert texts(run(scans={"a": "met", "b": "x"}).scans.plot("rate_vs_threshold")) == ["a", "b"]


@pytest.mark.slow
def test_a_long_cutflow_keeps_its_last_cut_and_those_that_matter():
    cuts = {f"c{number}": "met > 30 and n > 0" if number == 150 else "met >= 0 and n >= 0" for number in range(200)}
    ax = run(cuts=cuts).cuts.plot()
    names = list(tick_labels(ax.yaxis).values())
    assert names[-2:] == ["c150", "c199"]
    assert "50 of 200 cuts" in ax.get_xlabel()


@pytest.mark.slow
def test_plots_of_many_samples_say_what_they_leave_out():
    events = ak.Array({"x": np.arange(10.0)})
    results = run(
        samples={f"run{number}": {"role": "data", "events": events} for number in range(60)},
        cuts={"c": "x > 1"},
        turn_ons={"t": {"x": "x", "pass": "x > 3", "bins": [0, 5, 10]}},
    )
    assert "6 of 60 samples" in results.cuts.plot().get_xlabel()
    ax = results.turn_ons.plot()
    assert "18 of 61 curves" in ax.get_legend().get_title().get_text()
    assert "data" in texts(ax)  # their sum
    assert len({(bars[0].get_color(), bars[0].get_marker()) for bars in ax.containers}) == 18


@pytest.mark.slow
@pytest.mark.parametrize(
    "samples",
    [
        {"d": {"role": "data"}},
        {"b": {"role": "background", "rate": "1 Hz"}},
        {"s": {"role": "signal", "where": "false"}, "b": {"role": "background", "weight": "-1"}},
        {"mc": {"is_signal": "x > 5"}},
    ],
    ids=["data alone", "background alone", "nothing to count", "separable"],
)
def test_a_report_is_made_whatever_is_undefined(samples, tmp_path):
    events = ak.Array({"x": np.arange(10.0)})
    keys = {
        "cuts": {"some": "x > 5", "none": "x * 0 / 0 > 1"},
        "turn_ons": {"t": {"x": "x", "pass": "x > 3", "bins": [50, 60], "fit": "erf"}},
    }
    menus = {
        "m": {
            "paths": {"A": "x > 50", "B": {"cut": "x > 1", "prescale": 0}},
            "rate_vs": {"x": {"x": "x", "bins": [0, 5]}},
        },
        "n": {"extends": "m"},
    }
    results = Study(
        {"samples": {name: sample | {"events": events} for name, sample in samples.items()}, "menus": menus, **keys}
    ).run()
    assert "The fit failed" in results.save(tmp_path).read_text(encoding="utf-8")
    assert Results.load(tmp_path).to_json() == results.to_json()
