"""The caches in memory and on disk."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import assert_same, random_events, write

from triggerstudy import Study
from triggerstudy.files.cache import MemoryCache
from triggerstudy.files.reading import _ColumnReader
from triggerstudy.run import event_loop

pytestmark = pytest.mark.usefixtures("reader")


def study(files, memory_mb=0):
    cuts = {"jet": "any(Jet.pt > t)", "x": "x > 1"}
    return Study(
        {"samples": {"s": {"role": "signal", "files": files, "weight": "w"}}, "parameters": {"t": 20}, "cuts": cuts},
        memory_mb=memory_mb,
    )


@pytest.fixture
def files(tmp_path):
    return [write(tmp_path / f"{seed}.root", 500, **random_events(seed, 2000)) for seed in range(3)]


@pytest.fixture
def decompressed(monkeypatch):
    """The names of the files whose baskets are read."""
    names = []
    decoded = _ColumnReader._read

    def watched(self, *arguments):
        names.append(self._source.name)
        return decoded(self, *arguments)

    monkeypatch.setattr(_ColumnReader, "_read", watched)
    return names


@pytest.mark.parametrize("on_disk", [True, False])
def test_a_changed_study_decompresses_nothing_but_a_changed_file(files, tmp_path, decompressed, on_disk):
    first, options = study(files, 0 if on_disk else 100), {"cache": tmp_path / "cache" if on_disk else None}
    first.run(**options)
    decompressed.clear()
    changed = first.replace(parameters={"t": 30})
    changed.run(**options)
    assert not decompressed
    before = os.stat(files[1])  # noqa: PTH116
    write(files[1], 500, **random_events(9, 2000))
    os.utime(files[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    results = changed.run(**options)
    assert set(decompressed) == {files[1]}
    assert_same(results, study(files).replace(parameters={"t": 30}).run())


def test_damaged_entries_are_made_again(files, tmp_path):
    expected = study(files).run(cache=tmp_path / "cache")
    for number, entry in enumerate((tmp_path / "cache").iterdir()):
        content = entry.read_bytes()
        entry.write_bytes(content[: len(content) // 2] if number % 2 else content[:-9] + b"123456789")
    assert_same(study(files).run(cache=tmp_path / "cache"), expected)


def test_the_cache_is_bounded_shared_and_leaves_other_files_alone(files, tmp_path):
    folder = tmp_path / "cache"
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: study(files).run(cache=folder, cache_gb=1e-4, chunk_size=500), range(2)))
    for results in runs:
        assert_same(results, study(files).run())
    assert 0 < sum(entry.stat().st_size for entry in folder.glob("*.arrays")) < 1.25e5
    study(files).run(cache=folder, cache_gb=2e-5)
    assert sum(entry.stat().st_size for entry in folder.glob("*.arrays")) <= 2e4
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_run_that_was_stopped_goes_on_from_its_finished_files(files, tmp_path, monkeypatch):
    tally = event_loop.tally_portion
    seen = []

    def stopping(plan, portion, *rest):
        seen.append(portion.range.source.location)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return tally(plan, portion, *rest)

    monkeypatch.setattr(event_loop, "tally_portion", stopping)
    with pytest.raises(KeyboardInterrupt):
        study(files).run(cache=tmp_path / "cache", workers=1)
    results = study(files).run(cache=tmp_path / "cache")
    assert seen[3:] == files[2:]
    assert_same(results, study(files).run())


def test_memory_keeps_what_fits_and_drops_earlier_runs_first():
    cache = MemoryCache(2000)
    for key in "abc":
        cache.put(key, [np.zeros(100)])
    assert [cache.get(key) is not None for key in "abc"] == [True, True, False]
    cache.start_run()
    cache.get("b")
    cache.put("c", [np.zeros(100)])
    assert [cache.get(key) is not None for key in "abc"] == [False, True, True]
