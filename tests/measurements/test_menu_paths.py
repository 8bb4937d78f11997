"""Patterns, stored bits, ORs of seeds, and prescales that are read for each event."""

import awkward as ak
import numpy as np
import pytest
from helpers import assert_same, error_of, two_samples, write

from triggerstudy import Results, Study
from triggerstudy.measurements.menus import count, profile_count
from triggerstudy.measurements.shared import patterns
from triggerstudy.run.entries import Entries

SIZE = 300
RANDOM = np.random.default_rng(3)
EVENTS = {name: RANDOM.random(SIZE) < 0.5 for name in ("a", "b", "c", "d", "k", "l", "m")} | {
    "w": RANDOM.exponential(1, SIZE),
    "ps": RANDOM.choice([0, 1, 2, 5], SIZE),
    "seed_ps": RANDOM.choice([1.0, 2.5], SIZE),
    "pu": RANDOM.integers(0, 20, SIZE),
    "event": np.arange(SIZE),
}
TANGLED = {
    "seeds": {"K": {"cut": "k", "prescale": 2}, "L": {"cut": "l", "prescale": "seed_ps"}, "m": {"prescale": 3}},
    "paths": {
        "A": {"cut": "a", "seed": "K or L", "group": ["g", "h"]},
        "B": {"cut": "b", "seed": "L OR m", "prescale": 2, "group": "g"},
        "C": {"cut": "c", "seed": ["K", "m"], "prescale": "ps"},
        "d": {"prescale": "ps", "group": "h"},
    },
    "rate_vs": {"pu": {"x": "pu", "bins": [0, 10, 20]}},
}


def study_of(menu, events=EVENTS, sample=None, **keys):
    background = {"role": "background", "events": ak.Array(events), "weight": "w", "rate": "1 kHz", **(sample or {})}
    return Study({"samples": {"b": background}, "menus": {"m": menu}, **keys})


@pytest.mark.slow
def test_ors_of_seeds_and_changing_prescales_agree_with_draws_event_by_event():
    random = np.random.default_rng(4)

    def drawn(fired, prescale):
        return EVENTS[fired] & (random.random((5000, SIZE)) * prescale < 1) & (np.asarray(prescale) > 0)

    def rate(accepted, among=slice(None)):
        return pytest.approx(1000 * np.average(accepted.mean(axis=0)[among], weights=EVENTS["w"][among]), abs=1.2)

    first, second, third = drawn("k", 2), drawn("l", EVENTS["seed_ps"]), drawn("m", 3)
    accepts = {
        "A": drawn("a", 1) & (first | second),
        "B": drawn("b", 2) & (second | third),
        "C": drawn("c", EVENTS["ps"]) & (first | third),
        "d": drawn("d", EVENTS["ps"]),
    }
    paths_on = np.sum(list(accepts.values()), axis=0)
    menu = study_of(TANGLED).run(chunk_size=170).menus["m"]
    assert menu.total.rate.value == rate(paths_on > 0)
    for number, (name, accepted) in enumerate(accepts.items()):
        assert menu.paths[name].rate.value == rate(accepted)
        assert menu.paths[name].pure_rate.value == rate(accepted & (paths_on == 1))
        assert list(menu.overlaps.both.value[number]) == [rate(accepted & other) for other in accepts.values()]
        assert menu.rate_vs["pu"].paths[name].value[0] == rate(accepted, EVENTS["pu"] < 10)
    assert menu.groups["g"].rate.value == rate(accepts["A"] | accepts["B"])
    assert menu.groups["h"].pure_rate.value == rate((paths_on > 0) & ~accepts["B"] & ~accepts["C"])
    assert menu.rate_vs["pu"].total.value[1] == rate(paths_on > 0, EVENTS["pu"] >= 10)
    assert sum(path.proportional_rate.value for path in menu.paths.values()) == pytest.approx(menu.total.rate.value)
    assert menu.paths["A"].samples["b"].passed == np.sum(EVENTS["a"] & (EVENTS["k"] | EVENTS["l"]))


def test_two_paths_behind_the_same_seeds_share_their_draws():
    seeds = {"A": {"cut": "x > 4", "prescale": 10}, "B": {"cut": "x > 7", "prescale": 2}}
    paths = {name: {"cut": "x > 2", "seed": "A or B"} for name in "PQ"}
    menu = study_of({"seeds": seeds, "paths": paths}, {"x": np.arange(10), "w": np.ones(10)}).run().menus["m"]
    assert menu.total.rate.value == pytest.approx(100 * (3 * 0.1 + 2 * (1 - 0.9 * 0.5)))
    assert menu.paths["P"].pure_rate.value == 0


def test_blocks_and_candidates_change_nothing(monkeypatch):
    whole = study_of(TANGLED).run()
    monkeypatch.setattr(count, "FIRINGS_AT_ONCE", 1500)
    monkeypatch.setattr(profile_count, "FIRINGS_AT_ONCE", 150)
    # Each event gets a first candidate in which nothing fires.
    doubled = {name: values.repeat(2) for name, values in EVENTS.items()}
    for name in "abcd":
        doubled[name][::2] = False
    assert_same(study_of(TANGLED, doubled, {"event_id": "event"}).run(), whole)


@pytest.mark.slow
def test_categories_add_up_and_variations_shift(tmp_path):
    keys = {
        "categories": {"pu": {"x": "pu", "bins": [0, 10, 20, 30]}},
        "variations": {"v": {"up": {"define": {"ps": "2 * ps"}}, "down": {"weight": "1 + 0 * w"}}},
    }
    results = study_of(TANGLED, **keys).run()
    menu = results.menus["m"]
    in_bins = [each.menus["m"].total.rate.value for each in results.categories["pu"].bins]
    assert sum(in_bins) == pytest.approx(menu.total.rate.value)
    assert menu.paths["d"].rate.systematic.down == pytest.approx(menu.paths["d"].rate.value / 2)
    results.save(tmp_path, plots=False)
    assert Results.load(tmp_path) == results


def test_a_constant_branch_gives_the_figures_of_that_prescale():
    events = EVENTS | {"ps": np.full(SIZE, 50)}
    fixed, read = (study_of({"paths": {"a": {"prescale": each}}}, events).run().menus["m"] for each in (50, "ps"))
    assert read.total.rate.interval == pytest.approx(fixed.total.rate.interval)
    assert read.paths["a"].rate.interval == pytest.approx(fixed.paths["a"].rate.interval)
    assert read.paths["a"].definition["prescale"] == "ps" and " ps " in repr(read)


def test_a_prescale_must_be_valid_only_where_its_path_fired():
    events = {"a": [False, True, True], "w": [1, 1, 1], "ps": [-1, 2, 0.5]}
    menu = {"paths": {"a": {"prescale": "ps"}}}
    assert "this is 0.5 in entry 2" in error_of(study_of(menu, events).run)
    assert study_of(menu, events | {"ps": [-1, 2, 2]}).run().menus["m"].total.rate.value == pytest.approx(1000 / 3)


def test_a_path_behind_unprescaled_seeds_keeps_its_curve():
    menu = {"seeds": {"k": {}, "l": {}}, "paths": {"P": {"cut": "pu > 5", "seed": "k or l", "at": "rate <= 200 Hz"}}}
    point = study_of(menu).run().menus["m"].paths["P"].curve.working_points["rate <= 200 Hz"]
    passes = (EVENTS["pu"] > point.threshold) & (EVENTS["k"] | EVENTS["l"])
    assert point.row.rate.value == pytest.approx(1000 * np.average(passes, weights=EVENTS["w"]))
    menu["seeds"]["k"] = {"prescale": 2}
    assert "differs between events" in error_of(study_of(menu).run)


@pytest.fixture
def with_bits(tmp_path):
    first = {"HLT_Mu_v7": [True, False], "HLT_MuEle_v1": [True, True], "HLT_Mu_Prescl": [5, 5], "HLT_pt": [1.0, 2.0]}
    second = {"HLT_Ele": [0, 1], "HLT_Mu_v8": [True, True], "HLT_Bad": [True, True]}
    files = [write(tmp_path / "a.root", **first), write(tmp_path / "b.root", **second)]
    return lambda **menus: Study(
        {"samples": {"b": {"role": "background", "files": files, "rate": "4 Hz"}}, "menus": menus}
    )


def test_patterns_pick_the_paths_that_each_file_has(with_bits):
    paths = {"HLT_Ele": {"prescale": 2}, "HLT_*": {}, "*Mu*": {"group": "mu"}, "*Ele": {"group": "e"}}
    paths |= {"HLT_Bad": None}
    results = with_bits(m={"paths": paths}, n={"extends": "m", "paths": {"HLT_Mu*": None}}).run()
    menu = results.menus["m"]
    assert {name: path.rate.value for name, path in menu.paths.items()} == {"HLT_Mu": 3, "HLT_MuEle": 2, "HLT_Ele": 0.5}
    assert {name: group.rate.value for name, group in menu.groups.items()} == {"mu": 4, "e": 2.5}
    assert menu.overlaps.both.value.tolist() == [[3, 1, 0.5], [1, 2, 0], [0.5, 0, 0.5]]
    assert "lack HLT_MuEle, HLT_Ele" in repr(menu)
    difference = results.compare().differences["n"]
    assert difference.removed == ["HLT_Mu", "HLT_MuEle"] and difference.change.rate.value == -3.5


def test_a_pattern_leaves_out_what_the_extended_menu_removed(with_bits):
    base = {"paths": {"HLT_*": {}, "HLT_Bad": None}}
    menus = with_bits(m=base, n={"extends": "m", "paths": {"HLT_*": {"prescale": 2}}}).run().menus
    assert {name: path.prescale for name, path in menus["n"].paths.items()} == dict.fromkeys(menus["m"].paths, 2)


def test_a_pattern_takes_no_counter_for_a_decision(tmp_path):
    path = write(tmp_path / "a.root", Mu=ak.Array([[{"pt": 1.0}], []]), HLT_Mu=[False, True])
    study = Study({"samples": {"s": {"role": "signal", "files": path}}, "menus": {"m": {"paths": {"*Mu": {}}}}})
    assert list(study.run().menus["m"].paths) == ["HLT_Mu"]


def test_a_menu_with_patterns_can_be_used_by_name(with_bits):
    study = with_bits(m={"paths": {"HLT_Mu*": {}}}, n={"paths": {"HLT_Mu": {}}})
    assert study.disagreements("m", "n/HLT_Mu").columns["entry"] == [1]


def test_a_path_that_a_pattern_finds_can_be_used_by_name(with_bits):
    study = with_bits(m={"paths": {"HLT_Mu*": {}}}, n={"paths": {"HLT_Mu": {}}})
    assert study.disagreements("m", "m/HLT_Mu").columns["entry"] == [1]
    assert study.replace(cuts={"c": "`m/HLT_Mu`"}).run().cuts["c"].alone.rate.value == 3


def test_a_path_without_a_cut_is_its_branch_in_any_version(with_bits):
    assert with_bits(m={"paths": {"HLT_Mu": {}}}).run().menus["m"].total.rate.value == 3


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        ({"HLT_Tau*": {}}, "HLT_Tau* matches no path"),
        ({"HLT_*": {}, "HLT_Muu": {"prescale": 0}}, "HLT_Muu matches no path"),
        ({"HLT_*": {}, "HLT_Badd": None}, "HLT_Badd matches no path"),
        ({"HLT_*": {}, "L1_*": None}, "L1_* matches no path"),
        ({"HLT_Ele": {}}, "HLT_Ele needs a cut, since it is no branch of"),
        ({"Singel": {"prescale": 2}}, "Did you mean Single?"),
        ({"Single": {"seed": "A or B"}}, "no seed A"),
    ],
)
def test_a_slip_in_a_name_is_an_error(with_bits, paths, words):
    base = {"paths": {"Single": "true"}}
    assert words in error_of(lambda: with_bits(base=base, m={"extends": "base", "paths": paths}).check())


def test_a_path_with_a_cut_may_have_a_star_in_its_name():
    results = (
        study_of({"paths": {"D*": "a", "D0": "b"}})
        .replace(menus={"n": {"extends": "m", "paths": {"D*": {"prescale": 2}}}})
        .run()
    )
    assert [path.prescale for path in results.menus["n"].paths.values()] == [2, 1]


@pytest.mark.parametrize(
    ("menu", "words"),
    [
        ({"paths": {"P": {"cut": "met > t", "prescale": "n"}}}, "read for each event"),
        (
            {
                "seeds": {"A": "n > 1", "B": {"cut": "x > 1", "prescale": 2}},
                "paths": {"P": {"cut": "met > t", "seed": "A or B"}},
            },
            "an OR of prescaled seeds",
        ),
    ],
)
def test_the_optimiser_refuses_what_it_cannot_do(menu, words):
    keys = {"parameters": {"t": {"value": 30, "min": 0, "max": 90}}, "optimize": {"menu": "m"}}
    assert words in error_of(Study({"samples": two_samples(50), "menus": {"m": menu}, **keys}).optimize)


def optimisable(paths, signal_bits=("HLT_B", "HLT_A"), defaults=None):
    """The samples have their bits in different orders."""
    random = np.random.default_rng(4)

    def events(bits, hardness):
        stored = {name: random.random(2000) < 0.2 for name in sorted(bits)}
        return {"met": random.exponential(hardness, 2000), **{name: stored[name] for name in bits}}

    samples = {
        "s": {"role": "signal", "events": events(signal_bits, 50), "defaults": defaults or {}},
        "b": {"role": "background", "events": events(("HLT_A", "HLT_B"), 15), "rate": "1 kHz"},
    }
    menus = {"m": {"paths": {"P": "met > t", **paths}}}
    goal = {"menu": "m", "subject_to": "rate <= 450 Hz", "front": 0}
    parameters = {"t": {"value": 30, "min": 0, "max": 90}}
    return Study({"samples": samples, "parameters": parameters, "menus": menus, "optimize": goal})


def test_a_pattern_is_optimised_as_its_paths_are_by_name():
    by_pattern = optimisable({"HLT_*": {}, "HLT_A": {"prescale": 5}}).optimize()
    by_name = optimisable({"HLT_B": {}, "HLT_A": {"prescale": 5}}).optimize()
    assert by_pattern.parameters == by_name.parameters
    assert by_pattern.test == by_name.test


def test_a_pattern_that_finds_other_paths_in_some_files_is_optimised_only_with_defaults():
    assert "has HLT_A." in error_of(optimisable({"HLT_*": {}}, signal_bits=["HLT_B"]).optimize)
    named = optimisable({"HLT_*": {}, "HLT_A": "HLT_A"}, signal_bits=["HLT_B"], defaults={"HLT_A": False})
    assert 25 < named.optimize().parameters["t"] < 50


def test_entries_that_only_share_a_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(patterns, "_MIXER", np.uint64(0))
    fired = np.random.default_rng(5).random((70, 40)) < 0.02
    found = patterns.patterns_of(fired, Entries(size=40))
    assert np.array_equal(found.fired[found.labels], fired.T)


@pytest.mark.slow
def test_a_large_menu_keeps_its_overlaps_without_intervals(tmp_path):
    fired = np.random.default_rng(2).random((300, 1000)) < np.where(np.arange(1000) % 9, 0.01, 0.3)
    weights = np.random.default_rng(3).normal(1, 0.7, 1000)
    results = study_of({"paths": {"p*": {}}}, {f"p{i}": bits for i, bits in enumerate(fired)} | {"w": weights}).run()
    both = results.menus["m"].overlaps.both
    assert both.value == pytest.approx(1000 * (fired * weights) @ fired.T / weights.sum(), rel=1e-5, abs=1e-9)
    assert results.save(tmp_path, plots=False).stat().st_size < 2e6
    assert Results.load(tmp_path) == results


def test_a_variation_of_a_later_sample_alone_is_measured_in_categories():
    x = np.arange(100.0)
    samples = {name: {"role": "background", "events": {"x": x}} for name in ("first", "second")}
    variations = {"scale": {"samples": "second", "up": {"define": {"x": "2 * x"}}}}
    keys = {"menus": {"m": {"paths": {"A": "x >= 50"}}}, "categories": {"all": "x >= 0"}, "variations": variations}
    efficiency = Study({"samples": samples, **keys}).run().categories["all"].menus["m"].total.background_efficiency
    assert efficiency.value == pytest.approx(0.5)
    assert efficiency.systematic.up == pytest.approx((50 + 75) / 200 - 0.5)
