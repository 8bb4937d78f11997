"""Tables of odd results: nothing that one format says is lost in another, or after saving."""

from dataclasses import replace

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, study_of, two_samples

from triggerstudy import Comparison, Results, Study, compare
from triggerstudy.display.formats.content import cell_text
from triggerstudy.display.numbers import Marked, Quantity
from triggerstudy.display.table import Table, stacked
from triggerstudy.measurements.shared.input_tables import method_note
from triggerstudy.stats.estimate import Estimate

MENUS = {"a": {"paths": {"A": {"cut": "x > 1", "group": "g"}}}, "b": {"paths": {"A": "x > 2"}}}


def test_a_negative_label_is_a_number_in_csv():
    study = study_of({"x": [1.0, 2.0], "q": [-1, 1]}, cuts={"c": "x > 0"}, categories={"q": {"by": "q"}})
    lines = study.run().categories["q"].tables()[0].csv().splitlines()
    assert [line.split(",")[0] for line in lines] == ["q", "-1", "1"]


def test_text_and_bare_numbers_among_estimates_reach_csv():
    cells = [Quantity(Estimate(2.0, 1.0, 3.0)), Marked(5.0, "too few"), "no line", None]
    table = Table("t", "", {"Path": list("abcd"), "Offline": cells})
    assert table.csv().splitlines() == [
        "Path,Offline,Offline low,Offline high,Offline note",
        "a,2.0,1.0,3.0,",
        "b,5.0,,,too few",
        "c,,,,no line",
        "d,,,,",
    ]


def test_whole_numbers_are_printed_in_full():
    assert [cell_text(value) for value in (12345678.0, 0.1 + 0.2, 1e30)] == ["12345678", "0.3", "1e+30"]


def test_a_stacked_table_says_whose_note_is_whose():
    first = Table.of("t", "", [{"n": 1}], ["Of both.", "3 below."])
    second = Table.of("t", "", [{"n": 2}], ["Of both.", "7 below."])
    (table,) = stacked({"barrel": [first], "endcap": [second]}, "Category")
    assert table.notes == ["Of both.", "barrel: 3 below.", "endcap: 7 below."]


def test_a_bin_edge_is_never_taken_for_an_unknown_scale_factor():
    samples = two_samples(50, background={"where": "x > 99"})
    turn_on = {"pass": "met > 10", "x": "met", "bins": [0, 20, 50], "ratio": ["s", "b"]}
    frame = Study({"samples": samples, "turn_ons": {"t": turn_on}}).run().to_pandas("scale_factors")
    assert list(frame.x_to) == [20, 50]
    assert list(frame.ratio) == ["s / b", "s / b"]
    assert "scale_factor" not in frame


def test_a_points_number_does_not_replace_the_samples_name():
    samples = two_samples(50, signal={"point": {"Sample": 7}})
    _, by_sample = Study({"samples": samples, "cuts": {"c": "x > 1"}}).run().cuts.selection.tables()
    assert by_sample.columns["Sample"] == ["s", "b"]


def test_compared_bins_with_long_edges_each_keep_their_column():
    events = {"x": [3.0, 3.0, 3.0], "time": 1.7e9 + np.array([0.5, 1.5, 2.5])}
    rate_vs = {"time": {"x": "time", "bins": list(1.7e9 + np.arange(4))}}
    samples = {"b": {"role": "background", "rate": "1 kHz", "events": ak.Array(events)}}
    menus = {name: {**menu, "rate_vs": rate_vs} for name, menu in MENUS.items()}
    tables = Study({"samples": samples, "menus": menus}).run().compare().tables()
    (table,) = [table for table in tables if table.name == "comparison_rate_vs_time"]
    assert list(table.columns)[1:] == [f"{1700000000 + low} to {1700000001 + low}" for low in range(3)]


@pytest.fixture(scope="module")
def with_points():
    return Study({"samples": two_samples(50, signal={"point": {"mass": 7}, "scale": 2}), "menus": MENUS}).run()


def test_loaded_results_have_the_same_columns_in_the_same_order(with_points, tmp_path):
    (tmp_path / "results.json").write_text(with_points.to_json())
    assert Results.load(tmp_path).to_pandas("paths").equals(with_points.to_pandas("paths"))


@pytest.mark.parametrize("of_two_runs", [False, True])
def test_a_loaded_comparison_knows_the_signal_points(with_points, tmp_path, of_two_runs):
    other = Study({"samples": two_samples(50, signal={"point": {"mass": 9}}), "menus": MENUS}).run()
    comparison = compare({"x": with_points, "x: y": other}) if of_two_runs else with_points.compare()
    (tmp_path / "comparison.json").write_text(comparison.to_json())
    frame = Comparison.load(tmp_path).to_pandas("paths_by_sample")
    assert frame.equals(comparison.to_pandas("paths_by_sample"))
    assert list(frame.mass.dropna()) == ([7, 7, 9, 9] if of_two_runs else [7, 7])


def test_the_runs_of_a_comparison_print_their_samples(with_points):
    assert "Normalisation" in repr(with_points.compare().runs)


@pytest.mark.parametrize("name", ["floor", "guarded", "unguarded"])
def test_a_variant_of_the_usual_interval_is_named_as_one(name):
    results = study_of({"x": [1.0]}, cuts={"c": "x > 0"}, statistics={"interval": name}).run()
    assert method_note(results).startswith(f"Intervals: Clopper–Pearson ({name}), 68.27 %")


def test_a_menus_notes_go_with_its_data_frames(with_points):
    menu = replace(with_points.menus["a"], notes=["Two seeds are left out."])
    for name in ("menus", "paths", "groups_by_sample"):
        assert "a: Two seeds are left out." in menu.to_pandas(name).attrs["notes"]


def test_runs_without_labels_are_refused(with_points):
    assert "by their labels" in error_of(lambda: compare([with_points, with_points]))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_a_fit_does_not_warn_where_negative_weights_put_the_bins_out_of_order():
    random = np.random.default_rng(1)
    x = random.normal(3, 2, 200)
    events = {"x": x, "online": x + random.normal(0, 1, 200), "q": random.choice([-1, 1], 200)}
    events["w"] = random.normal(1, 1, 200)
    turn_on = {"score": "online", "thresholds": [-1, 3, 5], "x": "x", "bins": [-2, 0, 2, 4, 6, 8, 12]}
    samples = {"b": {"role": "background", "weight": "w", "events": events}}
    results = Study({"samples": samples, "turn_ons": {"t": turn_on}, "categories": {"q": {"by": "q"}}}).run()
    assert results.turn_ons["t"].thresholds["3"].samples["b"].fit.x50.value == pytest.approx(3, abs=0.5)


def test_the_powers_in_the_names_of_shapes_are_set_as_mathematics_in_latex():
    assert "a x + b x$^{5}$" in Table.of("t", "", [{"Best shape": "a x + b x⁵"}]).latex()
