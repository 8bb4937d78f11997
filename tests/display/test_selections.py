"""N−1, yields, categories, variations and signal points, as they are shown."""

import json

import awkward as ak
import numpy as np
import pytest
from helpers import csv_frame, error_of, random_events

from triggerstudy import Results, Study
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.section import layout_of
from triggerstudy.display.shown import plots_of
from triggerstudy.display.table import Table
from triggerstudy.stats.estimate import Estimate, Systematic

EVENTS = {"s": random_events(1, 400, 2), "b": random_events(2, 600), "c": random_events(3, 300)}
EVENTS["d"] = random_events(4, 200)
SCALES = {"s": 0.1, "b": 2.0, "c": 0.5}
CUTS = {"met": "met > 20", "x": "x > 1"}
TURN_ON = {"x": "n", "bins": [0, 2, 6], "pass": "met > 20", "samples": ["d", "b"], "ratio": ["d", "b"]}
VARIATIONS = {
    "scale": {"up": {"define": {"met": "1.3 * met"}}, "down": {"define": {"met": "0.7 * met"}}},
    "size": {"up": {"weight": "1.1"}},
}


def sample(name, role, **keys):
    return {"role": role, "events": ak.Array(EVENTS[name]), **keys}


def run(**keys):
    samples = {name: sample(name, "signal" if name == "s" else "background", scale=SCALES[name]) for name in SCALES}
    return Study({"samples": samples | {"d": sample("d", "data")}, **keys}).run()


def passes(name, met_scale=1.0):
    return (met_scale * EVENTS[name]["met"].astype(float) > 20) & (EVENTS[name]["x"] > 1)


@pytest.fixture(scope="module")
def results():
    categories = {"few": "n < 3", "many": "n >= 3", "binned": {"x": "n", "bins": [0, 2, 6]}, "each": {"by": "n"}}
    menus = {"m": {"paths": {"A": "met > 40"}}}
    return run(cuts=CUTS, menus=menus, categories=categories, variations=VARIATIONS, turn_ons={"t": TURN_ON})


def report_tables(results):
    sections = layout_of(results).sections
    return {table.name: table for each in sections for table in (*each.tables, *each.details, *each.data)}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def points(ax):
    """The (x, y) of each set of points with error bars."""
    return [container.lines[0].get_xydata() for container in ax.containers]


def outer_bars(ax):
    return [bars.get_segments() for bars in ax.collections if bars.get_gid() == "systematic"]


def test_a_systematic_error_stands_beside_the_statistical_one_in_every_format():
    estimate = Estimate(21400, 20000, 22800, systematic=Systematic(down=100, up=500))
    table = Table("t", "T", {"Cut": ["a"], "Rate": [Quantity(estimate, "Hz")]})
    assert repr(estimate) == "21400 ± 1400 (stat) +500 −100 (syst)"
    assert "21.4 ± 1.4 +0.5 −0.1 kHz" in table.text() and "second systematic" in table.text()
    assert r"$21.4 \pm 1.4{}^{+0.5}_{-0.1}$\,kHz" in table.latex()
    assert '21.4 ± 1.4 <span class="triggerstudy-errors">+0.5<br>−0.1</span> kHz' in table.html()
    assert table.csv().splitlines() == [
        "Cut,Rate [Hz],Rate [Hz] low,Rate [Hz] high,Rate [Hz] syst down,Rate [Hz] syst up",
        "a,21400,20000,22800,100,500",
    ]
    assert repr(Estimate(0, 0, 2, systematic=Systematic(0, 0))) == "< 2"
    assert repr(Estimate(0, 0, 2, systematic=Systematic(0, 5))) == "0 +2.0 −0 (stat) +5.0 −0 (syst)"


def test_a_study_without_variations_says_nothing_of_systematic_errors():
    results = run(cuts=CUTS)
    assert "syst" not in repr(results) + results.cuts.tables()[0].csv()
    assert not outer_bars(results.plot("roc")) and not outer_bars(results.plot("cutflow"))


def test_the_yields_are_those_of_a_plain_count(results):
    tables = report_tables(results)
    yields = {name: SCALES[name] * passes(name).sum() for name in SCALES}
    signal = yields["s"]
    background = yields["b"] + yields["c"]
    totals = {"Signal yield": signal, "Background yield": background, "Data": passes("d").sum()}
    by_sample = csv_frame(tables["yields_by_sample"]).loc["x"]
    assert dict(by_sample[[*yields, *totals]]) == pytest.approx(yields | totals)
    figures = csv_frame(tables["yields"]).loc["x"]
    assert figures["S/√(S+B)"] == pytest.approx(signal / np.sqrt(signal + background))
    assert figures["Efficiency × purity"] == pytest.approx(passes("s").mean() * signal / (signal + background))
    assert figures["Asimov significance"] == results.cuts.selection.asimov.value


def test_rates_have_no_significance():
    samples = {"s": sample("s", "signal", rate="5 Hz"), "b": sample("b", "background", rate="1 kHz")}
    results = Study({"samples": samples, "cuts": CUTS}).run()
    assert "Asimov" not in repr(results) + repr(results.cuts.selection)
    headings = list(report_tables(results)["yields"].columns)
    assert headings == ["Cut", "Signal yield", "Background yield", "Efficiency × purity"]


def test_the_whole_selection_is_on_each_plane_and_the_curves_there_are_those_of_n_minus_one(results):
    whole = results.cuts.selection
    for kind in ("purity", "n_minus_one_purity"):
        ax = results.scans.plot(kind)
        assert points(ax)[-1].tolist() == [[whole.efficiency.value, whole.purity.value]]
        assert legend(ax) == ["met", "x", "All cuts", "With systematic errors"]
    assert ax.lines[0].get_xdata().max() == pytest.approx(np.mean(EVENTS["s"]["x"] > 1), abs=0.01)
    few = results.categories["few"]
    assert points(few.scans["x"].plot("n_minus_one_roc"))[0][0, 1] == few.cuts.selection.efficiency.value
    assert "All cuts" not in legend(results.menus["m"].paths["A"].plot("roc"))
    titles = [section.title for section in layout_of(results).sections]
    assert titles.index("N−1 curves") < titles.index("Curves alone")


def test_a_single_cut_has_no_n_minus_one_beside_its_own_curve_but_a_scan_has():
    results = run(cuts={"x": "x > 1"}, scans={"met": {"score": "met"}})
    assert report_tables(results)["curves_n_minus_one"].columns["Curve"] == ["met"]
    assert legend(results.plot("n_minus_one_purity")) == ["met", "All cuts"]
    assert "All cuts" not in legend(results.scans["x"].plot("roc"))


def test_categories_are_listed_and_drawn_with_their_own_efficiencies(results):
    n = EVENTS["s"]["n"]
    expected = [passes("s")[n == value].mean() for value in range(6)]
    assert points(results.categories["each"].plot("efficiency"))[0][:, 1] == pytest.approx(expected)
    frame = csv_frame(results.categories["each"])
    assert list(frame[frame["Selection"] == "All cuts"]["Efficiency"]) == pytest.approx(expected)
    of_menu = [(EVENTS["s"]["met"] > 40)[inside].mean() for inside in (n < 2, n >= 2)]
    beside_middles = [1.15, 4.3]
    assert points(results.categories["binned"].plot())[1] == pytest.approx(np.column_stack([beside_middles, of_menu]))
    in_data = [passes("d")[inside].mean() for inside in (EVENTS["d"]["n"] < 3, EVENTS["d"]["n"] >= 3)]
    assert points(results.categories.plot("data_efficiency"))[0][:, 1] == pytest.approx(in_data)
    cutflows = csv_frame(report_tables(results)["category_each_cuts_cumulative"])
    assert list(cutflows[cutflows["Cut"] == "x"]["Efficiency"]) == pytest.approx(expected)
    assert "needs" in error_of(lambda: results.categories["each"].plot("rate"))


def test_output_stays_in_proportion_with_many_runs():
    def with_runs(count):
        samples = {"d": {"role": "data", "events": {"run": np.arange(400) % count, "x": np.arange(400)}}}
        return Study({"samples": samples, "cuts": {"c": "x > 99"}, "categories": {"runs": {"by": "run"}}}).run()

    few = with_runs(3)
    many = with_runs(40)
    assert "runs: 2" in repr(few) and "The 40 categories of runs" in repr(many)
    assert len(repr(many).splitlines()) <= len(repr(few).splitlines())
    assert report_tables(many).keys() == report_tables(few).keys()
    assert len(many.categories.to_pandas()) == 40
    assert len(many.categories.plot().get_xticks()) <= 16


def test_shifts_are_the_varied_figures_less_the_nominal_ones(results):
    frame = csv_frame(results.variations).reset_index().set_index(["Selection", "Variation", "Direction"])
    shift = passes("s", 1.3).mean() - passes("s").mean()
    up = frame.loc["All cuts", "scale", "up"]
    error = results.variations["scale"].up.cuts.selection.efficiency.shift_error
    assert [up["Δ Efficiency"], up["Δ Efficiency high"]] == pytest.approx([shift, shift + error])
    size = frame.loc["All cuts", "size", "up"]
    assert size["Δ Efficiency"] == 0 and size["Δ Signal yield"] == pytest.approx(0.01 * passes("s").sum())
    ax = results.variations["scale"].plot("efficiency")
    row = [label.get_text() for label in ax.get_yticklabels()].index("All cuts")
    assert ax.patches[row].get_width() == pytest.approx(100 * shift)


def test_outer_bars_and_exports_add_the_errors_in_quadrature(results, tmp_path):
    turn_on = results.turn_ons["t"]
    first = turn_on.samples["b"].efficiency[0]
    high = first.value + np.hypot(first.high - first.value, first.systematic.up)
    low = first.value - np.hypot(first.value - first.low, first.systematic.down)
    ax = turn_on.plot()
    assert first.systematic.up > 0 and outer_bars(ax)[0][0][:, 1] == pytest.approx([low, high])
    assert outer_bars(ax.figure.axes[1])

    results.save(tmp_path, plots=False)
    correction = json.loads((tmp_path / "exports/turn_ons.json").read_text())["corrections"][0]
    exported = {entry["key"]: entry["value"]["content"][0] for entry in correction["data"]["content"]}
    expected = {"nominal": first.value, "up": first.high, "down": first.low, "total_up": high, "total_down": low}
    expected |= {"syst_up": first.value + first.systematic.up, "syst_down": first.value - first.systematic.down}
    assert exported == pytest.approx(expected | {"measured": 1})
    band = results.scans["met"].efficiency
    assert list(results.scans["met"].to_pandas().efficiency_syst_up) == list(band.systematic.up)


def signal_grid(*all_points):
    samples = {}
    for number, point in enumerate(all_points):
        samples[f"s{number}"] = {"role": "signal", "events": {"x": np.arange(20) + number}, "point": point}
    return Study({"samples": samples, "cuts": {"c": "x >= 15"}}).run()


def test_each_signal_point_has_its_own_efficiency_in_place_of_a_pooled_one():
    results = signal_grid({"mass": 500}, {"mass": 200}, {"mass": 300})
    assert points(results.plot())[0].tolist() == [[200, 0.3], [300, 0.35], [500, 0.25]]
    assert results.to_pandas()[["mass", "all_cuts"]].values.tolist() == [[200, 0.3], [300, 0.35], [500, 0.25]]
    assert "Efficiency" not in layout_of(results).answers[0].cells


def test_two_numbers_give_lines_or_a_map():
    ax = signal_grid({"m": 1, "ctau": 10}, {"m": 2, "ctau": 10}, {"m": 1, "ctau": 2}).plot()
    assert legend(ax) == ["ctau = 2", "ctau = 10"]
    assert points(ax)[1].tolist() == [[1, 0.25], [2, 0.3]]
    (squares,) = signal_grid(*({"m": 1, "ctau": ctau} for ctau in range(11))).plot().collections
    assert squares.get_array().tolist() == pytest.approx((5 + np.arange(11)) / 20)


def test_objects_are_not_called_events():
    results = run(cuts={"hard": "j.pt > 20", "central": "j.eta < 1"}, categories={"a": "j.good"}, **{"for": "j in Jet"})
    tables = report_tables(results)
    assert "among the objects" in tables["cuts_relative"].title and "own objects" in repr(results.categories)
    assert "Objects are counted" in repr(results.categories["a"].cuts.selection)
    assert tables["samples"].columns["Objects counted"][0] == ak.count(EVENTS["s"]["Jet"].pt)


def test_the_report_has_all_histograms_and_the_terminal_those_that_were_asked_for():
    results = run(cuts=CUTS, histograms={"number": {"x": "n", "bins": [0, 2, 6]}}, categories={"high": "n > 0"})
    (listed,) = [table for table in results.tables() if table.name == "histograms"]
    assert listed.columns["Histogram"] == ["number"]
    figures = {figure.name for section in layout_of(results).sections for figure in section.figures}
    assert {"met_n_minus_one", "histogram_number_shapes", "category_high_histogram_number_shapes"} <= figures
    in_category = csv_frame(report_tables(results)["categories_histogram_number_yields"])
    assert in_category["d"].iloc[0] == np.sum(EVENTS["d"]["n"] == 1)


def parts_of(results):
    variation = results.variations["scale"]
    return [results.categories, *results.categories.values(), results.variations, variation, variation.up]


@pytest.mark.slow
def test_every_part_shows_and_draws_alone_and_is_the_same_when_loaded(results, tmp_path):
    loaded = Results.load(results.save(tmp_path, plots=False))
    assert loaded == results and repr(loaded) == repr(results)
    for part in [*parts_of(loaded), loaded.categories["binned"].bins[0], loaded.scans["x"].n_minus_one]:
        assert "<table" in part._repr_html_() and len(part.to_pandas()) and part.plot().has_data()
        assert plots_of(part)
    assert loaded.save(tmp_path).exists()
    drawn = {path.stem for path in tmp_path.glob("plots/*.png")}
    assert {"n_minus_one_roc", "category_each_purity", "category_few_cutflow", "variations_efficiency"} <= drawn


@pytest.mark.slow
def test_a_study_of_turn_ons_alone_shows_its_categories_and_variations(tmp_path):
    results = run(turn_ons={"t": TURN_ON}, categories={"few": "n < 3", "each": {"by": "n"}}, variations=VARIATIONS)
    for part in parts_of(results):
        assert "Turn-on" in repr(part) and len(part.to_pandas())
    results.save(tmp_path)
    assert (tmp_path / "plots/category_few_turn_on_t_efficiency.png").exists()
