"""A tree's aliases have the values that ROOT gives them, or are refused by name."""

import math

import numpy as np
import pytest
from helpers import error_of

from triggerstudy.base.columns import Chunk, Column
from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.expressions import graph
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder
from triggerstudy.expressions.thresholds import single_threshold

NAN = math.nan
V = Column(np.array([1, 2, 3, 4, 5, 6], "float32"), np.array([0, 3, 4, 4, 6]))
COLUMNS = {
    "i": Column(np.array([7, -7, 3, 1], "int32")),
    "j": Column(np.array([2, 2, 0, -3], "int32")),
    "x": Column(np.array([2.4, -1.5, 0, 1000], "float32")),
    "d": Column(np.array([5.5, -5.5, 0, NAN])),
    "b": Column(np.array([True, False, True, False])),
    "v": V,
    "w": V._replace(values=np.array([1, NAN, 3, 4, 5, 6], "float32")),
    "trk.dir.z": V,
    "gt.i": Column(np.array([10, 20, 30, 40], "int32")),
}
BRANCHES = tuple(
    Branch(
        name,
        "",
        column.values.dtype.name,
        "n" if column.offsets is not None else None,
        friend="gt" if name == "gt.i" else "",
    )
    for name, column in COLUMNS.items()
)


def compiler_with(aliases, parameters=None):
    return Compiler(BranchLookup(Schema(BRANCHES, tuple(aliases.items())), {}, "a.root"), {}, parameters or {})


def values(text, aliases, parameters=None):
    builder = ProgramBuilder()
    slot = builder.add(compiler_with(aliases, parameters).number(Text(text)))
    return builder.build().run(Chunk(COLUMNS | {"#n": V}, 0, 4))[slot].tolist()


# From TTreeFormula::EvalInstance in ROOT 6.38, on a tree with these columns. NAN also stands for "no instance".
@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("i%3", [1, -1, 0, 1]),
        ("i/j", [3.5, -3.5, 0, -0.3333]),
        ("d/x", [2.2917, 3.6667, 0, NAN]),
        ("i/2*3", [10.5, -10.5, 4.5, 1.5]),
        ("-i**2", [-49, -49, -9, -1]),
        ("x>2.4", [1, 0, 0, 1]),
        ("x==2.4", [0, 0, 0, 0]),
        ("b+b", [2, 0, 2, 0]),
        ("b*i", [7, 0, 3, 0]),
        ("i&&j", [1, 1, 0, 1]),
        ("!d", [0, 0, 1, 0]),
        ("d!=1", [1, 1, 1, 1]),
        ("i>>1", [3, 2**63, 1, 0]),
        ("b&i", [1, 0, 1, 0]),
        ("(i>0)|b", [1, 0, 1, 1]),
        ("sqrt(x)", [1.5492, 1.2247, 0, 31.6228]),
        ("log(x)", [0.8755, 0, 0, 6.9078]),
        ("log10(x)", [0.3802, 0, 0, 3]),
        ("exp(x)", [11.0232, 0.2231, 1, 1.01423e304]),
        ("min(i,d)", [5.5, -7, 0, 1]),
        ("max(d,i)", [7, -5.5, 3, NAN]),
        ("v[j]", [3, NAN, NAN, NAN]),
        ("v[1]>0||b", [1, NAN, NAN, 1]),
        ("!v[1]", [0, NAN, NAN, 0]),
        ("w[1]>0||b", [1, NAN, NAN, 1]),
        ("w[1]!=6", [1, NAN, NAN, 0]),
        ("v[1]&3", [2, NAN, NAN, 2]),
        ("x%2", [0, -1, 0, 0]),
        ("d*i/(j-j)", [0, 0, 0, NAN]),
        ("atan2(d,0)", [1.5708, -1.5708, 0, -1.5708]),
    ],
)
def test_an_alias_has_roots_value(formula, expected):
    assert values("a", {"a": formula}) == pytest.approx(expected, rel=1e-4, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize(
    "formula", ["i%4*2", "i<<1+1", "-i<<1", "2**3**2", "0<i<5", "v[-1]", "v[j]||b", "i^2", "Sum$(v)", "lost", "odd+1"]
)
def test_an_alias_that_may_differ_is_refused_by_name_and_hurts_nothing_else(formula):
    aliases = {"odd": formula, "fine": "j"}
    assert "the alias odd of a.root" in error_of(lambda: values("odd", aliases))
    assert values("fine", aliases) == [2, 2, 0, -3]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("d%3", "takes the whole part of nan"),
        ("i&&(d&1)", "takes the whole part of nan"),
        ("w[1]|1", "takes the whole part of nan"),
        ("exp(x)|1", "takes the whole part of 1.01423e+304"),
        ("(i|1)%3", "takes the whole part of 1.84467e+19"),
        ("1<<j", "shifts bits by -3"),
        ("i>>x", "shifts bits by -1"),
    ],
)
def test_values_that_root_leaves_undefined_are_refused_by_name(formula, words):
    assert f"the alias odd {words}" in error_of(lambda: values("odd", {"odd": formula}))


def test_an_entry_is_needed_through_any_number_of_aliases():
    aliases = {"second": "w[1]", "scaled": "2*second", "a": "!scaled"}
    assert values("a", aliases) == pytest.approx([0, NAN, NAN, 0], nan_ok=True)


def test_aliases_that_each_use_the_one_before_twice_are_followed_once():
    aliases = {"a0": "v[1]"} | {f"a{number + 1}": f"a{number}+a{number}" for number in range(25)}
    assert values("a25", aliases) == pytest.approx([2**26, NAN, NAN, 6 * 2**25], nan_ok=True)


def test_an_alias_may_join_many_entries():
    assert values("a", {"a": "||".join(["v[0]>3"] * 300)}) == pytest.approx([0, 1, NAN, 1], nan_ok=True)


def test_an_alias_may_have_dots():
    aliases = {"fit.dir.z": "trk[0].dir.z", "best": "trk[0]"}
    for text in ("fit.dir.z", "fit_dir_z", "best.dir.z"):
        assert values(text, aliases) == pytest.approx([1, 4, NAN, 5], nan_ok=True)


def test_a_friends_alias_means_the_friends_names():
    assert values("gt.more", {"gt.twice": "2*i", "gt.more": "twice+1", "twice": "0"}) == [21, 41, 61, 81]


def test_an_alias_named_like_a_field_is_one():
    assert values("count(trk[far > 4])", {"trk_far": "2*trk.dir.z"}) == [1, 1, 0, 2]


def test_a_branch_comes_before_an_alias_of_its_name():
    assert values("j", {"j": "i"}) == [2, 2, 0, -3]


def test_a_parameter_does_not_stand_in_for_an_aliass_branch():
    assert "Rename the parameter" in error_of(lambda: values("a", {"a": "2*j"}, {"j": 1}))


def test_an_alias_with_a_threshold_has_a_curve():
    found = single_threshold(compiler_with({"hard": "x>2&&b"}), Text("hard"), [], graph.TRUE)
    assert (found.variable, found.value) == ("x", 2)
