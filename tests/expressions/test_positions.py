"""Many positions picked from one list, which are fetched together, against each picked alone."""

import numpy as np
import pytest

from triggerstudy.base.columns import Chunk, Column, offsets_from_lengths
from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder
from triggerstudy.expressions.sharing import positions


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float32"])
@pytest.mark.parametrize("lengths", [[0], [40], [0, 3, 20, 40]])
def test_positions_fetched_together_are_those_picked_alone(monkeypatch, dtype, lengths):
    monkeypatch.setattr(positions, "_VALUES_PER_BLOCK", 200)
    random = np.random.default_rng(0)
    offsets = offsets_from_lengths(random.choice(lengths, 50))
    column = Column(random.integers(0, 2, offsets[-1]).astype(dtype), offsets)
    chunk = Chunk({"x": column, "#x": column}, 5, 45)
    compiler = Compiler(BranchLookup(Schema((Branch("x", "[]", dtype, "x"),)), {}, "a.root"), {}, {})
    texts = [f"x[{position}] == 0" for position in range(30, 0, -2)]
    texts += ["x[0] == 1 or x[39] == 1", "not x[3] > 0", "x[100] == 0", "x[-1] == 1", "any(x > x[5])"]

    def program_of(texts):
        builder = ProgramBuilder()
        for text in texts:
            builder.add(compiler.condition(Text(text)))
        return builder.build()

    together = program_of(texts)
    assert sum(step.op.name == "at positions" for step in together.steps) == 1
    found = together.run(chunk)
    for slot, text in enumerate(texts):
        np.testing.assert_array_equal(found[slot], program_of([text]).run(chunk)[0], text)
    assert len(together.run(together.empty_chunk())[0]) == 0
