"""A study's own functions, and decisions by name."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import error_of

from triggerstudy.base.columns import Chunk, Column
from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.expressions import scores
from triggerstudy.expressions.calls import FunctionError
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder

JETS = Column(np.array([50.0, 5, 8, 30, 40]), np.array([0, 2, 2, 3, 5]))
CHUNK = Chunk({"Jet_pt": JETS, "#n": JETS, "met": Column(np.array([20, 1, 2, 30]))}, 0, 4)
SCHEMA = Schema((Branch("Jet_pt", "double[]", "float64", "n"), Branch("met", "long", "int64")))


@dataclass
class Scale:
    """Doubles values from 10 on, or with "up" triples them."""

    name = "scale"
    fingerprint: str = "1"
    can_refuse: bool = True

    def check_inputs(self, texts):
        if len(texts) > 2:
            raise FunctionError("scale takes 1 or 2 inputs.")

    def __call__(self, values, direction=""):
        if not (values >= 10).all():
            raise FunctionError(f"scale is not known at {values.min():g}.")
        return values * (3 if direction == "up" else 2)


def compiler_with(function=None, **cuts):
    decisions = {name: lambda text=text: compiler.decision(Text(text)) for name, text in cuts.items()}
    defines = {Text("Jet_scaled"): Text("scale(Jet_pt)"), Text("direction"): Text("'up'")}
    functions = {"scale": function or Scale()}
    compiler = Compiler(BranchLookup(SCHEMA, {}, "a.root"), defines, {"t": 20}, functions, decisions)
    return compiler


def program_of(text, compiler):
    builder = ProgramBuilder()
    slot = builder.add(compiler.number(Text(text)))
    return builder.build(), slot


def values_of(text, compiler=None):
    program, slot = program_of(text, compiler or compiler_with())
    return np.nan_to_num(pickle.loads(pickle.dumps(program)).run(CHUNK)[slot], nan=-1).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("scale(10) + met", [40, 21, 22, 50]),
        ('scale(met + 10, "up")', [90, 33, 36, 120]),
        ("scale(met + 10, direction)", [90, 33, 36, 120]),
        ("scale(Jet[pt > 10][1].pt)", [-1, -1, -1, 80]),
        ("where(met > 10, scale(met), 1)", [40, 1, 1, 60]),
        ("met < 10 or scale(met) > 50", [0, 1, 1, 1]),
        ("count(Jet[scale(pt) > 70 and pt > 10])", [1, 0, 0, 1]),
        ("sum(Jet[pt > 10].scaled)", [100, 0, 0, 140]),
        ("met > 25 and sum(Jet.scaled) > 0", [0, 0, 0, 1]),
        ("count(a for a in Jet for b in Jet if a.pt > b.pt and scale(a.pt) > 0)", [1, 0, 0, 1]),
    ],
)
def test_a_function_is_called_only_where_its_value_is_used(text, expected):
    assert values_of(text) == expected


@pytest.mark.parametrize(
    "text", ["sum(Jet.scaled)", "count(Jet[pt > 3 and scaled > 1])", "met > 15 and max(Jet.scaled)"]
)
def test_a_refused_value_that_is_used_is_an_error(text):
    assert "scale is not known at 5." in error_of(lambda: values_of(text))


def test_wrong_inputs_are_found_before_any_event_is_read():
    assert "takes 1 or 2 inputs" in error_of(lambda: compiler_with().number(Text("scale(1, 2, 3)")))
    assert "Did you mean scale?" in error_of(lambda: compiler_with().number(Text("scael(met)")))


def test_events_that_are_not_counted_are_not_passed_to_a_function():
    compiler = compiler_with()
    compiler.call_only_on(compiler.condition(Text("met > 25")))
    assert values_of("max(scale(Jet.pt))", compiler) == [-1, -1, -1, 80]


def test_the_fingerprint_is_part_of_the_program():
    first, same, other = [pickle.dumps(program_of("scale(met)", compiler_with(Scale(mark)))) for mark in "aab"]
    assert first == same != other


@pytest.mark.parametrize("text", ["any(scale(Jet[pt > t].pt) > 70)", "any(Jet.pt > t and Jet.scaled > 70)"])
@pytest.mark.parametrize("can_refuse", [True, False])
def test_a_score_never_passes_dropped_objects_to_a_function_that_may_refuse(text, can_refuse):
    cut = compiler_with(Scale(can_refuse=can_refuse)).condition(Text(text))
    assert (scores.score(scores.loosened(cut, ["t"]), "t") is None) == can_refuse


def test_a_decision_is_used_by_its_name_unless_a_branch_has_it():
    compiler = compiler_with(**{"high met": "met > 10", "hard": "any(Jet.pt > 45)", "met": "false"})
    assert values_of("`high met` and not hard", compiler) == [0, 0, 0, 1]
    assert values_of("count(Jet[`high met`]) + met", compiler) == [22, 1, 2, 32]


def test_decisions_that_need_each_other_are_refused():
    compiler = compiler_with(a="b and met > 1", b="not a", ht="ht > 100")
    assert "a -> b -> a" in error_of(lambda: values_of("a", compiler))
    assert "ht is not a define, a parameter or a branch" in error_of(lambda: values_of("ht > 100", compiler))


@pytest.mark.parametrize("key", ["scale(a.pt + b.pt)", "scale(a.pt + 10) + b.pt"])
def test_a_function_in_the_key_of_best(key):
    text = f"best(a.pt + b.pt for a, b in pairs(Jet), lowest={key})"
    assert values_of(text, compiler_with(Scale(can_refuse=False))) == [55, -1, -1, 70]
