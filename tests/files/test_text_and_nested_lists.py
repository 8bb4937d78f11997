"""Text, lists of lists and Lorentz vectors, from the file to the pieces that are evaluated."""

import math

import awkward as ak
import numpy as np
import pytest
import uproot
from files.samples import BY_ROOT, column_names, nested, portions_of
from helpers import write

from triggerstudy.files import ranges
from triggerstudy.files.cache import DiskCache, MemoryCache
from triggerstudy.files.headers import read_header
from triggerstudy.files.sources import Source

pytestmark = pytest.mark.usefixtures("reader")

OBJECTS = str(BY_ROOT / "objects.root")  # see written_by_root/write_objects.py
ENTRIES = range(6)
PX = [[10 * n + i + 1 for i in range(n % 3)] for n in ENTRIES]
HITS = [[[n] * (i + n % 2) for i in range(n % 3)] for n in ENTRIES]
WORDS = ["even", "odd"] * 3
IN_BOTH = {
    "word": WORDS,
    "names": [[f"HLT_{i}" for i in range(n % 3)] for n in ENTRIES],
    "hits": HITS,
    "particles.hits": HITS,
    "particles.cov": [[[px, -px] for px in row] for row in PX],
    "particles.momentum.x": PX,
}
IN_THE_TREE = {
    "letters": WORDS,
    "label.name": WORDS,
    "label.small.bytes": [[0, n] for n in ENTRIES],
    "particles.kind": [["mu"] * (n % 3) for n in ENTRIES],
    "old_one.fP.fX": [10 * n + 1 for n in ENTRIES],
    "old_one_unsplit.fE": [100] * 6,
    "old.fP.fX": PX,
    "old_unsplit.fP.fX": PX,
    "clones.fP.fX": PX,
    "cartesian.fCoordinates.fX": PX,
    "cartesian_unsplit.fCoordinates.fX": PX,
    "cartesian_unsplit.fCoordinates.fT": [[100] * (n % 3) for n in ENTRIES],
}


def pieces_of(source, names, cache=None, most_entries=10**9):
    schema = read_header(source).schema
    columns = column_names(schema.by_name[name] for name in names)
    return [piece.chunk for portion in portions_of(source, columns, most_entries) for piece in portion.pieces(cache)]


def read(source, names, **options):
    schema = read_header(source).schema
    chunks = pieces_of(source, names, **options)
    return {name: [row for c in chunks for row in nested(c.columns, schema.by_name[name]).tolist()] for name in names}


@pytest.mark.parametrize(("tree", "expected"), [("tree", IN_BOTH | IN_THE_TREE), ("ntuple", IN_BOTH)])
def test_branches_are_what_root_wrote_from_the_file_and_from_each_cache(tmp_path, tree, expected):
    for cache in (MemoryCache(10**6), DiskCache(tmp_path, 10**6)):
        for _ in range(2):
            assert read(Source(OBJECTS, tree), expected, cache=cache, most_entries=4) == expected


def test_polar_vectors_are_the_same_split_or_not():
    for name in ("polar", "polar_one"):
        for coordinate in ("fPt", "fEta", "fPhi", "fM"):
            names = [f"{name}.fCoordinates.{coordinate}", f"{name}_unsplit.fCoordinates.{coordinate}"]
            split, unsplit = read(Source(OBJECTS, "tree"), names).values()
            assert split == unsplit
    (pt,) = read(Source(OBJECTS, "ntuple"), ["polar.fCoordinates.fPt"]).values()
    assert pt[2] == pytest.approx([math.hypot(21, 2), math.hypot(22, 2)])


def random_lists(random, depth, value):
    if depth == 0:
        return value()
    return [random_lists(random, depth - 1, value) for _ in range(random.integers(0, 4))]


@pytest.mark.parametrize("in_memory", [True, False])
def test_pieces_follow_the_innermost_values_and_know_their_entries(tmp_path, monkeypatch, in_memory):
    random = np.random.default_rng(1)
    expected = {
        "deep": [random_lists(random, 3, random.random) for _ in range(30)],
        "words": [random_lists(random, 2, lambda: str(random.choice(["", "a", "μ"]))) for _ in range(30)],
    }
    with uproot.recreate(tmp_path / "a.root") as file:
        file["Events"] = ak.Array(expected)
    source = Source("an array", array=ak.Array(expected)) if in_memory else Source(str(tmp_path / "a.root"))
    monkeypatch.setattr(ranges, "MOST_PIECE_OBJECTS", 40)
    assert read(source, expected) == expected
    chunks = pieces_of(source, expected)
    assert len(chunks) > 2 and all(len(chunk.values("deep")) <= 40 for chunk in chunks)
    halves = [half for chunk in chunks for half in chunk.pieces(2)]
    assert np.concatenate([half.entry_numbers() for half in halves]).tolist() == list(range(30))


def test_missing_texts_and_inner_lists_are_empty():
    events = ak.Array({"word": ["a", None, "b"], "hits": [[None, [1]], None, [[], None, [2, 3]]]})
    found = read(Source("an array", array=events), events.fields)
    assert found == {"word": ["a", "", "b"], "hits": [[[], [1]], [], [[], [], [2, 3]]]}


@pytest.mark.parametrize("shape", [(4, 3), (4, 3, 2)])
def test_numpy_arrays_of_several_dimensions_are_lists(tmp_path, shape):
    grid = np.arange(float(np.prod(shape))).reshape(shape)
    for source in (Source("an array", array=ak.Array({"grid": grid})), Source(write(tmp_path / "a.root", grid=grid))):
        assert read(source, ["grid"]) == {"grid": grid.tolist()}


def test_the_fields_of_inner_records_share_their_lengths():
    events = ak.Array([{"Track": [{"name": "a", "hits": [{"x": 1, "y": 2}], "chi2": 1.0}]}])
    branches = read_header(Source("an array", array=events)).schema.by_name
    assert {branch.lists for branch in branches.values()} == {"Track.chi2"}
    assert branches["Track.hits.x"].inner_length_columns == branches["Track.hits.y"].inner_length_columns
