import contextlib
import math

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, lists, study_of, write
from hypothesis import given, settings
from hypothesis import strategies as st

from triggerstudy import Study, StudyError
from triggerstudy.base.columns import Chunk, Column
from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder

EVENTS = {
    "Jet": ak.zip(
        {
            "pt": lists([[50, 60], [], [20], [35, 90, 31]]),
            "eta": lists([[2.4, 1], [], [0], [0, 0.05, 3]]),
            "id": lists([[6, 0], [], [2], [1, 2, 7]], "int32"),
        }
    ),
    "Mu": ak.zip({"pt": lists([[10], [5], [], [7, 8]]), "jetIdx": lists([[1], [-1], [], [2, 5]], "int16")}),
    "a": np.array([3, 5, 0, 200], "uint8"),
    "b": np.array([5, 3, 0, 100], "uint8"),
    "bits": np.array([2**63 + 1, 2, 0, 2**63], "uint64"),
    "flag": np.array([1, 0, -1, 1], "int32"),
    "x": np.array([1, 2, np.nan, 4], "float32"),
    "odd name": np.array([1, 2, 3, 4]),
    "ok": np.array([True, False, True, False]),
}
T, F = True, False


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - b", [-2, 2, 0, 100]),
        ("a + b > 255", [F, F, F, T]),
        ("round(a / 2 - 2)", [-1, 1, -2, 98]),
        ("round(a / 8, 2)", [0.38, 0.63, 0, 25]),
        ("sign(a - b)", [-1, 1, 0, 1]),
        ("round(asin(x / 2) + acos(x / 2), 3)", [1.571, 1.571, None, None]),
        ("prod(Jet.id)", [0, 1, 2, 14]),
        ("prod(Jet[Mu.jetIdx].pt)", [60, 1, 1, 31]),
        ("max(a, b, 4)", [5, 5, 4, 200]),
        ("entry()", [0, 1, 2, 3]),
        ("a / b", [0.6, 5 / 3, None, 2]),
        ("a % b", [3, 2, None, 0]),
        ("-2 ** 2 + a * 0", [-4] * 4),
        ("2 ** 3 ** 2 + a * 0", [512] * 4),
        ("x ** 0", [1, 1, None, 1]),
        ("(bits & 1) != 0", [T, F, F, F]),
        ("bits >> 63", [1, 0, 0, 1]),
        ("(bits & (1 << 63)) > 0", [T, F, F, T]),
        ("bits == 9223372036854775809", [T, F, F, F]),
        ("(bits & ~1) == bits", [F, T, T, T]),
        ("bits % 2", [1, 0, 0, 0]),
        ("~ok | (a > 4)", [F, T, F, T]),
        ("!ok && a > 4 || false", [F, T, F, T]),
        ("1 < x <= 2", [F, T, F, F]),
        ("x != 2", [T, F, F, T]),
        ("not x > 1", [T, F, T, F]),
        ("a in [3, 200]", [T, F, F, T]),
        ("x not in [1, 2]", [F, F, F, T]),
        ("a + 3 in [j.id for j in Jet]", [T, F, F, F]),
        ("a + 3 not in (j.id for j in Jet if j.pt > 55)", [T, T, T, T]),
        ("Jet[id not in [m.jetIdx for m in Mu]].pt", [[50, 60], [], [20], [35, 31]]),
        ("where(bits < 100, bits, a)", [3, 2, 0, 200]),
        ("where(bits > 100, -1, bits)", [-1, 2, 0, -1]),
        ("any(Jet.eta > 2.4)", [F, F, F, T]),
        ("max(abs(Jet_eta)) >= 2.4", [T, F, F, T]),
        ("any(Jet.eta * 1 > 2.4)", [T, F, F, T]),
        ("Jet.id[1] == 0", [T, F, F, F]),
        ("not Jet.id[1]", [T, T, T, F]),
        ("Jet.pt[-1]", [60, None, 20, 31]),
        ("Jet.pt[Jet.eta > 0]", [[50, 60], [], [], [90, 31]]),
        ("Jet[pt > 40 and Jet.eta < 2].pt", [[60], [], [], [90]]),
        ("Jet[Mu.jetIdx].pt", [[60], [None], [], [31, None]]),
        ("count(Jet[Mu.jetIdx])", [1, 0, 0, 1]),
        ("Mu[Jet[jetIdx].pt > 40].pt", [[10], [], [], []]),
        ("sort(Jet, pt)[0].eta", [1, None, 0, np.float32(0.05)]),
        ("sort(Jet.pt)", [[60, 50], [], [20], [90, 35, 31]]),
        ("zip(Jet, pt=pt * 2)[pt > 100].id", [[0], [], [], [2]]),
        ("sum(Jet.id) + count(Jet.pt > 30)", [8, 0, 2, 13]),
        ("all(Jet.pt > 30)", [T, T, F, T]),
        ("any(Jet[pt > 80])", [F, F, F, T]),
        ("nth(Jet.pt, 2)", [50, None, None, 35]),
        ("max(x, 3)", [3, 3, None, 4]),
        ("where(ok, a, -1)", [3, -1, 0, -1]),
        ("count(p.pt > 0 for p in Jet for q in Jet)", [2, 0, 0, 6]),
        ("count(p > q for p in Jet.pt for q in zip(e=Jet.pt).e)", [1, 0, 0, 3]),
        ("sum(p.pt for p, q in pairs(sort(Jet, pt)))", [60, 0, 0, 215]),
        ("Jet[count(Jet.pt > pt) == 1].pt", [[50], [], [], [35]]),
        ("Jet[any(o.pt > pt for o in Jet)].pt", [[50], [], [], [35, 31]]),
        ("not (a > 4) * ok", [T, T, T, T]),
        ("Jet.pt[(Jet.pt > 30) * (Jet.eta < 2)]", [[60], [], [], [35, 90]]),
        ("sum((Jet.pt > 40) * Jet.id)", [6, 0, 0, 2]),
        ("`odd name` ≥ 3", [F, F, T, T]),
        ("delta_phi(3, -3) + a * 0", [6 - 2 * math.pi] * 4),
    ],
)
def test_value(text, expected):
    assert study_of(EVENTS).evaluate(text).tolist() == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a > 1 & b < 2", "and"),
        ("bits & 2 == 2", "(bits & 2) == 2"),
        ("!a > 1", "!(a > 1)"),
        ("x ^ 2", "**"),
        ("~a", "not x"),
        ("a = 1", "=="),
        ("a == b == 1", "window"),
        ("a > 010", "octal"),
        ("x > 20 GeV", "own units"),
        ("x > 1,5", "point"),
        ("Sum$(Jet.pt) > 1", "sum"),
        ("ok & a", "lowest bit"),
        ("x & 1", "integers"),
        ("Jet.pt > 30", "any("),
        ("any(Jet.pt > Mu.pt)", "do not pair up"),
        ("any(Jet[pt > 30].pt > Jet.eta)", "do not pair up"),
        ("any(Jet[id])", "!= 0"),
        ("any(x > 1)", "single value"),
        ("Jet > 1", ".pt"),
        ("any(Jet.tp > 1)", "Did you mean pt?"),
        ("cout(Jet) > 1", "Did you mean count?"),
        ("any(delta_r(j, m) > 1 for j in Jet for m in Mu)", "needs the field phi"),
        ("any(j.pt > 1 for j in Jet for j in Mu)", "in use"),
        ("nth(Jet.pt, 0) > 1", "whole number"),
        ("flag", "flag > 0"),
        ("ok * a", "weight"),
        ("x * (a > 1) / 2", "weight"),
        ("ok * 2 + (a > 1) * x", "weight"),
        ("a > 1 and ok * x", "weight"),
        ("any((Jet.pt > 30) * Jet.id)", "weight"),
        ("count((Jet.pt > 30) * Jet.id) > 1", "weight"),
        ("sum(Jet.pt[(Jet.pt > 30) * Jet.id]) > 1", "weight"),
        ("bits + 1 > 0", "2**63"),
        ("a * 4000000000 * 4000000000 > 0", "product of integers"),
        ("any(-Jet.id * 4000000000 * 4000000000 > 0)", "product of integers"),
        ("a > 4294967296 * 2147483648", "product of integers"),
        ("max(bits, a) > 0", "2**63"),
        ("min(a, bits) > 0", "2**63"),
        ("where(ok, bits, -1) > 0", "2**63"),
        ("max(concat(bits, Jet.id)) > 0", "2**63"),
        ("Jet.pt[::-1][0] > 1", "no step"),
        ("Jet.pt[0:4:2][0] > 1", "no step"),
        ("TMath::Abs(x) > 1", "plain names"),
        ("(" * 200 + "a" + ")" * 200, "limit of 100"),
        ("a" + "[0]" * 500, "limit of 100"),
        ("__import__('os')", "no function __import__"),
    ],
)
def test_refused(text, words):
    assert words in error_of(lambda: study_of(EVENTS, cuts={"c": text}).run())


def test_an_error_has_a_caret_under_its_cause():
    lines = error_of(lambda: study_of(EVENTS, cuts={"c": "a > 1 and falg > 0"}).check()).splitlines()
    assert "Did you mean flag?" in lines[0]
    assert lines[1:] == ["    a > 1 and falg > 0", "              ^^^^"]


def test_defines_hide_branches_except_in_themselves():
    study = study_of(EVENTS, define={"twice": "2 * a", "a": "a + t", "Jet": "Jet[pt > 40]"}, parameters={"t": 1})
    assert study.evaluate("twice + count(Jet.pt)").tolist() == [10, 12, 2, 403]
    assert "a -> b -> a" in error_of(lambda: study_of(EVENTS, define={"a": "b", "b": "a"}).evaluate("a"))
    assert "it.pt" in error_of(lambda: study_of(EVENTS, parameters={"pt": 1}).evaluate("Jet[pt > 1]"))


def test_lists_without_a_common_counter_pair_up_only_if_their_lengths_agree(tmp_path):
    path = write(tmp_path / "a.root", et=lists([[1, 5], [3]]), bx=lists([[0, 1], [0]]), other=lists([[1], [1, 2]]))
    study = Study({"samples": {"s": {"role": "data", "files": path}}})
    assert study.evaluate("et[bx == 0] + bx[bx == 0]").tolist() == [[1], [3]]
    assert "different lengths" in error_of(lambda: study.evaluate("et + other"))


def test_long_expressions_work():
    study = study_of(EVENTS)
    assert study.evaluate(" or ".join(f"a == {n}" for n in range(4, 1004))).tolist() == [F, T, F, T]
    assert study.evaluate(" | ".join(f"(a == {n})" for n in range(4, 1004))).tolist() == [F, T, F, T]
    assert study.evaluate(" + ".join(["a"] * 3000)).tolist() == [9000, 15000, 0, 600000]


def test_a_long_chain_of_defines_is_refused():
    define = {"d0": "Jet"} | {f"d{i + 1}": f"d{i}[pt > {i}]" for i in range(300)}
    cuts = {f"c{i}": f"count(d{i}) > 0" for i in range(0, 300, 20)}
    assert "limit of 100" in error_of(lambda: study_of(EVENTS, define=define, cuts=cuts).check())


def test_four_loops_over_35_objects_work_and_more_is_refused():
    loops = "count(a + b + c + d >= 0 for a in v for b in v for c in v for d in v)"
    assert study_of({"v": lists([range(35)] * 5)}).evaluate(loops).tolist() == [35 * 34 * 33 * 32] * 5
    assert "limit is 4,000,000" in error_of(lambda: study_of({"v": lists([range(3), range(100)])}).evaluate(loops))


WORDS = """Jet Mu Jet.pt Jet.id Mu.jetIdx pt eta it a x ok bits p q 0 1 -1 2.5 1e400 99999999999999999999 true pi
( ( ) ) [ ] , . = + - * / % ** & | ~ ! << >> < > <= == != and or not in if for
any( all( count( sum( min( max( nth( zip( sort( pairs( where( abs( mass( delta_phi("""
ATOMS = st.sampled_from(WORDS.split()[:22])
TEMPLATES = st.sampled_from(
    [
        *(f"({{}}) {op} ({{}})" for op in ["+", "*", "%", "**", "&", "<<", "<", "==", "and", "or"]),
        *(f"{name}({{}})" for name in ["any", "all", "count", "sum", "min", "abs", "sort", "not ", "-", "~"]),
        *(f"{name}({{}}, {{}})" for name in ["max", "nth", "sort", "delta_phi"]),
        *["({})[{}]", "({}).pt", "where({}, {}, 1)", "zip({}, pt={})", "zip(pt={}, eta={})", "({}) in [{}]"],
        *["any({} for p in {})", "max({} for p, q in pairs({}))", "sum(p for p in {} if {})"],
    ]
)
NESTED = st.recursive(ATOMS, lambda inner: st.builds(str.format, TEMPLATES, inner, inner), max_leaves=8)


@pytest.mark.slow
@settings(max_examples=1500, deadline=None, derandomize=True, database=None)
@given(
    st.one_of(NESTED, NESTED, st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join), st.text(max_size=20))
)
def test_any_text_gives_a_result_or_our_own_error(text):
    with contextlib.suppress(StudyError):
        assert len(study_of(EVENTS).evaluate(text, workers=1)) == 4
    with contextlib.suppress(StudyError):
        assert study_of(EVENTS, cuts={"c": f"{text} > 1"}).run(workers=1).cuts["c"].alone.samples["s"].total == 4


def test_a_trees_aliases_are_defines_that_the_study_can_replace():
    schema = Schema((Branch("px", "float", "float32"),), aliases=(("twice", "2*px"), ("hard", "twice>4&&px<9")))
    for defines, expected in (({}, [F, T]), ({Text("twice"): Text("5 * px")}, [T, T])):
        builder = ProgramBuilder()
        slot = builder.add(Compiler(BranchLookup(schema, {}, "a.root"), defines, {}).condition(Text("hard")))
        assert builder.build().run(Chunk({"px": Column(np.array([1, 3], "float32"))}, 0, 2))[slot].tolist() == expected


def test_large_integers_whose_products_fit_are_exact():
    events = {"a": np.array([2**62 - 1, 2, -(2**62)]), "b": np.array([2, 2**62 - 1, 2])}
    assert study_of(events).evaluate("a * b").tolist() == [2**63 - 2, 2**63 - 2, -(2**63)]


@pytest.mark.parametrize(
    ("default", "holds"),
    [
        ("-9223372036854775809", "absent < -9e18"),
        ("('a')", "absent == 'a'"),
        ("'x.nan'", "absent == 'x.nan'"),
        ("+2", "absent == 2"),
        ("FALSE", "not absent"),
        (".NaN", "not absent == absent"),
    ],
)
def test_spellings_of_a_default(default, holds):
    sample = {"role": "data", "events": EVENTS, "defaults": {"absent": default}}
    assert Study({"samples": {"s": sample}}).evaluate(holds).tolist() == [T] * 4
