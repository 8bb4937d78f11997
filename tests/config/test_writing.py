import pytest

from triggerstudy import Study
from triggerstudy.config import document, writing

UNTIDY = """# My study
samples:
    s:   { role: signal,
           files: a.root }   # simulation
parameters:
  low:  1      # GeV
  high: {value: 5, min: 0, max: 9, step: 1}
cuts:
  first: x > low
  # The tight one
  second: 'x < high'
"""


def loaded(folder, text):
    (folder / "study.yaml").write_bytes(text.encode())
    return Study.load(folder / "study.yaml")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"parameters": {"low": 2.5}}, "low:  1 ", "low:  2.5 "),
        ({"parameters": {"high": 7}}, "value: 5", "value: 7"),
        ({"samples": {"s": {"weight": "w"}}}, "{ role", "{weight: w,  role"),
        ({"cuts": {"third": "min(x, y) > 1"}}, "'x < high'\n", "'x < high'\n  third: min(x, y) > 1\n"),
        ({"cuts": {"first": None}}, "  first: x > low\n", ""),
        ({"title": "a: b"}, "'x < high'\n", "'x < high'\ntitle: \"a: b\"\n"),
    ],
)
def test_only_what_changed_is_rewritten(tmp_path, changes, old, new, newline):
    study = loaded(tmp_path, UNTIDY.replace("\n", newline))
    assert study.replace(**changes).to_yaml(tmp_path) == UNTIDY.replace(old, new).replace("\n", newline)


def test_paths_hold_from_the_new_folder(tmp_path):
    assert loaded(tmp_path, UNTIDY).to_yaml(tmp_path / "out") == UNTIDY.replace("a.root", "../a.root")


def test_one_use_of_an_alias_can_change(tmp_path):
    study = loaded(tmp_path, "samples: {s: {role: data, files: a.root}}\ncuts: {a: &cut x > 1, b: *cut}\n")
    written = study.replace(cuts={"b": "x > 2"}).to_yaml(tmp_path)
    assert loaded(tmp_path, written).config.conditions() == {"a": "x > 1", "b": "x > 2"}


def test_an_include_is_kept_unless_one_of_its_entries_is_removed(tmp_path):
    (tmp_path / "shared.yaml").write_text("define: {a: x, b: y}")
    text = "include: shared.yaml\nsamples: {s: {role: data, files: a.root}}\n"
    study = loaded(tmp_path, text)
    assert study.replace(define={"b": "z"}).to_yaml(tmp_path) == text + "define:\n  b: z\n"
    assert loaded(tmp_path, study.replace(define={"b": None}).to_yaml(tmp_path)).config.define == {"a": "x"}


def test_every_kind_of_path_is_seen_from_the_new_folder(tmp_path):
    text = """\
samples:
  s: {role: signal, files: [@a.root], lumi_mask: @golden.json, friends: {near: tree, far: "@b.root:tree"}}
functions:
  f: {onnx: @m.onnx, output: y}
  g: {histogram: "@maps.root:folder/h"}
menus:
  L1: {from: @menu.xml, prescales: {file: @p.xlsx, column: "2e34"}}
  HLT: {paths: {A: x > 1}, prescales: @p.csv}
"""
    path = tmp_path / "study.yaml"
    plain = text.replace("@", "")
    written = writing.to_yaml(document.parse(plain, path), plain, path, tmp_path / "out")
    assert document.parse(written, path) == document.parse(text.replace("@", "../"), path)
