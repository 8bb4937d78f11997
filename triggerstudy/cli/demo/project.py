"""Writes the demo's files."""

import os
import uuid
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import awkward as ak
import numpy as np
import uproot

from triggerstudy.base.errors import StudyError, memory_guard
from triggerstudy.cli.demo import toy
from triggerstudy.display.staging import staged


class _Sample(NamedTuple):
    """One of the demo's files."""

    name: str
    process: toy.Process
    events: int
    seed: int


_SAMPLES = (
    _Sample("w_bosons", toy.W_BOSONS, events=30_000, seed=0),
    _Sample("top_pairs", toy.TOP_PAIRS, events=10_000, seed=1),
    _Sample("muon_data", toy.MUON_DATA, events=10_000, seed=2),
    _Sample("level_1_stream", toy.LEVEL_1_STREAM, events=450_000, seed=3),
)
_BASKET_EVENTS = 100_000
_SMALLEST_SCALE = 1e-4  # which leaves each file an event


@memory_guard()
def make_demo(folder: str | os.PathLike[str] = "triggerstudy-demo", scale: float = 1) -> Path:
    """Writes four ROOT files of toy events and a study of them, and returns the study's path.

    The events are the same every time. A study that is already there is kept, since it may have been edited.

    Args:
        folder: Where to write. It is made if it does not exist.
        scale: Multiplies the usual number of events, which is 500,000 in all.
    """
    if not _SMALLEST_SCALE <= scale < np.inf:
        raise StudyError(f"scale must be a number of at least {_SMALLEST_SCALE}.")
    study = Path(folder, "demo.yaml")
    with staged(study.parent, "demo") as staging:
        for sample in _SAMPLES:
            branches = toy.events(sample.process, round(sample.events * scale), np.random.default_rng(sample.seed))
            # A fixed identity, so that the optimiser splits the events alike every time.
            identity = uuid.uuid5(uuid.NAMESPACE_OID, f"triggerstudy toy {sample.name} {scale}")
            _write_tree(staging.folder / f"toy_{sample.name}.root", branches, identity)
        if not study.exists():
            packaged = resources.files(__package__) / study.name
            (staging.folder / study.name).write_bytes(packaged.read_bytes())
    return study


def _write_tree(path: Path, branches: dict[str, Any], identity: uuid.UUID) -> None:
    types = {name: _type_of(values) for name, values in branches.items()}
    # Through a stream, since uproot would read a path's colons and brackets as a URL's.
    with path.open("w+b") as stream:
        file = uproot.recreate(stream, compression=uproot.ZSTD(1), uuid_function=lambda: identity)
        tree = file.mktree("Events", types, title="Toy events")
        for start in range(0, len(branches["run"]), _BASKET_EVENTS):
            tree.extend({name: values[start : start + _BASKET_EVENTS] for name, values in branches.items()})
        file.close()


def _type_of(values: Any) -> Any:
    return values.type.content if isinstance(values, ak.Array) else values.dtype
