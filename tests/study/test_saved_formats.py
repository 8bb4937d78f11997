"""Files that a released version wrote. They are never made again: each must go on opening, whole."""

import json
from pathlib import Path

import pytest

from triggerstudy import Optimization, Results


def holds(now, then):
    """Whether everything that was saved is still there; fields may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("saved").glob("*.json")), ids=lambda path: path.name)
def test_a_saved_file_opens_whole_and_is_drawn(path, tmp_path):
    result = (Results if path.name.startswith("results") else Optimization).load(path)
    assert holds(json.loads(result.to_json()), json.loads(path.read_text()))
    assert "<img" in result.save(tmp_path).read_text(encoding="utf-8")
