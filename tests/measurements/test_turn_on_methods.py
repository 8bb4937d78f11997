"""Shared events, prescales, peaks, TIS and TOS, floors and scaling lines, against plain calculations."""

import awkward as ak
import correctionlib
import numpy as np
import pytest
from helpers import SHARED, assert_same, error_of, load, needs_shared, random_events, study_of, write
from scipy import stats

from triggerstudy import Results, Study
from triggerstudy.stats.cell_sums import CellSums

ONE_SIGMA = 0.682689492137
PEAK = {"mass": "m", "window": [81, 101]}


def binned(events, **turn_on):
    return study_of(events, turn_ons={"t": turn_on}).run().turn_ons["t"].samples["s"]


def clopper_pearson(passed, total):
    return np.array([passed / total, *stats.binomtest(passed, total).proportion_ci(ONE_SIGMA)])


def z_events(seed, signal, background):
    random = np.random.default_rng(seed)
    mass = np.append(random.normal(91, 3, signal), random.uniform(50, 130, background))
    fired = random.random(len(mass)) < np.repeat([0.9, 0.1], [signal, background])
    return {"m": mass, "fired": fired, "x": random.uniform(0, 2, len(mass))}


def z_study(turn_on=None, **keys):
    samples = {
        "d": {"role": "data", "events": ak.Array(z_events(1, 20_000, 20_000))},
        "z": {"role": "signal", "events": ak.Array(z_events(2, 50_000, 0))},
    }
    usual = {"pass": "fired", "x": "x", "bins": [0, 1, 2], "peak": PEAK | {"template": "z"}}
    return Study({"samples": samples, "turn_ons": {"t": usual | (turn_on or {})}, **keys})


@pytest.mark.parametrize("across_bins", [False, True])
def test_cell_sums_match_a_table_of_events(across_bins):
    random = np.random.default_rng(1)
    shape = (3, 2, 2)
    event = np.sort(random.integers(40, size=200))
    cell = random.integers(12, size=200)
    weight = random.normal(1, 1, 200)
    table = np.zeros((40, 12))
    np.add.at(table, (event, cell), weight)
    halves = [event < 20, event >= 20]
    first, second = [CellSums.of(np.ones(shape), cell[h], weight[h], event[h], across_bins) for h in halves]
    cells = CellSums.from_arrays((first + second).to_arrays())

    left, right = random.normal(size=(2, *shape))
    by_left, by_right = [(table.reshape(40, *shape) * factors).sum(axis=(2, 3)) for factors in (left, right)]
    assert cells.products(left, right) == pytest.approx((by_left * by_right).sum(axis=0))
    if across_bins:
        assert cells.covariance([left, right])[0, 1] == pytest.approx(by_left.sum(axis=1) @ by_right.sum(axis=1))
        in_one_bin = table.reshape(40, 3, 4).sum(axis=1) @ left[0].ravel()
        assert cells.as_one_bin().products(left[0], left[0]) == pytest.approx([in_one_bin @ in_one_bin])


@pytest.mark.parametrize("more", [{}, {"fit": "erf"}, {"y": "j.pt", "y_bins": [0, 100]}])
def test_jets_that_share_a_decision_count_as_their_event(more):
    jets = ak.zip({"pt": [[20.0, 20, 60, 60]] * 100})
    events = {"Jet": jets, "fired": np.arange(100) < 70}
    found = binned(events, **{"for": "j in Jet", "pass": "fired", "x": "j.pt", "bins": [0, 50, 100]}, **more)
    assert found.total == [200, 200]
    for estimate in (*found.efficiency, found.integrated):
        assert estimate.interval == pytest.approx(clopper_pearson(70, 100), rel=1e-9)


def test_candidates_that_share_a_decision_count_as_their_event(tmp_path):
    event = np.arange(100).repeat(3)
    write(tmp_path / "a.root", event=event, fired=event < 70, x=np.ones(300))
    samples = {"s": {"role": "data", "files": tmp_path / "a.root", "event_id": "event"}}
    study = Study({"samples": samples, "turn_ons": {"t": {"pass": "fired", "x": "x", "bins": [0, 2]}}})
    (estimate,) = study.run(chunk_size=50).turn_ons["t"].samples["s"].efficiency
    assert estimate.interval == pytest.approx(clopper_pearson(70, 100), rel=1e-9)


def test_chunks_do_not_matter():
    jets = {"for": "j in Jet", "x": "j.pt", "bins": [5, 10, 15, 20, 30, 40, 60, 400]}
    turn_ons = {
        "family": jets | {"score": "j.pt + 4 * j.eta", "thresholds": [25, 15], "scaling": {"method": "bins"}},
        "prescaled": jets | {"pass": "j.good and met > 40", "prescale": "1 + n"},
        "tis_tos": jets | {"tis_tos": {"tis": "met > 20", "tos": "j.good"}},
        "peak": jets | {"pass": "j.good", "peak": {"mass": "met", "window": [20, 40]}},
    }
    study = study_of(random_events(1, 600), turn_ons=turn_ons)
    assert_same(study.run(chunk_size=170), study.run())


def test_a_prescale_scales_the_binomial_interval():
    events = {"x": np.arange(2000.0), "fired": (np.arange(2000) % 20 == 0) & (np.arange(2000) < 1000)}
    found = binned(events, **{"pass": "fired", "prescale": 10, "x": "x", "bins": [0, 1000, 2000]})
    assert found.passed == [50, 0]
    assert found.efficiency[0].interval == pytest.approx(10 * clopper_pearson(50, 1000))
    assert found.efficiency[1].interval == pytest.approx(10 * clopper_pearson(0, 1000))
    assert found.integrated.interval == pytest.approx(10 * clopper_pearson(50, 2000))


def test_each_event_has_its_own_prescale_which_must_be_at_least_one():
    events = {"x": np.zeros(8), "p": [1, 1, 1, 1, 4, 4, 4, 4], "fired": np.array([1, 1, 0, 0, 1, 0, 0, 0]) > 0}
    turn_on = {"pass": "fired", "x": "x", "bins": [0, 1]}
    assert binned(events, **turn_on, prescale="p").efficiency[0].value == pytest.approx(0.75)
    assert "the prescale is 0 in an event" in error_of(lambda: binned(events, **turn_on, prescale="p - 1"))


def test_tis_and_tos_follow_the_formula():
    tis = np.repeat([True, False, True, False], [40, 90, 29, 5])
    tos = np.repeat([False, True, True, False], [40, 90, 29, 5])
    found = binned(
        {"tis": tis, "tos": tos, "x": np.zeros(164)}, tis_tos={"tis": "tis", "tos": "tos"}, x="x", bins=[0, 1]
    )
    assert found.efficiency[0].interval == pytest.approx(clopper_pearson(29, 69))
    assert found.integrated.value == pytest.approx(164 / (159 + 40 * 90 / 30))
    assert "too few bins of x" in found.integrated.note


@pytest.mark.parametrize(("counts", "words"), [([40, 90, 2, 0], "wider bins"), ([40, 90, 29, 120], "neither")])
def test_a_doubtful_tis_tos_efficiency_is_marked(counts, words):
    events = {"tis": np.repeat([1, 0, 1, 0], counts) > 0, "tos": np.repeat([0, 1, 1, 0], counts) > 0}
    assert words in binned(events, tis_tos={"tis": "tis", "tos": "tos"}, x="0", bins=[0, 1]).integrated.note


@needs_shared
def test_tis_and_tos_on_lhcb_collisions():
    samples = {"d": {"role": "data", "files": f"{SHARED}/data/lhcb-tistos/sample.root:TupleB0/DecayTree"}}
    turn_on = {"tis_tos": {"tis": "Y_L0Global_TIS", "tos": "muplus_L0MuonDecision_TOS"}, "x": "0", "bins": [0, 1]}
    found = Study({"samples": samples, "turn_ons": {"t": turn_on}}).run().turn_ons["t"].samples["d"]
    assert (found.passed, found.total) == ([91], [177])


@pytest.mark.parametrize("peak", [PEAK, PEAK | {"template": "z"}])
@pytest.mark.parametrize("where", ["m > 0", "70.4 < m < 115"])
def test_the_background_under_a_peak_is_subtracted(peak, where):
    found = z_study({"peak": peak, "where": where, "samples": "d"}).run().turn_ons["t"].samples
    assert list(found) == ["d"]
    assert sum(found["d"].passed) / sum(found["d"].total) < 0.76
    for estimate in (*found["d"].efficiency, found["d"].integrated):
        error = (estimate.high - estimate.low) / 2
        assert abs(estimate.value - 0.9) < 3 * error < 0.12 and estimate.note is None


def test_a_peak_without_sidebands_has_no_efficiency():
    estimate = z_study({"where": "81 < m < 101"}).run().turn_ons["t"].samples["d"].efficiency[0]
    assert not estimate.known and "no sidebands" in estimate.note


def test_the_template_is_counted_and_mass_weights_stand_in_where_it_is_empty():
    study = z_study().replace(samples={"z": {"where": "x < 1"}})
    found = study.run().turn_ons["t"].samples
    simulated = z_events(2, 50_000, 0)
    fired = simulated["fired"][simulated["x"] < 1]
    assert found["z"].efficiency[0].interval == pytest.approx(clopper_pearson(int(fired.sum()), len(fired)))
    fitted, weighted = found["d"].efficiency
    assert fitted.note is None and "mass weights" in weighted.note
    assert weighted.interval == pytest.approx(
        z_study({"peak": PEAK}).run().turn_ons["t"].samples["d"].efficiency[1].interval
    )


@pytest.mark.slow
def test_peaks_work_with_categories_variations_reports_and_exports(tmp_path):
    turn_on = {"peak": {"mass": "m + shift", "window": [81, 101], "template": "z"}, "ratio": ["d", "z"], "bins": [0, 2]}
    variations = {"scale": {"up": {"parameters": {"shift": 1}}}}
    results = z_study(turn_on, parameters={"shift": 0}, variations=variations, categories={"none": "x > 5"}).run()
    assert results.turn_ons["t"].samples["d"].efficiency[0].systematic
    assert not results.categories["none"].turn_ons["t"].samples["d"].integrated.known
    results.save(tmp_path)
    assert list(tmp_path.rglob("turn_on_t_d_bin_0_peak.png"))
    saved = Results.load(tmp_path / "results.json")
    assert saved == results
    peak = saved.turn_ons["t"].samples["d"].peaks[0]
    assert len(peak.plot().figure.axes) == 2 and len(peak.to_pandas()) == 60
    corrections = correctionlib.CorrectionSet.from_file(str(tmp_path / "exports/turn_ons.json"))
    assert corrections["t_d"].evaluate("nominal", 1.0) == pytest.approx(peak.efficiency.value)


def test_a_floor_is_fitted_unless_it_is_fixed():
    random = np.random.default_rng(3)
    x = random.uniform(0, 80, 50_000)
    events = {"x": x, "fired": random.random(len(x)) < 0.05 + 0.9 * stats.norm.cdf(x, 30, 4)}
    turn_on = {"pass": "fired", "x": "x", "bins": {"min": 0, "max": 80, "step": 4}, "fit": "erf"}
    fit = binned(events, **turn_on).fit
    assert fit([0, 30, 80]) == pytest.approx([0.05, 0.5, 0.95], abs=0.012)
    assert fit.x95.value == pytest.approx(36.58, abs=0.3)
    fixed = binned(events, **turn_on, floor=0).fit
    assert fixed.floor.interval == (0, 0, 0) and fixed.p_value < 1e-6
    assert fixed.degrees_of_freedom == fit.degrees_of_freedom + 1


def test_a_plateau_without_failures_allows_for_an_unseen_one():
    x = np.random.default_rng(4).uniform(0, 100, 2000)
    fit = binned(
        {"x": x}, **{"pass": "x + 3 * sin(1000 * x) > 30", "x": "x", "bins": list(range(0, 101, 2))}, fit="erf"
    ).fit
    assert fit.plateau.low == pytest.approx(0.158655 ** (1 / (x > fit.x95.value).sum()), abs=2e-5)


@pytest.mark.parametrize(
    "keys", [{"scaling": {"points": [20, 99]}}, {"scaling": {"points": [20, 99], "method": "bins"}}]
)
def test_a_scaling_line_goes_through_any_point(keys):
    random = np.random.default_rng(5)
    x = random.uniform(0, 100, 100_000)
    turn_on = {"score": "l1", "thresholds": [60, 30], "x": "x", "bins": list(range(0, 101, 2)), **keys}
    found = study_of({"x": x, "l1": x + random.normal(0, 5, len(x))}, turn_ons={"t": turn_on}).run().turn_ons["t"]
    assert (found.thresholds["30"].samples["s"].fit is None) == ("method" in keys["scaling"])
    for name, level in {"x20": 0.2, "x99": 0.99}.items():
        line = found.scaling["s"][name]
        assert line(45).value == pytest.approx(stats.norm(45, 5).ppf(level), abs=0.6)
        assert line(60).high - line(60).low == pytest.approx(line.points["60"].high - line.points["60"].low)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (["pass: a", "tis_tos: {tis: a, tos: a}"], "in place of pass"),
        (["tis_tos: {tis: a, tos: a}", "prescale: 2"], "does not go with tis_tos"),
        (["tis_tos: {tis: a, tos: a}", "peak: {mass: x, window: [1, 2]}"], "does not go with tis_tos"),
        (["pass: a", "prescale: 2", "peak: {mass: x, window: [1, 2]}"], "does not go with prescale"),
        (["pass: a", "peak: {mass: x, window: [2, 1]}"], "lower and then its upper end"),
        (["pass: a", "peak: {mass: x, window: [1, 2], template: zz}"], "there is no sample zz"),
        (["pass: a", "peak: {mass: x, window: [1, 2], template: d}"], "a template is a simulation"),
        (["pass: a", "scaling: {points: [90]}"], "at least two thresholds"),
        (["score: x", "thresholds: [1, 2]", "scaling: {points: [0.9]}"], "points"),
        (["pass: a", "floor: 0"], "has none"),
    ],
)
def test_impossible_keys_are_refused_at_their_line(tmp_path, keys, words):
    write(tmp_path / "a.root", x=[1.0], a=[True])
    lines = ["samples: {d: {role: data, files: a.root}}", "turn_ons:", "  t:", "    x: x", "    bins: [0, 1]"]
    lines += [f"    {key}" for key in keys]
    message = error_of(lambda: load(tmp_path, "\n".join(lines)))
    assert words in message and f"study.yaml:{len(lines)}" in message


def test_a_fit_to_a_few_entries_prints_nothing(capfd):
    random = np.random.default_rng(9)
    x = random.uniform(10, 70, 25)
    found = binned(
        {"x": x, "fired": x > random.normal(30, 4, 25)},
        **{"pass": "fired"},
        x="x",
        bins=list(range(10, 71, 5)),
        fit="tail",
    )
    assert found.fit.x50.known
    assert capfd.readouterr() == ("", "")
