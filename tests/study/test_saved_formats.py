"""Files that a released version wrote. They are never made again: each must go on opening, whole.

The number in a name is the format. The "later" files have the optional fields that it gained: categories, variations,
histograms, signal points, prescale columns and offline thresholds.
"""

import gzip
import json
from pathlib import Path

import pytest

from triggerstudy import Comparison, GridScan, Optimization, Results
from triggerstudy.display.shown import data_tables_of

KINDS = {"results": Results, "optimization": Optimization, "comparison": Comparison, "gridscan": GridScan}


def holds(now, then):
    """Whether everything that was saved is still there; fields may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture(params=sorted(Path(__file__).with_name("saved").iterdir()), ids=lambda path: path.name)
def path(request, tmp_path):
    """Each saved file, unpacked."""
    if request.param.suffix != ".gz":
        return request.param
    unpacked = tmp_path / request.param.stem
    unpacked.write_bytes(gzip.decompress(request.param.read_bytes()))
    return unpacked


def opened(path):
    return KINDS[path.name.split("_")[0]].load(path)


def test_a_saved_file_opens_whole_and_prints(path):
    result = opened(path)
    assert holds(json.loads(result.to_json()), json.loads(path.read_text()))
    assert " ± " in repr(result)
    assert " ± " in result.text()


@pytest.mark.slow
def test_a_saved_file_gives_every_data_frame(path):
    result = opened(path)
    assert len(result.to_pandas()) > 0
    for name in data_tables_of(result):
        assert len(result.to_pandas(name)) > 0, name


@pytest.mark.slow
def test_a_saved_file_is_drawn_and_saved_again(path, tmp_path):
    result = opened(path)
    page = result.save(tmp_path / "again")
    assert "<img" in page.read_text(encoding="utf-8")
    assert type(result).load(page.parent) == result
