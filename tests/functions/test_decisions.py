"""Cuts, paths and menus are used by their names."""

import numpy as np
import pytest
from helpers import error_of, lists, study_of, two_samples

from triggerstudy import Study

X = np.arange(10.0)
KEYS = {
    "parameters": {"t": 3},
    "cuts": {"high x": "x > t", "x": "x < 2", "odd and high": "`high x` and x % 2 == 1"},
    "menus": {
        "loose": {"seeds": {"S": "x < 8"}, "paths": {"A": {"cut": "`high x`", "seed": "S"}, "B": "x == 0"}},
        "tight": {"extends": "loose", "parameters": {"t": 5}, "paths": {"B": {"prescale": 0}, "C": "x == 1"}},
    },
}


@pytest.mark.parametrize(
    ("expression", "passing"),
    [
        ("`odd and high`", [5, 7, 9]),
        ("x > 8", [9]),  # the branch wins
        ("`loose/A`", [4, 5, 6, 7]),
        ("`tight/A`", [6, 7]),
        ("C or `tight/B`", [0, 1]),
        ("tight", [1, 6, 7]),
        ("loose and not tight", [0, 4, 5]),
    ],
)
def test_evaluate_knows_every_decision(expression, passing):
    assert X[study_of({"x": X}, **KEYS).evaluate(expression).to_numpy()].tolist() == passing


def test_faults():
    study = study_of({"x": X}, **KEYS)
    assert "Write `loose/A` or `tight/A`" in error_of(lambda: study.evaluate("A"))
    assert "depend on each other" in error_of(study.replace(cuts={"high x": "loose"}).check)


def test_a_definition_holds_the_decisions_that_it_names():
    results = study_of({"x": X}, **KEYS).replace(cuts={"new": "`tight/A`"}).run()
    assert results.cuts["odd and high"].definition["decision high x"] == "x > t"
    assert results.cuts["new"].definition["parameter t of tight/A"] == "5"


def test_decisions_follow_variations_and_objects():
    keys = {"for": "j in Jet", "cuts": {"hard": "j.pt > 10", "c": "hard and j.pt < 100"}}
    variations = {"scale": {"up": {"define": {"Jet_pt": "2 * Jet_pt"}}}}
    results = study_of({"Jet_pt": lists([[6, 20], [7]])}, variations=variations, **keys).run()
    assert results.cuts["c"].alone.samples["s"].passed == 1
    assert results.variations["scale"].up.cuts["c"].alone.samples["s"].passed == 3


def test_the_optimiser_leaves_another_menus_own_value_alone():
    def best(veto):
        keys = {
            "samples": two_samples(400),
            "parameters": {"t": {"value": 20, "min": 0, "max": 100, "step": 10}},
            "cuts": {"c": f"met > t and not {veto}"},
            "menus": {"m": {"parameters": {"t": 90}, "paths": {"A": "met > t"}}},
            "optimize": {"maximize": "significance"},
        }
        return Study(keys).optimize().parameters

    assert best("A") == best("met > 90")
