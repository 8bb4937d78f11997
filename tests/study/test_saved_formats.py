"""Files that a released version wrote. They are never made again: each must go on opening, whole."""

import json
from pathlib import Path

import pytest

from triggerstudy import Comparison, Optimization, Results
from triggerstudy.display.saving import to_json


def holds(now, then):
    """Whether everything that was saved is still there; fields may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


each_saved_file = pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("saved").glob("*.json")), ids=lambda path: path.name
)


def opened(path):
    kinds = {"results": Results, "optimization": Optimization, "comparison": Comparison}
    return kinds[path.name.split("_")[0]].load(path)


@each_saved_file
def test_a_saved_file_opens_whole(path):
    assert holds(json.loads(to_json(opened(path))), json.loads(path.read_text()))


@pytest.mark.slow
@each_saved_file
def test_a_saved_file_is_drawn(path, tmp_path):
    assert "<img" in opened(path).save(tmp_path).read_text(encoding="utf-8")
