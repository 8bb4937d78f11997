import json

import awkward as ak
import numpy as np
import pytest
from helpers import SHARED, error_of, load, needs_shared, study_of, two_samples, write
from scipy import stats

from triggerstudy import Results, Study

TEN = ak.Array({"x": np.arange(10.0)})


def test_every_view_matches_numpy():
    samples = two_samples(signal={"weight": "w", "where": "n > 0"}, background={"weight": "abs(w)"})
    results = Study({"samples": samples, "cuts": {"a": "met > 10", "b": "x > 1", "c": "count(Jet) >= 2"}}).run()
    yields = {}
    for name, sample in samples.items():
        events = sample["events"][sample["events"].n >= (1 if name == "s" else 0)]
        weights = ak.to_numpy(events.w if name == "s" else abs(events.w)).astype(float)
        a, b, c = map(ak.to_numpy, (events.met > 10, events.x > 1, ak.num(events.Jet) >= 2))
        views = {"alone": (b, True), "cumulative": (a & b, True), "relative": (a & b, a), "n_minus_one": (a & c, True)}
        for view, (passed, among) in views.items():
            found, among = getattr(results.cuts["b"], view).samples[name], np.broadcast_to(among, len(a))
            assert (found.passed, found.total) == (passed.sum(), among.sum())
            assert found.efficiency.value == pytest.approx(weights[passed].sum() / weights[among].sum())
        yields[name] = weights[a & b & c].sum()
    assert results.cuts.selection.purity.value == pytest.approx(yields["s"] / sum(yields.values()))


def test_samples_combine_by_yield_after_where_and_rates_are_shares_of_all_events():
    samples = {
        "soft": {"role": "background", "events": TEN, "cross_section": "30 nb", "where": "x >= 5"},
        "hard": {"role": "background", "events": TEN, "cross_section": "5 nb"},
    }
    row = Study({"luminosity": "2e34 cm^-2 s^-1", "samples": samples, "cuts": {"c": "x > 6"}}).run().cuts.selection
    assert row.background_efficiency.value == pytest.approx((180 + 30) / (300 + 100))
    up = stats.binomtest(3, 10).proportion_ci(0.682689492137).high - 0.3
    assert (row.rate.value, row.rate.high) == pytest.approx((210, 210 + np.hypot(600, 100) * up))
    assert not row.purity.known and not row.efficiency.known


def test_an_empty_heavy_sample_is_named_as_dominating_the_error():
    many = ak.Array({"x": np.arange(1000.0)})
    samples = {
        "light": {"role": "background", "events": many},
        "heavy": {"role": "background", "events": TEN, "weight": 1e4},
    }
    row = Study({"samples": samples, "cuts": {"c": "x > 500"}}).run().cuts.selection
    assert "of heavy" in row.background_efficiency.note and "dominates" in row.rejection_factor.note
    assert row.samples["light"].efficiency.note is None


def test_an_efficiency_outside_its_range_is_kept_raw_and_shown_clipped():
    results = Study(
        {"samples": {"s": {"role": "signal", "events": TEN, "weight": "where(x > 8, -1, 1)"}}, "cuts": {"c": "x < 9"}}
    ).run()
    assert results.cuts.selection.efficiency.value == 9 / 8
    assert "100 +0" in repr(results.cuts) and "outside [0, 1]" in repr(results.cuts)


@pytest.mark.parametrize(
    ("runs", "keys", "generated", "selected"),
    [
        (True, "", 24, 3),
        (True, "weight: 0.5 * genWeight / x", 200, 5 + 2.5 + 5 / 3),
        (True, "weight: twice", 200, 60),
        (True, "weight: x, sum_of_weights: 50", 50, 6),
        (False, "", 4, 3),
        (False, "weight: genWeight * x, where: x > 1", 20, 50),
        (False, "weight: genWeight / abs(genWeight)", 2, 3),
        (False, "weight: x", 10, 6),
    ],
)
def test_the_generated_sum(tmp_path, runs, keys, generated, selected):
    write(
        tmp_path / "a.root",
        x=[1.0, 2, 3, 4],
        genWeight=[10.0, 10, 10, -10],
        runs=runs and {"genEventSumw_": [60.0, 40], "genEventCount_": [6, 6]},
    )
    write(tmp_path / "b.root", x=np.zeros(0), runs=runs and {"genEventSumw": [100.0], "genEventCount": [12]})
    text = "luminosity: 2 /fb\ndefine: {twice: 2 * genWeight}\n"
    text += f"samples: {{s: {{role: signal, files: '*.root', cross_section: 1 pb, {keys}}}}}\n"
    assert load(tmp_path, text + "cuts: {c: x < 3.5}").run().cuts.selection.confusion.tp == pytest.approx(
        2000 * selected / generated
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("samples: {s: {role: signal, files: a.root, cross_section: 1 pb}}", "needs the study's luminosity"),
        ("luminosity: 1 /fb\nsamples: {s: {role: background, files: a.root, rate: 1 Hz}}", "integrated"),
        ("samples: {s: {role: signal, files: a.root, rate: 1 Hz}, t: {role: signal, files: a.root}}", "t is not"),
        (
            "samples: {s: {role: background, files: a.root, bunches: 9}, "
            "t: {role: background, files: a.root, bunches: 9}}",
            "additive",
        ),
        (
            "luminosity: 1 /fb\nsamples: {s: {role: signal, files: a.root, cross_section: 1 pb, weight: x}}",
            "sum_of_weights",
        ),
        (
            "luminosity: 1 /fb\nsamples: {s: {role: signal, files: '*.root', cross_section: 1 pb}}",
            "b.root has no genEventCount",
        ),
        ("samples: {s: {role: signal, files: a.root, weight: 1 / (x - 2)}}", "inf in entry 1 of"),
        ("samples: {s: {role: signal, files: a.root, weight: 1e200}}", "within 1e-140 and 1e+140"),
        ("samples: {s: {role: background, files: a.root, weight: -1, rate: 1 Hz}}", "cannot be normalised"),
    ],
)
def test_a_doubtful_normalisation_is_an_error(tmp_path, text, words):
    write(tmp_path / "a.root", x=[1.0, 2], runs={"genEventSumw": [5.0], "genEventCount": [5]})
    write(tmp_path / "b.root", x=[1.0, 2])
    assert words in error_of(lambda: load(tmp_path, text).run())


@pytest.mark.parametrize("keys", ["", "rate: 1 kHz", "cross_section: 1 nb", "cross_section: 1 nb, sum_of_weights: 999"])
def test_a_quick_look_keeps_yields_right(tmp_path, keys):
    for name, x in {"a": 0, "b": 9}.items():
        write(tmp_path / f"{name}.root", 30, x=np.full(200, x), runs={"genEventCount": [1000]})
    study = load(
        tmp_path,
        f"luminosity: 1e34 /cm2/s\nsamples: {{b: {{role: background, files: '*.root', {keys}}}}}\ncuts: {{c: x > 6}}",
    )
    for events in (50, 250):
        quick = study.run(max_events=events)
        assert quick.cuts.selection.samples["b"].total == events and f"only {events} of 400" in quick.notes[0]
        assert quick.cuts.selection.confusion.fp == pytest.approx(study.run().cuts.selection.confusion.fp)


def test_with_one_role_normalised_purity_is_null_with_the_reason():
    results = Study({"samples": two_samples(background={"rate": "1 kHz"}), "cuts": {"c": "met > 30"}}).run()
    row = json.loads(results.to_json())["cuts"]["c"]["alone"]
    assert row["purity"] == {"value": None, "low": None, "high": None} and row["rate"]["value"] > 0
    assert "signal is not normalised" in results.notes[0]


def test_samples_may_be_bare_arrays_or_dicts_of_them():
    samples = {"signal": TEN, "b": {"role": "background", "events": {"x": np.arange(5)}}}
    assert Study.load({"samples": samples, "cuts": {"c": "x > 3"}}).run().cuts.selection.purity.value == pytest.approx(
        6 / 7
    )
    assert "give the array its role" in error_of(lambda: Study({"samples": {"s": TEN}}))


def test_nans_are_counted():
    assert study_of({"x": np.array([1, np.nan, np.nan])}, cuts={"c": "x > 0"}).run().notes == [
        "s: 2 NaN in x, taken as missing."
    ]


def test_working_points_are_the_thresholds_that_just_meet_their_conditions():
    samples = {"s": {"role": "signal", "events": TEN}, "b": {"role": "background", "events": TEN, "rate": "1 kHz"}}
    at = ["efficiency >= 0.75", "rate <= 0.25 kHz", "efficiency > 2", "efficiency.low >= 0.45"]
    points = (
        Study({"samples": samples, "scans": {"x": {"score": "x", "keep": "below", "at": at}}})
        .run()
        .scans["x"]
        .working_points
    )
    assert [point and (point.threshold, point.row.samples["s"].passed) for point in points.values()] == [
        (8, 8),
        (2, 2),
        None,
        (7, 7),
    ]


def test_saved_results_load_whole(demo_results, tmp_path):
    loaded = Results.load(demo_results.save(tmp_path, plots=False))
    assert loaded.to_json() == demo_results.to_json() and repr(loaded) == repr(demo_results)
    assert loaded.samples["w_bosons"].files[0].entries == 3000 and "muon_pt" in loaded.definition["parameters"]
    for text, words in [('{"format": 99}', "Upgrade"), ('{"format": 1}', "does not hold"), ("{", "not valid JSON")]:
        (tmp_path / "results.json").write_text(text)
        assert words in error_of(lambda: Results.load(tmp_path))
    (tmp_path / "results.json").write_text(demo_results.to_json().replace('"thresholds":[', '"thresholds":[{},'))
    assert "thresholds: Value error, a list of numbers" in error_of(lambda: Results.load(tmp_path))


@needs_shared
def test_cms_open_data():
    def sample(role, name):
        return {"role": role, "files": SHARED / f"data/cms-htautau/{name}Skim.root", "weight": "weight"}

    backgrounds = {
        name: sample("background", name)
        for name in ("DYJetsToLL", "TTbar", "W1JetsToLNu", "W2JetsToLNu", "W3JetsToLNu")
    }
    cuts = {"jets": "njets >= 2", "mass": "mjj > 400", "gap": "abs(jdeta) > 3"}
    results = Study({"samples": {"vbf": sample("signal", "VBF_HToTauTau"), **backgrounds}, "cuts": cuts}).run()
    row = results.cuts.selection
    assert row.efficiency.interval == pytest.approx((0.20689655, 0.19399353, 0.22039914))
    assert (row.purity.value, row.rejection_factor.value, results.scans["mass"].auc.value) == pytest.approx(
        (0.02406988, 67.959718, 0.83554399)
    )
