"""CMS-style lists of certified lumi blocks: {"run": [[first, last], ...]}."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text, error_at
from triggerstudy.config import document
from triggerstudy.config.loading import resolve

RUN_NAMES = (
    "run",
    "runNumber",
    "Run",
    "RunNumber",
    "run_number",
    "EventInfoAuxDyn.runNumber",
    "EventInfoAux.runNumber",
)
BLOCK_NAMES = (
    "luminosityBlock",
    "lumiBlock",
    "LumiBlock",
    "lumiblock",
    "lumiSection",
    "LumiSection",
    "lumi_block",
    "ls",
    "LS",
    "lbn",
    "EventInfoAuxDyn.lumiBlock",
    "EventInfoAux.lumiBlock",
    "lumi",  # last, since it can also be a luminosity
)
EVENT_NAMES = ("event", "eventNumber", "Event", "EventNumber", "evt", "EventInfoAuxDyn.eventNumber")
_LAST_RUN = 2**31 - 1
_LAST_BLOCK = 2**32 - 2


def read_lumi_mask(name: Text) -> bytes:
    """The rising starts and ends of the certified ranges of run << 32 | block, as int64."""
    path = resolve(name)
    return _edges(document.read_text(path, limits.LUMI_MASK_BYTES, name.place), path)


@lru_cache(maxsize=8)
def _edges(text: str, path: Path) -> bytes:
    # As YAML, of which JSON is a part: that forgives hand edits such as a last comma, and gives line numbers.
    runs = document.parse(text.expandtabs(), path)
    if not isinstance(runs, dict) or not runs:
        raise StudyError('a lumi mask lists runs, as {"316000": [[1, 50], [60, 99]]}.', Place("", str(path), 1))
    ranges = []
    for run, blocks in runs.items():
        if not isinstance(blocks, list):
            raise _malformed(run)
        ranges += [_range(run, pair) for pair in blocks]
    edges: list[int] = []
    for start, stop in sorted(ranges):
        touches_the_last = bool(edges) and start <= edges[-1]
        if touches_the_last:
            edges[-1] = max(edges[-1], stop)
        else:
            edges += [start, stop]
    return np.array(edges, np.int64).tobytes()


def _range(run: Text, pair: Any) -> tuple[int, int]:
    """The start and the end of one certified range, as run << 32 | block."""
    if not isinstance(pair, list) or len(pair) != 2:
        raise _malformed(run)
    number = _whole_number(run, run)
    first = _whole_number(pair[0], run)
    last = min(_whole_number(pair[1], run), _LAST_BLOCK)
    if number > _LAST_RUN or first > last:
        raise _malformed(run)
    return (number << 32) + first, (number << 32) + last + 1


def _whole_number(value: Any, run: Text) -> int:
    found = re.fullmatch(r"\s*([0-9]{1,18})(\.0)?\s*", value) if isinstance(value, str) else None
    if found is None:
        raise _malformed(run)
    return int(found[1])


def _malformed(run: Text) -> StudyError:
    return error_at(run, "expected a run number with ranges of lumi blocks, as [[first, last], ...].")
