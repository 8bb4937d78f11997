"""The N−1 histogram that each cut's variable gets unasked, against plain loops."""

import awkward as ak
import numpy as np
import pytest
from helpers import random_events, study_of

from triggerstudy import Study


@pytest.fixture(scope="module")
def events():
    return random_events(3, 400, 2)


def highest_pt(event):
    return sorted(jet["pt"] for jet in event["Jet"])[-1:]


def met(event):
    return [event["met"]]


def pair_sums(event):
    return [mu["pt"] + jet["pt"] for mu in event["Mu"] for jet in event["Jet"] if mu["charge"] != jet["charge"]]


def counts_by_hand(histogram, values):
    """With the underflow and the overflow. A value at a threshold goes where the cut puts it."""
    ties_go_below = {each.edge: each.operator in (">", "<=") for each in histogram.cut_edges}
    values = np.array(values)
    bins = np.zeros(len(values), int)
    for edge in histogram.edges.tolist():
        bins += values > edge if ties_go_below.get(edge, histogram.holds_upper_edges) else values >= edge
    return np.bincount(bins, minlength=len(histogram.edges) + 1).tolist()


def counts_in(histogram):
    sample = histogram.samples["s"]
    return [sample.underflow, *sample.entries.tolist(), sample.overflow]


@pytest.mark.parametrize(
    ("cut", "bounds", "values_of"),
    [
        ("met > 30", [(">", 30)], met),
        ("met <= 30", [("<=", 30)], met),
        ("x < 1.23", [("<", 1.23)], lambda e: [e["x"]]),
        ("any(Jet.pt >= 40)", [(">=", 40)], highest_pt),
        ("all(Jet.pt < 40)", [("<", 40)], highest_pt),
        ("20 < met <= 61", [(">", 20), ("<=", 61)], met),
        ("window", [(">", 20), ("<", 50)], met),
        ("abs(met - 40) < 15", [(">", 25), ("<", 55)], met),
        ("abs(40 - met) >= 15", [("<=", 25), (">=", 55)], met),
        ("met < 20 or met > 50", [("<", 20), (">", 50)], met),
        ("not (20 < met < 50)", [("<=", 20), (">=", 50)], met),
        ("met > low and x > 2 and 50 > met", [(">", 20), ("<", 50)], lambda e: met(e) * (e["x"] > 2)),
        (
            "any(20 < Jet.pt < 50 and Jet.good)",
            [(">", 20), ("<", 50)],
            lambda e: [j["pt"] for j in e["Jet"] if j["good"]],
        ),
        (
            "any(60 < m.pt + j.pt < 120 for m in Mu for j in Jet if m.charge != j.charge)",
            [(">", 60), ("<", 120)],
            pair_sums,
        ),
    ],
)
def test_a_cut_variable_is_counted_with_the_other_cuts(events, cut, bounds, values_of):
    keys = {"define": {"window": "low < met < 50"}, "parameters": {"low": 20}} if "w" in cut else {}
    if cut.startswith("met > low"):
        del keys["define"]
    study = study_of(events, cuts={"c": cut, "other": "n != 2"}, **keys)
    histograms = study.run(chunk_size=150).histograms
    assert list(histograms) == ["c"]
    histogram = histograms["c"]
    assert [(each.operator, each.threshold) for each in histogram.cut_edges] == bounds
    assert all(each.edge in histogram.edges[1:-1] for each in histogram.cut_edges)
    values = [value for event in ak.Array(events).tolist() if event["n"] != 2 for value in values_of(event)]
    assert counts_in(histogram) == counts_by_hand(histogram, values)


@pytest.mark.parametrize("cut", ["x > 0.37", "x >= 0.37", "x < 0.37", "x <= 0.37", "-0.13 < x < 0.37"])
def test_a_threshold_inside_a_coarse_cell_still_divides_the_bins_exactly(monkeypatch, cut):
    monkeypatch.setattr("triggerstudy.measurements.cuts.measurement.SCAN_CELLS", 256)
    monkeypatch.setattr("triggerstudy.measurements.histograms.booking.SCAN_CELLS", 256)
    x = np.round(np.random.default_rng(4).normal(size=8000), 3)
    histogram = study_of({"x": x}, cuts={"c": cut}).run(chunk_size=3000).histograms["c"]
    assert 0.37 in histogram.edges
    assert counts_in(histogram) == counts_by_hand(histogram, x)


def test_a_cut_on_integers_is_drawn_between_them(events):
    histograms = study_of(events, cuts={"a": "n >= 2", "b": "n <= 4"}).run().histograms
    assert histograms["a"].cut_edges[0].edge == 1.5
    assert histograms["b"].cut_edges[0].edge == 4.5
    assert histograms["a"].samples["s"].entries.tolist() == np.bincount(events["n"])[:5].tolist()


def test_a_cut_that_only_removes_a_placeholder_does_not_stretch_the_bins():
    x = np.hstack([np.full(50, -999), np.linspace(0, 1, 200)])
    histogram = study_of({"x": x}, cuts={"c": "x > -900"}).run().histograms["c"]
    assert histogram.cut_edges[0].edge is None
    assert histogram.edges[0] == 0
    assert histogram.samples["s"].underflow == 50


def test_objects_have_variances_that_are_summed_by_event(events):
    cuts = {"pt": "j.pt < 40", "eta": "-1 < j.eta < 2"}
    histograms = study_of(events, cuts=cuts, **{"for": "j in Jet"}).run(chunk_size=150).histograms
    jets = events["Jet"]
    pt = jets.pt[(jets.eta > -1) & (jets.eta < 2)]
    in_each_event = np.array([counts_by_hand(histograms["pt"], values) for values in pt.tolist()])
    assert counts_in(histograms["pt"]) == in_each_event.sum(axis=0).tolist()
    assert histograms["pt"].samples["s"].variances == pytest.approx(np.sum(in_each_event**2, axis=0))
    assert sum(counts_in(histograms["eta"])) == ak.sum(jets.pt < 40)


def test_a_varied_threshold_leaves_its_own_histogram_unchanged(events):
    keys = {"parameters": {"t": 30}, "variations": {"v": {"up": {"parameters": {"t": 45}}}}}
    histograms = study_of(events, cuts={"met": "met > t", "x": "x > 1"}, **keys).run().histograms
    assert not histograms["met"].signal.systematic.down.any()
    assert not histograms["met"].signal.systematic.up.any()
    assert histograms["x"].signal.systematic.down.any()


def test_flags_categories_and_the_studys_own_histograms_get_none(events):
    cuts = {"flag": "any(Jet.good)", "met": "met > 20", "x": "0 < x < 3"}
    own = {"met": {"x": "met", "bins": [0, 20, 50], "after": "n_minus_one"}}
    results = study_of(events, cuts=cuts, histograms=own, categories={"busy": "n > 2"}).run()
    assert list(results.histograms) == ["met", "x"]
    assert list(results.histograms.asked_for()) == list(results.categories["busy"].histograms) == ["met"]
    assert results.histograms["met"].cut_edges[0].edge == 20


def test_a_cut_that_differs_between_samples_gets_none(events):
    samples = {
        "a": {"role": "signal", "events": ak.Array(events)},
        "b": {"role": "background", "events": ak.Array(events), "define": {"wanted": "10 < met < 20"}},
    }
    study = Study({"samples": samples, "define": {"wanted": "met > 10"}, "cuts": {"c": "wanted"}})
    assert not study.run().histograms
