"""Layouts that only ROOT can write, against the values that ROOT wrote or reads back. See written_by_root/write.py."""

import json
import shutil

import numpy as np
import pytest
import uproot
from files.samples import BY_ROOT, columns_in, data_study, values
from helpers import error_of

from triggerstudy.files.headers import read_header
from triggerstudy.files.ranges import Span
from triggerstudy.files.sources import Friend, Source

pytestmark = pytest.mark.usefixtures("reader")

READ_BY_ROOT = json.loads((BY_ROOT / "expected.json").read_text())
ENTRIES = range(50)
SIGNS = [(-1) ** entry for entry in ENTRIES]
ENCODED = {
    "i16": [sign * 300 * entry for entry, sign in enumerate(SIGNS)],
    "i32": [sign * 70001 * entry for entry, sign in enumerate(SIGNS)],
    "i64": [sign * 5000000001 * entry for entry, sign in enumerate(SIGNS)],
    "u32": [4000000000 + entry for entry in ENTRIES],
    "f32": [sign * 0.25 * entry for entry, sign in enumerate(SIGNS)],
    "f64": [sign * 0.1 * entry for entry, sign in enumerate(SIGNS)],
    "bit": [entry % 3 == 0 for entry in ENTRIES],
    "list": [[sign * entry + i for i in range(entry % 4)] for entry, sign in enumerate(SIGNS)],
    "maybe_list": [[entry] * (entry % 4) if entry % 3 == 1 else [] for entry in ENTRIES],
    "fixed": [[entry, -entry] for entry in ENTRIES],
}


def rows(column):
    if column.offsets is None:
        return column.values.tolist()
    return [part.tolist() for part in np.split(column.values, column.offsets[1:-1])]


def test_double32_and_float16_are_what_root_reads():
    readable = [name for name in READ_BY_ROOT if name != "vertex.counted"]
    columns = columns_in(Source(str(BY_ROOT / "packed.root")), readable, Span(0, 5))
    assert {name: rows(column) for name, column in columns.items()} == {name: READ_BY_ROOT[name] for name in readable}


@pytest.mark.parametrize(
    ("file", "branch", "words"),
    [
        ("packed.root", "vertex.counted", "has the type"),
        ("packed.root", "unsplit", "Track"),
        ("objects.root:ntuple", "lookup", "std::map"),
        ("irregular.root:Events", "mixed", "has the type"),
        ("irregular.root:Events", "late", "2 entries in a tree of 6"),
        ("irregular.root:plain", "late", "2 entries in a tree of 6"),
    ],
)
def test_what_cannot_be_read_as_root_reads_it_is_refused_by_name_even_in_a_quick_look(file, branch, words):
    message = error_of(lambda: data_study(f"{BY_ROOT}/{file}").evaluate(branch, max_events=1))
    assert f"the branch {branch} " in message and words in message


@pytest.mark.parametrize("tree", ["Events", "plain"])
def test_of_two_branches_with_one_name_the_first_is_read(tree):
    assert values(f"{BY_ROOT}/irregular.root:{tree}", "met") == [0, 1, 2, 3, 4, 5]


def test_a_friends_aliases_have_its_prefix():
    path = str(BY_ROOT / "irregular.root")
    source = Source(path, "Events", friends=(Friend("trigger", Source(path, "aliased")),))
    assert read_header(source).schema.aliases == (("trigger.fired", "bit>0"),)


def test_the_rntuple_has_split_zigzag_and_delta_columns_in_several_pages_and_clusters():
    ntuple = uproot.open(BY_ROOT / "encodings.root")["Events"]
    types = {column.type for column in ntuple.column_records}
    for encoded in (
        uproot.const.rntuple_split_types,
        uproot.const.rntuple_zigzag_types,
        uproot.const.rntuple_delta_types,
    ):
        assert types & set(encoded)
    assert len(ntuple.page_link_list) == 2 and len(ntuple.page_link_list[0][2].pages) > 2


@pytest.mark.parametrize("span", [Span(0, 50), Span(0, 30), Span(30, 50), Span(9, 41), Span(4, 5)], ids=str)
def test_any_range_of_an_rntuple_is_what_root_wrote(span):
    columns = columns_in(Source(str(BY_ROOT / "encodings.root")), [*ENCODED, "maybe"], span)
    for name, expected in ENCODED.items():
        assert rows(columns[name]) == expected[span.start : span.stop], name
    np.testing.assert_array_equal(columns["maybe"].values, [-entry if entry % 2 else np.nan for entry in range(*span)])


@pytest.mark.parametrize("field", ["i64", "list", "maybe_list"])
def test_a_damaged_rntuple_page_fails_its_checksum(tmp_path, field):
    path = shutil.copy(BY_ROOT / "encodings.root", tmp_path / "a.root")
    content = bytearray(path.read_bytes())
    for column in uproot.open(path)["Events"].page_link_list[0]:
        locator = column.pages[0].locator
        content[locator.offset + locator.num_bytes] ^= 1
    path.write_bytes(content)
    assert "a.root: a page's checksum does not match" in error_of(lambda: values(path, field))
