"""What the tests of reading share."""

from pathlib import Path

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
