"""`to_pandas`: every view and sample, as numbers, under names that can be typed."""

import keyword

import pytest
from helpers import error_of, two_samples
from pandas.api.types import is_numeric_dtype

from triggerstudy import Study
from triggerstudy.display.shown import data_tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.cuts.result import VIEWS

LABELS = {"cut", "view", "sample", "curve", "other_cuts", "asked_for", "histogram", "role", "unit", "menu", "path"}
LABELS |= {"group", "axis", "column", "turn_on", "compared", "figure", "normalisation", "category", "selection"}
LABELS |= {"variation", "direction", "point", "parameter", "feasible", "fit", "ratio"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = tmp_path_factory.mktemp("frames") / "prescales.csv"
    table.write_text("Name,high,low\nA,4,1\nB,1,1\n")
    paths = {"A": {"cut": "met > 40", "group": "g", "at": "rate <= 100 Hz"}, "B": "x > 2"}
    menu = {"paths": paths, "prescales": {"file": str(table)}, "rate_vs": {"n": {"by": "n"}}}
    turn_on = {
        "x": "met",
        "score": "met + 9 * x",
        "thresholds": [35, 50],
        "bins": [0, 20, 40, 60, 99],
        "ratio": ["s", "b"],
    }
    return Study(
        {
            "samples": two_samples(300, signal={"rate": "5 Hz"}, background={"rate": "1 kHz"}),
            "parameters": {"Low": {"value": 20, "min": 0, "max": 40, "step": 20}},
            "cuts": {"first": "met > Low", "second": "x > 1"},
            "scans": {"met": {"score": "met", "at": ["efficiency >= 0.3", "efficiency > 2"]}},
            "menus": {"m": menu, "other": {"paths": {"A": "met > 50"}}},
            "turn_ons": {"t": turn_on},
            "categories": {"few": "n < 3", "binned": {"x": "n", "bins": [0, 2, 6]}, "odd": {"by": "n % 2"}},
            "variations": {"shift": {"up": {"parameters": {"Low": 25}}, "down": {"parameters": {"Low": 15}}}},
            "optimize": {"maximize": "f1"},
        }
    )


@pytest.fixture(scope="module")
def results(study):
    return study.run()


@pytest.mark.slow
def test_every_table_holds_numbers_under_names_that_can_be_typed(study, results):
    parts = [
        results,
        results.categories,
        results.variations,
        results.compare(),
        study.optimize(),
        study.scan(Low=None, selection="cuts"),
    ]
    for part in parts:
        for name in (None, *data_tables_of(part)):
            frame = part.to_pandas(name)
            assert len(frame), name
            for column in frame.columns:
                assert column.isidentifier() and not keyword.iskeyword(column), (name, column)
                is_text = column in LABELS or column.endswith(("_note", "_text", "_unit"))
                assert is_text or is_numeric_dtype(frame[column]), (name, column)


def test_the_cuts_give_every_view_and_sample(results):
    cut = results.cuts["second"]
    wide = results.cuts.to_pandas().loc["second"]
    assert wide.efficiency_low == cut.cumulative.efficiency.low and wide.alone_rate == cut.alone.rate.value
    assert wide.n_minus_one_purity_high == cut.n_minus_one.purity.high
    assert wide.passed_in_b == cut.cumulative.samples["b"].passed
    assert wide.efficiency_syst_up == cut.cumulative.efficiency.systematic.up
    long = results.to_pandas("cuts").set_index(["cut", "view"])
    by_sample = results.to_pandas("cuts_by_sample").set_index(["cut", "view", "sample"])
    for view in VIEWS:
        row = getattr(cut, view)
        assert long.rejection_factor["second", view] == row.rejection_factor.value
        assert results.cuts.to_pandas(view).f_beta.iloc[1] == row.f_beta.value
        assert by_sample.yield_["second", view, "b"] == row.samples["b"].yield_.value


def test_categories_variations_and_columns_label_their_rows(results):
    categories = results.categories.to_pandas("alone").query("cut == 'second'")
    assert list(categories.columns[:5]) == ["category", "x_from", "x_to", "value", "cut"]
    in_bin = results.categories["binned"].bins[1].cuts["second"].alone
    assert categories.query("x_from == 2").rate.item() == in_bin.rate.value
    odd = results.categories["odd"].values["1"].cuts["second"].alone
    assert categories.query("value == 1").rate.item() == odd.rate.value
    down = results.variations.to_pandas("cumulative").query("direction == 'down'")
    assert down.purity.iloc[-1] == results.variations["shift"].down.cuts.selection.purity.value
    paths = results.to_pandas("paths_by_column").query("column == 'high' and path == 'A'")
    assert paths.prescale.item() == 4
    assert paths.pure_rate.item() == results.menus["m"].columns["high"].paths["A"].pure_rate.value


def test_thresholds_are_numbers_with_all_their_digits(results):
    point = results.scans["met"].working_points["efficiency >= 0.3"]
    assert results.to_pandas("working_points").threshold[0] == point.threshold
    printed = results.scans.tables()[-1].to_pandas()
    assert printed.threshold.iloc[0] == point.threshold and printed.threshold_text.iloc[-1] == "none meets it"
    assert sorted(set(results.to_pandas("turn_ons").threshold)) == [35, 50]
    factors = results.to_pandas("scale_factors").query("threshold == 35")
    assert factors.scale_factor.iloc[-1] == results.turn_ons["t"].thresholds["35"].ratio.values[-1].value


def test_names_that_would_clash_stay_apart_and_parameters_keep_their_spelling(study):
    headings = ["Row", "a b", "a-b", "1 jet", "class", "VBF", "pt > 3"]
    frame = Table("t", "T", {heading: [number] for number, heading in enumerate(headings)}).to_pandas()
    assert list(frame.columns) == ["a_b", "a_b_", "x_1_jet", "class_", "VBF", "pt_gt_3"]
    assert study.scan(Low=[10, 20], selection="cuts").to_pandas().index.name == "Low"


def test_a_wrong_table_lists_the_right_ones(results):
    assert "n_minus_one_by_sample" in error_of(lambda: results.cuts.to_pandas("N-1"))
