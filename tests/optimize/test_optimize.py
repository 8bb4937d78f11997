"""The optimiser against brute force, in which every point of the grid is an ordinary evaluation of the cuts."""

from itertools import product

import awkward as ak
import numpy as np
import pytest
from helpers import cli, error_of, load, random_events, two_samples, write

from triggerstudy import Optimization, Study
from triggerstudy.optimize import exhaustive
from triggerstudy.optimize.collect import in_training

RANGES = {
    "t": {"value": 12, "min": 10, "max": 70, "step": 15},
    "u": {"value": 20, "min": 5, "max": 50, "step": 15},
    "v": {"value": 1, "min": 0.5, "max": 2.5, "step": 1},
    "p": {"value": 2, "min": 0, "max": 4, "step": 2},
}
CUTS = [
    ["met > t", "x > v", "count(Jet.pt > u) >= 2"],
    ["any(a.pt > t and b.pt > u and delta_r(a, b) > v for a in Jet for b in Mu)"],
    ["sum(Jet[pt > u and abs(eta) < v].pt) > 2 * t"],
    ["u < met < t + 40", "not any(Mu.eta > v)"],
    ["any(Jet.pt > t) or met > t + u", "Jet[abs(eta) < v][0].pt > 15"],
    ["count(Jet[pt > u and eta < v]) >= 2", "met - t > 0"],
    ["any(j.pt > u and met > t for j in Jet) and all(Mu.pt < 100 / v)"],
]
MENUS = [
    {"A": "met > t", "B": "any(Mu.pt > u)", "C": "x > v + 1"},
    {"A": "any(Jet.pt > t + 30)", "B": "count(Jet.pt > t) >= 2 and met > u", "C": {"cut": "x > v", "prescale": 5}},
    {
        "A": {"cut": "met > u", "prescale": "p", "seed": "L"},
        "B": {"cut": "any(a.pt > t and b.pt > u for a in Jet for b in Jet)", "seed": "L"},
    },
    {"A": "u < met < u + 10", "B": {"cut": "x > v", "prescale": "p"}, "C": "any(Mu.pt > t)"},
]


def problem(selection, seed=0, budget=0.25):
    keys = {"cuts": {f"c{i}": cut for i, cut in enumerate(selection)}}
    optimize = {"subject_to": f"background_efficiency.value <= {budget}", "front": 4}
    if isinstance(selection, dict):
        has_seed = any("seed" in path for path in selection.values() if isinstance(path, dict))
        seeds = {"L": {"cut": "n > 0", "prescale": 2}} if has_seed else {}
        keys = {"menus": {"m": {"seeds": seeds, "paths": selection}}}
        optimize["menu"] = "m"
    samples = two_samples(500, signal={"weight": "w"})
    return Study({"samples": samples, "parameters": RANGES, "statistics": {"seed": seed}, "optimize": optimize, **keys})


def on_half(study, training):
    """The same study on one half's events, with `where` doing the choosing."""
    samples = {}
    for name, sample in study.config.samples.items():
        chosen = (
            in_training(study.config.statistics.seed, f"the array {name}", np.arange(len(sample.events))) == training
        )
        samples[name] = {"events": ak.with_field(sample.events, chosen, "chosen"), "where": "chosen"}
    return study.replace(samples=samples)


def selection_row(study, parameters):
    results = study.replace(parameters=parameters).run(workers=1)
    return results.menus["m"].total if results.menus else results.cuts.selection


@pytest.mark.parametrize("selection", [CUTS[3], *MENUS[1:3]], ids=["window", "shared parameter", "prescales"])
def test_the_optimum_and_its_profiles_are_what_an_ordinary_run_gives(selection):
    study = problem(selection).replace(optimize={"front": 0})
    result = study.optimize()
    training = on_half(study, True)
    expected = selection_row(training, result.parameters)
    assert result.train.background_efficiency.interval == pytest.approx(expected.background_efficiency.interval)
    for name, profile in result.profiles.items():
        expected = selection_row(training, result.parameters | {name: profile.values[-1]})
        assert profile.train[-1] == pytest.approx(expected.efficiency.value, abs=1e-9)


def test_the_local_search_agrees_with_the_exhaustive_one(monkeypatch):
    study = problem(MENUS[0]).replace(optimize={"front": 2})
    exact = study.optimize()
    monkeypatch.setattr(exhaustive, "_MOST_WORK", 0)
    local = study.optimize()
    assert exact.exhaustive and not local.exhaustive
    assert local.goal_values["train"] == pytest.approx(exact.goal_values["train"])


@pytest.mark.slow
@pytest.mark.parametrize("selection", [*CUTS, *MENUS], ids=lambda selection: str(selection)[:60])
def test_both_searches_reach_the_brute_force_optimum(selection, monkeypatch):
    study = problem(selection)
    result, training = study.optimize(chunk_size=300), on_half(study, True)
    grids = {name: study.config.parameters[name].grid() for name in result.parameters}
    rows = [selection_row(training, dict(zip(grids, values))) for values in product(*grids.values())]
    feasible = [row for row in rows if row.samples["b"].passed >= 10 and row.background_efficiency.value <= 0.25]
    best = max(row.efficiency.value for row in feasible)
    assert result.exhaustive and result.train.efficiency.value == pytest.approx(best)
    for half, parameters, row in [
        (False, result.parameters, result.test),
        (False, result.start_parameters, result.start),
        (False, result.front.points[-1].parameters, result.front.points[-1].test),
    ]:
        expected = selection_row(on_half(study, half), parameters)
        assert [s.passed for s in row.samples.values()] == [s.passed for s in expected.samples.values()]
        assert row.efficiency.interval == pytest.approx(expected.efficiency.interval)
    for name, profile in result.profiles.items():
        expected = selection_row(training, result.parameters | {name: profile.values[0]})
        assert profile.train[0] == pytest.approx(expected.efficiency.value, abs=1e-9)
    monkeypatch.setattr(exhaustive, "_MOST_WORK", 0)
    local = study.optimize()
    assert not local.exhaustive and local.train.efficiency.value == pytest.approx(best)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_local_search_comes_within_a_percent_on_random_finer_problems(seed, monkeypatch):
    random = np.random.default_rng(seed)
    tests = random.permutation(
        ["met > a", "any(Jet.pt > b)", "any(Mu.pt > c)", "count(Jet.pt > d) >= 2", "x > e / 20"]
    )[:4].tolist()
    study = problem(tests if seed % 2 else dict(zip("ABCD", tests)), seed, round(random.uniform(0.03, 0.3), 3))
    fine = {name: {"value": 50, "min": 0, "max": 120, "step": 10 if seed % 2 == 0 else 5} for name in "abcde"}
    study = study.replace(parameters=fine, optimize={"front": 0})
    exact = study.optimize()
    monkeypatch.setattr(exhaustive, "_MOST_WORK", 0)
    assert (
        exact.exhaustive and 0.99 <= study.optimize().train.efficiency.value / exact.train.efficiency.value <= 1 + 1e-9
    )


def asimov_of(row):
    """With the variance of the background's unweighted count, in the formula's usual form."""
    s, b = row.confusion.tp, row.confusion.fp
    variance = b**2 / row.samples["b"].passed
    first = (s + b) * np.log((s + b) * (b + variance) / (b**2 + (s + b) * variance))
    second = b**2 / variance * np.log(1 + variance * s / (b * (b + variance)))
    return np.sqrt(2 * (first - second))


@pytest.mark.parametrize(
    ("goal", "limit", "value", "holds"),
    [
        ("purity", "efficiency >= 0.3", lambda r: r.purity.value, lambda r: r.efficiency.low >= 0.3),
        ("efficiency(s)", "purity >= 0.65", lambda r: r.efficiency.value, lambda r: r.purity.low >= 0.65),
        ("f1", "1 / background_efficiency > 8", lambda r: r.f1.value, lambda r: r.background_efficiency.high < 1 / 8),
        ("significance", None, lambda r: r.confusion.tp / np.sqrt(r.confusion.tp + r.confusion.fp), lambda r: True),
        ("asimov", None, asimov_of, lambda r: True),
    ],
)
def test_goals_and_cautious_constraints(goal, limit, value, holds):
    result = problem(CUTS[0]).replace(optimize={"maximize": goal, "subject_to": limit}).optimize()
    assert holds(result.train) and result.goal_values["train"] == pytest.approx(value(result.train))
    for name, profile in result.profiles.items():
        assert np.max(profile.train[profile.feasible]) == pytest.approx(result.goal_values["train"]), name


def test_a_limit_on_one_paths_rate():
    study = problem(MENUS[0]).replace(
        samples={"b": {"rate": "1 kHz"}}, optimize={"subject_to": ["rate <= 0.4 kHz", "rate(A) <= 90 Hz"]}
    )
    result = study.optimize()
    assert result.parameters["t"] == 70 and result.train.rate.high <= 400
    assert result.path_rates["A"]["test"].value < result.path_rates["A"]["start"].value


def test_the_optimum_never_rests_on_no_background_or_a_negative_yield():
    x = np.linspace(0, 10, 2000)
    samples = {
        "s": {"role": "signal", "events": ak.Array({"x": x + 5})},
        "b": {"role": "background", "events": ak.Array({"x": x}), "weight": "where(x > 9.5, -1, 1)"},
    }
    parameters = {"t": {"value": 0, "min": 0, "max": 15, "step": 0.25}}
    result = Study(
        {"samples": samples, "parameters": parameters, "cuts": {"c": "x > t"}, "optimize": {"maximize": "purity"}}
    ).optimize()
    assert result.train.confusion.fp > 0 and 8.5 <= result.parameters["t"] <= 9


@pytest.mark.slow
def test_variables_get_a_direction_a_window_or_no_cut():
    random = np.random.default_rng(1)
    signal = {"peak": random.normal(50, 2, 8000), "low": random.exponential(1, 8000), "noise": random.random(8000)}
    background = {
        "peak": random.uniform(0, 100, 8000),
        "low": random.exponential(8, 8000),
        "noise": random.random(8000),
    }
    both = ak.Array(
        {key: np.concatenate([signal[key], background[key]]) for key in signal} | {"y": np.arange(16_000) < 8000}
    )
    optimize = {"variables": list(signal), "subject_to": "background_efficiency <= 0.02", "front": 0}
    result = Study({"samples": {"mc": {"is_signal": "y", "events": both}}, "optimize": optimize}).optimize()
    assert result.cuts == {"peak": "peak_min < peak < peak_max", "low": "low < low_max"}
    assert result.study.run().cuts.selection.samples["mc"].passed == sum(
        row.samples["mc"].passed for row in (result.train, result.test)
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"optimize": {"subject_to": ["efficiency > 0.9", "purity > 0.99"]}}, "The closest is t = "),
        ({"optimize": {"subject_to": "rate < 1 kHz"}}, "needs a background with a rate"),
        ({"optimize": {"maximize": "efficency"}}, "Did you mean efficiency?"),
        ({"optimize": {"maximize": "efficiency(z)"}}, "no sample z"),
        ({"optimize": {"subject_to": "purity"}}, "expected a comparison"),
        ({"define": {"d": "met > t"}, "samples": {"s": {"where": "d"}}}, "may not reach where"),
        ({"cuts": {"c0": "met > 1", "c1": None, "c2": None}}, "nothing is free"),
        ({"cuts": {"c0": "met + t * u > 1"}, "parameters": {"t": {"step": 0.1}, "u": {"step": 0.1}}}, "limit of 5,000"),
    ],
)
def test_refusals(changes, words):
    assert words in error_of(problem(CUTS[0]).replace(**changes).optimize)


TEXT = """# My study
include:  shared.yaml
samples:
    s:   {role: signal, files: [s_1.root, 's_[2].root']}   # two files
    b:
        role: background
        files: b.root

parameters:
    t: {value: 12,   min: 10, max: 70, step: 1}   # GeV
cuts:
    met: met > t
menus:
    m:
        parameters: {t: 13}
        paths: {A: met > t, B: any(Mu.pt > u)}
optimize:
    subject_to: [background_efficiency <= 0.2]
    front: 3
"""
VARIABLES = "    variables:\n      - x\n      - max(Jet.pt) + 1\n"


@pytest.fixture
def folder(tmp_path):
    for name, seed, hardness in (("s_1", 1, 2), ("s_2", 2, 2), ("b", 3, 1)):
        write(tmp_path / f"{name}.root", 300, **random_events(seed, 1000, hardness))
    (tmp_path / "shared.yaml").write_text("parameters:\n  u: {value: 20, min: 5, max: 90, step: 5}\n")
    return tmp_path


@pytest.mark.parametrize("extra", ["", "    menu: m\n", pytest.param(VARIABLES, marks=pytest.mark.slow)])
def test_optimized_yaml_keeps_the_layout_and_gives_the_counts_that_were_seen(folder, extra):
    load(folder, TEXT + extra)
    cli("optimize", folder / "study.yaml", "-o", out := folder / "deep/out", "--no-plots")
    result, text = Optimization.load(out), (out / "optimized.yaml").read_text()
    assert all(
        part in text
        for part in (
            "# My study\n",
            "]}   # two files\n    b:\n        role",
            ",   min: 10, max: 70, step: 1}   # GeV\n",
        )
    )
    results = Study.load(out / "optimized.yaml").run()
    row = results.menus["m"].total if "menu" in extra else results.cuts.selection
    assert all(
        row.samples[name].passed == result.train.samples[name].passed + result.test.samples[name].passed
        for name in "sb"
    )
    cli("optimize", out / "optimized.yaml", "-o", out, "--no-plots")
    assert (out / "optimized.yaml").read_text() == text and (out / "optimized-2.yaml").exists()


def test_the_split_follows_the_seed_and_the_files_not_their_names_order_or_chunks(folder):
    study = load(folder, TEXT)
    first = study.optimize()
    (folder / "s_1.root").rename(folder / "z.root")
    study = study.replace(samples={"s": {"files": [folder / "s_2.root", folder / "z.root"]}})
    again = study.optimize(chunk_size=77, workers=3)
    assert (again.parameters, again.train.samples["s"].passed) == (first.parameters, first.train.samples["s"].passed)
    totals = {study.replace(statistics={"seed": seed}).optimize().train.samples["s"].total for seed in range(4)}
    assert len(totals) > 1 and all(900 < total < 1100 for total in totals)


@pytest.mark.parametrize("is_exhaustive", [True, False])
@pytest.mark.parametrize("switch", [{"prescale": 0}, {"seed": "Off"}])
def test_a_path_that_is_switched_off_keeps_its_threshold(monkeypatch, switch, is_exhaustive):
    monkeypatch.setattr(exhaustive.ExhaustiveSearch, "is_affordable", is_exhaustive)
    seeds = {"Off": {"cut": "n > 0", "prescale": 0}} if "seed" in switch else {}
    paths = {"A": "any(Mu.pt > u)", "B": {"cut": "met > t and any(Mu.pt > u)", **switch}}
    study = Study(
        {
            "samples": two_samples(500),
            "parameters": {name: RANGES[name] for name in "tu"},
            "menus": {"m": {"seeds": seeds, "paths": paths}},
            "optimize": {"menu": "m", "subject_to": "background_efficiency.value <= 0.2", "front": 3},
        }
    )
    best = study.optimize()
    assert best.parameters["u"] != 20
    assert {point.parameters["t"] for point in (best, *best.front.points)} == {12}
    assert list(best.profiles["t"].values) == [10, 12, 25, 40, 55, 70]
    assert "Left as they are, since their paths are switched off: t." in best.notes


def test_a_wider_range_is_not_advised_where_the_goal_is_flat():
    found = {}
    for cut in ("met > t and x > 1", "met > t"):
        keys = {"menus": {"m": {"paths": {"A": "x > 1", "B": cut}}}, "optimize": {"menu": "m", "front": 2}}
        best = Study({"samples": two_samples(500), "parameters": {"t": RANGES["t"]}, **keys}).optimize()
        assert best.parameters["t"] in (10, 70)
        found[cut] = any("a wider one may do better" in note for note in best.notes)
    assert found == {"met > t and x > 1": False, "met > t": True}
