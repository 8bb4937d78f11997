"""Writes the demo's files."""

import os
import uuid
from importlib import resources
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

from triggerstudy.cli.demo import toy
from triggerstudy.display.staging import staged

_SAMPLES = {
    "w_bosons": (toy.W_BOSONS, 30_000),
    "top_pairs": (toy.TOP_PAIRS, 10_000),
    "muon_data": (toy.MUON_DATA, 10_000),
    "level_1_stream": (toy.LEVEL_1_STREAM, 450_000),
}
_BASKET_EVENTS = 100_000


def make_demo(folder: str | os.PathLike[str] = "triggerstudy-demo", scale: float = 1) -> Path:
    """Writes toy ROOT files, with `scale` times the usual 500,000 events, and returns the path of their study.

    A study that is already there is kept, since it may have been edited.
    """
    study = Path(folder, "demo.yaml")
    with staged(study.parent, "demo") as staging:
        for number, (name, (process, size)) in enumerate(_SAMPLES.items()):
            branches = toy.events(process, round(size * scale), np.random.default_rng(number))
            # A fixed identity, so that the optimiser splits the events alike every time.
            identity = uuid.uuid5(uuid.NAMESPACE_OID, f"triggerstudy toy {name} {scale}")
            with (staging.folder / f"toy_{name}.root").open("w+b") as stream:
                file = uproot.recreate(
                    stream, compression=uproot.ZSTD(1), uuid_function=lambda identity=identity: identity
                )
                types = {
                    key: values.type.content if isinstance(values, ak.Array) else values.dtype
                    for key, values in branches.items()
                }
                tree = file.mktree("Events", types, title="Toy events")
                for start in range(0, len(branches["run"]), _BASKET_EVENTS):
                    tree.extend({key: values[start : start + _BASKET_EVENTS] for key, values in branches.items()})
                file.close()
        if not study.exists():
            (staging.folder / study.name).write_bytes(resources.files(__package__).joinpath(study.name).read_bytes())
    return study
