import numpy as np

from triggerstudy.measurements.curves.count import ScanTally
from triggerstudy.stats.score_table import ScoreTable


def test_a_shared_table_is_added_once_and_stays_shared_when_stored():
    table = ScoreTable.of(np.array([1.0, 2, 2]), np.array([1.0, 2, 3]), True, 10)
    other = ScoreTable.of(np.array([3.0]), 2.0, True, 10)
    total = ScanTally({"a": table, "b": table}) + ScanTally({"a": other, "b": other, "c": other})
    for found in (total, ScanTally.from_arrays(total.to_arrays())):
        assert found.tables["a"] is found.tables["b"] and found.tables["a"].strict
        assert found.tables["a"].sums.w.tolist() == [1, 5, 2] and found.tables["a"].sums.w2.tolist() == [1, 13, 4]
        assert found.tables["c"].sums.n.tolist() == [1]
