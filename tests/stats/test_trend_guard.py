"""The guard against rare heavy events, against plain loops over the events."""

import math

import awkward as ak
import numpy as np
import pytest
from helpers import assert_same, load, write

import triggerstudy
from triggerstudy import Study

SLOPES = [0, 0.125, 0.25, 0.375, 0.5, 0.75, 1, 1.5, 2, 3, 5, 8]
ALPHA = (1 - 0.682689492137) / 2


def classes_of(weights, rare):
    """For each class from the lightest up: its rare events, all its events, and their mean |weight|."""
    exponents = np.frexp(np.abs(weights))[1]
    members = [(exponents == exponent) & (weights != 0) for exponent in np.unique(exponents[weights != 0])]
    return [(rare[own].sum(), own.sum(), np.abs(weights[own]).mean()) for own in members]


def by_trend(weights, rare):
    classes = classes_of(weights, rare)
    most = 0
    for first in range(len(classes) - 1):
        k, n, w = np.array(classes[first:]).T
        if not 1 <= k.sum() <= 10:
            continue
        logs = [-s * k @ np.log(w) - k.sum() * np.log(n @ w**-s) for s in SLOPES]
        for s, log in zip(SLOPES, logs):
            room = (1 - 2 * (max(logs) - log)) * (1 - k.sum() / n.sum())
            if max(logs) - log <= 0.5:
                count = k.sum() + math.sqrt(room * k.sum()) + room / 3
                most = max(most, count * (n @ w ** (1 - s)) / (n @ w**-s) - k @ w)
    return most


def flat_sample(seed=1, size=3000, fakes=3e-3):
    """Generated flat in pT, with a few light events that look hard."""
    random = np.random.default_rng(seed)
    pt = random.uniform(15, 600, size)
    online = np.where(random.random(size) < fakes, random.uniform(100, 400, size), pt * random.normal(1, 0.15, size))
    online = np.where(random.random(size) < fakes, 0, online)
    weights = (pt / 100) ** -5 * random.choice([1, -1, 0], size, p=[0.9, 0.05, 0.05])
    return {"pt": pt, "online": online.astype("float32"), "w": weights, "side": random.random(size) < 0.5}


def study_with(events, interval="clopper_pearson", sample=None, **keys):
    own = {
        "role": "background",
        "events": ak.Array(events),
        "weight": "w",
        **({"rate": "1 Hz"} if sample is None else sample),
    }
    return Study({"samples": {"b": own}, "statistics": {"interval": interval}, **keys})


def expected(weights, passes):
    """The plain interval, widened by the loops above."""
    events = {"w": weights, "passes": passes}
    plain = study_with(events, "unguarded", cuts={"c": "passes"}).run().cuts["c"].alone.background_efficiency
    value = np.clip(plain.value, 0, 1)
    low = min(plain.low, max(value - by_trend(weights, ~passes) / weights.sum(), 0))
    high = max(plain.high, min(value + by_trend(weights, passes) / weights.sum(), 1))
    return pytest.approx((plain.value, low, high), rel=1e-6, abs=1e-13)


EVENTS = flat_sample()
W = EVENTS["w"]
HARD = EVENTS["online"] > 150


def test_the_guard_widens_the_toy_on_both_sides():
    for cut, side in (("online > 150", "up"), ("online < 150", "down")):
        rows = [
            study_with(EVENTS, name, cuts={"c": cut}).run().cuts["c"].alone for name in ("clopper_pearson", "unguarded")
        ]
        guarded, plain = [getattr(row.background_efficiency.interval, side) for row in rows]
        assert guarded > 1.2 * plain


def test_every_view_of_cuts_and_a_category():
    results = study_with(EVENTS, cuts={"side": "side", "hard": "online > 150"}, categories={"one": "side"}).run()
    cut = results.cuts["hard"]
    side = EVENTS["side"]
    assert cut.alone.background_efficiency.interval == cut.alone.rate.interval == expected(W, HARD)
    assert cut.cumulative.rate.interval == expected(W, HARD & side)
    assert results.cuts["side"].n_minus_one.rate.interval == expected(W, HARD)
    in_category = results.categories["one"].cuts["hard"].alone
    assert in_category.background_efficiency.interval == expected(W[side], HARD[side])
    assert in_category.rate.interval == expected(W, HARD & side)
    # Its classes have the mean weights of all events.
    assert cut.relative.background_efficiency.high == pytest.approx(in_category.background_efficiency.high, rel=0.1)


@pytest.mark.parametrize("operator", [">", ">=", "<"])
def test_curves_and_working_points(operator):
    events = EVENTS | {"online": np.where(EVENTS["online"] > 0, np.round(EVENTS["online"], -1), np.nan)}
    cuts = {"side": "side", "c": {"cut": f"online {operator} 150", "at": "rate <= 0.001 Hz"}}
    curve = study_with(events, cuts=cuts).run().scans["c"]
    passes = {">": np.greater, ">=": np.greater_equal, "<": np.less}[operator]
    for own, needs in ((curve, True), (curve.n_minus_one, events["side"])):
        for number in range(0, len(own.thresholds), 17):
            assert own.rate[number].interval == expected(W, passes(events["online"], own.thresholds[number]) & needs)
        (point,) = own.working_points.values()
        assert point.row.rate.interval == expected(W, passes(events["online"], point.threshold) & needs)


@pytest.mark.parametrize("role", ["background", "signal"])
def test_menus_paths_groups_and_shares(role):
    paths = {"A": {"cut": "online > 150", "group": "g"}, "B": "online > 200 and side", "C": "pt > 500"}
    samples = {"b": {"role": role, "events": ak.Array(EVENTS), "weight": "w"}}
    menu = Study({"samples": samples, "menus": {"m": {"paths": paths}}}).run().menus["m"]
    figure = "efficiency" if role == "signal" else "background_efficiency"
    b = (EVENTS["online"] > 200) & EVENTS["side"]
    c = EVENTS["pt"] > 500
    assert getattr(menu.total, figure).interval == expected(W, HARD | c)
    assert getattr(menu.paths["B"], figure).interval == expected(W, b)
    assert getattr(menu.groups["g"], figure).interval == expected(W, HARD)
    assert getattr(menu.paths["A"], f"pure_{figure}").interval == expected(W, HARD & ~b & ~c)


def test_prescales_scale_the_guard_and_a_busy_prescaled_path_does_not_hide_it():
    paths = {"A": "online > 150", "B": {"cut": "online > 150", "prescale": 10}, "C": {"cut": "side", "prescale": 1e9}}
    rate_vs = {"all": {"x": "pt", "bins": [0, 1000]}}
    menu = study_with(EVENTS, menus={"m": {"paths": paths, "rate_vs": rate_vs}}).run().menus["m"]
    high = menu.paths["A"].rate.high
    assert menu.paths["B"].rate.high == pytest.approx(high / 10)
    assert menu.total.rate.high == pytest.approx(high, rel=1e-3)
    assert menu.rate_vs["all"].total[0].high == pytest.approx(menu.total.rate.high)
    assert menu.rate_vs["all"].paths["A"][0].high == pytest.approx(high)


def test_turn_on_bins():
    turn_on = {"pass": "online > 150", "x": "pt", "bins": [0, 120, 1000]}
    found = study_with(EVENTS, turn_ons={"t": turn_on}).run().turn_ons["t"].samples["b"]
    for estimate, inside in zip(found.efficiency, (EVENTS["pt"] < 120, EVENTS["pt"] >= 120)):
        assert estimate.interval == expected(W[inside], HARD[inside])
    assert found.integrated.interval == expected(W, HARD)


def test_objects_and_candidates():
    jets = {"w": W, "Jet": ak.unflatten(ak.zip({"e": EVENTS["online"]}), 1)}
    of_objects = study_with(jets, sample={}, cuts={"c": "j.e > 150"}, **{"for": "j in Jet"}).run()
    row = of_objects.cuts["c"].alone
    assert row.background_efficiency.interval == expected(W, HARD)
    assert row.background_yield.high == pytest.approx(row.background_efficiency.high * W.sum())

    rows = {"w": W.repeat(2), "id": np.arange(len(W)).repeat(2), "e": np.outer(EVENTS["online"], [0.5, 1]).ravel()}
    results = study_with(
        rows, sample={"event_id": ["id"], "rate": "1 Hz"}, cuts={"c": {"cut": "e > 150", "at": "rate <= 0.001 Hz"}}
    ).run()
    assert results.cuts["c"].alone.rate.interval == expected(W, HARD)
    (point,) = results.scans["c"].working_points.values()
    assert point.row.rate.interval == expected(W, EVENTS["online"] > point.threshold)


@pytest.mark.parametrize("prescale", [1, 1e6])
def test_a_grid_scan_and_the_optimiser_agree_with_a_run(prescale):
    signal = {"role": "signal", "events": ak.Array(flat_sample(2, 500))}
    samples = {"s": signal, "b": {"role": "background", "events": ak.Array(EVENTS), "weight": "w", "rate": "1 Hz"}}
    paths = {"A": "online > t", "B": {"cut": "pt < 30 and side", "prescale": prescale}}
    if prescale == 1:
        paths["B"] = "pt > 500"
    keys = {"samples": samples, "parameters": {"t": {"value": 150, "min": 150, "max": 250, "step": 50}}}
    keys |= {
        "menus": {"m": {"paths": paths}},
        "optimize": {"menu": "m", "maximize": "efficiency", "min_background_events": 0},
    }
    study = Study(keys)
    of_run = pytest.approx(study.run().menus["m"].total.rate.interval)
    assert study.scan(t=[150, 200]).selections["m"].figures["rate"][0].interval == of_run
    assert study.optimize().all_events.rate.interval == of_run


def test_arrays_and_the_purity_of_a_labelled_sample():
    labels = np.arange(len(W)) % 10 == 0
    row = triggerstudy.metrics(labels, HARD, weights=W)
    plain = triggerstudy.metrics(labels, HARD, weights=W, interval="unguarded")
    assert row.background_efficiency.interval == expected(W[~labels], HARD[~labels])
    assert row.purity.low < plain.purity.low


def test_the_result_depends_neither_on_chunks_nor_on_a_checkpoint(tmp_path):
    # In some files all weights are equal, which is counted in another way.
    write(tmp_path / "b1.root", basket=400, **EVENTS)
    for number, weight in ((2, 1.0), (3, 3000.0), (4, 3000.0)):
        write(tmp_path / f"b{number}.root", **flat_sample(number, 60) | {"w": np.full(60, weight)})
    text = """
    samples: {b: {role: background, files: FILES, weight: w, rate: 1 Hz}}
    cuts: {side: side, hard: online > 150}
    menus: {m: {paths: {A: online > 150, B: {cut: side, prescale: 100}}}}
    turn_ons: {t: {pass: online > 150, x: pt, bins: [0, 120, 1000]}}
    """
    parts = [EVENTS] + [flat_sample(n, 60) | {"w": np.full(60, w)} for n, w in ((2, 1.0), (3, 3000.0), (4, 3000.0))]
    write(tmp_path / "all.root", **{name: np.concatenate([part[name] for part in parts]) for name in EVENTS})
    at_once = load(tmp_path, text.replace("FILES", "all.root")).run()
    in_parts = load(tmp_path, text.replace("FILES", "b*.root"))
    for _ in range(2):
        assert_same(in_parts.run(chunk_size=400, cache=tmp_path / "cache"), at_once)


def test_the_floor_is_an_option_and_the_default_is_marked_without_it():
    events = flat_sample(fakes=0)
    weights = events["w"]
    passes = events["online"] > 150
    heaviest_class = np.frexp(np.abs(weights[passes]).max())[1]
    above = np.abs(weights) >= 2.0**heaviest_class
    allowed = (1 - ALPHA ** (1 / above.sum())) * np.abs(weights[above]).sum() / weights.sum()
    keys = {"cuts": {"c": "online > 150", "d": "online < 150"}}
    keys["turn_ons"] = {"t": {"pass": "online > 150", "x": "pt", "bins": [0, 1000]}}

    default = study_with(events, **keys).run()
    assert "none of the heaviest events of b passes" in default.cuts["c"].alone.rate.note
    assert "none of the heaviest events of b fails" in default.cuts["d"].alone.rate.note
    assert "none of the heaviest events passes" in default.turn_ons["t"].samples["b"].efficiency[0].note
    floored = study_with(events, "floor", **keys).run().cuts["c"].alone.rate
    assert floored.high == pytest.approx(floored.value + allowed)
    assert floored.high > 10 * default.cuts["c"].alone.rate.high and floored.note is None


def test_equal_weights_are_left_alone():
    events = EVENTS | {"w": np.full(len(W), 0.3)}
    keys = {"cuts": {"c": "online > 800"}}
    assert_same(study_with(events, **keys).run(), study_with(events, "unguarded", **keys).run())
    assert_same(study_with(events, "floor", **keys).run(), study_with(events, "unguarded", **keys).run())
