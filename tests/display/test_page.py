"""What the pages hold. test_browser.py tries what they do."""

import base64
import gzip
import json
import math
import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape

import awkward as ak
import numpy as np
import pytest
from helpers import two_samples

from triggerstudy import Comparison, Optimization, Study, compare
from triggerstudy.display import outputs
from triggerstudy.display.numbers import Marked, NumberInWords, Quantity
from triggerstudy.display.page.sliders import slider_json
from triggerstudy.display.page.tables import rows_html
from triggerstudy.display.slider import Slider, Stop
from triggerstudy.display.table import Table
from triggerstudy.measurements.curves.sliders import curve_sliders
from triggerstudy.stats.estimate import Estimate, Systematic

CUTS = {
    "parameters": {"least": {"value": 30, "min": 10, "max": 60, "step": 10}, "offset": 1},
    "define": {"shifted": "met + offset"},
    "cuts": {"energy": "shifted > least", "other": "x > 0.5"},
}
MENUS = {
    "parameters": CUTS["parameters"],
    "define": CUTS["define"],
    "menus": {
        "loose": {"seeds": {"first": "x > 0"}, "paths": {"MET": {"cut": "shifted > least", "seed": "first"}}},
        "tight": {"paths": {"MET": "met > 70"}},
    },
}


@pytest.fixture(autouse=True)
def without_plots(monkeypatch):
    monkeypatch.setattr(outputs, "render_all", lambda jobs: None)


def study(keys, **more):
    return Study({"samples": two_samples(300), **keys, **more})


def words_of(page):
    """What a reader sees above the appendices, which hold the whole study."""
    body = page.read_text(encoding="utf-8").partition("<body>")[2].partition("<summary>Files")[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def sliders_of(page):
    options = re.findall(r'<option data-content="([^"]*)">([^<]*)<', page.read_text(encoding="utf-8"))
    return {unescape(name): json.loads(gzip.decompress(base64.b64decode(content))) for content, name in options}


def readings(slider, stop):
    return {panel["label"]: panel["readings"][stop] for panel in slider["panels"]}


def test_an_expression_stands_between_its_name_and_its_figures(tmp_path):
    results = study(CUTS).run()
    efficiency = Quantity(results.cuts["energy"].cumulative.efficiency, "%").digits().value
    expected = f"energy shifted > least least = 30; offset = 1; shifted = met + offset {efficiency} "
    assert expected in words_of(results.save(tmp_path))
    assert "shifted = met + offset; seed: first; seed cut: x > 0" in words_of(study(MENUS).run().save(tmp_path))


def test_a_menu_with_a_prescale_table_leads_with_the_rate_of_each_column(tmp_path):
    (tmp_path / "table.csv").write_text("Name,low,high\np,1,4\n")
    samples = {"b": {"role": "background", "events": ak.Array({"met": [1.0, 50.0] * 500}), "rate": "800 Hz"}}
    menu = {"paths": {"p": "met > 30"}, "prescales": str(tmp_path / "table.csv")}
    words = words_of(Study({"samples": samples, "menus": {"m": menu}}).run().save(tmp_path / "out"))
    assert re.search(r"Rate of m, by prescale column low 400 ± \d+ Hz high 100.0 ± [\d.]+ Hz Intervals", words)


def test_each_table_by_signal_point_is_in_the_page_once(tmp_path):
    background = two_samples(300)["b"]
    signals = {f"m{mass}": {**background, "role": "signal", "point": {"mass": mass}} for mass in (1, 2)}
    keys = {**MENUS, "cuts": CUTS["cuts"], "categories": {"high": "x > 1", "low": "x <= 1"}}
    page = Study({"samples": {"b": background, **signals}, **keys}).run().save(tmp_path)
    names = re.findall(r'id="table-(\w*by_signal_point\w*)"', page.read_text(encoding="utf-8"))
    assert {name.partition("_")[0] for name in names} >= {"cuts", "menu", "categories"}
    assert not any(name.endswith("_2") for name in names)
    assert "energy (signal points pooled), alone" in sliders_of(page)


def test_a_long_define_is_listed_once(tmp_path):
    long_sum = " + ".join(["met"] * 20)
    paths = {f"p{number}": f"total > {number}" for number in range(3)}
    words = words_of(study({"define": {"total": long_sum}, "menus": {"m": {"paths": paths}}}).run().save(tmp_path))
    assert words.count(f"total = {long_sum}") == 1


def test_cells_are_sorted_by_their_values_in_one_unit():
    cells = [
        Quantity(Estimate(1200, 1100, 1300), "Hz"),
        Quantity(Estimate(0, 0, 17), "Hz"),
        Quantity(Estimate(math.nan, 5.9, math.nan)),
        Marked(2.5, "extrapolated"),
        NumberInWords.of("pt > 9.5", 9.5, "pt > 9.5"),
        1_000_000,
        Quantity(Estimate()),
        None,
        "words",
    ]
    rows = rows_html(Table("t", "T", {"Value": cells}), {}).splitlines()
    values = ["".join(re.findall(r'data-value="([^"]*)"', row)) for row in rows]
    assert values == ["1200", "0", "Infinity", "2.5", "9.5", "1000000", "", "", ""]


def test_each_stop_of_a_slider_has_the_figures_of_a_run_with_that_cut(tmp_path):
    page = study({"cuts": {"energy": "met > 30", "other": "x > 0.5"}}).run().save(tmp_path)
    slider = sliders_of(page)["energy, with the other cuts applied"]
    assert slider["texts"][slider["start"]] == "met > 30"
    for stop in (5, slider["start"], -20):
        threshold = slider["remarks"][stop].removeprefix("exactly ") or slider["texts"][stop].removeprefix("met > ")
        row = study({"cuts": {"energy": f"met > {threshold}", "other": "x > 0.5"}}).run().cuts.selection
        shown = readings(slider, stop)
        assert shown["Efficiency"] == Quantity(row.efficiency, "%").text()
        assert shown["Purity"] == Quantity(row.purity, "%").text()


def test_a_slider_gives_both_errors_and_leaves_out_what_is_unknown():
    rate = Quantity(Estimate(2000, 1900, 2100, "few events", Systematic(300, 300)), "Hz")
    nothing = Quantity(Estimate(0, 0, 1.8), "Hz")
    unknown = Quantity(Estimate(), "%")
    stops = [Stop(1e38, "b", {"Rate": nothing, "Purity": unknown}), Stop(1, "a", {"Rate": rate, "Purity": unknown})]
    slider = json.loads(slider_json(Slider("s", "x", stops, view=(0, 10))))
    (panel,) = slider["panels"]
    assert panel["readings"] == ["2.00 ± 0.10 (stat) ± 0.30 (syst) kHz", "< 1.8 Hz"]
    assert panel["doubts"] == ["few events", ""]
    assert slider["places"][0] == 100 and slider["places"][1] > 1000


def test_an_infinite_rejection_does_not_flatten_its_chart():
    rejections = [Estimate(2, 1, 3), Estimate(10, 5, 20), Estimate(math.inf, 50, math.inf)]
    stops = [Stop(number, "", {"Rejection": Quantity(each)}) for number, each in enumerate(rejections)]
    (panel,) = json.loads(slider_json(Slider("s", "x", stops)))["panels"]
    low, high, infinite = panel["values"]
    assert 0 < low < high < 1000 < infinite


def test_a_placeholder_does_not_squeeze_a_paths_chart():
    keys = {"define": {"found": "where(x > 0.5, met, -999)"}, "scans": {"p": "found"}}
    curve = study(keys).run().scans["p"]
    (slider,) = curve_sliders({"p": replace(curve, distribution=None)})
    assert np.min(curve.thresholds) <= -999 and -10 < slider.view[0] < 30 < slider.view[1]


def test_a_comparison_has_its_title_samples_level_and_expressions_also_when_loaded(tmp_path):
    results = study(MENUS, title="Muons", statistics={"confidence": 0.95}).run()
    results.compare().save(tmp_path, plots=False)
    words = words_of(Comparison.load(tmp_path).save(tmp_path))
    assert words.startswith("Muons: comparison of loose and tight From loose to tight")
    assert "Clopper–Pearson, 95 %" in words and "MET met > 70" in words
    assert all(f"{name} {sample.role}" in words for name, sample in results.samples.items())


def test_a_comparison_of_runs_gives_each_ones_level_and_samples(tmp_path):
    runs = {"old": study(CUTS).run(), "new": study(CUTS, statistics={"confidence": 0.9}).run()}
    words = words_of(compare(runs).save(tmp_path))
    assert "old: Intervals: Clopper–Pearson, 68.27 %" in words and "new: Intervals: Clopper–Pearson, 90 %" in words
    assert "Samples of old" in words and "Samples of new" in words and "energy shifted > least" in words


def test_a_scan_leads_with_its_range_or_its_best_point(tmp_path):
    scan = study(CUTS).scan(least=[10, 20, 40], offset=[0, 5])
    page = scan.save(tmp_path)
    words = words_of(page)
    assert words.index("cuts at least = 10, offset = 0") < words.index("cuts at least = 40, offset = 5")
    assert "energy shifted > least shifted = met + offset other" in words  # without the values that are scanned
    slider = sliders_of(page)["offset = 5"]
    assert slider["texts"][1] == "least = 20, offset = 5"
    assert readings(slider, 1)["Efficiency"] == Quantity(scan.at(least=20, offset=5)["efficiency"], "%").text()

    best = max((scan.at(least=a, offset=b)["f1"].low, a, b) for a in (10, 20, 40) for b in (0, 5))
    assert "cuts at least = {1}, offset = {2}, where F1".format(*best) in words_of(scan.showing("f1").save(tmp_path))


@pytest.mark.slow
def test_an_optimisation_names_the_study_that_it_wrote(demo, tmp_path):
    result = Study.load(demo).optimize()
    page = result.save(tmp_path)
    assert "triggerstudy run optimized.yaml" in words_of(page)
    assert "SingleMu any(mu.pt > muon_pt) mu = " in words_of(page)  # and not the value at the start
    assert len(sliders_of(page)["The trade-off, on the test half"]["texts"]) == len(result.front.points)

    (tmp_path / "optimized.yaml").write_text("edited")
    assert "triggerstudy run optimized-2.yaml" in words_of(result.save(tmp_path))
    loaded = Optimization.load(tmp_path)
    assert "triggerstudy run optimized-2.yaml" in words_of(loaded.save(tmp_path))
    elsewhere = words_of(loaded.save(tmp_path / "elsewhere"))
    assert "No optimized.yaml in this folder" in elsewhere and f"muon_pt: {result.parameters['muon_pt']:g}" in elsewhere


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path):
    names = ["$x^^$ & 100% \\input{a} #1 ~", "[a] *", "Σ μ⁺μ⁻ ≥ 2 → ∞"]
    study({"cuts": dict.fromkeys(names, "met > 30")}).run().save(tmp_path, plots=False)
    inputs = "".join(f"\\input{{tables/{path.name}}}\\clearpage\n" for path in tmp_path.glob("tables/*.tex"))
    document = f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{inputs}\\end{{document}}"
    (tmp_path / "all.tex").write_text(document)
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "all.tex"], cwd=tmp_path, check=True)
    assert (tmp_path / "all.pdf").exists()
