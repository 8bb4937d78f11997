import contextlib
import json

import jsonschema
import numpy as np
import pytest
import uproot
from helpers import PROJECT, error_of, load, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from triggerstudy import Study, StudyError
from triggerstudy.config import units

HEAD = "samples:\n  s: {role: signal, files: a.root}\n"


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "a.root", x=[1.0, 2, 3, 4])
    return tmp_path


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("cuts:\n  c: ! (x > 1)\n", 4, "not"),
        ("cuts:\n  c: !x\n", 4, "tag"),
        ("cuts:\n  c: !!python/object/apply:print [1]\n", 4, "tag"),
        ("cuts:\n  c: x > 1\n  c: x > 2\n", 5, "line 4"),
        ("cuts:\n  c:\n", 4, "found nothing"),
        ("cuts:\n\tc: x > 1\n", 4, "tabs"),
        ("cuts:\n  c:x > 1\n", 3, "space after each colon"),
        ("cuts: {c: max(x, 1) > 3}\n", 3, "commas"),
        ("cuts:\n  c: x > 1\n   d: x > 2\n", 5, "indentation"),
        ("cuts:\n  c: 'x > 1\n", 4, "quotes"),
        ("cuts:\n  c: x > 1\n  d: y > 2\n", 5, "y is not"),
        ("cut: {c: x > 1}\n", 3, "Did you mean cuts?"),
        ("---\ncuts: {c: x > 1}\n", 4, "second YAML document"),
        ("luminosity: 2e34\n", 3, "needs its unit"),
        ("luminosity: 59,8 /fb\n", 3, "unit"),
        ("parameters:\n  t: 2,5\n", 4, "such as 24.5"),
        ("parameters:\n  t: {value: 1, min: 0}\n", 4, "both min and max"),
        ("parameters:\n  t: {value: 1, min: 0, max: 1e9, step: 1}\n", 4, "limit of 10,000"),
        ("statistics: {interval: wilsn}\n", 3, "wilson"),
        ("statistics: {confidence: 95}\n", 3, "less than 1"),
        ("menus:\n  m:\n    paths:\n      A: {cut: x > 1, prescale: true}\n", 6, "a number or a parameter"),
        ("menus:\n  m:\n    paths:\n      A: {cut: x > 1, prescale: 0.5}\n", 6, "at least 1"),
        ("menus:\n  m:\n    paths:\n      A: {cut: x > 1, seed: L1}\n", 6, "no seed L1"),
        ("menus:\n  m: {extends: n, paths: {A: x}}\n  n: {extends: m}\n", 5, "extend each other"),
        (
            "menus:\n  m: {paths: {Single: x}}\n  n: {extends: m, paths: {Singel: {prescale: 2}}}\n",
            5,
            "Did you mean Single?",
        ),
        ("scans:\n  a: {score: x, at: [rate <= 1 kHz]}\n", 4, "needs a background"),
        ("turn_ons:\n  t: {pass: x, x: x, bins: [2, 1]}\n", 4, "rising"),
        ("turn_ons:\n  t: {pass: x, x: x, bins: {min: 0, max: 1, step: 1e-9}}\n", 4, "limit of 10,000"),
        ("title: " + "[" * 5000 + "\n", 3, "limit of 20"),
        ("title:\n" + "".join(f"{' ' * i}- \n" for i in range(1, 99)), 24, "limit of 20"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
            18,
            "limit of 200,000",
        ),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_an_error_names_the_file_line_and_cause(folder, text, line, words):
    message = error_of(lambda: load(folder, HEAD + text).check())
    assert f"study.yaml:{line}:" in message and words in message


def test_check_reports_every_error(folder):
    message = error_of(
        lambda: load(folder, HEAD + "cuts:\n  a: y > 1\n  b: x > 1\n  c: x >\nscans: {d: sqr(x)}\n").check()
    )
    assert [f"study.yaml:{line}:" in message for line in (4, 5, 6, 7)] == [True, False, True, True]


def test_an_empty_weight_or_where_is_not_taken_for_none(folder):
    assert "weight has no value" in error_of(
        lambda: load(folder, "samples:\n  s:\n    role: signal\n    files: a.root\n    weight:\n")
    )


def test_a_huge_or_binary_file_is_refused(folder):
    assert "limit of 500,000 bytes" in error_of(lambda: load(folder, "#" * 600_000))
    (folder / "latin.yaml").write_bytes(HEAD.encode() + "title: café\n".encode("latin-1"))
    assert "latin.yaml:3: this is not UTF-8" in error_of(lambda: Study.load(folder / "latin.yaml"))


CLEAN = HEAD + "parameters:\n  t: 2\ncuts:\n  on: x > t\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace(" ", "\u00a0"),
        "---\n" + CLEAN + "...\n",
        CLEAN.replace("\n", "   \n\n").rstrip(),
        CLEAN.replace("signal", "Signal").replace("t: 2", "t: '2.0'"),
        CLEAN.replace("x > t", "x\u00a0>\u00a0t  # a comment") + "scans:\nmenus:\n",
        CLEAN.replace("x > t", ">\n    x\n    > t"),
        CLEAN.replace("s: {", "r: &base {role: data, files: a.root}\n  s: {<<: *base, ").replace(
            ", files: a.root}\npar", "}\npar"
        ),
    ],
)
def test_a_study_as_people_save_it_gives_the_same_result(folder, text):
    (folder / "study.yaml").write_bytes(text.encode())
    assert Study.load(folder / "study.yaml").run().cuts["on"].alone.efficiency.value == 0.5


@pytest.mark.parametrize(
    ("text", "per_pb", "instantaneous"),
    [
        *(
            (text, 59_800, False)
            for text in ("59.8 /fb", "59.8/fb", "59.8 fb^-1", "59.8 fb-1", "59.8 fb⁻¹", "59800 pb^{-1}")
        ),
        *(
            (text, 0.02, True)
            for text in (
                "2e34 cm^-2 s^-1",
                "2E+34 cm-2s-1",
                "2 × 10³⁴ cm⁻² s⁻¹",
                "2x10^34 /cm2/s",
                "20 Hz/nb",
                "20 /nb/s",
            )
        ),
    ],
)
def test_luminosities(text, per_pb, instantaneous):
    found = units.luminosity(text)
    assert (found.per_pb, found.instantaneous) == (pytest.approx(per_pb), instantaneous)


def test_other_units():
    assert (units.cross_section("80 mb"), units.cross_section("2 µb"), units.rate("31MHz"), units.rate("3 mHz")) == (
        8e10,
        2e6,
        31e6,
        0.003,
    )


def test_menus_and_defines_can_have_files_of_their_own(folder):
    (folder / "parts").mkdir()
    (folder / "parts/objects.yaml").write_text("parameters: {t: 1, u: 9}\ndefine: {big: x > t}\n")
    (folder / "parts/v1.yaml").write_text("paths:\n  A: big\n  B: y > 1\n")
    text = HEAD + "include: parts/objects.yaml\nparameters: {t: 3}\nmenus:\n  v1: parts/v1.yaml\n"
    assert "v1.yaml:3: paths.B" in error_of(lambda: load(folder, text).check())
    study = load(folder, text + "  v2: {extends: v1, paths: {B: x < 2}}\n").replace(
        menus={"v1": {"paths": {"B": None}}}
    )
    assert [menu.total.samples["s"].passed for menu in study.run().menus.values()] == [1, 2]


def test_replace_leaves_the_original_and_keeps_ranges(folder):
    study = load(folder, CLEAN.replace("t: 2", "t: {value: 2, min: 0, max: 1, step: 0.1}"))
    changed = study.replace(parameters={"t": 3})
    assert (study.config.parameters["t"].value, changed.config.parameters["t"].value) == (2, 3)
    assert changed.config.parameters["t"].grid() == (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
    assert "no parameter tt. Did you mean t?" in error_of(lambda: study.replace(parameters={"tt": 3}))


def test_replace_merges_into_entries_in_their_short_form(folder):
    study = load(folder, HEAD + "menus: {m: {paths: {A: x > 1, B: {cut: x > 2, prescale: 2}}}}")
    paths = study.replace(menus={"m": {"paths": {"A": {"prescale": 3}, "B": "x > 3"}}}).run().menus["m"].paths
    assert [path.efficiency.value for path in paths.values()] == [0.25, 0.125]


def test_the_published_schema_is_current_and_accepts_our_studies():
    schema = json.loads((PROJECT / "docs/study.schema.json").read_text(encoding="utf-8"))
    assert schema == Study.json_schema()
    for path in [*(PROJECT / "configs").glob("*.yaml"), PROJECT / "triggerstudy/cli/demo/demo.yaml"]:
        jsonschema.validate(YAML(typ="safe").load(path), schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid({"samples": {"s": {"wieght": "x"}}})


FULL = """include: []
luminosity: 2e34 cm^-2 s^-1
style: {experiment: CMS}
samples:
  s: &s {role: signal, files: [a.root], weight: x, cross_section: 1 pb, defaults: {y: 1}}
  b: {role: background, files: a.root, rate: 1 kHz, where: x > 0}
parameters: {t: {value: 2, min: 0, max: 4, step: 1}, u: 1}
define: {d: x * u}
cuts: {c: d > t}
scans: {a: {score: x, keep: below, at: [rate < 1 kHz]}}
menus:
  m: {seeds: {L: x > 1}, paths: {A: {cut: x > t, seed: L, prescale: u, group: g}}, rate_vs: {v: {x: x, bins: [0, 9]}}}
  n: {extends: m, parameters: {u: 2}}
turn_ons: {o: {x: x, pass: y, bins: {min: 0, max: 5, step: 1}, ratio: [s, b]}}
optimize: {menu: m, maximize: purity, subject_to: [rate(A) < 1 kHz]}
"""
SCRAPS = [
    "",
    "[]",
    "{}",
    "null",
    "true",
    "0",
    "-1",
    "1e999",
    ".nan",
    "x",
    "*s",
    "[[1]]",
    "{a: b}",
    "<<: ",
    "\n",
    "\t",
    '"\\0"',
    '"\\ud800"',
    "? ",
    "- ",
    "%",
    "s",
    "m",
]
EDITS = st.lists(
    st.tuples(st.integers(0, len(FULL)), st.booleans(), st.one_of(st.sampled_from(SCRAPS), st.text(max_size=3))),
    min_size=1,
    max_size=2,
)


@pytest.mark.slow
@settings(max_examples=1200, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(EDITS)
def test_any_edit_gives_a_result_or_our_own_error(folder, edits):
    text = FULL
    for position, whole_value, scrap in edits:
        start = text.find(": ", position) + 2 if whole_value else position
        stop = (
            min(found for mark in ",}\n" if (found := (text + mark).find(mark, start)) >= 0)
            if whole_value
            else start + 1
        )
        text = text[:start] + scrap + text[stop:]
    with contextlib.suppress(StudyError):
        study = load(folder, text)
        assert study.check(workers=1)
        assert "Samples" in repr(study.run(workers=1))


def test_an_open_tree_is_not_taken_for_a_sample_without_events(tmp_path):
    with uproot.open(write(tmp_path / "a.root", x=np.arange(3.0))) as file:
        sample = {"role": "data", "events": file["Events"]}
        assert ".arrays()" in error_of(lambda: Study({"samples": {"s": sample}}))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"files": "a.root", "events": {"x": [1]}}, "either files or events; remove one"),
        ({"files": "a.root", "is_signal": "x"}, "either role or is_signal; remove one"),
        ({"files": {"a.root": "Events"}}, "expected text, found keys and values"),
    ],
)
def test_a_samples_error_names_its_cause(keys, words):
    assert words in error_of(lambda: Study({"samples": {"s": {"role": "data", **keys}}}))


def test_none_removes_a_samples_key_whether_or_not_it_has_one(tmp_path):
    study = load(tmp_path, HEAD)
    assert study.replace(samples={"s": {"weight": None}}).config.samples["s"].weight is None
    assert "Did you mean weight?" in error_of(lambda: study.replace(samples={"s": {"wieght": None}}))
