"""A study that is run after another, much like it, reuses some work and never a stale number."""

import gc

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, study_of

from triggerstudy import Study
from triggerstudy.base.garbage import seldom_collecting
from triggerstudy.expressions.compiler import Compiler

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
