import copy
import datetime
import pickle
from decimal import Decimal
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, study_of

from triggerstudy import Study
from triggerstudy.base.errors import FileError, Place, StudyError
from triggerstudy.config import document

ODD = [lambda events: events.x, np.sin, np.float32, object(), {"x"}, b"x", 1j, datetime.date(2024, 1, 1), iter("x")]


@pytest.mark.parametrize("odd", ODD, ids=lambda odd: type(odd).__name__)
def test_an_odd_object_is_refused_where_it_stands(odd):
    study = study_of({"x": [1, 2]})
    assert error_of(lambda: study_of({"x": [1, 2]}, define={"d": odd})).startswith("define.d: expected text")
    assert error_of(lambda: study.replace(samples={"s": {"weight": odd}})).startswith("samples.s.weight: expected")
    assert error_of(lambda: study.replace(include=[odd])).startswith("include: expected")


def test_a_function_is_told_to_be_an_expression():
    assert "as an expression" in error_of(lambda: study_of({"x": [1]}, cuts={"c": lambda events: events.x > 1}))


def test_odd_keys_and_sizes_are_refused():
    assert "a key must be text" in error_of(lambda: study_of({"x": [1]}, cuts={("a", "b"): "x > 1"}))
    assert "twice" in error_of(lambda: study_of({"x": [1]}, cuts={1: "x > 1", "1": "x > 2"}))
    assert "limit" in error_of(lambda: study_of({"x": [1]}, turn_ons={"t": {"bins": range(10**30)}}))


def test_numbers_and_arrays_of_any_library_are_taken():
    given = {"a": np.arange(2), "b": np.bool_(True), "c": Decimal("0.5"), "d": Path("a.root"), 3: (np.float64(1), None)}
    assert document.from_python(given) == {"a": ["0", "1"], "b": "true", "c": "0.5", "d": "a.root", "3": ["1.0", None]}


def test_events_may_be_a_dict_of_columns():
    def study(columns):
        return Study({"samples": {"pt.20": {"role": "signal", "events": columns}}, "cuts": {"c": "x > 1"}})

    assert study({"x": [1, 2, 3]}).run().cuts["c"].alone.samples["pt.20"].passed == 2
    assert error_of(lambda: study({"x": [1, 2], "y": [1]})).startswith("samples.pt.20.events: these columns")


def test_an_array_may_stand_for_files():
    study = Study({"samples": {"s": {"role": "signal", "files": ak.Array({"x": [1, 2, 3]})}}, "cuts": {"c": "x > 1"}})
    assert study.run().cuts["c"].alone.samples["s"].passed == 2


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_documents_and_errors_can_be_copied_with_their_places(copied):
    cuts = copied(document.parse("title: t\ncuts: {c: x > 1}", Path("a.yaml")))["cuts"]
    assert cuts == {"c": "x > 1"} and cuts.flow and cuts.place.key == "cuts"
    assert str(cuts["c"].place) == "a.yaml:2: cuts.c"
    for kind in (StudyError, FileError):
        error = copied(kind("wrong.", Place("cuts", "a.yaml", 2)))
        assert (type(error), str(error)) == (kind, "a.yaml:2: cuts: wrong.")
