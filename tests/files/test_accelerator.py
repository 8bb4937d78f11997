"""The accelerator agrees with uproot, is used only when asked for, and falls back when it must."""

import subprocess
import sys
import zlib

import awkward as ak
import numpy as np
import pytest
import uproot
from files.samples import BY_ROOT, PUBLIC, data_study, portions_of, values
from helpers import error_of, needs_shared, random_events, write

from triggerstudy.files.directory import Directory
from triggerstudy.files.fast import accelerator
from triggerstudy.files.fast.compression import zlib_before
from triggerstudy.files.fast.tree_header import SkimmedTree
from triggerstudy.files.rntuple import RNTuple
from triggerstudy.files.sources import Source
from triggerstudy.files.ttree import TTree


@pytest.fixture(autouse=True)
def fast_by_default(monkeypatch):
    monkeypatch.delenv("TRIGGERSTUDY_READER", raising=False)


@pytest.fixture
def read_by_uproot(monkeypatch):
    """The names of the branches that uproot is asked for."""
    names = []

    def watch(tree_class):
        read = tree_class.read

        def watched(self, branch, *span):
            names.append(branch.name)
            return read(self, branch, *span)

        monkeypatch.setattr(tree_class, "read", watched)

    watch(TTree)
    watch(RNTuple)
    return names


def assert_skimmed_as_uproot_reads_it(directory, name):
    skimmed = SkimmedTree(directory, name)
    whole = TTree(directory.in_uproot[name])
    assert (skimmed.entries, skimmed.branches(), skimmed.aliases) == (whole.entries, whole.branches(), whole.aliases)
    np.testing.assert_equal(skimmed.basket_starts(), whole.basket_starts())
    for branch in whole.branches():
        storages = [accelerator.storage_of(tree, branch) for tree in (skimmed, whole)]
        np.testing.assert_equal(*[storage and vars(storage) for storage in storages])
        np.testing.assert_equal(vars(skimmed.extent(branch)), vars(whole.extent(branch)))


def test_a_plain_trees_record_is_skimmed_as_uproot_reads_it(tmp_path):
    assert_skimmed_as_uproot_reads_it(Directory(write(tmp_path / "a.root", 100, **random_events(1, 500))), "Events")
    assert accelerator.skimmed_tree(Directory(write(tmp_path / "b.root", fixed=np.zeros((2, 3)))), "Events") is None


@needs_shared
@pytest.mark.slow
def test_public_plain_trees_are_skimmed_as_uproot_reads_them():
    trees = [(file, name) for file in map(Directory, map(str, PUBLIC)) for name in file.tree_names()]
    plain = [(file, name) for file, name in trees if accelerator.skimmed_tree(file, name)]
    assert len(plain) > 20 and any("DYto2E" in file.in_uproot.file_path for file, _ in plain)
    for file, name in plain:
        assert_skimmed_as_uproot_reads_it(file, name)


def assert_directory_skimmed_as_uproot_reads_it(path):
    skimmed = accelerator.skimmed_directory(str(path))
    whole = Directory(str(path))
    assert (skimmed.uuid, skimmed.size, skimmed.tree_names()) == (whole.uuid, whole.size, whole.tree_names())
    for name in whole.tree_names():
        assert skimmed.has_tree(name) and skimmed.key(name) == whole.key(name)
        assert skimmed.stored(skimmed.key(name)) == whole.stored(whole.key(name))


def test_a_top_directory_is_skimmed_as_uproot_reads_it(tmp_path):
    path = tmp_path / "a.root"
    with uproot.recreate(path) as file:
        file["note"] = "no tree"
        for values_of_cycle in ([1.0], [2.0, 3.0]):
            file.mktree("Events", {"x": "f8"}).extend({"x": values_of_cycle})
    assert_directory_skimmed_as_uproot_reads_it(path)
    assert not accelerator.skimmed_directory(str(path)).has_tree("note")
    assert values(path) == [2, 3] and values(f"{path}:Events;1") == [1]
    with uproot.update(path) as file:
        file.mkdir("inner")
    assert accelerator.skimmed_directory(str(path)) is None


@needs_shared
@pytest.mark.slow
def test_public_top_directories_are_skimmed_as_uproot_reads_them():
    flat = [path for path in PUBLIC if accelerator.skimmed_directory(str(path))]
    assert len(flat) > 20
    for path in flat:
        assert_directory_skimmed_as_uproot_reads_it(path)


def test_the_reader_is_chosen_by_option_or_environment_and_has_its_own_cache(tmp_path, read_by_uproot, monkeypatch):
    path = write(tmp_path / "a.root", x=[1.0, 2.0])
    for cache in (None, tmp_path / "cache"):
        study = data_study(path)
        read_by_uproot.clear()
        assert study.evaluate("x", cache=cache).tolist() == [1, 2] and not read_by_uproot
        assert study.evaluate("x", cache=cache, reader="uproot").tolist() == [1, 2] and read_by_uproot == ["x"]
    monkeypatch.setenv("TRIGGERSTUDY_READER", "uproot")
    assert values(path) == [1, 2] and read_by_uproot == ["x", "x"]
    assert data_study(path).evaluate("x", reader="fast").tolist() == [1, 2] and read_by_uproot == ["x", "x"]


def test_an_unknown_reader_is_refused(tmp_path, monkeypatch):
    path = write(tmp_path / "a.root", x=[1.0])
    assert "uproot" in error_of(lambda: data_study(path).evaluate("x", reader="upoot"))
    monkeypatch.setenv("TRIGGERSTUDY_READER", "upoot")
    assert "TRIGGERSTUDY_READER: there is no reader upoot" in error_of(lambda: values(path))


def test_the_uproot_reader_never_enters_the_accelerator(tmp_path, monkeypatch):
    monkeypatch.setattr(accelerator, "SkimmedDirectory", None)
    monkeypatch.setattr(accelerator, "SkimmedTree", None)
    monkeypatch.setattr(accelerator, "_SURPRISES", ())
    path = write(tmp_path / "a.root", x=[1.0])
    assert data_study(path).evaluate("x", reader="uproot").tolist() == [1]


def test_the_accelerator_takes_an_rntuples_plain_fields_and_no_others():
    names = ["i16", "i64", "f64", "bit", "list", "maybe", "maybe_list", "fixed"]
    (portion,) = portions_of(Source(str(BY_ROOT / "encodings.root")), names)
    assert [name for name, storage in portion.range.layout.storage.items() if storage] == names[:5]


def hide_from_the_accelerator(monkeypatch, owner, name):
    """As if uproot had renamed it: it is gone for us, and uproot's own code still works."""

    def getattribute(self, wanted):
        if wanted == name and sys._getframe(1).f_globals["__name__"].startswith("triggerstudy.files.fast"):
            raise AttributeError(name)
        return object.__getattribute__(self, wanted)

    monkeypatch.setattr(owner, "__getattribute__", getattribute, raising=False)


def test_a_ttree_is_read_when_names_of_uproots_have_gone(tmp_path, monkeypatch, read_by_uproot):
    events = random_events(1, 50)
    path = write(tmp_path / "a.root", fixed=np.zeros((50, 3)), **events)
    assert accelerator.skimmed_tree(Directory(path), "Events") is None
    assert values(path, "Jet.pt") == events["Jet"].pt.tolist() and not read_by_uproot
    hide_from_the_accelerator(monkeypatch, uproot.TBranch, "member")
    assert values(path, "Jet.pt") == events["Jet"].pt.tolist() and "Jet_pt" in read_by_uproot


@pytest.mark.parametrize("name", ["rntuple_split_types", "rntuple_zigzag_types", "column_records", "page_link_list"])
def test_an_rntuple_is_read_when_names_of_uproots_have_gone(tmp_path, monkeypatch, read_by_uproot, name):
    class Constants(type(uproot.const)):
        pass

    if name.startswith("rntuple"):
        hide_from_the_accelerator(monkeypatch, Constants, name)
        monkeypatch.setattr(uproot.const, "__class__", Constants)
    else:
        hide_from_the_accelerator(monkeypatch, uproot.models.RNTuple.Model_ROOT_3a3a_RNTuple, name)
    assert values(BY_ROOT / "encodings.root", "i32")[:3] == [0, -70001, 140002] and read_by_uproot == ["i32"]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float64"])
def test_the_accelerator_takes_fixed_arrays_of_one_dimension(tmp_path, read_by_uproot, dtype):
    table = np.random.default_rng(0).integers(0, 3, (400, 6)).astype(dtype)
    path = write(tmp_path / "a.root", basket=70, row=table, square=table.reshape(400, 2, 3))
    assert values(path, "row") == table.tolist()
    some = data_study(path).evaluate("row", max_events=40)
    assert not read_by_uproot
    assert values(path, "square") == table.reshape(400, 2, 3).tolist() and read_by_uproot == ["square"]
    assert ak.array_equal(data_study(path).evaluate("row", max_events=40, reader="uproot"), some)


def test_a_part_of_a_basket_without_a_table_of_entries_is_left_to_uproot(tmp_path, monkeypatch, read_by_uproot):
    events = random_events(1, 400)
    study = data_study(write(tmp_path / "a.root", **events))
    expected = study.evaluate("Jet.pt", max_events=40)
    assert not read_by_uproot
    monkeypatch.setattr("triggerstudy.files.fast.baskets.TABLE_ITEM_BYTES", 10**6)  # so that no basket has room for one
    assert ak.array_equal(data_study(tmp_path / "a.root").evaluate("Jet.pt", max_events=40), expected)
    assert read_by_uproot == ["Jet_pt"]


@pytest.mark.slow
def test_a_plain_local_file_needs_no_uproot_and_a_cached_one_no_decompressor(tmp_path):
    path = write(tmp_path / "a.root", **random_events(1, 50))
    program = f"""
import sys
import zlib
from triggerstudy import Study
study = Study({{"samples": {{"s": {{"role": "signal", "files": {path!r}}}}}, "cuts": {{"c": "any(Jet.pt > 20)"}}}})
study.run(cache={str(tmp_path / "cache")!r})
print(sorted({{"uproot", "awkward", "imagecodecs"}} & sys.modules.keys()))
"""
    loaded = [subprocess.check_output([sys.executable, "-c", program], text=True).strip() for _ in range(2)]
    assert loaded == ["['imagecodecs']", "[]"]


def test_a_zlib_block_is_unpacked_up_to_a_known_ending_only_if_its_checksum_agrees():
    values = np.random.default_rng(1).integers(0, 50, 5000).astype(">f4").tobytes()
    ending = np.arange(2000, dtype=">i4")
    stream = zlib.compress(values + ending.tobytes(), 1)
    sizes = len(stream).to_bytes(3, "little") + (len(values) + ending.nbytes).to_bytes(3, "little")
    block = bytearray(b"ZL\x08" + sizes + stream)
    assert zlib_before(memoryview(block), ending).tobytes() == values
    assert zlib_before(memoryview(block), ending[::-1].copy()) is None
    block[1000] ^= 4
    assert zlib_before(memoryview(block), ending) is None
