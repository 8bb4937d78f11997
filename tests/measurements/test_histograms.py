"""Histograms that a study asks for, against plain loops."""

import bisect
import json
from collections import Counter

import awkward as ak
import numpy as np
import pytest
from helpers import csv_frame, error_of, load, random_events, study_of, two_samples, write
from scipy.stats import chi2

from triggerstudy import Results, Study

CUTS = {"met": "met > 20", "jets": "count(Jet.pt > 20) >= 1", "x": "x > 0.5"}
EDGES = [10, 20, 35, 60]


def passes(event):
    return {"met": event["met"] > 20, "jets": any(jet["pt"] > 20 for jet in event["Jet"]), "x": event["x"] > 0.5}


def by_hand(events, edges, values_of):
    """The entries, yields and variances, with the underflow and overflow."""
    entries, yields, variances = np.zeros((3, len(edges) + 1))
    for event in events:
        for number, count in Counter(bisect.bisect_right(edges, value) for value in values_of(event)).items():
            entries[number] += count
            yields[number] += count * event["w"]
            variances[number] += (count * event["w"]) ** 2
    return entries, yields, variances


def assert_holds(sample, expected, scale=1.0):
    entries, yields, variances = expected
    assert [sample.underflow, *sample.entries, sample.overflow] == entries.tolist()
    assert sample.yields_with_flow == pytest.approx(scale * yields, abs=1e-9)
    assert sample.variances == pytest.approx(scale**2 * variances, abs=1e-9)


def weighted_study(events, **keys):
    return Study({"samples": {"s": {"role": "signal", "events": ak.Array(events), "weight": "w"}}, **keys})


@pytest.fixture(scope="module")
def events():
    return random_events(1, 400, 2)


@pytest.fixture(scope="module")
def listed(events):
    return ak.Array(events).tolist()


@pytest.mark.parametrize("bins", [{"bins": EDGES}, {}], ids=["given", "chosen"])
@pytest.mark.parametrize(
    ("keys", "values_of"),
    [
        ({"x": "met"}, lambda e: [e["met"]]),
        ({"x": "met", "after": "all"}, lambda e: [e["met"]] * all(passes(e).values())),
        ({"x": "met", "after": "jets"}, lambda e: [e["met"]] * (passes(e)["met"] and passes(e)["jets"])),
        ({"x": "met", "after": "n_minus_one"}, lambda e: [e["met"]] * (passes(e)["jets"] and passes(e)["x"])),
        ({"x": "Jet.pt", "where": "n > 2"}, lambda e: [jet["pt"] for jet in e["Jet"] if e["n"] > 2]),
        ({"x": "Mu[1].pt"}, lambda e: [mu["pt"] for mu in e["Mu"][1:2]]),
        ({"x": "Mu[0].charge"}, lambda e: [mu["charge"] for mu in e["Mu"][:1]]),
    ],
)
def test_entries_yields_and_variances_match_a_loop(events, listed, keys, values_of, bins):
    histogram = weighted_study(events, cuts=CUTS, histograms={"met": keys | bins}).run(chunk_size=150).histograms["met"]
    assert_holds(histogram.samples["s"], by_hand(listed, histogram.edges.tolist(), values_of))


@pytest.mark.parametrize("bins", [{"bins": EDGES}, {}], ids=["given", "chosen"])
def test_objects_of_a_labelled_sample_are_apart(events, listed, bins):
    sample = {"is_signal": "j.good", "events": ak.Array(events), "weight": "w", "scale": 3}
    study = Study({"for": "j in Jet", "samples": {"s": sample}, "histograms": {"h": {"x": "j.pt", **bins}}})
    histogram = study.run(chunk_size=150).histograms["h"]
    for role, good in (("signal", True), ("background", False)):
        expected = by_hand(
            listed, histogram.edges.tolist(), lambda e, good=good: [j["pt"] for j in e["Jet"] if j["good"] == good]
        )
        assert_holds(histogram.parts()[f"s ({role})"], expected, scale=3)
        assert getattr(histogram, role).value == pytest.approx(3 * expected[1][1:-1])


@pytest.mark.parametrize("bins", [{"bins": [0.5, 1.5, 2.5]}, {}], ids=["given", "chosen"])
def test_candidates_of_one_event_fluctuate_together(bins):
    sample = {
        "role": "signal",
        "events": ak.Array({"id": [1, 1, 1, 2, 3, 3], "x": [1, 1, 2, 1, 2, 2]}),
        "event_id": "id",
    }
    found = Study({"samples": {"s": sample}, "histograms": {"h": {"x": "x", **bins}}}).run().histograms["h"]
    assert found.samples["s"].entries.tolist() == [3, 3]
    assert found.samples["s"].variances.tolist() == pytest.approx([0, 5, 5, 0])


def test_data_get_garwood_intervals():
    samples = {"d": {"role": "data", "events": ak.Array({"x": [1.0, 1.2, 1.4]})}}
    band = Study({"samples": samples, "histograms": {"h": {"x": "x", "bins": [0, 1, 2]}}}).run().histograms["h"].data
    tail = (1 - 0.682689492137) / 2
    assert band.low == pytest.approx([0, chi2.ppf(tail, 6) / 2])
    assert band.high == pytest.approx(chi2.isf(tail, [2, 8]) / 2)


def test_integers_get_a_bin_each_and_placeholders_do_not_stretch_the_range():
    random = np.random.default_rng(0)
    mass = np.where(random.random(2000) < 0.3, -999, random.normal(90, 5, 2000))
    histograms = {"n": {"x": "n"}, "mass": {"x": "mass"}, "none": {"x": "n", "where": "n > 9"}}
    found = study_of({"n": random.integers(0, 4, 2000), "mass": mass}, histograms=histograms).run().histograms
    assert found["n"].edges.tolist() == [-0.5, 0.5, 1.5, 2.5, 3.5]
    assert 60 < found["mass"].edges[0] < found["mass"].edges[-1] < 120
    assert found["mass"].samples["s"].underflow == np.sum(mass < found["mass"].edges[0])
    assert not found["none"].samples["s"].entries.any()


@pytest.fixture
def few_cells(monkeypatch):
    monkeypatch.setattr("triggerstudy.measurements.histograms.booking.SCAN_CELLS", 512)


@pytest.mark.parametrize("x", ["x", "5.28 + x / 300", "1e-9 * x", "1e20 * exp(3 * x)", "1 / (1 + exp(-9 * x))"])
def test_coarse_cells_give_exact_counts_whatever_the_chunks(few_cells, x):
    study = study_of({"x": np.random.default_rng(1).normal(size=5000)}, histograms={"h": {"x": x}})
    values = np.asarray(study.evaluate(x))
    histogram = study.run().histograms["h"]
    counts, _ = np.histogram(values, [-np.inf, *histogram.edges, np.inf])
    sample = histogram.samples["s"]
    assert [sample.underflow, *sample.entries, sample.overflow] == counts.tolist()
    assert len(sample.entries) >= 8
    assert sample.entries.sum() > 4800
    assert study.run(chunk_size=700).histograms["h"] == histogram


def test_many_shared_entries_get_their_variance_from_some_events(few_cells):
    values = np.random.default_rng(2).normal(size=3000)
    study = study_of({"hits": ak.Array(np.repeat(values, 3).reshape(-1, 3).tolist())}, histograms={"h": {"x": "hits"}})
    sample = study.run().histograms["h"].samples["s"]
    assert sample.variances[1:-1] == pytest.approx(3 * sample.entries)
    assert study.run(chunk_size=700).histograms["h"].samples["s"] == sample


def test_variations_keep_the_bins_and_shift_the_backgrounds_together(few_cells):
    values = {name: np.random.default_rng(seed).exponential(30, 2000) for seed, name in enumerate("ab")}
    samples = {name: {"role": "background", "events": ak.Array({"x": x})} for name, x in values.items()}
    variations = {"scale": {"up": {"define": {"x": "1.1 * x"}}}, "norm": {"down": {"weight": 0.5}}}
    keys = {"histograms": {"h": {"x": "x"}}, "variations": variations, "categories": {"low": "x < 40"}}
    results = Study({"samples": samples, **keys}).run()
    both = np.concatenate(list(values.values()))
    for measured, limit in ((results, np.inf), (results.categories["low"], 40)):
        histogram = measured.histograms["h"]
        nominal, _ = np.histogram(both[both < limit], histogram.edges)
        shift = np.histogram(1.1 * both[1.1 * both < limit], histogram.edges)[0] - nominal
        assert histogram.background.value == pytest.approx(nominal)
        assert histogram.background.systematic.up == pytest.approx(np.maximum(shift, 0))
        assert histogram.background.systematic.down == pytest.approx(np.hypot(nominal / 2, np.minimum(shift, 0)))


@pytest.fixture(scope="module")
def results():
    histograms = {"pt": {"x": "Jet.pt", "bins": EDGES, "x_label": "pT"}, "eta": {"x": "Jet.eta"}}
    return Study({"samples": two_samples(200, signal={"weight": "w"}), "cuts": CUTS, "histograms": histograms}).run()


def test_to_hist_has_the_flow_and_the_variances(results):
    histogram = results.histograms["pt"]
    sample = histogram.samples["s"]
    for made in (histogram.to_hist()["s", :], histogram.to_hist("s")):
        assert made.axes[0].edges.tolist() == EDGES
        assert made.axes[0].label == "pT"
        assert made.values(flow=True).tolist() == sample.yields_with_flow.tolist()
        assert made.variances(flow=True).tolist() == sample.variances.tolist()
    assert "there is no sample t" in error_of(lambda: histogram.to_hist("t"))


def test_saved_histograms_open_again_and_have_their_tables(results, tmp_path):
    results.save(tmp_path, plots=False)
    assert Results.load(tmp_path).histograms == results.histograms
    saved = json.loads((tmp_path / "results.json").read_text())["histograms"]["pt"]["samples"]["b"]
    assert saved["yield"]["value"] == saved["entries"]
    lines = csv_frame(results.histograms["pt"]).loc["b"]
    assert lines["Entries"].tolist() == [saved["underflow"], *saved["entries"], saved["overflow"]]
    assert f"{saved['entries'][0]}" in repr(results.histograms["pt"])


@pytest.mark.slow
def test_workers_and_the_cache_give_the_same_histograms(tmp_path):
    for number in range(2):
        write(tmp_path / f"{number}.root", basket=100, **random_events(number, 400))
    text = """
        samples: {s: {role: signal, files: "*.root"}}
        cuts: {window: 10 < met < 40, x: x > 0}
        histograms: {given: {x: Jet.pt, bins: [0, 30, 60]}, chosen: {x: Jet.phi}}
    """
    study = load(tmp_path, text)
    expected = study.run().histograms
    assert study.run(workers=2, chunk_size=100).histograms == expected
    for _ in range(2):
        assert study.run(cache=tmp_path / "cache").histograms == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("x: met, after: mte", "there is no cut mte"),
        ("x: met, after: n_minus_one", "there is no cut h"),
        ("x: Jet", "these are objects"),
        ("x: mte", "mte"),
        ("x: Jet.pt, where: Jet.eta > 0", "each entry of a list"),
        ("x: met, bins: [2, 1]", "rising order"),
    ],
)
def test_a_slip_is_reported_at_its_line(tmp_path, keys, message):
    write(tmp_path / "a.root", **random_events(1, 5))
    text = f"samples: {{s: {{role: signal, files: a.root}}}}\ncuts: {{met: met > 1}}\nhistograms:\n  h: {{{keys}}}\n"
    error = error_of(lambda: load(tmp_path, text).run())
    assert message in error
    assert "study.yaml:4" in error
