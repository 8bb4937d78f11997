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
    "lumi",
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
)
EVENT_NAMES = ("event", "eventNumber", "Event", "EventNumber", "evt", "EventInfoAuxDyn.eventNumber")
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
        for pair in blocks if isinstance(blocks, list) else [None]:
            number, first, last = map(_whole, (run, *pair) if isinstance(pair, list) and len(pair) == 2 else "???")
            if not (0 <= number < 2**31 and 0 <= first <= min(last, _LAST_BLOCK)):
                raise error_at(run, "expected a run number with ranges of lumi blocks, as [[first, last], ...].")
            ranges.append((number << 32 | first, (number << 32 | min(last, _LAST_BLOCK)) + 1))
    edges: list[int] = []
    for start, stop in sorted(ranges):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], stop)
        else:
            edges += [start, stop]
    return np.array(edges, np.int64).tobytes()


def _whole(value: Any) -> int:
    """-1 for anything but a whole number."""
    found = isinstance(value, str) and re.fullmatch(r"\s*([0-9]{1,18})(\.0)?\s*", value)
    return int(found[1]) if found else -1
