"""N−1 curves, yields, categories and variations, against a plain event loop."""

import gc
import math

import awkward as ak
import numpy as np
import pytest
from helpers import assert_same, error_of, random_events, write
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score

from triggerstudy import Results, Study
from triggerstudy.run.entries import Entries
from triggerstudy.run.slices import Binning

ARRAYS = {"s": random_events(1, 500, 2), "b1": random_events(2, 700), "b2": random_events(3, 600, 1.3)}
EVENTS = {name: ak.Array(arrays).to_list() for name, arrays in ARRAYS.items()}
SCALES = {"s": 0.1, "b1": 2.0, "b2": 0.5}
CUTS = {"met": "met > t", "jet": "any(Jet.pt > 30)", "x": "x < 2.5"}


def decisions(event, t=20, jet_scale=1.0):
    return [event["met"] > t, any(jet["pt"] * jet_scale > 30 for jet in event["Jet"]), event["x"] < 2.5]


def selection(**keys):
    samples = {
        name: {"role": "signal" if name == "s" else "background", "events": ak.Array(arrays), "weight": "w"}
        | {"scale": SCALES[name], "where": "n > 0"}
        for name, arrays in ARRAYS.items()
    }
    return Study({"samples": samples, "parameters": {"t": 20}, "cuts": CUTS, **keys})


def total(names, keeps, power=1):
    return sum((SCALES[name] * e["w"]) ** power for name in names for e in EVENTS[name] if e["n"] > 0 and keeps(e))


def test_an_n_minus_one_curve_moves_one_threshold_with_the_other_cuts_applied():
    study = selection().replace(cuts={"met": {"at": "efficiency >= 0.3"}})
    results = study.run(chunk_size=170)
    curve = results.scans["met"].n_minus_one
    for figure, names in ((curve.efficiency, ["s"]), (curve.background_efficiency, ["b1", "b2"])):
        expected = [total(names, lambda e, t=t: all(decisions(e, t))) for t in curve.thresholds]
        assert figure.value == pytest.approx(np.array(expected) / total(names, lambda e: True))
    assert curve.chosen.row == results.cuts.selection
    point = curve.working_points["efficiency >= 0.3"]
    again = study.replace(parameters={"t": point.threshold}).run().cuts.selection
    assert again.purity.interval == pytest.approx(point.row.purity.interval) and again.efficiency.value >= 0.3
    assert results.scans["met"].working_points["efficiency >= 0.3"].threshold > point.threshold


def test_events_that_fail_other_cuts_rank_last_in_the_auc():
    results = selection(scans={"muons": "count(Mu)"}).replace(samples={name: {"weight": None} for name in ARRAYS}).run()
    rows = [(name, e) for name in EVENTS for e in EVENTS[name] if e["n"] > 0]
    labels, weights = [name == "s" for name, _ in rows], [SCALES[name] for name, _ in rows]
    scores = [e["met"] if all(decisions(e)[1:]) else -1 for _, e in rows]
    assert results.scans["met"].n_minus_one.auc.value == pytest.approx(
        roc_auc_score(labels, scores, sample_weight=weights)
    )
    scores = [len(e["Mu"]) if all(decisions(e)) else -1 for _, e in rows]
    assert results.scans["muons"].n_minus_one.auc.value == pytest.approx(
        roc_auc_score(labels, scores, sample_weight=weights)
    )


def test_a_cut_with_nothing_to_scan_gets_no_scan():
    results = selection(cuts={"same": "0 * x + 1 > 0", "window": "1 < x < 2", "flag": "n == 2", "met": "met > 5"}).run()
    assert list(results.scans) == ["met"]
    assert "has none or several" in error_of(selection(cuts={"w": {"cut": "1 < x < 2", "at": "purity > 0"}}).check)


def profiled_significance(s, b, variance):
    """From the likelihood of a count beside a control count that gives the background this variance."""
    tau = b / variance

    def nll(signal, background):
        return (
            signal + background * (1 + tau) - (s + b) * math.log(signal + background) - tau * b * math.log(background)
        )

    without_signal = optimize.minimize_scalar(lambda x: nll(0, x), bounds=(b / 2, 2 * (b + s)), options={"xatol": 1e-9})
    return math.sqrt(2 * (without_signal.fun - nll(s, b)))


@pytest.mark.parametrize("uncertainty", [None, 0.2])
def test_yields_and_significances(uncertainty):
    figures = selection(statistics={"background_uncertainty": uncertainty}).run().cuts.selection
    s, b = (total(names, lambda e: all(decisions(e))) for names in (["s"], ["b1", "b2"]))
    variance = total(["b1", "b2"], lambda e: all(decisions(e)), power=2) + ((uncertainty or 0) * b) ** 2
    assert figures.samples["b2"].yield_.value == pytest.approx(total(["b2"], lambda e: all(decisions(e))))
    assert (figures.signal_yield.value, figures.background_yield.value) == pytest.approx((s, b))
    assert figures.efficiency_purity.value == pytest.approx(figures.efficiency.value * figures.purity.value)
    assert figures.significance.value == pytest.approx(s / math.sqrt(s + b))
    assert figures.asimov.value == pytest.approx(profiled_significance(s, b, variance), rel=1e-5)


def test_categories_have_their_own_efficiencies_and_their_share_of_the_yields():
    categories = {"busy": "n > 3", "met": {"x": "met", "bins": [10, 30, 60]}, "muons": {"by": "count(Mu)"}}
    menus = {"m": {"paths": {"P": "x > 2"}}}
    results = selection(categories=categories, menus=menus).run(chunk_size=130)
    counts = sorted({len(e["Mu"]) for events in EVENTS.values() for e in events if e["n"] > 0})
    assert list(results.categories["muons"].values) == [str(count) for count in counts]
    cases = [(results.categories["busy"], lambda e: e["n"] > 3)]
    cases += [(results.categories["met"].bins[1], lambda e: 30 <= e["met"] < 60)]
    cases += [(results.categories["muons"].values[str(n)], lambda e, n=n: len(e["Mu"]) == n) for n in counts]
    for found, inside in cases:
        kept = total(["b1", "b2"], lambda e, inside=inside: inside(e) and all(decisions(e)))
        assert found.cuts.selection.background_yield.value == pytest.approx(kept)
        assert found.cuts.selection.samples["s"].total == sum(e["n"] > 0 and inside(e) for e in EVENTS["s"])
        assert found.menus["m"].total.samples["b1"].passed == sum(
            e["n"] > 0 and inside(e) and e["x"] > 2 for e in EVENTS["b1"]
        )
        if total(["b1", "b2"], inside) > 0:
            assert found.cuts.selection.background_efficiency.value == pytest.approx(kept / total(["b1", "b2"], inside))
    assert results.categories["busy"].scans["met"].n_minus_one.chosen.row == results.categories["busy"].cuts.selection


VARIATIONS = {
    "jets": {"up": {"define": {"Jet_pt": "1.25 * Jet_pt"}}, "down": {"define": {"Jet.pt": "0.75 * Jet.pt"}}},
    "slope": {"up": {"weight": "1 + 0.25 * n"}, "samples": ["s", "b1"]},
    "threshold": {"down": {"parameters": {"t": 10}, "weight": "1 + 0.125 * n"}},
}
EVERYTHING = {
    "scans": {"muons": {"score": "count(Mu)"}},
    "menus": {"m": {"paths": {"P": "any(Jet.pt > 50)", "Q": {"cut": "met > t", "prescale": 2}}}},
    "turn_ons": {"t": {"for": "j in Jet", "pass": "j.pt > 30", "x": "j.eta", "bins": [-3, 0, 3], "ratio": ["s", "b1"]}},
}


@pytest.fixture(scope="module")
def varied():
    return selection(variations=VARIATIONS, categories={"busy": "n > 3"}, **EVERYTHING).run(chunk_size=300)


@pytest.mark.parametrize(
    ("name", "direction", "change"),
    [
        ("jets", "up", {"define": {"Jet_pt": "1.25 * Jet_pt"}}),
        ("jets", "down", {"define": {"Jet_pt": "0.75 * Jet_pt"}}),
        ("slope", "up", {"samples": {name: {"weight": "w * (1 + 0.25 * n)"} for name in ["s", "b1"]}}),
        (
            "threshold",
            "down",
            {"parameters": {"t": 10}, "samples": {name: {"weight": "w * (1 + 0.125 * n)"} for name in ARRAYS}},
        ),
    ],
)
def test_a_variation_gives_what_the_changed_study_does(varied, name, direction, change):
    found = getattr(varied.variations[name], direction)
    expected = selection(**EVERYTHING).replace(**change).run()
    pairs = [
        (found.cuts["jet"].relative, expected.cuts["jet"].relative),
        (found.menus["m"].total, expected.menus["m"].total),
    ]
    for own, other in pairs:
        for figure in ("efficiency", "purity", "background_yield", "asimov"):
            assert getattr(own, figure).interval == pytest.approx(getattr(other, figure).interval)
    assert found.turn_ons["t"].samples["s"].passed == expected.turn_ons["t"].samples["s"].passed
    assert found.scans["jet"].auc.value == pytest.approx(expected.scans["jet"].auc.value)


def test_varied_curves_keep_the_nominal_thresholds(varied):
    nominal = varied.scans["jet"]
    up, down = (getattr(varied.variations["jets"], way).scans["jet"] for way in ("up", "down"))
    assert np.array_equal(up.thresholds, nominal.thresholds) and up.best_f1.threshold == nominal.best_f1.threshold
    expected = [total(["s"], lambda e, t=t: any(1.25 * j["pt"] > t for j in e["Jet"])) for t in nominal.thresholds]
    assert up.efficiency.value == pytest.approx(np.array(expected) / total(["s"], lambda e: True))
    others = [varied.variations["slope"].up.scans["jet"], varied.variations["threshold"].down.scans["jet"]]
    shifts = [np.minimum(up.efficiency.value, down.efficiency.value), *(curve.efficiency.value for curve in others)]
    expected = np.sqrt(sum(np.minimum(shift - nominal.efficiency.value, 0) ** 2 for shift in shifts))
    assert nominal.efficiency.systematic.down == pytest.approx(expected)


def paired_shift(names, inside, factor=lambda name, e: 1, **changes):
    """The shift in the efficiency of all cuts, and its error: Σ (d' − d)², with d = w (x − ε) / Σw."""
    rows = [(name, e) for name in names for e in EVENTS[name] if e["n"] > 0 and inside(e)]
    terms = []
    for varies in (False, True):
        w = np.array([SCALES[name] * e["w"] * (factor(name, e) if varies else 1) for name, e in rows])
        x = np.array([all(decisions(e, **(changes if varies else {}))) for _, e in rows])
        efficiency = (w * x).sum() / w.sum()
        terms.append((efficiency, w * (x - efficiency) / w.sum()))
    return terms[1][0] - terms[0][0], np.linalg.norm(terms[1][1] - terms[0][1])


@pytest.mark.parametrize(("figure", "names"), [("efficiency", ["s"]), ("background_efficiency", ["b1", "b2"])])
@pytest.mark.parametrize("in_category", [False, True])
def test_systematic_errors_add_paired_shifts_less_their_noise(varied, figure, names, in_category):
    def inside(event):
        return event["n"] > 3 or not in_category

    sources = [
        [paired_shift(names, inside, jet_scale=1.25), paired_shift(names, inside, jet_scale=0.75)],
        [paired_shift(names, inside, lambda name, e: 1 if name == "b2" else 1 + 0.25 * e["n"])],
        [paired_shift(names, inside, lambda name, e: 1 + 0.125 * e["n"], t=10)],
    ]
    found = getattr((varied.categories["busy"] if in_category else varied).cuts.selection, figure).systematic
    for size, side in ((found.down, -1), (found.up, 1)):
        furthest = [max(source, key=lambda shift, side=side: side * shift[0]) for source in sources]
        squares = sum(shift**2 - error**2 for shift, error in furthest if side * shift > 0)
        assert size == pytest.approx(math.sqrt(max(squares, 0)), rel=1e-3)
    if not in_category:
        error = getattr(varied.variations["jets"].up.cuts.selection, figure).shift_error
        assert error == pytest.approx(sources[0][0][1], rel=1e-3)


def test_a_category_of_all_events_has_the_systematic_errors_of_the_whole():
    results = selection(**EVERYTHING | {"categories": {"all": "n >= 0"}}, variations=VARIATIONS).run()
    for view in ("alone", "cumulative", "relative", "n_minus_one"):
        whole = getattr(results.cuts["jet"], view)
        found = getattr(results.categories["all"].cuts["jet"], view)
        pairs = [(getattr(found, name), getattr(whole, name)) for name in ("efficiency", "purity", "f1", "asimov")]
        for name, sample in whole.samples.items():
            pairs += [(found.samples[name].efficiency, sample.efficiency), (found.samples[name].yield_, sample.yield_)]
        for own, other in pairs:
            if other.known:
                assert vars(own.systematic) == pytest.approx(vars(other.systematic), rel=1e-6)


def test_a_factor_on_all_weights_shifts_yields_and_not_efficiencies():
    study = selection(luminosity="1 /pb", variations={"lumi": {"up": {"weight": 1.1}, "down": {"weight": 0.95}}})
    study = study.replace(samples={"s": {"scale": None, "cross_section": "1 pb"}})
    figures = study.run().cuts.selection
    for estimate in (figures.signal_yield, figures.samples["b1"].yield_):
        assert (estimate.systematic.down, estimate.systematic.up) == pytest.approx(
            (0.05 * estimate.value, 0.1 * estimate.value)
        )
    assert figures.efficiency.systematic.up == pytest.approx(0, abs=1e-9)


@pytest.mark.slow
def test_the_error_of_a_shift_is_its_scatter_in_toys():
    random = np.random.default_rng(0)
    size, toys = 600, 60
    samples = {
        role: {
            "role": role,
            "events": {
                "x": random.normal(mean, 1, size * toys),
                "noise": random.normal(0, 0.4, size * toys),
                "toy": np.arange(size * toys) % toys,
            },
        }
        for role, mean in (("signal", 1), ("background", 0))
    }
    variations = {"smear": {"up": {"define": {"x": "x + noise"}}}}
    study = Study({"samples": samples, "cuts": {"c": "x > 0.5 and noise < 9"}, "variations": variations})
    nominal, shifted = [], []
    for toy in range(toys):
        results = study.replace(samples={name: {"only": f"toy == {toy}"} for name in samples}).run()
        nominal.append(results.cuts.selection)
        shifted.append(results.variations["smear"].up.cuts.selection)
    for name in ("efficiency", "purity", "significance", "rejection_factor"):
        shifts = [getattr(after, name).value - getattr(before, name).value for before, after in zip(nominal, shifted)]
        errors = [getattr(after, name).shift_error for after in shifted]
        assert np.mean(errors) == pytest.approx(np.std(shifts), rel=0.25), name


def test_a_variation_acts_on_top_of_the_studys_own_correction():
    variations = {"jets": {"up": {"define": {"Jet.pt": "1.25 * Jet_pt"}}}}
    results = selection(define={"Jet_pt": "2 * Jet_pt"}, variations=variations).run()
    expected = sum(e["n"] > 0 and decisions(e, jet_scale=2.5)[1] for e in EVENTS["s"])
    assert results.variations["jets"].up.cuts["jet"].alone.samples["s"].passed == expected


def test_scale_factors_and_menus_get_systematic_errors(varied):
    def shift_of(pick):
        shifted = [pick(varied.variations["jets"].up), pick(varied.variations["jets"].down)]
        return max(abs(each.value - pick(varied).value) for each in shifted)

    for pick in (lambda r: r.turn_ons["t"].ratio.values[0], lambda r: r.menus["m"].paths["P"].efficiency):
        systematic = pick(varied).systematic
        assert max(systematic.up, systematic.down) >= shift_of(pick) > 0


def test_slices_are_saved_and_loaded_whole(varied, tmp_path):
    categories = {"one": "n > 3", "bins": {"x": "n", "bins": [0, 3, 9]}, "values": {"by": "n > 2"}}
    for results in (varied, selection(categories=categories).run()):
        (tmp_path / "results.json").write_text(results.to_json())
        assert Results.load(tmp_path) == results


@pytest.mark.slow
def test_slices_do_not_depend_on_files_chunks_or_the_cache(tmp_path):
    keys = {"variations": VARIATIONS, "categories": {"n": {"by": "n"}}, **EVERYTHING}
    files = {
        name: {"events": None, "files": write(tmp_path / f"{name}.root", basket=150, **arrays)}
        for name, arrays in ARRAYS.items()
    }
    assert_same(
        selection(**keys).replace(samples=files).run(chunk_size=200, cache=tmp_path / "cache"), selection(**keys).run()
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"variations": {"v": {"up": {"define": {"Jet_ptt": "2 * Jet_pt"}}}}}, "nothing uses Jet_ptt"),
        ({"variations": {"v": {"up": {"define": {"Mu_pt": "2 * Mu_pt"}}}}}, "nothing uses Mu_pt"),
        ({"variations": {"v": {"up": {"parameters": {"u": 1}}}}}, "no parameter u"),
        ({"variations": {"v": {"up": {"weight": 2}, "samples": "b3"}}}, "no sample b3"),
        ({"variations": {"v": {"up": {"weight": "1 / (n - 1)"}}}}, "variations.v.up.weight: the weight is"),
        ({"variations": {"v": {"samples": "s"}}}, "needs up, down or both"),
        ({"categories": {"c": {"x": "n"}}}, "x and bins go together"),
        ({"categories": {"c": {"by": "x"}}}, "more values than the limit"),
        ({"categories": {"c": "Jet.pt > 3"}}, "categories.c"),
    ],
)
def test_slips_are_refused(keys, words):
    assert words in error_of(lambda: selection(**keys).run())


def test_a_yield_of_equal_weights_has_the_binomial_interval():
    study = Study(
        {"samples": {"s": {"role": "signal", "events": {"x": np.arange(50)}, "scale": 2}}, "cuts": {"c": "x < 7"}}
    )
    binomial = stats.binomtest(7, 50).proportion_ci(0.682689492137)
    assert study.run().cuts.selection.signal_yield.interval == pytest.approx(
        (14, 100 * binomial.low, 100 * binomial.high)
    )


def exposed(study_exposure, **sample):
    samples = {"s": {"role": "signal", "events": {"x": np.arange(10)}, **sample}}
    return Study(
        {"samples": samples, "cuts": {"c": "x < 4"}, **({"exposure": study_exposure} if study_exposure else {})}
    )


@pytest.mark.parametrize(
    ("study", "sample", "factor"),
    [
        ("6e20 POT", {"exposure": "1.2×10²¹ pot"}, 0.5),
        ("2 days", {"exposure": "12 h", "scale": 3}, 12),
        (None, {"scale": 0.25}, 0.25),
    ],
)
def test_exposure_and_scale(study, sample, factor):
    results = exposed(study, **sample).run()
    assert (
        results.cuts.selection.signal_yield.value == pytest.approx(4 * factor) and results.samples["s"].unit == "events"
    )
    assert exposed(study, **sample).run(max_events=5).samples["s"].total == pytest.approx(10 * factor)


@pytest.mark.parametrize(
    ("study", "sample", "words"),
    [
        (None, {"exposure": "1 day"}, "needs the study's"),
        ("1e20 POT", {"exposure": "1 day"}, "the other is a time"),
        ("1 day", {"rate": "1 Hz"}, "a rate cannot be set beside"),
        ("1 ms", {}, "cannot read the unit"),
    ],
)
def test_exposures_that_do_not_fit_are_refused(study, sample, words):
    assert words in error_of(lambda: exposed(study, **sample))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "edges", [np.linspace(-2.4, 2.4, 49), [0, 1], [0, 1, 5, 6], [-np.inf, 0, np.inf], [1e8, 1e8 + 1]]
)
def test_equal_bins_are_found_as_a_search_finds_them(edges, dtype):
    stored_edges = np.array(edges, dtype)
    beside = [np.nextafter(stored_edges, dtype(way)) for way in (-np.inf, np.inf)]
    others = [np.nan, np.inf, -np.inf, 3e38, *np.random.default_rng(1).normal(0, 3, 500)]
    variable = np.concatenate([stored_edges, *beside, others]).astype(dtype)
    found = Binning(0, tuple(edges)).numbers([variable])
    assert found.tolist() == (np.searchsorted(stored_edges, variable, "right") - 1).tolist()


def test_categories_by_a_text_are_named_by_it():
    events = ak.Array({"process": ["ttbar", "W", "", "W", "ttbar", "W"], "x": [1, 2, 3, 4, 5, 6]})
    categories = {"stored": {"by": "process"}, "quoted": {"by": 'where(x > 4, "high", "low")'}}
    study = {"samples": {"s": {"role": "signal", "events": events}}, "cuts": {"x": "x > 3"}, "categories": categories}
    found = Study(study).run(chunk_size=2).categories

    def passed_and_total(category):
        rows = {key: each.cuts["x"].alone.samples["s"] for key, each in found[category].values.items()}
        return [(key, row.passed, row.total) for key, row in rows.items()]

    assert passed_and_total("stored") == [("W", 2, 3), ("ttbar", 1, 2)]
    assert passed_and_total("quoted") == [("high", 2, 2), ("low", 1, 4)]


@pytest.mark.parametrize("cut", ["x > 50", "x >= 50", "x < 50", "x <= 50"])
def test_a_scaled_placeholder_is_no_systematic_error(cut):
    x = np.concatenate([np.full(500, -999.0), np.random.default_rng(2).uniform(20, 100, 500)])
    scaled = {way: {"define": {"x": f"{factor} * x"}} for way, factor in (("up", 1.02), ("down", 0.98))}
    samples = {"s": {"role": "signal", "events": ak.Array({"x": x})}}
    results = Study({"samples": samples, "cuts": {"c": cut}, "variations": {"scale": scaled}}).run()
    systematic = results.scans["c"].efficiency.systematic
    assert 0.005 < max(systematic.up.max(), systematic.down.max()) < 0.03


def test_variations_leave_no_rows_for_the_garbage_collector():
    """It seldom runs, so every chunk's rows would pile up."""
    study = selection(variations=VARIATIONS, **EVERYTHING)
    gc.collect()
    gc.disable()
    try:
        study.run(workers=1)
        assert not [each for each in gc.get_objects() if type(each) is Entries]
    finally:
        gc.enable()
