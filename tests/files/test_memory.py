"""What is read and evaluated at once follows the size of the events."""

import subprocess
import sys

import awkward as ak
import numpy as np
import pytest
import uproot
from files.samples import portions_of, values
from helpers import write

from triggerstudy.files import ranges
from triggerstudy.files.sources import Source


def tracks(counts):
    return ak.unflatten(ak.zip({"pt": np.random.default_rng(1).random(sum(counts), "float32")}), counts)


def write_rntuple(path, cluster, **fields):
    events = ak.Array(fields)
    with uproot.recreate(path) as file:
        file["Events"] = events[:cluster]
        for start in range(cluster, len(events), cluster):
            file["Events"].extend(events[start : start + cluster])
    return str(path)


def bytes_read(path, column):
    chunks = [portion.range.read() for portion in portions_of(Source(path), [column])]
    return [chunk.columns[column].values.nbytes for chunk in chunks]


@pytest.mark.parametrize(("writer", "column"), [(write, "Track_pt"), (write_rntuple, "Track.pt")])
def test_ranges_are_short_where_events_are_large(tmp_path, monkeypatch, reader, writer, column):
    monkeypatch.setattr(ranges, "RANGE_BYTES", 100_000)
    events = tracks([1] * 1000 + [200] * 500)
    path = writer(tmp_path / "a.root", 100, Track=events, x=np.zeros(1500))
    assert max(bytes_read(path, column)) <= 100_000 and len(bytes_read(path, "x")) == 1
    assert values(path, "Track.pt") == events.pt.tolist()


def test_the_accelerator_reads_a_giant_basket_in_parts(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIGGERSTUDY_READER", "fast")
    monkeypatch.setattr(ranges, "MOST_RANGE_BYTES", 100_000)
    events = tracks([0, 0, 0, 7] * 8000)
    path = write(tmp_path / "a.root", Track=events)
    assert max(bytes_read(path, "Track_pt")) <= 100_000
    assert values(path, "Track.pt") == events.pt.tolist()


@pytest.mark.slow
def test_parts_of_a_basket_of_several_compressed_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(ranges, "MOST_RANGE_BYTES", 10_000_000)
    counts = np.arange(3_000_000, dtype="int32") % 7
    events = ak.unflatten(ak.zip({"pt": np.repeat(np.arange(len(counts), dtype="int32"), counts)}), counts)
    path = write(tmp_path / "a.root", compression=uproot.ZSTD(1), Track=events)
    chunks = [portion.range.read() for portion in portions_of(Source(path, reader="fast"), ["Track_pt"])]
    assert len(chunks) > 1
    found = np.concatenate([chunk.values("Track_pt") for chunk in chunks])
    np.testing.assert_array_equal(found, ak.ravel(events).to_numpy())


def test_pieces_hold_few_objects_even_where_one_range_must_hold_many(tmp_path, monkeypatch, reader):
    monkeypatch.setattr(ranges, "MOST_PIECE_OBJECTS", 100)
    events = tracks([1] * 300 + [60, 500, 60])
    path = write(tmp_path / "a.root", Track=events)
    (portion,) = portions_of(Source(path), ["Track_pt"])
    assert all(len(chunk) == 1 or len(chunk.values("Track_pt")) <= 100 for _, chunk in portion.pieces())
    assert values(path, "Track.pt") == events.pt.tolist()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("is_rntuple", [False, True])
def test_a_thousand_tracks_an_event_take_well_under_a_gigabyte(tmp_path, reader, is_rntuple):
    fields = {name: np.ones(10**6, "float32") for name in ("pt", "eta", "phi")}
    events = {"Track": ak.unflatten(ak.zip(fields), np.full(1000, 1000))}
    with uproot.recreate(tmp_path / "a.root", compression=uproot.ZSTD(1)) as file:
        tree = (file.mkrntuple if is_rntuple else file.mktree)("Events", events)
        for _ in range(59):
            tree.extend(events)
    program = """
from triggerstudy import Study
cuts = {"c": "sum(Track[abs(eta) < 2.4 and phi > 0].pt) == 1000"}
results = Study({"samples": {"b": {"role": "background", "files": "a.root"}}, "cuts": cuts}).run(workers=2)
print(results.cuts["c"].alone.samples["b"].passed, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    passed, kilobytes = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).split()
    assert int(passed) == 60_000 and int(kilobytes) < 600_000
