"""Portions that share a task must give what they give one by one, to the last bit."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import write

from triggerstudy import Study
from triggerstudy.base.errors import FileError
from triggerstudy.run import event_loop
from triggerstudy.run.batches import batches_of


@pytest.mark.parametrize(
    ("entries_left", "processes", "sizes"),
    [
        (100, 0, [[1, 1, 1, 1], [1, 1, 1, 1], [1, 1]]),
        (100, 2, [[4], [1, 1, 1, 1], [1, 1]]),
        (1000, 2, [[4], [4], [2]]),
        (100, 8, [[1, 1, 1, 1], [1, 1, 1, 1], [1, 1]]),
    ],
)
def test_a_batch_is_one_task_only_while_every_process_has_work(entries_left, processes, sizes):
    batches = batches_of([SimpleNamespace(entries=10)] * 10, entries_left, processes)
    assert [list(map(len, batch)) for batch in batches] == sizes


@pytest.fixture
def study(tmp_path):
    random = np.random.default_rng(1)
    files = [
        write(tmp_path / f"{name}.root", basket=100, x=random.random(1100), w=random.normal(1, 0.5, 1100))
        for name in "ab"
    ]
    return {"samples": {"s": {"role": "signal", "files": files, "weight": "w"}}, "cuts": {"c": "x > 0.3"}}


def join_tasks(monkeypatch):
    monkeypatch.setattr(event_loop, "batches_of", lambda portions, left, _: batches_of(portions, left, 2))


def test_not_even_the_rounding_depends_on_the_tasks(study, monkeypatch):
    one_by_one = Study(study).run(chunk_size=100)
    join_tasks(monkeypatch)
    together = Study(study).run(chunk_size=100)
    assert together.cuts.selection.samples["s"].total == 2200
    assert together.cuts == one_by_one.cuts and together.scans == one_by_one.scans


def test_a_file_that_fails_within_a_task_leaves_no_trace(study, monkeypatch):
    first, second = study["samples"]["s"]["files"]
    tally_portion = event_loop.tally_portion

    def failing(plan, portion, *others):
        if portion.range.source.location == first and portion.range.start == 500:
            raise FileError("cannot read it.")
        return tally_portion(plan, portion, *others)

    join_tasks(monkeypatch)
    monkeypatch.setattr(event_loop, "tally_portion", failing)
    skipping = Study(study).run(chunk_size=100, skip_bad_files=True)
    study["samples"]["s"]["files"] = [second]
    assert skipping.cuts == Study(study).run(chunk_size=100).cuts
