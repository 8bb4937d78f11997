"""Optimising objects and candidates, and samples with `only`, an exposure or a scale."""

import itertools
import math

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, load, random_events, two_samples, write

from triggerstudy import Study
from triggerstudy.optimize import exhaustive, object_walker
from triggerstudy.optimize.collect import in_training
from triggerstudy.stats.metrics import FIGURES, YIELD_FIGURES

PARAMETERS = {
    "a": {"value": 10, "min": 10, "max": 50, "step": 10},
    "b": {"value": 2, "min": 0.5, "max": 2.5, "step": 0.5},
}
POINTS = list(itertools.product(range(10, 51, 10), (0.5, 1, 1.5, 2, 2.5)))
UNCERTAINTY = 0.1
# Each cut on a jet, with the same in plain Python.
JET_CUTS = {
    "j.pt > a and abs(j.eta) < b": lambda j, a, b: j["pt"] > a and abs(j["eta"]) < b,
    "j.pt > a + 20 or abs(j.eta) > b": lambda j, a, b: j["pt"] > a + 20 or abs(j["eta"]) > b,
    "a < j.pt < a + 35 and j.eta > -b": lambda j, a, b: a < j["pt"] < a + 35 and j["eta"] > -b,
}


def study_with(samples, cut, goal="asimov", **keys):
    optimize = {"maximize": goal, "front": 0, "min_background_events": 1, **keys.pop("optimize", {})}
    content = {"samples": samples, "parameters": PARAMETERS, "cuts": {"cut": cut}, "optimize": optimize}
    return Study(content | {"statistics": {"background_uncertainty": UNCERTAINTY}} | keys)


def asimov(s, b, of_sample):
    """Equation 20 of Cowan's note on the discovery significance with a background uncertainty."""
    variance = (UNCERTAINTY * b) ** 2 + of_sample
    first = (s + b) * math.log((s + b) * (b + variance) / (b * b + (s + b) * variance))
    second = b * b / variance * math.log(1 + variance * s / (b * (b + variance)))
    return math.sqrt(2 * (first - second))


def goal_by_loop(signal, background):
    """Each is a list of (the weight that passes in an event, all its weight, whether it is for training)."""

    def scaled_to_whole(events):
        scale = sum(whole for _, whole, _ in events) / sum(whole for _, whole, trains in events if trains)
        return [scale * passed for passed, _, trains in events if trains]

    kept = scaled_to_whole(background)
    return asimov(sum(scaled_to_whole(signal)), sum(kept), sum(weight**2 for weight in kept))


def assert_as_run(best):
    run = best.study.run().cuts.selection
    for figure in (*FIGURES, *YIELD_FIGURES):
        found = getattr(best.all_events, figure).interval
        assert found == pytest.approx(getattr(run, figure).interval, nan_ok=True), figure
    for name, sample in best.all_events.samples.items():
        assert best.train.samples[name].passed + best.test.samples[name].passed == run.samples[name].passed
        assert sample.efficiency.interval == pytest.approx(run.samples[name].efficiency.interval)


@pytest.mark.parametrize("most_pairs", [0, 100], ids=["by steps", "by pairs"])
@pytest.mark.parametrize("cut", JET_CUTS)
def test_objects_against_a_plain_loop(cut, most_pairs, monkeypatch):
    monkeypatch.setattr(object_walker, "_MOST_PAIRS_PER_OBJECT", most_pairs)
    monkeypatch.setattr(object_walker, "_OBJECTS_IN_BATCH", 100)
    keys = {"weight": "w", "scale": 0.5}
    samples = two_samples(150, signal=keys, background=keys)
    events = {name: sample["events"].to_list() for name, sample in samples.items()}

    def goal_at(a, b):
        found = []
        for name, own in events.items():
            training = in_training(0, f"the array {name}", np.arange(len(own)))
            passed = [0.5 * event["w"] * sum(JET_CUTS[cut](jet, a, b) for jet in event["Jet"]) for event in own]
            found.append(list(zip(passed, [0.5 * event["w"] * len(event["Jet"]) for event in own], training)))
        return goal_by_loop(*found)

    best = study_with(samples, cut, **{"for": "j in Jet"}).optimize(chunk_size=110)
    assert best.goal_values["train"] == pytest.approx(max(goal_at(a, b) for a, b in POINTS))
    along_a = best.profiles["a"]
    assert along_a.train == pytest.approx([goal_at(a, best.parameters["b"]) for a in along_a.values])
    assert_as_run(best)


@pytest.mark.slow
@pytest.mark.parametrize("cut", JET_CUTS)
def test_the_local_search_takes_objects(cut, monkeypatch):
    study = study_with(two_samples(), cut, **{"for": "j in Jet"})
    exact = study.optimize()
    monkeypatch.setattr(exhaustive, "_MOST_WORK", 0)
    local = study.optimize()
    assert not local.exhaustive
    assert local.goal_values == pytest.approx(exact.goal_values)


def test_cuts_are_found_on_labelled_objects():
    samples = {"all": {"events": ak.Array(random_events(3, 800)), "is_signal": "j.pt > 30 and j.good", "weight": "w"}}
    optimize = {"maximize": "efficiency_purity", "variables": ["j.pt"], "front": 0}
    best = Study({"samples": samples, "for": "j in Jet", "optimize": optimize}).optimize()
    assert 29 < best.parameters["j_pt_min"] < 33
    assert_as_run(best)


def candidates(seed, hardness, size=400):
    events = random_events(seed, size, hardness)
    number = np.cumsum(np.random.default_rng(seed).random(size) < 0.4)
    return ak.Array(events | {"number": number, "w": 1 + number % 3})


def samples_of_candidates():
    keys = {"event_id": "number", "weight": "w", "where": "n > 0"}
    return {
        "s": {"role": "signal", "events": candidates(1, 2), **keys},
        "b": {"role": "background", "events": candidates(2, 1), **keys},
    }


def test_candidates_against_a_plain_loop():
    samples = samples_of_candidates()
    rows = {name: sample["events"].to_list() for name, sample in samples.items()}

    def goal_at(a, b):
        found = {name: [] for name in rows}
        for name, own in rows.items():
            training = in_training(0, f"the array {name}", np.arange(len(own)))
            for _, group in itertools.groupby(range(len(own)), key=lambda entry: own[entry]["number"]):
                entries = list(group)
                passes = any(own[i]["n"] > 0 and own[i]["met"] > a and own[i]["x"] > b for i in entries)
                weight = own[entries[0]]["w"]
                found[name].append((weight * passes, weight, training[entries[0]]))
        return goal_by_loop(*found.values())

    best = study_with(samples, "met > a and x > b").optimize(chunk_size=70)
    assert best.goal_values["train"] == pytest.approx(max(goal_at(a, b) for a, b in POINTS))
    assert_as_run(best)


def test_the_cuts_that_are_found_must_hold_for_one_candidate():
    optimize = {"maximize": "S / B", "variables": ["met", "x"], "front": 0}
    best = Study({"samples": samples_of_candidates(), "optimize": optimize}).optimize()
    assert len(best.cuts) == 2
    assert_as_run(best)


def test_a_menu_of_candidates():
    samples = samples_of_candidates()
    samples["b"]["rate"] = "1 kHz"
    menus = {"m": {"paths": {"A": "met > a + 30", "B": {"cut": "x > b", "prescale": 3}}}}
    optimize = {"menu": "m", "subject_to": "rate <= 450 Hz", "front": 0}
    best = Study({"samples": samples, "parameters": PARAMETERS, "menus": menus, "optimize": optimize}).optimize()
    run = best.study.run().menus["m"].total
    assert best.all_events.rate.interval == pytest.approx(run.rate.interval)
    assert best.all_events.efficiency.interval == pytest.approx(run.efficiency.interval)


@pytest.mark.parametrize("goal", ["efficiency_purity", "significance", "asimov", "signal_yield / sqrt(B)"])
def test_only_exposure_and_scale_through_the_saved_study(goal, tmp_path):
    events = {"s": random_events(1, 600, 2), "b": random_events(2, 1200)}
    for name, own in events.items():
        write(tmp_path / f"{name}.root", met=own["met"], x=own["x"], n=own["n"])
    text = f"""
        exposure: 2e20 POT
        statistics: {{background_uncertainty: {UNCERTAINTY}}}
        samples:
          s: {{files: s.root, role: signal, exposure: 1e21 POT, only: n > 0}}
          b: {{files: b.root, role: background, exposure: 4e20 POT, scale: 0.8, only: n > 1}}
        parameters: {PARAMETERS}
        cuts: {{cut: met > a and x > b}}
        categories: {{many: n > 3}}
        variations: {{heavier: {{up: {{weight: 2}}}}}}
        optimize: {{maximize: {goal}, subject_to: [background_yield <= 100, signal_yield >= 20], front: 0}}
    """
    best = load(tmp_path, text).optimize()
    assert_as_run(best)
    best.save(tmp_path / "out", plots=False)
    run = Study.load(tmp_path / "out" / "optimized.yaml").run().cuts.selection

    def passing(own, fewest):
        rows = zip(own["n"], own["met"], own["x"])
        return sum(n > fewest and met > best.parameters["a"] and x > best.parameters["b"] for n, met, x in rows)

    s = 0.2 * passing(events["s"], 0)
    b = 0.4 * passing(events["b"], 1)
    by_loop = {
        "efficiency_purity": s / (0.2 * sum(events["s"]["n"] > 0)) * s / (s + b),
        "significance": s / math.sqrt(s + b),
        "asimov": asimov(s, b, 0.4 * b),
        "signal_yield / sqrt(B)": s / math.sqrt(b),
    }
    assert best.goal_values["all_events"] == pytest.approx(by_loop[goal])
    assert run.asimov.value == pytest.approx(by_loop["asimov"])
    assert run.signal_yield.value >= 20
    assert run.background_yield.value <= 100


@pytest.mark.parametrize(
    ("loops", "keys"),
    [("j in Jet[pt > a]", {}), ("j in Jet", {"where": "j.pt > a"}), ("j in Jet", {"only": "met > a"})],
)
def test_a_free_parameter_may_not_decide_what_is_counted(loops, keys):
    study = study_with(two_samples(20, signal=keys), "j.eta < b", **{"for": loops})
    assert "a has a range, so it may not reach" in error_of(study.optimize)
