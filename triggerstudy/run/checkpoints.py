"""The tallies of finished files, kept so that a killed run can go on."""

import hashlib
import io
import json
import pickle
from itertools import islice

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.version import __version__
from triggerstudy.run.entries import Tally
from triggerstudy.run.plan import Plan
from triggerstudy.stats.score_table import ScoreTable


def _digest(plan: Plan) -> str:
    text = io.BytesIO()
    pickler = pickle.Pickler(text)
    pickler.fast = True  # so that equal plans give equal bytes, whichever objects they share
    pickler.dump((__version__, plan))
    return hashlib.sha256(text.getvalue()).hexdigest()


def _encoded(tally: Tally) -> list[Array]:
    """As plain arrays: a cache may be shared, and a pickle from it could run code."""
    values = {id(value): value for value in tally.values()}
    numbers = {identity: number for number, identity in enumerate(values)}
    settings = [(v.shift, v.strict, v.most_cells) if isinstance(v, ScoreTable) else None for v in values.values()]
    index = json.dumps([[(key, numbers[id(value)]) for key, value in tally.items()], settings])
    arrays = [array for v in values.values() for array in ((v.keys, v.counts) if isinstance(v, ScoreTable) else (v,))]
    return [np.frombuffer(index.encode(), np.uint8), *map(np.asarray, arrays)]


def _decoded(stored: list[Array]) -> Tally:
    keys, settings = json.loads(stored[0].tobytes())
    arrays = islice(stored, 1, None)
    values = [ScoreTable(next(arrays), next(arrays), *each) if each else next(arrays) for each in settings]
    return {tuple(key): values[number] for key, number in keys}
