"""Tiny real ROOT files and studies for the tests."""

import io
import json
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from click.testing import CliRunner

from triggerstudy import Study, StudyError
from triggerstudy.cli.commands import commands
from triggerstudy.display.shown import data_table_of
from triggerstudy.display.table import Table

PROJECT = Path(__file__).resolve().parent.parent
SHARED = PROJECT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public files in ../shared are absent")


def lists(rows, dtype="float32"):
    return ak.unflatten(
        np.array([value for row in rows for value in row], dtype), np.array([len(row) for row in rows], int)
    )


def write(path, basket=None, tree="Events", compression=None, runs=None, **branches):
    """A TTree. Records become collections with a counter, and `basket` is the number of events in each."""
    branches = {
        name: values if isinstance(values, ak.Array) else np.asarray(values) for name, values in branches.items()
    }
    types = {
        name: v.type.content if isinstance(v, ak.Array) else np.dtype((v.dtype, v.shape[1:]))
        for name, v in branches.items()
    }
    size = len(next(iter(branches.values())))
    with (
        Path(path).open("w+b") as stream,
        uproot.recreate(stream, **({"compression": compression} if compression else {})) as file,
    ):
        made = file.mktree(tree, types)
        for start in range(0, size, basket or size or 1):
            made.extend({name: values[start : start + (basket or size)] for name, values in branches.items()})
        if runs:
            file.mktree("Runs", {name: np.array(values) for name, values in runs.items()})
    return str(path)


def random_events(seed, size, hardness=1.0):
    """Jets and muons with coarse values, so that ties are common."""
    random = np.random.default_rng(seed)

    def collection(mean):
        counts = random.poisson(mean, size)
        total = counts.sum()
        fields = {
            "pt": np.round(random.exponential(20 * hardness, total) + 5).astype("float32"),
            "eta": np.round(random.normal(0, 1.5, total), 1).astype("float32"),
            "phi": random.uniform(-np.pi, np.pi, total).astype("float32"),
            "charge": random.choice(np.array([-1, 1], "int8"), total),
            "good": random.random(total) < 0.7,
        }
        return ak.unflatten(ak.zip(fields), counts)

    return {
        "Jet": collection(2.5),
        "Mu": collection(1.2),
        "met": np.round(random.exponential(25 * hardness, size)).astype("float32"),
        "x": random.normal(hardness, 1, size),
        "n": random.integers(0, 6, size).astype("uint8"),
        "w": np.round(random.normal(1, 0.6, size), 2).astype("float32"),
    }


def two_samples(size=1500, **more):
    return {
        "s": {"role": "signal", "events": ak.Array(random_events(1, size, 2)), **more.pop("signal", {})},
        "b": {"role": "background", "events": ak.Array(random_events(2, 2 * size)), **more.pop("background", {})},
    }


def study_of(events, **keys):
    return Study({"samples": {"s": {"role": "signal", "events": ak.Array(events)}}, **keys})


def load(folder, text, name="study.yaml"):
    (folder / name).write_text(text, encoding="utf-8")
    return Study.load(folder / name)


def error_of(action):
    with pytest.raises(StudyError) as caught:
        action()
    return str(caught.value)


def cli(*args):
    result = CliRunner().invoke(commands, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def csv_frame(result):
    """The CSV of a table, or of a result's main one, as pandas reads it."""
    import pandas

    table = result if isinstance(result, Table) else data_table_of(result)
    return pandas.read_csv(io.StringIO(table.csv()), index_col=0)


def numbers(results):
    """Everything that was measured, flat, for comparing two runs."""
    flat = {}

    def walk(value, key):
        if isinstance(value, dict | list):
            for name, item in value.items() if isinstance(value, dict) else enumerate(value):
                walk(item, f"{key}/{name}")
        else:
            flat[key] = value

    content = json.loads(results.to_json())
    walk(
        {
            key: content.get(key)
            for key in ("cuts", "scans", "menus", "turn_ons", "changes", "histograms", "categories", "variations")
        },
        "",
    )
    return flat


def assert_same(first, second):
    close = {
        key: pytest.approx(v, rel=1e-6, abs=1e-9) if isinstance(v, float) else v for key, v in numbers(second).items()
    }
    found = numbers(first)
    assert not sorted(found.keys() ^ close.keys())[:10]
    differing = [(key, value, close[key]) for key, value in found.items() if value != close[key]]
    assert not differing, differing[:10]


def peak_megabytes(folder, *arguments):
    """The memory of the largest process of a command. A small parent measures it, since a child inherits its own."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, sys.executable, "-m", "triggerstudy", *map(str, arguments)]
    return int(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout) / 1024
