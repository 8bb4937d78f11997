"""What reaches an optimisation's figures, and what becomes of its result."""

import copy
import pickle
import tracemalloc

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, load, write
from optimize.toys import one_cut, sample

from triggerstudy import Optimization, Study
from triggerstudy.optimize import exhaustive

BUDGET = {"subject_to": "background_efficiency <= 0.1"}


def labelled_stream(optimize, **keys):
    """1 kHz, of which half is signal."""
    random = np.random.default_rng(0)
    label = np.arange(6000) % 2 == 0
    events = ak.Array({"x": random.normal(2 * label), "y": random.normal(2 * label), "label": label})
    grid = {"value": 0, "min": 0, "max": 5, "step": 0.05}
    study = {
        "samples": {"stream": {"events": events, "is_signal": "label", "rate": "1 kHz"}},
        "parameters": {"t": grid, "u": grid},
        "menus": {"m": {"paths": {"A": "x > t", "B": "y > u"}}},
        "optimize": {"menu": "m", "front": 0, **optimize},
    }
    return Study(study | keys), events


@pytest.mark.parametrize("weight_spread", [0, 0.5])
def test_each_half_is_scaled_to_the_whole(weight_spread):
    keys = {"weight_spread": weight_spread, "where": "x > -1"}
    best = one_cut({"maximize": "significance", "front": 2}, signal=keys, background=keys).optimize()
    whole = best.study.run().cuts.selection.confusion
    for half in (best.train, best.test, best.start, best.front.points[0].test):
        assert half.confusion.tp + half.confusion.fn == pytest.approx(whole.tp + whole.fn, rel=0.01)
        assert half.confusion.fp + half.confusion.tn == pytest.approx(whole.fp + whole.tn, rel=0.03)
    assert best.goal_values["test"] == pytest.approx(whole.tp / np.sqrt(whole.tp + whole.fp), rel=0.03)


def test_a_halfs_rate_is_its_share_of_the_input_rate_and_the_halves_share_no_event():
    best = one_cut({"subject_to": "rate <= 200 Hz"}, background={"rate": "2 kHz"}).optimize()
    train, test = best.train.samples["b"], best.test.samples["b"]
    assert train.total + test.total == 4000
    assert best.train.rate.value == pytest.approx(2000 * train.passed / train.total)
    assert best.test.rate.value == pytest.approx(2000 * test.passed / test.total)
    assert best.start.samples["b"].total == test.total != train.total
    assert 160 < best.train.rate.value < 200


@pytest.mark.parametrize("is_exhaustive", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_labelled_streams_rate_is_all_of_it_that_fires(is_exhaustive, monkeypatch):
    if not is_exhaustive:
        monkeypatch.setattr(exhaustive, "_MOST_WORK", 0)
    study, events = labelled_stream({"subject_to": ["rate <= 450 Hz", "rate(A) <= 200 Hz"]})
    best = study.optimize()
    first = events.x > best.parameters["t"]
    second = events.y > best.parameters["u"]
    assert 400 < 1000 * ak.mean(first | second) < 450
    assert 1000 * ak.mean(first) < 200
    assert best.path_rates["B"]["test"].value == pytest.approx(1000 * ak.mean(second), rel=0.06)


@pytest.mark.slow
def test_the_local_search_keeps_values_that_only_another_path_makes_feasible(monkeypatch):
    study, _ = labelled_stream({"subject_to": ["rate <= 450 Hz", "rate(A).value <= 1.1 * rate(B).value + 20 Hz"]})
    exact = study.optimize()
    monkeypatch.setattr(exhaustive, "_MOST_WORK", 0)
    assert study.optimize().goal_values["train"] == pytest.approx(exact.goal_values["train"], rel=0.005)


def test_a_paths_rate_is_behind_its_prescale():
    paths = {"A": "x > t", "B": {"cut": "x > -100", "prescale": 50}}
    optimize = {"menu": "m", "subject_to": "rate(A) <= 100 Hz"}
    best = one_cut(optimize, background={"rate": "1 kHz"}, menus={"m": {"paths": paths}}).optimize()
    assert best.path_rates["B"]["test"].value == pytest.approx(20)
    first = best.path_rates["A"]["test"].value
    assert best.test.rate.value == pytest.approx(first + (1000 - first) / 50)


def test_a_menus_own_parameters_reach_goals_and_constraints():
    optimize = {"menu": "m", "maximize": "gain * efficiency", "subject_to": "background_efficiency.value <= budget"}
    menus = {"m": {"parameters": {"budget": 0.05, "gain": 3}, "paths": {"A": "x > t"}}}
    study = one_cut(BUDGET).replace(parameters={"budget": 0.3, "gain": 1}, menus=menus, optimize=optimize)
    best = study.optimize()
    assert 0.045 < best.train.background_efficiency.value <= 0.05
    assert best.goal_values["test"] == pytest.approx(3 * best.test.efficiency.value)


def test_categories_leave_the_optimum_alone():
    plain = one_cut(BUDGET).optimize()
    sliced = one_cut(BUDGET, categories={"high": "x > 1"}).optimize()
    assert sliced.parameters == plain.parameters
    assert sliced.test == plain.test


def test_only_takes_the_samples_rate_with_it_and_where_does_not():
    def optimized(**keys):
        background = {"names": "xy", "rate": "1 kHz", **keys}
        return one_cut({"subject_to": "rate <= 100 Hz"}, background=background).optimize().test

    only = optimized(only="y > 0")
    assert only.samples["b"].total < 1100
    assert only.rate.value == pytest.approx(1000 * only.background_efficiency.value)
    where = optimized(where="y > 0")
    assert where.rate.value == pytest.approx(500 * where.background_efficiency.value, rel=0.06)


@pytest.mark.parametrize(
    "change",
    [
        {"menu": "m"},
        pytest.param({"variables": "y"}, marks=pytest.mark.slow),
        {"maximize": "purity"},
        {"subject_to": "background_efficiency <= 0.05"},
        {"min_background_events": 190},
        {"front": 3},
    ],
    ids=lambda change: next(iter(change)),
)
def test_every_key_changes_the_result(change):
    both = {"names": "xy"}
    study = one_cut(
        {"maximize": "f1 * purity**4"}, signal=both, background=both, menus={"m": {"paths": {"A": "y > t"}}}
    )
    before = study.optimize()
    after = study.replace(optimize=change).optimize()
    assert (after.parameters, len(after.front.points)) != (before.parameters, len(before.front.points))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"subject_to": "efficiency(d) > 0.5"}, "d is data"),
        ({"maximize": "efficiency(d)"}, "d is data"),
        ({"menu": "nothing"}, "no menu nothing"),
        ({"min_background_events": -1}, "min_background_events"),
        ({"variables": ["x", "x"]}, "listed twice"),
        ({"margin": 3}, "margin"),
    ],
)
def test_what_can_have_no_effect_is_refused(change, words):
    study = one_cut(BUDGET).replace(samples={"d": sample("data", 10, 0, seed=5)})
    assert words in error_of(lambda: study.replace(optimize=change).optimize())


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))])
def test_a_copy_keeps_its_study(duplicate):
    best = one_cut(BUDGET | {"front": 2}).optimize()
    other = duplicate(best)
    assert other == best
    assert repr(other) == repr(best)
    assert other.study.config.parameters["t"].value == best.parameters["t"]


def test_a_loaded_result_says_where_its_study_is(tmp_path):
    best = one_cut(BUDGET).optimize()
    best.save(tmp_path, plots=False)
    assert Optimization.load(tmp_path) == best
    assert "optimized.yaml" in error_of(lambda: Optimization.load(tmp_path).study)


def test_an_edited_optimized_yaml_is_kept(tmp_path):
    for name, role, mean in (("s", "signal", 2), ("b", "background", 0)):
        write(tmp_path / f"{name}.root", x=sample(role, 1000, mean, seed=0)["events"].x.to_numpy())
    text = """
samples: {s: {role: signal, files: s.root}, b: {role: background, files: b.root}}
parameters: {t: {value: 0, min: 0, max: 5, step: 0.1}}
cuts: {c: x > t}
optimize: {maximize: significance, front: 0}
"""
    best = load(tmp_path, text).optimize()
    out = tmp_path / "out"
    best.save(out, plots=False)
    best.save(out, plots=False)
    assert [path.name for path in out.glob("*.yaml")] == ["optimized.yaml"]
    edited = (out / "optimized.yaml").read_text() + "# mine\n"
    (out / "optimized.yaml").write_text(edited)
    best.save(out, plots=False)
    assert (out / "optimized.yaml").read_text() == edited
    assert best.study_path(out) == out / "optimized-2.yaml"
    assert Study.load(best.study_path(out)).config.parameters["t"].value == best.parameters["t"]


def test_a_parameter_named_like_a_column_hides_nothing():
    parameters = {"Goal": {"value": 0, "min": 0, "max": 3, "step": 0.5}}
    best = one_cut(BUDGET | {"front": 3}, parameters=parameters, cuts={"c": "x > Goal"}).optimize()
    columns = best.front.tables()[0].columns
    assert columns["Goal (2)"] == [point.parameters["Goal"] for point in best.front.points]
    assert [cell.value for cell in columns["Goal"]] == [point.goal for point in best.front.points]


def peak_bytes_of(study):
    tracemalloc.start()
    try:
        study.optimize(workers=1)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_memory_does_not_grow_as_samples_times_grid_points():
    samples = {f"b{i}": sample("background", 100, 0, seed=i, names="xyz") for i in range(200)}
    study = {
        "samples": {"s": sample("signal", 1000, 1, seed=0, names="xyz"), **samples},
        "parameters": {f"t_{name}": {"value": 0, "min": -1, "max": 2, "step": 0.075} for name in "xyz"},
        "cuts": {name: f"{name} > t_{name}" for name in "xyz"},
        "optimize": {"maximize": "significance", "front": 0},
    }
    assert peak_bytes_of(Study(study)) < 400e6


@pytest.mark.slow
def test_memory_does_not_explode_with_many_short_ranges():
    parameters = {f"t{i}": {"value": 0.5, "min": 0, "max": 1, "step": 1} for i in range(12)}
    study = one_cut(
        {"maximize": "significance"}, parameters=parameters, cuts={name: f"x > {name}" for name in parameters}
    )
    assert peak_bytes_of(study) < 200e6
