"""Constant scales that are put off, and extremes that are found by their bits, against plain numpy."""

import operator

import numpy as np
import pytest

from triggerstudy.base.columns import Chunk, Column, offsets_from_lengths, owners
from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.expressions import kernels, ops
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ODD_VALUES = [0.0, -0.0, np.nan, np.inf, -np.inf, 3.4e38, 1e-45]


def decisions(text, values, offsets=None):
    """The condition's values, and whether it took a product."""
    column = Column(values, offsets)
    branch = Branch("x", "float", "float32") if offsets is None else Branch("x", "[]", "float32", "x")
    compiler = Compiler(BranchLookup(Schema((branch,)), {}, "a.root"), {}, {})
    builder = ProgramBuilder()
    builder.add(compiler.condition(Text(text)))
    program = builder.build()
    events = len(values) if offsets is None else len(offsets) - 1
    found = program.run(Chunk({"x": column, "#x": column}, 0, events))[0]
    return found, any(step.op is ops.MULTIPLY for step in program.steps)


@pytest.mark.parametrize("symbol", ORDERINGS)
def test_a_cut_on_scaled_values_is_exact_at_its_edge(symbol):
    random = np.random.default_rng(3)
    usual = zip(random.uniform(0.5, 2, 20).tolist(), random.normal(0, 100, 20).tolist())
    for scale, threshold in [(2, 30), (1.03, 0), (1e-30, 1e30), (1e30, 1e-30), (-2, 30), (0, 0), *usual]:
        with np.errstate(all="ignore"):
            edge = np.array([np.divide(threshold, scale)], "float32")
            around = (edge.view("int32") + np.arange(-3, 4, dtype="int32")).view("float32")
            values = np.concatenate([around, np.array(ODD_VALUES, "float32")])
            expected = ORDERINGS[symbol](values.astype(float) * scale, threshold)
        found, _ = decisions(f"{scale} * x {symbol} {threshold}", values)
        np.testing.assert_array_equal(found, expected, f"{scale}, {threshold}")


@pytest.mark.parametrize(("name", "reduce"), [("max", max), ("min", min), ("sum", sum)])
def test_scaled_lists_are_reduced_as_if_scaled_first(name, reduce):
    random = np.random.default_rng(4)
    offsets = offsets_from_lengths(random.poisson(2, 300))
    values = random.exponential(30, offsets[-1]).astype("float32")
    found, has_product = decisions(f"{name}((x * 1.03)[it > 20]) > 50", values, offsets)
    lists = np.split(values.astype(float) * 1.03, offsets[1:-1])
    assert found.tolist() == [any(each > 20) and reduce(each[each > 20]) > 50 for each in lists]
    assert has_product == (name == "sum")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("choices", [[0, 1e-45, 1, 2.5, np.inf, np.nan], [-2, -0.0, 3, np.nan]])
@pytest.mark.parametrize(("ufunc", "plain"), [(np.maximum, np.fmax), (np.minimum, np.fmin)])
def test_extremes_with_and_without_minus_signs(dtype, choices, ufunc, plain):
    random = np.random.default_rng(5)
    offsets = offsets_from_lengths(random.poisson(2, 200))
    values = random.choice(choices, offsets[-1]).astype(dtype)
    found = kernels.extreme(ufunc, values, owners(offsets), 200)
    assert found.dtype == dtype
    np.testing.assert_array_equal(
        found, [plain.reduce(each, initial=np.nan) for each in np.split(values, offsets[1:-1])]
    )
