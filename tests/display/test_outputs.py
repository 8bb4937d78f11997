import csv
import errno
import io
import math
import tracemalloc
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from correctionlib.schemav2 import CorrectionSet
from helpers import error_of, two_samples

from triggerstudy import Study
from triggerstudy.display import outputs
from triggerstudy.display.numbers import Quantity
from triggerstudy.stats.estimate import Estimate

HOSTILE = [
    "<script>alert(1)</script>",
    "=1+1",
    "../../up $x^^$ & 100% \\input{a}",
    "_hidden\x1b[31m",
    "a/b",
    "A_B",
    "a b",
]


@pytest.mark.parametrize(
    ("ends", "unit", "text"),
    [
        ((0.20690, 0.19399, 0.22040), "%", "20.7 ± 1.4 %"),
        ((0.0052, 0.0037, 0.0073), "%", "0.52 +0.21 −0.15 %"),
        ((0, 0, 16.8), "Hz", "< 17 Hz"),
        ((21400, 20000, 22800), "Hz", "21.4 ± 1.4 kHz"),
        ((math.nan, 5.947, math.nan), "", "> 5.95"),
        ((math.nan, 0, 1), "%", "–"),
        ((18234, 14400, 23100), "", "18200 +4900 −3800"),
    ],
)
def test_digits_follow_the_errors(ends, unit, text):
    assert Quantity(Estimate(*ends), unit).text() == text


def test_an_estimate_prints_its_digits_and_its_doubt():
    assert repr(Estimate(0.2069, 0.194, 0.2204, "few events")) == "0.207 ± 0.014 (few events)"


@pytest.mark.parametrize("with_plots", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_users_text_stays_text_everywhere(tmp_path, monkeypatch, with_plots):
    if not with_plots:
        monkeypatch.setattr(outputs, "render_all", lambda jobs: None)
    turn_on = {"x": "met", "pass": "x > 1", "bins": [0, 20, 200], "x_label": HOSTILE[2]}
    keys = {"title": HOSTILE[0], "style": {"label": HOSTILE[2]}, "turn_ons": {HOSTILE[2]: turn_on}}
    cuts = dict.fromkeys(HOSTILE, "1 < met < 90") | {HOSTILE[2]: "met > 1"}
    results = Study({"samples": two_samples(200), "cuts": cuts, **keys}).run()
    out = tmp_path / "a/b/out"
    page = results.save(out).read_text(encoding="utf-8")
    assert page.count("<script") == 1 and "&lt;script&gt;" in page  # the one is the page's own
    assert "<script" not in results._repr_html_()
    assert "\x1b" not in repr(results)
    assert all(out in path.parents for path in tmp_path.rglob("*") if path.is_file())
    rows = list(csv.reader(io.StringIO((out / "tables/cuts_alone.csv").read_text(encoding="utf-8"))))
    assert [rows[1][0], rows[2][0]] == [HOSTILE[0], "'=1+1"]
    escaped = r"\$x\textasciicircum{}\textasciicircum{}\$ \& 100\% \textbackslash{}input\{a\}"
    assert escaped in (out / "tables/cuts_alone.tex").read_text()


def test_names_that_look_alike_get_files_of_their_own(tmp_path):
    Study({"samples": two_samples(50), "scans": dict.fromkeys(HOSTILE[4:], "met")}).run().save(tmp_path, plots=False)
    assert len({path.name.lower() for path in tmp_path.glob("tables/curve_*.csv")}) == 3


@pytest.mark.slow
def test_the_report_is_self_contained_and_leads_with_the_answer(demo_results, tmp_path):
    page = demo_results.save(tmp_path).read_text(encoding="utf-8")
    assert page.index("All cuts together") < page.index("<table") and "://" not in page
    assert page.count("<img") == page.count('src="data:image/png') == len(list(tmp_path.glob("plots/*.pdf"))) > 30
    assert all(sample.normalisation in page for sample in demo_results.samples.values())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_fault_while_writing_leaves_earlier_outputs_as_they_were(tmp_path, monkeypatch, fault):
    results = Study({"samples": two_samples(50), "menus": {"lean": {"paths": {"p": "x > 1"}}}}).run()
    Study({"samples": two_samples(50), "cuts": {"c": "met > 9"}}).run().save(tmp_path, plots=False)
    before = contents(tmp_path)
    write_text = Path.write_text

    def failing(path, *args, **keywords):
        if path.name == "menu_lean.csv":
            raise fault
        return write_text(path, *args, **keywords)

    monkeypatch.setattr(Path, "write_text", failing)
    if isinstance(fault, OSError):
        assert "No space left" in error_of(lambda: results.save(tmp_path))
    else:
        with pytest.raises(KeyboardInterrupt):
            results.save(tmp_path)
    assert contents(tmp_path) == before


def test_turn_ons_with_like_names_each_keep_their_exports(tmp_path):
    names = ["e-mu", "emmu", "e+mu", "epmu", "E-MU", "e mu", "e_mu"]
    # Sample "s" has the histogram e_mu_s_passed, and each ratio is named like sample "scale_factor".
    samples = {
        name: {"role": "data", "events": ak.Array({"x": np.arange(size) + 0.5})}
        for name, size in {"s": 10, "s_passed": 20, "scale_factor": 30}.items()
    }
    turn_ons = {
        name: {"x": "x", "pass": f"x > {number}", "bins": [0, 99], "samples": list(samples), "ratio": ["s", "s_passed"]}
        for number, name in enumerate(names, 1)
    }
    Study({"samples": samples, "turn_ons": turn_ons}).run().save(tmp_path, plots=False)
    corrections = CorrectionSet.model_validate_json((tmp_path / "exports/turn_ons.json").read_text()).corrections
    exported = {correction.description: correction.name for correction in corrections}
    assert len(set(exported.values())) == len(names) * 5  # three samples, all data together, and the ratio
    with uproot.open(tmp_path / "exports/turn_ons.root") as file:
        assert len(file.keys()) == len(set(file.keys(cycle=False))) == len(names) * 4 * 3
        for number, name in enumerate(names, 1):
            for sample, keys in samples.items():
                key = exported[f"Efficiency of {name} in {sample}"]
                assert file[f"{key}_total"].values().tolist() == [len(keys["events"])]
                assert file[f"{key}_passed"].values().tolist() == [len(keys["events"]) - number]


@pytest.mark.slow
@pytest.mark.parametrize(("samples", "cuts"), [(200, 2), (2, 200)])
def test_the_report_of_many_samples_or_cuts_takes_little_memory(tmp_path, monkeypatch, samples, cuts):
    monkeypatch.setattr(outputs, "render_all", lambda jobs: None)
    random = np.random.default_rng(0)
    study = {
        "samples": {
            f"s{i}": {"role": "background" if i else "signal", "events": ak.Array({"x": random.random(150)})}
            for i in range(samples)
        },
        "cuts": {f"c{i}": f"x > {i / 500}" for i in range(cuts)},
    }
    results = Study(study).run()
    monkeypatch.setattr(outputs.saving, "as_bytes", lambda result: b"")
    tracemalloc.start()
    page = results.save(tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6 and page.stat().st_size < 4e6  # half of it the sliders of 200 cuts
    assert (tmp_path / "tables/cuts_by_sample.csv").read_text(encoding="utf-8").count("\n") == 1 + samples * cuts
