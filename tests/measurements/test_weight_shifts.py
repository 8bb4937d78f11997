"""Shifts of the weight are counted together, and categories by one pattern. Each must equal the plain way."""

import multiprocessing
import os

import awkward as ak
import numpy as np
import pytest
from helpers import assert_same, error_of, random_events

from triggerstudy import Study
from triggerstudy.base.forked_jobs import results_of_jobs
from triggerstudy.base.workers import can_fork
from triggerstudy.measurements.curves import count as curve_counting
from triggerstudy.measurements.curves.count import ScanCounter
from triggerstudy.measurements.cuts.count import CutCounter
from triggerstudy.measurements.histograms.count import HistogramCounter
from triggerstudy.measurements.menus.count import MenuCounter
from triggerstudy.run import groupings
from triggerstudy.study import finishing

EVENTS = {"s": random_events(1, 900, 2), "b": random_events(2, 1400)}
CUTS = {"met": "met > 15", "jet": "any(Jet.pt > 20)", "window": "0 < x < 2.5"}
FACTORS = {"slope": "1 + 0.25 * n", "flat": "1.5", "some lost": "2.0 * (x > 1)"}
SHIFTS = {name: {"up": {"weight": factor}} for name, factor in FACTORS.items()}
JETS = {"jets": {"up": {"define": {"Jet_pt": "1.25 * Jet_pt"}}}}
MEASURED = {
    "cuts": CUTS,
    "scans": {"muons": "count(Mu)"},
    "histograms": {
        "given": {"x": "x", "bins": [0, 1, 2], "after": "all"},
        "given list": {"x": "Jet.pt", "bins": [0, 30, 90]},
        "open": {"x": "met"},
        "open list": {"x": "Jet.eta"},
    },
    "menus": {"m": {"paths": {"P": "any(Jet.pt > 50)", "Q": {"cut": "met > 20", "prescale": 2}, "R": "met > 40"}}},
}
CATEGORIES = {"jets": "count(Jet[pt > 25]) > 0", "x": {"x": "x", "bins": [0, 1, 3]}}
SAMPLES = {
    "equal weights": {},
    "weights": {"weight": "w"},
    "where and only": {"weight": "w", "where": "n > 0", "only": "met > 2"},
    "labelled": {"role": None, "is_signal": "n > 2", "only": "met > 2"},
}


def study(sample, **keys):
    roles = {"s": "signal", "b": "background"}
    samples = {name: {"role": role, "events": ak.Array(EVENTS[name])} | sample for name, role in roles.items()}
    return Study({"samples": samples, **keys})


@pytest.mark.parametrize("sample", [{}, {"weight": "w"}])
@pytest.mark.parametrize("fewest_rows_for_sparse", [0, 10_000])
def test_each_shift_has_the_sums_of_an_event_loop(monkeypatch, sample, fewest_rows_for_sparse):
    monkeypatch.setattr(groupings, "_FEWEST_ROWS_FOR_SPARSE", fewest_rows_for_sparse)
    histograms = {"jets": {"x": "Jet.pt", "bins": [0, 30, 90]}}
    results = study(sample, cuts=CUTS, histograms=histograms, variations=SHIFTS).run(chunk_size=500)
    events = EVENTS["s"]
    factors = {"slope": 1 + 0.25 * events["n"], "flat": np.full(900, 1.5), "some lost": 2.0 * (events["x"] > 1)}
    others_pass = ak.to_numpy(ak.any(events["Jet"].pt > 20, axis=1)) & (events["x"] > 0) & (events["x"] < 2.5)
    soft_jets = ak.to_numpy(ak.sum(events["Jet"].pt < 30, axis=1))
    for name, factor in factors.items():
        weights = factor * (events["w"] if sample else 1)
        varied = results.variations[name].up
        curve = varied.scans["met"].n_minus_one
        passed = [weights[others_pass & (events["met"] > threshold)].sum() for threshold in curve.thresholds]
        assert curve.efficiency.value == pytest.approx(np.array(passed) / weights.sum())
        jets = varied.histograms["jets"].samples["s"]
        assert jets.yield_.value[0] == pytest.approx((weights * soft_jets).sum())
        assert jets.variances[1] == pytest.approx(np.square(weights * soft_jets).sum())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sample", "measured"),
    [
        ("equal weights", MEASURED),
        ("where and only", MEASURED),
        ("labelled", {"cuts": CUTS}),
        ("weights", {"histograms": {"open list": {"x": "Jet.eta"}}}),
    ],
)
def test_shifts_counted_together_equal_those_counted_one_by_one(sample, measured, monkeypatch):
    def run():
        return study(SAMPLES[sample], **measured, categories={"x": CATEGORIES["x"]}, variations=SHIFTS).run(
            chunk_size=800
        )

    together = run()
    monkeypatch.setattr(groupings, "_MOST_KEPT_ROWS", 0)
    assert_same(run(), together)
    for counter in (CutCounter, ScanCounter, HistogramCounter, MenuCounter):
        monkeypatch.setattr(counter, "counts_shifts_together", False)
    assert_same(run(), together)


@pytest.mark.slow
@pytest.mark.parametrize(("cuts", "others"), [(3, {}), (8, {f"x > {n}": f"x > {n} / 4" for n in range(9)})])
def test_a_category_has_the_figures_and_systematic_errors_of_its_events_alone(cuts, others):
    more_cuts = {f"c{number}": f"x + 0.1 * n > {number / 10 - 1}" for number in range(cuts - len(CUTS))}
    keys = {"cuts": CUTS | more_cuts, "variations": {"slope": SHIFTS["slope"]} | JETS}
    category = study({"weight": "w"}, **keys, categories=others | CATEGORIES).run(chunk_size=800).categories["jets"]
    alone = study({"weight": "w", "where": CATEGORIES["jets"]}, **keys).run()
    for name in keys["cuts"]:
        for view in ("relative", "n_minus_one"):
            found = getattr(category.cuts[name], view).efficiency
            expected = getattr(alone.cuts[name], view).efficiency
            assert found.interval == pytest.approx(expected.interval)
            assert found.total_interval == pytest.approx(expected.total_interval)


def test_a_shift_that_is_not_finite_is_refused():
    variations = {"bad": {"up": {"weight": "1 / n"}}}
    assert "it must be finite" in error_of(study({}, cuts=CUTS, variations=variations).run)


@pytest.mark.slow
def test_slices_finished_in_other_processes_are_the_same(monkeypatch):
    varied = study({"weight": "w"}, **MEASURED, categories={"busy": "n > 3"}, variations=SHIFTS | JETS)
    here = varied.run(workers=1)
    monkeypatch.setattr(finishing, "_SLICES_PER_FORK", 1)
    assert_same(varied.run(), here)


def test_forked_jobs_need_not_pickle_and_keep_their_order():
    was_forked = can_fork()
    parent = os.getpid()
    first_is_done = multiprocessing.Event()

    def job(number):
        if number == 0:
            first_is_done.set()
        assert first_is_done.wait(60)  # or this process might do them all
        return number, os.getpid() == parent

    found = results_of_jobs([lambda number=number: job(number) for number in range(5)], processes=2)
    assert [number for number, _ in found] == list(range(5))
    assert found[0] == (0, not was_forked)


def test_a_study_with_many_overlapping_categories_is_checked_and_counted():
    categories = {f"above {number}": f"met > {number}" for number in range(9)}
    results = study({}, cuts={"flag": "n == 2"}, categories=categories).run()
    counted = [category.cuts.selection.samples["s"].total for category in results.categories.values()]
    assert counted == [(EVENTS["s"]["met"] > number).sum() for number in range(9)]


@pytest.mark.parametrize(("name", "scale", "slope"), [("jets", 1.25, 0), ("slope", 1, 0.25)])
def test_the_error_of_a_shift_of_objects_is_summed_by_event(name, scale, slope):
    keys = {"for": "j in Jet[pt > 10]", "cuts": {"central": "abs(j.eta) < 1", "hard": "j.pt > 30"}}
    results = study({"weight": "w"}, **keys, variations={"slope": SHIFTS["slope"]} | JETS).run(chunk_size=400)
    events = ak.Array(EVENTS["s"]).to_list()

    def terms(scale, slope):
        """Of each event, in the efficiency of the second cut among the jets that pass the first."""
        passed, counted = [], []
        for event in events:
            weight = event["w"] * (1 + slope * event["n"])
            central = [scale * jet["pt"] for jet in event["Jet"] if scale * jet["pt"] > 10 and abs(jet["eta"]) < 1]
            passed.append(weight * sum(pt > 30 for pt in central))
            counted.append(weight * len(central))
        return (np.array(passed) - sum(passed) / sum(counted) * np.array(counted)) / sum(counted)

    found = results.variations[name].up.cuts["hard"].relative.efficiency.shift_error
    assert found == pytest.approx(np.linalg.norm(terms(scale, slope) - terms(1, 0)), rel=1e-3)


@pytest.mark.slow
def test_a_categorys_curve_from_the_kept_cells_is_that_of_its_own_sort(monkeypatch):
    """`x` has more values than a table has cells, and one category has so few that it needs finer ones."""
    monkeypatch.setattr(curve_counting, "_CELLS_IN_A_STRATUM", 2048)
    monkeypatch.setattr(curve_counting, "_CELLS_IN_A_CATEGORY", 64)
    categories = {"busy": "n > 1", "narrow": "1 < x < 1.1 or n == 5 and x < 1"}
    keys = {"cuts": {"x": "x > 1", "jets": "count(Jet) > 1"}, "categories": categories}
    shifted = study({"weight": "w", "where": "met > 1"}, **keys, variations={"slope": SHIFTS["slope"]})
    from_kept_cells = shifted.run()
    monkeypatch.setattr(groupings, "_MOST_KEPT_ROWS", 0)
    assert_same(shifted.run(), from_kept_cells)
