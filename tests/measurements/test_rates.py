"""Each event counts once, and for the right amount."""

import awkward as ak
import numpy as np
import pytest
from helpers import assert_same, error_of, random_events, write
from scipy import stats

from triggerstudy import Study
from triggerstudy.stats.intervals import ONE_SIGMA

X = np.arange(1000.0)
EVENTS = {"x": X, "is_b": X < 250, "PV_npvs": (X % 10).astype(int), "run": (X // 100).astype(int)}


def stream(sample, events=EVENTS, **keys):
    return Study({"samples": {"z": {"events": ak.Array(events), "rate": "1 kHz", **sample}}, **keys})


def test_a_labelled_streams_rate_is_all_of_it_that_fires():
    menus = {
        "a": {"paths": {"P": "25 <= x < 275", "Q": "x < 100"}, "rate_vs": {"x": {"x": "x", "bins": [0, 500, 1000]}}},
        "b": {"paths": {"P": "x < 300"}},
    }
    scans = {"low": {"score": "x", "keep": "below", "at": "rate <= 100 Hz"}}
    results = stream({"is_signal": "is_b"}, cuts={"c": "25 <= x < 275"}, menus=menus, scans=scans).run()

    figures = results.cuts.selection
    binomial = stats.binomtest(250, 1000).proportion_ci(ONE_SIGMA)
    assert figures.rate.interval == pytest.approx((250, 1000 * binomial.low, 1000 * binomial.high))
    assert figures.samples["z"].rate.interval == pytest.approx(figures.rate.interval)
    assert (figures.purity.value, figures.confusion.fp) == pytest.approx((0.9, 25))
    assert results.scans["low"].working_points["rate <= 100 Hz"].row.samples["z"].passed == 100

    menu = results.menus["a"]
    assert menu.total.rate.value == pytest.approx(275)
    assert [path.pure_rate.value for path in menu.paths.values()] == pytest.approx([175, 25])
    assert [path.proportional_rate.value for path in menu.paths.values()] == pytest.approx([212.5, 62.5])
    assert menu.paths["Q"].rate.note is None  # a hundred events, though none is background
    assert menu.overlaps.both.value == pytest.approx(np.array([[250, 75], [75, 100]]))
    assert menu.rate_vs["x"].total.value == pytest.approx([550, 0])
    assert results.changes["b"]["a"].rate.value == pytest.approx(-25)


@pytest.mark.parametrize("where", ["4 <= PV_npvs <= 5", "run > 3 and PV_npvs > 1", "busy"])
def test_where_may_not_choose_running_conditions_beside_a_rate(where):
    study = stream({"role": "background", "where": where}, define={"busy": "PV_npvs > 5"}, cuts={"c": "x > 5"})
    assert "Write `only` in its place" in error_of(study.check)
    assert study.replace(samples={"z": {"rate": None}}).run().samples["z"].selected < 1000


@pytest.mark.parametrize(
    "name",
    ["luminosityBlock", "bunchCrossing", "Pileup_nTrueInt", "nPV_True", "nVtx", "runNumber", "BCID", "nPVs",
     "EventInfoAuxDyn_averageInteractionsPerCrossing", "Event_bx"],
)  # fmt: skip
def test_running_conditions_are_known_in_other_layouts(name):
    study = stream({"role": "background", "where": f"{name} > 5"}, {name: X})
    assert "Write `only`" in error_of(study.check)


def test_where_on_the_events_themselves_keeps_their_share_of_the_rate():
    results = stream({"role": "background", "where": "x < 500 and PV_npvs > 4"}, cuts={"c": "x >= 0"}).run()
    assert results.cuts.selection.rate.value == pytest.approx(250)


@pytest.mark.parametrize("normalisation", [{"rate": "1 kHz"}, {"cross_section": "2 nb"}, {}])
def test_only_is_as_if_the_files_held_nothing_else(normalisation):
    events = ak.Array(random_events(3, 600))
    keys = {
        "luminosity": "1e34 cm^-2 s^-1",
        "cuts": {"c": "met > 20"},
        "menus": {"m": {"paths": {"P": "any(Jet.pt > 30)"}, "rate_vs": {"n": {"x": "n", "bins": [0, 2, 4, 6]}}}},
        "turn_ons": {"t": {"pass": "x > 1", "x": "met", "bins": [0, 20, 99]}},
    }
    sample = {"is_signal": "x > 1.5", "weight": "w", "where": "met > 5", **normalisation}
    chosen = Study({"samples": {"z": {**sample, "events": events, "only": "n >= 2"}}, **keys})
    skimmed = Study({"samples": {"z": {**sample, "events": events[events.n >= 2]}}, **keys})
    assert_same(chosen.run(), skimmed.run())


@pytest.mark.parametrize("stated", [{}, {"sum_of_weights": 4000}])
def test_only_takes_its_share_of_a_stated_generator_sum(tmp_path, stated):
    path = write(tmp_path / "a.root", genWeight=np.full(1000, 2.0), runs={"genEventSumw": [4000.0]}, **EVENTS)
    sample = {
        "role": "background",
        "files": path,
        "weight": "genWeight",
        "cross_section": "1 pb",
        "only": "PV_npvs < 3",
    }
    study = Study({"luminosity": "100 /pb", "samples": {"z": sample | stated}, "cuts": {"all": True}})
    assert study.run().cuts.selection.confusion.fp == pytest.approx(50)  # the skim kept half of 100 events


def test_rate_against_a_variable_is_scaled_before_where_and_an_efficiency_after_it():
    menus = {"m": {"paths": {"P": "x >= 100"}, "rate_vs": {"x": {"x": "x", "bins": [0, 500, 1000]}}}}
    study = stream({"role": "background", "where": "x % 2 == 0"}, menus=menus)
    profile = study.run().menus["m"].rate_vs["x"]
    assert profile.total.value == pytest.approx([400, 500]) and profile.paths["P"].value == pytest.approx([400, 500])
    profile = study.replace(samples={"z": {"rate": None}}).run().menus["m"].rate_vs["x"]
    assert (profile.quantity, profile.total.value.tolist()) == ("background_efficiency", pytest.approx([0.8, 1]))


def test_a_paired_change_over_several_samples_is_the_difference_of_the_totals():
    def sample(seed, role, cross_section):
        events = ak.Array(random_events(seed, 400, 1 + seed / 2))
        return {"role": role, "events": events, "cross_section": cross_section, "weight": "w", "where": "n > 0"}

    samples = {"s1": sample(1, "signal", "1 pb"), "s2": sample(2, "signal", "3 pb")}
    samples |= {"b1": sample(3, "background", "1 nb"), "b2": sample(4, "background", "4 nb")}
    menus = {"a": {"paths": {"P": "met > 40"}}, "b": {"paths": {"P": "met > 60", "Q": {"cut": "x > 3", "prescale": 3}}}}
    results = Study({"luminosity": "1e34 cm^-2 s^-1", "samples": samples, "menus": menus}).run()
    change = results.changes["a"]["b"]
    for name in ("efficiency", "background_efficiency", "rate"):
        before, after = (getattr(menu.total, name).value for menu in results.menus.values())
        assert getattr(change, name).value == pytest.approx(after - before)
        assert change.gained[name].value - change.lost[name].value == pytest.approx(after - before)


def test_a_change_does_not_depend_on_the_other_menus_of_the_study():
    sample = {"role": "background", "events": ak.Array(random_events(1, 400, 1)), "rate": "1 MHz", "weight": "w"}
    paths = {"a": "met > 40", "b": {"cut": "x > 3", "prescale": 3}, "c": "met > 60"}

    def changes(names):
        menus = {name: {"paths": {"P": paths[name]}} for name in names}
        return Study({"samples": {"b": sample}, "menus": menus}).run().changes

    among_all = changes("abc")
    for first, second in ("ab", "ca", "cb"):
        alone = changes([first, second])[first][second]
        found = among_all[first][second]
        assert found.rate.interval == pytest.approx(alone.rate.interval)
        assert found.gained["rate"].interval == pytest.approx(alone.gained["rate"].interval)
        assert found.samples["b"].lost == alone.samples["b"].lost


def test_a_luminosity_is_not_taken_for_the_lumi_block(tmp_path):
    (tmp_path / "golden.json").write_text('{"1": [[1, 50]]}')
    events = {"run": np.ones(100, int), "lumi": np.full(100, 1.5)}
    sample = {"role": "background", "lumi_mask": str(tmp_path / "golden.json")}
    assert stream(sample, events | {"LS": np.arange(1, 101)}).run().samples["z"].certified == 50
    assert stream(sample, events | {"lumi": np.arange(1, 101)}).run().samples["z"].certified == 50
    assert "luminosityBlock: NAME" in error_of(stream(sample, events).check)


def test_simulation_with_a_rate_keeps_its_label():
    def is_simulation(events, **style):
        return stream({"role": "background"}, events, style={"experiment": "CMS", **style}).run().plot_style.simulation

    assert is_simulation(EVENTS | {"genWeight": X}) and not is_simulation(EVENTS)
    assert is_simulation(EVENTS, simulation=True)
