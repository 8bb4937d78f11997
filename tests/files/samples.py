"""What the tests of reading share."""

from pathlib import Path

import awkward as ak
import numpy as np
import uproot
from helpers import SHARED

from triggerstudy import Study
from triggerstudy.files.headers import read_header
from triggerstudy.files.layouts import read_layout
from triggerstudy.files.ranges import portions
from triggerstudy.files.reading import EntryRange

CODECS = [uproot.ZLIB(1), uproot.ZSTD(1), uproot.LZMA(1), uproot.LZ4(1), uproot.ZLIB(0)]
PUBLIC = sorted(SHARED.glob("data/*/*.root"))
BY_ROOT = Path(__file__).parent / "written_by_root"


def data_study(files, **sample):
    return Study({"samples": {"s": {"role": "data", "files": files, **sample}}})


def values(files, expression="x", **sample):
    return data_study(files, **sample).evaluate(expression).tolist()


def portions_of(source, columns, most_entries=10**9):
    header = read_header(source)
    return list(portions(source, header, read_layout(source, header, tuple(columns)), most_entries))


def columns_in(source, columns, span):
    """Read as one range, wherever its ends lie."""
    first = portions_of(source, columns)[0].range
    return EntryRange(**vars(first) | span._asdict()).read().columns


def column_names(branches):
    """All that are needed to put these branches together again."""
    names = []
    for branch in branches:
        names += [branch.name, *branch.inner_length_columns]
        if branch.lists:
            names.append(f"#{branch.lists}")
    return names


def nested(columns, branch):
    """A branch as an awkward array, from its columns."""
    values, _, texts = columns[branch.name]
    array = ak.Array(values if texts is None else [texts[code] for code in values.tolist()])
    for name in reversed(branch.inner_length_columns):
        array = ak.unflatten(array, columns[name].values)
    return ak.unflatten(array, np.diff(columns[f"#{branch.lists}"].offsets)) if branch.lists else array
