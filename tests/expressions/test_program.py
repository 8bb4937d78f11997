"""Programs pickle alike each time, and bound the memory of a piece."""

import pickle

import numpy as np

from triggerstudy.base.columns import Chunk, Column
from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.expressions import steps as program
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.functions import FUNCTIONS
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder

SCHEMA = Schema(tuple(Branch(f"Track_{name}", "float[]", "float32", "n") for name in ("pt", "eta", "phi", "E")))


def built(*texts):
    compiler = Compiler(BranchLookup(SCHEMA, {}, "a.root"), {}, {})
    builder = ProgramBuilder()
    slots = [builder.add(compiler.term(Text(text)).number) for text in texts]
    return builder.build(), slots


def tracks(lengths):
    offsets = np.cumsum([0, *lengths])
    column = Column(np.ones(offsets[-1], "float32"), offsets)
    return Chunk({"Track_pt": column, "#n": column}, 0, len(lengths))


def test_a_piece_holds_a_bounded_number_of_objects(monkeypatch):
    monkeypatch.setattr(program, "_OBJECTS_PER_PIECE", 1000, raising=False)
    lengths = [1] * 50 + [300] * 20 + [5000]
    steps, (slot,) = built("sum(Track.pt)")
    pieces = list(steps.run_in_pieces(tracks(lengths), 10**6))
    assert np.concatenate([values[slot] for _, values in pieces]).tolist() == lengths
    assert all(len(piece.values("Track_pt")) <= 1000 or len(piece) == 1 for piece, _ in pieces)


def test_a_piece_holds_a_bounded_number_of_bytes(monkeypatch):
    monkeypatch.setattr(program, "_BYTES_PER_PIECE", 100_000, raising=False)
    steps, slots = built(*(f"Track.pt + {number}" for number in range(50)))
    pieces = list(steps.run_in_pieces(tracks([10] * 200), 10**6))
    assert sum(len(piece) for piece, _ in pieces) == 200
    assert max(sum(values[slot].nbytes for slot in slots) for _, values in pieces) <= 100_000


def test_a_program_with_every_function_pickles_alike_each_time():
    special = {"where": "Track.pt > 1, 1, 2", "nth": "Track.pt, 2"}
    special |= dict.fromkeys(("mass", "transverse_mass", "delta_r", "delta_phi"), "Track[0], Track[1]")
    calls = []
    for name, function in FUNCTIONS.items():
        arguments = special.get(name, ", ".join(["Track.pt"] * function.fewest_arguments))
        calls.append(f"{name}({arguments})")
    calls.append("best((a + b).pt for a, b in pairs(concat(Track, Track[:1] + Track[0])), highest=a.pt)")
    calls.append("best(a.pt for a, b, c in combinations(Track, 3), lowest=mass(a, b, c))")
    first, second = (pickle.dumps(built(*calls)[0]) for _ in range(2))
    assert first == second
    assert len(pickle.loads(first).steps) > len(calls)
