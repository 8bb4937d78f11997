"""`evaluate` gives text, lists of lists, four-vectors and chosen objects."""

import math

import pytest
from files.samples import data_study, values
from files.test_text_and_nested_lists import HITS, IN_BOTH, OBJECTS, PX
from helpers import error_of, write

pytestmark = pytest.mark.usefixtures("reader")

TREE = f"{OBJECTS}:tree"


@pytest.mark.parametrize("tree", ["tree", "ntuple"])
def test_stored_text_and_lists_of_lists_come_back_whole(tree):
    study = data_study(f"{OBJECTS}:{tree}")
    assert {name: study.evaluate(name, chunk_size=2).tolist() for name in IN_BOTH} == IN_BOTH


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('where(word == "odd", "yes", word)', ["even", "yes"] * 3),
        ("names[1]", [None, None, "HLT_1"] * 2),
        ("hits[1]", [row[1] if len(row) > 1 else [] for row in HITS]),
        ("particles[momentum.x > 21.5].hits", [[], [], [[2]], [], [[]], [[5], [5, 5]]]),
    ],
)
def test_values_that_are_worked_out(expression, expected):
    assert values(TREE, expression) == expected


def test_objects_keep_their_text_and_their_lists():
    particle = values(TREE, "particles")[5][1]
    assert (particle["kind"], particle["hits"], particle["cov"]) == ("mu", [5, 5], [52, -52])
    hardest = data_study(TREE).evaluate("best(p for p in particles, highest=p.pt)")
    assert hardest.momentum_x.tolist() == [max(row, default=None) for row in PX]


@pytest.mark.parametrize("name", ["old", "clones", "polar", "polar_unsplit", "cartesian_unsplit", "particles"])
def test_a_sum_is_a_four_vector_from_every_stored_form(name):
    (total,) = values(TREE, f"(a + b for a, b in pairs({name}))")[2]
    assert total["pt"] == pytest.approx(math.hypot(43, 4))
    assert total["mass"] == pytest.approx(math.sqrt(200**2 - 43**2 - 4**2 - 6**2))


def test_text_keeps_its_type_where_no_event_is_left():
    assert str(data_study(TREE, where='word == "none"').evaluate("names").type) == "0 * var * string"


def test_a_pattern_must_match_in_some_file(tmp_path):
    files = [write(tmp_path / "a.root", x=[1]), write(tmp_path / "b.root", x=[1], HLT_Mu=[True])]
    assert values(files, "any(`HLT_*`)") == [False, True]
    assert "HLT_*" in error_of(lambda: values(files[0], "any(`HLT_*`)"))


def test_results_count_the_files_in_which_a_patterns_default_stands_in(tmp_path):
    files = [write(tmp_path / "a.root", x=[1]), write(tmp_path / "b.root", x=[1], HLT_Mu=[True])]
    study = data_study(files, defaults={"HLT_*": False, "y": 0}).replace(cuts={"c": "HLT_Mu or y > 0"})
    assert study.run().samples["s"].defaults_used == {"HLT_Mu": 1, "y": 2}
