"""CMS-style lists of certified lumi blocks: {"run": [[first, last], ...]}."""

import json
from typing import Any

import numpy as np

from triggerstudy import limits
from triggerstudy.config.document import read_text
from triggerstudy.config.loading import resolve
from triggerstudy.errors import Place, StudyError, Text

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
    *("luminosityBlock", "lumi", "lumiBlock", "LumiBlock", "lumiblock", "lumiSection", "LumiSection", "lumi_block"),
    *("ls", "LS", "lbn", "EventInfoAuxDyn.lumiBlock", "EventInfoAux.lumiBlock"),
)
EVENT_NAMES = ("event", "eventNumber", "Event", "EventNumber", "evt", "EventInfoAuxDyn.eventNumber")
_LAST_BLOCK = 2**32 - 2


def read_lumi_mask(name: Text) -> bytes:
    """The rising starts and ends of the certified ranges of run << 32 | block, as int64."""
    path = resolve(name)
    text = read_text(path, limits.LIST_FILE_BYTES, name.place)
    try:
        # As tuples of pairs, so that a run listed twice keeps both entries.
        runs = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise StudyError(f"not valid JSON: {error.msg}.", Place("", str(path), error.lineno)) from None
    except (RecursionError, ValueError):
        runs = None
    if not isinstance(runs, tuple) or not runs:
        raise StudyError('a lumi mask lists runs, as {"316000": [[1, 50], [60, 99]]}.', Place("", str(path), 1))
    ranges = []
    for run, blocks in runs:
        is_run = run.strip().isdecimal() and len(run) < 12 and int(run) < 2**31
        if not (is_run and isinstance(blocks, list) and all(map(_is_range, blocks))):
            place = Place(f"run {run}", str(path), text.count("\n", 0, max(0, text.find(f'"{run}"'))) + 1)
            raise StudyError("expected a run number with ranges of lumi blocks, as [[first, last], ...].", place)
        ranges += [
            (int(run) << 32 | int(first), (int(run) << 32 | min(int(last), _LAST_BLOCK)) + 1) for first, last in blocks
        ]
    edges: list[int] = []
    for start, stop in sorted(ranges):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], stop)
        else:
            edges += [start, stop]
    return np.array(edges, np.int64).tobytes()


def _is_range(blocks: Any) -> bool:
    is_pair = isinstance(blocks, list) and len(blocks) == 2
    is_whole = is_pair and all(type(end) in (int, float) and end % 1 == 0 for end in blocks)
    return is_whole and 0 <= blocks[0] <= min(blocks[1], _LAST_BLOCK)
