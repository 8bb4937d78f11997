import numpy as np

from triggerstudy.measurements.curves.count import CurveTally
from triggerstudy.run.entries import Entries


def test_a_shared_table_is_added_once_and_stays_shared_when_stored():
    table = Entries(size=3, weights=np.array([1.0, 2, 3])).score_table(np.array([1.0, 2, 2]), True, 10)
    other = Entries(size=1, weights=2.0).score_table(np.array([3.0]), True, 10)
    total = CurveTally({"a": table, "b": table}, {}) + CurveTally({"a": other, "b": other, "c": other}, {})
    for found in (total, CurveTally.from_arrays(total.to_arrays())):
        assert found.alone["a"] is found.alone["b"] and found.alone["a"].strict
        assert found.alone["a"].sums.w.tolist() == [1, 5, 2] and found.alone["a"].sums.w2.tolist() == [1, 13, 4]
        assert found.alone["c"].sums.n.tolist() == [1]
