"""What is printed: the answer first, within two screens, with every caveat, and the rest on request."""

import math
import re

import awkward as ak
import numpy as np
import pytest
from helpers import cli, random_events, two_samples, write

from triggerstudy import Study, compare
from triggerstudy.display.excerpts import coarse_to_fine, excerpt
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Table
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.stats.estimate import Estimate

SCREENS = 60
LONG_NAME = "L1_DoubleMu0er1p5_SQ_OS_dR_Max1p4_and_a_name_that_goes_on_and_on_"


def screen_lines(text, width):
    return sum(max(1, math.ceil(len(line) / width)) for line in text.splitlines())


def signals(count):
    """The sample of mass m has met = 0, 1, ... m − 1."""
    masses = range(100, 100 + 10 * count, 10)
    samples = {}
    for mass in masses:
        events = ak.Array({"met": np.arange(mass, dtype="float32"), "n": np.arange(mass) % 2, "w": np.ones(mass)})
        samples[f"m{mass}"] = {"role": "signal", "point": {"mass": mass}, "events": events}
    background = {name: random_events(1, 2000)[name] for name in ("met", "n", "w")}
    return samples | {"b": {"role": "background", "rate": "1 kHz", "events": ak.Array(background)}}


@pytest.fixture(scope="module")
def large():
    paths = {f"{LONG_NAME}{number}": f"met > {90 - number} and n >= 0" for number in range(40)}
    study = {
        "samples": signals(20),
        "cuts": {f"cut {number}": f"met >= {number} and n >= 0" for number in range(30)},
        "menus": {"first": {"paths": paths}, "second": {"paths": {"A": "met > 80"}}},
        "categories": {"each": {"by": "n"}},
        "variations": {"weights": {"up": {"weight": "1 + 0.1 * n"}}},
    }
    return Study(study).run(max_events=95)


@pytest.mark.slow
@pytest.mark.parametrize("width", [80, 120])
def test_a_large_result_and_each_of_its_parts_fit_two_screens(large, width, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    menu = large.menus["first"]
    parts = [
        large,
        large.cuts,
        menu,
        menu.paths,
        menu.overlaps,
        menu.total,
        large.samples,
        large.categories,
        large.variations,
    ]
    for part in (*parts, large.compare(), large.categories["each"], large.categories["each"].values["0"]):
        text = repr(part)
        assert screen_lines(text, width) <= SCREENS - 3, type(part)
        assert all(len(line) <= width for line in text.splitlines() if "─" in line), text
        assert "m100: only 95 of 100 events were read" in text
        assert "19 more samples were read only in part" in text or text.count("events were read") == 21
        assert part._repr_html_().count("<tr>") <= SCREENS
        everything = part.text()
        assert all(caveat in everything for caveat in part.caveats)
    assert repr(large).startswith("Result\n") and repr(large).endswith("print(result.text()) prints everything.")
    everything = large.text()
    assert all(name in everything for name in (*menu.paths, *large.cuts, *large.samples))


def numbered(count):
    rates = [Quantity(Estimate(rate, rate - 1, rate + 1), "Hz") for rate in range(10, 10 + count)]
    return Table("t", "T", {"Path": [f"p{number}" for number in range(count)], "Rate": rates})


def test_an_excerpt_keeps_the_rows_that_matter_and_says_how_many():
    table = numbered(100)
    assert excerpt(table, 3, 80, 1).columns["Path"] == ["p0", "p1", "p2"]
    assert excerpt(table.with_priorities(is_series=True), 3, 80, 1).columns["Path"] == ["p0", "p50", "p99"]
    ranked = excerpt(table.with_priorities(largest=["Rate"], keeps_last_row=True), 3, 80, 1)
    assert ranked.columns["Path"] == ["p98", "p97", "p99"]
    assert ranked.title == "T [3 of 100 rows, largest Rate first]"
    assert all(sorted(coarse_to_fine(count)) == list(range(count)) for count in range(1, 70))


def test_columns_that_mislead_alone_go_together():
    columns = {"Name": ["a"], **{heading: [10**14] for heading in ("Gained", "Lost", "Change")}}
    table = Table("t", "T", columns).with_priorities(minor=[("Gained", "Lost")])
    assert list(excerpt(table, 1, 60, 1).columns) == ["Name", "Change"]


def test_caveats_and_marks_outlast_the_tables_that_they_belong_to():
    doubtful = Table("d", "Doubtful", {"A": ["a"], "B": [Quantity(Estimate(1, 0, 3, "few events"))]})
    skipped = [f"b: skipped, and left out of the normalisation: {number}.root" for number in range(500)]
    seeds = "L1: Seeds that are neither emulated nor stored are left out."
    text = Summary([*[numbered(300)] * 30, doubtful], [*skipped, seeds], "No better.").short_text()
    assert len(text.splitlines()) <= SCREENS and text.startswith("No better.")
    assert "0.root" in text and "498 more files were skipped" in text and seeds in text
    assert "marked as doubtful, among those not shown: 1." in text and "Doubtful" in text


def test_a_small_result_is_printed_whole():
    results = Study({"samples": two_samples(100), "cuts": {"c": "met > 20"}}).run()
    assert repr(results) == results.text() and "Samples" in repr(results)


@pytest.mark.slow
def test_each_command_fits_two_screens_and_says_where_the_rest_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    write("s.root", **random_events(1, 600, 2))
    write("b.root", **random_events(2, 600))
    paths = ", ".join(f"P{number}: met > t + {number} and x > u" for number in range(70))
    (tmp_path / "study.yaml").write_text(f"""
samples: {{s: {{role: signal, files: s.root}}, b: {{role: background, files: b.root, rate: 1 kHz}}}}
parameters: {{t: {{value: 20, min: 0, max: 90, step: 1}}, u: {{value: 0, min: 0, max: 2, step: 0.25}}}}
menus: {{v1: {{paths: {{{paths}}}}}, v2: {{paths: {{A: met > 30}}}}}}
optimize: {{menu: v1, maximize: efficiency, subject_to: [rate < 300 Hz]}}
""")
    for command, *more in (["run"], ["compare"], ["optimize"], ["scan", "--vary", "t=0:90:5", "--vary", "u"]):
        short = cli(command, "study.yaml", *more, "-o", command, "--no-plots")
        assert screen_lines(short, 80) <= SCREENS and f"`triggerstudy show {command}` prints everything" in short
        everything = cli("show", command)
        assert len(everything.splitlines()) > SCREENS and not re.search(r"\d+ of \d+ (rows|columns)", everything)
        assert cli(command, "study.yaml", *more, "-o", command, "--no-plots", "--all").startswith(everything)
    assert "--all prints everything" in cli("compare", "study.yaml")
    assert screen_lines(cli("demo", "--no-plots"), 80) <= SCREENS


def test_wherever_signal_points_are_pooled_each_is_also_given_against_its_number(tmp_path):
    study = Study(
        {
            "samples": signals(3),
            "parameters": {"t": {"value": 50, "min": 50, "max": 70, "step": 10}},
            "cuts": {"c": "met >= t"},
            "scans": {"met": {"score": "met", "at": ["rate <= 100 Hz"]}},
            "categories": {"all": "n >= 0"},
            "variations": {"tighter": {"up": {"parameters": {"t": 60}}}},
            "optimize": {"maximize": "efficiency"},
        }
    )
    results = study.run()
    expected = [(mass - 50) / mass for mass in (100, 110, 120)]
    compare({"a": results, "b": results}).save(tmp_path, plots=False)
    columns = {"c": results.cuts, "all": results.categories, "All cuts": results.variations}
    for heading, part in (columns | {"b": Comparison.load(tmp_path)}).items():
        (table,) = [table for table in part.tables() if table.name.endswith("by_signal_point")]
        assert table.columns["mass"] == [100, 110, 120]
        assert [cell.estimate.value for cell in table.columns[heading]] == pytest.approx(expected)
    for part in (results, results.scans, study.optimize(), study.scan(t=[50, 60])):
        assert re.search(r"Signal +mass", part.text()) and "pool the 3 signal points" in part.text()
    assert "Efficiency" not in repr(results).partition("\n\n")[0]
    by_sample = results.to_pandas("cumulative_by_sample").dropna(subset="mass")
    assert by_sample.mass.tolist() == [100, 110, 120] and by_sample.efficiency.tolist() == pytest.approx(expected)
