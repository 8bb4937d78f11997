"""Studies that count objects under `for`, or make events of candidates with `event_id`, against a plain event loop."""

from itertools import groupby

import awkward as ak
import numpy as np
import pytest
from helpers import assert_same, error_of, random_events, write
from sklearn.metrics import roc_auc_score

from triggerstudy import Study

ARRAYS = random_events(4, 500)
EVENTS = ak.Array(ARRAYS).to_list()


def jet_study(sample=None, events=ARRAYS, **keys):
    sample = {"is_signal": "j.good", "where": "abs(j.eta) < 2", "weight": "w * (1 + j.pt / 64)", **(sample or {})}
    cuts = {"pt": "j.pt > 20", "met": "met > 10", "charge": "j.charge > 0"}
    return Study(
        {"for": "j in Jet[pt > 8]", "samples": {"mc": {"events": ak.Array(events), **sample}}, "cuts": cuts, **keys}
    )


def weight_by_event(keeps):
    def counts(jet):
        return jet["pt"] > 8 and abs(jet["eta"]) < 2

    return np.array([sum(e["w"] * (1 + j["pt"] / 64) for j in e["Jet"] if counts(j) and keeps(e, j)) for e in EVENTS])


def assert_efficiency(estimate, passed, counted):
    """With the normal interval, whose half width is the error summed by event."""
    value = passed.sum() / counted.sum()
    error = np.linalg.norm(passed - value * counted) / counted.sum()
    assert estimate.interval == pytest.approx((value, max(value - error, 0), min(value + error, 1)), abs=1e-6)


def test_objects_are_counted_with_errors_summed_by_event():
    results = jet_study(statistics={"interval": "normal"}).run(chunk_size=77)
    signal = weight_by_event(lambda e, j: j["good"])
    first = weight_by_event(lambda e, j: j["good"] and j["pt"] > 20)
    second = weight_by_event(lambda e, j: j["good"] and j["pt"] > 20 and e["met"] > 10)
    assert_efficiency(results.cuts["pt"].alone.efficiency, first, signal)
    assert_efficiency(results.cuts["met"].cumulative.efficiency, second, signal)
    assert_efficiency(results.cuts["met"].relative.efficiency, second, first)
    curve = results.scans["pt"]
    for point in range(0, len(curve.thresholds), 9):
        threshold = curve.thresholds[point]
        alone = weight_by_event(lambda e, j, t=threshold: j["good"] and j["pt"] > t)
        assert_efficiency(curve.efficiency[point], alone, signal)
    for point in range(0, len(curve.n_minus_one.thresholds), 9):
        threshold = curve.n_minus_one.thresholds[point]
        kept = weight_by_event(
            lambda e, j, t=threshold: j["good"] and j["pt"] > t and e["met"] > 10 and j["charge"] > 0
        )
        assert_efficiency(curve.n_minus_one.efficiency[point], kept, signal)


def test_objects_have_curves_categories_and_variations():
    keys = {
        "categories": {"side": {"by": "j.eta > 0"}},
        "variations": {"v": {"up": {"define": {"Jet_pt": "2 * Jet_pt"}}}},
    }
    results = jet_study({"weight": 1}, **keys).run()
    jets = [j for e in EVENTS for j in e["Jet"] if abs(j["eta"]) < 2]
    counted = [j for j in jets if j["pt"] > 8]
    assert results.scans["pt"].auc.value == pytest.approx(
        roc_auc_score([j["good"] for j in counted], [j["pt"] for j in counted])
    )
    assert results.categories["side"].values["1"].cuts["pt"].alone.samples["mc"].total == sum(
        j["eta"] > 0 for j in counted
    )
    up = results.variations["v"].up.cuts["pt"].alone.samples["mc"]
    assert (up.passed, up.total) == (sum(j["pt"] > 10 for j in jets), len(jets))
    assert jet_study().evaluate("j.pt").to_list() == [j["pt"] for j in counted]


def test_copies_of_one_object_are_as_uncertain_as_one():
    x = np.random.default_rng(0).normal(size=300)

    def figures(copies):
        events = {"Jet": ak.zip({"x": ak.from_regular(np.repeat(x[:, None], copies, axis=1))})}
        samples = {"mc": {"role": "signal", "events": events}}
        return Study({"for": "j in Jet", "samples": samples, "cuts": {"c": "j.x > 0.5"}}).run().cuts.selection

    assert figures(5).efficiency.interval == pytest.approx(figures(1).efficiency.interval)
    assert figures(5).signal_yield.interval == pytest.approx(figures(1).signal_yield.interval.scaled(5))


def test_a_cross_section_is_shared_over_events_and_not_objects():
    events = ARRAYS | {"genWeight": np.full(500, 2.0)}
    sample = {"cross_section": "1 pb", "where": True, "weight": "genWeight * (1 + 0 * j.pt)"}
    study = jet_study(sample, events, luminosity="1000 /pb")
    assert study.run().samples["mc"].total == pytest.approx(2 * sum(j["pt"] > 8 for e in EVENTS for j in e["Jet"]))
    assert "sum_of_weights" in error_of(study.replace(samples={"mc": {"weight": "j.pt"}}).check)


@pytest.mark.parametrize(
    ("sample", "keys", "words"),
    [
        ({"rate": "1 kHz"}, {}, "have no rate"),
        ({"event_id": "n"}, {}, "use one"),
        ({"only": "j.pt > 3"}, {}, "samples.mc.only"),
        ({}, {"menus": {"m": {"paths": {"P": "met > 3"}}}}, "a study of their own"),
    ],
)
def test_what_objects_cannot_have_is_refused(sample, keys, words):
    assert words in error_of(lambda: jet_study(sample, **keys).check())


def candidates():
    random = np.random.default_rng(5)
    event = np.repeat(np.arange(300) % 7, random.geometric(0.4, 300))  # numbers come back, but not side by side
    size = len(event)
    first_of_event = np.diff(event, prepend=-1) != 0
    return {
        "run": np.ones(size, int),
        "event": event,
        "mass": random.normal(5, 1, size).round(1),
        "chi2": random.exponential(2, size).round(1),
        "matched": random.random(size) < 0.2,
        "w": random.choice([1.0, 2.0], 300)[np.cumsum(first_of_event) - 1],
    }


CANDIDATES = candidates()
CANDIDATE_STUDY = {
    "cuts": {"mass": "mass > 5", "fit": "chi2 < 2"},
    "menus": {
        "m": {"paths": {"A": "mass > 6", "B": "chi2 < 0.5"}, "rate_vs": {"e": {"x": "event", "bins": [0, 3, 7]}}}
    },
    "categories": {"low": "mass < 5.5"},
    "variations": {"v": {"up": {"define": {"mass": "mass + 0.5"}}}, "w": {"up": {"weight": "1 + event"}}},
}


def candidate_study(source):
    sample = {"is_signal": "matched", "where": "chi2 < 6", "weight": "w", "rate": "1 kHz", "event_id": ["run", "event"]}
    return Study({"samples": {"z": sample | source}, **CANDIDATE_STUDY})


def test_an_event_passes_if_one_of_its_candidates_passes_every_cut():
    results = candidate_study({"events": CANDIDATES}).run()
    events = [list(rows) for _, rows in groupby(ak.Array(CANDIDATES).to_list(), lambda row: row["event"])]
    input_weight = sum(rows[0]["w"] for rows in events)

    def rate(keeps, is_signal=(False, True)):
        counted = [[row for row in rows if row["chi2"] < 6] for rows in events]
        chosen = [rows for rows in counted if any(row["matched"] for row in rows) in is_signal]
        return 1000 * sum(rows[0]["w"] for rows in chosen if any(map(keeps, rows))) / input_weight

    def both(row, threshold=5):
        return row["mass"] > threshold and row["chi2"] < 2

    assert results.samples["z"].certified == 300
    assert results.cuts.selection.rate.value == pytest.approx(rate(both))
    assert results.cuts.selection.efficiency.value == pytest.approx(rate(both, [True]) / rate(bool, [True]))
    assert results.cuts["fit"].n_minus_one.rate.value == pytest.approx(rate(lambda row: row["mass"] > 5))
    assert results.menus["m"].total.rate.value == pytest.approx(rate(lambda row: row["mass"] > 6 or row["chi2"] < 0.5))
    assert results.categories["low"].cuts.selection.rate.value == pytest.approx(
        rate(lambda row: both(row) and row["mass"] < 5.5)
    )
    assert results.variations["v"].up.cuts.selection.rate.value == pytest.approx(rate(lambda row: both(row, 4.5)))
    curve = results.scans["mass"].n_minus_one
    assert curve.rate.value == pytest.approx([rate(lambda row, t=t: both(row, t)) for t in curve.thresholds])


@pytest.mark.slow
@pytest.mark.parametrize("reader", ["fast", "uproot"])
def test_events_stay_whole_across_baskets_and_chunks(tmp_path, reader):
    path = write(tmp_path / "a.root", basket=97, **CANDIDATES)
    found = candidate_study({"files": path}).run(chunk_size=60, reader=reader)
    assert found.samples["z"].events == len(CANDIDATES["event"])
    assert_same(found, candidate_study({"events": CANDIDATES}).run())


def test_a_rate_from_candidates_needs_their_event_id():
    events = {"runNumber": [1, 1], "eventNumber": [5, 5], "nCandidate": [0, 1]}
    study = Study(
        {"samples": {"z": {"role": "background", "events": events, "rate": "1 kHz"}}, "cuts": {"c": "nCandidate > 0"}}
    )
    assert "Add `event_id: [runNumber, eventNumber]`" in error_of(study.check)
    assert (
        study.replace(samples={"z": {"event_id": ["runNumber", "eventNumber"]}}).run().cuts.selection.rate.value == 1000
    )


def test_an_event_keeps_its_weight_when_only_drops_its_first_candidate():
    rows = {"event": [1, 1, 2, 3], "good": [False, True, True, False], "w": [2.0, 2.0, 3.0, 7.0], "x": [0, 9, 0, 9]}
    sample = {"events": ak.Array(rows), "role": "signal", "event_id": ["event"], "only": "good", "weight": "w"}
    results = Study({"samples": {"s": sample}, "cuts": {"x": "x > 5"}}).run()
    assert results.cuts["x"].alone.efficiency.value == pytest.approx(2 / 5)
