"""A pandas DataFrame as a sample's events."""

import decimal

import numpy as np
import pytest
from files.samples import data_study
from helpers import error_of

from triggerstudy import Study

pd = pytest.importorskip("pandas")


@pytest.fixture
def frame():
    columns = {
        "pt": np.array([2.4, 30, 50], "float32"),
        "hits": pd.array([1, None, 3], "Int64"),
        "big": pd.array([2**60 + 1, 0, 0], "Int64"),
        "fired": pd.array([True, None, False], "boolean"),
        "charge": pd.Categorical([1, None, -1]),
        "kind": pd.Categorical(["mu", None, "e"]),
        "name": ["a", None, "μ"],
        "Jet_pt": [np.array([2.4, 40], "float32"), None, np.array([], "float32")],
        "Mu": [[{"pt": 5.0}], [], [{"pt": 7.0}, {"pt": 9.0}]],
        "paths": [["A", "B"], [], ["B"]],
        "time": pd.date_range("2020-01-01", periods=3, tz="UTC"),
        "price": [decimal.Decimal(1)] * 3,
        "mixed": [1, "a", None],
    }
    return pd.DataFrame(columns, index=pd.Index([7, 8, 9], name="event"))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("pt > 2.4", [False, True, True]),
        ("hits > 0", [True, False, True]),
        ("big", [2**60 + 1, 0, 0]),
        ("fired and pt > 0", [True, False, False]),
        ("charge < 2", [True, False, True]),
        ("count(Jet.pt > 2.4)", [1, 0, 0]),
        ("sum(Mu.pt)", [5, 0, 16]),
        ("kind", ["mu", "", "e"]),
        ('name == "μ"', [False, False, True]),
        ('"B" in paths', [True, False, True]),
        ("event", [7, 8, 9]),
    ],
)
def test_each_kind_of_column(frame, expression, expected):
    assert data_study(frame).evaluate(expression).tolist() == expected


@pytest.mark.parametrize(("name", "words"), [("time", "Timestamp"), ("price", "Decimal"), ("mixed", "union")])
def test_a_column_of_another_type_is_refused_only_where_it_is_used(frame, name, words):
    assert words in error_of(lambda: data_study(frame).evaluate(name))


def test_a_frame_may_be_a_whole_sample_and_may_be_empty(frame):
    study = Study({"samples": {"signal": frame, "b": {"role": "background", "events": frame[1:]}}})
    results = study.replace(cuts={"c": "pt > 40"}).run()
    assert [row.total for row in results.cuts["c"].alone.samples.values()] == [3, 2]
    assert data_study(frame[:0]).evaluate("pt").tolist() == []


def test_labels_become_names():
    frame = pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("mu", "pt"), ("met", "")]))
    assert data_study(frame).evaluate("mu.pt + met").tolist() == [3]
    assert "two columns called x" in error_of(lambda: data_study(pd.DataFrame([[1, 2]], columns=["x", "x"])))
