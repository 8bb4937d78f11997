"""A study that is run after another, much like it, reuses some work and never a stale number."""

import gc

import awkward as ak
import numpy as np
import pytest
from helpers import assert_same, error_of, random_events, study_of

from triggerstudy import Study
from triggerstudy.base.garbage import seldom_collecting
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.steps import Program
from triggerstudy.run import kept_decisions

X = np.arange(10.0)


def passing(study):
    return study.run().cuts["c"].alone.samples["s"].passed


def with_defaults(defaults, cut):
    sample = {"role": "signal", "events": ak.Array({"x": X}), "defaults": defaults}
    return Study({"samples": {"s": sample}, "cuts": {"c": cut}})


def test_an_unchanged_condition_is_compiled_once_and_still_uses_its_names(monkeypatch):
    study = study_of({"x": X}, define={"y": "x + shift"}, parameters={"shift": 1}, cuts={"c": "y == 3 or y == 4"})
    first = study.run()
    compiled = []
    monkeypatch.setattr(Compiler, "condition_in", lambda *arguments: compiled.append(arguments))
    assert study.run().cuts == first.cuts
    assert compiled == []


def test_a_parameter_or_a_define_behind_an_unchanged_text():
    study = study_of({"x": X}, define={"y": "x + shift"}, parameters={"shift": 0}, cuts={"c": "y > 5 and y < 50"})
    assert passing(study) == 4
    assert passing(study.replace(parameters={"shift": 2})) == 6
    assert passing(study.replace(define={"y": "x - shift - 1"})) == 3
    assert passing(study.replace(define={"x": "2 * x", "y": "x + shift"})) == 7
    assert passing(study) == 4


def test_a_function_or_a_decision_behind_an_unchanged_text():
    study = study_of({"x": X}, cuts={"first": "x > 5", "c": "not first"})
    assert passing(study) == 6
    assert passing(study.replace(cuts={"first": "x > 2"})) == 3
    for factor, expected in [(1, 4), (2, 7)]:
        changed = study.replace(cuts={"c": "f(x) > 5 and x < 50"}, functions={"f": lambda x, by=factor: by * x})
        assert passing(changed) == expected


@pytest.mark.parametrize("name", ["HLT_A", "HLT_*"])
def test_a_default_behind_an_unchanged_text(name):
    assert passing(with_defaults({name: True}, "HLT_A and x < 50")) == 10
    assert passing(with_defaults({name: False}, "HLT_A and x < 50")) == 0


def test_other_branches_behind_an_unchanged_text():
    assert passing(study_of({"x": X}, cuts={"c": "x == 1"})) == 1
    assert "x is not a define" in error_of(study_of({"y": X}, cuts={"c": "x == 1"}).run)


def test_a_pattern_without_a_match_is_refused_every_time():
    study = study_of({"x": X}, cuts={"c": "any(`HLT_*`)"})
    assert "matches HLT_*" in error_of(study.run)
    assert "matches HLT_*" in error_of(study.run)


@pytest.mark.parametrize("threshold", [0, 700, 10**6])
def test_the_garbage_collector_is_left_as_it_was(threshold):
    usual = gc.get_threshold()
    try:
        gc.set_threshold(threshold, 7, 8)
        with pytest.raises(ValueError, match="stop"), seldom_collecting(), seldom_collecting():
            raise ValueError("stop")
        assert gc.get_threshold() == (threshold, 7, 8)
    finally:
        gc.set_threshold(*usual)


# Decisions that are kept between runs

PAIR = "any(a.pt > {} and b.pt > {} for a in Jet for b in Mu)"
PATHS = {f"p{pt}": PAIR.format(pt, "soft" if pt % 2 else 9) for pt in range(20, 60)}


def menu_study(events, **options):
    samples = {"b": {"role": "background", "events": events}}
    return Study({"samples": samples, "parameters": {"soft": 5}, "menus": {"m": {"paths": PATHS}}}, **options)


@pytest.fixture
def few_events_are_kept(monkeypatch):
    monkeypatch.setattr(kept_decisions, "_FEWEST_EVENTS", 1)


@pytest.fixture
def decisions_found(monkeypatch, few_events_are_kept):
    """How many were known for each piece."""
    found = []
    only = Program.only

    def counting(program, slots):
        found.append(len(program.outputs) - len(slots))
        return only(program, slots)

    monkeypatch.setattr(Program, "only", counting)
    return found


@pytest.mark.slow
def test_edits_give_the_numbers_of_a_study_without_memory(decisions_found):
    events = ak.Array(random_events(3, 601))
    kept = menu_study(events)
    afresh = menu_study(events, memory_mb=0)
    edits = [
        {},
        {"menus": {"m": {"paths": {"new": "count(Jet) == 2"}}}},
        {"menus": {"m": {"paths": {"p20": PAIR.format(70, 3)}}}},
        {"menus": {"m": {"paths": {"p21": None}}}},
        {"parameters": {"soft": 15}},
        {"define": {"Jet_pt": "1.5 * Jet_pt"}},
        {"samples": {"b": {"events": ak.Array(random_events(4, 601))}}},
    ]
    for edit in edits:
        kept = kept.replace(**edit)
        afresh = afresh.replace(**edit)
        assert_same(kept.run(chunk_size=400), afresh.run(chunk_size=400))
    assert decisions_found[:4] == [0, 0, len(PATHS), len(PATHS)]
    assert decisions_found[4:6] == [len(PATHS), len(PATHS)]  # the new path, and all old ones but that with the edit


def test_events_that_are_changed_in_place_are_evaluated_again(decisions_found):
    x = np.arange(100.0)
    study = study_of({"x": x}, cuts={"c": "x == 1"}, menus={"m": {"paths": {f"p{n}": f"x == {n}" for n in range(40)}}})
    assert passing(study) == 1
    x[:10] = 1
    assert passing(study) == 10
    assert decisions_found == [0, 0]


def test_a_function_is_asked_again(few_events_are_kept):
    factors = [1]
    paths = {f"p{n}": f"x == {n}" for n in range(40)}
    study = study_of({"x": X}, menus={"m": {"paths": paths}})
    study = study.replace(cuts={"c": "f(x) > 5 and x < 50"}, functions={"f": lambda x: factors[-1] * x})
    assert passing(study) == 4
    factors.append(2)
    assert passing(study) == 7
