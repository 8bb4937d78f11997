"""A file that changes during a run is caught. A worker's equal copy of it is not taken for one."""

import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import uproot
from files.samples import data_study, portions_of
from helpers import error_of

from triggerstudy.files.cache import MemoryCache
from triggerstudy.files.sources import Source

pytestmark = pytest.mark.usefixtures("reader")


def write_lookalike(path, value):
    """All have one UUID and one size."""
    with uproot.recreate(path, compression=None, uuid_function=lambda: uuid.UUID(int=1)) as file:
        file.mktree("Events", {"x": np.full(20_000, value)})
    return path


class WorkersWithCopies(ThreadPoolExecutor):
    """Each task finds the file under another inode and another time."""

    def __init__(self, path):
        super().__init__(1)
        self._path = path
        self._copies = 0

    def submit(self, *task):
        return super().submit(self._with_new_copy, *task)

    def _with_new_copy(self, function, *arguments):
        self._copies += 1
        shutil.copy(self._path.rename(self._path.with_suffix(f".{self._copies}")), self._path)
        return function(*arguments)


def test_workers_may_each_have_a_copy_of_a_file(tmp_path):
    path = write_lookalike(tmp_path / "a.root", 1.0)
    with WorkersWithCopies(path) as workers:
        found = data_study(path).evaluate("x", executor=workers, skip_bad_files=True, cache=tmp_path / "cache")
    assert found.tolist() == [1] * 20_000


def test_another_machine_may_see_other_times_under_the_same_inode(tmp_path):
    (portion,) = portions_of(Source(str(write_lookalike(tmp_path / "a.root", 1.0))), ["x"])
    elsewhere = portion.range.stamp._replace(host="elsewhere", times="0 0")
    assert replace(portion.range, stamp=elsewhere).read().values("x")[0] == 1


def replaced(path):
    write_lookalike(path.with_name("b.root"), 2.0).replace(path)


def patched(path):
    with path.open("r+b") as file:
        file.seek(uproot.open(path)["Events/x"].member("fBasketSeek")[0] + 10_000)
        file.write(b"damage")


@pytest.mark.parametrize("change", [replaced, patched])
def test_a_file_that_changes_after_its_header_was_read_is_caught_even_if_it_is_cached(tmp_path, change):
    path = write_lookalike(tmp_path / "a.root", 1.0)
    (portion,) = portions_of(Source(str(path)), ["x"])
    cache = MemoryCache(10**6)
    portion.range.read(cache)
    change(path)
    assert "a.root: it changed while it was being read" in error_of(lambda: portion.range.read(cache))


def test_a_file_that_changes_while_a_range_is_read_is_caught(tmp_path):
    path = write_lookalike(tmp_path / "a.root", 1.0)
    (portion,) = portions_of(Source(str(path)), ["x"])

    class Meddling(MemoryCache):
        def put(self, key, arrays):
            replaced(path)

    assert "it changed" in error_of(lambda: portion.range.read(Meddling(0)))
