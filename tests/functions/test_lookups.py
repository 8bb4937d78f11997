"""Corrections, histograms and tables."""

import gzip
import sys

import numpy as np
import openpyxl
import pytest
import uproot
from helpers import error_of, lists, load, study_of, write

EVENTS = {
    "run": [7, 7, 8],
    "ls": [1, 2, 1],
    "n": [10.0, 30.0, 150.0],
    "Jet_pt": lists([[5, 25], [], [50]]),
    "Jet_flavour": lists([[0, 5], [], [5]], "int32"),
}
BRILCALC = """\
#Data tag : 19v3 , Norm tag: None
#run:fill,ls,time,beamstatus,E(GeV),delivered(/ub),recorded(/ub),avgpu,source
7:6615,1:1,04/26/18 10:00:00,STABLE BEAMS,6500,1.5,1.25,52.5,HFOC
7:6615,2:0,04/26/18 10:00:23,STABLE BEAMS,6500,1.5,0.000,51.0,HFOC
8:6616,1:1,04/27/18 10:00:00,STABLE BEAMS,6500,1.5,1.0,30.0,PXL
#Summary:
#nfill,nrun,nls,ncms,totdelivered(/ub),totrecorded(/ub)
#2,2,3,2,4.5,2.25
"""


def values(call, events=EVENTS, **keys):
    return study_of(events, functions={"f": keys}).evaluate(call).tolist()


@pytest.fixture
def corrections(tmp_path, pileup_json):
    path = tmp_path / "pu.json.gz"
    path.write_bytes(gzip.compress(pileup_json.encode()))
    return path


@pytest.mark.parametrize(
    ("name", "call", "expected"),
    [
        ("Collisions", "f(Jet.pt, 'up')", [[3, 0.25], [], [0.25]]),
        ("Collisions", "where(n < 100, f(n, 'nominal'), 1)", [2, 0.5, 1]),
        ("Flavour", "f(Jet.flavour)", [[1, 10], [], [10]]),
        ("Flavour", "f(Jet[0].flavour)", [1, None, 10]),
        ("Both", "f(Jet.pt, 'nominal', 1.0 * Jet.flavour)", [[2, 5], [], [5]]),
    ],
)
def test_corrections(corrections, name, call, expected):
    assert values(call, correctionlib=corrections, name=name) == expected


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        ("Collisions", "f(n, 'up')", 'f has no value at n = 150.0, kind = "up"'),
        ("Flavour", "f(run)", "f has no value at flavour = 7"),
        ("Flavour", "f(n / 4)", "whole number as its flavour, not 2.5"),
    ],
)
def test_a_value_out_of_range_is_named(corrections, name, call, message):
    assert message in error_of(lambda: values(call, correctionlib=corrections, name=name))


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_histogram_gives_the_nearest_bin(tmp_path, dimensions):
    random = np.random.default_rng(dimensions)
    edges = [np.array([0.0, 1, 2.5, 4]), np.array([-1.0, 0, 1]), np.array([0.0, 0.5, 1, 1.5, 2])][:dimensions]
    contents = random.random([len(axis) - 1 for axis in edges])
    with uproot.recreate(tmp_path / "maps.root") as file:
        file["folder/map"] = (contents, edges) if dimensions == 3 else (contents, *edges)
    points = random.integers(-4, 11, (dimensions, 200)) / 2  # many on an edge

    def nearest_bin(axis, value):
        return max([0, *(number for number, low in enumerate(axis[:-1]) if low <= value)])

    expected = [contents[tuple(map(nearest_bin, edges, point))] for point in points.T]
    events = dict(zip("xyz", points))
    assert values(f"f({', '.join(events)})", events, histogram=f"{tmp_path}/maps.root:folder/map") == expected


def test_a_table_agrees_with_a_dict(tmp_path):
    random = np.random.default_rng(0)
    keys = random.integers(0, 12, (500, 3)) + np.array([0, -5, 2**59])  # a float cannot tell the last apart
    table = {tuple(key): round(random.random(), 4) for key in keys.tolist()}
    rows = [",".join(map(str, [*key, table[tuple(key)]])) for key in keys.tolist()]  # with repeats
    (tmp_path / "t.csv").write_text("\n".join(["a,b,c,v", *rows]))
    events = dict(zip("abc", random.permutation(keys).T.copy()))
    found = values("f(a, b, c)", events, table=tmp_path / "t.csv", keys=["a", "b", "c"], value="v")
    assert found == [table[key] for key in zip(*events.values())]


def test_large_unsigned_event_numbers_are_told_apart(tmp_path):
    numbers = [2**58, 2**58 + 1, 2**58 + 2]
    (tmp_path / "t.csv").write_text(f"event,v\n-1,9\n{numbers[0]},1\n{numbers[1]},2\n{numbers[2]},3\n")
    keys = {"table": tmp_path / "t.csv", "keys": "event", "value": "v"}
    assert values("f(event)", {"event": np.array(numbers, "uint64")}, **keys) == [1, 2, 3]
    largest = {"event": np.array([2**64 - 1], "uint64")}  # which has the bits of -1
    assert "lacks that row" in error_of(lambda: values("f(event)", largest, **keys))


@pytest.mark.parametrize("first", [2**62, 2**64 - 3])
def test_keys_of_64_bits_are_exact(tmp_path, first):
    (tmp_path / "t.csv").write_text(f"event,v\n{first},1\n{first + 1},2\n")
    keys = {"table": tmp_path / "t.csv", "keys": "event", "value": "v"}
    assert values("f(event)", {"event": np.array([first + 1, first], "uint64")}, **keys) == [2, 1]
    absent = {"event": np.array([first + 2], "uint64")}
    assert "lacks that row" in error_of(lambda: values("f(event)", absent, **keys))


def test_brilcalcs_table_is_read_as_it_is(tmp_path):
    path = tmp_path / "lumi.csv"
    path.write_text(BRILCALC)
    assert values("f(run, ls)", table=path, keys=["run", "ls"], value="avgpu") == [52.5, 51, 30]
    assert values("f(run, ls)", table=path, keys=["Run", "LS"], value="recorded(/ub)") == [1.25, 0, 1]
    assert values("f(run)", table=path, keys="run", value="fill") == [6615, 6615, 6616]
    lacking = error_of(lambda: values("f(run, 2)", table=path, keys=["run", "ls"], value="avgpu"))
    assert "f has no value at run = 8, ls = 2: lumi.csv lacks that row" in lacking
    twice = error_of(lambda: values("f(run)", table=path, keys="run", value="avgpu"))
    assert "lumi.csv:4: row 3 has the same run, with another avgpu" in twice


def test_a_workbook_with_keys_of_text_and_fractions(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "kind", "v"], [0.1, "up", 3], [0.1, "down", 4], [0.7, "up", 5]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    keys = {"table": tmp_path / "t.xlsx", "keys": ["x", "kind"], "value": "v"}
    events = {"x": np.array([0.7, 0.1], "float32")}
    assert values("f(x, 'up')", events, **keys) == [5, 3]
    assert "t.xlsx:2: expected a number" in error_of(lambda: values("f(x, 1)", events, **keys))


@pytest.mark.parametrize(
    ("entry", "call", "message"),
    [
        ("f: {correctionlib: pu.json.gz, name: Collisions}", "f(n)", "5: cuts.c: f takes 2 inputs (n, kind), not 1"),
        ("f: {correctionlib: pu.json.gz, name: Collisions}", "f(n, 1)", "text in quotes as its kind"),
        ("f: {correctionlib: pu.json.gz, name: Both}", 'f(n, "nomnal", 0)', "Did you mean nominal?"),
        ("f: {correctionlib: pu.json.gz, name: Colisions}", "n", "3: functions.f.correctionlib: this file has no"),
        ("f: {correctionlib: pu.json.gz}", "n", "Choose from: Collisions, Flavour, Both"),
        ("f: {correctionlib: lumi.csv}", "n", "correctionlib cannot read this file"),
        ("f: {correctionlib: a.root}", "n", "is neither JSON nor"),
        ("f: {onnx: lumi.csv}", "n", "3: functions.f.onnx: onnxruntime cannot load"),
        ("f: {onnx: none.onnx}", "n", "No such file"),
        ("f: {onnx: 'https://example.org/m.onnx'}", "n", "download it first"),
        ("f: {histogram: 'a.root:Events'}", "n", "Events is a TTree"),
        ("f: {histogram: 'a.root:map'}", "n", "has no histogram map"),
        ("f: {histogram: lumi.csv}", "n", "lumi.csv: it is not a ROOT file."),
        ("f: {table: lumi.csv, keys: run, value: avpu}", "n", "Did you mean avgpu?"),
        ("f: {table: lumi.csv, keys: a, value: b}", "n", "has no header with the columns a, b"),
        ("f: {table: lumi.csv, keys: run, value: fill}", "f(run, ls)", "takes 1 input (run), not 2"),
        ("fill: {table: lumi.csv, keys: run, value: fill}", "fil(run)", "Did you mean fill?"),
        ("f: {table: lumi.csv}", "n", "needs keys and value"),
        ("f: {onnx: a, name: b}", "n", "name has a meaning only beside correctionlib"),
        ("f: {onnx: a, table: b}", "n", "exactly one of"),
        ("f: {python: numpy.exp}", "n", "unknown key python"),
        ("max: {onnx: a}", "n", "3: functions.max: max is built into the language"),
        ("my f: {onnx: a}", "n", "letters, digits and _"),
    ],
)
def test_check_finds_faults_at_their_line(tmp_path, corrections, entry, call, message):
    write(tmp_path / "a.root", run=[7], ls=[1], n=[1.0])
    (tmp_path / "lumi.csv").write_text(BRILCALC)
    text = f"samples: {{s: {{role: signal, files: a.root}}}}\nfunctions:\n  {entry}\ncuts:\n  c: {call} > 0\n"
    assert message in error_of(lambda: load(tmp_path, text).check())


@pytest.mark.parametrize(("key", "module"), [("onnx", "onnxruntime"), ("correctionlib", "correctionlib")])
def test_a_missing_library_names_its_extra(tmp_path, monkeypatch, key, module):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "file").write_text("{}")
    assert f"triggerstudy[{key}]" in error_of(lambda: values("n", **{key: tmp_path / "file"}))


def test_a_histogram_on_a_server_says_which_extra_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    message = error_of(lambda: values("n", histogram="http://127.0.0.1/maps.root:muons"))
    assert "maps.root needs triggerstudy's `http` extra" in message
