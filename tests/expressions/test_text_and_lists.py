"""Text, lists of lists, and patterns of branches."""

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, lists, study_of, write

from triggerstudy import Study

HITS = [[[{"x": 1, "y": 4}, {"x": 3, "y": 2}], []], [], [[{"x": 5, "y": 6}]]]
EVENTS = {
    "kind": ["Signal", "a − b", ""],
    "fired": [["mu", "jet"], [], ["jet"]],
    "Track": ak.zip(
        {"pt": [[10.0, 20], [], [30]], "hits": HITS, "times": [[[7, 8], [9]], [], [[6]]]},
        depth_limit=2,
    ),
    "deep": [[[[1, 2], [3]]], [[], [[4]]], []],
    "odd name": [1, 2, 3],
}
T, F = True, False


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('kind == "Signal"', [T, F, F]),
        ("kind != ''", [T, T, F]),
        ('kind in ["a − b", "other"]', [F, T, F]),
        ('"mu" not in fired', [F, T, T]),
        ('fired[1] != "mu"', [T, F, F]),
        ('where(`odd name` > 2, "jet", kind) in fired', [F, F, T]),
        ("Track.times[0][1]", [8, None, None]),
        ("Track[1].times", [[9], [], []]),
        ("Track[count(hits_x) > 0].pt", [[10], [], [30]]),
        ("Track[0].hits[x > 2].y", [[2], [], [6]]),
        ("sum(sum(t.hits.x * t.hits.y) for t in Track)", [10, 0, 30]),
        ("max(h.y for t in Track for h in t.hits if h.x < 4)", [4, None, None]),
        ("sum(count(t.hits) for t in concat(Track, Track[:1]))", [4, 0, 2]),
        ("any(any(x > 8 for x in times) for times in Track.times)", [T, F, F]),
        ("sum(x for outer in deep for inner in outer for x in inner)", [6, 4, 0]),
        ("deep[1][0][0]", [None, 4, None]),
    ],
)
def test_values(text, expected):
    assert study_of(EVENTS).evaluate(text, chunk_size=2).tolist() == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("kind", "this is text"),
        ("kind + 1 > 0", "this is text"),
        ("kind == 1", "text with a number"),
        ('kind > "a"', "no order"),
        ('"S" in kind', "needs a list"),
        ('kind == "Signal', "never closed"),
        ("any(Track.times > 1)", "a list in each entry"),
        ("any(any(t.times > t.hits.x) for t in Track)", "different lengths"),
        ("any(any(a.times > b.times) for a, b in pairs(Track))", "different lengths"),
        ("odd_nam > 1", "Did you mean `odd name`?"),
        ("any(`Track*`)", "holds lists"),
    ],
)
def test_refused(text, words):
    assert words in error_of(lambda: study_of(EVENTS, cuts={"c": text}).run())


@pytest.fixture
def evaluate(tmp_path):
    """On three files of two events, whose triggers differ."""
    jets = ak.zip({"pt": lists([[30], [40, 50]])})
    files = [
        write(tmp_path / "a.root", HLT_Mu5_v1=[T, F], HLT_Mu9_v1=[T, F], Jet=ak.with_field(jets, jets.pt, "tag")),
        write(tmp_path / "b.root", HLT_Mu5_v2=np.array([0, 2], "int32"), Jet=jets),
        write(tmp_path / "c.root", HLT_Jet=[T, T], Jet=jets),
    ]

    def evaluated(text, **keys):
        return Study({"samples": {"s": {"role": "signal", "files": files, **keys}}}).evaluate(text).tolist()

    return evaluated


def test_a_pattern_is_the_branches_of_each_file(evaluate):
    assert evaluate("any(`HLT_Mu*`)") == [T, F, F, T, F, F]
    assert evaluate("count(`HLT_Mu?_v*` > 0)") == [2, 0, 0, 1, 0, 0]
    assert evaluate("any(`HLT_Mu5*`)", define={"HLT_Mu5_v1": "false"}) == [F, F, F, T, F, F]


def test_a_pattern_that_no_file_matches_is_an_error(evaluate):
    assert "matches HLT_Ele*" in error_of(lambda: evaluate("any(`HLT_Ele*`)"))


def test_a_pattern_gives_defaults(evaluate):
    defaults = {"HLT_*": "true", "Jet_t*": "-1"}
    assert evaluate("HLT_Mu9_v1", defaults=defaults) == [T, F, T, T, T, T]
    assert evaluate("any(`HLT_Mu*`)", defaults=defaults) == [T, F, F, T, T, T]
    for text in ("count(Jet.tag < 0)", "count(Jet[tag < 0])", "count(j for j in Jet if j.tag < 0)"):
        assert evaluate(text, defaults=defaults) == [0, 0, 1, 2, 1, 2]
